package datafile

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/format/parquet/pqwrite"
	"github.com/levee/levee/internal/types"
)

const (
	// operationMemory is what all the workers of one write hold together, on any number of cores.
	operationMemory = 128 << 20
	// writerMemory is as much as one worker has a use for.
	writerMemory = 64 << 20
)

// A Share is the part of an operation's memory and cores that a Writer may use.
// The zero Share is one worker's.
type Share struct {
	Workers int
	memory  int64
}

// ShareOf gives a write to a table as many of the wanted workers as have room for
// useful row groups. That is two at least, unless the context's budget is smaller.
func ShareOf(ctx context.Context, def *tabledef.Definition, wanted int) Share {
	each := pqwrite.LeastMemory(countLeaves(def.Physical.Fields()))
	if len(def.Partitions) > 0 {
		each *= 2
	}
	memory := min(max(operationMemory, 2*each), exec.BudgetOf(ctx).Limit()/4)
	return Share{int(max(1, min(int64(wanted), memory/each))), memory}
}

// Among gives the share of each of n Writers that work at once.
func (s Share) Among(n int) Share {
	n = max(n, 1)
	return Share{max(1, s.Workers/n), s.memory / int64(n)}
}

func (s Share) perWorker() int64 { return min(s.memory/int64(s.Workers), writerMemory) }

func countLeaves(fields []arrow.Field) (n int) {
	for _, f := range fields {
		n += max(1, countLeaves(types.Parts(f.Type)))
	}
	return n
}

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
	// workerOverhead is what a worker holds beside its encoders, to decode, sort and compress.
	workerOverhead = 10 << 20
	// mostWorkers is how many can each have the least memory, in what two use with more room.
	mostWorkers = 8
)

// A Share is the part of an operation's memory and cores that a Writer may use.
// The zero Share is one worker's.
type Share struct {
	Workers int
	memory  int64
}

// ShareOf gives a write to a table as many of the wanted workers as have room for
// useful row groups. That is two at least, unless the context's budget is smaller.
// More than two must fit in about the memory that two would have used.
func ShareOf(ctx context.Context, def *tabledef.Definition, wanted int) Share {
	each := pqwrite.LeastMemory(countLeaves(def.Physical.Fields()))
	if len(def.Partitions) > 0 {
		each *= 2
	}
	all := min(max(operationMemory, 2*each), exec.BudgetOf(ctx).Limit()/4)
	for workers := int64(min(wanted, mostWorkers)); workers > 2; workers-- {
		if memory := min(all-(workers-2)*workerOverhead, mostWorkers*each); memory >= workers*each {
			return Share{int(workers), memory}
		}
	}
	return Share{int(max(1, min(int64(wanted), 2, all/each))), all}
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

package delta

import (
	"context"
	"errors"
	"hash/maphash"
	"iter"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/sql/expr"
)

// Under a policy, the feed has the changes of what its reader sees. An update that leaves
// that as it was is none, and one that takes a row across the filter deletes or inserts it.
// Only the visible images decide, so the feed tells nothing of the others.

// updateField is in the change files that Levee writes. The two images of a row have
// the same number in it, as no others of their version do.
func updateField(def *tabledef.Definition) arrow.Field {
	name := "_levee_update"
	for def.Physical.HasField(name) || def.Fields.Index(name) >= 0 {
		name += "_"
	}
	return arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Int64, Nullable: true}
}

// updateNumbers gives the values of that field for some rows of a change.
func updateNumbers(change string, first int64, rows int) arrow.Array {
	if !slices.Contains(imageChanges[:], change) {
		return arrays.Nulls(arrow.PrimitiveTypes.Int64, rows)
	}
	numbers := array.NewInt64Builder(memory.DefaultAllocator)
	numbers.Reserve(rows)
	for row := range int64(rows) {
		numbers.UnsafeAppend(first + row)
	}
	return numbers.NewArray()
}

// The sides of a change, and what a row on each is called.
const sideOld, sideNew = 0, 1

var (
	wholeChanges = [2]string{changeDelete, changeInsert}
	imageChanges = [2]string{changePreimage, changePostimage}
)

// A digest stands for the visible values of a row.
type digest [2]uint64

// A netting compares the old and the new rows of one version. It reads them three times: to
// note them, and to give those of each side. So a row's deletion comes before its return.
type netting struct {
	outer, whole *fileScanner
	seeds        [2]maphash.Seed
	updates      map[int64][2]digest // zero for an image that is hidden
	// unnumbered has the rows that may cancel out: how many are on each side, and then how many are still to be left out.
	unnumbered map[digest][2]int64
	// swapsFiles says that the version has no change files, so that rows go and come back though nobody changed them.
	swapsFiles bool
	reserved   int64
}

const bytesPerNote = 64

var errEnough = errors.New("the reader has stopped")

// netted is the task for the files of one version.
func (p *fileScanner) netted(ctx context.Context, files []scanFile) exec.Task {
	return func(exec.Form) (exec.Cursor, error) {
		extra := append(slices.Clip(p.extra), updateField(p.def))
		source := func(context.Context) iter.Seq2[scanFile, error] {
			return func(yield func(scanFile, error) bool) {
				for _, file := range files {
					if file.extra = append(slices.Clip(file.extra), nil); !yield(file, nil) {
						return
					}
				}
			}
		}
		plan := p.plan.Whole(arrow.NewSchema(append(p.def.Logical.Fields(), extra...), nil))
		n := &netting{
			outer: p, whole: newFileScanner(p.def, p.scope, extra, plan, source), seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()},
			updates: map[int64][2]digest{}, unnumbered: map[digest][2]int64{}, swapsFiles: files[0].extra[0] != nil,
		}
		return exec.Pull(func(yield func(arrow.RecordBatch, error) bool) {
			if err := n.run(ctx, yield); err != nil && !errors.Is(err, errEnough) {
				yield(nil, err)
			}
		}), nil
	}
}

func (n *netting) run(ctx context.Context, yield func(arrow.RecordBatch, error) bool) error {
	budget := exec.BudgetOf(ctx)
	defer func() { budget.Release(n.reserved) }()
	err := n.each(ctx, func(batch arrow.RecordBatch) error {
		n.note(batch)
		more := bytesPerNote*int64(len(n.updates)+len(n.unnumbered)) - n.reserved
		if err := budget.Reserve(more); err != nil {
			return err
		}
		n.reserved += more
		return nil
	})
	for key, counts := range n.unnumbered {
		common := min(counts[sideOld], counts[sideNew])
		n.unnumbered[key] = [2]int64{common, common}
	}
	for side := sideOld; side <= sideNew && err == nil; side++ {
		err = n.each(ctx, func(batch arrow.RecordBatch) error {
			left, err := n.outer.plan.Narrow(n.changesOn(side, batch))
			if err == nil && !yield(left, nil) {
				return errEnough
			}
			return err
		})
	}
	return err
}

func (n *netting) each(ctx context.Context, use func(arrow.RecordBatch) error) error {
	for task, err := range n.whole.tasks(ctx) {
		if err == nil {
			err = task.Run(ctx, exec.Form{}, use)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// classify gives a row's side, whether it is an image of an update, and then its number if it has one.
func (n *netting) classify(batch arrow.RecordBatch, row int) (side int, isImage bool, number any) {
	change, _ := arrays.Value(batch.Column(n.whole.firstExtra), row).(string)
	if side = slices.Index(imageChanges[:], change); side >= 0 {
		return side, true, arrays.Value(batch.Column(int(batch.NumCols())-1), row)
	}
	return max(slices.Index(wholeChanges[:], change), sideOld), false, nil
}

func (n *netting) note(batch arrow.RecordBatch) {
	for row := range int(batch.NumRows()) {
		side, isImage, number := n.classify(batch, row)
		if number, ok := number.(int64); ok {
			images := n.updates[number]
			images[side] = n.digestOf(batch, row)
			n.updates[number] = images
		} else if isImage || n.swapsFiles {
			n.count(n.digestOf(batch, row), side, 1)
		}
	}
}

func (n *netting) count(row digest, side int, more int64) {
	counts := n.unnumbered[row]
	counts[side] += more
	n.unnumbered[row] = counts
}

// changesOn gives the rows of one side that the reader is to hear of, under what they are to the reader.
func (n *netting) changesOn(wanted int, batch arrow.RecordBatch) ([]arrow.Array, int) {
	var rows, names []int32
	for row := range int(batch.NumRows()) {
		side, isImage, number := n.classify(batch, row)
		if side != wanted {
			continue
		}
		if number, ok := number.(int64); ok {
			images := n.updates[number]
			if isImage = images[1-side] != (digest{}); images[sideOld] == images[sideNew] {
				continue
			}
		} else if isImage || n.swapsFiles {
			if values := n.digestOf(batch, row); n.unnumbered[values][side] > 0 {
				n.count(values, side, -1)
				continue
			}
			isImage = isImage && !n.outer.plan.HidesRows() // nothing says whether its other image is visible
		}
		if rows, names = append(rows, int32(row)), append(names, 0); isImage {
			names[len(names)-1] = 1
		}
	}
	columns := arrays.TakeBatch(batch, rows).Columns()
	spelt := array.NewStringBuilder(memory.DefaultAllocator)
	spelt.AppendValues([]string{wholeChanges[wanted], imageChanges[wanted]}, nil)
	columns[n.whole.firstExtra] = arrays.Take(spelt.NewArray(), names)
	return columns, len(rows)
}

func (n *netting) digestOf(batch arrow.RecordBatch, row int) (d digest) {
	type link struct {
		before uint64
		value  any
	}
	for _, column := range batch.Columns()[:n.whole.firstExtra] {
		var value any
		if arrow.IsNested(column.DataType().ID()) {
			value = expr.DigestOf(array.NewSlice(column, int64(row), int64(row+1)))
		} else {
			value = arrays.Value(column, row)
		}
		if float, ok := value.(float64); ok { // a NaN has no hash of its own
			value = math.Float64bits(float)
		}
		for i, seed := range n.seeds {
			d[i] = maphash.Comparable(seed, link{d[i], value})
		}
	}
	return d
}

package delta

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"runtime"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/filter"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/seam"
)

// OptimizeOptions adjust Optimize.
type OptimizeOptions struct {
	// Where is a predicate on partition columns, and Args the values of its marks.
	Where string
	Args  []any
	// ZOrderBy names up to eight columns, or dotted paths into structs, by which
	// to sort the rows so that a filter on any of them skips files.
	ZOrderBy []string
	// TargetSize is in bytes. It defaults to delta.targetFileSize, or 128 MB.
	TargetSize int64
}

// An OptimizeResult says what Optimize did.
type OptimizeResult struct {
	Outcome
	FileCounts
	// Partitions counts those in which files were written again.
	Partitions int64
	// VectorsRemoved counts the files whose deleted rows were purged.
	VectorsRemoved int64
}

// Optimize merges each partition's files of less than half the target size, and
// writes those with deletion vectors again without the deleted rows. With
// ZOrderBy, or on a clustered table, it sorts the rows too.
//
// It changes no row, so append-only tables allow it, and it conflicts only with
// a change to one of the files that it replaces. A second run does nothing.
func (t *Table) Optimize(ctx context.Context, opts *OptimizeOptions) (*OptimizeResult, error) {
	opts = cmp.Or(opts, &OptimizeOptions{})
	return Internal(t).Optimize(ctx, seam.Where(opts.Where, opts.Args), opts)
}

// Optimize is [Table.Optimize], with a predicate in place of that of the options. It may be nil.
func (x internalTable) Optimize(ctx context.Context, where seam.Expression, opts *OptimizeOptions) (*OptimizeResult, error) {
	op := opOptimize
	if where != nil || len(opts.ZOrderBy) > 0 {
		op = opOptimizePart
	}
	var result OptimizeResult
	return operate(ctx, x.table, op, &result, func(tx *Tx) (summary, error) {
		if opts.TargetSize < 0 {
			return summary{}, fmt.Errorf("the target size %d is negative", opts.TargetSize)
		}
		tx.rearranging = true
		o := &optimizer{tx: tx, target: cmp.Or(opts.TargetSize, tx.def.TargetFileSize())}
		order, err := o.zOrderOf(opts.ZOrderBy)
		if err != nil {
			return summary{}, err
		}
		partitions, err := o.partitions(ctx, where)
		if err != nil {
			return summary{}, err
		}
		if order != nil {
			result.Partitions, err = order.apply(ctx, partitions)
		} else {
			result.Partitions, err = o.compact(ctx, partitions)
		}
		result.FileCounts = tx.counts()
		for _, f := range tx.removed {
			if f.DeletionVector != nil {
				result.VectorsRemoved++
			}
		}
		return summary{operation: "OPTIMIZE", parameters: optimizeParameters(where, opts), metrics: o.metrics(&result)}, err
	})
}

func optimizeParameters(where seam.Expression, opts *OptimizeOptions) map[string]string {
	parameters := map[string]string{"predicate": "[]", "zOrderBy": jsonText(append([]string{}, opts.ZOrderBy...))}
	if where != nil {
		maps.Copy(parameters, predicateParameter(where))
	}
	return parameters
}

type optimizer struct {
	tx     *Tx
	target int64
}

func (o *optimizer) metrics(r *OptimizeResult) map[string]int64 {
	metrics := map[string]int64{
		"numAddedFiles": r.FilesAdded, "numRemovedFiles": r.FilesRemoved,
		"numAddedBytes": r.BytesAdded, "numRemovedBytes": r.BytesRemoved, "numDeletionVectorsRemoved": r.VectorsRemoved,
	}
	var sizes []int64
	for _, w := range o.tx.writers {
		for _, f := range w.files {
			sizes = append(sizes, f.Add.Size)
		}
	}
	slices.Sort(sizes)
	for quartile, name := range []string{"minFileSize", "p25FileSize", "p50FileSize", "p75FileSize", "maxFileSize"} {
		if len(sizes) > 0 {
			metrics[name] = sizes[(len(sizes)-1)*quartile/4]
		}
	}
	return metrics
}

// partitions groups the files that the predicate picks. They do not count as
// read: rows that arrive meanwhile are no concern of the result.
func (o *optimizer) partitions(ctx context.Context, where seam.Expression) (partitions [][]*action.Add, err error) {
	def := o.tx.def
	predicate, err := seam.BindPredicate(where, expr.Input{Schema: def.Logical})
	if err != nil {
		return nil, err
	}
	if predicate != nil {
		for _, column := range predicate.Columns() {
			if !slices.Contains(def.Partitions, column) {
				return nil, fmt.Errorf("the predicate uses %q, which is not a partition column", def.Fields[column].Name)
			}
		}
	}
	picks, places := filter.New(def, predicate), map[string]int{}
	for add, err := range o.tx.base.state.Files(ctx, o.tx.scope) {
		if err != nil {
			return nil, err
		}
		values, err := def.Canonical(add.PartitionValues)
		if err != nil {
			return nil, fmt.Errorf("data file %s: %w", add.Path, err)
		}
		if verdict, _ := picks.Judge(add); verdict != filter.MayMatch { // its values have been checked
			continue
		}
		key := jsonText(map[string]string(values))
		if _, known := places[key]; !known {
			places[key], partitions = len(partitions), append(partitions, nil)
		}
		partitions[places[key]] = append(partitions[places[key]], add)
	}
	return partitions, nil
}

// filledTag holds the target size at which Optimize closed a file. Compression
// may leave it well below that, and writing it again would gain nothing.
const filledTag = "levee.filledTo"

func (o *optimizer) isSmall(f *action.Add) bool {
	filled, _ := strconv.ParseInt(f.Tags[filledTag], 10, 64)
	return max(f.Size, filled) < o.target/2
}

// A compaction is files of one partition that go through one Writer.
type compaction struct {
	partition int
	files     []*action.Add
	writer    *Writer
}

// runTargets is how many full files a compaction is given the input for.
const runTargets = 8

// compact keeps the files' order, so that statistics go on pruning. A large
// partition is cut into runs, whose last files are merged in a second round.
func (o *optimizer) compact(ctx context.Context, partitions [][]*action.Add) (touched int64, err error) {
	var runs []*compaction
	for i, files := range partitions {
		files = slices.DeleteFunc(files, func(f *action.Add) bool { return f.DeletionVector == nil && !o.isSmall(f) })
		if len(files) == 0 || len(files) == 1 && files[0].DeletionVector == nil {
			continue
		}
		touched++
		var size int64
		for j, f := range files {
			if j == 0 || size/runTargets >= o.target {
				runs, size = append(runs, &compaction{partition: i}), 0
			}
			run := runs[len(runs)-1]
			run.files, size = append(run.files, f), size+f.Size
			o.tx.remove(f)
		}
	}
	if err := o.run(ctx, runs); err != nil {
		return 0, err
	}
	return touched, o.mergeEnds(ctx, runs)
}

func (o *optimizer) mergeEnds(ctx context.Context, runs []*compaction) error {
	var merges []*compaction
	var spent []string
	for len(runs) > 0 {
		partition := runs[0].partition
		var short []*Writer
		for ; len(runs) > 0 && runs[0].partition == partition; runs = runs[1:] {
			if w := runs[0].writer; len(w.files) > 0 && o.isSmall(w.files[len(w.files)-1].Add) {
				short = append(short, w)
			}
		}
		if len(short) < 2 {
			continue
		}
		merge := &compaction{}
		for _, w := range short {
			end := w.files[len(w.files)-1].Add
			w.files, merge.files, spent = w.files[:len(w.files)-1], append(merge.files, end), append(spent, end.Key().Path)
		}
		merges = append(merges, merge)
	}
	if err := o.run(ctx, merges); err != nil {
		return err
	}
	return o.tx.scope.Delete(ctx, spent...)
}

func (o *optimizer) run(ctx context.Context, runs []*compaction) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, run := range runs {
		run.writer = o.newWriter(run.files)
		group.Go(func() error {
			for batch, err := range o.read(ctx, run.files, o.tx.wholeRows) {
				if err == nil {
					err = o.put(ctx, run.writer, batch)
				}
				if err != nil {
					return err
				}
			}
			return o.close(ctx, run.writer)
		})
	}
	return group.Wait()
}

type rowGroupReader func(context.Context, *datafile.Reader, []int) iter.Seq2[datafile.Batch, error]

const optimizeReadAhead = 16 << 20

// read yields the files' rows in order, while it fetches and decodes those ahead.
func (o *optimizer) read(ctx context.Context, files []*action.Add, rows rowGroupReader) iter.Seq2[arrow.RecordBatch, error] {
	source := exec.Source{Overlap: optimizeReaders, Tasks: func(ctx context.Context) iter.Seq2[exec.Task, error] {
		return func(yield func(exec.Task, error) bool) {
			for _, add := range files {
				if !yield(o.readTask(ctx, add, rows), nil) {
					return
				}
			}
		}
	}}
	return exec.Ordered(ctx, source, exec.Form{}, optimizeReadAhead, exec.AsIs)
}

// optimizeReaders is for each compaction, of which every core runs one.
const optimizeReaders = 4

func (o *optimizer) readTask(ctx context.Context, add *action.Add, rows rowGroupReader) exec.Task {
	return func(exec.Form) (exec.Cursor, error) {
		file, err := datafile.Open(ctx, o.tx.scope, add)
		if err != nil {
			return nil, err
		}
		return exec.Pull(func(yield func(arrow.RecordBatch, error) bool) {
			for batch, err := range rows(ctx, file, file.RowGroups()) {
				if !yield(batch.RecordBatch, err) {
					return
				}
			}
		}), nil
	}
}

// newWriter returns a Writer for the rows of some files of one partition.
func (o *optimizer) newWriter(files []*action.Add) *Writer {
	def := o.tx.def
	return o.tx.newWriter(datafile.Options{Extra: def.TrackingColumns(), TargetSize: o.target, Origin: def.SpellingOf(files[0].PartitionValues)})
}

// put writes in pieces that are small beside the target, as a file ends only between two.
func (o *optimizer) put(ctx context.Context, w *Writer, batch arrow.RecordBatch) error {
	rows := batch.NumRows()
	step := max(1, rows/(1+8*arrays.Size(batch)/o.target))
	for from := int64(0); from < rows; from += step {
		if err := w.put(ctx, batch.NewSlice(from, min(rows, from+step))); err != nil {
			return err
		}
	}
	return nil
}

func (o *optimizer) close(ctx context.Context, w *Writer) error {
	err := w.Close(ctx)
	for i := range len(w.files) - 1 {
		tagFile(w.files[i].Add, filledTag, strconv.FormatInt(o.target, 10))
	}
	return err
}

func tagFile(f *action.Add, key, value string) {
	if f.Tags == nil {
		f.Tags = map[string]string{}
	}
	f.Tags[key] = value
}

package delta

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/filter"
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
// a change to one of the files that it replaces. A second run changes no file.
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
		return summary{
			operation: "OPTIMIZE", parameters: optimizeParameters(where, opts), metrics: o.metrics(&result),
			evenIfEmpty: x.table.isProtected(), // or else it would tell of files that hold only hidden rows
		}, err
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
	tiered bool // it tags what it merges with a tier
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
	predicate, err := seam.BindPredicate(ctx, where, expr.Input{Schema: def.Logical})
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
		key, err := o.tx.partitionKey(add)
		if err != nil {
			return nil, fmt.Errorf("data file %s: %w", add.Path, err)
		}
		if verdict, _ := picks.Judge(add); verdict != filter.MayMatch { // its values have been checked
			continue
		}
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

// spreadBytes is the size from which a partition's files can keep several workers busy.
const spreadBytes = 16 << 20

// compact keeps the files' order, so that statistics go on pruning.
func (o *optimizer) compact(ctx context.Context, partitions [][]*action.Add) (touched int64, err error) {
	var large, small [][]*action.Add
	for _, files := range partitions {
		files = slices.DeleteFunc(files, func(f *action.Add) bool { return f.DeletionVector == nil && !o.isSmall(f) })
		if len(files) == 0 || len(files) == 1 && files[0].DeletionVector == nil {
			continue
		}
		var size int64
		for _, f := range files {
			size += f.Size
			o.tx.remove(f)
		}
		if size >= spreadBytes {
			large = append(large, files)
		} else {
			small = append(small, files)
		}
	}
	merge := func(ctx context.Context, files []*action.Add, w *Writer) error {
		defer o.tagFilled(w)
		defer o.tagTier(w, files)
		return w.putAll(ctx, o.source(files, o.tx.wholeRows))
	}
	if err := o.rewrite(ctx, large, 1, merge); err != nil {
		return 0, err
	}
	return int64(len(large) + len(small)), o.rewrite(ctx, small, len(small), merge)
}

// rewrite works on at most so many partitions at a time, each with a Writer that has its share of the cores.
func (o *optimizer) rewrite(ctx context.Context, partitions [][]*action.Add, most int, do func(context.Context, []*action.Add, *Writer) error) error {
	share := o.tx.share(ctx)
	most = min(most, share.Workers, len(partitions))
	writers := make([]*Writer, len(partitions))
	for i, files := range partitions {
		writers[i] = o.tx.newRewriter(files[0], share.Among(most), o.target)
	}
	return exec.Each(ctx, exec.Items(partitions), most, func(ctx context.Context, _, i int, files []*action.Add) error {
		return do(ctx, files, writers[i])
	})
}

// source gives the files' rows. A small file is one task, which opens it, so that many are opened at once.
func (o *optimizer) source(files []*action.Add, rows rowGroupReader) exec.Source {
	return exec.Source{Overlap: overlapFor(o.tx.scope), Tasks: func(ctx context.Context) iter.Seq2[exec.Task, error] {
		return func(yield func(exec.Task, error) bool) {
			for _, add := range files {
				if add.Size < spreadBytes {
					if !yield(o.fileTask(ctx, add, rows), nil) {
						return
					}
				} else if file, err := datafile.Open(ctx, o.tx.scope, add); err != nil {
					yield(nil, err)
					return
				} else if !rowGroupTasks(ctx, file, rows, yield) {
					return
				}
			}
		}
	}}
}

func (o *optimizer) fileTask(ctx context.Context, add *action.Add, rows rowGroupReader) exec.Task {
	return func(exec.Form) (exec.Cursor, error) {
		file, err := datafile.Open(ctx, o.tx.scope, add)
		if err != nil {
			return nil, err
		}
		return pullBatches(rows(ctx, file, file.RowGroups())), nil
	}
}

func (o *optimizer) tagFilled(w *Writer) {
	for i := range len(w.files) - 1 {
		tagFile(w.files[i].Add, filledTag, strconv.FormatInt(o.target, 10))
	}
}

func tagFile(f *action.Add, key, value string) {
	if f.Tags == nil {
		f.Tags = map[string]string{}
	}
	f.Tags[key] = value
}

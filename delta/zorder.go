package delta

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/google/uuid"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/zorder"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/types"
)

const (
	// Files that were sorted together form a cube. The tags name it and its columns.
	cubeTag, cubeColumnsTag = "levee.cube", "levee.cubeColumns"
	// sealedTargets is the number of full files from which a cube is left as it
	// is, so that the work follows the new rows and not the size of the table.
	sealedTargets = 256

	clusteringProvider = "levee"
	// sortBudget is shared by the partitions that are sorted at once.
	sortBudget   = 64 << 20
	sortsAtATime = 4
	// Each sort reads so many files at once, and so many bytes ahead.
	sortReaders, sortReadAhead = 4, 16 << 20
)

// A zOrder is an optimizer's sort by some columns.
type zOrder struct {
	*optimizer
	paths     [][]int
	names     []string // physical
	clustered bool
}

// zOrderOf returns nil if there is nothing to sort by.
func (o *optimizer) zOrderOf(columns []string) (*zOrder, error) {
	def, physical := o.tx.def, o.tx.base.clusteringColumns()
	z := &zOrder{optimizer: o, clustered: len(physical) > 0}
	if z.clustered && len(columns) > 0 {
		return nil, errors.New("a clustered table is sorted by its clustering columns, and takes no others")
	}
	for _, column := range columns {
		indexes, _, err := def.Find(column)
		if err != nil {
			return nil, err
		}
		var path []string
		fields := def.Physical.Fields()
		for _, i := range indexes {
			path, fields = append(path, fields[i].Name), types.Parts(fields[i].Type)
		}
		hasStats := slices.ContainsFunc(def.StatsColumns(), func(p []string) bool { return slices.Equal(p, path) })
		if slices.Contains(def.Partitions, indexes[0]) {
			return nil, fmt.Errorf("cannot Z-order by the partition column %q", column)
		} else if !hasStats {
			return nil, fmt.Errorf("cannot Z-order by %q, which has no statistics to skip files by; see delta.dataSkippingStatsColumns", column)
		}
		physical = append(physical, path)
	}
	if len(physical) == 0 {
		return nil, nil
	} else if len(physical) > zorder.MaxColumns {
		return nil, fmt.Errorf("cannot Z-order by %d columns; the most is %d", len(physical), zorder.MaxColumns)
	}
	for _, path := range physical {
		if err := z.addColumn(path); err != nil {
			return nil, err
		}
	}
	return z, nil
}

func (z *zOrder) addColumn(physical []string) error {
	var indexes []int
	var t arrow.DataType = arrow.StructOf(z.tx.def.Physical.Fields()...)
	name, logical := strings.Join(physical, "."), z.tx.def.Fields
	var shown []string
	for _, part := range physical {
		fields := types.Parts(t)
		i := types.FieldIndex(fields, part)
		if i < 0 || t.ID() != arrow.STRUCT {
			return fmt.Errorf("the table is clustered by %q, which is not among its columns", name)
		}
		indexes, t = append(indexes, i), fields[i].Type
		if i < len(logical) { // a variant has no fields of its own
			shown, logical = append(shown, logical[i].Name), logical[i].Type.Fields
		}
	}
	if _, nested := t.(arrow.NestedType); nested {
		return fmt.Errorf("cannot Z-order by %q, which holds other values", strings.Join(shown, "."))
	} else if slices.Contains(z.names, name) {
		return fmt.Errorf("column %q is named twice", strings.Join(shown, "."))
	}
	z.paths, z.names = append(z.paths, indexes), append(z.names, name)
	return nil
}

func (z *zOrder) apply(ctx context.Context, partitions [][]*action.Add) (touched int64, err error) {
	var work [][]*action.Add
	for _, files := range partitions {
		if files = z.unsorted(files); len(files) > 0 {
			work = append(work, files)
		}
	}
	atATime := max(1, min(len(work), z.tx.share(ctx).Workers, sortsAtATime))
	return int64(len(work)), z.rewrite(ctx, work, atATime, func(ctx context.Context, files []*action.Add, w *Writer) error {
		return z.sort(ctx, files, w, sortBudget/int64(atATime))
	})
}

// read yields the files' rows in order, while it fetches and decodes those ahead.
func (z *zOrder) read(ctx context.Context, files []*action.Add, rows rowGroupReader) iter.Seq2[arrow.RecordBatch, error] {
	return exec.Results(ctx, z.source(files, rows).Tasks, sortReaders, sortReadAhead, func(ctx context.Context, _ int, task exec.Task, emit func(arrow.RecordBatch, int64)) error {
		return task.Run(ctx, exec.Form{}, func(batch arrow.RecordBatch) error {
			emit(batch, arrays.Size(batch))
			return nil
		})
	})
}

// unsorted picks the files of a partition to sort together, or none if they have been.
func (z *zOrder) unsorted(files []*action.Add) []*action.Add {
	columns := jsonText(z.names)
	cubeOf := func(f *action.Add) string {
		if f.Tags[cubeColumnsTag] != columns || f.DeletionVector != nil {
			return ""
		}
		return f.Tags[cubeTag]
	}
	sizes := map[string]int64{}
	for _, f := range files {
		sizes[cubeOf(f)] += max(f.Size, z.target)
	}
	files = slices.DeleteFunc(files, func(f *action.Add) bool {
		// The protocol reserves files that another implementation clustered to that one.
		foreign := f.ClusteringProvider != "" && f.ClusteringProvider != clusteringProvider
		return foreign || cubeOf(f) != "" && sizes[cubeOf(f)]/sealedTargets >= z.target
	})
	if slices.ContainsFunc(files, func(f *action.Add) bool { return cubeOf(f) == "" || cubeOf(f) != cubeOf(files[0]) }) {
		return files
	}
	return nil
}

func (z *zOrder) sort(ctx context.Context, files []*action.Add, w *Writer, budget int64) error {
	curve, err := z.sample(ctx, files)
	if err != nil {
		return err
	}
	keyed := z.read(ctx, files, func(ctx context.Context, file *datafile.Reader, groups []int) iter.Seq2[datafile.Batch, error] {
		return func(yield func(datafile.Batch, error) bool) {
			for batch, err := range z.tx.wholeRows(ctx, file, groups) {
				if err == nil {
					batch.RecordBatch = curve.Keyed(batch.RecordBatch)
				}
				if !yield(batch, err) {
					return
				}
			}
		}
	})
	sorted := func(yield func(arrow.RecordBatch, error) bool) {
		stopped := errors.New("the writer has failed")
		err := zorder.Sort(ctx, curve, keyed, budget, func(batch arrow.RecordBatch) error {
			if !yield(batch, nil) {
				return stopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, stopped) {
			yield(nil, err)
		}
	}
	if err := w.out.WriteStream(ctx, sorted, datafile.Check{}); err != nil {
		return err
	}
	if err := w.Close(ctx); err != nil {
		return err
	}
	z.tagFilled(w)
	cube := uuid.NewString()
	for _, f := range w.files {
		tagFile(f.Add, cubeTag, cube)
		if tagFile(f.Add, cubeColumnsTag, jsonText(z.names)); z.clustered {
			f.Add.ClusteringProvider = clusteringProvider
		}
	}
	for _, f := range files {
		z.tx.remove(f)
	}
	return nil
}

// sample shapes a curve from a pass over its columns alone.
func (z *zOrder) sample(ctx context.Context, files []*action.Add) (*zorder.Curve, error) {
	var columns []int
	for _, path := range z.paths {
		if !slices.Contains(columns, path[0]) {
			columns = append(columns, path[0])
		}
	}
	curve, projection := zorder.NewCurve(z.paths), datafile.Project(z.tx.def, columns)
	for batch, err := range z.read(ctx, files, func(ctx context.Context, file *datafile.Reader, groups []int) iter.Seq2[datafile.Batch, error] {
		return file.Batches(ctx, projection, groups)
	}) {
		if err != nil {
			return nil, err
		}
		curve.Sample(batch, columns)
	}
	curve.Fix()
	return curve, nil
}

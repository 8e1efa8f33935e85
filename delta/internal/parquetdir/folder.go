// Package parquetdir describes a folder of Parquet files as a table would: its
// columns, and each file's partition and statistics. It reads footers, and
// only those timestamps that a table may be unable to hold.
package parquetdir

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/stats"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/format/parquet/pqread"
	"github.com/levee/levee/internal/format/parquet/pqwrite"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/storage"
)

// A Folder is Parquet files that agree on their columns and partitioning.
type Folder struct {
	// Fields are the columns of all files together, without the partition columns
	// unless the files hold those too.
	Fields types.Fields
	// Keys are the names in the key=value folders, outermost first.
	Keys  []string
	files []*file
}

type file struct {
	storage.Object
	name    string
	values  []string // for the Keys
	fields  types.Fields
	summary *pqwrite.Summary
}

// Read takes every file below a scope that is not hidden.
func Read(ctx context.Context, scope *credentials.Scope, isHidden func(name string) bool, workers int) (*Folder, error) {
	f := &Folder{}
	for object, err := range scope.List(ctx, "", &storage.ListOptions{Recursive: true}) {
		if err != nil {
			return nil, err
		}
		name, _ := scope.Location().Rel(object.Location)
		switch {
		case strings.Contains(name, "/_delta_log/"):
			return nil, fmt.Errorf("the folder holds another table: %s", name)
		case strings.HasPrefix(name, "_spark_metadata/"):
			return nil, errors.New("the folder is the output of a Spark stream, of whose files only _spark_metadata tells which count")
		case !isHidden(name):
			if err := f.add(name, object); err != nil {
				return nil, err
			}
		}
	}
	if len(f.files) == 0 {
		return nil, errors.New("the folder holds no Parquet files")
	}
	if err := f.readFooters(ctx, scope, workers); err != nil {
		return nil, err
	}
	for _, file := range f.files {
		var err error
		if f.Fields, err = sameColumns.Unite(f.Fields, file.fields); err != nil {
			return nil, fmt.Errorf("file %s: %w", file.name, err)
		}
	}
	return f, nil
}

func (f *Folder) add(name string, object storage.Object) error {
	var keys, values []string
	folders := strings.Split(name, "/")
	for _, folder := range folders[:len(folders)-1] {
		if key, value, ok := action.ParsePartitionDir(folder); ok {
			keys, values = append(keys, key), append(values, value)
		}
	}
	if len(f.files) == 0 {
		f.Keys = keys
	} else if !slices.EqualFunc(f.Keys, keys, strings.EqualFold) {
		return fmt.Errorf("file %s is partitioned by %q, and %s by %q", name, keys, f.files[0].name, f.Keys)
	}
	f.files = append(f.files, &file{Object: object, name: name, values: values})
	return nil
}

func (f *Folder) readFooters(ctx context.Context, scope *credentials.Scope, workers int) error {
	var distinct sync.Map // most files share one schema, which is held once
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for _, file := range f.files {
		group.Go(func() error {
			if err := file.readFooter(ctx, scope); err != nil {
				return fmt.Errorf("file %s: %w", file.name, err)
			}
			shared, _ := distinct.LoadOrStore(file.fields.JSON(), file.fields)
			file.fields = shared.(types.Fields)
			return nil
		})
	}
	return group.Wait()
}

func (f *file) readFooter(ctx context.Context, scope *credentials.Scope) error {
	parquet, err := pqread.Open(scope.ReaderAt(ctx, f.Object), f.Size)
	if err != nil {
		return err
	}
	columns, err := parquet.Schema()
	if err != nil {
		return err
	}
	if err := checkTimes(ctx, parquet, columns); err != nil {
		return err
	}
	f.fields, err = types.FromArrow(columns)
	f.summary = &pqwrite.Summary{Rows: parquet.NumRows()}
	summarize(f.summary, parquet, columns, columns.Fields(), nil)
	return err
}

// checkTimes reads the timestamps of a file that may hold one which a table cannot.
func checkTimes(ctx context.Context, parquet *pqread.File, columns *arrow.Schema) error {
	if !parquet.HasDoubtfulTimes() {
		return nil
	}
	timed := slices.DeleteFunc(columns.Fields(), func(f arrow.Field) bool { return !types.Holds(f.Type, arrow.TIMESTAMP) })
	for _, err := range parquet.Read(ctx, arrow.NewSchema(timed, nil), nil) {
		if errors.Is(err, pqread.ErrMismatch) {
			return fmt.Errorf("%w; load the files into a new table with COPY INTO instead", err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// checkPartition refuses a file whose footer shows other values in a partition
// column than its folder gives it, since the table would hide them.
func (f *file) checkPartition(def *tabledef.Definition, values action.PartitionValues) error {
	for _, column := range def.Partitions {
		field := def.Physical.Field(column)
		value, err := def.PartitionValue(values, column)
		if err != nil {
			return err
		}
		for _, c := range f.summary.Columns {
			if len(c.Path) == 1 && strings.EqualFold(c.Path[0], field.Name) && arrow.TypeEqual(c.Type, field.Type) && contradicts(c, value) {
				return fmt.Errorf("its column %q holds other values than its folder's %q; correct the file, or move it", field.Name, values[field.Name])
			}
		}
	}
	return nil
}

func contradicts(c pqwrite.ColumnStats, value any) bool {
	differs := func(bound any) bool {
		text, isText := bound.(string)
		cut := isText && (text == "" || len(text) >= shortestCutBound) // and "" is null in a folder
		return bound != nil && !cut && (value == nil || arrays.Compare(bound, value) != 0)
	}
	return differs(c.Min) || differs(c.Max)
}

// shortestCutBound is the length from which a footer's text may be a prefix.
const shortestCutBound = 16

// Adds lists the files for a table whose physical names are the files' own, and
// counts their rows.
func (f *Folder) Adds(def *tabledef.Definition) (adds []*action.Add, rows int64, err error) {
	encoder := stats.NewEncoder(def, nil)
	for _, file := range f.files {
		values := action.PartitionValues{}
		for i, column := range def.Partitions {
			values[def.Physical.Field(column).Name] = file.values[i]
		}
		if values, err = def.Canonical(values); err == nil {
			err = file.checkPartition(def, values)
		}
		if err != nil {
			return nil, 0, fmt.Errorf("file %s: %w", file.name, err)
		}
		rows += file.summary.Rows
		adds = append(adds, &action.Add{
			Path: action.EncodePath(file.name), PartitionValues: values, Size: file.Size, ModificationTime: file.ModTime.UnixMilli(),
			DataChange: true, Stats: encoder.Encode(file.summary), Tags: encoder.Tags(file.summary),
		})
	}
	return adds, rows, nil
}

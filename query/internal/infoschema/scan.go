package infoschema

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/types"
)

const batchRows = 1000

// errEnough ends a walk whose reader wants no more.
var errEnough = errors.New("no more rows are wanted")

// Scan is [session.Session.Scan] for a built-in table, except that Where knows no
// function that describes the reader. It reads the metastore a page at a time, as
// the rows are taken, so they are not of one moment.
func (t *Table) Scan(ctx context.Context, opts *session.ScanOptions) (array.RecordReader, error) {
	if opts == nil {
		opts = &session.ScanOptions{}
	}
	if opts.Version != nil || opts.AsOf != nil {
		return nil, fmt.Errorf("%s has no earlier versions: %w", strings.Join(t.Name, "."), errors.ErrUnsupported)
	}
	out := &output{builder: array.NewRecordBuilder(memory.DefaultAllocator, t.Schema), limit: opts.Limit}
	if err := out.project(opts.Columns); err != nil {
		return nil, err
	}
	w := &walk{ctx: ctx, table: t, session: t.session, emit: out.add}
	if opts.Where != "" {
		predicate, err := expr.CompilePredicate(opts.Where, []expr.Input{{Schema: t.Schema}}, &expr.Options{Args: opts.Args})
		if err != nil {
			return nil, fmt.Errorf("predicate: %w", err)
		}
		out.predicate, w.conditions = predicate, predicate.Conjuncts()
	}
	return arrays.NewReader(out.schema, func(yield func(arrow.RecordBatch, error) bool) {
		out.yield = yield
		err := t.definition.rows(w)
		if err == nil {
			err = out.flush()
		}
		if err != nil && !errors.Is(err, errEnough) {
			yield(nil, err)
		}
	}), nil
}

// An output turns a table's rows into the batches that a scan asked for.
type output struct {
	builder   *array.RecordBuilder
	predicate *expr.Expr // or nil
	columns   []int
	schema    *arrow.Schema // of those columns
	limit     int64         // the rows still wanted, or zero for all
	yield     func(arrow.RecordBatch, error) bool
}

func (o *output) project(names []string) error {
	all := o.builder.Schema().Fields()
	if names == nil {
		for _, field := range all {
			names = append(names, field.Name)
		}
	}
	fields := make([]arrow.Field, len(names))
	for i, name := range names {
		column := types.FieldIndex(all, name)
		if column < 0 {
			return fmt.Errorf("there is no column %q", name)
		}
		fields[i], o.columns = all[column], append(o.columns, column)
	}
	o.schema = arrow.NewSchema(fields, nil)
	return nil
}

// add takes a value for each column. Empty text and the zero time are NULL.
func (o *output) add(row ...any) error {
	arrays.AppendRow(o.builder, arrays.WithNulls(row)...)
	if held := o.builder.Field(0).Len(); held == batchRows || int64(held) == o.limit {
		return o.flush()
	}
	return nil
}

func (o *output) flush() (err error) {
	batch := o.builder.NewRecordBatch()
	rows := arrays.Sequence(int(batch.NumRows()))
	if o.predicate != nil && len(rows) > 0 {
		if rows, err = o.predicate.Select(batch.Columns(), len(rows)); err != nil {
			return err
		}
	}
	if len(rows) == 0 {
		return nil
	}
	last := o.limit > 0 && int64(len(rows)) >= o.limit
	if last {
		rows = rows[:o.limit]
	} else if o.limit > 0 {
		o.limit -= int64(len(rows))
	}
	columns := make([]arrow.Array, len(o.columns))
	for i, column := range o.columns {
		columns[i] = arrays.Take(batch.Column(column), rows)
	}
	if !o.yield(array.NewRecordBatch(o.schema, columns, int64(len(rows))), nil) || last {
		return errEnough
	}
	return nil
}

package infoschema

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/table/scan"
)

const batchRows = 1000

// errEnough ends a walk whose reader wants no more.
var errEnough = errors.New("no more rows are wanted")

// Scan is [session.Session.Scan] for a built-in table, except that Where knows no
// function that describes the reader. It reads the metastore a page at a time, as
// the rows are taken, so they are not of one moment.
func (t *Table) Scan(ctx context.Context, opts *session.ScanOptions) (array.RecordReader, error) {
	if opts.Version != nil || opts.AsOf != nil {
		return nil, fmt.Errorf("%s has no earlier versions: %w", strings.Join(t.Name, "."), errors.ErrUnsupported)
	}
	plan, err := scan.NewPlan(ctx, t.Schema, opts)
	if err != nil {
		return nil, err
	}
	out := &output{builder: array.NewRecordBuilder(memory.DefaultAllocator, t.Schema), size: int(min(cmp.Or(opts.Limit, batchRows), batchRows))}
	w := &walk{ctx: ctx, table: t, session: t.session, emit: out.add}
	if plan.Pushed != nil {
		w.conditions = plan.Pushed.Conjuncts()
	}
	return plan.Over(ctx, arrays.NewReader(t.Schema, func(yield func(arrow.RecordBatch, error) bool) {
		out.yield = yield
		err := t.definition.rows(w)
		if err == nil {
			err = out.flush()
		}
		if err != nil && !errors.Is(err, errEnough) {
			yield(nil, err)
		}
	})), nil
}

// An output gathers a table's rows into batches of one size.
type output struct {
	builder *array.RecordBuilder
	size    int
	yield   func(arrow.RecordBatch, error) bool
}

// add takes a value for each column. Empty text and the zero time are NULL.
func (o *output) add(row ...any) error {
	if arrays.AppendRow(o.builder, arrays.WithNulls(row)...); o.builder.Field(0).Len() == o.size {
		return o.flush()
	}
	return nil
}

func (o *output) flush() error {
	if !o.yield(o.builder.NewRecordBatch(), nil) {
		return errEnough
	}
	return nil
}

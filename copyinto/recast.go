package copyinto

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/internal/types/textconv"
)

// An alteration is why stored values cannot be given another type. It quotes none of them.
type alteration struct{ error }

// recast gives stored values the type that they would have had, if their files had been loaded with the new ones.
func (a *attempt) recast(values arrow.Array, to arrow.DataType) (_ arrow.Array, err error) {
	switch from := values.DataType(); {
	case arrow.TypeEqual(from, to):
		return values, nil
	case arrow.IsNested(from.ID()):
		parts := types.Parts(to)
		if values, err = arrays.MapParts(values, func(i int, _ arrow.Field, part arrow.Array) (arrow.Array, error) {
			return a.recast(part, parts[i].Type)
		}); err != nil {
			return nil, err
		}
		return arrays.Relabel(values, to), nil
	case values.NullN() == values.Len():
		return arrays.Nulls(to, values.Len()), nil
	case to.ID() == arrow.STRING && !a.keepsText(from):
		return nil, alteration{fmt.Errorf("it holds values of type %s, and how their files spelled them is not known; "+
			"to keep both, load all the files into a new table whose schema makes the column a string", types.TypeName(from))}
	case to.ID() == arrow.FLOAT64 && !fitDoubles(values.(*array.Int64)):
		return nil, alteration{errors.New("it holds integers that a double would round")}
	case to.ID() == arrow.TIMESTAMP:
		return a.midnights(values, to)
	}
	return expr.Cast(values, to, false)
}

// keepsText reports whether an inferred type has only one spelling for each value. 1.10 and 1.1 are one
// double, and TRUE and true one boolean in CSV.
func (a *attempt) keepsText(t arrow.DataType) bool {
	return t.ID() == arrow.INT64 && !a.src.HasOwnSpelling(t) || t.ID() == arrow.BOOL && a.src.Format() == "json"
}

func fitDoubles(values *array.Int64) bool {
	for i, n := range values.Values() {
		if (n > 1<<53 || n < -1<<53) && values.IsValid(i) {
			return false
		}
	}
	return true
}

// midnights reads dates as a timestamp column would have: in the source's time zone.
func (a *attempt) midnights(dates arrow.Array, to arrow.DataType) (arrow.Array, error) {
	texts, err := expr.Cast(dates, arrow.BinaryTypes.String, false)
	if err != nil {
		return nil, err
	}
	times, err := textconv.ParseColumn(texts.(*array.String), arrow.Field{Type: to}, textconv.Format{Zone: a.src.Zone()})
	if err != nil {
		return nil, alteration{errors.New("it holds a date that has no midnight as a timestamp")}
	}
	return times, nil
}

// checkStored tries recast on all that the table holds in a column.
func (a *attempt) checkStored(ctx context.Context, c *outgrown, to arrow.DataType) error {
	scan, err := a.tx.Snapshot().Scan(ctx, &delta.ScanOptions{Columns: c.names[:1]})
	if err != nil {
		return err
	}
	defer scan.Release()
	whole := withTypeAt(scan.Schema().Field(0).Type, c.names[1:], to)
	for scan.Next() {
		if _, err := a.recast(scan.RecordBatch().Column(0), whole); err != nil {
			return err
		}
	}
	return scan.Err()
}

func withTypeAt(t arrow.DataType, path []string, to arrow.DataType) arrow.DataType {
	if len(path) == 0 {
		return to
	}
	parts := types.Parts(t)
	i := max(types.FieldIndex(parts, path[0]), 0) // an array's element goes by any name
	parts[i].Type = withTypeAt(parts[i].Type, path[1:], to)
	return types.WithParts(t, parts)
}

// missedWidening reports whether another commit has changed the type of an inferred column since the attempt began.
func (a *attempt) missedWidening(ctx context.Context) bool {
	was := a.tx.Snapshot()
	latest, err := a.table.Snapshot(ctx)
	if err != nil || was.Version() < 0 {
		return false
	}
	for _, f := range was.Schema().Fields() {
		i := types.ColumnIndex(latest.Schema(), f.Name)
		if i >= 0 && (types.IsInferred(f) || arrow.IsNested(f.Type.ID())) && !arrow.TypeEqual(f.Type, latest.Schema().Field(i).Type) {
			return true
		}
	}
	return false
}

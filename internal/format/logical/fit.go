package logical

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/types"
)

// Fit gives the values of a reader's batch, at any depth, the types of their
// namesakes in wanted. It fails on a value that would not stay the same. Nulls
// fit any type. Order, and fields that either side lacks, are left to [arrays.Conform].
func Fit(batch arrow.RecordBatch, wanted *arrow.Schema, units *Units) (arrow.RecordBatch, error) {
	fields, columns := batch.Schema().Fields(), slices.Clone(batch.Columns())
	parts, changed := wanted.Fields(), false
	for i, f := range fields {
		fitted, err := fitter{units: units}.byName(i, f, columns[i], parts)
		if err != nil {
			return batch, err
		}
		fields[i].Type, columns[i], changed = fitted.DataType(), fitted, changed || fitted != columns[i]
	}
	if !changed {
		return batch, nil
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, batch.NumRows()), nil
}

// A fitter is at one place in a schema.
type fitter struct {
	units *Units
	path  string
}

// byName fits the i-th column, or field of a struct, to its namesake if it has one.
func (r fitter) byName(i int, f arrow.Field, values arrow.Array, wanted []arrow.Field) (_ arrow.Array, err error) {
	if at := types.Namesake(wanted, f.Name, i); at >= 0 {
		if values, err = r.fit(f, values, wanted[at].Type); err != nil {
			return nil, fmt.Errorf("column %q: %w", f.Name, err)
		}
	}
	return values, nil
}

func (r fitter) fit(f arrow.Field, values arrow.Array, to arrow.DataType) (arrow.Array, error) {
	t, marked := Of(f)
	switch from := values.DataType(); {
	case !marked && !arrow.IsNested(to.ID()) && arrow.TypeEqual(from, to):
		return values, nil
	case values.NullN() == values.Len():
		return arrays.Nulls(to, values.Len()), nil
	case marked:
		if arrow.IsInteger(to.ID()) {
			if err := r.units.agree(r.below(f).path, t); err != nil {
				return nil, err
			}
		}
		return t.convert(values, to)
	case arrow.IsNested(to.ID()) && from.ID() == to.ID():
		inner, wanted := r.below(f), types.Parts(to)
		return arrays.MapParts(values, func(i int, f arrow.Field, part arrow.Array) (arrow.Array, error) {
			if to.ID() == arrow.STRUCT {
				return inner.byName(i, f, part, wanted)
			}
			return inner.fit(f, part, wanted[i].Type)
		})
	}
	return convertPlain(values, to)
}

func (r fitter) below(f arrow.Field) fitter {
	r.path += "." + strings.ToLower(f.Name)
	return r
}

package logical

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
)

// Fit gives the values of a reader's batch, at any depth, the types of their
// namesakes in wanted. It fails on a value that would not stay the same. Nulls
// fit any type. Order, and fields that either side lacks, are left to [arrays.Conform].
func Fit(batch arrow.RecordBatch, wanted *arrow.Schema, units *Units) (arrow.RecordBatch, error) {
	fields, columns := batch.Schema().Fields(), slices.Clone(batch.Columns())
	if changed, err := (fitter{units: units}).fields(fields, columns, wanted.Fields(), true); err != nil || !changed {
		return batch, err
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, batch.NumRows()), nil
}

// A fitter is at one place in a schema.
type fitter struct {
	units *Units
	path  string
}

// fields replaces the fields and values that need it. The parts of a list or a map go by position.
func (r fitter) fields(fields []arrow.Field, values []arrow.Array, wanted []arrow.Field, byName bool) (changed bool, err error) {
	for i, f := range fields {
		at := i
		if byName {
			if at = Namesake(wanted, f.Name, i); at < 0 {
				continue
			}
		}
		fitted, err := r.fit(f, values[i], wanted[at].Type)
		if err != nil && byName {
			err = fmt.Errorf("column %q: %w", f.Name, err)
		}
		if err != nil {
			return false, err
		}
		if fitted != values[i] {
			fields[i].Type, values[i], changed = fitted.DataType(), fitted, true
		}
	}
	return changed, nil
}

// Namesake finds a field by name, ignoring case, or returns -1. It looks at the likely place first.
func Namesake(fields []arrow.Field, name string, likely int) int {
	if likely < len(fields) && fields[likely].Name == name {
		return likely
	}
	return slices.IndexFunc(fields, func(f arrow.Field) bool { return strings.EqualFold(f.Name, name) })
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
		return r.below(f).nested(values, to)
	}
	return convertPlain(values, to)
}

func (r fitter) below(f arrow.Field) fitter {
	r.path += "." + strings.ToLower(f.Name)
	return r
}

func (r fitter) nested(values arrow.Array, to arrow.DataType) (arrow.Array, error) {
	data := values.Data()
	holder := data // of the parts
	if to.ID() == arrow.MAP {
		holder = data.Children()[0]
	}
	fields := Parts(data.DataType())
	parts := make([]arrow.Array, len(fields))
	for i, child := range holder.Children() {
		parts[i] = array.MakeFromData(child)
	}
	if changed, err := r.fields(fields, parts, Parts(to), to.ID() == arrow.STRUCT); err != nil || !changed {
		return values, err
	}
	t, children := WithParts(data.DataType(), fields), make([]arrow.ArrayData, len(parts))
	for i, part := range parts {
		children[i] = part.Data()
	}
	if m, ok := t.(*arrow.MapType); ok {
		children = []arrow.ArrayData{withChildren(holder, m.Elem(), children)}
	}
	return array.MakeFromData(withChildren(data, t, children)), nil
}

func withChildren(data arrow.ArrayData, t arrow.DataType, children []arrow.ArrayData) arrow.ArrayData {
	return array.NewData(t, data.Len(), data.Buffers(), children, data.NullN(), data.Offset())
}

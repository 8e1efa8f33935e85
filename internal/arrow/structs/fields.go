package structs

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// A field is a struct's own, or one that it gets from an embedded struct.
type field struct {
	*shape
	name     string // of the column
	tagged   bool   // the name comes from a tag
	goName   string
	depth    int // of embedding
	offset   uintptr
	declared arrow.DataType // the type in the tag, or nil
}

func fieldsOf(t reflect.Type, outer []reflect.Type) ([]field, error) {
	all, err := collectFields(t, outer)
	if err != nil {
		return nil, err
	}
	var fields []field
	for _, f := range all {
		// As in Go, a field hides those of its name that are embedded deeper.
		if slices.ContainsFunc(all, func(g field) bool { return strings.EqualFold(f.name, g.name) && g.depth < f.depth }) {
			continue
		}
		if i := slices.IndexFunc(fields, func(g field) bool { return strings.EqualFold(f.name, g.name) }); i >= 0 {
			return nil, fmt.Errorf("fields %s and %s are both for column %q", fields[i].goName, f.goName, f.name)
		}
		fields = append(fields, f)
	}
	if len(fields) == 0 {
		return nil, fmt.Errorf("%s has no exported fields to make columns of", t)
	}
	return fields, nil
}

func collectFields(t reflect.Type, outer []reflect.Type) ([]field, error) {
	var fields []field
	for i := range t.NumField() {
		found, err := fieldsFrom(t.Field(i), outer)
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", t.Field(i).Name, err)
		}
		for _, f := range found {
			f.depth, f.offset = f.depth+1, f.offset+t.Field(i).Offset
			fields = append(fields, f)
		}
	}
	return fields, nil
}

// fieldsFrom gives what one Go field adds: nothing, itself, or all that it embeds.
func fieldsFrom(sf reflect.StructField, outer []reflect.Type) ([]field, error) {
	tag := sf.Tag.Get("delta")
	embedded := sf.Anonymous && tag == ""
	switch {
	case tag == "-":
		return nil, nil
	case embedded && isRecord(sf.Type):
		return collectFields(sf.Type, outer)
	case embedded && sf.Type.Kind() == reflect.Pointer && isRecord(sf.Type.Elem()):
		return nil, errors.New("it is an embedded pointer; embed the struct itself, or name a struct column in a tag")
	case !sf.IsExported() && tag != "":
		return nil, errors.New("it has a tag, but is not exported")
	case !sf.IsExported():
		return nil, nil
	}
	name, typeName, _ := strings.Cut(tag, ",")
	f := field{name: name, tagged: name != "", goName: sf.Name}
	if !f.tagged {
		f.name = sf.Name
	}
	if typeName != "" {
		declared, err := syntax.ParseType(typeName)
		if err != nil {
			return nil, fmt.Errorf("%q in its tag is not a column type: %w", typeName, err)
		}
		f.declared = declared.Arrow()
	}
	var err error
	f.shape, err = shapeOf(sf.Type, outer)
	return []field{f}, err
}

func isRecord(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && kindOfStruct(t) == structKind
}

// match gives the place among columns of each of a struct's fields.
func (s *shape) match(columns []arrow.Field, parent path) ([]int, error) {
	places := make([]int, len(s.fields))
	for i, f := range s.fields {
		place, err := s.placeOf(f, columns, parent)
		if err != nil {
			return nil, err
		}
		if place < 0 {
			return nil, fmt.Errorf("there is no column %q for field %s of %s; the columns are %s", parent.child(f.name), f.goName, s.goType,
				types.JoinNames(types.ColumnNames(arrow.NewSchema(columns, nil)), ", ", types.QuoteName))
		}
		if other := slices.Index(places[:i], place); other >= 0 {
			return nil, fmt.Errorf("fields %s and %s are both for column %q", s.fields[other].goName, f.goName, parent.child(columns[place].Name))
		}
		places[i] = place
	}
	return places, nil
}

// placeOf gives -1 for a field that has no column.
func (s *shape) placeOf(f field, columns []arrow.Field, parent path) (int, error) {
	switch found := f.candidates(columns); len(found) {
	case 0:
		return -1, nil
	case 1:
		return found[0], nil
	default:
		return 0, fmt.Errorf("field %s of %s could be column %q or %q; name one in a tag",
			f.goName, s.goType, parent.child(columns[found[0]].Name), parent.child(columns[found[1]].Name))
	}
}

// candidates lists the columns that pass the strictest comparison that any passes.
func (f field) candidates(columns []arrow.Field) (found []int) {
	comparisons := []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold}
	if !f.tagged {
		comparisons = append(comparisons, func(a, b string) bool {
			return strings.EqualFold(strings.ReplaceAll(a, "_", ""), strings.ReplaceAll(b, "_", ""))
		})
	}
	for _, same := range comparisons {
		for i, column := range columns {
			if same(f.name, column.Name) {
				found = append(found, i)
			}
		}
		if found != nil {
			break
		}
	}
	return found
}

// A path names a column, or a part of one, in messages.
type path string

func (p path) child(name string) path {
	if p == "" {
		return path(name)
	}
	return p + "." + path(name)
}

func (p path) errorf(format string, args ...any) error {
	return arrays.OfColumn(string(p), fmt.Errorf("column %q: %s", p, fmt.Sprintf(format, args...)))
}

func (p path) mismatch(s *shape, t arrow.DataType) error {
	return p.errorf("its type is %s, which does not go with Go's %s", types.TypeName(t), s.goType)
}

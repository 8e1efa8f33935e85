package rules

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/types"
)

// A fieldRule is a field that is NOT NULL or has a length, or has such a part. As in
// Spark, the fields of a null struct are null, but within a list, a map or a
// user-defined type what lies below a null is held to nothing.
type fieldRule struct {
	types.Field
	index int // in its parent
	path  string
	parts []*fieldRule
	// required is the path of the NOT NULL field that a null here breaks, or "".
	required string
}

// newFieldRule takes a sized column, and returns nil if it asks nothing of values.
func newFieldRule(column int, f types.Field) (*fieldRule, error) {
	for _, p := range (types.Fields{f}).Walk() {
		if raw := p.Metadata[types.LengthsKey]; raw != nil {
			return nil, fmt.Errorf("the type %s of column %s", raw, p.Path)
		}
	}
	return fieldRuleOf(column, f, f.Name, true), nil
}

func fieldRuleOf(index int, f types.Field, path string, direct bool) *fieldRule {
	s := &fieldRule{Field: f, index: index, path: path}
	if !f.Nullable {
		s.required = path
	} else if below := f.RequiredField(); direct && below != "" {
		s.required = path + "." + below
	}
	direct = direct && f.Type.Name == types.Struct && !f.IsUserType()
	for i, part := range f.Type.Fields {
		part.Nullable = part.Nullable || f.Type.Name == types.Map && i == 0 // arrays.Conform has checked the keys
		if inner := fieldRuleOf(i, part, path+"."+part.Name, direct); inner != nil {
			s.parts = append(s.parts, inner)
		}
	}
	if _, _, sized := f.Type.Length(); f.Nullable && !sized && s.parts == nil {
		return nil
	}
	return s
}

// VerifyNotNull checks the values of one column against NOT NULL alone, at any depth.
func VerifyNotNull(f types.Field, values arrow.Array) (err error) {
	if s := fieldRuleOf(0, f, f.Name, true); s != nil {
		_, err = s.fit(values)
	}
	return err
}

// fit checks a column, and returns it with its text padded or trimmed to length.
func (s *fieldRule) fit(values arrow.Array) (arrow.Array, error) { return s.fitRows(values, nil) }

// fitRows looks at the rows that are live, or at all for nil.
func (s *fieldRule) fitRows(values arrow.Array, live []bool) (arrow.Array, error) {
	if s.required != "" && values.NullN() > 0 {
		for row := range values.Len() {
			if (live == nil || live[row]) && values.IsNull(row) {
				return nil, &Violation{Rule: NotNull, Column: s.required}
			}
		}
	}
	if length, padded, sized := s.Type.Length(); sized {
		return s.fitText(values.(*array.String), live, length, padded)
	}
	if s.parts == nil {
		return values, nil
	}
	if list, ok := values.(array.ListLike); ok {
		return s.fitList(list, live)
	}
	return s.fitStruct(values.(*array.Struct), live)
}

func (s *fieldRule) fitStruct(values *array.Struct, live []bool) (arrow.Array, error) {
	if values.NullN() > 0 {
		outer := live
		live = make([]bool, values.Len())
		for row := range live {
			live[row] = (outer == nil || outer[row]) && values.IsValid(row)
		}
	}
	// Fields are taken from the struct's first stored row, as its children are.
	offset := values.Data().Offset()
	if offset > 0 {
		live = append(make([]bool, offset), orAll(live, values.Len())...)
	}
	children := slices.Clone(values.Data().Children())
	for _, part := range s.parts {
		child := array.MakeFromData(array.NewSliceData(children[part.index], 0, int64(offset+values.Len())))
		fitted, err := part.fitRows(child, live)
		if err != nil {
			return nil, err
		}
		children[part.index] = fitted.Data()
	}
	return array.MakeFromData(arrays.WithChildren(values.Data(), values.DataType(), children...)), nil
}

func orAll(live []bool, rows int) []bool {
	if live == nil {
		return slices.Repeat([]bool{true}, rows)
	}
	return live
}

func (s *fieldRule) fitList(list array.ListLike, live []bool) (elements arrow.Array, err error) {
	used := make([]bool, list.ListValues().Len())
	for row := range list.Len() {
		if (live == nil || live[row]) && list.IsValid(row) {
			for i, end := list.ValueOffsets(row); i < end; i++ {
				used[i] = true
			}
		}
	}
	if s.Type.Name == types.Map {
		elements, err = s.fitStruct(list.ListValues().(*array.Struct), used)
	} else {
		elements, err = s.parts[0].fitRows(list.ListValues(), used)
	}
	if err != nil {
		return nil, err
	}
	return array.MakeFromData(arrays.WithChildren(list.Data(), list.DataType(), elements.Data())), nil
}

// fitText does as Spark: spaces past the length are cut, anything else past it
// is an error, and a char is padded with spaces.
func (s *fieldRule) fitText(values *array.String, live []bool, length int, padded bool) (arrow.Array, error) {
	exact := true
	for row := range values.Len() {
		text := values.Value(row)
		if !padded && len(text) <= length || live != nil && !live[row] || values.IsNull(row) {
			continue
		}
		n := utf8.RuneCountInString(text)
		if n-(len(text)-len(strings.TrimRight(text, " "))) > length {
			return nil, &Violation{Rule: Length, Column: s.path, Expression: s.Type.Name, Values: map[string]string{s.path: spell(values, row)}}
		}
		exact = exact && (n == length || n < length && !padded)
	}
	if exact {
		return values, nil
	}
	b := array.NewStringBuilder(memory.DefaultAllocator)
	for row := range values.Len() {
		text := values.Value(row)
		switch extra := utf8.RuneCountInString(text) - length; {
		case values.IsNull(row):
			b.AppendNull()
		case extra > 0:
			b.Append(text[:len(text)-extra])
		case padded:
			b.Append(text + strings.Repeat(" ", -extra))
		default:
			b.Append(text)
		}
	}
	return b.NewArray(), nil
}

package expr

import (
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/types/textconv"
)

// And joins predicates that derive from one text. It gives nil for none.
func And(parts []*Expr) (*Expr, error) {
	if len(parts) == 0 {
		return nil, nil //nolint:nilnil // no predicate
	}
	roots := make([]*node, len(parts))
	for i, part := range parts {
		roots[i] = part.root
	}
	return parts[0].derive(func(b *binder) *node { return b.connect(opAnd, roots...) })
}

// maxListed is how many distinct values a Summary tells apart.
const maxListed = 4096

// A Summary describes values of one type in bounded memory: by listing them
// while they are few, and then by their range. The zero Summary has none.
type Summary struct {
	listed   map[any]bool
	many     bool
	min, max any
	null     bool
}

// Add takes in an array's values.
func (s *Summary) Add(arr arrow.Array) {
	s.null = s.null || arr.NullN() > 0
	switch {
	case isNested(arr.DataType()) || arr.NullN() == arr.Len():
	case s.many && arr.NullN() == 0 && isInteger(arr.DataType()):
		values := unpack[int64](arr)
		s.add(slices.Min(values))
		s.add(slices.Max(values))
	default:
		for row := range arr.Len() {
			if value := valueAt(arr, row); value != nil {
				s.add(value)
			}
		}
	}
}

func (s *Summary) add(value any) {
	switch {
	case s.min == nil:
		s.min, s.max, s.listed = value, value, map[any]bool{}
	case compareValues(value, s.min) < 0:
		s.min = value
	case compareValues(value, s.max) > 0:
		s.max = value
	}
	if !s.many {
		if s.listed[value] = true; len(s.listed) > maxListed {
			s.listed, s.many = nil, true
		}
	}
}

// Among gives a predicate that is TRUE at least where the expression has one of
// the summarized values, of which null is one like any other.
func (e *Expr) Among(s *Summary) (*Expr, error) {
	return e.derive(func(b *binder) *node {
		t, among := e.Type(), b.constant(booleanType, isNested(e.Type()))
		switch {
		case s.many:
			among = b.connect(opAnd, b.compare(greater|equal, e.root, b.constant(t, s.min)), b.compare(less|equal, e.root, b.constant(t, s.max)))
		case len(s.listed) > 0:
			items := slices.SortedFunc(maps.Keys(s.listed), compareValues)
			among = b.add(&node{op: opIn, typ: booleanType, args: []*node{e.root}, items: items, kernel: lookupKernel(items)})
		}
		if s.null {
			return b.connect(opOr, among, b.isNull(e.root))
		}
		return among
	})
}

// Describe gives an array's first value for a message: text quoted, as in SQL.
func Describe(arr arrow.Array) string {
	t, value := arr.DataType(), valueAt(arr, 0)
	switch {
	case isNested(t):
		return arr.ValueStr(0)
	case value == nil || isString(t) || isBinary(t):
		return literalText(&node{typ: t, value: value})
	}
	return textconv.Cast.Text(t, value)
}

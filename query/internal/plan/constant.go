package plan

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/dialect"
)

// constantScope refuses all that depends on rows.
type constantScope struct{}

var errNotConstant = errors.New("not a constant")

func (constantScope) Resolve(n *syntax.Node) (_ dialect.Expr, _ bool, err error) {
	switch {
	case n.Query != nil, n.Kind == syntax.Star, isWindow(n), isAggregate(n),
		n.Kind == syntax.Call && !isBuiltinCall(n),
		n.Kind == syntax.Column && (len(n.Path) > 1 || !dialect.IsNiladic(fold(n.Path[0]))):
		err = errNotConstant
	}
	return dialect.Expr{}, false, err
}

// integer evaluates an expression that must be a constant whole number.
func (s *scope) integer(n *syntax.Node, what string) int64 {
	v := s.over(nil, what).translate(n)
	constant, _ := v.Constant()
	number, ok := constant.(int64)
	if !ok || !arrow.IsInteger(v.Type.ID()) {
		s.fail(n.Offset, "%s takes a constant integer", what)
	}
	return number
}

// literalOf spells a constant so that it reads back with the same type and value.
func literalOf(e dialect.Expr) (string, bool) {
	constant, _ := e.Constant()
	switch id := e.Type.ID(); {
	case id == arrow.NULL:
		return "NULL", true
	case constant == nil:
		return "CAST(NULL AS " + expr.TypeName(e.Type) + ")", true
	case id == arrow.STRING:
		s, _ := constant.(string)
		return syntax.QuoteString(s), utf8.ValidString(s)
	case id == arrow.BOOL, id == arrow.INT32:
		return fmt.Sprint(constant), true
	case id == arrow.INT64:
		return fmt.Sprint(constant, "L"), true
	case !types.IsNumber(e.Type) && !isDatetime(e.Type):
		return "", false
	}
	spelt, err := expr.Cast(arrays.Repeat(e.Type, constant, 1), arrow.BinaryTypes.String, false)
	if err != nil {
		return "", false
	}
	if back, err := expr.Cast(spelt, e.Type, false); err != nil || arrays.Value(back, 0) != constant {
		return "", false
	}
	s, _ := arrays.Value(spelt, 0).(string)
	return "CAST(" + syntax.QuoteString(s) + " AS " + expr.TypeName(e.Type) + ")", true
}

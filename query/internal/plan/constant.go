package plan

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/syntax"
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

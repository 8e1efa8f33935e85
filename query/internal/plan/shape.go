package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/levee/levee/internal/sql/syntax"
)

// A shape is the same for two expressions of a block that mean the same, however
// their names are spelt. It is how SELECT a + 1 finds GROUP BY t.A + 1.
type shape int

func (b *block) intern(description string) shape {
	known, ok := b.shapes[description]
	if !ok {
		known = shape(len(b.shapes) + 1)
		b.shapes[description] = known
	}
	return known
}

// pathShape tells apart two aliases of one column, which ROLLUP makes null in turn.
func (b *block) pathShape(f field, path []string) shape {
	return b.memberShape(b.intern(f.column.name()+" "+fold(f.name)), path...)
}

func (b *block) memberShape(of shape, path ...string) shape {
	for _, name := range path {
		of = b.intern(fmt.Sprintf("%d.%s", of, fold(name)))
	}
	return of
}

// shapeOf remembers the shapes of all the nodes below n too. Expressions are
// resolved from the outside in, so the inside of a lambda is first seen from here.
func (s *scope) shapeOf(n *syntax.Node) shape { return s.shapeUnder(n, nil) }

// shapeUnder is shapeOf where the variables of lambdas hide columns.
func (s *scope) shapeUnder(n *syntax.Node, variables []string) shape {
	known, ok := s.shapes[n]
	if !ok {
		if s.shapes == nil {
			s.shapes = map[*syntax.Node]shape{}
		}
		known = s.newShape(n, variables)
		s.shapes[n] = known
	}
	return known
}

func isVariable(n *syntax.Node, variables []string) bool {
	return slices.ContainsFunc(variables, func(name string) bool { return sameName(name, n.Path[0]) })
}

func (s *scope) newShape(n *syntax.Node, variables []string) shape {
	b, detail := s.block, n.Text
	switch n.Kind {
	case syntax.Column:
		if known, ok := s.columnShape(n); ok && !isVariable(n, variables) {
			return known
		}
	case syntax.Field:
		return b.memberShape(s.shapeUnder(n.Args[0], variables), n.Text)
	case syntax.Parameter:
		e := must(s.w.Translate(n, constantScope{}))
		return b.intern(fmt.Sprint("?", e.SQL, e.Type))
	case syntax.Lambda:
		variables = slices.Concat(variables, n.Path)
	}
	switch {
	case n.Query != nil && !strings.Contains(n.Query.String(), "?"):
		detail = n.Query.String()
	case n.Query != nil, n.Over != nil, n.WithinGroup != nil, n.Filter != nil:
		detail = fmt.Sprintf("%p", n) // equal only to itself
	}
	var operands []shape
	for _, child := range n.Children() {
		operands = append(operands, s.shapeUnder(child, variables))
	}
	if n.Kind == syntax.Operator && slices.Contains([]string{"+", "*", "=", "<>", "<=>", "and", "or"}, n.Text) {
		slices.Sort(operands)
	}
	return b.intern(fmt.Sprintf("(%d %q %d %q %v %t %s %d", n.Kind, detail, n.Count, fold(quote(n.Path...)), n.Type, n.Distinct, n.Nulls, operands))
}

func (s *scope) columnShape(n *syntax.Node) (known shape, _ bool) {
	// A name that is ambiguous here is refused when it is resolved, if it ever is.
	_ = attempt(func() {
		if found, isColumn := s.inputColumn(n); isColumn {
			known = s.block.pathShape(found.field, found.path)
		}
	})
	_ = attempt(func() {
		if found, isAlias := s.alias(n); isAlias && (known == 0 || s.aliasesFirst) {
			known = s.block.memberShape(s.block.selectedShapes[found.column], found.path...)
		}
	})
	return known, known != 0
}

package plan

import (
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/dialect"
)

func isBuiltinCall(n *syntax.Node) bool { return n.Kind == syntax.Call && len(n.Path) <= 1 }

func isAggregate(n *syntax.Node) bool {
	return isBuiltinCall(n) && n.Over == nil && dialect.IsAggregate(n.Text)
}

func isGroupingCall(n *syntax.Node) bool {
	return isBuiltinCall(n) && (n.Text == "grouping" || n.Text == "grouping_id")
}

func isWindow(n *syntax.Node) bool { return n.Over != nil }

func (s *scope) call(n *syntax.Node, r *resolver) (value, bool) {
	if expanded := s.expandArguments(n); expanded != n {
		return value{Expr: must(s.w.Translate(expanded, r))}, true
	}
	for _, arg := range n.Args {
		if arg.Kind == syntax.Lambda {
			s.checkLambda(arg)
		}
	}
	switch {
	case isWindow(n) && isBuiltinCall(n):
		return s.windowCall(n), true
	case isAggregate(n), isGroupingCall(n):
		if s.grouping == nil {
			s.fail(n.Offset, "the aggregate function %s is not allowed in %s", n.Text, s.clause)
		}
		return s.aggregateCall(n), true
	case isGenerator(n):
		s.fail(n.Offset, "%s gives rows, so it must be a whole item of a SELECT list, or stand in FROM", n.Text)
	case isBuiltinCall(n) && dialect.IsBuiltin(n.Text):
		return value{}, false
	}
	return s.userCall(n, r)
}

// checkLambda refuses what would be computed outside a lambda, away from its variables.
func (s *scope) checkLambda(lambda *syntax.Node) {
	isOwn := func(n *syntax.Node) bool { return n.Kind == syntax.Column && isVariable(n, lambda.Path) }
	s.walk(lambda, func(n *syntax.Node) bool {
		switch {
		case n.Query != nil:
			s.fail(n.Offset, "a lambda cannot have a subquery")
		case (isAggregate(n) || isWindow(n)) && s.contains(n, isOwn):
			s.fail(n.Offset, "%s cannot take a lambda's variable", n.Text)
		}
		return true
	})
}

func (s *scope) windowCall(n *syntax.Node) value {
	if !s.windows {
		s.fail(n.Offset, "a window function is not allowed in %s", s.clause)
	}
	inside := *s
	inside.windows, inside.clause = false, "a window function"
	if s.clause != "QUALIFY" {
		inside.aliases = nil
	}
	v := inside.collect(n, s.w.Window)
	if c := s.block.windows[v.SQL]; c != nil && !v.Volatile() {
		return c.value()
	}
	c := s.define(v)
	c.window, c.foldMayFail = &window{}, s.foldMayFail(n)
	for _, key := range n.Over.PartitionBy {
		if key.Kind != syntax.Column {
			continue
		}
		if plain := inside.translate(key).plain(); plain != nil {
			c.window.partition = append(c.window.partition, plain)
		}
	}
	c.window.ranking = inside.rankingOf(n, c.window.partition)
	s.block.windows[v.SQL] = c
	s.block.postpone(c, n.Offset)
	return c.value()
}

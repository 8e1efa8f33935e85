package plan

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
)

// expandStar gives an item for each column that a star stands for.
func (s *scope) expandStar(star *syntax.Node) []item {
	references := s.starReferences(star)
	s.spend(len(references), star.Offset)
	return s.except(references, star)
}

// nodeFor makes a node that means a column whatever else has its name.
func (s *planner) nodeFor(r reference, at int) *syntax.Node {
	n := &syntax.Node{Kind: syntax.Column, Offset: at, Path: append([]string{r.name}, r.path...)}
	s.starred[n] = r
	return n
}

func (s *scope) starReferences(star *syntax.Node) (references []reference) {
	if s.input == nil || len(s.input.fields) == 0 {
		s.fail(star.Offset, "* needs a FROM clause")
	}
	fields := s.input.fields
	if len(star.Path) > 0 {
		fields = slices.Concat(s.input.hidden, fields)
	}
	for _, f := range fields {
		if f.isUnder(star.Path) {
			references = append(references, reference{field: f})
		}
	}
	if references != nil {
		return references
	}
	parent, ok := s.findIn(s.input, star)
	if !ok {
		s.fail(star.Offset, "there is no table or struct %s", quote(star.Path...))
	}
	t := s.read(parent, star).Type
	members, ok := t.(*arrow.StructType)
	if !ok {
		s.fail(star.Offset, "%s is %s, and only a struct or a table expands with .*", quote(star.Path...), expr.TypeName(t))
	}
	for _, member := range members.Fields() {
		references = append(references, parent.member(member.Name))
	}
	return references
}

// except spells out a star without the columns and struct members that its EXCEPT names.
func (s *scope) except(references []reference, star *syntax.Node) (kept []item) {
	// Each gets a column of its own, which tells apart the members of one struct.
	offered := &table{}
	for _, r := range references {
		f := field{name: r.lastName(), column: &column{}}
		if len(r.path) == 0 {
			f.qualifier = r.qualifier
		}
		offered.fields = append(offered.fields, f)
	}
	dropped := map[*column][]exception{}
	for _, n := range star.Args {
		found, ok := s.findIn(offered, n)
		if !ok {
			s.fail(n.Offset, "there is no column %s%s", quote(n.Path...), s.over(offered, "").candidates())
		}
		dropped[found.column] = append(dropped[found.column], exception{n, found.path})
	}
	for i, r := range references {
		if n := s.without(r, dropped[offered.fields[i].column], star.Offset); n != nil {
			kept = append(kept, item{node: n, name: r.lastName(), starred: true})
		}
	}
	return kept
}

// An exception is a name in EXCEPT, and what is left of its path below some column.
type exception struct {
	node *syntax.Node
	path []string
}

// without gives an expression for a column less some of its members, or nil if all of it goes.
func (s *scope) without(r reference, exceptions []exception, at int) *syntax.Node {
	if len(exceptions) == 0 {
		return s.nodeFor(r, at)
	}
	last := exceptions[len(exceptions)-1].node
	if slices.ContainsFunc(exceptions, func(e exception) bool { return len(e.path) == 0 }) {
		if len(exceptions) > 1 {
			s.fail(last.Offset, "EXCEPT names %s twice", quote(r.lastName()))
		}
		return nil
	}
	t, ok := s.read(r, last).Type.(*arrow.StructType)
	if !ok {
		s.fail(last.Offset, "EXCEPT cannot look into %s, which is not a struct", quote(r.lastName()))
	}
	below := map[string][]exception{}
	for _, e := range exceptions {
		s.read(r.member(e.path[0]), e.node) // to fail if there is none
		below[fold(e.path[0])] = append(below[fold(e.path[0])], exception{e.node, e.path[1:]})
	}
	s.spend(t.NumFields(), at)
	rebuilt := &syntax.Node{Kind: syntax.Call, Offset: at, Text: "named_struct"}
	for _, member := range t.Fields() {
		if n := s.without(r.member(member.Name), below[fold(member.Name)], at); n != nil {
			rebuilt.Args = append(rebuilt.Args, &syntax.Node{Kind: syntax.String, Offset: at, Text: member.Name}, n)
		}
	}
	return rebuilt
}

func isStar(n *syntax.Node) bool { return n.Kind == syntax.Star }

// expandArguments spells out the stars among a call's arguments, as in struct(*).
// It gives the call itself if there are none, and for count(*).
func (s *scope) expandArguments(call *syntax.Node) *syntax.Node {
	if !slices.ContainsFunc(call.Args, isStar) {
		return call
	}
	if first := call.Args[0]; call.Text == "count" && len(call.Args) == 1 && !call.Distinct && len(first.Args) == 0 {
		if len(first.Path) > 0 {
			s.fail(first.Offset, "count(%s.*) is unclear: write count(*), or name the columns", quote(first.Path...))
		}
		return call
	}
	expanded := *call
	expanded.Args = nil
	for _, arg := range call.Args {
		if !isStar(arg) {
			expanded.Args = append(expanded.Args, arg)
			continue
		}
		for _, it := range s.expandStar(arg) {
			if it.node.Kind != syntax.Column { // it would lose its name
				s.fail(arg.Offset, "among a function's arguments, EXCEPT drops only whole columns")
			}
			expanded.Args = append(expanded.Args, it.node)
		}
	}
	return &expanded
}

package plan

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sqlsyntax"
	"github.com/levee/levee/query/internal/dialect"
)

// expandStar gives a Column node for each column that a star stands for.
func (s *scope) expandStar(star *sqlsyntax.Node) []*sqlsyntax.Node {
	references := s.starReferences(star)
	if len(star.Args) > 0 {
		references = s.except(references, star)
	}
	s.spend(len(references), star.Offset)
	nodes := make([]*sqlsyntax.Node, len(references))
	for i, r := range references {
		nodes[i] = s.nodeFor(r, star.Offset)
	}
	return nodes
}

// nodeFor makes a node that means a column whatever else has its name.
func (s *source) nodeFor(r reference, at int) *sqlsyntax.Node {
	n := &sqlsyntax.Node{Kind: sqlsyntax.Column, Offset: at, Path: append([]string{r.name}, r.path...)}
	s.starred[n] = r
	return n
}

func (s *scope) starReferences(star *sqlsyntax.Node) (references []reference) {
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
		s.fail(star.Offset, "%s is %s, and only a struct or a table expands with .*", quote(star.Path...), dialect.TypeName(t))
	}
	for _, member := range members.Fields() {
		references = append(references, reference{parent.field, append(slices.Clip(parent.path), member.Name)})
	}
	return references
}

// except drops the columns that a star's EXCEPT names.
func (s *scope) except(references []reference, star *sqlsyntax.Node) (kept []reference) {
	// Each gets a column of its own, which tells apart the members of one struct.
	offered := &table{}
	for _, r := range references {
		f := field{name: r.name, qualifier: r.qualifier, column: &column{}}
		if len(r.path) > 0 {
			f.name, f.qualifier = r.path[len(r.path)-1], nil
		}
		offered.fields = append(offered.fields, f)
	}
	dropped := map[*column]bool{}
	for _, n := range star.Args {
		found, ok := s.findIn(offered, n)
		switch {
		case !ok:
			s.fail(n.Offset, "there is no column %s%s", quote(n.Path...), s.over(offered, "").candidates())
		case len(found.path) > 0:
			s.fail(n.Offset, "EXCEPT cannot drop a field from inside the column %s", quote(found.name))
		case dropped[found.column]:
			s.fail(n.Offset, "EXCEPT names %s twice", quote(found.name))
		}
		dropped[found.column] = true
	}
	for i, r := range references {
		if !dropped[offered.fields[i].column] {
			kept = append(kept, r)
		}
	}
	return kept
}

func isStar(n *sqlsyntax.Node) bool { return n.Kind == sqlsyntax.Star }

// expandArguments spells out the stars among a call's arguments, as in struct(*).
// It gives the call itself if there are none, and for count(*).
func (s *scope) expandArguments(call *sqlsyntax.Node) *sqlsyntax.Node {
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
		if isStar(arg) {
			expanded.Args = append(expanded.Args, s.expandStar(arg)...)
		} else {
			expanded.Args = append(expanded.Args, arg)
		}
	}
	return &expanded
}

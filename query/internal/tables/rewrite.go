package tables

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/metastore/policy"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/stmt"
)

// maxNodes bounds one expression once its functions are written out. A function
// that uses a parameter twice doubles its argument at each level of nesting.
const maxNodes = 1 << 20

// errNeedsQuery marks an expression that is not one over a row, or has a function
// that only a query may have.
var errNeedsQuery = errors.New("the expression needs a query")

// A side is a table whose columns an expression may name.
type side struct {
	// names are the parts of its name. Any ending of them qualifies a column.
	names []string
	// alias is the qualifier that the layers below know it by, or "" for none.
	alias   string
	columns *arrow.Schema
	// origins has the lineage of each column, and may be nil.
	origins [][]session.Column
	// rival is another side whose name ends alike, if there is one.
	rival *side
}

// sideOf takes the alias of a reference, or else the full name of its table.
func sideOf(ref *syntax.TableRef, table string, columns *arrow.Schema) *side {
	switch {
	case ref.Alias.Name != "":
		return &side{names: []string{ref.Alias.Name}, columns: columns}
	case isPath(ref):
		return &side{names: ref.Name, columns: columns}
	}
	return &side{names: strings.Split(table, "."), columns: columns}
}

// unqualified takes the side's name off a path, if one of its columns follows that.
func (s *side) unqualified(path []string) ([]string, bool) {
	for n := min(len(s.names), len(path)-1); n > 0; n-- {
		if s.goesBy(path[:n]) && (s.rival == nil || !s.rival.goesBy(path[:n])) && types.ColumnIndex(s.columns, path[n]) >= 0 {
			return path[n:], true
		}
	}
	return path, false
}

func (s *side) goesBy(qualifier []string) bool {
	return len(qualifier) <= len(s.names) && slices.EqualFunc(qualifier, s.names[len(s.names)-len(qualifier):], strings.EqualFold)
}

func (s *side) originOf(column string) []session.Column {
	if i := types.ColumnIndex(s.columns, column); i >= 0 && s.origins != nil {
		return s.origins[i]
	}
	return nil
}

// readFrom says that the side's columns are those of a relation.
func (s *side) readFrom(r *session.Relation) {
	s.origins = nil
	for _, column := range types.ColumnNames(s.columns) {
		s.origins = append(s.origins, []session.Column{{Relation: r, Name: column}})
	}
}

// A rewriter turns a statement's expressions into texts that internal/expr can
// compile alone: without the caller's identity, users' functions or long qualifiers.
type rewriter struct {
	places
	state *stmt.State
	// args are those of the texts so far. All have names, so their order is free.
	args []any

	given     map[string]any // the statement's arguments, by the names in the texts
	bound     map[string]bool
	reader    *policy.Rules
	functions map[string]*function
}

func newRewriter(s *stmt.State) *rewriter {
	r := &rewriter{state: s, given: map[string]any{}, bound: map[string]bool{}, functions: map[string]*function{}}
	position := int64(0)
	for _, arg := range s.Args {
		if named, ok := arg.(sql.NamedArg); ok {
			r.given[named.Name] = named.Value
		} else {
			r.given[positionName(position)] = arg
			position++
		}
	}
	return r
}

// positionName is the name of a ? with so many others before it.
func positionName(before int64) string { return "?" + strconv.FormatInt(before+1, 10) }

// restart forgets the texts so far, and their arguments.
func (r *rewriter) restart() {
	r.texts, r.args = r.texts[:0], nil
	clear(r.bound)
}

// text rewrites an expression, and gives the columns in it. None is "".
func (r *rewriter) text(ctx context.Context, n *syntax.Node, sides ...*side) (string, []session.Column, error) {
	if n == nil {
		return "", nil, nil
	}
	pass := &pass{rewriter: r, sides: sides}
	tree, _, err := pass.node(ctx, n)
	if err != nil {
		return "", nil, err
	}
	text := r.write(tree)
	if len(r.functions) > 0 || r.reader != nil { // neither bodies nor the caller's groups are for the history
		r.args = append(r.args, expr.Wording{Text: text, Written: n.String()})
	}
	return text, pass.origins, nil
}

// A pass rewrites one expression, or the body of one call in it.
type pass struct {
	*rewriter
	sides   []*side
	origins []session.Column
	call    *inlinedCall // whose body this is, if any
}

// node returns a copy, in which some nodes may be shared, and its size written out.
func (p *pass) node(ctx context.Context, n *syntax.Node) (*syntax.Node, int, error) {
	out := *n
	if p.call != nil {
		out.Offset = p.call.offset
	}
	alone := out
	alone.Args = nil
	if found, what := alone.QueryOnly(); found != nil {
		return nil, 0, needsQuery(out.Offset, "%s is not supported here", what)
	}
	size, sizes := 1, make([]int, len(n.Args))
	out.Args = make([]*syntax.Node, len(n.Args))
	for i, arg := range n.Args {
		var err error
		if out.Args[i], sizes[i], err = p.node(ctx, arg); err != nil {
			return nil, 0, err
		}
		if size += sizes[i]; size > maxNodes {
			return nil, 0, stmt.At(out.Offset, stmt.Invalidf("the expression is too complex"))
		}
	}
	switch n.Kind {
	case syntax.Parameter:
		return &out, 1, p.bind(&out)
	case syntax.Column:
		return p.column(ctx, &out)
	case syntax.Call:
		return p.function(ctx, &out, sizes, size)
	}
	return &out, size, nil
}

func needsQuery(offset int, format string, args ...any) error {
	err := stmt.Unsupportedf(format, args...)
	return stmt.At(offset, &reworded{err.Error(), errors.Join(err, errNeedsQuery)})
}

func (r *rewriter) bind(n *syntax.Node) error {
	written := n.String()
	if n.Text == "" {
		n.Text = positionName(n.Count)
	}
	value, ok := r.given[n.Text]
	if !ok {
		return stmt.At(n.Offset, stmt.Invalidf("there is no argument for this %s", written))
	}
	if !r.bound[n.Text] {
		r.bound[n.Text], r.args = true, append(r.args, sql.Named(n.Text, value))
	}
	return nil
}

func (p *pass) column(ctx context.Context, n *syntax.Node) (*syntax.Node, int, error) {
	if p.call != nil {
		if value, size := p.call.parameter(n.Path); value != nil {
			return value, size, nil
		}
	}
	for _, s := range p.sides {
		if path, ok := s.unqualified(n.Path); ok {
			return p.resolved(n, s, path), 1, nil
		}
	}
	switch having := slices.DeleteFunc(slices.Clone(p.sides), func(s *side) bool { return types.ColumnIndex(s.columns, n.Path[0]) < 0 }); {
	case len(having) == 1:
		return p.resolved(n, having[0], n.Path), 1, nil
	case len(having) > 1:
		return nil, 0, stmt.At(n.Offset, stmt.Invalidf("the column %s is ambiguous; put its table's name or alias before it", stmt.QuotePath(n.Path[:1])))
	}
	word := strings.ToLower(n.Path[0])
	if len(n.Path) == 1 && slices.Contains([]string{"current_user", "session_user", "current_date", "current_timestamp"}, word) {
		return p.function(ctx, &syntax.Node{Kind: syntax.Call, Offset: n.Offset, Text: word}, nil, 1)
	}
	return n, 1, nil
}

// resolved always qualifies, so that a struct is never taken for a side of its name.
func (p *pass) resolved(n *syntax.Node, s *side, path []string) *syntax.Node {
	if n.Path = path; s.alias != "" {
		n.Path = slices.Concat([]string{s.alias}, path)
	}
	p.origins = append(p.origins, s.originOf(path[0])...)
	return n
}

func isDefault(n *syntax.Node) bool {
	return n.Kind == syntax.Column && len(n.Path) == 1 && strings.EqualFold(n.Path[0], "default")
}

// mentioned lists the columns whose names occur in some spans of a text, in
// subqueries too. It may list more than are in use, and never fewer.
func mentioned(text string, columns *arrow.Schema, spans ...syntax.Span) []arrow.Field {
	words := map[string]bool{}
	for _, span := range spans {
		var last syntax.Token
		for t := syntax.Scan(text, span.Start); t.Start < span.End; last, t = t, syntax.Scan(text, t.End) {
			if t.Is("*") && last.Is(".") {
				return columns.Fields()
			} else if t.Kind == syntax.WordToken || t.Kind == syntax.NameToken {
				words[strings.ToLower(t.Text)] = true
			}
		}
	}
	return slices.DeleteFunc(columns.Fields(), func(f arrow.Field) bool { return !words[strings.ToLower(f.Name)] })
}

package tables

import (
	"cmp"
	"context"
	"errors"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/stmt"
)

// A change is an UPDATE or, if it sets nothing, a DELETE.
type change struct {
	verb  string
	with  with
	table *syntax.TableRef
	set   []assignment
	where expression
}

type assignment struct {
	column name
	value  expression
}

func parseUpdate(p *syntax.Parser, w with) stmt.Statement {
	c := &change{verb: "UPDATE", with: w, table: parseAliased(p, "set")}
	w.checkTarget(p, c.table)
	p.Expect("set")
	c.set = separated(p, parseAssignment)
	if p.At("from") {
		p.Fail(p.Peek().Start, "UPDATE has no FROM; use MERGE, or a subquery")
	}
	c.where = parseWhere(p)
	return c
}

func parseAssignment(p *syntax.Parser) assignment {
	column := parsePath(p)
	p.Expect("=")
	return assignment{column, parseExpression(p)}
}

func parseDelete(p *syntax.Parser, w with) stmt.Statement {
	p.Expect("from")
	c := &change{verb: "DELETE", with: w, table: parseAliased(p, "where", "using", "limit")}
	w.checkTarget(p, c.table)
	c.where = parseWhere(p)
	return c
}

func (c *change) Run(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
	t, err := openDelta(ctx, s, c.table, c.verb)
	if err != nil {
		return nil, err
	}
	own, flow := sideOf(c.table, t.Name, t.Schema), &session.Flow{Columns: map[string][]session.Column{}}
	if len(c.set) > 0 {
		if err := t.pin(ctx, s, own); err != nil {
			return nil, err
		}
	}
	r := newRewriter(s)
	set, err := t.assignments(ctx, r, c.set, flow, own, own)
	var where string
	if err == nil {
		where, _, err = r.text(ctx, c.where.Node, own)
	}
	switch {
	case errors.Is(err, errNeedsQuery):
		return c.runByQuery(ctx, s, t, own)
	case err != nil:
		return nil, err
	case len(set) == 0:
		done, err := s.Session.Delete(ctx, t.Name, cmp.Or(where, "true"), r.args...)
		if err != nil {
			return nil, r.place(err)
		}
		return counts("num_affected_rows", done.RowsDeleted), nil
	}
	done, err := s.Session.Update(ctx, t.Name, set, cmp.Or(where, "true"), r.args...)
	if err != nil {
		return nil, r.place(err)
	}
	t.wrote(ctx, s, done.Outcome, *flow)
	return counts("num_affected_rows", done.RowsUpdated), nil
}

// pin makes the target known to lineage as the origin of a side's columns.
func (t *target) pin(ctx context.Context, s *stmt.State, own *side) error {
	relation, err := s.Governed.Open(ctx, session.Ref{Table: t.Name}, nil)
	if err == nil {
		own.readFrom(relation)
	}
	return stmt.At(t.ref.Start, err)
}

func (t *target) wrote(ctx context.Context, s *stmt.State, outcome delta.Outcome, flow session.Flow) {
	if outcome.Committed {
		s.Governed.Wrote(ctx, t.Name, flow)
	}
}

// assignments rewrites a SET list whose values see some sides, and adds its lineage to flow.
func (t *target) assignments(ctx context.Context, r *rewriter, list []assignment, flow *session.Flow, own *side, sees ...*side) ([]delta.Assignment, error) {
	var set []delta.Assignment
	for _, a := range list {
		path, _ := own.unqualified(a.column.parts)
		column := path[0]
		if i := types.ColumnIndex(own.columns, column); i >= 0 {
			column = own.columns.Field(i).Name
		} else if _, err := t.column(a.column); err != nil {
			return nil, err
		}
		value, origins, err := r.text(ctx, a.value.Node, sees...)
		if err != nil {
			return nil, err
		}
		if own.alias == "" && isDefault(a.value.Node) && types.ColumnIndex(own.columns, "default") >= 0 {
			value = "`default`" // the column wins
		}
		set, flow.Columns[column] = append(set, delta.Set(quotePath(path), value)), append(flow.Columns[column], origins...)
	}
	return set, nil
}

// quotePath spells a column's path as package delta takes it.
func quotePath(path []string) string { return types.JoinNames(path, ".", types.QuoteName) }

func quotePaths(names []name) []string {
	var paths []string
	for _, n := range names {
		paths = append(paths, quotePath(n.parts))
	}
	return paths
}

func parseTruncate(p *syntax.Parser) stmt.Statement {
	p.Accept("table")
	ref := parseTarget(p)
	partition := parsePartition(p, false)
	return stmt.Func(func(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
		t, err := openDelta(ctx, s, ref, "TRUNCATE")
		if err != nil {
			return nil, err
		}
		if len(partition) == 0 {
			_, err := s.Session.Truncate(ctx, t.Name)
			return nil, err
		}
		r := newRewriter(s)
		where, err := t.partitionPredicate(ctx, r, partition)
		if err == nil {
			_, err = s.Session.Delete(ctx, t.Name, where, r.args...)
		}
		return nil, r.place(err)
	})
}

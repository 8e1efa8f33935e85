package tables

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/stmt"
)

type merge struct {
	with    with
	evolve  bool // WITH SCHEMA EVOLUTION
	table   *syntax.TableRef
	source  syntax.Relation
	on      expression
	clauses []*mergeClause
}

func parseMerge(p *syntax.Parser, w with) stmt.Statement {
	m := &merge{with: w, evolve: p.Accept("with", "schema", "evolution")}
	p.Expect("into")
	m.table = parseAliased(p, "using")
	w.checkTarget(p, m.table)
	p.Expect("using")
	m.source = p.Relation()
	p.Expect("on")
	m.on = parseExpression(p)
	var closed [mergeCases]bool
	for more := true; more; more = p.At("when") {
		c := parseMergeClause(p)
		if closed[c.when] {
			p.Fail(c.at, "this clause can never apply: an earlier one of its kind has no condition")
		}
		m.clauses, closed[c.when] = append(m.clauses, c), c.condition.Node == nil
	}
	return m
}

func (m *merge) Run(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
	t, err := openDelta(ctx, s, m.table, "MERGE")
	if err != nil {
		return nil, err
	}
	own := sideOf(m.table, t.Name, t.Schema)
	if err := t.pin(ctx, s, own); err != nil {
		return nil, err
	}
	rows, source, err := m.openSource(ctx, s)
	if err != nil {
		return nil, err
	}
	defer rows.Release()
	if err := m.nameSides(own, source); err != nil {
		return nil, err
	}
	b := &mergeBuilder{target: t, rewriter: newRewriter(s), own: own, source: source, evolve: m.evolve}
	b.flow = session.Flow{Sources: rows.Sources, Columns: map[string][]session.Column{}}
	on, _, err := b.text(ctx, m.on.Node, own, source)
	if err != nil {
		return nil, err
	}
	clauses := make([]delta.MergeClause, len(m.clauses))
	for i, c := range m.clauses {
		if clauses[i], err = b.clause(ctx, c); err != nil {
			return nil, err
		}
	}
	done, err := s.Session.Merge(ctx, t.Name, rows, on, clauses, &delta.MergeOptions{
		WriteOptions: delta.WriteOptions{MergeSchema: m.evolve, ReadVersion: t.readVersion(&rows.Origin)},
		Args:         b.args, TargetAlias: own.alias, SourceAlias: source.alias,
	})
	if err != nil {
		return nil, b.place(readErr(rows, err))
	}
	t.wrote(ctx, s, done.Outcome, b.flow)
	return counts("num_affected_rows num_updated_rows num_deleted_rows num_inserted_rows",
		done.RowsUpdated+done.RowsDeleted+done.RowsInserted, done.RowsUpdated, done.RowsDeleted, done.RowsInserted), nil
}

// nameSides gives each side the user's name for it, for the sake of errors and
// history, unless that would not tell them apart.
func (m *merge) nameSides(own, source *side) error {
	if slices.EqualFunc(own.names, source.names, strings.EqualFold) {
		return stmt.At(m.source.Place().Start, stmt.Invalidf("the target and the source have the same name; give one an alias"))
	}
	short := func(s *side, otherwise string) string {
		if strings.ContainsAny(s.names[len(s.names)-1], `/\`) {
			return otherwise
		}
		return s.names[len(s.names)-1]
	}
	if own.alias, source.alias = short(own, "target"), short(source, "source"); !strings.EqualFold(own.alias, source.alias) {
		return nil
	}
	// A qualifier that fits both must not pass for either.
	own.alias, source.alias = "the target", "the source"
	own.rival, source.rival = source, own
	return nil
}

// openSource scans a stored table itself, which needs no DuckDB, and leaves all else to a query.
func (m *merge) openSource(ctx context.Context, s *stmt.State) (*stmt.Rows, *side, error) {
	source := &side{names: aliasNames(syntax.Alias{})}
	switch from := m.source.(type) {
	case *syntax.TableRef:
		table := strings.Join(from.Name, ".")
		if full, err := s.TableName(from); err == nil && !m.with.defines(from.Name) {
			if table = full; len(from.Alias.Columns) == 0 && !isSystemTable(from, table) {
				if rows, source, err := m.scanSource(ctx, s, from, table); rows != nil || err != nil {
					return rows, source, stmt.At(from.Start, err)
				}
			}
		}
		source = sideOf(from, table, nil)
	case *syntax.Derived:
		source.names = aliasNames(from.Alias)
	case *syntax.TableFunction:
		source.names = aliasNames(from.Alias)
	}
	span := m.source.Place()
	all := &syntax.SelectItem{Span: span, Expr: &syntax.Node{Kind: syntax.Star, Offset: span.Start}}
	rows, err := s.Query(ctx, m.with.around(&syntax.Select{Span: span, Items: []*syntax.SelectItem{all}, From: m.source}), nil)
	if err != nil {
		return nil, nil, err
	}
	source.columns, source.origins = rows.Schema(), rows.Columns
	return rows, source, nil
}

func aliasNames(alias syntax.Alias) []string { return []string{cmp.Or(alias.Name, "the source")} }

func isSystemTable(ref *syntax.TableRef, table string) bool {
	return !isPath(ref) && (strings.HasPrefix(table, "system.") || strings.Contains(table, ".information_schema."))
}

// scanSource reads the columns that the statement names. It returns no rows for a view.
func (m *merge) scanSource(ctx context.Context, s *stmt.State, from *syntax.TableRef, table string) (*stmt.Rows, *side, error) {
	version, asOf, err := s.Travel(from)
	if err != nil {
		return nil, nil, err
	}
	relation, err := s.Governed.Open(ctx, session.Ref{Table: table, Version: version, AsOf: asOf}, nil)
	if err != nil || relation.View != nil {
		return nil, nil, err
	}
	var opts session.ScanOptions
	used := mentioned(s.Text, relation.Schema, syntax.Span{Start: m.on.Start, End: len(s.Text)})
	if len(used) > 0 && !slices.ContainsFunc(m.clauses, func(c *mergeClause) bool { return c.all }) {
		opts.Columns = types.ColumnNames(plainSchema(used))
	}
	reader, err := relation.Scan(ctx, &opts)
	if err != nil {
		return nil, nil, err
	}
	source, read := sideOf(from, table, reader.Schema()), []*session.Relation{relation}
	source.readFrom(relation)
	return &stmt.Rows{RecordReader: reader, Origin: stmt.Origin{Sources: read, Scanned: read}}, source, nil
}

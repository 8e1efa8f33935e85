package tables

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/stmt"
)

type insert struct {
	table     *syntax.TableRef
	overwrite bool
	partition []assignment
	columns   []name
	byName    bool
	replace   expression // REPLACE WHERE
	query     *syntax.Query
}

func parseInsert(p *syntax.Parser, w with) stmt.Statement {
	in := &insert{overwrite: p.Accept("overwrite")}
	if !in.overwrite {
		p.Expect("into")
	}
	if ahead := *p; ahead.Accept("local", "directory") || ahead.Accept("directory") && atText(&ahead) {
		p.Fail(p.Peek().Start, "INSERT OVERWRITE DIRECTORY is not supported; use CREATE TABLE … LOCATION … AS")
	}
	p.Accept("table")
	in.table = parseTarget(p)
	in.partition = parsePartition(p, true)
	if p.At("(") && !p.AtQuery() {
		in.columns = bracketed(p, parseName)
	} else {
		in.byName = p.Accept("by", "name")
	}
	if at := p.Peek().Start; p.Accept("replace", "where") {
		if in.overwrite || in.partition != nil {
			p.Fail(at, "REPLACE WHERE goes with neither OVERWRITE nor PARTITION")
		}
		in.replace = parseExpression(p)
	}
	refuseAny(p, "REPLACE USING", "REPLACE ON", "IF NOT EXISTS")
	if in.query = p.Query(); w != nil {
		in.query = w.around(in.query)
	}
	return in
}

func (in *insert) Run(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
	t, err := openTarget(ctx, s, in.table)
	if err != nil {
		return nil, err
	}
	if t.Schema.NumFields() == 0 {
		return nil, stmt.At(in.table.Start, stmt.Invalidf("%s has no columns yet; add some, or load it with COPY_OPTIONS ('mergeSchema' = 'true')", t.Name))
	}
	static, err := t.staticPartition(in.partition)
	if err != nil {
		return nil, err
	}
	var fixed []string
	var constants []arrow.Array
	for _, a := range static {
		value, err := newRewriter(s).constant(ctx, a.value.Node, a.value.Type)
		if err != nil {
			return nil, err
		}
		fixed, constants = append(fixed, a.column.last()), append(constants, value)
	}
	rows, names, err := in.rows(ctx, s, t, fixed)
	if err != nil {
		return nil, err
	}
	defer rows.Release()
	named := reshaped(rows, slices.Concat(names, fixed), constants)
	defer named.Release()

	r := newRewriter(s)
	done, err := in.write(ctx, r, t, named, delta.WriteOptions{ReadVersion: t.readVersion(&rows.Origin)})
	if err != nil {
		return nil, r.place(readErr(rows, err))
	}
	t.wrote(ctx, s, done.Outcome, rows.Flow(names))
	return counts("num_affected_rows num_inserted_rows", done.Rows, done.Rows), nil
}

func (in *insert) write(ctx context.Context, r *rewriter, t *target, rows array.RecordReader, opts delta.WriteOptions) (*delta.WriteResult, error) {
	var where string
	var err error
	switch {
	case in.overwrite:
		where, err = t.partitionPredicate(ctx, r, in.partition)
	case in.replace.Node != nil:
		where, _, err = r.text(ctx, in.replace.Node, sideOf(in.table, t.Name, t.Schema))
	default:
		return r.state.Session.Append(ctx, t.Name, rows, &opts)
	}
	if err != nil {
		return nil, err
	}
	done, err := r.state.Session.Overwrite(ctx, t.Name, rows, &delta.OverwriteOptions{WriteOptions: opts, Where: where, Args: r.args})
	if err != nil {
		return nil, err
	}
	return &delta.WriteResult{Outcome: done.Outcome, Rows: done.RowsWritten}, nil
}

// rows starts the query, and names the table's column for each of its own.
// PARTITION has given the fixed columns their values.
func (in *insert) rows(ctx context.Context, s *stmt.State, t *target, fixed []string) (*stmt.Rows, []string, error) {
	values, listed, width := bareValues(in.query), in.columns, 0
	var positional []arrow.Field
	if values != nil && !in.byName {
		width = len(values.Rows[0])
	} else {
		given, err := s.Describe(ctx, in.query)
		if err != nil {
			return nil, nil, err
		}
		for i := 0; in.byName && i < given.NumFields(); i++ {
			listed = append(listed, name{[]string{given.Field(i).Name}, in.query.Start})
		}
		if width = given.NumFields(); !in.byName {
			positional = given.Fields()
		}
	}
	columns, err := t.filled(listed, fixed)
	if err != nil {
		return nil, nil, err
	}
	if width != len(columns) {
		return nil, nil, stmt.At(in.query.Start, stmt.Invalidf("the number of values in a row is %d, but that of the columns is %d: %.300s",
			width, len(columns), quoteNames(types.ColumnNames(plainSchema(columns)))))
	}
	for i, f := range positional {
		if err := checkFieldOrder(f.Type, columns[i].Type); err != nil {
			return nil, nil, stmt.At(in.query.Start, err)
		}
	}
	var rows *stmt.Rows
	if values == nil {
		rows, err = s.Query(ctx, in.query, &stmt.QueryOptions{Types: in.storedAs(columns)})
	} else if values, columns, err = withoutDefaults(values, columns); err == nil {
		rows, err = in.valueRows(ctx, s, values, columns)
	}
	return rows, types.ColumnNames(plainSchema(columns)), err
}

// valueRows leaves structs that go BY NAME to a query, which keeps their fields' names.
func (in *insert) valueRows(ctx context.Context, s *stmt.State, values *syntax.Values, columns []arrow.Field) (*stmt.Rows, error) {
	if stored := in.storedAs(columns); slices.Contains(stored, nil) {
		return s.Query(ctx, in.query, &stmt.QueryOptions{Types: stored})
	}
	return valueRows(ctx, s, values, columns)
}

// storedAs leaves out what holds structs that go BY NAME: a cast would match their
// fields by position, and the table's writer matches them by name.
func (in *insert) storedAs(columns []arrow.Field) []arrow.DataType {
	stored := make([]arrow.DataType, len(columns))
	for i, column := range columns {
		if !in.byName || !types.Holds(column.Type, arrow.STRUCT) {
			stored[i] = column.Type
		}
	}
	return stored
}

// filled gives the listed columns or, without a list, all but the fixed ones.
func (t *target) filled(listed []name, fixed []string) ([]arrow.Field, error) {
	if listed == nil {
		return slices.DeleteFunc(t.Schema.Fields(), func(f arrow.Field) bool { return slices.Contains(fixed, f.Name) }), nil
	}
	var columns []arrow.Field
	taken := slices.Clone(fixed)
	for _, n := range listed {
		column, err := t.column(n)
		if err != nil {
			return nil, err
		}
		if slices.Contains(taken, column.Name) {
			return nil, stmt.At(n.at, stmt.Invalidf("the column %s is given a value twice", column.Name))
		}
		columns, taken = append(columns, column), append(taken, column.Name)
	}
	return columns, nil
}

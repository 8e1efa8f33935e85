package tables

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/query/internal/stmt"
	"github.com/levee/levee/query/internal/tables/ast"
)

var receiptColumns = stmt.Columns("erasure_id string, num_erased_rows bigint, num_deleted_files bigint, num_deleted_bytes bigint, " +
	"num_erased_versions bigint, earliest_version bigint, num_files_left bigint, num_files_outside bigint, num_files_loaded bigint, " +
	"upstream array<string>, downstream array<string>, num_hidden bigint, resumed boolean")

func erase(ctx context.Context, s *state, x *ast.Erase) (*stmt.Result, error) {
	t, err := openToWrite(ctx, s, x.Table, "ERASE")
	if err != nil {
		return nil, err
	}
	lister := &keyLister{state: s}
	condition, err := lister.listed(ctx, x.Where.Node)
	if err != nil {
		return nil, err
	}
	where, err := s.predicate(ctx, condition, t.side())
	if needsQuery(err) {
		return nil, fmt.Errorf("%w; ERASE tests earlier files too, so it takes an expression over one row, and IN (SELECT …) of other tables", err)
	} else if err != nil {
		return nil, err
	}
	if lister.keys > 0 {
		where = withKeys{where}
	}
	r, err := delta.Internal(t.table).Erase(ctx, where)
	if err != nil {
		return nil, err
	}
	return stmt.Table(receiptColumns, []any{
		r.ID, r.Rows, r.FilesDeleted, r.BytesDeleted, r.LogEntries, r.EarliestVersion, r.FilesLeft, r.FilesOutside, r.FilesLoaded,
		r.Upstream, r.Downstream, r.Hidden, r.Resumed,
	}), nil
}

// maxKeys bounds the memory of an erasure's subqueries.
const maxKeys = 1_000_000

// A keyLister runs the subqueries of IN, and puts their values in their places.
type keyLister struct {
	*state
	keys int
}

func (l *keyLister) listed(ctx context.Context, n *syntax.Node) (_ *syntax.Node, err error) {
	if found, _ := n.QueryOnly(); found == nil {
		return n, nil
	}
	listed := *n
	listed.Args = make([]*syntax.Node, len(n.Args))
	for i, arg := range n.Args {
		if listed.Args[i], err = l.listed(ctx, arg); err != nil {
			return nil, err
		}
	}
	if n.Kind != syntax.InSubquery || len(n.Args) != 1 {
		return &listed, nil
	}
	keys, err := l.run(ctx, n)
	if len(keys) == 0 {
		return &syntax.Node{Kind: syntax.Boolean, Offset: n.Offset, Text: "false"}, err
	}
	return &syntax.Node{Kind: syntax.Operator, Offset: n.Offset, Text: "in", Args: append(listed.Args, keys...)}, nil
}

func (l *keyLister) run(ctx context.Context, in *syntax.Node) (keys []*syntax.Node, err error) {
	rows, err := l.Query(ctx, in.Query, nil)
	if err != nil {
		return nil, err
	}
	defer rows.Release()
	if rows.Schema().NumFields() != 1 {
		return nil, stmt.At(in.Offset, stmt.Invalidf("the subquery has %d columns, and IN needs one", rows.Schema().NumFields()))
	}
	if masked, err := session.AnyMasked(ctx, rows.Columns[0]); err != nil {
		return nil, err
	} else if masked {
		return nil, stmt.At(in.Offset, stmt.Invalidf("the subquery gives values that are masked for you, and ERASE compares stored ones, so it would miss their rows; "+
			"choose the rows by another column, or erase as a principal who sees those values"))
	}
	kind := syntax.String
	if t := rows.Schema().Field(0).Type; arrow.IsInteger(t.ID()) {
		kind = syntax.Number
	} else if t.ID() != arrow.STRING {
		return nil, stmt.At(in.Offset, stmt.Unsupportedf("the subquery of an ERASE must give strings or integers; cast both sides to STRING"))
	}
	for rows.Next() {
		column := rows.RecordBatch().Column(0)
		if l.keys += column.Len(); l.keys > maxKeys {
			return nil, stmt.At(in.Offset, stmt.Unsupportedf("the subqueries of an ERASE may give %d rows; erase in several steps", maxKeys))
		}
		for i := range column.Len() {
			key := &syntax.Node{Kind: syntax.Null, Offset: in.Offset}
			if column.IsValid(i) {
				key.Kind, key.Text = kind, strings.Clone(column.ValueStr(i))
			}
			keys = append(keys, key)
		}
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	return keys, nil
}

// withKeys is a predicate with the values of a subquery in it, which its errors could quote.
type withKeys struct{ seam.Expression }

func (w withKeys) Bind(inputs ...expr.Input) (*expr.Expr, error) {
	bound, err := w.Expression.Bind(inputs...)
	if err != nil {
		return nil, errors.New("it does not fit the table's columns or the subquery's type; try it in a SELECT, whose error may quote a value")
	}
	return bound, nil
}

package tables

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/stmt"
	"github.com/levee/levee/query/internal/tables/ast"
)

// A target is the table of a statement, as it was before any of its queries began.
type target struct {
	*session.TableDetail
	ref *syntax.TableRef
	// table is the handle that judges each change. Only openToWrite sets it.
	table *delta.Table
}

func openTarget(ctx context.Context, s *state, ref *syntax.TableRef) (*target, error) {
	table, err := s.TableName(ref)
	if err != nil {
		return nil, err
	}
	detail, err := s.Session.Detail(ctx, table)
	if err == nil {
		return &target{TableDetail: detail, ref: ref}, nil
	}
	if !isPath(ref) && (errors.Is(err, errors.ErrUnsupported) || errors.Is(err, catalog.ErrInvalid)) {
		if o, _ := s.Session.Get(ctx, catalog.Table(table)); o != nil && o.Kind == catalog.KindView {
			err = stmt.Invalidf("%s is a view, and this statement needs a table", o.Name)
		}
	}
	return nil, stmt.At(ref.Start, err)
}

// openDelta is openTarget for a feature that only Delta has.
func openDelta(ctx context.Context, s *state, ref *syntax.TableRef, feature string) (*target, error) {
	t, err := openTarget(ctx, s, ref)
	if err == nil && t.Format != "delta" {
		return nil, stmt.At(ref.Start, stmt.Unsupportedf("%s is a %s table, and %s needs Delta", t.Name, t.Format, feature))
	}
	return t, err
}

// openToWrite is openDelta with a handle.
func openToWrite(ctx context.Context, s *state, ref *syntax.TableRef, feature string) (*target, error) {
	t, err := openDelta(ctx, s, ref, feature)
	if err == nil {
		t.table, err = s.Session.Writable(ctx, t.Name, feature)
	}
	return t, err
}

// placeRefusal points at a table's name if its policies rule a statement out.
func placeRefusal(ref *syntax.TableRef, err error) error {
	if denied, ok := errors.AsType[*catalog.DeniedError](err); ok && denied.Privilege == "" {
		return stmt.At(ref.Start, err)
	}
	return err
}

func isPath(ref *syntax.TableRef) bool {
	_, _, ok := ref.Path()
	return ok
}

// isRestricted reports whether a row filter or a mask may hide something from the caller.
func (t *target) isRestricted() bool { return t.Protected && !t.Exempt }

// column finds the top-level column that a name starts with.
func (t *target) column(n ast.Name) (arrow.Field, error) {
	if i := types.ColumnIndex(t.Schema, n.Parts[0]); i >= 0 {
		return t.Schema.Field(i), nil
	}
	return arrow.Field{}, t.noColumn(n)
}

func (t *target) noColumn(n ast.Name) error {
	return stmt.At(n.At, stmt.Invalidf("%s has no column %.100s; it has %.300s",
		t.Name, syntax.QuoteName(n.Parts[0]), cmp.Or(ast.QuoteNames(types.ColumnNames(t.Schema)), "none yet")))
}

// readVersion is the version on which a write depends if its rows come from the
// target itself, and otherwise nil. The queries read that version or a later one.
func (t *target) readVersion(origin *stmt.Origin) *int64 {
	if t.Format != "delta" || !slices.ContainsFunc(origin.Scanned, func(r *session.Relation) bool { return r.Location == t.Location.URL() }) {
		return nil
	}
	return &t.Version
}

// quotePath spells a column's path as package delta takes it.
func quotePath(path []string) string { return types.JoinNames(path, ".", types.QuoteName) }

func quotePaths(names []ast.Name) []string {
	var paths []string
	for _, n := range names {
		paths = append(paths, quotePath(n.Parts))
	}
	return paths
}

func (t *target) side() expr.Input { return sideOf(t.ref, t.Name, t.Schema) }

func (t *target) wrote(ctx context.Context, s *state, outcome delta.Outcome, flow session.Flow) {
	if outcome.Committed {
		s.Governed.Wrote(ctx, t.Name, flow)
	}
}

// counts makes a result of one row of numbers.
func counts(columns string, values ...any) *stmt.Result {
	return stmt.Table(stmt.Columns(strings.ReplaceAll(columns, " ", " bigint,")+" bigint"), values)
}

package run

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/arrays"
	"github.com/levee/levee/internal/expr"
	"github.com/levee/levee/internal/governed"
	"github.com/levee/levee/internal/sqlsyntax"
	"github.com/levee/levee/query/internal/duck/wire"
	"github.com/levee/levee/query/internal/plan"
	"github.com/levee/levee/query/internal/stmt"
)

// changes is table_changes(table, from [, to]).
func (s *scope) changes(ctx context.Context, table string, from, to any) (*plan.Relation, error) {
	if err := s.cannotStore(0, "table_changes"); err != nil {
		return nil, err
	}
	key := fmt.Sprintf("changes %q %v %v", table, from, to)
	if s.sources[key] == nil {
		found, err := s.openChanges(ctx, table, from, to)
		if err != nil {
			return nil, err
		}
		s.sources[key] = found
	}
	return &plan.Relation{Name: []string{"table_changes"}, Schema: s.sources[key].schema, Handle: s.sources[key]}, nil
}

func (s *scope) openChanges(ctx context.Context, written string, from, to any) (*source, error) {
	p := sqlsyntax.NewParser(written)
	name := p.TableRef()
	if p.Err() != nil || p.Peek().Kind != sqlsyntax.EndToken || name.Version != nil || name.Timestamp != nil {
		return nil, stmt.Invalidf("%.300q is not the name of a table", written)
	}
	ref, temporary, err := s.reference(name)
	if err != nil {
		return nil, err
	} else if temporary != nil || ref.Format != "" && ref.Format != "delta" {
		return nil, stmt.Unsupportedf("%s is not a Delta table, so it has no changes", written)
	}
	table, err := s.state.Session.Table(ctx, ref.Table)
	if err != nil {
		return nil, err
	}
	first, last, err := versionsBetween(ctx, table, from, to)
	if err != nil {
		return nil, err
	}
	relation, err := s.state.Governed.Open(ctx, ref, nil)
	if err != nil {
		return nil, err
	}
	whole, err := table.Changes(ctx, first, last, nil)
	if err != nil {
		return nil, err
	}
	defer whole.Release()
	found, stored := tableSource(relation), byName(relation.Schema)
	found.schema = whole.Schema()
	found.upstream = func(column string) []governed.Column {
		if _, ok := stored[strings.ToLower(column)]; !ok {
			return nil
		}
		return []governed.Column{{Relation: relation, Name: column}}
	}
	found.bind = func(_ context.Context, in plan.Input) (wire.Input, error) {
		opts := &delta.ScanOptions{Columns: stmt.Names(in.Schema()), Where: in.Where, Limit: in.Limit}
		open := func(ctx context.Context) (array.RecordReader, error) { return table.Changes(ctx, first, last, opts) }
		return wire.Input{Schema: in.Schema(), Open: open}, nil
	}
	return found, nil
}

// versionsBetween fixes both ends, so that every scan gives the same changes.
func versionsBetween(ctx context.Context, table *delta.Table, from, to any) (first, last int64, err error) {
	if first, err = versionAt(ctx, table, from, true); err != nil {
		return 0, 0, err
	}
	if to != nil {
		last, err = versionAt(ctx, table, to, false)
		return first, last, err
	}
	latest, err := table.Snapshot(ctx)
	if err != nil {
		return 0, 0, err
	}
	return first, latest.Version(), nil
}

// versionAt gives a bound that is a version as it is. For a time it gives the
// first commit from then on if starts is set, and else the last one until then.
func versionAt(ctx context.Context, table *delta.Table, bound any, starts bool) (int64, error) {
	var when time.Time
	switch bound := bound.(type) {
	case int64:
		if bound < 0 {
			return 0, stmt.Invalidf("%d is not a version: versions are whole numbers from 0", bound)
		}
		return bound, nil
	case string:
		stamp, err := expr.Cast(arrays.Repeat(arrow.BinaryTypes.String, bound, 1), arrow.FixedWidthTypes.Timestamp_us, false)
		if err != nil {
			return 0, err
		}
		when = time.UnixMicro(arrays.Value(stamp, 0).(int64))
	case time.Time:
		when = bound
	}
	version, side := int64(-1), "before"
	if starts {
		side = "after"
	}
	for commit, err := range table.History(ctx) { // newest first
		if err != nil {
			return 0, err
		}
		if !starts && !commit.Timestamp.After(when) {
			return commit.Version, nil
		} else if starts && commit.Timestamp.Before(when) {
			break
		} else if starts {
			version = commit.Version
		}
	}
	if version < 0 {
		return 0, stmt.Invalidf("the table has no commit at or %s %s", side, when.UTC().Format(time.DateTime))
	}
	return version, nil
}

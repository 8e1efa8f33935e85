package run

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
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
	p := syntax.NewParser(written)
	name := p.TableRef()
	if p.Err() != nil || p.Peek().Kind != syntax.EndToken || name.Version != nil || name.Timestamp != nil {
		return nil, stmt.Invalidf("%.300q is not the name of a table", written)
	}
	ref, temporary, err := s.reference(name)
	if err != nil {
		return nil, err
	} else if temporary != nil || ref.Format != "" && ref.Format != "delta" {
		return nil, stmt.Unsupportedf("%s is not a Delta table, so it has no changes", written)
	}
	// Both ends are fixed here, so that every scan gives the same changes.
	first, err := versionOf(s.state.Session.History(ctx, ref.Table), from, firstSince)
	if err != nil {
		return nil, err
	}
	last, err := versionOf(s.state.Session.History(ctx, ref.Table), to, lastUntil)
	if err != nil {
		return nil, err
	}
	whole, err := s.state.Session.Changes(ctx, ref.Table, first, last, nil)
	if err != nil {
		return nil, err
	}
	defer whole.Release()
	ref.Version = &last // whose columns the changes have
	relation, err := s.state.Governed.Open(ctx, ref, nil)
	if err != nil {
		return nil, err
	}
	found, stored := tableSource(relation), byName(relation.Schema)
	found.schema = whole.Schema()
	found.upstream = func(column string) []session.Column {
		if _, ok := stored[strings.ToLower(column)]; !ok {
			return nil
		}
		return []session.Column{{Relation: relation, Name: column}}
	}
	found.bind = func(_ context.Context, in plan.Input) (wire.Input, error) {
		open := func(ctx context.Context) (array.RecordReader, error) {
			return s.state.Session.Changes(ctx, ref.Table, first, last, optionsOf(in))
		}
		return wire.Input{Schema: in.Schema(), Open: open}, nil
	}
	return found, nil
}

// A history has a table's commits, newest first.
type history = iter.Seq2[delta.Commit, error]

// versionOf gives the version that a bound is, or has find look for its time. For
// no bound, find gets no time.
func versionOf(commits history, bound any, find func(history, *time.Time) (int64, error)) (int64, error) {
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
		return find(commits, new(time.UnixMicro(arrays.Value(stamp, 0).(int64))))
	case time.Time:
		return find(commits, &bound)
	}
	return find(commits, nil)
}

func firstSince(commits history, when *time.Time) (int64, error) {
	if when == nil {
		return 0, stmt.Invalidf("table_changes needs a version or a time to start from")
	}
	first, reached := int64(-1), false
	for commit, err := range commits {
		if err != nil {
			return 0, err
		}
		if reached = commit.Timestamp.Before(*when); reached {
			break
		}
		first = commit.Version
	}
	switch at := when.UTC().Format(time.DateTime); {
	case first < 0:
		return 0, stmt.Invalidf("the table has no commit at or after %s", at)
	case first > 0 && !reached:
		return 0, stmt.Invalidf("the table's log no longer goes back to %s; it starts at version %d", at, first)
	}
	return first, nil
}

func lastUntil(commits history, when *time.Time) (int64, error) {
	for commit, err := range commits {
		if err != nil || when == nil || !commit.Timestamp.After(*when) {
			return commit.Version, err
		}
	}
	return 0, stmt.Invalidf("the table has no commit as early as the end of the changes")
}

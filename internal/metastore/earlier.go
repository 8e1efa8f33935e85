package metastore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/metastore/policy"
	"github.com/levee/levee/internal/table/seam"
)

// The policies that a table has now bind its earlier versions too. They know the present
// columns, so this file traces those of an earlier version to them.

// A span is the versions whose rows are read, under the columns of the last.
type span struct{ first, last *delta.Snapshot }

// newestOf gives the latest version that a handle has seen, which is one of its own at least.
func newestOf(table *delta.Table, version *delta.Snapshot) *delta.Snapshot {
	if newest := delta.Internal(table).Newest(); newest != nil && newest.Version() > version.Version() {
		return newest
	}
	return version
}

// rulesFor gives a reader's rules for a span. present has been followed to the newest version.
func (t *ruleInputs) rulesFor(ctx context.Context, present *tableDetail, table *delta.Table, s span) (*policy.Rules, error) {
	newest := newestOf(table, s.last)
	rules := t.rules(present, newest.Schema())
	if rules.Shape = shapeOfLog(newest); present.SortedByTagged && len(t.tagRules) > 0 && len(rules.Masks) > 0 {
		if err := addSorting(ctx, &rules.Shape, table, span{newest, newest}); err != nil {
			return nil, err
		}
	}
	if s.first.Version() == newest.Version() {
		return rules, nil
	}
	past, err := s.describe(ctx, present.Bound, table, newest)
	if err == nil {
		rules, err = rules.Earlier(newest.Schema(), past)
	} else if !errors.Is(err, errUntraceable) {
		return nil, err
	}
	if err != nil {
		return nil, seam.Harmless{Err: &kindError{errors.ErrUnsupported, fmt.Sprintf(
			"its row filter and masks cannot be applied to version %d: %v; read a later version, or as a principal from whom they hide nothing", s.last.Version(), err)}}
	}
	return rules, nil
}

// describe says what became of a span's columns, and what its layout gives away. bound may be nil.
func (s span) describe(ctx context.Context, bound *binding, table *delta.Table, newest *delta.Snapshot) (past policy.Past, err error) {
	past = policy.Past{Columns: s.last.Schema(), Shape: shapeOfLog(s.last)}
	if then := bindingOf(s.last); bound.holds(then) && bound.holds(bindingOf(newest)) && s.first.Version() >= bound.Since {
		past.Names = stay(then.Columns) // these versions have had the policies all along
		return past, nil
	}
	if past.Names, err = s.trace(ctx, table, newest); err != nil {
		return past, err
	}
	if err := addSorting(ctx, &past.Shape, table, s); err != nil || s.first.Version() == s.last.Version() {
		return past, err
	}
	earlier := shapeOfLog(s.first)
	err = addSorting(ctx, &earlier, table, span{s.first, s.first})
	from := boundColumns(s.first.Schema())
	names := stay(from)
	names.altered(from, boundColumns(s.last.Schema()))
	for name, how := range earlier.Arranged {
		past.Shape.Arrange(how, names[name])
	}
	return past, err
}

// trace follows the columns of a span to the newest. One that was gone for a while is lost,
// though another has its name.
func (s span) trace(ctx context.Context, table *delta.Table, newest *delta.Snapshot) (moves, error) {
	if s.first.ID() != newest.ID() {
		return nil, errUntraceable
	}
	columns := boundColumns(s.last.Schema())
	var later []rewrite
	m := stay(columns)
	for c, err := range table.History(ctx) {
		if err != nil {
			return nil, err
		} else if c.Version <= s.first.Version() {
			break
		} else if c.Version > newest.Version() || !rewrites(c) {
			continue
		}
		step, err := rewriteAt(ctx, table, c)
		if err != nil {
			return nil, err
		} else if c.Version > s.last.Version() {
			later = append(later, step)
			continue
		}
		for _, column := range columns { // the span's files are read by their stored names
			if hasStored(step.before, column) && !hasStored(step.after, column) {
				m[column.Name] = ""
			}
		}
	}
	for _, step := range slices.Backward(later) {
		if m.altered(columns, step.before); !m.rewritten(step, true) {
			return nil, errUntraceable
		}
		columns = step.after
	}
	m.altered(columns, boundColumns(newest.Schema()))
	return m, nil
}

func rewriteAt(ctx context.Context, table *delta.Table, c delta.Commit) (step rewrite, err error) {
	if step.after, err = columnsAt(ctx, table, c.Version); err == nil {
		step.before, err = columnsAt(ctx, table, c.Version-1)
	}
	step.restores = restores(c)
	return step, untraceableIfGone(err)
}

// tagsAt gives the tags of a version's columns. One that cannot be traced has those of its name.
func tagsAt(ctx context.Context, present *tableDetail, table *delta.Table, version *delta.Snapshot) (map[string][]Tag, error) {
	tags, newest := present.tagsByColumn(), newestOf(table, version)
	if newest == version || present.Bound.holds(bindingOf(version)) {
		return tags, nil
	}
	names, err := span{version, version}.trace(ctx, table, newest)
	if err != nil && !errors.Is(err, errUntraceable) {
		return nil, err
	}
	then := map[string][]Tag{}
	for _, f := range version.Schema().Fields() {
		name := strings.ToLower(f.Name)
		if now := cmp.Or(names[name], name); tags[now] != nil {
			then[name] = tags[now]
		}
	}
	return then, nil
}

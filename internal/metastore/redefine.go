package metastore

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/metastore/db"
	"github.com/levee/levee/internal/metastore/policy"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/storage"
)

// A writer from whom nothing is hidden may change a table in every way, and others may add to
// it. This file keeps any commit of theirs from opening the table to its other readers, or closing it.

// A redefinition is a commit that is about to change a table's columns or layout.
type redefinition struct {
	delta.CommitEvent
	before, after *delta.Snapshot

	table *node
	// policies has the table's own, and then each by tags, whomever it binds.
	policies []*ruleInputs
	manages  bool
}

// CheckRedefinition judges a commit to the table with an id, or for "" to that at its location.
// If anything is tied to the columns that it changes, follow is to be called once it has landed.
func CheckRedefinition(ctx context.Context, writer *Client, id string, commit delta.CommitEvent) (follow func(context.Context), err error) {
	r := &redefinition{CommitEvent: commit}
	if r.before, r.after = delta.Internal(nil).Sides(commit); r.before.Version() < 0 || !r.redefines() {
		return nil, nil
	}
	if err := r.load(ctx, writer, id, commit.Table); err != nil || r.table == nil {
		return nil, err
	}
	n := r.table
	scope := writer.definitionScope(&Object{Securable: n.securable(), ID: n.id, Location: commit.Table})
	var refusal refusedChange
	if err = r.check(ctx, writer, scope); errors.As(err, &refusal) {
		return nil, writer.read(ctx, "ALTER", n.securable(), func(tx *txn) error {
			if tx.event.ObjectID = n.id; refusal.takesManage {
				return tx.refuse("%s %s, so it takes MANAGE on %s", r.Operation, refusal.reason, n.securable())
			}
			has := "a row filter or a column mask"
			if !n.isProtected() {
				has = "tagged columns"
			}
			return tx.refuse("%s has %s, and this %s %s", n.securable(), has, r.Operation, refusal.reason)
		})
	} else if err != nil {
		return nil, fmt.Errorf("catalog: the policies of %s cannot be checked against the change: %w", n.securable(), kindOf(err))
	}
	return func(ctx context.Context) { // if it fails, the next read does it
		if r.load(ctx, writer, n.id, commit.Table) == nil && r.table != nil {
			if table, err := delta.Open(ctx, scope, nil); err == nil {
				_, _ = writer.m.detailAt(ctx, r.table, table, delta.Internal(table).Newest())
			}
		}
	}, nil
}

type refusedChange struct {
	reason      string
	takesManage bool
}

func (r refusedChange) Error() string { return r.reason }

func refuseChange(format string, args ...any) error {
	return refusedChange{reason: fmt.Sprintf(format, args...)}
}

func (r *redefinition) unlessManages(format string, args ...any) error {
	if r.manages {
		return nil
	}
	return refusedChange{fmt.Sprintf(format, args...), true}
}

func (r *redefinition) zOrder() (paths []string) {
	_ = json.Unmarshal([]byte(r.Parameters["zOrderBy"]), &paths) // most commits have none
	return paths
}

func (r *redefinition) redefines() bool {
	return restores(r.Commit) || len(r.zOrder()) > 0 || !r.before.Schema().Equal(r.after.Schema()) ||
		!slices.Equal(boundColumns(r.before.Schema()), boundColumns(r.after.Schema())) || !reflect.DeepEqual(shapeOfLog(r.before), shapeOfLog(r.after))
}

// load leaves the table nil if nothing depends on its definition.
func (r *redefinition) load(ctx context.Context, writer *Client, id string, loc storage.Location) error {
	r.table, r.policies = nil, nil
	find := func(tx *txn) (n *node, err error) {
		if id != "" {
			return tx.byID(id)
		} else if n, _, err = tx.occupant(loc); n == nil {
			return nil, err
		}
		if own, err := tx.m.locationOf(n); err != nil || own.URL() != loc.URL() {
			return nil, err
		}
		return n, nil
	}
	return writer.m.db.Read(ctx, func(sql *db.Tx) error {
		return writer.newTxn("", Securable{}).run(sql, func(tx *txn) error {
			n, err := find(tx)
			if err != nil || n == nil || !n.isProtected() && !n.Table.followsColumns() {
				return err
			}
			r.table, r.manages = n, tx.may(Manage, n)
			all, err := tx.inputsUnder(n, n.tagPolicies())
			if all == nil {
				return err
			}
			r.policies = []*ruleInputs{{functions: all.functions}}
			for _, rule := range all.tagRules {
				r.policies = append(r.policies, &ruleInputs{functions: all.functions, tagRules: []tagRule{rule}})
			}
			return nil
		})
	})
}

func (r *redefinition) check(ctx context.Context, writer *Client, scope *credentials.Scope) error {
	table, err := delta.Open(ctx, scope, nil)
	if err != nil {
		return err
	}
	n, now := r.table, bindingOf(r.before)
	moved, err := writer.m.follow(ctx, n, table, now)
	if err != nil {
		return err
	}
	step := rewrite{now.Columns, boundColumns(r.after.Schema()), restores(r.Commit)}
	was, intact := n.Table.rebound(now, moved)
	if !intact {
		if !rewrites(r.Commit) && !step.renames() && hasAllStored(step.after, step.before) || !n.isProtected() {
			return nil
		}
		return r.unlessManages("changes a table whose policies have lost a column")
	}
	shape := shapeOfLog(r.after)
	if moved, err = r.movesOf(ctx, table, step, &shape); err != nil {
		return err
	}
	tied := append(was.policyColumns(), slices.Collect(maps.Keys(was.ColumnTags))...)
	will, _ := was.rebound(bindingOf(r.after), moved)
	for i, inputs := range r.policies {
		if i == 1 { // the others are judged alone, as they may bind different readers
			was, will = new(*was), new(*will)
			was.RowFilter, was.Masks, will.RowFilter, will.Masks = nil, nil, nil, nil
		}
		if err := r.compare(inputs.rules(was, r.before.Schema()), inputs.rules(will, r.after.Schema()), moved, shape); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(was.ColumnTags)) {
		if to, known := moved[name]; known && to == "" && !was.ColumnTags[name].Lost {
			return refuseChange("would take away the tagged column %q; whoever manages the table must unset its tags first", name)
		}
	}
	if err := r.markSorted(ctx, writer, will, shape); err != nil {
		return err
	}
	if !n.Table.followsColumns() || !rewrites(r.Commit) || stay(nil).rewritten(step, false) {
		return nil
	}
	// The log will not show how the columns went on, so the policies are told to go by their names.
	for _, name := range tied {
		if to := moved[name]; to != "" && to != name {
			return refuseChange("would rename the column %q along with other changes, which its policies and tags cannot follow; rename it to %q first", name, to)
		}
	}
	return r.announce(ctx, writer, table, step.after)
}

// movesOf says what the commit makes of the columns, and adds to a shape the order that it gives the rows.
func (r *redefinition) movesOf(ctx context.Context, table *delta.Table, step rewrite, shape *policy.Shape) (moves, error) {
	for _, path := range r.zOrder() {
		shape.Arrange("sorted", policy.TopColumn(path))
	}
	m := stay(step.before)
	if r.replaces() { // by name
		return m, nil
	} else if !step.restores {
		if m.altered(step.before, step.after); step.renames() { // the files name their order as it was spelt then
			return m, AddFileSorting(ctx, shape, delta.Internal(table).Newest())
		}
		return m, nil
	}
	version, _ := strconv.ParseInt(r.Parameters["version"], 10, 64)
	target, err := table.SnapshotAt(ctx, version)
	if err != nil {
		return nil, err
	}
	past, err := span{target, target}.describe(ctx, nil, table, r.before)
	switch untraceable := errors.Is(err, errUntraceable) || !slices.Equal(boundColumns(target.Schema()), step.after); {
	case untraceable && r.table.isProtected():
		return nil, refuseChange("goes back to columns that cannot be traced to those of the policies; restore a later version, or write its rows back")
	case untraceable:
		return m, r.unlessManages("goes back to columns that cannot be traced to the tagged ones") // else by name
	case err != nil:
		return nil, err
	}
	*shape, m = past.Shape, m.lose()
	for _, column := range step.after {
		if now := past.Names[column.Name]; now != "" {
			m[now] = column.Name
		} else if err := r.unlessManages("brings back the column %q, which a mask may have hidden", column.Name); err != nil && r.table.isProtected() {
			return nil, err
		}
	}
	return m, nil
}

func (r *redefinition) replaces() bool {
	return strings.Contains(r.Operation, "REPLACE") || r.Operation == seam.Clone
}

// compare refuses a commit that turns some rules into others which protect less, or close the table.
func (r *redefinition) compare(was, will *policy.Rules, moved moves, shape policy.Shape) error {
	before, after := r.before.Schema(), r.after.Schema()
	if _, closed := will.Compile(after); closed != nil {
		if name := lostArgument(was, moved); name != "" {
			return refuseChange("would take away the column %q, which a policy needs; whoever manages the table must change that policy, or the column's tags, first", name)
		} else if _, err := was.Compile(before); err == nil {
			return refuseChange("would close the table (%v); whoever manages it must change that policy first", closed)
		}
	}
	if was.Filter != nil && will.Filter == nil {
		return refuseChange("would lift the row filter, by taking away a tagged column; keep that column")
	}
	if name := was.Retyped(before, after, moved); name != "" && !r.replaces() {
		return refuseChange("would give the column %q another type than the function of its policy takes; whoever manages that must change it first", name)
	}
	earlier := shapeOfLog(r.before)
	for _, name := range slices.Sorted(maps.Keys(will.Masks)) {
		isNew := earlier.CheckMasks(before, []string{name}) == nil || len(r.zOrder()) > 0 || r.replaces()
		if err := shape.CheckMasks(after, []string{name}); err != nil && isNew {
			return refuseChange("would close the table: %v", err)
		}
	}
	if strings.Contains(r.Operation, "TBLPROPERTIES") && !reflect.DeepEqual(earlier.Derived, shape.Derived) {
		return r.unlessManages("changes what a mask covers")
	}
	for _, name := range slices.Sorted(maps.Keys(was.Masks)) {
		covered, wasCovered := shape.Covered(after, []string{moved[name]}), earlier.Covered(before, []string{name})
		for i, f := range before.Fields() {
			if to := moved[strings.ToLower(f.Name)]; !r.manages && !strings.EqualFold(to, f.Name) && !wasCovered[i] && covered[types.ColumnIndex(after, to)] {
				return r.unlessManages("would hide the column %q, as the mask of %q covers the name %q", f.Name, name, to)
			}
		}
		for _, column := range slices.Sorted(maps.Keys(wasCovered)) {
			if now := types.ColumnIndex(after, moved[strings.ToLower(before.Field(column).Name)]); now >= 0 && !covered[now] && !r.means(after.Field(now), shape) {
				return refuseChange("would show the column %q, which the mask of %q covers; have the table's properties set %s%[1]s to what is to cover it",
					after.Field(now).Name, name, types.DerivedPrefix)
			}
		}
	}
	return nil
}

// means reports whether a replacement gives a column new values, or says what covers it.
func (r *redefinition) means(column arrow.Field, shape policy.Shape) bool {
	isStated := slices.ContainsFunc(slices.Collect(maps.Keys(shape.Derived)), func(name string) bool { return strings.EqualFold(name, column.Name) })
	return r.replaces() && (isStated || types.IsComputed(column) || !strings.Contains(r.Operation, "AS SELECT"))
}

func lostArgument(rules *policy.Rules, moved moves) string {
	for _, argument := range rules.Arguments() {
		if to, known := moved[argument.Name]; known && to == "" {
			return argument.Name
		}
	}
	return ""
}

// announce has the policies pass by name to the columns that the table is about to get.
func (r *redefinition) announce(ctx context.Context, writer *Client, table *delta.Table, next []boundColumn) error {
	now := bindingOf(r.before)
	moved, err := writer.m.follow(ctx, r.table, table, now)
	if err != nil {
		return err
	}
	return writer.change(ctx, "FOLLOW COLUMNS", r.table.securable(), func(tx *txn) error {
		n, err := tx.byID(r.table.id)
		if tx.event.ObjectID = r.table.id; n == nil {
			return cmp.Or(err, errOvertaken)
		} else if err := n.catchUp(r.table, &survey{bound: now, moved: moved}); err != nil {
			return err
		}
		n.Table.Bound.Next = next
		return tx.saveDetail(n)
	})
}

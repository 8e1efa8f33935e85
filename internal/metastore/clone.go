package metastore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/metastore/policy"
	"github.com/levee/levee/internal/table/seam"
)

// An Original is one version of a table that a caller may clone, with what protects its columns.
type Original struct {
	caller *Client
	table  *node
	// detail names the columns as the version does.
	detail  *tableDetail
	version *delta.Snapshot
	shape   policy.Shape
	// lent are the files that a shallow clone is to read, and nil for a deep one.
	lent map[string]*loanOfFiles
}

// FindOriginal takes a version that was chosen before, so that no row of it is newer than the policies and tags.
func FindOriginal(ctx context.Context, caller *Client, id, name string, version *delta.Snapshot, shallow bool) (*Original, error) {
	o, manages := &Original{caller: caller, version: version}, false
	err := caller.read(ctx, seam.Clone, Table(name), func(tx *txn) (err error) {
		tx.event.ObjectID, tx.event.Detail = id, fmt.Sprintf("version %d is the source", version.Version())
		if o.table, err = tx.findOriginal(id); err == nil {
			manages = tx.may(Manage, o.table)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if err = o.trace(ctx, manages); err == nil && shallow {
		err = o.listFiles(ctx)
	}
	if err != nil && !errors.Is(err, ErrInvalid) && o.table.isProtected() {
		err = fmt.Errorf("catalog: the files of %s cannot be read: %w", o.table.securable(), kindOf(err))
	}
	return orNil(o, err)
}

// findOriginal keeps a protected table from those whom it hides anything from, as a clone's owner can drop its policies.
func (tx *txn) findOriginal(id string) (*node, error) {
	n, err := tx.byID(id)
	if err != nil {
		return nil, err
	} else if n == nil || n.state != live || !tx.sees(n) {
		return nil, tx.refuse("the source of the clone has been dropped or renamed")
	} else if err := tx.require(n, Select); err != nil {
		return nil, err
	}
	if outdated, err := tx.lenderHidesMore(n); err != nil {
		return nil, err
	} else if outdated {
		return nil, tx.refuse("%s is a shallow clone, and its source has since been given a row filter or a column mask, which a clone of it would shed; "+
			"first clone the source again, with CREATE OR REPLACE", n.securable())
	}
	if exempt, err := tx.isExempt(n); err != nil || exempt || tx.may(Manage, n) && len(n.Table.QuarantineOf) == 0 {
		return orNil(n, err)
	} else if len(n.Table.QuarantineOf) > 0 {
		return nil, tx.refuse("%s is a quarantine table, so only a principal from whom it hides nothing may clone it", n.securable())
	}
	return nil, tx.refuse("%s has a row filter or a column mask, which the owner of a clone could drop, so only a principal who manages it or from whom "+
		"they hide nothing may clone it; CREATE TABLE … AS SELECT copies what you see", n.securable())
}

// trace restates the policies and tags for the columns of the version.
func (o *Original) trace(ctx context.Context, manages bool) (err error) {
	n, log := o.table, delta.Internal(nil).HandleOf(o.version)
	if o.detail = n.Table; !n.Table.followsColumns() && !n.isProtected() {
		return nil
	}
	if _, err := log.Snapshot(ctx); err != nil { // the metastore may know a later version than the handle
		return err
	}
	if o.detail, err = o.caller.m.detailAt(ctx, n, log, o.version); err != nil {
		return err
	}
	newest := newestOf(log, o.version)
	past, err := span{o.version, o.version}.describe(ctx, nil, log, newest)
	if errors.Is(err, errUntraceable) {
		return o.unfit("its columns cannot be traced to those of the policies and tags")
	} else if o.shape = past.Shape; err != nil {
		return err
	}
	then, now := bindingOf(o.version), boundColumns(newest.Schema())
	back := stay(now).lose()
	for _, column := range then.Columns {
		if name := past.Names[column.Name]; name != "" {
			back[name] = column.Name
		} else if n.isProtected() && !manages {
			return o.unfit(fmt.Sprintf("a mask may have hidden its column %q, which has been dropped, and only a manager may bring that back", column.Name))
		}
	}
	trimmed := *o.detail // without what is tied to the columns that came later
	trimmed.Masks, trimmed.ColumnTags = maps.Clone(trimmed.Masks), maps.Clone(trimmed.ColumnTags)
	for name, to := range back {
		if to == "" && !trimmed.Masks[name].Lost && !trimmed.ColumnTags[name].Lost {
			delete(trimmed.Masks, name)
			delete(trimmed.ColumnTags, name)
		}
	}
	var intact bool
	if o.detail, intact = trimmed.rebound(then, back); !intact {
		return o.unfit("it lacks a column that a policy needs")
	}
	return nil
}

func (o *Original) unfit(reason string) error {
	return Invalidf("version %d of %s cannot be cloned: %s; clone a later one, or use CREATE TABLE … AS SELECT", o.version.Version(), o.table.securable(), reason)
}

// CheckForPath refuses a clone that has no name, and so nowhere to keep a policy or a loan.
func (o *Original) CheckForPath(ctx context.Context, shallow bool) error {
	return o.caller.read(ctx, seam.Clone, o.table.securable(), func(tx *txn) error {
		switch tx.event.ObjectID, tx.event.Detail = o.table.id, "to a path"; {
		case o.table.isProtected():
			return tx.refuse("%s has a row filter or a column mask, which a clone at a path would shed; give the clone a name, with a LOCATION", o.table.securable())
		case shallow && (o.table.Table.Managed || len(o.table.Table.Loans) > 0):
			return Invalidf("no path reaches the files of %s, so a shallow clone of it needs a name", o.table.securable())
		}
		return nil
	})
}

// CarryTo gives the original's policies, tags and files to a table that its clone is about to replace.
func (o *Original) CarryTo(ctx context.Context, name string) error {
	edit := columnEdit{action: seam.Clone, detail: "takes the policies and tags of " + o.table.fullName()}
	edit.find = func(tx *txn) (*node, error) {
		n, err := tx.find(Table(name), Manage, Modify)
		if err == nil && n.id == o.table.id {
			return nil, Invalidf("a table cannot be its own clone; to go back to an earlier version, use RESTORE")
		}
		return n, err
	}
	return o.caller.editColumns(ctx, name, edit, func(tx *txn, n *node, _ *survey) error {
		followed, next := n.Table.followsColumns(), boundColumns(o.version.Schema())
		for _, column := range n.Table.policyColumns() {
			if stay(next)[column] == "" {
				return Invalidf("%s keeps its row filter and masks, and the source lacks their column %q; drop the one in question first", n.securable(), column)
			}
		}
		if err := tx.carry(o, n); err != nil {
			return err
		} else if !followed && !slices.Equal(next, n.Table.Bound.Columns) {
			n.Table.Bound.Next = next
		}
		return tx.lend(o, n)
	})
}

// carry adds to a table the policies and tags that the original has now. It stores nothing.
func (tx *txn) carry(o *Original, clone *node) error {
	source, err := tx.findOriginal(o.table.id)
	if err != nil {
		return err
	} else if source.Table.Revision != o.table.Table.Revision {
		return errOvertaken
	} else if err := tx.requireToTakeOut(source, clone); err != nil {
		return err
	}
	t, before := clone.Table, len(clone.Policies)
	if err := cmp.Or(carryOwnPolicies(o.detail, clone), tx.carryQuarantine(source, clone)); err != nil {
		return err
	}
	for _, tag := range source.Tags {
		if !slices.ContainsFunc(clone.Tags, func(have Tag) bool { return strings.EqualFold(have.Key, tag.Key) }) {
			clone.Tags = sortTags(append(clone.Tags, tag))
		}
	}
	for name, tagged := range o.detail.ColumnTags {
		have := t.ColumnTags[name]
		if err := clone.putColumnTags(name, taggedColumn{sortTags(append(tagsBeyond(tagged.Tags, have.Tags), have.Tags...)), tagged.Lost || have.Lost}); err != nil {
			return err
		}
	}
	if err := o.carryTagPolicies(source, clone); err != nil {
		return err
	}
	if len(clone.Policies) > before && len(clone.Policies) > maxPolicies || len(clone.Tags) > maxTags {
		return Invalidf("with those of its source, %s would have more than %d policies or %d tags", clone.securable(), maxPolicies, maxTags)
	}
	return cmp.Or(o.checkLayout(clone), tx.checkDependencies(clone, clone.policyFunctionIDs()))
}

// requireToTakeOut holds a source's manager to the policies of its schema and catalog. Where those
// bind it, a clone out of their reach, or whose files outlast its name, takes a manager of the schema.
func (tx *txn) requireToTakeOut(source, clone *node) error {
	if exempt, err := tx.isExempt(source); exempt || err != nil {
		return err
	}
	leaving := source.tagPolicies()
	if clone.Table.Managed {
		leaving = source.policiesLeftBehind(clone.parent)
	}
	for _, p := range leaving {
		if p.holder.id != source.id && p.binds(tx.reader) && !tx.may(Manage, source.parent) {
			return tx.refuse("the clone would take the rows of %s out from under a policy of its schema or catalog, so it takes MANAGE on %s; "+
				"make a managed clone in that schema", source.securable(), source.parent.securable())
		}
	}
	return nil
}

// carryQuarantine has the clone of a quarantine table hide its rows as that does.
func (tx *txn) carryQuarantine(source, clone *node) error {
	for _, id := range source.Table.QuarantineOf {
		loaded, err := tx.byID(id)
		if err != nil {
			return err
		} else if id == clone.id || loaded != nil && len(loaded.Table.QuarantineOf) > 0 { // so there is no cycle
			return Invalidf("%s cannot hold its own bad rows, nor those of a quarantine table", clone.securable())
		} else if t := clone.Table; !slices.Contains(t.QuarantineOf, id) {
			t.QuarantineOf, t.Revision = append(slices.Clip(t.QuarantineOf), id), t.Revision+1
		}
	}
	return nil
}

func carryOwnPolicies(from *tableDetail, clone *node) error {
	t := clone.Table
	differ := func(a, b storedPolicy) bool {
		return a.FunctionID != b.FunctionID || !slices.EqualFunc(a.Columns, b.Columns, strings.EqualFold)
	}
	if filter := from.RowFilter; filter != nil && t.RowFilter == nil {
		t.RowFilter, t.Revision = new(*filter), t.Revision+1
	} else if filter != nil && differ(*filter, *t.RowFilter) {
		return Invalidf("%s has another row filter than its source, and keeps it when it is replaced; drop that first", clone.securable())
	}
	for _, column := range slices.Sorted(maps.Keys(from.Masks)) {
		if have, ok := t.Masks[column]; ok && differ(have, from.Masks[column]) {
			return Invalidf("column %q of %s has another mask than in its source, and keeps it when the table is replaced; drop that first", column, clone.securable())
		} else if !ok {
			if t.Masks == nil {
				t.Masks = map[string]storedPolicy{}
			}
			t.Masks[column], t.Revision = from.Masks[column], t.Revision+1
		}
	}
	return nil
}

// carryTagPolicies copies those that are on the source. One that reaches it through its schema or catalog,
// or by their tags, becomes the clone's own, unless the clone is under its like anyway.
func (o *Original) carryTagPolicies(source, clone *node) error {
	own := func(p storedTagPolicy) *storedTagPolicy {
		like := func(q storedTagPolicy) bool {
			return reflect.DeepEqual(p.tagRule, q.tagRule) && slices.Equal(p.To, q.To) && slices.Equal(p.Except, q.Except)
		}
		if !slices.ContainsFunc(clone.Policies, like) {
			for clone.policyIndex(p.Name) >= 0 {
				p.Name += "_"
			}
			clone.addPolicy(p)
		}
		return &clone.Policies[slices.IndexFunc(clone.Policies, like)]
	}
	for _, p := range source.Policies {
		own(p)
	}
	for _, p := range source.tagPolicies() {
		if clone.isUnder(p, clone.parent) {
			continue
		}
		own(p.storedTagPolicy).When = nil
		if masksAlone := p.OnColumn != "" && len(p.Match) == 1; !masksAlone && !clone.isUnder(p, clone.parent) {
			return o.unfit("it lacks a tagged column that a policy needs")
		}
	}
	return nil
}

// checkLayout goes by the source's history too, which the clone does not get.
func (o *Original) checkLayout(clone *node) error {
	masked := slices.Collect(maps.Keys(o.detail.Masks))
	for _, p := range clone.tagPolicies() {
		if p.OnColumn != "" {
			masked = append(masked, p.matches(o.detail, o.detail.columnsOf(o.version.Schema()))[p.OnColumn]...)
		}
	}
	if err := o.shape.CheckMasks(o.version.Schema(), masked); err != nil {
		return o.unfit(err.Error())
	}
	if o.detail.isSortedByTagged(&survey{columns: o.version.Schema(), shape: o.shape}) {
		clone.Table.SortedByTagged = true
	}
	return nil
}

// carryOnTrial refuses a new clone before its files are copied.
func (tx *txn) carryOnTrial(o *Original, n *node) error {
	trial := *n
	trial.Table = new(*n.Table)
	return tx.carry(o, &trial)
}

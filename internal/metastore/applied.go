package metastore

import (
	"cmp"
	"maps"
	"slices"

	"github.com/levee/levee/internal/types"
)

// An AppliedPolicy is a row filter or a mask as it falls on one table.
type AppliedPolicy struct {
	// Column is the masked one, in lower case, and empty for a row filter. It is "*" for all the
	// columns of a table that has no tags on any.
	Column string
	Policy
	// Name and On are those of the tag policy that it comes from, for a caller who manages the table.
	Name string
	On   Securable
}

// knownColumns names a table's columns as the metastore last saw them.
func (t *tableDetail) knownColumns() (names []string) {
	if fields, err := types.ParseJSON(t.Schema); t.Schema != "" && err == nil {
		return t.columnsOf(fields.Arrow())
	} else if t.Bound == nil || !t.followsColumns() {
		return []string{"*"}
	}
	for _, c := range t.Bound.Columns {
		names = append(names, c.Name)
	}
	return names
}

// describeTagPolicies gives a manager all that apply to a table, and others those that bind them.
func (tx *txn) describeTagPolicies(table *node) []AppliedPolicy {
	policies := table.tagPolicies()
	if len(policies) > 0 && !tx.may(Manage, table) {
		policies = table.tagPoliciesFor(tx.me)
	}
	return tx.applied(table, policies)
}

func (tx *txn) applied(table *node, policies []heldPolicy) (all []AppliedPolicy) {
	for _, p := range policies {
		calls, _ := p.calls(table.Table, table.Table.knownColumns()) // a read says why a table is closed
		for _, target := range slices.Sorted(maps.Keys(calls)) {
			one := AppliedPolicy{Policy: Policy{tx.nameByID(p.FunctionID, table), calls[target]}}
			if target != rowFilter {
				one.Column = target
			}
			if tx.may(Manage, table) {
				one.Name, one.On = p.Name, p.holder.securable()
			}
			all = append(all, one)
		}
	}
	return all
}

// policiesBinding lists a table's own policies and those by tags that bind a principal, the row filters first.
func (tx *txn) policiesBinding(who *identity, table *node) (all []AppliedPolicy) {
	filter, masks := tx.describePolicies(table)
	if filter != nil {
		all = append(all, AppliedPolicy{Policy: *filter})
	}
	for column, mask := range masks {
		all = append(all, AppliedPolicy{Column: column, Policy: mask})
	}
	all = append(all, tx.applied(table, table.tagPoliciesFor(who))...)
	slices.SortStableFunc(all, func(a, b AppliedPolicy) int { return cmp.Compare(a.Column, b.Column) })
	return all
}

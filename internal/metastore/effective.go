package metastore

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/metastore/policy"
)

// This file joins a table's own filter and masks with the tag policies over it. It needs only
// the table and its parents, which an access check has read anyway.

// lineOfHolders lists those of an object and its parents that have policies, from the bottom.
func (n *node) lineOfHolders() (holders []*node) {
	for ; n != nil; n = n.parent {
		if len(n.Policies) > 0 {
			holders = append(holders, n)
		}
	}
	return holders
}

// testedKey gives the key of one of some tags that a policy of the holders tests, or "".
func testedKey(holders []*node, tags []Tag) string {
	for _, holder := range holders {
		for _, p := range holder.Policies {
			for _, tag := range tags {
				if p.When != nil && p.When.tests(tag.Key) || slices.ContainsFunc(p.Match, func(m storedMatch) bool { return m.Condition.tests(tag.Key) }) {
					return tag.Key
				}
			}
		}
	}
	return ""
}

// A heldPolicy is a tag policy, and the object that it is on.
type heldPolicy struct {
	storedTagPolicy
	holder *node
}

// tagPolicies lists the policies that a table's tags call for, in any of its versions.
func (n *node) tagPolicies() (called []heldPolicy) {
	holders := n.lineOfHolders()
	if len(holders) == 0 {
		return nil
	}
	// Its own value for a key does not hide its catalog's, which its owner could then be rid of.
	var tags []Tag
	for at := n; at != nil; at = at.parent {
		tags = append(tags, at.Tags...)
	}
	columns := n.Table.possibleColumns()
	for _, holder := range holders {
		for _, p := range holder.Policies {
			if (p.When == nil || p.When.holds(tags)) && p.matches(n.Table, columns) != nil {
				called = append(called, heldPolicy{p, holder})
			}
		}
	}
	return called
}

func (p storedTagPolicy) binds(who *identity) bool {
	return slices.ContainsFunc(p.To, who.is) && !slices.ContainsFunc(p.Except, who.is)
}

func (n *node) tagPoliciesFor(who *identity) []heldPolicy {
	return slices.DeleteFunc(n.tagPolicies(), func(p heldPolicy) bool { return !p.binds(who) })
}

func (t *tableDetail) hasOwnPolicy() bool { return t.RowFilter != nil || len(t.Masks) > 0 }

// followsColumns reports whether anything is tied to the table's columns.
func (t *tableDetail) followsColumns() bool { return t.hasOwnPolicy() || len(t.ColumnTags) > 0 }

// isProtected reports whether a table has a filter or a mask for anyone. It takes one with its parents.
func (n *node) isProtected() bool {
	return n.Table.hasOwnPolicy() || len(n.Table.QuarantineOf) > 0 || len(n.tagPolicies()) > 0
}

// untaggedColumn stands for all the columns that have no tags, where the log is not at hand.
const untaggedColumn = ""

func (t *tableDetail) possibleColumns() []string {
	return append(slices.Sorted(maps.Keys(t.ColumnTags)), untaggedColumn)
}

// matches gives the columns of each alias, among some and the lost ones, or nil if a condition finds none.
func (r tagRule) matches(t *tableDetail, columns []string) map[string][]string {
	found := map[string][]string{}
	for _, match := range r.Match {
		var names []string
		for _, name := range columns {
			// What has the name of a lost column may not be what was tagged.
			if tagged := t.ColumnTags[name]; match.Condition.holds(tagged.Tags) || tagged.Lost && match.Condition.holds(nil) {
				names = append(names, name)
			}
		}
		for name, tagged := range t.ColumnTags {
			if tagged.Lost && !slices.Contains(columns, name) && match.Condition.holds(tagged.Tags) {
				names = append(names, name)
			}
		}
		if len(names) == 0 {
			return nil
		}
		slices.Sort(names)
		found[match.Alias] = names
	}
	return found
}

// calls gives what a rule makes of some columns: those among the arguments for each column that it
// masks, or for a row filter those for rowFilter. An error says why the table is closed.
func (r tagRule) calls(t *tableDetail, columns []string) (calls map[string][]string, err error) {
	found := r.matches(t, columns)
	if found == nil {
		return nil, nil
	}
	for _, match := range r.Match {
		for _, name := range found[match.Alias] {
			if tagged := t.ColumnTags[name]; tagged.Lost && match.Condition.holds(tagged.Tags) {
				err = fmt.Errorf("the tagged column %q is gone, or can no longer be told from the others; whoever manages the table must set "+
					"its tags on the columns that hold its values, and unset them on %[1]q if that is not one", name)
			}
		}
	}
	targets, calls := found[r.OnColumn], map[string][]string{}
	if r.OnColumn == "" {
		targets = []string{rowFilter}
	}
	for _, target := range targets {
		calls[target] = nil
		for _, a := range r.Using {
			names := found[a.Alias]
			if a.Constant != "" {
				continue
			} else if a.Alias == r.OnColumn {
				names = []string{target}
			} else if len(names) > 1 {
				err = fmt.Errorf("a policy needs one column as an argument, and its condition finds %q; whoever manages the table or the policy must tell them apart", names)
			}
			calls[target] = append(calls[target], names[0])
		}
	}
	return calls, err
}

// rowFilter stands in the place of a masked column. No name in lower case equals it.
const rowFilter = "ROW FILTER"

// ruleInputs are all that one reader's rules go by, but for the names of columns. An
// operation goes on only while they stay the same.
type ruleInputs struct {
	user      string
	groups    []string
	revision  int64
	tagRules  []tagRule
	functions map[string]policy.Function // by id
	// noRows is set for a quarantine table whose rows are not for this reader.
	noRows bool
}

// ruleInputsOf gives nil for a table none of whose policies binds the reader.
func (tx *txn) ruleInputsOf(table *node) (*ruleInputs, error) {
	if sees, err := tx.seesQuarantined(table); err != nil {
		return nil, err
	} else if !sees {
		return &ruleInputs{user: string(tx.reader.name), noRows: true}, nil
	}
	return tx.inputsUnder(table, table.tagPoliciesFor(tx.reader))
}

func (tx *txn) inputsUnder(table *node, byTags []heldPolicy) (*ruleInputs, error) {
	if !table.Table.hasOwnPolicy() && len(byTags) == 0 {
		return nil, nil
	}
	t := &ruleInputs{user: string(tx.reader.name), revision: table.Table.Revision, functions: map[string]policy.Function{}}
	for _, group := range tx.reader.groups() {
		t.groups = append(t.groups, string(group))
	}
	ids := table.Table.functionIDs()
	for _, p := range byTags {
		t.tagRules, ids = append(t.tagRules, p.tagRule), append(ids, p.FunctionID)
	}
	for _, id := range ids {
		function, err := tx.byID(id)
		if err != nil {
			return nil, err
		} else if function == nil {
			return nil, tx.refuse("the function of a row filter or mask of %s has been dropped", table.securable())
		}
		if t.functions[id], err = tx.compiled(function, true); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// originOf tells the reader where its rules by tags come from, as far as it may know.
func (tx *txn) originOf(table *node) string {
	var labels []string
	for _, p := range table.tagPoliciesFor(tx.reader) {
		labels = append(labels, p.holder.policyLabel(p.Name))
	}
	if len(labels) == 0 {
		return ""
	} else if tx.firstUnmetBy(tx.reader, needsOf(tx.reader, Manage, table)) != nil {
		return "tag policies apply, which whoever manages the table can list with SHOW EFFECTIVE POLICIES"
	}
	return "under " + strings.Join(labels, " and ")
}

// rules gives the reader's rules for a version with some columns. For nil they are of
// all the columns that the table may have, and cannot be enforced.
func (t *ruleInputs) rules(table *tableDetail, version *arrow.Schema) *policy.Rules {
	rules := &policy.Rules{User: t.user, Groups: t.groups, Masks: map[string]policy.Call{}}
	if t.noRows {
		rules.Filter = &policy.Call{Function: policy.Function{ID: "quarantine", Body: "false"}}
		return rules
	}
	all, constants := map[string]storedPolicy{}, map[string]map[int]string{}
	if maps.Copy(all, table.Masks); table.RowFilter != nil {
		all[rowFilter] = *table.RowFilter
	}
	for _, rule := range t.tagRules {
		calls, err := rule.calls(table, table.columnsOf(version))
		for _, target := range slices.Sorted(maps.Keys(calls)) {
			switch have, taken := all[target]; {
			case !taken:
				all[target], constants[target] = storedPolicy{FunctionID: rule.FunctionID, Columns: calls[target]}, rule.constants()
			case err == nil && (have.FunctionID != rule.FunctionID || !slices.EqualFunc(have.Columns, calls[target], sameText) || !maps.Equal(constants[target], rule.constants())):
				err = conflictOver(target)
			}
		}
		if rules.Closed == nil {
			rules.Closed = err
		}
	}
	for target, stored := range all {
		call := policy.Call{Function: withConstants(t.functions[stored.FunctionID], constants[target]), Columns: stored.Columns, Lost: stored.Lost, ByTags: constants[target] != nil}
		if target == rowFilter {
			rules.Filter = &call
		} else {
			_, isOwn := table.Masks[target]
			call.Inherited = !isOwn && table.ColumnTags[target].isInherited()
			rules.Masks[target] = call
		}
	}
	return rules
}

func (t *tableDetail) columnsOf(version *arrow.Schema) (names []string) {
	if version == nil {
		return t.possibleColumns()
	}
	for _, f := range version.Fields() {
		names = append(names, strings.ToLower(f.Name))
	}
	return names
}

func conflictOver(target string) error {
	what := fmt.Sprintf("masks apply to column %q", target)
	if target == rowFilter {
		what = "row filters apply"
	}
	return fmt.Errorf("two different %s for this reader; whoever manages them must drop one, narrow it, or change the tags", what)
}

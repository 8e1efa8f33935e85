package metastore

import (
	"cmp"
	"reflect"
	"slices"
)

// This file keeps other changes from taking a table or a reader out of a tag policy.

// isUnder reports whether a table would be under the like of a policy, if it were in a schema.
func (n *node) isUnder(p heldPolicy, schema *node) bool {
	moved := *n
	moved.parent = schema
	return slices.ContainsFunc(moved.tagPolicies(), func(other heldPolicy) bool {
		return reflect.DeepEqual(p.tagRule, other.tagRule) && slices.Equal(p.To, other.To) && slices.Equal(p.Except, other.Except)
	})
}

// policiesLeftBehind lists those that a table is under, and might not stay under in another schema.
// That one's own tags and policies are no surety, as whoever moves the table may be able to remove them.
func (n *node) policiesLeftBehind(schema *node) []heldPolicy {
	if n.parent == nil || n.parent.id == schema.id {
		return nil
	}
	bare := &node{}
	if schema.parentID == n.parent.parentID {
		bare.parent = schema.parent
	}
	return slices.DeleteFunc(n.tagPolicies(), func(p heldPolicy) bool { return n.isUnder(p, schema) && n.isUnder(p, bare) })
}

// requireToMove leaves it to the schema's manager, who could drop its policies and unset its tags.
func (tx *txn) requireToMove(n, schema *node) error {
	if n.Table == nil || len(n.policiesLeftBehind(schema)) == 0 || tx.may(Manage, n.parent) {
		return nil
	}
	return tx.refuse("the move would take %s out from under a policy, so it takes MANAGE on %s; ask its owner", n.securable(), n.parent.securable())
}

// bringPoliciesBack gives a dropped table, as its own, the policies that it had through a schema or
// catalog that was dropped with it. Its manager can drop those, so it takes a manager of the old one.
func (tx *txn) bringPoliciesBack(table, schema *node) error {
	for _, p := range table.policiesLeftBehind(schema) {
		from := table.parent
		if p.holder.state != live {
			from = p.holder
		}
		if !tx.may(Manage, from) && !tx.isAdmin() {
			return tx.refuse("%s was under a policy through the dropped %s, so only a manager of that, or the metastore's owner, can bring it back",
				Table(table.recoveryName()), from.securable())
		} else if table.isUnder(p, schema) {
			continue
		}
		for table.policyIndex(p.Name) >= 0 {
			p.Name += "_"
		}
		p.When = nil // it held by the tags of the old parents
		table.addPolicy(p.storedTagPolicy)
	}
	return nil
}

// checkBindsNobodyThrough refuses to drop a group whose members a policy binds through it. A
// policy that was dropped with its object cannot be changed, and binds everyone from then on.
func (tx *txn) checkBindsNobodyThrough(group *principal) error {
	who, err := tx.identify(group.name)
	if err != nil {
		return err
	}
	holders, err := tx.policyHolders(`kind IN ('CATALOG', 'SCHEMA', 'TABLE')`)
	for _, holder := range holders {
		for i, p := range holder.Policies {
			switch {
			case err != nil || !slices.ContainsFunc(p.To, who.is) || slices.Contains(p.To, tx.m.everyoneID):
			case holder.state == live:
				err = tx.attach(holder)
				return cmp.Or(err, inUsef("%s binds the members of %q, and would cease to; replace or drop the policy first, or take the group out of the one that it names",
					holder.policyLabel(p.Name), group.name))
			default:
				holder.Policies[i].To = []string{tx.m.everyoneID}
				err = tx.saveDetail(holder)
			}
		}
	}
	return err
}

// holdsDroppedTable takes a catalog or a schema.
func (tx *txn) holdsDroppedTable(n *node) (bool, error) {
	table, err := tx.first(`state <> 'live' AND state = 'dropped' AND `+twoLevelsBelow+` LIMIT 1`, n.id)
	return table != nil, err
}

const twoLevelsBelow = `(parent_id = $1 OR parent_id IN (SELECT id FROM levee_objects WHERE parent_id = $1))`

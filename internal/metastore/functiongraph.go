package metastore

import (
	"fmt"
	"slices"
	"strings"
)

// A function depends on the functions that it calls and the tables that it reads, and a
// table on the functions of its policies.

const (
	// maxDependencyDepth bounds a chain of those, and maxDependencies all that one object leads to.
	maxDependencyDepth = 32
	maxDependencies    = 500
)

// dependenciesOf gives ids. It takes an object with its parents.
func (tx *txn) dependenciesOf(n *node) (ids []string, err error) {
	if n.Table != nil {
		ids = n.Table.functionIDs()
		for _, p := range n.tagPolicies() {
			ids = append(ids, p.FunctionID)
		}
		return ids, nil
	} else if ids = n.calleeIDs(); n.Names == nil || len(n.Names.Reads) == 0 {
		return ids, nil
	}
	pins, err := tx.pins(`view_id = $1`, n.id)
	for _, p := range pins {
		if p.objectID != "" {
			ids = append(ids, p.objectID)
		}
	}
	return ids, err
}

// checkDependencies refuses to have an object depend on others that lead to a cycle, or too far.
// It names only that object, as the caller may not see the others.
func (tx *txn) checkDependencies(root *node, uses []string) error {
	const open = -1
	heights := map[string]int{root.id: open}
	var visit func(ids []string, depth int) (height int, err error)
	visit = func(ids []string, depth int) (height int, err error) {
		for _, id := range ids {
			below, known := heights[id]
			switch {
			case below == open:
				return 0, Invalidf("%s leads to a cycle: no function may call itself, or read a table whose filter or mask calls it, even by way of others", root.securable())
			case depth+below >= maxDependencyDepth || len(heights) > maxDependencies:
				return 0, Invalidf("%s leads to functions and tables that are nested more than %d deep, or number more than %d", root.securable(), maxDependencyDepth, maxDependencies)
			case !known:
				var next []string
				n, err := tx.byID(id)
				if n != nil && err == nil {
					next, err = tx.dependenciesOf(n)
				}
				if heights[id] = open; err == nil {
					below, err = visit(next, depth+1)
				}
				if heights[id] = below; err != nil {
					return 0, err
				}
			}
			height = max(height, below+1)
		}
		return height, nil
	}
	_, err := visit(uses, 0)
	return err
}

// checkStoredDependencies is checkDependencies for what an object depends on now.
func (tx *txn) checkStoredDependencies(n *node) error {
	uses, err := tx.dependenciesOf(n)
	if err != nil {
		return err
	}
	return tx.checkDependencies(n, uses)
}

// withoutNewCycle refuses a change of a table's tags that puts it under a policy whose function
// leads back to it, since that would close every table that the policy has.
func (tx *txn) withoutNewCycle(table *node, retag func() error) error {
	before := table.tagPolicies()
	if err := retag(); err != nil {
		return err
	}
	var added []string
	for _, p := range table.tagPolicies() {
		if !slices.ContainsFunc(before, func(held heldPolicy) bool { return held.FunctionID == p.FunctionID }) {
			added = append(added, p.FunctionID)
		}
	}
	if err := tx.checkDependencies(table, added); err != nil {
		return fmt.Errorf("with those tags on its columns, %w; keep a mapping table where the policy that reads it does not apply", err)
	}
	return nil
}

// withCallers lists a function and those, in any state, that call it at any depth.
func (tx *txn) withCallers(function *node) ([]*node, error) {
	all := []*node{function}
	for i := 0; i < len(all); i++ {
		callers, err := tx.nodes(`kind = 'FUNCTION' AND detail LIKE $1`, "%"+all[i].id+"%")
		if err != nil {
			return nil, err
		}
		for _, caller := range callers {
			if slices.Contains(caller.calleeIDs(), all[i].id) && !slices.ContainsFunc(all, func(n *node) bool { return n.id == caller.id }) {
				if err := tx.attach(caller); err != nil {
					return nil, err
				}
				all = append(all, caller)
			}
		}
	}
	return all, nil
}

// withCallees adds to the ids of functions those that they call at any depth, each after a caller.
func (tx *txn) withCallees(ids []string) ([]string, error) {
	for i := 0; i < len(ids); i++ {
		n, err := tx.first(withID, ids[i])
		if err != nil {
			return nil, err
		} else if n != nil {
			ids = append(ids, slices.DeleteFunc(n.calleeIDs(), func(id string) bool { return slices.Contains(ids, id) })...)
		}
	}
	return ids, nil
}

// policyUsers lists the tables, schemas and catalogs, in any state, whose policies call a function at any depth.
func (tx *txn) policyUsers(function *node) (users []*node, err error) {
	functions, err := tx.withCallers(function)
	for i := 0; err == nil && i < len(functions); i++ {
		var direct []*node
		direct, err = tx.tablesCalling(functions[i])
		users = append(users, direct...)
	}
	return users, err
}

// requireOverUsers keeps whoever manages a function from changing a policy, a view or a function that
// it could not change itself. mayChange judges each view and function that calls this one at any depth.
func (tx *txn) requireOverUsers(function *node, verb string, mayChange func(caller *node) bool) error {
	if tx.isAdmin() {
		return nil
	}
	functions, err := tx.withCallers(function)
	if err != nil {
		return err
	}
	var users []*node
	for _, f := range functions {
		tables, err := tx.tablesCalling(f)
		if err != nil {
			return err
		}
		views, err := tx.nodes(`id IN (SELECT view_id FROM levee_view_names WHERE name = $1 AND object_id = $2)`, f.fullName(), f.id)
		if err != nil {
			return err
		}
		users = slices.Concat(users, tables, views)
	}
	for _, user := range append(users, functions[1:]...) {
		if err := tx.attach(user); err != nil {
			return err
		}
		which, kind := user.kind.withArticle(), strings.ToLower(string(user.kind))
		if user.state == live && tx.sees(user) {
			which = user.securable().String()
		}
		switch {
		case user.lends() && user.state == live && !mayChange(user):
			return tx.refuse("%s calls %s, so only who may change that %s may %s the function; ask the %[3]s's owner or the metastore's", which, function.securable(), kind, verb)
		case !user.lends() && user.state != staged && user.state != purging && !tx.may(Manage, user):
			return tx.refuse("a row filter or mask of %s calls %s, so it takes MANAGE on that %s to %s the function; ask its owner or the metastore's", which, function.securable(), kind, verb)
		}
	}
	return nil
}

// requireToReplace is for a function that is given another meaning.
func (tx *txn) requireToReplace(function *node) error {
	return tx.requireOverUsers(function, "replace", func(caller *node) bool { return tx.requireReplace(caller) == nil })
}

// requireToRemove is for an object that is dropped or renamed.
func (tx *txn) requireToRemove(n *node, verb string) error {
	if n.kind != KindFunction {
		return nil
	}
	return tx.requireOverUsers(n, verb, func(caller *node) bool { return tx.may(Manage, caller) })
}

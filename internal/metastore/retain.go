package metastore

import (
	"slices"
)

// A dropped table needs its schema and its catalog, whose owners and grants say who
// may manage it, and the functions that its policies call, at any depth. When those are dropped they are
// retained: they give up their names and their storage, and nobody finds them.

// retainOrErase removes an object that is not a table, and holds nothing live.
func (tx *txn) retainOrErase(n *node) error {
	needed, err := tx.isNeeded(n)
	if err != nil {
		return err
	} else if !needed {
		return tx.erase(n)
	}
	n.state, n.path = retained, ""
	return tx.update(n)
}

func (tx *txn) isNeeded(n *node) (bool, error) {
	switch n.kind {
	case KindCatalog, KindSchema:
		child, err := tx.first(`state <> 'live' AND parent_id = $1 LIMIT 1`, n.id)
		return child != nil, err
	case KindFunction:
		// Once retained, it also serves a table that has come back.
		users, err := tx.policyUsers(n)
		for _, user := range users {
			needs := user.state == live && n.state != live || user.Table != nil && user.state != live
			if !needs && user.Table == nil && err == nil {
				needs, err = tx.holdsDroppedTable(user)
			}
			if needs {
				return true, err
			}
		}
		return false, err
	}
	return false, nil
}

// release erases what was retained for a table and is no longer needed, once the
// table is purged or has come back. schemaID is where it was when it was dropped.
func (tx *txn) release(table *node, schemaID string) error {
	schema, err := tx.byID(schemaID)
	if err != nil {
		return err
	}
	functions, err := tx.withCallees(slices.Concat(table.policyFunctionIDs(), schema.functionIDsOver()))
	if err != nil {
		return err
	}
	for _, id := range append(functions, schemaID) {
		n, err := tx.byID(id)
		if err != nil {
			return err
		}
		for ; n != nil && n.state == retained; n = n.parent {
			if needed, err := tx.isNeeded(n); err != nil {
				return err
			} else if needed {
				break
			}
			if err := tx.erase(n); err != nil {
				return err
			}
		}
	}
	return nil
}

// reviveFunctions gives the retained functions of a table's policies their names
// again. One that shared the table's schema follows it into the schema that has
// taken that one's place. One that has no place to go serves the policy unnamed.
func (tx *txn) reviveFunctions(table, newSchema *node) error {
	functions, err := tx.withCallees(table.functionIDsOver())
	if err != nil {
		return err
	}
	for _, id := range functions {
		function, err := tx.byID(id)
		if err != nil {
			return err
		} else if function == nil || function.state != retained {
			continue
		}
		schema := function.parent
		if function.parentID == table.parentID {
			schema = newSchema
		}
		if schema.state != live {
			continue
		}
		rival, err := tx.child(schema, KindFunction, function.name)
		if err == nil && !rival.exists() {
			function.state, function.parentID = live, schema.id
			err = tx.update(function)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

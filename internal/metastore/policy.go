package metastore

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/metastore/policy"
)

// A Policy is a function, and the columns that it is called with. A mask gets
// the masked column first, and then these.
type Policy struct {
	// Function is its full name. It is empty for a caller who may neither see it
	// nor manage the table, and once it is dropped. Nobody can read the table
	// then, until the policy is dropped or set again.
	Function string
	Columns  []string
}

type storedPolicy struct {
	FunctionID string   `json:"functionId"`
	Columns    []string `json:"columns,omitempty"`
	// Lost is as in a policy.Call. It holds until the policy is set again.
	Lost bool `json:"lost,omitempty"`
}

// functionIDs lists the functions of a table's policies.
func (t *tableDetail) functionIDs() (ids []string) {
	if t.RowFilter != nil {
		ids = append(ids, t.RowFilter.FunctionID)
	}
	for mask := range maps.Values(t.Masks) {
		ids = append(ids, mask.FunctionID)
	}
	return ids
}

// policyFunctionIDs lists the functions of the policies that are on an object itself, of either kind.
func (n *node) policyFunctionIDs() (ids []string) {
	if n.Table != nil {
		ids = n.Table.functionIDs()
	}
	for _, p := range n.Policies {
		ids = append(ids, p.FunctionID)
	}
	return ids
}

// functionIDsOver lists the functions of the policies on a table and its parents, whatever its tags.
func (n *node) functionIDsOver() (ids []string) {
	for ; n != nil; n = n.parent {
		ids = append(ids, n.policyFunctionIDs()...)
	}
	return ids
}

// tablesCalling lists the tables, schemas and catalogs, in any state, whose policies call a function.
func (tx *txn) tablesCalling(function *node) ([]*node, error) {
	users, err := tx.nodes(`kind IN ('CATALOG', 'SCHEMA', 'TABLE') AND detail LIKE $1`, "%"+function.id+"%")
	return slices.DeleteFunc(users, func(n *node) bool { return !slices.Contains(n.policyFunctionIDs(), function.id) }), err
}

func (tx *txn) describePolicies(table *node) (filter *Policy, masks map[string]Policy) {
	t := table.Table
	if t.RowFilter != nil {
		filter = &Policy{tx.nameByID(t.RowFilter.FunctionID, table), t.RowFilter.Columns}
	}
	for column, mask := range t.Masks {
		if masks == nil {
			masks = map[string]Policy{}
		}
		masks[column] = Policy{tx.nameByID(mask.FunctionID, table), mask.Columns}
	}
	return filter, masks
}

// SetRowFilter hides the rows of a table for which a function is not true, from
// everyone, owners too. It takes MANAGE and SELECT on the table, and EXECUTE on
// the function.
func (c *Client) SetRowFilter(ctx context.Context, table string, filter Policy) error {
	return c.protect(ctx, "SET ROW FILTER", table, policyChange{filter: &filter})
}

// SetColumnMask shows everyone a function's result in place of a column. It takes
// what SetRowFilter does. The mask covers the columns that are derived from that one, and
// is refused if the table is partitioned, clustered or sorted by any of them.
func (c *Client) SetColumnMask(ctx context.Context, table, column string, mask Policy) error {
	return c.protect(ctx, "SET MASK", table, policyChange{masks: map[string]Policy{column: mask}})
}

// Protect is SetRowFilter, unless filter is nil, and SetColumnMask for each of
// masks, as one change. They must fit the given columns, or for nil the table's.
// So a column can be masked before it is added; until it is, the table cannot be read.
func (c *Client) Protect(ctx context.Context, table string, columns *arrow.Schema, filter *Policy, masks map[string]Policy) error {
	return c.protect(ctx, "SET POLICIES", table, policyChange{columns: columns, filter: filter, masks: masks})
}

// ProtectReplacement is Protect for the columns of a commit that is about to replace a table, to
// which its other policies pass by name. The caller vouches for the new layout.
func ProtectReplacement(ctx context.Context, caller *Client, table string, columns *arrow.Schema, filter *Policy, masks map[string]Policy) error {
	return caller.protect(ctx, "SET POLICIES", table, policyChange{columns, filter, masks, true})
}

type policyChange struct {
	columns   *arrow.Schema // nil for the table's own
	filter    *Policy
	masks     map[string]Policy
	replacing bool
}

func (c *Client) protect(ctx context.Context, action, name string, change policyChange) error {
	n, scope, err := c.openForPolicy(ctx, action, name)
	if err != nil {
		return err
	}
	s, err := c.m.survey(ctx, scope, n, len(change.masks) > 0 && !change.replacing)
	if err != nil && n.isProtected() {
		return fmt.Errorf("catalog: the files of %s cannot be read: %w", n.securable(), kindOf(err))
	} else if err != nil {
		return err
	}
	var details []string
	if f := change.filter; f != nil {
		details = append(details, fmt.Sprintf("%s%q", f.Function, f.Columns))
	}
	for _, column := range slices.Sorted(maps.Keys(change.masks)) {
		details = append(details, fmt.Sprintf("%s %s%q", strings.ToLower(column), change.masks[column].Function, change.masks[column].Columns))
	}
	return c.changePolicies(ctx, action, strings.Join(details, ", "), n, s, func(tx *txn, n *node) error { return tx.setPolicies(n, s, change) })
}

// changePolicies edits a table whose policies have been brought up to a survey, unless that is nil.
func (c *Client) changePolicies(ctx context.Context, action, detail string, surveyed *node, s *survey, edit func(*txn, *node) error) error {
	name := surveyed.fullName()
	return c.alter(ctx, action, detail, Table(name), func(tx *txn, n *node) error {
		if _, err := tx.findTable(name, credentials.Read); err != nil {
			return err
		} else if err := n.catchUp(surveyed, s); err != nil {
			return err
		}
		filter, masks := n.Table.RowFilter, maps.Clone(n.Table.Masks)
		err := edit(tx, n)
		if !reflect.DeepEqual(filter, n.Table.RowFilter) || !maps.EqualFunc(masks, n.Table.Masks, func(a, b storedPolicy) bool { return reflect.DeepEqual(a, b) }) {
			n.Table.Revision++
		}
		return err
	})
}

// catchUp brings a table to the columns of a survey, unless that is nil, which was made of it as it was then.
func (n *node) catchUp(surveyed *node, s *survey) error {
	if n.id != surveyed.id {
		return errOvertaken
	} else if s == nil || s.bound == nil {
		return nil
	}
	moved := s.moved
	if n.Table.Bound.holds(s.bound) {
		moved = nil
	} else if n.Table.followsColumns() && n.Table.Bound != nil && !surveyed.Table.Bound.holds(n.Table.Bound) {
		return errOvertaken // the moves start from other columns
	}
	n.Table, _ = n.Table.rebound(s.bound, moved)
	n.Table.Bound = new(*n.Table.Bound)
	n.Table.Bound.Since = max(n.Table.Bound.Since, s.bound.Version)
	return nil
}

func (tx *txn) setPolicies(table *node, s *survey, change policyChange) error {
	columns := cmp.Or(change.columns, s.columns)
	if change.filter != nil {
		stored, err := tx.checkPolicy(table, columns, "", *change.filter)
		if err != nil {
			return err
		}
		table.Table.RowFilter = &stored
	}
	masked := slices.Sorted(maps.Keys(change.masks))
	for _, column := range masked {
		if column == "" {
			return Invalidf("the mask names no column")
		}
		stored, err := tx.checkPolicy(table, columns, strings.ToLower(column), change.masks[column])
		if err != nil {
			return err
		}
		if table.Table.Masks == nil {
			table.Table.Masks = map[string]storedPolicy{}
		}
		table.Table.Masks[strings.ToLower(column)] = stored
	}
	if change.replacing {
		table.Table.Bound.Next = boundColumns(columns)
	} else if err := s.shape.CheckMasks(s.columns, masked); err != nil {
		return Invalidf("%s cannot have the mask: %v", table.securable(), err)
	}
	return nil
}

// checkPolicy takes the mask of a column, or for "" the row filter.
func (tx *txn) checkPolicy(table *node, columns *arrow.Schema, column string, p Policy) (storedPolicy, error) {
	function, err := tx.find(Function(p.Function), Execute)
	if err != nil {
		return storedPolicy{}, err
	}
	if err := tx.checkDependencies(table, []string{function.id}); err != nil {
		return storedPolicy{}, err
	}
	call := policy.Call{Columns: p.Columns}
	if call.Function, err = tx.compiled(function, false); cmp.Or(err, call.Function.Closed) != nil {
		return storedPolicy{}, cmp.Or(err, call.Function.Closed)
	}
	trial := &policy.Rules{Filter: &call}
	if column != "" {
		trial = &policy.Rules{Masks: map[string]policy.Call{column: call}}
	}
	if _, err := trial.Compile(columns); err != nil {
		return storedPolicy{}, unloggable{Invalidf("%s does not fit %s: %v", function.securable(), table.securable(), err), "the function does not fit the table"}
	}
	return storedPolicy{FunctionID: function.id, Columns: p.Columns}, nil
}

// openForPolicy gives a table and the way to its files, for a caller who may change its policies.
func (c *Client) openForPolicy(ctx context.Context, action, name string) (n *node, _ *credentials.Scope, err error) {
	o, err := c.readObject(ctx, action, Table(name), func(tx *txn) (_ *node, err error) {
		if _, err := tx.find(Table(name), Manage); err != nil {
			return nil, err
		}
		if n, err = tx.findTable(name, credentials.Read); err == nil {
			tx.event.Action = "DESCRIBE" // the change has its own event
		}
		return n, err
	})
	if err != nil {
		return nil, nil, err
	}
	return n, c.definitionScope(o), nil
}

// DropRowFilter removes a table's row filter, if it has one. It takes MANAGE and SELECT.
func (c *Client) DropRowFilter(ctx context.Context, table string) error {
	return c.dropPolicy(ctx, "DROP ROW FILTER", table, "", func(t *tableDetail) { t.RowFilter = nil })
}

// DropColumnMask removes a column's mask, if it has one. It takes MANAGE and SELECT.
func (c *Client) DropColumnMask(ctx context.Context, table, column string) error {
	return c.dropPolicy(ctx, "DROP MASK", table, column, func(t *tableDetail) { delete(t.Masks, strings.ToLower(column)) })
}

func (c *Client) dropPolicy(ctx context.Context, action, name, column string, drop func(*tableDetail)) error {
	n, scope, err := c.openForPolicy(ctx, action, name)
	if err != nil {
		return err
	}
	s, err := c.m.survey(ctx, scope, n, false)
	if err != nil { // a policy can be dropped though the files are out of reach
		s = nil
	}
	return c.changePolicies(ctx, action, column, n, s, func(_ *txn, n *node) error {
		drop(n.Table)
		return nil
	})
}

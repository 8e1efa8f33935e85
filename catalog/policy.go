package catalog

import (
	"context"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/policy"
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
}

func (f FunctionDefinition) compiled() policy.Function {
	compiled := policy.Function{Returns: f.Returns, Body: f.Body}
	for _, p := range f.Parameters {
		compiled.Parameters = append(compiled.Parameters, policy.Parameter{Name: p.Name, Type: p.Type})
	}
	return compiled
}

func (v *view) describePolicies(table *node) (filter *Policy, masks map[string]Policy) {
	t := table.Table
	if t.RowFilter != nil {
		filter = &Policy{v.nameByID(t.RowFilter.FunctionID, table), t.RowFilter.Columns}
	}
	for column, mask := range t.Masks {
		if masks == nil {
			masks = map[string]Policy{}
		}
		masks[column] = Policy{v.nameByID(mask.FunctionID, table), mask.Columns}
	}
	return filter, masks
}

// rulesOf gives a table's policies for the caller, or nil if it has none.
func (v *view) rulesOf(table *node) (*policy.Rules, error) {
	if !table.Table.hasPolicy() {
		return nil, nil
	}
	call := func(stored storedPolicy) (policy.Call, error) {
		function, err := v.byID(stored.FunctionID)
		if err != nil {
			return policy.Call{}, err
		} else if function == nil {
			return policy.Call{}, v.refuse("the function of a row filter or mask of %s has been dropped", table.securable())
		}
		return policy.Call{Function: function.Function.compiled(), Columns: stored.Columns}, nil
	}
	rules := &policy.Rules{User: string(v.me.name), Masks: map[string]policy.Call{}}
	for _, group := range v.me.groups() {
		rules.Groups = append(rules.Groups, string(group))
	}
	if stored := table.Table.RowFilter; stored != nil {
		filter, err := call(*stored)
		if rules.Filter = &filter; err != nil {
			return nil, err
		}
	}
	for column, stored := range table.Table.Masks {
		var err error
		if rules.Masks[column], err = call(stored); err != nil {
			return nil, err
		}
	}
	return rules, nil
}

// SetRowFilter hides the rows of a table for which a function is not true, from
// everyone, owners too. It takes MANAGE and SELECT on the table, and EXECUTE on
// the function.
func (c *Client) SetRowFilter(ctx context.Context, table string, filter Policy) error {
	return c.setPolicy(ctx, "SET ROW FILTER", table, "", filter)
}

// SetColumnMask shows everyone a function's result in place of a column. It takes
// what SetRowFilter does.
func (c *Client) SetColumnMask(ctx context.Context, table, column string, mask Policy) error {
	if column == "" {
		return invalidf("the mask names no column")
	}
	return c.setPolicy(ctx, "SET MASK", table, strings.ToLower(column), mask)
}

// setPolicy sets the mask of a column, or for "" the row filter.
func (c *Client) setPolicy(ctx context.Context, action, name, column string, p Policy) error {
	columns, err := c.columnsForPolicy(ctx, action, name)
	if err != nil {
		return err
	}
	return c.alter(ctx, action, strings.TrimSpace(fmt.Sprintf("%s %s%q", column, p.Function, p.Columns)), Table(name), func(v *view, n *node) error {
		if _, err := v.findTable(name, credentials.Read); err != nil {
			return err
		}
		function, err := v.find(Function(p.Function), Execute)
		if err != nil {
			return err
		}
		stored, call := storedPolicy{function.id, p.Columns}, policy.Call{Function: function.Function.compiled(), Columns: p.Columns}
		trial := &policy.Rules{Filter: &call}
		if column == "" {
			n.Table.RowFilter = &stored
		} else {
			trial = &policy.Rules{Masks: map[string]policy.Call{column: call}}
			if n.Table.Masks == nil {
				n.Table.Masks = map[string]storedPolicy{}
			}
			n.Table.Masks[column] = stored
		}
		if _, err := trial.Compile(columns); err != nil {
			return invalidf("%s does not fit %s: %v", function.securable(), n.securable(), err)
		}
		return nil
	})
}

// columnsForPolicy reads a table's columns for a caller who may set a policy on it.
func (c *Client) columnsForPolicy(ctx context.Context, action, name string) (*arrow.Schema, error) {
	o, err := c.readObject(ctx, action, Table(name), func(v *view) (*node, error) {
		if _, err := v.find(Table(name), Manage); err != nil {
			return nil, err
		}
		n, err := v.findTable(name, credentials.Read)
		if err == nil {
			v.event.Action = "DESCRIBE" // the change has its own event
			_, err = v.m.locationOf(n)
		}
		return n, err
	})
	if err != nil {
		return nil, err
	} else if o.Table.Schema != nil {
		return o.Table.Schema, nil
	}
	table, err := delta.Open(ctx, c.scope(o.Location, func(v *view, req credentials.Request) (permit, error) {
		n, err := v.findTable(name, req.Action)
		if err != nil {
			return permit{}, err
		}
		return v.permitTable(n, req)
	}).ForTable(name), nil)
	if err != nil {
		return nil, err
	}
	snapshot, err := table.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return snapshot.Schema(), nil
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
	return c.alter(ctx, action, column, Table(name), func(v *view, n *node) error {
		_, err := v.findTable(name, credentials.Read)
		if err == nil {
			drop(n.Table)
		}
		return err
	})
}

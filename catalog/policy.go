package catalog

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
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

// rulesOf gives a table's policies for the reader, or nil if it has none.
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
	rules := &policy.Rules{User: string(v.reader.name), Masks: map[string]policy.Call{}}
	for _, group := range v.reader.groups() {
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
	return c.protect(ctx, "SET ROW FILTER", table, nil, &filter, nil)
}

// SetColumnMask shows everyone a function's result in place of a column. It takes
// what SetRowFilter does.
func (c *Client) SetColumnMask(ctx context.Context, table, column string, mask Policy) error {
	return c.protect(ctx, "SET MASK", table, nil, nil, map[string]Policy{column: mask})
}

// Protect is SetRowFilter, unless filter is nil, and SetColumnMask for each of
// masks, as one change. They must fit the given columns, or for nil the table's.
// So a column can be masked before it is added; until it is, the table cannot be read.
func (c *Client) Protect(ctx context.Context, table string, columns *arrow.Schema, filter *Policy, masks map[string]Policy) error {
	return c.protect(ctx, "SET POLICIES", table, columns, filter, masks)
}

func (c *Client) protect(ctx context.Context, action, name string, columns *arrow.Schema, filter *Policy, masks map[string]Policy) (err error) {
	if columns == nil {
		if columns, err = c.columnsForPolicy(ctx, action, name); err != nil {
			return err
		}
	}
	var details []string
	if filter != nil {
		details = append(details, fmt.Sprintf("%s%q", filter.Function, filter.Columns))
	}
	for _, column := range slices.Sorted(maps.Keys(masks)) {
		details = append(details, fmt.Sprintf("%s %s%q", strings.ToLower(column), masks[column].Function, masks[column].Columns))
	}
	return c.alter(ctx, action, strings.Join(details, ", "), Table(name), func(v *view, n *node) error {
		if _, err := v.findTable(name, credentials.Read); err != nil {
			return err
		}
		return v.setPolicies(n, columns, filter, masks)
	})
}

func (v *view) setPolicies(table *node, columns *arrow.Schema, filter *Policy, masks map[string]Policy) error {
	if filter != nil {
		stored, err := v.checkPolicy(table, columns, "", *filter)
		if err != nil {
			return err
		}
		table.Table.RowFilter = &stored
	}
	for _, column := range slices.Sorted(maps.Keys(masks)) {
		if column == "" {
			return invalidf("the mask names no column")
		}
		stored, err := v.checkPolicy(table, columns, strings.ToLower(column), masks[column])
		if err != nil {
			return err
		}
		if table.Table.Masks == nil {
			table.Table.Masks = map[string]storedPolicy{}
		}
		table.Table.Masks[strings.ToLower(column)] = stored
	}
	return nil
}

// checkPolicy takes the mask of a column, or for "" the row filter.
func (v *view) checkPolicy(table *node, columns *arrow.Schema, column string, p Policy) (storedPolicy, error) {
	function, err := v.find(Function(p.Function), Execute)
	if err != nil {
		return storedPolicy{}, err
	}
	call := policy.Call{Function: function.Function.compiled(), Columns: p.Columns}
	trial := &policy.Rules{Filter: &call}
	if column != "" {
		trial = &policy.Rules{Masks: map[string]policy.Call{column: call}}
	}
	if _, err := trial.Compile(columns); err != nil {
		return storedPolicy{}, unloggable{invalidf("%s does not fit %s: %v", function.securable(), table.securable(), err), "the function does not fit the table"}
	}
	return storedPolicy{function.id, p.Columns}, nil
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
	log, err := c.readLog(ctx, o)
	if err != nil {
		return nil, err
	}
	return log.Schema(), nil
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

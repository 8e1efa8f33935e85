package catalog

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/policy"
)

// A Policy is a function, and the columns that it is called with. A mask gets
// the masked column first, and then these.
type Policy struct {
	// Function is its full name, or empty if it has been dropped. Nobody can read
	// the table then, until the policy is dropped or set again.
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

func (v *view) describePolicies(t *tableDetail) (filter *Policy, masks map[string]Policy) {
	if t.RowFilter != nil {
		filter = &Policy{v.nameByID(t.RowFilter.FunctionID), t.RowFilter.Columns}
	}
	for column, mask := range t.Masks {
		if masks == nil {
			masks = map[string]Policy{}
		}
		masks[column] = Policy{v.nameByID(mask.FunctionID), mask.Columns}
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
	columns, err := c.columnsForPolicy(ctx, name)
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
			masks := map[string]storedPolicy{}
			maps.Copy(masks, n.Table.Masks)
			masks[column], n.Table.Masks = stored, masks
		}
		if _, err := trial.Compile(columns); err != nil {
			return invalidf("%s does not fit %s: %v", function.securable(), n.securable(), err)
		}
		return nil
	})
}

// columnsForPolicy reads a table's columns for a caller who may set a policy on it.
func (c *Client) columnsForPolicy(ctx context.Context, name string) (*arrow.Schema, error) {
	o, err := c.readObject(ctx, "DESCRIBE", Table(name), func(v *view) (*node, error) {
		if _, err := v.find(Table(name), Manage); err != nil {
			return nil, err
		}
		return v.findTable(name, credentials.Read)
	})
	if err != nil || o.Table.Schema != nil {
		return orSchema(o), err
	}
	scope := credentials.NewScope(credentials.AuthorizerFunc(func(ctx context.Context, req credentials.Request) (credentials.Grant, error) {
		return c.m.decide(ctx, req, func(v *view) (permit, error) {
			n, err := v.findTable(name, req.Action)
			if err != nil {
				return permit{}, err
			}
			return v.permitTable(n, req)
		})
	}), c.principal, o.Location).ForTable(name)
	table, err := delta.Open(ctx, scope, nil)
	if err != nil {
		return nil, err
	}
	snapshot, err := table.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return snapshot.Schema(), nil
}

func orSchema(o *Object) *arrow.Schema {
	if o == nil {
		return nil
	}
	return o.Table.Schema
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

// A ResolvedTable is a table's files, and the rules under which one principal may see them.
type ResolvedTable struct {
	*Object
	// Scope reaches the files as they are, for as long as the principal has the
	// privileges and the Rules stay the same. So with Rules it must not be handed on.
	Scope *credentials.Scope
	// Rules are the row filter and the masks, or nil.
	Rules *policy.Rules
}

// Resolve finds a table on which a principal may act. It is for package levee,
// which applies the Rules; a Client has no way to the files of such a table.
func (m *Metastore) Resolve(ctx context.Context, principal credentials.Principal, name string, action credentials.Action) (*ResolvedTable, error) {
	r := &ResolvedTable{}
	var err error
	r.Object, err = m.As(principal).readObject(ctx, "RESOLVE", Table(name), func(v *view) (*node, error) {
		v.event.Detail = action.String()
		n, err := v.findTable(name, action)
		if err == nil {
			r.Rules, err = v.rulesOf(n)
		}
		return n, err
	})
	if err != nil {
		return nil, err
	}
	id, rules := r.ID, r.Rules
	r.Scope = credentials.NewScope(credentials.AuthorizerFunc(func(ctx context.Context, req credentials.Request) (credentials.Grant, error) {
		return m.decide(ctx, req, func(v *view) (permit, error) { return v.permitResolved(id, rules, req) })
	}), principal, r.Location).ForTable(r.Name)
	return r, nil
}

// permitResolved follows a table by id, so that a rename does not stop a job.
func (v *view) permitResolved(id string, rules *policy.Rules, req credentials.Request) (permit, error) {
	n, err := v.byID(id)
	if v.event.ObjectID = id; err != nil {
		return permit{}, err
	} else if n == nil || n.state != live {
		return permit{}, v.refuse("%s has been dropped", v.event.Object)
	}
	if err := v.require(n, tablePrivilege(req.Action)); err != nil {
		return permit{}, err
	}
	if rules == nil {
		return v.permitRaw(n, req)
	}
	if now, err := v.rulesOf(n); err != nil {
		return permit{}, err
	} else if now != nil && !reflect.DeepEqual(now, rules) {
		return permit{}, v.refuse("the policies of %s, or the groups that they go by, changed during the operation", n.securable())
	}
	return v.permitTable(n, req)
}

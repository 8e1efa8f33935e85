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

	"github.com/levee/levee/internal/metastore/policy"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// A FunctionDefinition is a SQL expression over parameters.
type FunctionDefinition struct {
	Parameters []Column `json:"parameters,omitempty"`
	// Returns is a type in SQL. It defaults to that of the body.
	Returns string `json:"returns"`
	// Body may use current_user() and is_account_group_member(name), call other functions, and
	// look into tables with subqueries such as EXISTS and IN. Those go by its owner's rights.
	Body string `json:"body"`
	// Catalog and Schema complete the names in Body. They default to the function's own at its
	// creation, and are not kept if Body names no table or function.
	Catalog string `json:"catalog,omitempty"`
	Schema  string `json:"schema,omitempty"`
}

// functionNames are what the names in a function's body stood for when it was stored. A
// function of format 1 has none. Both maps go by the name as it is written.
type functionNames struct {
	// MadeAs is its own full name then.
	MadeAs []string `json:"madeAs"`
	// Calls has ids: a function follows those that it calls as a policy does.
	Calls map[string]string `json:"calls,omitempty"`
	// Reads has names, which are pinned as those in a view are.
	Reads map[string]storedMapping `json:"reads,omitempty"`
}

type storedMapping struct {
	Name string `json:"name"`
	// Columns are those of the table that the body mentions.
	Columns []Column `json:"columns,omitempty"`
}

// lends reports whether a view or a function does anything with its owner's rights.
func (n *node) lends() bool {
	return n.View != nil || n.Names != nil && len(n.Names.Calls)+len(n.Names.Reads) > 0
}

// calleeIDs lists the functions that a function calls itself.
func (n *node) calleeIDs() []string {
	if n.Names == nil {
		return nil
	}
	return slices.Compact(slices.Sorted(maps.Values(n.Names.Calls)))
}

func parametersOf(columns []Column) (parameters []policy.Parameter) {
	for _, c := range columns {
		parameters = append(parameters, policy.Parameter{Name: c.Name, Type: c.Type})
	}
	return parameters
}

// bare is the function without what it uses.
func (d *FunctionDefinition) bare() *policy.Function {
	return &policy.Function{Parameters: parametersOf(d.Parameters), Returns: d.Returns, Body: d.Body}
}

// completeName fills in the catalog and the schema that a name leaves out.
func completeName(parts []string, catalog, schema string) string {
	above := []string{catalog, schema}[:min(max(3-len(parts), 0), 2)]
	return expr.NameKey(append(above, parts...))
}

// CreateFunction stores a function. It takes CREATE FUNCTION on the schema, SELECT on the
// tables that it reads, and EXECUTE on the functions that it calls. To replace one also takes
// MANAGE on each table whose policies call it, and the right to replace each view and
// function that does, at any depth.
func (c *Client) CreateFunction(ctx context.Context, name string, definition FunctionDefinition, opts *CreateOptions) (*Object, error) {
	d := &functionDraft{FunctionDefinition: definition}
	d.prepare(ctx, c, name)
	return c.create(ctx, Function(name), opts, d.define)
}

// A functionDraft is a definition, with what must be found out before the transaction that stores it.
type functionDraft struct {
	FunctionDefinition
	mentions syntax.Names
	tables   map[string]*TableSchema // by full name
	// invalid and unread wait until the caller's privileges have been checked.
	invalid, unread error
}

func (d *functionDraft) prepare(ctx context.Context, c *Client, name string) {
	own, err := Function(name).parts()
	if err != nil {
		return // the transaction refuses it
	}
	var parsed *expr.Function
	if parsed, d.invalid = new(policy.Functions).Parse(d.bare()); d.invalid != nil {
		return
	}
	if d.mentions = parsed.Mentions(); d.mentions.Tables == nil && d.mentions.Functions == nil {
		d.Catalog, d.Schema = "", ""
		return
	}
	d.Catalog, d.Schema, d.tables = cmp.Or(d.Catalog, own[0]), cmp.Or(d.Schema, own[1]), map[string]*TableSchema{}
	for _, written := range d.mentions.Tables {
		if table := completeName(written, d.Catalog, d.Schema); d.tables[table] == nil && d.unread == nil {
			d.tables[table], d.unread = c.TableSchema(ctx, table)
		}
	}
}

func (d *functionDraft) define(tx *txn, n *node) error {
	invalid := func(err error) error {
		if _, inBody := errors.AsType[*syntax.Error](err); inBody {
			err = fmt.Errorf("in the body: %w", err)
		}
		return unloggable{&causedError{Invalidf("%s: %v", n.securable(), err), err}, "its definition is invalid"}
	}
	if d.invalid != nil {
		return invalid(d.invalid)
	}
	was, definition := *n, d.FunctionDefinition
	n.Function, n.Names = &definition, &functionNames{MadeAs: strings.Split(n.fullName(), ".")}
	if err := cmp.Or(d.findTables(tx, n.Names), d.findFunctions(tx, n)); err != nil {
		return err
	}
	if n.Remote = n.lends() && tx.isRemote(); was.Function != nil && n.lends() {
		if err := tx.requireReplace(n); err != nil {
			return err
		}
	}
	uses := n.calleeIDs()
	for _, mapping := range n.Names.Reads {
		table, err := tx.lookUp(Table(mapping.Name))
		if err != nil {
			return err
		}
		uses = append(uses, table.id)
	}
	if err := tx.checkDependencies(n, uses); err != nil {
		return err
	}
	compiled, err := (&functionLoader{tx: tx, draft: n}).load(n)
	if err != nil {
		return err
	}
	returns, err := compiled.Check()
	if err != nil {
		return invalid(err)
	}
	if definition.Returns = cmp.Or(definition.Returns, returns); was.Function == nil {
		return nil
	} else if same, err := tx.meansTheSame(&was, n, uses); same || err != nil {
		return err
	}
	return tx.requireToReplace(n)
}

// meansTheSame reports whether a replacement, which uses some objects, changes no more than comments.
func (tx *txn) meansTheSame(was, now *node, uses []string) (bool, error) {
	if !reflect.DeepEqual(was.Function.bare(), now.Function.bare()) {
		return false, nil
	} else if !was.lends() && !now.lends() {
		now.Names = was.Names
		return true, nil
	}
	used, err := tx.dependenciesOf(was)
	return reflect.DeepEqual(was.Names, now.Names) && was.Remote == now.Remote &&
		!slices.ContainsFunc(uses, func(id string) bool { return !slices.Contains(used, id) }), err
}

func (d *functionDraft) findTables(tx *txn, names *functionNames) error {
	words := map[string]bool{}
	for t := range syntax.Tokens(d.Body) {
		if t.Kind != syntax.StringToken {
			words[strings.ToLower(t.Text)] = true
		}
	}
	for _, written := range d.mentions.Tables {
		mapping := storedMapping{Name: completeName(written, d.Catalog, d.Schema)}
		if _, err := tx.findMapping(mapping.Name); err != nil {
			return err
		} else if d.tables[mapping.Name] == nil {
			return fmt.Errorf("read the columns of %s: %w", Table(mapping.Name), d.unread)
		}
		for _, f := range d.tables[mapping.Name].Schema.Fields() {
			if words[strings.ToLower(f.Name)] {
				mapping.Columns = append(mapping.Columns, Column{Name: f.Name, Type: types.TypeName(f.Type)})
			}
		}
		if names.Reads == nil {
			names.Reads = map[string]storedMapping{}
		}
		names.Reads[expr.NameKey(written)] = mapping
	}
	return nil
}

func (tx *txn) findMapping(name string) (*node, error) {
	n, err := tx.find(Table(name), Select)
	if err == nil && n.kind != KindTable {
		return nil, Invalidf("a function reads only tables, and not %s; name the table behind it", n.securable())
	}
	return n, err
}

func (d *functionDraft) findFunctions(tx *txn, n *node) error {
	for _, written := range d.mentions.Functions {
		name := completeName(written, d.Catalog, d.Schema)
		if name == n.fullName() {
			return Invalidf("%s cannot call itself", n.securable())
		}
		callee, err := tx.find(Function(name), Execute)
		if denied, ok := errors.AsType[*DeniedError](err); len(written) == 1 && (ok && denied.Hidden || errors.Is(err, ErrNotFound)) {
			continue // more likely a built-in function that is misspelt, as the binder will say
		} else if err != nil {
			return err
		}
		if n.Names.Calls == nil {
			n.Names.Calls = map[string]string{}
		}
		n.Names.Calls[expr.NameKey(written)] = callee.id
	}
	return nil
}

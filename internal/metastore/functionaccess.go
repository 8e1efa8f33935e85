package metastore

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/metastore/policy"
)

// A function reads tables and calls functions with its owner's rights, as a view does.

// compiled gives a function with all that it uses. One that cannot be evaluated is Closed.
// A policy's may use functions that are retained without a name.
func (tx *txn) compiled(function *node, ofPolicy bool) (policy.Function, error) {
	if !function.lends() {
		return *function.withoutUses(), nil
	}
	l, err := &functionLoader{tx: tx, ofPolicy: ofPolicy, failedIn: function}, tx.checkStoredDependencies(function)
	if err == nil {
		var loaded *policy.Function
		if loaded, err = l.load(function); err == nil {
			return *loaded, nil
		}
	}
	if !isRefusal(err) {
		return policy.Function{}, err
	}
	defer tx.actAs(tx.reader)()
	switch {
	case tx.knowsAllOf(l.failedIn):
		err = tx.refuse("%v", ownersRefusal(l.failedIn, err)) // not ErrNotFound, which would be taken for the function's
	case ofPolicy:
		err = tx.refuse("its function needs something that is missing or out of its owner's reach, so the table is closed; ask whoever manages the table")
	default:
		err = tx.refuseForOwner(function.securable(), tx.nameOf(function.ownerID))
	}
	return policy.Function{ID: function.id, Closed: err}, nil
}

// actAs has another's privileges count, until the result is called.
func (tx *txn) actAs(who *identity) (restore func()) {
	was := tx.me
	tx.me = who
	return func() { tx.me = was }
}

func (n *node) withoutUses() *policy.Function {
	f := n.Function.bare()
	if f.ID = n.id; n.Names != nil {
		f.MadeAs = n.Names.MadeAs
	}
	return f
}

// A functionLoader checks the rights of each owner. What it loads must have passed checkDependencies.
type functionLoader struct {
	tx       *txn
	ofPolicy bool
	// draft is being stored, so it has no pins, and its maker's rights count.
	draft    *node
	loaded   map[string]*policy.Function
	failedIn *node
}

func (l *functionLoader) load(n *node) (f *policy.Function, err error) {
	if f = l.loaded[n.id]; f != nil {
		return f, nil
	} else if l.loaded == nil {
		l.loaded = map[string]*policy.Function{}
	}
	f = n.withoutUses()
	if l.loaded[n.id] = f; !n.lends() {
		return f, nil
	}
	tx := l.tx
	if n != l.draft {
		owner, err := tx.ownerOf(n)
		if err != nil {
			return nil, err
		}
		defer tx.actAs(owner)()
	}
	f.Calls, f.Reads = map[string]*policy.Function{}, map[string]policy.Mapping{}
	for _, written := range slices.Sorted(maps.Keys(n.Names.Reads)) {
		l.failedIn = n
		if err := l.loadMapping(n, f, written); err != nil {
			return nil, err
		}
	}
	for _, written := range slices.Sorted(maps.Keys(n.Names.Calls)) {
		l.failedIn = n
		if err := l.loadCallee(n, f, written); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// borrows is false for a policy, whose errors are withheld from everyone.
func (l *functionLoader) borrows(n *node) bool { return !l.ofPolicy && l.tx.borrows(n) }

func (l *functionLoader) loadMapping(in *node, f *policy.Function, written string) error {
	tx, stored := l.tx, in.Names.Reads[written]
	table, err := tx.findMapping(stored.Name)
	if err == nil && in != l.draft {
		err = tx.checkPin(in.id, in.kind, table)
	}
	if err != nil {
		return err
	}
	f.Name, f.Owner, f.Borrowed = in.fullName(), string(tx.nameOf(in.ownerID)), f.Borrowed || l.borrows(table)
	f.Reads[written] = policy.Mapping{Name: strings.Split(stored.Name, "."), Columns: parametersOf(stored.Columns), Protected: table.isProtected()}
	return nil
}

func (l *functionLoader) loadCallee(in *node, f *policy.Function, written string) error {
	tx := l.tx
	callee, err := tx.byID(in.Names.Calls[written])
	if err != nil {
		return err
	} else if callee == nil || callee.state != live && !l.ofPolicy {
		return tx.refuse("the function that it calls as %.300q has been dropped; replace it to call another", written)
	} else if err := tx.require(callee, Execute); err != nil {
		return err
	} else if l.draft != nil { // the maker is told no more of a function that is closed than any other caller
		compiled, err := tx.compiled(callee, false)
		if f.Calls[written] = &compiled; err != nil {
			return err
		}
		return compiled.Closed
	}
	if f.Calls[written], err = l.load(callee); err == nil {
		f.Borrowed = f.Borrowed || f.Calls[written].Borrowed || l.borrows(callee)
	}
	return err
}

// ResolveFunction finds a function that may be called.
func ResolveFunction(ctx context.Context, reader *Client, views []*Object, name string) (*policy.Function, error) {
	var f policy.Function
	_, err := reader.within(views).readObject(ctx, "EXECUTE", Function(name), func(tx *txn) (*node, error) {
		n, err := tx.find(Function(name), Execute)
		if err == nil {
			err = tx.checkPinned(views, n)
		}
		if err == nil {
			f, err = tx.compiled(n, false)
		}
		if err != nil {
			return nil, err
		}
		return n, f.Closed
	})
	return orNil(&f, err)
}

// ResolveMapping is ResolveTable for one of the Reads of a function that the reader has been
// given, by ResolveFunction or in a table's Rules. No error of it is fit for the reader.
func ResolveMapping(ctx context.Context, reader *Client, f *policy.Function, table policy.Mapping) (*Resolved, error) {
	name := strings.Join(table.Name, ".")
	through := []*Object{{Securable: Function(f.Name), ID: f.ID, Owner: credentials.Principal(f.Owner), Function: &FunctionDefinition{Body: f.Body}}}
	return reader.within(through).resolve(ctx, name, credentials.Read, func(tx *txn) (*node, error) {
		n, err := tx.findMapping(name)
		if err == nil {
			err = tx.checkPinned(through, n)
		}
		return n, err
	})
}

package metastore

import (
	"cmp"
	"context"
	"strings"

	"github.com/levee/levee/credentials"
)

// CreateOptions adjust the making of an object. The caller becomes its owner.
type CreateOptions struct {
	Comment string
	// IfNotExists leaves an object of that name as it is. The result is then that
	// object, or nil if the caller may not see it.
	IfNotExists bool
	// OrReplace gives a view or function of that name the new definition, and
	// keeps its id, owner and grants. It takes MANAGE.
	OrReplace bool
	// ManagedLocation is where a catalog or schema keeps its managed tables: a
	// path in an external location on which the caller has CREATE MANAGED STORAGE.
	ManagedLocation string
	// ReadOnly makes an external location or a credential refuse all writes.
	ReadOnly bool
}

func (o CreateOptions) check(kind Kind) error {
	_, container := usePrivilege[kind]
	for name, misplaced := range map[string]bool{
		"OrReplace":       o.OrReplace && (o.IfNotExists || kind != KindView && kind != KindFunction),
		"ManagedLocation": o.ManagedLocation != "" && !container,
		"ReadOnly":        o.ReadOnly && kind != KindLocation && kind != KindCredential,
	} {
		if misplaced {
			return Invalidf("the option %s does not apply to this %s", name, strings.ToLower(string(kind)))
		}
	}
	return nil
}

// reservedNames are those under which SQL shows the metastore itself.
var reservedNames = map[Kind]string{KindCatalog: "system", KindSchema: "information_schema"}

// placeFor checks that the caller may create an object, and returns what has its
// name now, which may be nothing.
func (tx *txn) placeFor(s Securable) (*node, error) {
	n, err := tx.lookUp(s)
	if err != nil {
		return nil, err
	} else if reservedNames[n.kind] == n.name {
		return nil, Invalidf("the name %s is reserved: no %s can have it", n.name, strings.ToLower(string(n.kind)))
	}
	return n, tx.require(n.parent, createPrivilege[s.Kind])
}

// keepExisting answers the creation of an object whose name n has.
func (tx *txn) keepExisting(n *node, ifNotExists bool) (*node, error) {
	if !ifNotExists {
		return nil, exists(Securable{n.kind.namespace(), n.fullName()})
	}
	if tx.event.Detail = "it exists"; !tx.sees(n) {
		return nil, nil
	}
	return n, nil
}

// create makes an object that define completes.
func (c *Client) create(ctx context.Context, s Securable, given *CreateOptions, define func(*txn, *node) error) (*Object, error) {
	opts := *cmp.Or(given, &CreateOptions{})
	return c.changeObject(ctx, "CREATE", s, func(tx *txn) (*node, error) {
		if err := opts.check(s.Kind); err != nil {
			return nil, err
		}
		n, err := tx.placeFor(s)
		save := tx.insert
		switch {
		case err != nil:
			return nil, err
		case !n.exists():
			n = tx.newNode(s.Kind, n.parent, n.name)
		case opts.OrReplace && n.kind == s.Kind:
			if err := tx.requireReplace(n); err != nil {
				return nil, err
			}
			tx.event.Action, save = "REPLACE", tx.update
		default:
			return tx.keepExisting(n, opts.IfNotExists)
		}
		n.Comment, n.ReadOnly = opts.Comment, opts.ReadOnly
		if opts.ManagedLocation != "" {
			err = tx.claimManagedStorage(n, opts.ManagedLocation)
		} else if define != nil {
			err = define(tx, n)
		}
		if err != nil {
			return nil, err
		}
		if err := save(n); err != nil || n.kind != KindView && n.kind != KindFunction {
			return n, err
		}
		if err := tx.pinNames(n, func(*node) (bool, error) { return true, nil }); err != nil || n.kind != KindView {
			return n, err
		}
		return n, tx.recordReads(n)
	})
}

// requireReplace keeps a holder of MANAGE from putting a query of its own under
// the rights of a view's or a function's owner.
func (tx *txn) requireReplace(n *node) error {
	if err := tx.require(n, Manage); err != nil || !n.lends() || tx.me.is(n.ownerID) || tx.isAdmin() {
		return err
	}
	return tx.refuse("only its owner may replace %s, which runs with the owner's rights", n.securable())
}

// CreateCatalog makes a catalog. It takes CREATE CATALOG on the metastore.
func (c *Client) CreateCatalog(ctx context.Context, name string, opts *CreateOptions) (*Object, error) {
	return c.create(ctx, Catalog(name), opts, nil)
}

// CreateSchema makes a schema. It takes USE CATALOG and CREATE SCHEMA.
func (c *Client) CreateSchema(ctx context.Context, name string, opts *CreateOptions) (*Object, error) {
	return c.create(ctx, Schema(name), opts, nil)
}

// CreateView stores a view. It takes CREATE TABLE on the schema, and SELECT on
// what the view reads. Package query reads it, with the rights of its owner.
func (c *Client) CreateView(ctx context.Context, name string, definition ViewDefinition, opts *CreateOptions) (*Object, error) {
	return c.create(ctx, View(name), opts, func(tx *txn, n *node) error {
		if strings.TrimSpace(definition.SQL) == "" {
			return Invalidf("%s has no query", n.securable())
		}
		if _, _, err := ViewSchemas(&definition); err != nil {
			return err
		}
		for _, table := range definition.Reads {
			if _, err := tx.find(Table(table), Select); err != nil {
				return err
			}
		}
		for _, function := range definition.Calls {
			if _, err := tx.find(Function(function), Execute); err != nil {
				return err
			}
		}
		definition.Catalog, definition.Schema = cmp.Or(definition.Catalog, n.parent.parent.name), cmp.Or(definition.Schema, n.parent.name)
		n.View, n.Remote, n.Callees = &definition, tx.isRemote(), nil
		return nil
	})
}

// CreateCredential stores a storage credential. It takes CREATE STORAGE
// CREDENTIAL on the metastore. A remote caller may store none: a credential holds no
// secret, so every one lends something of the process's own.
func (c *Client) CreateCredential(ctx context.Context, name string, credential credentials.StorageCredential, opts *CreateOptions) (*Object, error) {
	return c.create(ctx, Credential(name), opts, func(tx *txn, n *node) error {
		if err := tx.requireEmbedded("register a storage credential"); err != nil {
			return err
		}
		if err := credential.Check(c.m.opts.Providers...); err != nil {
			return Invalidf("%v", err)
		}
		n.Credential = &credential
		return nil
	})
}

// CreateLocation makes an external location: a path or URL, and the named
// credential that reaches it. It takes CREATE EXTERNAL LOCATION on the metastore
// and on the credential. No two locations overlap. A remote caller can use a LOCAL
// credential only if it has a [credentials.RootOption].
func (c *Client) CreateLocation(ctx context.Context, name, path, credential string, opts *CreateOptions) (*Object, error) {
	return c.create(ctx, Location(name), opts, func(tx *txn, n *node) error {
		loc, err := tx.locate(path)
		if err != nil {
			return err
		}
		with, err := tx.find(Credential(credential), CreateExternalLocation)
		if err != nil {
			return err
		}
		if err := tx.checkExtends(with, loc); err != nil {
			return err
		}
		n.CredentialID, n.path = with.id, pathKey(loc)
		return tx.checkFree(n, loc)
	})
}

package metastore

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/metastore/db"
)

// A PrincipalKind is a kind of principal.
type PrincipalKind string

// The kinds of principals. They share one space of names, which ignore case.
const (
	User             PrincipalKind = "USER"
	ServicePrincipal PrincipalKind = "SERVICE PRINCIPAL"
	Group            PrincipalKind = "GROUP"
)

// A Principal describes a user, a service principal or a group.
type Principal struct {
	ID        string
	Name      credentials.Principal
	Kind      PrincipalKind
	CreatedAt time.Time
}

type principal struct {
	id      string
	name    credentials.Principal
	kind    PrincipalKind
	created int64
}

const selectPrincipals = `SELECT id, name, kind, created_at FROM levee_principals WHERE `

func (p *principal) fields() []any { return []any{&p.id, &p.name, &p.kind, &p.created} }

func (p principal) public() Principal {
	return Principal{p.id, p.name, p.kind, time.UnixMilli(p.created).UTC()}
}

func nameKey(name credentials.Principal) string { return strings.ToLower(string(name)) }

func principalKey(column, value string) string { return "principal " + column + " " + value }

func (tx *txn) principalWhere(column, value string) (*principal, error) {
	return remember(tx, principalKey(column, value), func() (*principal, error) {
		p := &principal{}
		if found, err := tx.One(selectPrincipals+column+` = $1`, []any{value}, p.fields()...); !found {
			return nil, err
		}
		return p, nil
	})
}

// principalNamed returns nil if there is none.
func (tx *txn) principalNamed(name credentials.Principal) (*principal, error) {
	if !isPlainText(string(name)) {
		return nil, nil
	}
	return tx.principalWhere("name_key", nameKey(name))
}

func (tx *txn) findPrincipal(name credentials.Principal) (*principal, error) {
	p, err := tx.principalNamed(name)
	if err == nil && p == nil {
		err = notFound(fmt.Sprintf("the principal %q", name))
	}
	return p, err
}

// nameOf serves for an id that a foreign key guarantees.
func (tx *txn) nameOf(id string) credentials.Principal {
	p, err := tx.principalWhere("id", id)
	if p == nil {
		if tx.err == nil {
			tx.err = fmt.Errorf("read principal %s: %w", id, err)
		}
		return ""
	}
	return p.name
}

func (tx *txn) insertPrincipal(name credentials.Principal, kind PrincipalKind) (*principal, error) {
	p := &principal{uuid.NewString(), name, kind, time.Now().UnixMilli()}
	return p, tx.Exec(`INSERT INTO levee_principals (id, name_key, name, kind, created_at) VALUES ($1, $2, $3, $4, $5)`,
		p.id, nameKey(name), string(name), string(kind), p.created)
}

// changePrincipals runs what only the metastore's owner may do.
func (c *Client) changePrincipals(ctx context.Context, action, detail string, do func(*txn) error) error {
	return c.change(ctx, action, TheMetastore(), func(tx *txn) error {
		tx.event.Detail = detail
		if err := tx.requireAdmin("manage principals"); err != nil {
			return err
		}
		return do(tx)
	})
}

// CreatePrincipal makes a user, service principal or group. Only the metastore's
// owner may manage principals.
func (c *Client) CreatePrincipal(ctx context.Context, kind PrincipalKind, name credentials.Principal) error {
	return c.changePrincipals(ctx, "CREATE "+string(kind), string(name), func(tx *txn) error {
		if text := string(name); text == "" || text != strings.TrimSpace(text) || !isPlainText(text) || utf8.RuneCountInString(text) > maxNameLength {
			return Invalidf("%.300q is not a principal's name: it has 1 to %d printable characters, and no space at either end", name, maxNameLength)
		}
		if kind != User && kind != ServicePrincipal && kind != Group {
			return Invalidf("%q is not a kind of principal", kind)
		}
		taken, err := tx.principalNamed(name)
		if err != nil {
			return err
		} else if taken != nil {
			return exists(fmt.Sprintf("the %s %q", strings.ToLower(string(taken.kind)), taken.name))
		}
		_, err = tx.insertPrincipal(name, kind)
		return err
	})
}

// DropPrincipal removes a principal, with its grants, memberships and tokens. It
// fails with ErrInUse while the principal owns an object.
func (c *Client) DropPrincipal(ctx context.Context, kind PrincipalKind, name credentials.Principal) error {
	return c.changePrincipals(ctx, "DROP "+string(kind), string(name), func(tx *txn) error {
		p, err := tx.findPrincipal(name)
		switch {
		case err != nil:
			return err
		case p.kind != kind:
			return Invalidf("%q is a %s", p.name, strings.ToLower(string(p.kind)))
		case slices.Contains([]credentials.Principal{Admin, Admins, AccountUsers}, p.name):
			return Invalidf("%q is built in, and cannot be dropped", p.name)
		}
		owned, err := tx.first(`owner_id = $1 AND state = 'live' LIMIT 1`, p.id)
		if err != nil {
			return err
		} else if owned != nil {
			if err := tx.attach(owned); err != nil {
				return err
			}
			return inUsef("%q owns %s; give that another owner first", p.name, owned.securable())
		}
		if kind == Group {
			if err := tx.checkBindsNobodyThrough(p); err != nil {
				return err
			}
		}
		// Its dropped tables pass to the metastore's owner.
		if err := tx.Exec(`UPDATE levee_objects SET owner_id = (SELECT owner_id FROM levee_objects WHERE id = $2) WHERE owner_id = $1`, p.id, tx.m.id); err != nil {
			return err
		}
		if err := tx.Exec(`DELETE FROM levee_principals WHERE id = $1`, p.id); err != nil {
			return err
		}
		return tx.checkSomeoneIsAdmin()
	})
}

// FindPrincipal describes a principal to anyone who knows its name, as a grant to it would.
func FindPrincipal(ctx context.Context, caller *Client, name credentials.Principal) (found Principal, err error) {
	err = caller.read(ctx, "DESCRIBE PRINCIPAL", TheMetastore(), func(tx *txn) error {
		tx.event.Detail = string(name)
		p, err := tx.findPrincipal(name)
		if err == nil {
			found = p.public()
		}
		return err
	})
	return found, err
}

// Principals lists principals by name: all for the metastore's owner, and for others
// themselves and their groups.
func (c *Client) Principals(ctx context.Context, opts *PageOptions) (page *Page[Principal], err error) {
	err = c.read(ctx, "LIST PRINCIPALS", TheMetastore(), func(tx *txn) error {
		size, after, err := opts.bounds()
		if err != nil {
			return err
		}
		query, args := selectPrincipals+`name_key > $1`, []any{after, size + 1}
		if !tx.isAdmin() {
			among, ids := tx.Among("$3", tx.me.all)
			query, args = query+` AND id `+among, append(args, ids)
		}
		all, err := db.All(tx.Tx, (*principal).fields, query+` ORDER BY name_key LIMIT $2`, args...)
		page = pageOf(all, size, func(p principal) string { return nameKey(p.name) }, principal.public)
		return err
	})
	return orNil(page, err)
}

func orNil[T any](value *T, err error) (*T, error) {
	if err != nil {
		return nil, err
	}
	return value, nil
}

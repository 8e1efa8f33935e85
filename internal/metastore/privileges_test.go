package metastore

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/metastore/db"
)

type held struct {
	privilege Privilege
	on        Securable
}

// gives reports whether holding h is a way to hold other.
func (h held) gives(other held) bool {
	return (h.on == other.on || strings.HasPrefix(other.on.Name, h.on.Name+".")) &&
		(h.privilege == other.privilege || h.privilege == AllPrivileges && other.privilege != Manage)
}

var (
	theCatalog, theSchema, theTable, theFiles = Catalog("c"), Schema("c.s"), Table("c.s.t"), Table("c.s.e")
	theView, theFilter, theMask               = View("c.s.v"), Function("c.s.f"), Function("c.s.m")
	theCredential, theLocation                = Credential("disk"), Location("data")
)

func inSchema(more ...held) []held {
	return append([]held{{UseCatalog, theCatalog}, {UseSchema, theSchema}}, more...)
}

type operation struct {
	// needs is nil for what only the metastore's owner may do.
	needs []held
	run   func(l *lake, c *Client) error
}

func operations() map[string]operation {
	const read, write = credentials.Read, credentials.Write
	creates, manages := held{CreateTable, theSchema}, held{Manage, theTable}
	selects, modifies := held{Select, theTable}, held{Modify, theTable}
	named := func(l *lake, c *Client, action credentials.Action) error {
		return errOf(must1(c.Path(l.path("free"), &PathOptions{Credential: "disk"})).Begin(l.ctx, action))
	}
	ops := map[string]operation{
		"create catalog": {[]held{{CreateCatalog, TheMetastore()}}, func(l *lake, c *Client) error { return errOf(c.CreateCatalog(l.ctx, "n", nil)) }},
		"create catalog with storage": {[]held{{CreateCatalog, TheMetastore()}, {CreateManagedStorage, theLocation}}, func(l *lake, c *Client) error {
			return errOf(c.CreateCatalog(l.ctx, "n", &CreateOptions{ManagedLocation: l.path("data/n")}))
		}},
		"create schema": {[]held{{UseCatalog, theCatalog}, {CreateSchema, theCatalog}}, func(l *lake, c *Client) error { return errOf(c.CreateSchema(l.ctx, "c.n", nil)) }},
		"create credential": {[]held{{CreateStorageCredential, TheMetastore()}}, func(l *lake, c *Client) error {
			return errOf(c.CreateCredential(l.ctx, "n", localDisk, nil))
		}},
		"create location": {[]held{{CreateExternalLocation, TheMetastore()}, {CreateExternalLocation, theCredential}}, func(l *lake, c *Client) error {
			return errOf(c.CreateLocation(l.ctx, "n", l.path("n"), "disk", nil))
		}},
		"create managed table":  {inSchema(creates), func(l *lake, c *Client) error { return errOf(l.create(c, "c.s.n", "")) }},
		"create external table": {inSchema(creates, held{CreateExternalTable, theLocation}), func(l *lake, c *Client) error { return errOf(l.create(c, "c.s.n", "data/n")) }},
		"create table with a credential": {inSchema(creates, held{CreateExternalTable, theCredential}), func(l *lake, c *Client) error {
			return errOf(c.CreateTable(l.ctx, "c.s.n", TableDefinition{Schema: idColumn, Location: l.path("loose"), Credential: "disk"}))
		}},
		"create view": {inSchema(creates, selects), func(l *lake, c *Client) error {
			return errOf(c.CreateView(l.ctx, "c.s.n", ViewDefinition{SQL: "SELECT * FROM c.s.t", Reads: []string{"c.s.t"}}, nil))
		}},
		"create function": {inSchema(held{CreateFunction, theSchema}), func(l *lake, c *Client) error { return errOf(c.CreateFunction(l.ctx, "c.s.n", isOne, nil)) }},
		"replace function": {inSchema(held{CreateFunction, theSchema}, held{Manage, theFilter}), func(l *lake, c *Client) error {
			return errOf(c.CreateFunction(l.ctx, "c.s.f", isOne, &CreateOptions{OrReplace: true}))
		}},
		"replace another's view": {nil, func(l *lake, c *Client) error {
			return errOf(c.CreateView(l.ctx, "c.s.v", ViewDefinition{SQL: "SELECT 2"}, &CreateOptions{OrReplace: true}))
		}},
		"read table":              {inSchema(selects), func(l *lake, c *Client) error { return l.use(c, read, "c.s.t") }},
		"write table":             {inSchema(selects, modifies), func(l *lake, c *Client) error { return l.use(c, write, "c.s.t") }},
		"read view":               {inSchema(held{Select, theView}), func(l *lake, c *Client) error { return c.Check(l.ctx, Select, theView) }},
		"call function":           {inSchema(held{Execute, theFilter}), func(l *lake, c *Client) error { return c.Check(l.ctx, Execute, theFilter) }},
		"read path":               {[]held{{ReadFiles, theLocation}}, func(l *lake, c *Client) error { return l.reach(c, read, l.path("data/x")) }},
		"write path":              {[]held{{ReadFiles, theLocation}, {WriteFiles, theLocation}}, func(l *lake, c *Client) error { return l.reach(c, write, l.path("data/x")) }},
		"read with a credential":  {[]held{{ReadFiles, theCredential}}, func(l *lake, c *Client) error { return named(l, c, read) }},
		"write with a credential": {[]held{{ReadFiles, theCredential}, {WriteFiles, theCredential}}, func(l *lake, c *Client) error { return named(l, c, write) }},
		"read a table's path":     {inSchema(held{Select, theFiles}), func(l *lake, c *Client) error { return l.reach(c, read, l.path("data/e/x")) }},
		"write a table's path":    {inSchema(held{Select, theFiles}, held{Modify, theFiles}), func(l *lake, c *Client) error { return l.reach(c, write, l.path("data/e")) }},
		"read an uncovered path":  {nil, func(l *lake, c *Client) error { return l.reach(c, read, l.path("free")) }},
		"set filter": {inSchema(manages, selects, held{Execute, theFilter}), func(l *lake, c *Client) error {
			return c.SetRowFilter(l.ctx, "c.s.t", Policy{"c.s.f", []string{"id"}})
		}},
		"set mask": {inSchema(manages, selects, held{Execute, theMask}), func(l *lake, c *Client) error {
			return c.SetColumnMask(l.ctx, "c.s.t", "ID", Policy{Function: "c.s.m"})
		}},
		"drop filter":         {inSchema(manages, selects), func(l *lake, c *Client) error { return c.DropRowFilter(l.ctx, "c.s.t") }},
		"drop mask":           {inSchema(manages, selects), func(l *lake, c *Client) error { return c.DropColumnMask(l.ctx, "c.s.t", "id") }},
		"rename table":        {inSchema(manages, creates), func(l *lake, c *Client) error { return c.Rename(l.ctx, theTable, "c.s.n") }},
		"rename catalog":      {[]held{{Manage, theCatalog}, {CreateCatalog, TheMetastore()}}, func(l *lake, c *Client) error { return c.Rename(l.ctx, theCatalog, "n") }},
		"set read-only":       {[]held{{Manage, theLocation}}, func(l *lake, c *Client) error { return c.SetReadOnly(l.ctx, theLocation, false) }},
		"set recovery period": {inSchema(held{Manage, theSchema}), func(l *lake, c *Client) error { return c.SetRecoveryPeriod(l.ctx, theSchema, 0) }},
		"explain for another": {inSchema(manages), func(l *lake, c *Client) error { return errOf(c.Explain(l.ctx, "bob", Select, theTable)) }},
		"grant external use":  {nil, func(l *lake, c *Client) error { return c.Grant(l.ctx, theSchema, "bob", ExternalUseSchema) }},
		"grant on metastore":  {nil, func(l *lake, c *Client) error { return c.Grant(l.ctx, TheMetastore(), "bob", CreateCatalog) }},
		"give a view away":    {nil, func(l *lake, c *Client) error { return c.SetOwner(l.ctx, theView, "bob") }},
		"purge":               {nil, func(l *lake, c *Client) error { return errOf(c.Purge(l.ctx)) }},
		"create principal":    {nil, func(l *lake, c *Client) error { return c.CreatePrincipal(l.ctx, Group, "n") }},
		"drop principal":      {nil, func(l *lake, c *Client) error { return c.DropPrincipal(l.ctx, User, "leaver") }},
		"add member":          {nil, func(l *lake, c *Client) error { return c.AddMember(l.ctx, Admins, "bob") }},
		"remove member":       {nil, func(l *lake, c *Client) error { return c.RemoveMember(l.ctx, Admins, "bob") }},
		"list members":        {nil, func(l *lake, c *Client) error { return errOf(c.Members(l.ctx, Admins)) }},
		"another's groups":    {nil, func(l *lake, c *Client) error { return errOf(c.Groups(l.ctx, "bob")) }},
		"undrop": {inSchema(creates, held{Manage, Table("c.s.gone")}), func(l *lake, c *Client) error {
			_, err := c.Undrop(l.ctx, "c.s.gone", nil)
			if errors.Is(err, ErrNotFound) { // a dropped table is hidden from whoever may not manage it
				return &DeniedError{Privilege: Manage}
			}
			return err
		}},
	}
	for _, on := range []Securable{theCatalog, theSchema, theTable, theView, theFilter, theCredential, theLocation} {
		needs := []held{{Manage, on}}
		if strings.Contains(on.Name, ".") {
			needs = inSchema(needs...)
		}
		ops["grant on "+on.String()] = operation{needs, func(l *lake, c *Client) error { return c.Grant(l.ctx, on, "bob", AllPrivileges) }}
		ops["revoke on "+on.String()] = operation{needs, func(l *lake, c *Client) error { return c.Revoke(l.ctx, on, "bob", AllPrivileges) }}
		ops["take "+on.String()] = operation{needs, func(l *lake, c *Client) error { return c.SetOwner(l.ctx, on, c.principal) }}
		ops["drop "+on.String()] = operation{needs, func(l *lake, c *Client) error { return c.Drop(l.ctx, on, &DropOptions{Cascade: true, Force: true}) }}
		if on != theTable { // where MODIFY does too
			ops["comment on "+on.String()] = operation{needs, func(l *lake, c *Client) error { return c.SetComment(l.ctx, on, "text") }}
		}
	}
	return ops
}

// Each operation is refused to a principal who holds every privilege on every
// object, bar one that it needs. It is allowed to one who holds just those.
func TestEveryOperationAgainstEveryPrivilege(t *testing.T) {
	eachLake(t, func(l *lake) {
		l.table("c.s.t", "")
		l.table("c.s.e", "data/e")
		ids := map[Securable]string{Table("c.s.gone"): l.table("c.s.gone", "").ID}
		must(l, l.admin.Drop(l.ctx, Table("c.s.gone"), nil), l.admin.CreatePrincipal(l.ctx, User, "leaver"),
			errOf(l.admin.CreateView(l.ctx, "c.s.v", ViewDefinition{SQL: "SELECT 1"}, nil)),
			errOf(l.admin.CreateFunction(l.ctx, "c.s.f", isOne, nil)), errOf(l.admin.CreateFunction(l.ctx, "c.s.m", zero, nil)))
		for _, on := range []Securable{TheMetastore(), theCatalog, theSchema, theTable, theFiles, theView, theFilter, theMask, theCredential, theLocation} {
			ids[on] = must1(l.admin.Get(l.ctx, on)).ID
		}
		var everything []held
		for on := range ids {
			for _, p := range on.Kind.Privileges() {
				everything = append(everything, held{p, on})
			}
		}
		l.exec(`CREATE TABLE saved_objects AS SELECT * FROM levee_objects`)
		l.exec(`CREATE TABLE saved_members AS SELECT * FROM levee_members`)
		for name, op := range operations() {
			for _, missing := range op.needs {
				l.startOver(ids, slices.DeleteFunc(slices.Clone(everything), func(h held) bool { return h.gives(missing) }))
				if denied, ok := errors.AsType[*DeniedError](op.run(l, l.ann)); !ok || denied.Privilege != missing.privilege && denied.Privilege != "" {
					l.Errorf("%s without %v: got %v", name, missing, denied)
				}
			}
			allowed := l.ann
			if l.startOver(ids, op.needs); op.needs == nil {
				l.startOver(ids, everything)
				if _, ok := errors.AsType[*DeniedError](op.run(l, l.ann)); !ok {
					l.Errorf("%s is allowed by grants alone", name)
				}
				allowed = l.admin
			}
			if err := op.run(l, allowed); err != nil {
				l.Errorf("%s with %v: %v", name, op.needs, err)
			}
		}
	})
}

// startOver brings back the saved objects and members, with these grants to ann alone.
func (l *lake) startOver(ids map[Securable]string, grants []held) {
	statements := []string{
		`DELETE FROM levee_objects`, `INSERT INTO levee_objects SELECT * FROM saved_objects`,
		`DELETE FROM levee_members`, `INSERT INTO levee_members SELECT * FROM saved_members`,
	}
	var rows []string
	for _, h := range grants {
		rows = append(rows, fmt.Sprintf(`('%s', (SELECT id FROM levee_principals WHERE name_key = 'ann'), '%s', 'admin')`, ids[h.on], h.privilege))
	}
	if len(rows) > 0 {
		statements = append(statements, `INSERT INTO levee_grants VALUES `+strings.Join(rows, ", "))
	}
	must(l, l.db.Write(l.ctx, func(tx *db.Tx) (err error) {
		for _, statement := range statements {
			err = errors.Join(err, tx.Exec(statement))
		}
		return err
	}))
}

func TestSpellingsOfPrivileges(t *testing.T) {
	eachLake(t, func(l *lake) {
		l.table("C.S.Orders", "")
		must(l, errOf(l.admin.CreateView(l.ctx, "c.s.v", ViewDefinition{SQL: "SELECT 1"}, nil)))
		l.grant(Catalog("C"), "ANN", "usage")
		l.grant(theSchema, "ann", "USAGE", "select", "all_privileges", "Manage")
		l.grant(theCatalog, "bob", "USE_CATALOG")
		must(l, l.As("Ann").Check(l.ctx, Modify, Table("c.s.ORDERS")), l.bob.Check(l.ctx, UseCatalog, theCatalog))
		fails(l, ErrInvalid, l.admin.Grant(l.ctx, Table("c.s.orders"), "ann", "USAGE"), l.admin.Grant(l.ctx, theSchema, "ann", Browse),
			l.admin.Grant(l.ctx, theSchema, "ann"), l.ann.Check(l.ctx, Modify, Table("c.s.v")),
			l.admin.Revoke(l.ctx, theSchema, "ann", Select)) // it would leave the access in force

		must(l, l.admin.Revoke(l.ctx, theSchema, "ann", AllPrivileges))
		if got := must1(l.admin.Grants(l.ctx, theSchema)); !slices.Equal(got, []Grant{{"ann", Manage, theSchema, Admin}}) {
			l.Errorf("after REVOKE ALL PRIVILEGES: %v", got)
		}
	})
}

func TestChangeGrantsIsAllOrNothing(t *testing.T) {
	eachLake(t, func(l *lake) {
		on := Catalog("c")
		l.grant(on, "ann", Manage)
		handOver := []GrantChange{{Principal: "ann", Revoke: []Privilege{Manage}, Grant: []Privilege{Browse}}, {Principal: "bob", Grant: []Privilege{Manage}}}
		fails(l, ErrNotFound, l.ann.ChangeGrants(l.ctx, on, append(handOver, GrantChange{Principal: "nobody", Grant: []Privilege{Browse}})...))
		refused(l, l.bob.ChangeGrants(l.ctx, on))
		must(l, l.ann.ChangeGrants(l.ctx, on), l.ann.ChangeGrants(l.ctx, on, handOver...), l.bob.Check(l.ctx, Manage, on), l.ann.Check(l.ctx, Browse, on))
		refused(l, l.ann.Check(l.ctx, Manage, on))
		if granted, revoked := l.events("GRANT"), l.events("REVOKE"); len(granted) != 4 || len(revoked) != 1 { // with the first, and the failure
			l.Errorf("logged %+v and %+v", granted, revoked)
		}
	})
}

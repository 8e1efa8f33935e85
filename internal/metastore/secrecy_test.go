package metastore

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/levee/levee/credentials"
)

var hidden = []Securable{Catalog("h"), Schema("h.s"), Table("h.s.t"), Schema("c.h"), Table("c.h.t"), Table("c.s.h"), View("c.s.hv"), Table("c.s.hv"), Function("c.s.hf"), Credential("h"), Location("h")}

// probe returns all that a caller is told by calls about the hidden objects, and by its audit log of them.
func (l *lake) probe(c *Client) (told []string) {
	start := time.Now().Truncate(time.Microsecond)
	tell := func(answers ...any) {
		for _, answer := range answers {
			if denied, ok := answer.(error); ok {
				answer = denied.Error()
			}
			told = append(told, fmt.Sprint(answer))
		}
	}
	for _, on := range hidden {
		tell(errOf(c.Get(l.ctx, on)), errOf(c.Grants(l.ctx, on)), c.Check(l.ctx, Manage, on), c.Check(l.ctx, AllPrivileges, on),
			errOf(c.Explain(l.ctx, c.principal, Manage, on)), c.Grant(l.ctx, on, "nobody", "NONSENSE"), c.Rename(l.ctx, on, "x"),
			c.SetComment(l.ctx, on, ""), c.Drop(l.ctx, on, &DropOptions{IfExists: true}))
	}
	for _, name := range []string{"h.s.t", "c.h.t", "c.s.h", "c.s.hv"} {
		tell(l.use(c, credentials.Write, name), errOf(l.create(c, name, "")), errOf(c.Undrop(l.ctx, name, nil)), c.SetRowFilter(l.ctx, name, Policy{}))
	}
	for _, path := range []string{l.path("h"), l.path("h/t"), l.path("data/t/x"), l.path("data/m")} {
		for _, action := range []credentials.Action{credentials.Read, credentials.Write} {
			tell(l.reach(c, action, path), errOf(must1(c.Path(path, &PathOptions{Credential: "h"})).Begin(l.ctx, action)))
		}
	}
	for _, list := range []Securable{Catalog(""), Schema("c"), Schema("h"), Table("c.s"), Table("c.h"), View("c.s"), Function("c.s"), Credential(""), Location("")} {
		page, err := c.List(l.ctx, list.Kind, list.Name, &PageOptions{Size: 1})
		if tell(err); err == nil {
			tell(len(page.Items), page.Next)
		}
	}
	for _, event := range must1(c.AuditLog(l.ctx, nil)).Items {
		if !event.Time.Before(start) {
			event.Time = time.Time{}
			tell(event)
		}
	}
	return told
}

func TestHiddenObjectsLookLikeMissingOnes(t *testing.T) {
	eachLake(t, func(l *lake) {
		l.table("c.s.a", "")
		l.grant(theCatalog, "bob", UseCatalog)
		l.grant(theSchema, "bob", UseSchema)
		l.grant(Table("c.s.a"), "bob", Select)
		before := [][]string{l.probe(l.ann), l.probe(l.bob)}

		must(l, errOf(l.admin.CreateCatalog(l.ctx, "h", nil)), errOf(l.admin.CreateSchema(l.ctx, "h.s", nil)),
			errOf(l.admin.CreateSchema(l.ctx, "c.h", &CreateOptions{ManagedLocation: l.path("data/m")})),
			errOf(l.admin.CreateCredential(l.ctx, "h", localDisk, nil)), errOf(l.admin.CreateLocation(l.ctx, "h", l.path("h"), "h", nil)),
			errOf(l.admin.CreateView(l.ctx, "c.s.hv", ViewDefinition{SQL: "SELECT 1"}, nil)), errOf(l.admin.CreateFunction(l.ctx, "c.s.hf", isOne, nil)))
		l.table("h.s.t", "h/t")
		l.table("c.h.t", "")
		l.table("c.s.h", "data/t")
		if diff := cmp.Diff(before, [][]string{l.probe(l.ann), l.probe(l.bob)}); diff != "" {
			l.Errorf("callers can tell that the objects exist:\n%s", diff)
		}
	})
}

func TestWhatIsInTheWayIsNotNamed(t *testing.T) {
	eachLake(t, func(l *lake) {
		must(l, errOf(l.admin.CreateSchema(l.ctx, "c.covert", nil)), errOf(l.admin.CreateFunction(l.ctx, "c.covert.f", isOne, nil)),
			errOf(l.admin.CreateCredential(l.ctx, "covert", localDisk, nil)), errOf(l.admin.CreateLocation(l.ctx, "open", l.path("open"), "covert", nil)))
		l.table("c.covert.e", "data/e")
		expired := l.table("c.covert.old", "")
		l.table("c.s.filtered", "")
		l.table("c.s.moving", "")
		l.grant(theCatalog, "ann", UseCatalog)
		l.grant(theSchema, "ann", AllPrivileges)
		l.grant(theLocation, "ann", AllPrivileges, Manage)
		l.grant(Location("open"), "ann", Browse)
		moving := must1(ResolveTable(l.ctx, l.As("ann"), "c.s.moving", credentials.Read))
		must(l, l.admin.SetRowFilter(l.ctx, "c.s.filtered", Policy{"c.covert.f", []string{"id"}}), errOf(l.create(l.ann, "c.s.mine", "")),
			l.admin.Drop(l.ctx, expired.Securable, nil), l.admin.Rename(l.ctx, Table("c.s.moving"), "c.covert.moved"))
		l.expire()
		must(l, l.ann.Drop(l.ctx, Table("c.s.mine"), nil)) // which purges the other too

		errs := []error{errOf(l.create(l.ann, "c.s.n", "data/e/x")), l.ann.Drop(l.ctx, theLocation, nil), l.reach(l.ann, credentials.Read, l.path("data/e")), errOf(moving.Scope.Begin(l.ctx, credentials.Read))}
		fails(l, ErrInUse, errs[:2]...)
		refused(l, errs[2:]...)
		told := fmt.Sprint(errs, must1(l.ann.Get(l.ctx, Location("open"))).CredentialName,
			must1(l.ann.Get(l.ctx, Table("c.s.filtered"))).Table.RowFilter, must1(l.ann.AuditLog(l.ctx, nil)).Items)
		if strings.Contains(told, "covert") || strings.Contains(told, expired.ID) || onDisk(expired.Location) {
			l.Errorf("ann was told: %s", told)
		}
		says(l, errOf(l.create(l.admin, "c.s.n", "data/e/x")), "table c.covert.e")
	})
}

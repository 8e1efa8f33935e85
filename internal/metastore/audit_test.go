package metastore

import (
	"slices"
	"testing"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/metastore/db"
)

// backdate puts events at the start of the log, which it empties.
func (l *lake) backdate(count int, age time.Duration) {
	l.exec(`DELETE FROM levee_audit`)
	must(l, l.db.Note(l.ctx, func(tx *db.Tx) error {
		return tx.Exec(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1)
			INSERT INTO levee_audit (at, principal, action, kind, object, object_id, allowed, detail, error, via)
			SELECT CAST($2 AS BIGINT), 'ann', 'OLD', '', '', '', 1, '', '', '' FROM n`, count, time.Now().Add(-age).UnixMicro())
	}))
}

func (l *lake) wantBackdated(stored int, listed bool) {
	l.Helper()
	var count int
	must(l, l.db.Read(l.ctx, func(tx *db.Tx) error {
		return errOf(tx.One(`SELECT count(*) FROM levee_audit WHERE action = 'OLD'`, nil, &count))
	}))
	events := must1(l.admin.AuditLog(l.ctx, nil)).Items
	if shown := slices.ContainsFunc(events, func(e AuditEvent) bool { return e.Action == "OLD" }); count != stored || shown != listed {
		l.Errorf("%d old events are stored, and listed is %v; want %d and %v", count, shown, stored, listed)
	}
}

func TestAuditRetention(t *testing.T) {
	const day, many = 24 * time.Hour, 2*trimBatch + 5
	eachLake(t, func(l *lake) {
		l.backdate(many, 10*day)
		refused(l, l.ann.SetAuditRetention(l.ctx, day))
		fails(l, ErrInvalid, l.admin.SetAuditRetention(l.ctx, -day))
		l.wantBackdated(many, true)

		must(l, l.admin.SetAuditRetention(l.ctx, 11*day))
		l.wantBackdated(many, true)
		must(l, l.admin.SetAuditRetention(l.ctx, 9*day))
		l.wantBackdated(0, false)
		if kept := must1(l.ann.Get(l.ctx, TheMetastore())).AuditRetention; kept != 9*day {
			l.Errorf("the retention is %s", kept)
		}

		// What has expired since is out of sight at once, and any process's work deletes it.
		l.backdate(many, 10*day)
		l.wantBackdated(many, false)
		other := open(l, l.address, nil).As(Admin)
		for range 3 {
			must(l, other.Check(l.ctx, UseCatalog, theCatalog))
		}
		l.wantBackdated(0, false)

		must(l, l.admin.SetAuditRetention(l.ctx, 0))
		l.backdate(1, 1000*day)
		must(l, open(l, l.address, nil).As(Admin).Check(l.ctx, UseCatalog, theCatalog))
		l.wantBackdated(1, true)
	})
}

func TestOnlyTheOwnerListsAllPrincipals(t *testing.T) {
	eachLake(t, func(l *lake) {
		must(l, l.admin.CreatePrincipal(l.ctx, Group, "inner"), l.admin.CreatePrincipal(l.ctx, Group, "outer"),
			l.admin.AddMember(l.ctx, "inner", "ann"), l.admin.AddMember(l.ctx, "outer", "inner"), l.admin.AddMember(l.ctx, "inner", "bob"))
		for caller, want := range map[*Client][]credentials.Principal{
			l.ann:   {AccountUsers, "ann", "inner", "outer"},
			l.admin: {AccountUsers, Admin, Admins, "ann", "bob", "inner", "outer"},
		} {
			var listed []credentials.Principal
			for page := (&Page[Principal]{}); listed == nil || page.Next != ""; {
				page = must1(caller.Principals(l.ctx, &PageOptions{Size: 3, Token: page.Next}))
				for _, p := range page.Items {
					listed = append(listed, p.Name)
				}
			}
			if !slices.Equal(listed, want) {
				l.Errorf("%s gets %q, want %q", caller.principal, listed, want)
			}
		}
	})
}

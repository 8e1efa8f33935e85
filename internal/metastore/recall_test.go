package metastore

import (
	"fmt"
	"testing"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/metastore/db"
)

func TestOneStatementDecidesAsATransactionDoes(t *testing.T) {
	eachLake(t, func(l *lake) {
		l.table("c.s.t", "")
		must(l, l.admin.CreatePrincipal(l.ctx, Group, "inner"), l.admin.CreatePrincipal(l.ctx, Group, "outer"),
			l.admin.AddMember(l.ctx, "inner", "ann"), l.admin.AddMember(l.ctx, "outer", "inner"), l.admin.AddMember(l.ctx, "outer", "ann"))
		l.grant(Catalog("c"), AccountUsers, UseCatalog)
		l.grant(Schema("c.s"), "outer", UseSchema)
		l.grant(Table("c.s.t"), "inner", Select)
		l.grant(Location("data"), "bob", Browse)
		for _, who := range []credentials.Principal{Admin, "ANN", "bob", "inner", "nobody"} {
			for _, about := range []Securable{Table("c.s.T"), View("c.s.t"), Table("c.s.x"), Table("c.x.t"), Function("x.s.t"), Schema("c.s"), Catalog("c"), Location("data")} {
				var outcomes []string
				for _, on := range []reading{(*Metastore).recall, (*Metastore).snapshot} {
					runs := 0
					l.memo = nil
					err := on(l.Metastore, l.ctx, question{who, about}, func(sql *db.Tx, known *memo) error {
						tx := l.As(who).newTxn("CHECK", about)
						tx.memo, runs = known, runs+1
						return tx.run(sql, func(tx *txn) error {
							n, err := tx.find(about)
							if err == nil {
								err = fmt.Errorf("%s of %s, among %q", n.id, tx.nameOf(n.ownerID), tx.me.groups())
							}
							return err
						})
					})
					outcomes = append(outcomes, fmt.Sprint(runs, " run: ", err))
				}
				if outcomes[0] != outcomes[1] {
					l.Errorf("%s, %s: %q", who, about, outcomes)
				}
			}
		}
	})
}

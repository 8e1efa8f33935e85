package metastore

import (
	"context"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/metastore/db"
)

// maskWhere has the function c.s.zero mask the matching columns for everyone.
func (l *lake) maskWhere(on Securable, condition string) {
	l.Helper()
	must(l, errOf(l.admin.CreateFunction(l.ctx, "c.s.zero", zero, &CreateOptions{IfNotExists: true})),
		l.admin.CreatePolicy(l.ctx, on, "p", TagPolicy{
			Function: "c.s.zero", To: []credentials.Principal{AccountUsers}, Match: []ColumnMatch{{condition, "c"}}, OnColumn: "c",
		}, &CreateOptions{OrReplace: true}))
}

func (l *lake) wantColumnTags(table string, want map[string][]Tag) {
	l.Helper()
	if got := must1(l.admin.Get(l.ctx, Table(table))).Table.ColumnTags; !reflect.DeepEqual(got, want) {
		l.Errorf("%s has %v, want %v", table, got, want)
	}
}

func TestAWriterAddsInheritedTagsAndLiftsNoPolicy(t *testing.T) {
	eachLake(t, func(l *lake) {
		l.table("c.s.t", "")
		l.maskWhere(Catalog("c"), "hasTag('pii') AND NOT hasTag('public')")
		l.grant(Catalog("c"), "ann", UseCatalog, UseSchema, Select, CreateTable)
		tags := map[string][]Tag{"ID": {{Key: "PII", Value: "a"}, {Key: "pii", Value: "b"}, {Key: "public"}}, "later": {{Key: "public"}}}
		id := must1(l.admin.Get(l.ctx, Table("c.s.t"))).ID
		refused(l, InheritTags(l.ctx, l.ann, id, tags))
		l.grant(Catalog("c"), "ann", Modify)
		must(l, l.admin.SetColumnTags(l.ctx, "c.s.t", "id", map[string]string{"pii": "a"}), InheritTags(l.ctx, l.ann, id, tags))
		l.wantColumnTags("c.s.t", map[string][]Tag{"id": {{"pii", "a", false}, {"pii", "b", true}}, "later": {{"public", "", true}}})

		generation := must1(l.db.Generation(l.ctx)).Generation
		if must(l, InheritTags(l.ctx, l.ann, id, tags)); must1(l.db.Generation(l.ctx)).Generation != generation {
			l.Error("tags that were there already were stored again")
		}

		must1(CreateFilled(l.ctx, l.ann, "c.s.copy", TableDefinition{Schema: idColumn}, Fill{Inherited: func(context.Context) (map[string][]Tag, error) {
			return map[string][]Tag{"id": {{Key: "pii"}}}, nil
		}}))
		l.wantColumnTags("c.s.copy", map[string][]Tag{"id": {{"pii", "", true}}})
		want := []AppliedPolicy{{"id", Policy{Function: "c.s.zero"}, "p", Catalog("c")}}
		if got := must1(l.admin.Explain(l.ctx, "bob", Select, Table("c.s.copy"))).Policies; !reflect.DeepEqual(got, want) {
			l.Errorf("an admin is told %v", got)
		}
		if got := must1(l.ann.Explain(l.ctx, "ann", Select, Table("c.s.t"))).Policies; !reflect.DeepEqual(got, []AppliedPolicy{{Column: "id"}}) {
			l.Errorf("a reader is told %v", got)
		}
	})
}

func TestTheLimitsOfTags(t *testing.T) {
	eachLake(t, func(l *lake) {
		l.table("c.s.t", "")
		full := map[string]string{}
		for i := range maxTags {
			full[fmt.Sprint(i)] = strings.Repeat("é", maxTagValue)
		}
		set := func(key, value string) error {
			return l.admin.SetTags(l.ctx, Catalog("c"), map[string]string{key: value})
		}
		must(l, l.admin.SetTags(l.ctx, Catalog("c"), full), set("0", "other"), l.admin.SetColumnTags(l.ctx, "c.s.t", "id", full))
		fails(l, ErrInvalid, set("more", ""), set("0", strings.Repeat("x", maxTagValue+1)), set("0", " x"), set("0", "\x00"), set("0", "\xff"),
			l.admin.SetColumnTags(l.ctx, "c.s.t", "id", map[string]string{"more": ""}),
			l.admin.SetTags(l.ctx, Schema("c.s"), map[string]string{strings.Repeat("x", maxTagKey+1): ""}),
			l.admin.SetTags(l.ctx, Location("data"), map[string]string{"a": ""}))
		many := map[string][]Tag{}
		for i := range maxColumnTags {
			many[fmt.Sprint("c", i)] = []Tag{{Key: "a"}}
		}
		says(l, InheritTags(l.ctx, l.admin, must1(l.admin.Get(l.ctx, Table("c.s.t"))).ID, many), "at most 1000")
		says(l, errOf(parseCondition(strings.Repeat("NOT ", 100)+"true")), "nests")
	})
}

func TestAConditionIsPrintedAsItParses(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 6))
	var draw func(depth int) condition
	draw = func(depth int) condition {
		texts := []string{"a", "it's", `\`, "a') OR hasTag('b", "`"}
		switch op := []string{"", "", "TRUE", "NOT", "AND", "OR"}[random.IntN(min(6, 3+3*depth))]; op {
		case "":
			return condition{Key: texts[random.IntN(len(texts))], Value: []*string{nil, new(""), &texts[random.IntN(len(texts))]}[random.IntN(3)]}
		case "TRUE":
			return condition{Op: op}
		case "NOT":
			return condition{Op: op, Operands: []condition{draw(depth - 1)}}
		default:
			return condition{Op: op, Operands: []condition{draw(depth - 1), draw(depth - 1)}}
		}
	}
	for range 500 {
		c := draw(4)
		if parsed, err := parseCondition(c.String()); err != nil || !reflect.DeepEqual(*parsed, c) {
			t.Fatalf("%s gives %v, %v", c, parsed, err)
		}
	}
}

func TestMatchingTagPoliciesTakesNoQuery(t *testing.T) {
	eachLake(t, func(l *lake) {
		l.table("c.s.t", "")
		l.maskWhere(Catalog("c"), "hasTag('pii')")
		must(l, l.admin.SetColumnTags(l.ctx, "c.s.t", "id", map[string]string{"pii": ""}))
		runs := 0
		l.memo = nil
		must(l, l.recall(l.ctx, question{Admin, Table("c.s.t")}, func(sql *db.Tx, known *memo) error {
			tx := l.admin.newTxn("CHECK", Table("c.s.t"))
			tx.memo, runs = known, runs+1
			return tx.run(sql, func(tx *txn) error {
				n, err := tx.findTable("c.s.t", credentials.Read)
				if err == nil && len(n.tagPoliciesFor(tx.reader)) != 1 {
					l.Error("the policy does not bind")
				}
				return err
			})
		}))
		if runs != 1 {
			l.Errorf("it took %d runs", runs)
		}
	})
}

func TestWhatATagPolicyRetainsGoesWithTheLastTable(t *testing.T) {
	eachLake(t, func(l *lake) {
		l.table("c.s.t", "")
		l.maskWhere(Catalog("c"), "NOT hasTag('public')")
		must(l, l.admin.CreatePrincipal(l.ctx, Group, "g"), errOf(l.admin.CreateFunction(l.ctx, "c.s.one", isOne, nil)),
			l.admin.CreatePolicy(l.ctx, Schema("c.s"), "p", TagPolicy{Function: "c.s.one", To: []credentials.Principal{"g"}, Using: []string{"1"}}, nil))
		fails(l, ErrInUse, l.admin.DropPrincipal(l.ctx, Group, "g"))
		must(l, l.admin.Drop(l.ctx, Catalog("c"), &DropOptions{Cascade: true}), l.admin.DropPrincipal(l.ctx, Group, "g"),
			errOf(l.admin.CreateCatalog(l.ctx, "c", nil)), errOf(l.admin.CreateSchema(l.ctx, "c.s", nil)), errOf(l.admin.Undrop(l.ctx, "c.s.t", nil)))
		var got []string
		for _, p := range must1(l.admin.Policies(l.ctx, Table("c.s.t"))) {
			got = append(got, fmt.Sprint(p.Name, " ", p.On.Kind, " ", p.Function, p.To))
		}
		if want := []string{"p TABLE c.s.one[account users]", "p_ TABLE c.s.zero[account users]"}; !reflect.DeepEqual(got, want) {
			l.Errorf("the table came back with %q", got)
		}

		l.maskWhere(Catalog("c"), "true")
		must(l, l.admin.Drop(l.ctx, Catalog("c"), &DropOptions{Cascade: true}))
		l.expire()
		must(l, errOf(l.admin.Purge(l.ctx)), l.db.Read(l.ctx, l.unaudited(func(tx *txn) error {
			left, err := tx.nodes(`state <> 'live'`)
			for _, n := range left {
				l.Errorf("%s is still %s", n.securable(), n.state)
			}
			return err
		})))
	})
}

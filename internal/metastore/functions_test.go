package metastore

import (
	"errors"
	"io/fs"
	"slices"
	"testing"

	"github.com/levee/levee/credentials"
)

func (l *lake) function(c *Client, name, body string) error {
	return errOf(c.CreateFunction(l.ctx, name, FunctionDefinition{Parameters: isOne.Parameters, Body: body}, &CreateOptions{OrReplace: true}))
}

func TestAFunctionsOwnerCannotSwapItsMappingUnderAnothersPolicy(t *testing.T) {
	eachLake(t, func(l *lake) {
		l.table("c.s.t", "")
		l.table("c.s.map", "")
		l.grant(Catalog("c"), AccountUsers, UseCatalog, UseSchema, CreateTable, CreateFunction, Execute)
		l.grant(Table("c.s.t"), "ann", Select)
		l.grant(Table("c.s.map"), "bob", Select)
		must(l, l.function(l.bob, "c.s.inner", "n IN (SELECT id FROM map)"), l.function(l.admin, "c.s.outer", "inner(n)"),
			l.admin.SetRowFilter(l.ctx, "c.s.t", Policy{Function: "c.s.outer", Columns: []string{"id"}}))
		filter := must1(ResolveTable(l.ctx, l.ann, "c.s.t", credentials.Read)).Rules.Filter.Function
		inner := filter.Calls["inner"]
		must(l, errOf(ResolveMapping(l.ctx, l.ann, inner, inner.Reads["map"])))
		namesMapping := func(e AuditEvent) bool { return e.Principal == "ann" && e.Object.Name == "c.s.map" }
		if slices.ContainsFunc(must1(l.ann.AuditLog(l.ctx, nil)).Items, namesMapping) || !slices.ContainsFunc(must1(l.admin.AuditLog(l.ctx, nil)).Items, namesMapping) {
			l.Error("the read of the mapping belongs in the whole log, and not in the reader's")
		}

		must(l, l.admin.Drop(l.ctx, Table("c.s.map"), nil), errOf(l.create(l.bob, "c.s.map", "")))
		filter = must1(ResolveTable(l.ctx, l.ann, "c.s.t", credentials.Read)).Rules.Filter.Function
		for _, err := range []error{filter.Closed, errOf(ResolveMapping(l.ctx, l.ann, inner, inner.Reads["map"])), l.function(l.bob, "c.s.inner", inner.Body)} {
			if !errors.Is(err, fs.ErrPermission) {
				l.Errorf("got %v, want a refusal", err)
			}
		}
		l.grant(Table("c.s.map"), Admin, Select)
		must(l, l.function(l.admin, "c.s.inner", inner.Body))
		must(l, must1(ResolveTable(l.ctx, l.ann, "c.s.t", credentials.Read)).Rules.Filter.Function.Closed)
	})
}

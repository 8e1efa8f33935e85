package metastore

import (
	"io/fs"
	"testing"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage"
)

// backToFormat1 takes out what format 2 has added, so that the next Open migrates.
func (l *lake) backToFormat1() {
	l.exec(`DROP TABLE levee_view_names`)
	l.exec(`DROP TABLE levee_loans`)
	l.exec(`UPDATE levee_state SET version = 1`)
	must(l, l.admin.change(l.ctx, "TEST", TheMetastore(), func(v *txn) error {
		tables, err := v.nodes(`kind = 'TABLE'`)
		for i := 0; err == nil && i < len(tables); i++ {
			tables[i].Table.Bound = nil
			err = v.saveDetail(tables[i])
		}
		return err
	}))
}

func TestFormat2PinsTheNamesInViews(t *testing.T) {
	eachLake(t, func(l *lake) {
		l.table("c.s.kept", "")
		must(l, l.admin.Grant(l.ctx, Catalog("c"), AccountUsers, UseCatalog, UseSchema, CreateTable, Select))
		again := func(c *Client, name string) {
			must(l, l.admin.Drop(l.ctx, Table(name), &DropOptions{IfExists: true}), errOf(l.create(c, name, "")))
		}
		again(l.ann, "c.s.nightly")
		again(l.admin, "c.s.taken")
		in := []*Object{must1(l.admin.CreateView(l.ctx, "c.s.v", ViewDefinition{SQL: "SELECT 1 FROM kept, s.nightly, c.s.taken"}, nil))}
		again(l.ann, "c.s.nightly")
		again(l.ann, "c.s.taken")
		l.backToFormat1()
		m := open(l, l.address, nil)
		read := func(name string) error {
			_, err := ResolveRelation(l.ctx, m.As(Admin), in, name)
			return err
		}
		must(l, read("c.s.kept"), read("c.s.nightly"))
		fails(l, fs.ErrPermission, read("c.s.taken"))
	})
}

func TestPoliciesOfFormat1KeepOnlyColumnsThatKeptTheirNames(t *testing.T) {
	eachLake(t, func(l *lake) {
		must(l, errOf(l.admin.CreateFunction(l.ctx, "main.default.f", FunctionDefinition{Parameters: []Column{{Name: "s", Type: "string"}}, Returns: "string", Body: "'*'"}, nil)))
		logs := map[string]*delta.Table{}
		for _, when := range []string{"never", "before", "after"} {
			name := "main.default." + when
			o := must1(l.admin.CreateTable(l.ctx, name, TableDefinition{
				Schema: must1(delta.ParseSchema("a string")), Properties: map[string]string{"delta.columnMapping.mode": "name"},
			}))
			logs[when] = must1(delta.Open(l.ctx, credentials.Allow(storage.NewLocal(o.Location), o.Location), nil))
			if when != "never" {
				must(l, errOf(logs[when].RenameColumn(l.ctx, "a", "old")), errOf(logs[when].AddColumns(l.ctx, must1(delta.ParseSchema("a string")), nil)))
			}
			must(l, l.admin.SetColumnMask(l.ctx, name, "a", Policy{Function: "main.default.f"}))
		}
		// The log's files may have a coarser clock, so the order is stated.
		l.exec(`UPDATE levee_audit SET at = CASE object WHEN 'main.default.after' THEN 0 ELSE at + 60000000 END WHERE action = 'SET MASK'`)
		l.backToFormat1()
		m := open(l, l.address, nil)
		for when, log := range logs {
			found := must1(ResolveTable(l.ctx, m.As(Admin), "main.default."+when, credentials.Read))
			latest := must1(log.Snapshot(l.ctx))
			if lost := must1(found.Follow(l.ctx, log, latest, latest)).Masks["a"].Lost; lost != (when == "after") {
				l.Errorf("renamed %s the mask was set: lost is %t", when, lost)
			}
		}
	})
}

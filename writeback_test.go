package levee_test

import (
	"path/filepath"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
)

func TestAProgramDoesNotWriteBackWhatItsScanHid(t *testing.T) {
	for _, protect := range []func(*fixture, string){(*fixture).mask, (*fixture).filter} {
		f, ctx := newFixture(t, nil), t.Context()
		check(t, f.admin.Grant(ctx, catalog.Catalog("main"), "ann", catalog.Manage, catalog.CreateTable))
		protect(f, people)
		scan := func() array.RecordReader {
			rows := must(f.ann.Scan(ctx, people, nil))
			t.Cleanup(rows.Release)
			return rows
		}
		structs := levee.ScanRows[person](ctx, f.ann, people, nil)
		handle := must(f.ann.Table(ctx, people))
		for _, err := range []error{
			failure(handle.Append(ctx, must(must(handle.Snapshot(ctx)).Scan(ctx, nil)), nil)),
			failure(delta.AppendRows(ctx, handle, delta.ScanRows[person](ctx, must(handle.Snapshot(ctx)), nil), nil)),
			failure(f.ann.Append(ctx, people, scan(), nil)),
			failure(f.lake.As("ann").ReplaceTable(ctx, people, levee.TableSpec{Rows: scan()})),
			failure(levee.AppendRows(ctx, f.ann, people, structs, nil)),
			failure(f.ann.ReplaceTable(ctx, people, levee.TableSpec{Rows: must(delta.EncodeRows(structs, nil))})),
			failure(f.ann.ReplaceTable(ctx, people, levee.TableSpec{Rows: batchOf(must(f.read(f.ann, people, nil))...), ReadVersion: new(int64(1))})),
		} {
			wantDenied(t, err, "would lose or falsify what is hidden")
		}
		if version := must(f.ann.Detail(ctx, people)).Version; version != 1 {
			t.Errorf("the table is at version %d", version)
		}
		must(f.ann.DefineTable(ctx, "main.default.copy", levee.TableSpec{Rows: scan()}))
		must(levee.AppendRows(ctx, f.ann, people, delta.RowsOf(everyone), nil))
		must(f.ann.ReplaceTable(ctx, people, levee.TableSpec{Rows: batchOf(everyone...)}))
	}
}

func TestEveryWayToReplaceATableTakesManage(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	path := filepath.Join(f.files, "shared")
	f.create(shared, catalog.TableDefinition{Location: path})
	replaceAll := func() (errs []error) {
		for _, table := range []string{shared, path} {
			errs = append(errs, failure(f.ann.ReplaceTable(ctx, table, levee.TableSpec{Rows: batchOf(everyone...)})),
				failure(must(f.ann.Table(ctx, table)).Replace(ctx, must(delta.ParseSchema("z int")), nil, nil)))
		}
		return errs
	}
	for _, lacking := range []catalog.Privilege{catalog.Manage, catalog.CreateTable} {
		for _, err := range replaceAll() {
			wantDenied(t, err, "lacks "+string(lacking))
		}
		check(t, f.admin.Grant(ctx, catalog.Catalog("main"), "ann", lacking))
	}
	check(t, replaceAll()...)
	wantError(t, failure(f.ann.DefineTable(ctx, filepath.Join(path, "in"), levee.TableSpec{Rows: batchOf(everyone...)})), catalog.ErrInvalid, "lies inside")
}

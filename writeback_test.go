package levee_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
)

const writtenBack = "would lose or falsify what is hidden"

func (f *fixture) scan(s *levee.Session, columns ...string) array.RecordReader {
	rows := must(s.Scan(f.Context(), people, &levee.ScanOptions{Columns: columns}))
	f.Cleanup(rows.Release)
	return rows
}

func TestAProgramDoesNotReplaceATableWithWhatItsScanHid(t *testing.T) {
	for _, protect := range []func(*fixture, string){(*fixture).mask, (*fixture).filter} {
		f, ctx := newFixture(t, nil), t.Context()
		check(t, f.admin.Grant(ctx, catalog.Catalog("main"), "ann", catalog.Manage, catalog.CreateTable))
		protect(f, people)
		for _, err := range []error{
			failure(f.admin.Overwrite(ctx, people, f.scan(f.ann), nil)),
			failure(f.lake.As("ann").ReplaceTable(ctx, people, levee.TableSpec{Rows: f.scan(f.ann)})),
			failure(f.ann.ReplaceTable(ctx, people, levee.TableSpec{Rows: must(delta.EncodeRows(levee.ScanRows[person](ctx, f.ann, people, nil), nil))})),
			failure(f.ann.ReplaceTable(ctx, people, levee.TableSpec{Rows: batchOf(must(f.read(f.ann, people, nil))...), ReadVersion: new(int64(1))})),
		} {
			wantDenied(t, err, writtenBack)
		}
		if version := must(f.ann.Detail(ctx, people)).Version; version != 1 {
			t.Errorf("the table is at version %d", version)
		}
		must(f.ann.DefineTable(ctx, "main.default.copy", levee.TableSpec{Rows: f.scan(f.ann)}))
		must(levee.AppendRows(ctx, f.ann, people, delta.RowsOf(everyone), nil))
		must(f.ann.ReplaceTable(ctx, people, levee.TableSpec{Rows: batchOf(everyone...)}))
	}
}

// writesBack are the ways in which ann's program can store what it has read of the table.
func (f *fixture) writesBack() []error {
	ctx, handle := f.Context(), must(f.ann.Table(f.Context(), people))
	return []error{
		failure(f.ann.Merge(ctx, people, f.scan(f.ann), byID, upsert, nil)),
		failure(f.ann.Merge(ctx, people, batchOf(must(f.read(f.ann, people, nil))...), byID, upsert, nil)),
		failure(f.ann.Overwrite(ctx, people, f.scan(f.ann), nil)),
		failure(f.ann.Overwrite(ctx, people, must(delta.EncodeRows(levee.ScanRows[person](ctx, f.ann, people, nil), nil)), nil)),
		failure(handle.Overwrite(ctx, batchOf(must(f.read(f.ann, people, nil))...), nil)),
		failure(handle.Append(ctx, must(must(handle.Snapshot(ctx)).Scan(ctx, nil)), nil)),
		failure(delta.AppendRows(ctx, handle, delta.ScanRows[person](ctx, must(handle.Snapshot(ctx)), nil), nil)),
		failure(f.ann.Append(ctx, people, f.scan(f.ann), nil)),
		failure(levee.AppendRows(ctx, f.ann, people, levee.ScanRows[person](ctx, f.ann, people, nil), nil)),
	}
}

func TestAProgramWritesBackWhatAFilterLeftButNotWhatAMaskShowed(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	f.mask(people)
	for _, err := range f.writesBack() {
		wantDenied(t, err, writtenBack)
	}
	clauses := []delta.MergeClause{delta.WhenMatched().Update(delta.Set("owner", "source.owner"))}
	must(f.ann.Merge(ctx, people, f.scan(f.ann, "id", "owner"), byID, clauses, nil))
	f.want(f.admin, people, nil, everyone...)

	check(t, f.admin.DropColumnMask(ctx, people, "ssn"))
	f.filter(people)
	check(t, f.writesBack()...)
	check(t, f.admin.DropRowFilter(ctx, people))
	f.want(f.admin, people, &levee.ScanOptions{Where: "owner <> 'ann'"}, everyone[1])
	if rows := must(f.read(f.admin, people, nil)); len(rows) != 1+2<<4 {
		t.Errorf("four appends of ann's rows left %d", len(rows))
	}
}

func TestValuesAreKnownForAMasksOutput(t *testing.T) {
	type row struct {
		ID  int64
		SSN *string
	}
	text := func(s string) *string { return &s }
	for _, c := range []struct {
		mask    string
		given   []row // nil for the rows as ann sees them
		hasRead bool
		refused bool
	}{
		{mask: "'***'", refused: true},
		{mask: "md5(x)", refused: true},
		{mask: "concat('***', right(x, 2))", refused: true},
		{mask: "NULL", hasRead: true, refused: true},
		{mask: "'***'", given: []row{{1, text("***")}, {2, text("b")}, {3, text("c")}}, hasRead: true, refused: true},
		{mask: "'***'", given: []row{{1, text("a")}, {2, nil}, {4, nil}}, hasRead: true},
		{mask: "NULL", given: []row{{1, nil}, {2, nil}}},
		{mask: "NULL", given: []row{{1, nil}, {2, text("b")}}, hasRead: true},
		{mask: "concat('***', right(x, 2))", given: []row{{4, nil}}, hasRead: true},
		{mask: "if(owner = 'ann', x, '***')", given: []row{{1, text("SECRET-1")}, {3, text("SECRET-3")}}, hasRead: true},
		{mask: "if(owner = 'ann', x, '***')", hasRead: true, refused: true},
	} {
		f, ctx := newFixture(t, nil), t.Context()
		must(levee.AppendRows(ctx, f.admin, people, delta.RowsOf([]row{{ID: 4}}), nil))
		f.maskWith(people, "ssn", c.mask, "owner")
		var seen []row
		for r, err := range levee.ScanRows[row](ctx, f.ann, people, nil) {
			check(t, err)
			seen = append(seen, r)
		}
		writer := f.ann
		if !c.hasRead {
			writer = f.lake.As("ann")
		}
		if c.given == nil {
			c.given = seen
		}
		rows := func() array.RecordReader { return must(delta.EncodeRows(delta.RowsOf(c.given), nil)) }
		for _, err := range []error{
			failure(writer.Merge(ctx, people, rows(), byID, []delta.MergeClause{delta.WhenMatched().Update(delta.Set("ssn", "source.ssn"))}, nil)),
			failure(writer.Overwrite(ctx, people, rows(), nil)),
		} {
			if refused := err != nil && strings.Contains(err.Error(), `storing in "ssn" what its mask shows`); refused != c.refused || !refused && err != nil {
				t.Errorf("%+v: %v", c, err)
			}
		}
		must(writer.Update(ctx, people, []delta.Assignment{delta.Set("ssn", "NULL")}, "true"))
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

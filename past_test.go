package levee_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
)

// spelt gives rows as text, with a comma after each.
func spelt(rows array.RecordReader, err error) string {
	if err != nil {
		return err.Error()
	}
	defer rows.Release()
	var text strings.Builder
	for rows.Next() {
		for row := range int(rows.RecordBatch().NumRows()) {
			for _, column := range rows.RecordBatch().Columns() {
				text.WriteString(column.ValueStr(row) + " ")
			}
			text.WriteString(",")
		}
	}
	if rows.Err() != nil {
		return rows.Err().Error()
	}
	return strings.ReplaceAll(text.String(), " ,", ",")
}

func at(version int64) *levee.ScanOptions { return &levee.ScanOptions{Version: &version} }

func TestThePastIsUnderThePresentPolicies(t *testing.T) {
	f, etl, _ := newExempt(t, catalog.TableDefinition{Properties: renamable})
	ctx, handle := t.Context(), must(etl.Table(t.Context(), guarded))
	must(handle.AddColumns(ctx, must(delta.ParseSchema("card string, copy string")), nil))
	filled := must(handle.Update(ctx, []delta.Assignment{delta.Set("card", "'SECRET'"), delta.Set("copy", "ssn")}, "true")).Version
	check(t, failure(handle.DropColumns(ctx, []string{"card"})), failure(handle.AddColumns(ctx, must(delta.ParseSchema("card string")), nil)),
		failure(handle.SetProperties(ctx, map[string]string{"levee.derived.copy": "ssn"})))
	f.protectFromAllButJobs()
	check(t, failure(handle.RenameColumn(ctx, "owner", "login")), failure(handle.Delete(ctx, "id = 1")))

	const want = "1 ann *** (null) (null),3 ann *** (null) (null),"
	own := must(f.ann.Table(ctx, guarded))
	for door, got := range map[string]string{
		"Scan":       spelt(f.ann.Scan(ctx, guarded, at(filled))),
		"SnapshotAt": spelt(must(own.SnapshotAt(ctx, filled)).Scan(ctx, nil)),
		"Snapshot":   spelt(must(own.Snapshot(ctx)).Scan(ctx, at(filled))),
	} {
		if got != want {
			t.Errorf("%s gives %s", door, got)
		}
	}
	if got := spelt(f.ann.Changes(ctx, guarded, 0, filled, &levee.ScanOptions{Columns: []string{"id", "card", "copy", "_change_type"}})); got != "1 (null) (null) insert,3 (null) (null) insert," {
		t.Errorf("the feed has %s", got)
	}
	f.want(f.ann, guarded, at(1), annsRows...)
	f.want(etl, guarded, at(1), everyone...)
	wantError(t, drain(f.ann.Scan(ctx, guarded, at(99))), nil, "99")
	wantError(t, failure(own.SnapshotAsOf(ctx, time.Unix(0, 0))), nil, "before the earliest version")

	check(t, f.admin.SetRowFilter(ctx, guarded, catalog.Policy{Function: "main.default.own", Columns: []string{"card"}}))
	wantError(t, drain(f.ann.Scan(ctx, guarded, at(filled))), errors.ErrUnsupported, `needs the column "card"`)
}

func TestThePastShowsNoLayoutOrColumnThatWasGotRidOf(t *testing.T) {
	f, etl, _ := newExempt(t, catalog.TableDefinition{Properties: map[string]string{"delta.enableChangeDataFeed": "true"}})
	ctx, handle := t.Context(), must(f.admin.Table(t.Context(), guarded))
	sorted := must(handle.Optimize(ctx, &delta.OptimizeOptions{ZOrderBy: []string{"ssn"}})).Version
	rewritten := must(handle.Overwrite(ctx, batchOf(everyone...), nil)).Version
	f.protectFromAllButJobs()
	wantError(t, drain(f.ann.Scan(ctx, guarded, at(sorted))), nil, `sorted by "ssn"`)
	wantError(t, drain(f.ann.Changes(ctx, guarded, rewritten, -1, nil)), nil, `sorted by "ssn"`)
	f.want(f.ann, guarded, at(rewritten), annsRows...)

	check(t, f.admin.DropColumnMask(ctx, guarded, "ssn"))
	must(f.admin.ReplaceTable(ctx, guarded, levee.TableSpec{TableDefinition: catalog.TableDefinition{Schema: must(delta.ParseSchema("id bigint, owner string"))}}))
	must(etl.AddColumns(ctx, guarded, must(delta.ParseSchema("ssn string")), nil))
	check(t, f.admin.SetRowFilter(ctx, guarded, catalog.Policy{Function: "main.default.own", Columns: []string{"owner"}}))
	if got := spelt(f.ann.Scan(ctx, guarded, at(rewritten))); got != "1 ann (null),3 ann (null)," {
		t.Errorf("got %s", got)
	}
}

func TestAVacuumedFileFailsWhateverThePredicate(t *testing.T) {
	f, etl, path := newExempt(t, catalog.TableDefinition{Properties: map[string]string{"delta.enableChangeDataFeed": "true"}})
	ctx := t.Context()
	f.protectFromAllButJobs()
	check(t, failure(etl.Truncate(ctx, guarded)), os.Remove(must(filepath.Glob(filepath.Join(path, "*.parquet")))[0]))
	for _, where := range []string{"id = 2", "id > 100"} {
		wantError(t, drain(f.ann.Scan(ctx, guarded, &levee.ScanOptions{Version: new(int64(1)), Where: where})), fs.ErrNotExist, "withheld")
		wantError(t, drain(f.ann.Changes(ctx, guarded, 1, 1, &levee.ScanOptions{Where: where})), fs.ErrNotExist, "withheld")
	}
}

func TestTheFeedHasTheChangesOfWhatItsReaderSees(t *testing.T) {
	for _, partitionBy := range [][]string{nil, {"owner"}} {
		f, etl, _ := newExempt(t, catalog.TableDefinition{PartitionBy: partitionBy, Properties: renamable})
		ctx, handle := t.Context(), must(etl.Table(t.Context(), guarded))
		f.protectFromAllButJobs()
		feed := func(version int64, where string) string {
			rows := strings.SplitAfter(spelt(f.ann.Changes(ctx, guarded, version, version, &levee.ScanOptions{Columns: []string{"_change_type", "id", "ssn"}, Where: where})), ",")
			slices.Sort(rows)
			return strings.Join(rows, "")
		}
		for _, c := range []struct{ column, value, where, want string }{
			{"ssn", "'SECRET-9'", "true", ""},
			{"id", "id + 10", "id < 3", "update_postimage 11 ***,update_preimage 1 ***,"},
			{"owner", "if(id = 3, 'HIDDEN', 'ann')", "true", "delete 3 ***,insert 12 ***,"},
		} {
			version := must(handle.Update(ctx, []delta.Assignment{delta.Set(c.column, c.value)}, c.where)).Version
			if got := feed(version, ""); got != c.want {
				t.Errorf("SET %s gives %s; want %s", c.column, got, c.want)
			}
		}
		if got := feed(4, "_change_type = 'delete' AND ssn = '***' AND 6 / (id - 12) < 0"); got != "delete 3 ***," {
			t.Errorf("the deletions are %s", got)
		}
		before := must(handle.Snapshot(ctx)).Version()
		must(handle.Update(ctx, []delta.Assignment{delta.Set("ssn", "'SECRET'"), delta.Set("id", "if(id = 11, 1, id)")}, "true"))
		if got := feed(must(handle.Restore(ctx, before)).Version, ""); got != "delete 1 ***,insert 11 ***," {
			t.Errorf("RESTORE gives %s", got)
		}
		// These have change files only if other rows share a data file with them, which must not show.
		again := must(handle.Overwrite(ctx, batchOf(person{11, "ann", "x"}), &delta.OverwriteOptions{Where: "id = 11"})).Version
		if got := feed(again, ""); got != "delete 11 ***,insert 11 ***," {
			t.Errorf("an overwrite gives %s", got)
		}
	}
}

// Another engine does not say which images belong together.
func TestImagesWithoutNumbersCancelOrBecomeWholeRows(t *testing.T) {
	f, _, path := newExempt(t, catalog.TableDefinition{Properties: map[string]string{"delta.enableChangeDataFeed": "true"}})
	ctx := t.Context()
	type image struct {
		ID         int64
		Owner, SSN string
		Change     string `delta:"_change_type"`
	}
	const pre, post = "update_preimage", "update_postimage"
	images := []image{{4, "ann", "b", post}, {1, "ann", "a", pre}, {3, "ann", "SECRET", pre}, {3, "ann", "c", post}}
	folder := filepath.Join(f.files, "images")
	must(f.admin.DefineTable(ctx, folder, levee.TableSpec{Rows: must(delta.EncodeRows(delta.RowsOf(images), nil))}))
	content := must(os.ReadFile(must(filepath.Glob(filepath.Join(folder, "*.parquet")))[0]))
	f.write("guarded/_change_data/a.parquet", string(content))
	check(t, os.WriteFile(filepath.Join(path, "_delta_log", fmt.Sprintf("%020d.json", 2)),
		fmt.Appendf(nil, `{"cdc":{"path":"_change_data/a.parquet","partitionValues":{},"size":%d,"dataChange":false}}`, len(content)), 0o666))
	opts := &levee.ScanOptions{Columns: []string{"id", "_change_type"}}
	f.protectFromAllButJobs()
	if got := spelt(f.ann.Changes(ctx, guarded, 2, 2, opts)); got != "1 delete,4 insert," {
		t.Errorf("under a filter: %s", got)
	}
	check(t, f.admin.DropRowFilter(ctx, guarded))
	if got := spelt(f.ann.Changes(ctx, guarded, 2, 2, opts)); got != "1 update_preimage,4 update_postimage," {
		t.Errorf("under a mask: %s", got)
	}
}

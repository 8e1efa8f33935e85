package levee_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
)

func (f *fixture) stream(s *levee.Session, table string, opts *delta.StreamOptions) *delta.Stream {
	stream := must(must(s.Table(f.Context(), table)).OpenStream(f.Context(), "job", opts))
	f.Cleanup(func() { _ = stream.Close(f.Context()) })
	return stream
}

func (f *fixture) fileCount(table string) (n int) {
	check(f.T, f.admin.DropRowFilter(f.Context(), table))
	for _, err := range must(must(f.admin.Table(f.Context(), table)).Snapshot(f.Context())).Files(f.Context()) {
		check(f.T, err)
		n++
	}
	return n
}

func TestAStreamToAProtectedTable(t *testing.T) {
	var mu sync.Mutex
	var actions []string
	f, ctx := newFixture(t, &levee.Options{Audit: func(_ context.Context, e catalog.AuditEvent) {
		mu.Lock()
		defer mu.Unlock()
		actions = append(actions, e.Action)
	}}), t.Context()
	f.mask(people)
	f.filter(people)
	want := []person{{1, "ann", "***"}, {3, "ann", "***"}}
	stream := f.stream(f.ann, people, &delta.StreamOptions{Rows: 1, MergeSchema: true})
	for id := int64(4); id < 16; id++ {
		if want = append(want, person{id, "ann", "***"}); id == 6 {
			must(must(f.admin.Table(ctx, people)).AddColumns(ctx, must(delta.ParseSchema("theirs int")), nil))
		}
		type newer struct {
			ID               int64
			Owner, SSN, Note string
		}
		if id > 7 {
			check(t, delta.StreamRows(ctx, stream, []newer{{id, "ann", "x", "n"}}))
		} else {
			check(t, stream.Write(ctx, batchOf(person{id, "ann", "x"})))
		}
	}
	check(t, stream.Close(ctx))
	f.want(f.ann, people, nil, want...)
	if !slices.Contains(actions, "STREAM") || !slices.Contains(actions, "OPTIMIZE") {
		t.Errorf("the audit log has %v", actions)
	}

	wantDenied(t, f.stream(f.ann, people, nil).Write(ctx, f.scanOf(f.ann, people)), "itself")
	stream = f.stream(f.ann, people, nil)
	check(t, f.admin.Revoke(ctx, catalog.Catalog("main"), "ann", catalog.Modify), delta.StreamRows(ctx, stream, everyone))
	wantDenied(t, stream.Close(ctx), "MODIFY")
	if files := f.fileCount(people); files > 4 {
		t.Errorf("the table has %d files", files)
	}
}

func TestAStreamPassesOnTagsAndRecordsItsFlow(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	f.maskPII(people)
	f.create(duplicate, catalog.TableDefinition{})
	stream := f.stream(f.admin, duplicate, nil)
	check(t, stream.Write(ctx, f.scanOf(f.admin, people)), stream.Flush(ctx))
	f.wantTagged(duplicate, "ssn")
	check(t, delta.StreamRows(ctx, stream, everyone), stream.Close(ctx))

	f.create(staff, catalog.TableDefinition{})
	stream = f.stream(must(f.admin.Job(ctx, "feed", intoStaff)), staff, nil)
	check(t, delta.StreamRows(ctx, stream, everyone), stream.Close(ctx))
	f.wantLinks(staff, "ssn", "people.ssn>staff.ssn")
	f.wantTagged(staff, "ssn")
}

// When a table is compacted must not tell how many files hold hidden rows.
func TestAutoCompactionUnderAPolicyGoesByVersion(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	for name, write := range map[string]func(table string, n int){
		"appended": func(table string, _ int) { must(f.ann.Append(ctx, table, batchOf(everyone[0]), nil)) },
		"loaded": func(table string, n int) {
			must(f.ann.CopyInto(ctx, table, levee.Source{Path: f.write(fmt.Sprint(n, ".csv"), peopleCSV), Options: header}, nil))
		},
	} {
		table := f.create("main.default."+name, catalog.TableDefinition{Properties: map[string]string{"delta.autoOptimize.autoCompact": "true"}}).Name
		tx := must(must(f.admin.Table(ctx, table)).Begin(ctx))
		for range 49 {
			w, rows := tx.NewWriter(), batchOf(everyone[1])
			rows.Next()
			check(t, w.Write(ctx, rows.RecordBatch()), w.Close(ctx))
			rows.Release()
		}
		must(tx.Commit(ctx, nil))
		f.filter(table)
		for n := range 10 {
			write(table, n)
		}
		var compactions []int64
		for commit, err := range must(f.ann.Table(ctx, table)).History(ctx) {
			if check(t, err); commit.Operation == "OPTIMIZE" {
				compactions = append(compactions, commit.Version)
			}
		}
		if files := f.fileCount(table); !slices.Equal(compactions, []int64{11}) || files != 2 {
			t.Errorf("%s was compacted at %v, and has %d files", name, compactions, files)
		}
	}
}

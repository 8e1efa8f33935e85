package copyinto_test

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/storagetest"
)

func (l lake) filesIn(folder string) (found []storage.Location) {
	for obj, err := range l.root.List(l.Context(), folder, &storage.ListOptions{Recursive: true}) {
		check(l, err)
		found = append(found, obj.Location)
	}
	return found
}

func TestBadRecords(t *testing.T) {
	dir := t.TempDir()
	l := lake{t, credentials.Local(dir)}
	l.create("id int, name string", nil)
	l.write("in/a.csv", "id,name\n1,a\nx,\"b\nc\"\n2,d\n,\n")
	l.put("in/b.csv", 3)
	options := []string{"badRecordsPath=" + filepath.Join(dir, "in", "bad"), "recursiveFileLookup=true"}
	res := l.load("in", nil, options...)
	a := l.filesIn("in")[0]
	same(t, "the first file", res.Files[0], copyinto.FileResult{Location: a, Status: copyinto.Loaded, Rows: 2, Dropped: 1, Blank: 1})
	same(t, "the records' files", l.filesIn("in/bad"), []storage.Location{res.BadRecords})

	var got map[string]any
	check(t, json.Unmarshal(must(os.ReadFile(res.BadRecords.Path()))(t), &got))
	same(t, "the record", got, map[string]any{
		"file": a.String(), "line": 3.0, "record": "x,\"b\nc\"", "reason": `column "id": cannot read "x" as int`, "dropped": true, "column": "id", "value": "x",
	})
	again := l.load("in", nil, options...)
	same(t, "a rerun", statuses(again), "a.csv already loaded, b.csv already loaded")
	same(t, "a rerun's records", again.BadRecords, storage.Location{})
	l.holds(1, 2, 3)
}

func TestBadRecordsPathIsCheckedFirst(t *testing.T) {
	l, _, _ := newLake(t)
	l.put("in/a.csv", 1)
	l.refuses(copyinto.Options{BadRecords: l.scope("t/bad")}, nil, "within the table")
	l.refuses(copyinto.Options{BadRecords: l.scope("in")}, nil, "holds the source")
	if _, err := l.try(t.Context(), "missing", nil, "badRecordsPath=memory://lake/elsewhere"); !errors.Is(err, fs.ErrPermission) {
		t.Fatalf("a path outside the grant gave %v", err)
	}
}

func TestOnlyACommittedLoadLeavesBadRecords(t *testing.T) {
	l, _, _ := newLake(t)
	l.create("id int, name string", nil)
	l.write("in/a.csv", "id,name\n1,a\nx,b\n")
	l.write("in/b.csv", "id,name\n2,a\ny,b\n")
	opts := with(copyinto.Options{BadRecords: l.scope("bad")})
	l.refuses(opts.Options, []string{"maxBadRecords=1"}, "maxBadRecords")

	veto := errors.New("not today")
	opts.Table.BeforeCommit = func(context.Context, delta.CommitEvent) error { return veto }
	if _, err := l.try(t.Context(), "in", opts, "mode=DROPMALFORMED"); !errors.Is(err, veto) {
		t.Fatal(err)
	}
	same(t, "the records of failed loads", l.filesIn("bad"), nil)

	overtake := sync.OnceFunc(func() { l.load("in/a.csv", nil, "mode=DROPMALFORMED") })
	opts.Table.BeforeCommit = func(context.Context, delta.CommitEvent) error { overtake(); return nil }
	res := l.load("in", opts, "mode=DROPMALFORMED")
	same(t, "the records' files", l.filesIn("bad"), []storage.Location{res.BadRecords})
	records := string(must(l.root.ReadFile(t.Context(), "bad/"+res.BadRecords.Base()))(t))
	same(t, "the number of records", strings.Count(records, "\n"), 1)
	mentions(t, records, "y,b")
	l.holds(1, 2)
}

func TestSkippedFilesAreTriedAgain(t *testing.T) {
	l, _, _ := newLake(t)
	l.create("id int, name string", nil)
	l.put("in/a.csv", 1)
	l.write("in/b.csv.gz", "not gzip")
	res := l.load("in", nil, "ignoreCorruptFiles=true")
	same(t, "the load", statuses(res), "a.csv loaded, b.csv.gz corrupt")
	var skipped []string
	for commit, err := range l.table().History(t.Context()) {
		check(t, err)
		skipped = append(skipped, commit.Metrics["numSkippedCorruptFiles"])
	}
	same(t, "the metric of each version", skipped, []string{"1", ""})

	res = l.load("in", with(merging), "ignoreCorruptFiles=true")
	same(t, "a rerun", statuses(res), "a.csv already loaded, b.csv.gz corrupt")
	same(t, "whether it committed", res.Committed, false)
}

func TestMissingFileIsNotRecorded(t *testing.T) {
	l, probed, probe := newLake(t)
	l.create("id int, name string", nil)
	l.put("in/a.csv", 1)
	l.put("in/b.csv", 2)
	remove := sync.OnceFunc(func() { check(t, l.root.Delete(t.Context(), "in/b.csv")) })
	probe.Inject(func(call storagetest.Call) (none storagetest.Fault) {
		if call.Location.Base() == "b.csv" { // it has been listed
			remove()
		}
		return none
	})
	res := must(copyinto.Load(t.Context(), l.scope("t"), csv(t, probed.scope("in"), "ignoreMissingFiles=true"), nil))(t)
	same(t, "the load", statuses(res), "a.csv loaded, b.csv missing")
	l.put("in/b.csv", 2)
	same(t, "a rerun", statuses(l.load("in", nil)), "a.csv already loaded, b.csv loaded")
	l.holds(1, 2)
}

func TestBadRecordsFollowTheCommitThroughFaults(t *testing.T) {
	for _, fault := range []storagetest.Fault{storagetest.FailBefore, storagetest.FailAfter} {
		for call := 0; ; call++ {
			l, probed, probe := newLake(t)
			l.create("id int", nil)
			l.write("in/a.csv", "id,name\n1,a\nx,b\n")
			probe.FailAt(call, fault)
			_, err := probed.try(t.Context(), "in", with(copyinto.Options{BadRecords: probed.scope("bad"), MergeSchema: true}), "mode=DROPMALFORMED")
			if version := l.snapshot().Version(); int(version) != len(l.filesIn("bad")) || version != int64(l.snapshot().Schema().NumFields()-1) {
				t.Fatalf("a fault in call %d gave %v, and left version %d with %s and the records %v", call, err, version, l.ddl(), l.filesIn("bad"))
			}
			if err != nil && !errors.Is(err, storagetest.ErrInjected) {
				t.Fatalf("a fault in call %d came out as %v", call, err)
			}
			if len(probe.Calls()) <= call {
				break
			}
		}
	}
}

package copyinto_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/external"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/storagetest"
)

func TestRunReportsWhatItCommitted(t *testing.T) {
	l, _, _ := newLake(t)
	l.put("in/a.csv", 1, 2)
	l.put("in/b.csv", 3)
	tbl := must(delta.Create(t.Context(), l.scope("t"), columns(t, "id int, name string"), nil))(t)

	var progress [2]int64
	res := must(copyinto.Run(t.Context(), tbl, csv(t, l.scope("in")), &copyinto.Options{
		Workers:  1,
		Progress: func(done, total int64) { progress = [2]int64{done, total} },
	}))(t)

	l.holds(1, 2, 3)
	size := must(l.root.Stat(t.Context(), l.stored(".parquet")[0]))(t).Size
	same(t, "result", res, &copyinto.Result{
		Version: 1, Committed: true, Rows: 3, BytesRead: 31, FilesWritten: 1, BytesWritten: size,
		Files: []copyinto.FileResult{
			{Location: l.scope("in/a.csv").Location(), Status: copyinto.Loaded, Rows: 2},
			{Location: l.scope("in/b.csv").Location(), Status: copyinto.Loaded, Rows: 1},
		},
	})
	same(t, "progress", progress, [2]int64{31, 31})
	for commit, err := range tbl.History(t.Context()) {
		check(t, err)
		same(t, "operation", commit.Operation, "COPY INTO")
		same(t, "metrics", commit.Metrics, map[string]string{
			"numFiles": "1", "numOutputRows": "3", "numOutputBytes": strconv.FormatInt(size, 10), "numSourceFiles": "2",
		})
		break
	}
}

func TestEachFileIsLoadedOnce(t *testing.T) {
	l, probed, probe := newLake(t)
	l.put("in/a.csv", 1)
	l.put("in/b.csv", 2)
	l.put("in/empty.csv")
	l.load("in", nil)

	res := probed.load("in", nil)
	if res.Committed || res.Created || res.Version != 1 || res.Rows != 0 || res.BytesRead != 0 || res.Notices != nil {
		t.Fatalf("a rerun gave %+v", res)
	}
	for _, call := range probe.Calls() {
		if reads := call.Op == "Get" && call.Location.Parent().Base() != "in"; !reads && call.Op != "List" && call.Op != "Stat" {
			t.Errorf("a rerun did %s %s", call.Op, call.Location)
		}
	}

	l.put("in/b.csv", 3)
	l.put("in/c.csv", 1)
	res = l.load("in", onChanged(copyinto.SkipChanged))
	same(t, "statuses", statuses(res), "a.csv already loaded, b.csv changed, c.csv loaded, empty.csv already loaded")
	mentions(t, res.Notices, "in/b.csv", "changed")
	l.holds(1, 2, 1)

	same(t, "forced", statuses(l.load("in/b.csv", forced())), "b.csv loaded")
	same(t, "after force", statuses(l.load("in/b.csv", nil)), "b.csv already loaded")
	l.holds(1, 2, 1, 3)
}

func TestManyChangedFilesGiveFewNotices(t *testing.T) {
	l, _, _ := newLake(t)
	var res *copyinto.Result
	for round := range 2 {
		for i := range 30 {
			l.put(fmt.Sprintf("in/%d.csv", i), round)
		}
		res = l.load("in", onChanged(copyinto.SkipChanged))
	}
	same(t, "notices", res.Notices[10:], []string{"skipped 30 changed files in all"})
}

func TestTolerantModesAreCounted(t *testing.T) {
	for mode, want := range map[string][3]int64{"DROPMALFORMED": {2, 1, 0}, "PERMISSIVE": {3, 0, 1}} {
		l, _, _ := newLake(t)
		l.put("in/a.csv", 1)
		l.write("in/b.csv", "id,name\nx,n\n2,n\n")
		res := l.load("in", &copyinto.LoadOptions{Schema: columns(t, "id int, name string")}, "mode="+mode)
		same(t, mode, [3]int64{res.Rows, res.RowsDropped, res.RowsNulled}, want)
		b := res.Files[1]
		same(t, mode+" in b.csv", [3]int64{b.Rows + 1, b.Dropped, b.Nulled}, want)
	}
}

func symlink(t *testing.T, target, name string) {
	if err := os.Symlink(target, name); err != nil {
		t.Skipf("no symbolic links here: %v", err)
	}
}

func TestSpellingsOfAPathAreOneFile(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	l := lake{t, credentials.Local(dir)}
	l.put("in 100%/día.csv", 1, 2)
	symlink(t, "in 100%", "folder link")
	symlink(t, "in 100%/día.csv", "file link.csv")
	symlink(t, "día.csv", "in 100%/a link.csv")

	res := l.load("in 100%", nil)
	same(t, "statuses", statuses(res), "a link.csv loaded, día.csv already loaded")
	for _, path := range []string{
		"in 100%", "in 100%/", "./in 100%//", "t/../in 100%", "in 100%/día.csv", "in 100%/a link.csv",
		"folder link", "folder link/día.csv", "file link.csv", filepath.Join(dir, "in 100%"),
		l.root.Location().URL() + "/in%20100%25/d%C3%ADa.csv",
	} {
		res := must(copyinto.Load(t.Context(), credentials.Local("t/"), csv(t, credentials.Local(path)), nil))(t)
		if res.Committed || res.Version != 1 || res.Files[0].Status != copyinto.AlreadyLoaded {
			t.Errorf("%s: %+v", path, res)
		}
	}
	l.holds(1, 2)
}

func TestTheTablesOwnFilesAreNeverASource(t *testing.T) {
	l, _, _ := newLake(t)
	l.put("a.csv", 1)
	same(t, "statuses", statuses(l.load("", nil)), "a.csv loaded")
	l.put("t/stray.csv", 2)
	for _, source := range []string{"t", "t/stray.csv"} {
		_, err := l.try(t.Context(), source, nil)
		mentions(t, err, "the table's own folder")
	}
	same(t, "recursive rerun", statuses(l.load("", nil, "recursiveFileLookup=true")), "a.csv already loaded")
	same(t, "rerun", statuses(l.load("", nil)), "a.csv already loaded")
	l.holds(1)
}

func TestNothingToReadIsAnError(t *testing.T) {
	l, _, _ := newLake(t)
	l.put("t/stray.csv", 1)
	for _, source := range []string{"missing", ""} {
		if _, err := l.try(t.Context(), source, nil, "recursiveFileLookup=true"); !errors.Is(err, external.ErrNoFiles) {
			t.Errorf("source %q gave %v", source, err)
		}
	}
	l.put("in/a.csv", 1)
	_, err := l.try(t.Context(), "in", &copyinto.LoadOptions{Options: copyinto.Options{Workers: -1}})
	mentions(t, err, "workers")
	same(t, "files", l.stored(""), []string{"t/stray.csv"})
}

func TestRefusalTouchesNoStore(t *testing.T) {
	probe := storagetest.NewProbe(storage.NewMemory())
	l := lake{t, credentials.Allow(probe, memoryRoot(t))}
	l.put("in/a.csv", 1)
	l.load("in", nil)
	l.put("in/b.csv", 2)
	in, table := l.scope("in").Location(), l.scope("t").Location()
	rules := credentials.Rules(probe,
		credentials.Rule{Principal: "reader", Location: in, Action: credentials.Read},
		credentials.Rule{Principal: "reader", Location: table, Action: credentials.Read},
		credentials.Rule{Principal: "writer", Location: table, Action: credentials.Write},
		credentials.Rule{Principal: "etl", Location: in, Action: credentials.Read},
		credentials.Rule{Principal: "etl", Location: table, Action: credentials.Write})

	for _, who := range []credentials.Principal{"reader", "writer"} {
		src, scope := csv(t, credentials.NewScope(rules, who, in)), credentials.NewScope(rules, who, table)
		tbl := must(delta.Open(t.Context(), scope, nil))(t)
		probe.Reset()
		_, runErr := copyinto.Run(t.Context(), tbl, src, nil)
		_, loadErr := copyinto.Load(t.Context(), scope, src, nil)
		if !errors.Is(runErr, fs.ErrPermission) || !errors.Is(loadErr, fs.ErrPermission) || len(probe.Calls()) > 0 {
			t.Errorf("%s: Run gave %v, Load gave %v, after calls %v", who, runErr, loadErr, probe.Calls())
		}
	}
	must(copyinto.Load(t.Context(), credentials.NewScope(rules, "etl", table), csv(t, credentials.NewScope(rules, "etl", in)), nil))(t)
	l.holds(1, 2)
}

func TestDamagedLedgerIsNeverAReload(t *testing.T) {
	for _, suffix := range []string{".manifest", ".segment"} {
		for name, damage := range map[string]func(l lake, file string){
			"missing": func(l lake, file string) { check(t, l.root.Delete(t.Context(), file)) },
			"emptied": func(l lake, file string) { l.write(file, "") },
		} {
			l, _, _ := newLake(t)
			l.put("in/a.csv", 1)
			l.load("in", nil)
			file := l.stored(suffix)[0]
			damage(l, file)
			for _, opts := range []*copyinto.LoadOptions{nil, forced()} {
				_, err := l.try(t.Context(), "in", opts)
				if !errors.Is(err, copyinto.ErrCorruptLedger) {
					t.Fatalf("%s %s: %v", name, suffix, err)
				}
				mentions(t, err, file[len("t/"):])
			}
			l.holds(1)
		}
	}
}

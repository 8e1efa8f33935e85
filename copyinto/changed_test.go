package copyinto_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/storagetest"
)

func onChanged(action copyinto.OnChanged) *copyinto.LoadOptions {
	return with(copyinto.Options{OnChanged: action})
}

func TestAChangedFileFailsTheLoad(t *testing.T) {
	for name, ids := range map[string][]int{"grown": {1, 3}, "the same size": {3}, "shrunk": {}} {
		t.Run(name, func(t *testing.T) {
			l, _, _ := newLake(t)
			l.put("in/a.csv", 1)
			l.load("in", nil)
			l.put("in/a.csv", ids...)
			l.put("in/b.csv", 2)

			before := l.stored("")
			_, err := l.try(t.Context(), "in", nil)
			changed, ok := errors.AsType[*copyinto.ChangedError](err)
			if !ok || !errors.Is(err, copyinto.ErrFileChanged) {
				t.Fatalf("got %v", err)
			}
			same(t, "the changed files", changed.Files, []storage.Location{l.scope("in/a.csv").Location()})
			mentions(t, err, "in/a.csv", "onChanged", "--on-changed", "skip", "append")
			mentions(t, l.load("in", with(copyinto.Options{Validate: &copyinto.ValidateOptions{}})).Validation.Errors, "in/a.csv has changed")
			same(t, "the table's files", l.stored(""), before)

			same(t, "skip", statuses(l.load("in", onChanged(copyinto.SkipChanged))), "a.csv changed, b.csv loaded")
			l.refuses(copyinto.Options{}, nil, "a.csv has changed")
			same(t, "append", statuses(l.load("in", onChanged(copyinto.AppendChanged))), "a.csv loaded, b.csv already loaded")
			same(t, "afterwards", statuses(l.load("in", nil)), "a.csv already loaded, b.csv already loaded")
			l.holds(append([]int{1, 2}, ids...)...)
		})
	}
}

func TestTheSameBytesAreTheSameFile(t *testing.T) {
	l, probed, probe := newLake(t)
	l.put("in/a.csv", 1)
	l.load("in", nil)
	l.put("in/a.csv", 1)
	if res := l.load("in", onChanged(copyinto.AppendChanged)); res.Committed || res.Count(copyinto.AlreadyLoaded) != 1 {
		t.Fatalf("got %+v", res)
	}

	// The next commit records the new ETag.
	l.put("in/b.csv", 2)
	l.load("in", nil)
	probed.load("in", nil)
	if slices.ContainsFunc(probe.Calls(), func(c storagetest.Call) bool { return c.Op == "Get" && c.Location.Parent().Base() == "in" }) {
		t.Errorf("a rerun read a source file: %v", probe.Calls())
	}
	l.holds(1, 2)
}

func TestARewriteThatKeepsTheSizeAndTheTimeIsSeen(t *testing.T) {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		t.Skip("files have no change time")
	}
	dir := t.TempDir()
	root := must(storage.Parse(dir))(t)
	l, path, stated := lake{t, credentials.Allow(storage.NewLocal(root), root)}, filepath.Join(dir, "in", "a.csv"), time.Unix(1e9, 0)
	rewrite := func(id int) {
		before, _ := l.root.Stat(t.Context(), "in/a.csv")
		for now := before; now.ChangeTime.Equal(before.ChangeTime); now = must(l.root.Stat(t.Context(), "in/a.csv"))(t) { // its clock is coarse
			l.put("in/a.csv", id)
			check(t, os.Chtimes(path, stated, stated))
		}
	}
	rewrite(1)
	l.load("in", nil)
	rewrite(1)
	same(t, "the same bytes", statuses(l.load("in", nil)), "a.csv already loaded")
	rewrite(2)
	l.refuses(copyinto.Options{}, nil, "a.csv has changed")
}

func TestAFileOfNoBytesIsNotRecorded(t *testing.T) {
	l, _, _ := newLake(t)
	l.write("in/a.csv", "")
	res := l.load("in", &copyinto.LoadOptions{Schema: columns(t, "id int, name string")})
	same(t, "created", []any{res.Created, statuses(res), len(l.stored(".segment"))}, []any{true, "a.csv empty", 0})
	mentions(t, res.Notices, "a.csv", "empty")
	same(t, "a rerun commits", l.load("in", forced()).Committed, false)

	l.put("in/a.csv", 1)
	same(t, "statuses", statuses(l.load("in", nil)), "a.csv loaded")
	l.write("in/a.csv", "")
	l.refuses(copyinto.Options{}, nil, "a.csv has changed")
	l.holds(1)
}

func TestRacersAppendAChangedFileOnce(t *testing.T) {
	for _, winnersFile := range []string{"a.csv", "b.csv"} {
		l, _, _ := newLake(t)
		l.put("in/a.csv", 1)
		l.load("in", nil)
		l.put("in/a.csv", 3)
		l.put("in/b.csv", 2)
		loser, raced := onChanged(copyinto.AppendChanged), false
		loser.Files, loser.Progress = []string{"a.csv"}, func(_, _ int64) {
			if !raced {
				raced = true
				if _, err := l.try(t.Context(), "in/"+winnersFile, onChanged(copyinto.AppendChanged)); err != nil {
					t.Error(err)
				}
			}
		}
		l.load("in", loser)
		l.load("in", nil)
		l.holds(1, 2, 3)
	}
}

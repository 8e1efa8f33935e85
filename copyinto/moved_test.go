package copyinto_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/copyinto/internal/ledger"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage"
)

func movedFrom(path string) *copyinto.LoadOptions {
	return with(copyinto.Options{MovedFrom: path, OnChanged: copyinto.ReplaceChanged})
}

// copyTo writes a folder's files again, so with new times and ETags.
func (l lake) copyTo(folder string, to *credentials.Scope) {
	from := l.scope(folder)
	for obj, err := range from.List(l.Context(), "", &storage.ListOptions{Recursive: true}) {
		check(l, err)
		name, _ := from.Location().Rel(obj.Location)
		check(l, to.Put(l.Context(), name, must(from.ReadFile(l.Context(), name))(l)))
	}
}

func TestAMovedFolderRepeatsNoRow(t *testing.T) {
	l, _, _ := newLake(t)
	url := func(folder string) string { return l.scope(folder).Location().String() }
	l.put("in/k=1/a.csv", 1)
	l.put("in/k=1/b.csv", 2)
	l.load("in", replacing())
	l.copyTo("in", l.scope("in2"))
	for _, wrong := range []string{url("typo"), url("in2"), url("in/k=1")} {
		_, err := l.try(t.Context(), "in2", movedFrom(wrong))
		mentions(t, err, "none of the source's files")
	}
	res := l.load("in2", movedFrom(url("in")))
	same(t, "the move", []any{statuses(res), res.Committed}, []any{"a.csv already loaded, b.csv already loaded", true})
	same(t, "saying it again commits", l.load("in2", movedFrom(url("in"))).Committed, false)

	l.put("in2/k=1/a.csv", 3)
	l.put("in2/k=1/c.csv", 4)
	l.load("in2", replacing())
	l.holds(2, 3, 4)

	l.copyTo("in2", l.scope("in3"))
	l.put("in3/k=1/b.csv", 5)
	l.put("in3/k=1/c.csv", 6)
	l.load("in3", movedFrom(url("in2")))
	l.holds(3, 5, 6)

	l.copyTo("in3", l.scope("in"))
	same(t, "the first folder commits", l.load("in", nil).Committed, false)

	l.put("in/k=1/a.csv", 7)
	_, err := l.try(t.Context(), "in", replacing())
	mentions(t, err, "before it moved")
	l.holds(3, 5, 6)
	l.load("in", movedFrom(url("in3")))
	l.holds(5, 6, 7)
}

func TestATableAndItsFolderMoveTogether(t *testing.T) {
	parent := t.TempDir()
	onDisk := func(name string) lake { return lake{t, credentials.Local(filepath.Join(parent, name))} }
	l := onDisk("old")
	l.put("in/a.csv", 1)
	l.put("in/b.csv", 2)
	l.load("in", replacing())

	check(t, os.Rename(filepath.Join(parent, "old"), filepath.Join(parent, "new")))
	check(t, os.Symlink("new", filepath.Join(parent, "old")))
	l = onDisk("new")
	l.put("in/a.csv", 3)
	l.load("in", movedFrom(filepath.Join(parent, "old", "in")))
	l.holds(2, 3)

	other, _, _ := newLake(t)
	l.copyTo("t", other.scope("t"))
	l.put("in/b.csv", 4)
	must(copyinto.Load(t.Context(), other.scope("t"), csv(t, l.scope("in")), replacing()))(t)
	other.holds(3, 4)
	l.holds(2, 3)
}

func TestAMoveSurvivesARace(t *testing.T) {
	l, probed, probe := newLake(t)
	l.put("in/a.csv", 1)
	l.load("in", nil)
	l.copyTo("in", l.scope("in2"))
	l.put("in2/b.csv", 2)
	l.put("in/b.csv", 2)
	beforeCommit(probe, func() { l.load("in", nil) })
	probed.load("in2", with(copyinto.Options{MovedFrom: l.scope("in").Location().String()}))
	l.load("in2", nil)
	l.holds(1, 2)
}

func TestAMovedFileWithNoChecksumGoesByItsSize(t *testing.T) {
	l, _, _ := newLake(t)
	l.put("in2/a.csv", 1)
	old := ledger.File{URL: l.scope("in/a.csv").Location().URL(), Size: must(l.root.Stat(t.Context(), "in2/a.csv"))(t).Size, ETag: "old"}
	recorded := must(ledger.Empty(l.scope("t")).Append(t.Context(), []ledger.File{old}))(t)
	tx := must(must(delta.Prepare(t.Context(), l.scope("other"), columns(t, "id int, name string"), nil))(t).Begin(t.Context()))(t)
	must(tx.Commit(t.Context(), &delta.CommitOptions{App: &delta.AppVersion{ID: ledger.AppID, Version: recorded.ID()}}))(t)
	l.copyTo("other", l.scope("t"))

	mentions(t, l.load("in2", movedFrom(l.scope("in").Location().String())).Notices, "only their sizes")
	same(t, "afterwards", statuses(l.load("in2", nil)), "a.csv already loaded")
	l.holds()
}

package copyinto_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

func TestVacuumKeepsOnlyTheBadRowsThatWait(t *testing.T) {
	dir := t.TempDir()
	l := lake{t, credentials.Local(dir)}
	l.createChecked("id int, name string", "id > 0")
	l.put("in/a.csv", 1, -1)
	opts := l.quarantining(copyinto.Options{})
	opts.Table.BeforeCommit = func(_ context.Context, commit delta.CommitEvent) error {
		if commit.Table.Base() == "q" && commit.Version > 0 {
			return errors.New("not now")
		}
		return nil
	}
	mentions(t, l.load("in", opts).Notices, "the next load that names it adds them", "not now")
	l.write("t/_levee/copyinto/0000000000000001.rejected", "what a killed load left")
	longAgo := time.Now().AddDate(0, 0, -10)
	for _, name := range l.stored("") {
		check(t, os.Chtimes(filepath.Join(dir, name), longAgo, longAgo))
	}
	must(l.table().Vacuum(t.Context(), nil))(t)
	l.load("in", l.quarantining(copyinto.Options{}))
	same(t, "the quarantine", l.linesOf("q", "value"), []string{"-1"})
	same(t, "the files that are left", l.stored(".rejected"), nil)
}

func TestLoadedFilesStayLoadedThroughMaintenance(t *testing.T) {
	dir := t.TempDir()
	l := lake{t, credentials.Local(dir)}
	for id := range 5 {
		l.put(fmt.Sprintf("in/%d.csv", id), id)
		l.load("in", nil)
	}
	must(l.table().Optimize(t.Context(), nil))(t)
	must(l.table().Restore(t.Context(), 2))(t)
	longAgo := time.Now().AddDate(0, 0, -10)
	for _, name := range l.stored("") {
		check(t, os.Chtimes(filepath.Join(dir, name), longAgo, longAgo))
	}
	must(l.table().Vacuum(t.Context(), nil))(t)
	same(t, "manifests", len(l.stored(".manifest")), 1)
	l.put("in/5.csv", 5)
	l.load("in", nil)
	l.holds(0, 1, 5)
}

package copyinto_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/levee/levee/credentials"
)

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

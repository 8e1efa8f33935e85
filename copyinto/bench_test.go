package copyinto_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/levee/levee/copyinto/internal/ledger"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

// BenchmarkRerun repeats a whole load of 1,000 files on disk, into a table that
// has recorded a million from the same folder.
func BenchmarkRerun(b *testing.B) {
	const recorded, present = 1_000_000, 1000
	ctx, dir := b.Context(), b.TempDir()
	l := lake{b, credentials.Local(dir)}
	l.put("in/0.csv", 0)
	for i := 1; i < present; i++ {
		check(b, os.WriteFile(filepath.Join(dir, "in", fmt.Sprintf("%d.csv", i)), []byte("id,name\n1,a\n"), 0o600))
	}
	l.load("in", nil)

	gone, folder := make([]ledger.File, recorded-present), l.scope("in").Location().URL()
	for i := range gone {
		gone[i].URL = fmt.Sprintf("%s/old%d.csv", folder, i)
	}
	tx := must(l.table().Begin(ctx))(b)
	id, _ := tx.Snapshot().AppVersion(ledger.AppID)
	grown := must(must(ledger.Open(ctx, tx.Scope(), id))(b).Append(ctx, gone))(b)
	must(tx.Commit(ctx, &delta.CommitOptions{App: &delta.AppVersion{ID: ledger.AppID, Version: grown.ID()}}))(b)

	for b.Loop() {
		if res := l.load("in", nil); res.Committed || len(res.Files) != present {
			b.Fatalf("a rerun saw %d files and added %d rows", len(res.Files), res.Rows)
		}
	}
}

// BenchmarkSmallFiles loads 10,000 files of 200 rows on disk.
func BenchmarkSmallFiles(b *testing.B) {
	const files, rows = 10_000, 200
	dir := b.TempDir()
	l := lake{b, credentials.Local(dir)}
	l.create("id bigint, name string", nil)
	text := "id,name\n" + strings.Repeat("1234567,a name that is about as long as most\n", rows)
	l.write("in/0.csv", text)
	for i := 1; i < files; i++ {
		check(b, os.WriteFile(filepath.Join(dir, "in", fmt.Sprintf("%d.csv", i)), []byte(text), 0o600))
	}
	for b.Loop() {
		same(b, "the rows", l.load("in", forced()).Rows, files*rows)
	}
}

// BenchmarkQuarantine loads a million rows on disk into a table with a constraint.
func BenchmarkQuarantine(b *testing.B) {
	for _, c := range []struct {
		name     string
		badEvery int
	}{{"without", 0}, {"clean", 0}, {"1 bad in 10000", 10_000}, {"1 bad in 100", 100}} {
		b.Run(c.name, func(b *testing.B) {
			l := lake{b, credentials.Local(b.TempDir())}
			l.createChecked("id bigint, name string, total double", "total >= 0")
			text := []byte("id,name,total\n")
			for id := 1; id <= 1_000_000; id++ {
				total := float64(id%5000) / 4
				if c.badEvery > 0 && id%c.badEvery == 0 {
					total = -1
				}
				text = fmt.Appendf(text, "%d,customer %d of this shop,%v\n", id, id%977, total)
			}
			l.write("in/a.csv", string(text))
			opts := forced()
			if c.name != "without" {
				opts.Quarantine, opts.Widen = l.scope("q"), true
			}
			for b.Loop() {
				l.load("in", opts)
			}
		})
	}
}

// BenchmarkWiden loads one row that has a table of a million rewritten.
func BenchmarkWiden(b *testing.B) {
	text := []byte("id,name,total\n")
	for id := range 1_000_000 {
		text = fmt.Appendf(text, "%d,customer %d of this shop,%d\n", id, id%977, id%5000)
	}
	for b.Loop() {
		b.StopTimer()
		l := lake{b, credentials.Local(b.TempDir())}
		l.write("in/a.csv", string(text))
		l.load("in", nil)
		l.write("in/b.csv", "id,name,total\n0,new,1.5\n")
		b.StartTimer()
		same(b, "the widened columns", l.load("in", widening()).Widened, []string{"total"})
	}
}

package db

import (
	"errors"
	"strings"
	"testing"
)

func TestMemoryKeepsSnapshotsAndRollsBack(t *testing.T) {
	ctx := t.Context()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	want := func(want, query string) func(*Tx) error {
		return func(tx *Tx) error {
			var got string
			_, err := tx.One(query, nil, &got)
			if got != want {
				t.Errorf("%s gave %s, want %s", query, got, want)
			}
			return err
		}
	}
	const count = `SELECT count(*) FROM notes`
	add := func(tx *Tx) error { return tx.Exec(`INSERT INTO notes VALUES ($1)`, strings.Repeat("x", 20*pageSize)) }
	d, err := OpenMemory(ctx)
	check(err)
	check(d.Write(ctx, func(tx *Tx) error { return tx.Exec(`CREATE TABLE notes (note TEXT)`) }))

	check(d.Read(ctx, func(tx *Tx) error { return errors.Join(d.Write(ctx, add), want("0", count)(tx)) }))
	undo := errors.New("undo")
	err = d.Write(ctx, func(tx *Tx) error {
		check(errors.Join(tx.Exec(`PRAGMA cache_size = 2`), add(tx), add(tx))) // so that pages are written before the end
		check(d.Read(ctx, want("1", count)))
		return undo
	})
	if !errors.Is(err, undo) {
		t.Fatal(err)
	}
	check(errors.Join(d.Note(ctx, add), d.Read(ctx, want("2", count)), d.Read(ctx, want("ok", `PRAGMA integrity_check`))))

	check(d.Close())
	if _, kept := memories.Load(d.memory); kept {
		t.Error("Close kept the database")
	}
}

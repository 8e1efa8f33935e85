package compat_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/external"
	"github.com/levee/levee/storage"
)

func wantSame[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func load(t *testing.T, table string, days int) *copyinto.Result {
	result, err := loadRewritten(t, table, days, 0, "")
	must(t, err)
	return result
}

// loadRewritten loads a folder with a file for each of the first days, of which
// one may have been written again with a note. The folder lies in memory, so its URLs
// and ETags are the same on every machine.
func loadRewritten(t *testing.T, table string, days, rewritten int, note string) (*copyinto.Result, error) {
	landing, err := storage.Parse("memory://landing/orders")
	must(t, err)
	scope := credentials.Allow(storage.NewMemory(), landing)
	put := func(day int, note string) {
		text := fmt.Sprintf("id,day,price,note\n%[1]d1,2024-03-0%[1]d,%[1]d.50,%[2]s\n%[1]d2,2024-03-0%[1]d,,\n", day, note)
		must(t, scope.Put(t.Context(), fmt.Sprintf("day %d.csv", day), []byte(text)))
	}
	for day := 1; day <= days; day++ {
		put(day, "café")
	}
	if rewritten > 0 {
		put(rewritten, note)
	}
	src, err := external.Open(scope, "csv", map[string]string{"header": "true"})
	must(t, err)
	columns, err := delta.ParseSchema("id bigint not null, day date, price decimal(9,2), note string")
	must(t, err)
	return copyinto.Load(t.Context(), credentials.Local(table), src, &copyinto.LoadOptions{
		Schema: columns, PartitionBy: []string{"day"}, Properties: map[string]string{"delta.enableDeletionVectors": "true"},
	})
}

// storeTable leaves a ledger of two segments, a deletion vector, and a commit after a checkpoint.
func storeTable(t *testing.T, folder string) {
	load(t, folder, 3)
	table, err := delta.Open(t.Context(), credentials.Local(folder), nil)
	must(t, err)
	_, err = table.Once("cleanup", 7).Delete(t.Context(), "id = 22")
	must(t, err)
	_, err = table.Checkpoint(t.Context())
	must(t, err)
	load(t, folder, 4)
}

func checkTable(t *testing.T, folder string) {
	table, err := delta.Open(t.Context(), credentials.Local(folder), nil)
	must(t, err)
	rowsAt := func(version int64) (rows []string) {
		snapshot, err := table.SnapshotAt(t.Context(), version)
		must(t, err)
		type order struct {
			ID    int64
			Price *delta.Decimal
			Note  *string
		}
		for o, err := range delta.ScanRows[order](t.Context(), snapshot, nil) {
			must(t, err)
			if rows = append(rows, fmt.Sprint(o.ID)); o.Price != nil {
				rows[len(rows)-1] += fmt.Sprint(" ", o.Price, " ", *o.Note)
			}
		}
		slices.Sort(rows)
		return rows
	}
	wantSame(t, rowsAt(1), []string{"11 1.50 café", "12", "21 2.50 café", "22", "31 3.50 café", "32"})

	replay, err := table.Once("cleanup", 7).Delete(t.Context(), "true")
	must(t, err)
	wantSame(t, replay.Outcome, delta.Outcome{Version: 3, Replayed: true})

	result := load(t, folder, 5)
	wantSame(t, []int{result.Count(copyinto.AlreadyLoaded), result.Count(copyinto.Loaded)}, []int{4, 1})
	wantSame(t, rowsAt(4), []string{"11 1.50 café", "12", "21 2.50 café", "31 3.50 café", "32", "41 4.50 café", "42", "51 5.50 café", "52"})
}

// Format 1 has no digests, so a file that it recorded has changed as soon as its
// ETag has. That still holds once a load has migrated the ledger.
func TestStoredLedgerTellsChangedFiles(t *testing.T) {
	for version, hasDigests := range map[string]bool{"v1": false, "v2": true} {
		folder := copyOf(t, filepath.Join("testdata", version, "table"))
		changed := func(days, day int, note string) bool {
			_, err := loadRewritten(t, folder, days, day, note)
			if !errors.Is(err, copyinto.ErrFileChanged) {
				must(t, err)
			}
			return err != nil
		}
		wantSame(t, []bool{changed(4, 1, "café"), changed(4, 1, "cafè")}, []bool{!hasDigests, true})
		load(t, folder, 5)
		wantSame(t, []bool{changed(5, 1, "café"), changed(5, 5, "café"), changed(5, 5, "cafè")}, []bool{!hasDigests, false, true})
	}
}

func TestStoredTable(t *testing.T) { eachStored(t, "table", storeTable, checkTable) }

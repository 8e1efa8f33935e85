package ledger

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/bits"
	"slices"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/storagetest"
)

// TestMain fixes the seed, which -rapid.seed can still override.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

type fataler interface {
	Helper()
	Fatal(...any)
}

func must[T any](value T, err error) func(fataler) T {
	return func(t fataler) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// meter counts the bytes that are read from a store.
type meter struct {
	storage.Store
	bytes atomic.Int64
}

func (m *meter) Get(ctx context.Context, obj storage.Object, offset, length int64) (io.ReadCloser, error) {
	m.bytes.Add(max(length, 0))
	return m.Store.Get(ctx, obj, offset, length)
}

func scopeOn(t fataler, store storage.Store) *credentials.Scope {
	return credentials.Allow(store, must(storage.Parse("memory://lake/t"))(t))
}

// numbered returns the files from first up to end of a folder.
func numbered(folder string, first, end int) []File {
	files := make([]File, 0, end-first)
	for i := first; i < end; i++ {
		files = append(files, File{URL: fmt.Sprintf("s3://in/%s/%d.csv", folder, i), Size: int64(i + 1), ETag: "a", Digest: uint64(end)})
	}
	return files
}

func lookup(ctx context.Context, table *credentials.Scope, id int64, files []File) ([]Record, error) {
	l, err := Open(ctx, table, id)
	if err != nil {
		return nil, err
	}
	return l.Lookup(ctx, files)
}

func count(records []Record, want State) (n int) {
	for _, r := range records {
		if r.State == want {
			n++
		}
	}
	return n
}

func stored(t *testing.T, table *credentials.Scope) (names []string) {
	for obj, err := range table.List(t.Context(), "", &storage.ListOptions{Recursive: true}) {
		names = append(names, must(obj, err)(t).Location.Base())
	}
	return names
}

func TestLedgerAgreesWithAMap(t *testing.T) {
	batches := rapid.Custom(func(t *rapid.T) []File {
		first := rapid.IntRange(0, 600).Draw(t, "first")
		n := rapid.SampledFrom([]int{1, 2, 7, 40, blockEntries - 1, blockEntries, blockEntries + 1, 2 * blockEntries}).Draw(t, "n")
		files := numbered(rapid.SampledFrom([]string{"a", "b", "a/b"}).Draw(t, "folder"), first, first+n)
		etag, growth := rapid.SampledFrom([]string{"", "a"}).Draw(t, "etag"), rapid.Int64Range(0, 1).Draw(t, "growth")
		for i := range files {
			files[i].ETag, files[i].Size = etag, files[i].Size+growth
		}
		return append(files, files[0])
	})
	rapid.Check(t, func(t *rapid.T) {
		table := scopeOn(t, storage.NewMemory())
		l, model := Empty(table), map[string]File{}
		for _, batch := range rapid.SliceOfN(batches, 1, 12).Draw(t, "batches") {
			l = must(l.Append(t.Context(), batch))(t)
			for _, f := range batch {
				model[f.URL] = f
			}
			asked := append(batches.Draw(t, "asked"), batch...)
			for i, got := range must(lookup(t.Context(), table, l.ID(), asked))(t) {
				f, ok := model[asked[i].URL]
				want := Record{State: Unchanged, Digest: f.Digest}
				switch {
				case !ok:
					want.State = Absent
				case f.Size != asked[i].Size:
					want.State = Changed
				case f.ETag != asked[i].ETag:
					want.State = Touched
				}
				if got != want {
					t.Fatalf("%v has the record %v, want %v", asked[i], got, want)
				}
			}
		}
	})
}

func TestAppendLeavesTheOldLedgerAlone(t *testing.T) {
	ctx, table := t.Context(), scopeOn(t, storage.NewMemory())
	base := Empty(table)
	for _, batch := range [][]File{numbered("a", 0, 100), numbered("a", 100, 120), numbered("a", 120, 121)} {
		base = must(base.Append(ctx, batch))(t)
	}
	left := must(base.Append(ctx, numbered("left", 0, 2)))(t)
	if err := must(base.Append(ctx, numbered("right", 0, 500)))(t).Discard(ctx); err != nil {
		t.Fatal(err)
	}
	all := slices.Concat(numbered("a", 0, 121), numbered("left", 0, 2), numbered("right", 0, 500))
	for l, want := range map[*Ledger]int{base: 121, left: 123} {
		if got := count(must(l.Lookup(ctx, all))(t), Unchanged); got != want {
			t.Errorf("the ledger has %d files, want %d", got, want)
		}
	}
}

func TestWritingIsAmortisedLogarithmic(t *testing.T) {
	const loads = 2000
	for name, size := range map[string]func(int) int{
		"single files":    func(int) int { return 1 },
		"shrinking loads": func(i int) int { return 1 + (loads-i)/200 },
		"uneven loads":    func(i int) int { return 1 + i*i%13 },
	} {
		l, files, written := Empty(scopeOn(t, storage.NewMemory())), 0, 0
		for i := range loads {
			l = must(l.Append(t.Context(), numbered("a", files, files+size(i))))(t)
			files += size(i)
			written += int(l.segments[len(l.segments)-1].Entries)
			if len(l.segments) > bits.Len(uint(files)) {
				t.Fatalf("%s: %d segments for %d files", name, len(l.segments), files)
			}
		}
		if written > files*bits.Len(uint(files)) {
			t.Errorf("%s: wrote %d entries for %d files", name, written, files)
		}
	}
}

func TestLookupReadsLittleOfALargeLedger(t *testing.T) {
	const folders, each = 200, 1000
	var all []File
	for i := range folders {
		all = append(all, numbered(fmt.Sprint("day", i), 0, each)...)
	}
	store := &meter{Store: storage.NewMemory()}
	probe := storagetest.NewProbe(store)
	table := scopeOn(t, probe)
	id := must(Empty(table).Append(t.Context(), all))(t).ID()

	var byKey []File
	for i := range folders {
		byKey = append(byKey, all[i*each])
	}
	slices.SortFunc(byKey, func(a, b File) int {
		x, y := newEntry(a), newEntry(b)
		return compareKeys(x[:], y[:])
	})
	for name, c := range map[string]struct {
		files           []File
		requests, bytes int
	}{
		"one folder":   {numbered("day7", 0, each), 3, 100 << 10},
		"far apart":    {[]File{byKey[0], byKey[folders-1]}, 4, 50 << 10},
		"every folder": {byKey, 3, 8 << 20},
	} {
		probe.Reset()
		store.bytes.Store(0)
		if got := count(must(lookup(t.Context(), table, id, c.files))(t), Unchanged); got != len(c.files) {
			t.Errorf("%s: found %d of %d files", name, got, len(c.files))
		}
		if requests, bytes := len(probe.Calls()), int(store.bytes.Load()); requests > c.requests || bytes > c.bytes {
			t.Errorf("%s: %d requests for %d bytes, want at most %d for %d", name, requests, bytes, c.requests, c.bytes)
		}
	}
}

func TestFailedAppendLeavesNothing(t *testing.T) {
	ctx, probe := t.Context(), storagetest.NewProbe(storage.NewMemory())
	table := scopeOn(t, probe)
	base := must(Empty(table).Append(ctx, numbered("a", 0, 9000)))(t)
	before := stored(t, table)
	fresh := numbered("b", 0, 5000)

	for _, fault := range []storagetest.Fault{storagetest.FailBefore, storagetest.FailAfter} {
		for call := 0; ; call++ {
			probe.FailAt(call, fault)
			next, err := base.Append(ctx, fresh)
			reached := len(probe.Calls()) > call
			probe.Reset()
			if !reached {
				must(0, must(next, err)(t).Discard(ctx))(t)
				break
			}
			if after := stored(t, table); !errors.Is(err, storagetest.ErrInjected) || errors.Is(err, ErrCorrupt) || !slices.Equal(after, before) {
				t.Fatalf("call %d: error %v, files %v", call, err, after)
			}
		}
	}
}

// BenchmarkRerun looks up 1,000 files in a ledger of a million on disk, which
// loads of shrinking size have spread over many segments.
func BenchmarkRerun(b *testing.B) {
	const total, asked = 1_000_000, 1000
	for name, perFolder := range map[string]int{"one folder": total, "many folders": asked} {
		b.Run(name, func(b *testing.B) {
			var all []File
			for i := range total / perFolder {
				all = append(all, numbered(fmt.Sprint(i), 0, perFolder)...)
			}
			folder := must(storage.Parse(b.TempDir()))(b)
			probe := storagetest.NewProbe(storage.NewLocal(folder))
			table := credentials.Allow(probe, folder)
			l := Empty(table)
			for rest := all; len(rest) > 0; rest = rest[len(rest)*7/10+1:] {
				l = must(l.Append(b.Context(), rest[:len(rest)*7/10+1]))(b)
			}
			for b.Loop() {
				probe.Reset()
				if got := count(must(lookup(b.Context(), table, l.ID(), all[:asked]))(b), Unchanged); got != asked {
					b.Fatalf("found %d files", got)
				}
			}
			b.ReportMetric(float64(len(probe.Calls())), "requests")
			b.ReportMetric(float64(len(l.segments)), "segments")
		})
	}
}

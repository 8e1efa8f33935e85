package filesource

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/badrow"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/storagetest"
)

var multiLine = settings{"header": "true", "multiLine": "true"}

// A trickyFolder is files whose quoted text looks like records, and what they hold.
type trickyFolder struct {
	files  map[string]string
	rows   []string
	blank  int64
	badRow string // where the first bad row is, if there is one
}

func newTrickyFolder(rng *rand.Rand, withBadRows bool) trickyFolder {
	pick := func(from ...string) string { return from[rng.IntN(len(from))] }
	f := trickyFolder{files: map[string]string{}}
	for i := range 1 + rng.IntN(3) {
		name, sep := fmt.Sprintf("%d.csv", i), pick(",", ";")
		text := pick("", "\uFEFF", "\n") + "id" + sep + "name\n"
		for range rng.IntN(40) {
			var value string
			for range 1 + rng.IntN(8) {
				value += pick("\n", "\r\n", "\n1"+sep+"a\n2"+sep+"b\n", "\nx"+sep+"y\n", sep, `"`, "é", "\n3"+sep, "word")
			}
			id, field := strconv.Itoa(len(f.rows)), `"`+strings.ReplaceAll(value, `"`, `""`)+`"`
			if rng.IntN(4) == 0 {
				value = pick("bare", `27"`)
				field = value
			}
			f.rows = append(f.rows, id+" "+strconv.Quote(value))
			if rng.IntN(10) == 0 {
				text += sep + "\n"
				f.rows = append(f.rows, "null null")
			}
			if withBadRows && rng.IntN(25) == 0 {
				id = "bad"
				if f.badRow == "" {
					line := 1 + strings.Count(text, "\n") + strings.Count(text, "\r") - strings.Count(text, "\r\n")
					f.badRow = fmt.Sprintf(`%s, line %d, column "id": cannot read "bad"`, name, line)
				}
			}
			text += id + sep + field + pick("\n", "\r\n", "\r", "\n\n")
		}
		blank := rng.IntN(3) * rng.IntN(40)
		f.blank += int64(blank)
		f.files[name] = text + strings.Repeat(sep+"\n", blank)
	}
	slices.Sort(f.rows)
	return f
}

func TestAnySplitGivesTheSameRowsAndErrors(t *testing.T) {
	redone := 0
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 1))
		folder := newTrickyFolder(rng, seed%3 == 0)
		scope, _ := inMemory(t, folder.files)
		src := must(Open(scope, "csv", multiLine))
		for _, workers := range []int{1, 2, 3 + rng.IntN(5), 8 + rng.IntN(40)} {
			l := loader{ReadOptions: ReadOptions{Workers: workers, runBytes: 1 << rng.IntN(9)}}
			rows, err := l.load(t.Context(), t, src, idName)
			if folder.badRow != "" {
				wantError(t, err, folder.badRow)
				continue
			}
			if err != nil {
				t.Fatalf("seed %d, %d workers: %v", seed, workers, err)
			}
			slices.Sort(rows)
			if diff := cmp.Diff(folder.rows, rows); diff != "" {
				t.Fatalf("seed %d, %d workers: %s", seed, workers, diff)
			}
			var blank int64
			for _, f := range l.result.Files {
				blank += f.Blank
			}
			if blank != folder.blank {
				t.Fatalf("seed %d, %d workers: %d blank rows, want %d", seed, workers, blank, folder.blank)
			}
			redone += l.aborted()
		}
	}
	if redone == 0 {
		t.Fatal("no guess was wrong, so redoing a run went untested")
	}
}

// The second half of this file is inside one field, and looks like rows that a sink refuses.
func TestASinksErrorOnAWrongGuessMeansNothing(t *testing.T) {
	text := "id,name\n1,\"" + strings.Repeat("\n0,lookalike", 100_000) + "\"\n2,b\n"
	var refused atomic.Bool
	l := loader{ReadOptions: ReadOptions{Workers: 2, runBytes: 1}}
	wait := make(chan struct{})
	l.onWrite = func(_ context.Context, s *testSink) error {
		if strings.HasPrefix(s.rows[0], "0 ") {
			refused.Store(true)
			close(wait)
			return errors.New("id must be positive")
		}
		<-wait
		return nil
	}
	rows, err := l.load(t.Context(), t, oneFile(t, text, multiLine), idName)
	if err != nil || len(rows) != 2 || !refused.Load() {
		t.Fatalf("got %d rows and the error %v; refused = %v", len(rows), err, refused.Load())
	}
}

func TestWorkersTakeEvenContiguousRuns(t *testing.T) {
	const n = 20_000
	many := map[string]string{}
	for i := range 100 {
		many[fmt.Sprintf("%03d.csv", i)] = "id,name\n" + strconv.Itoa(i) + ",a\n"
	}
	for _, c := range []struct {
		name        string
		files       map[string]string
		runBytes    int64
		sinks, rows int
	}{
		{"small file", map[string]string{"a.csv": numbered(n)}, 0, 1, n},
		{"small files", many, 0, 1, 100},
		{"large file", map[string]string{"a.csv": numbered(n)}, 1 << 10, 4, n},
		{"many files", many, 1 << 8, 4, 100},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := loader{ReadOptions: ReadOptions{Workers: 4, runBytes: c.runBytes}}
			src := must(Open(credentials.Local(onDisk(t, c.files)), "csv", withHeader))
			rows := must(l.load(t.Context(), t, src, idName))
			if len(l.sinks) != c.sinks || len(rows) != c.rows {
				t.Fatalf("%d rows in %d sinks, want %d in %d", len(rows), len(l.sinks), c.rows, c.sinks)
			}
			for i, row := range rows {
				if !strings.HasPrefix(row, strconv.Itoa(i)+" ") {
					t.Fatalf("row %d is %s", i, row)
				}
			}
			for _, s := range l.sinks {
				if share := len(s.rows) * c.sinks * 100 / c.rows; share < 85 || share > 115 {
					t.Errorf("a sink has %d%% of an even share", share)
				}
			}
		})
	}
}

func TestResultCountsEachFile(t *testing.T) {
	scope, probe := inMemory(t, map[string]string{"a.csv": "id,name\n1,a\nx,b\n,\n", "b.csv": "name;id\nc;3\nd;4\n"})
	for mode, first := range map[string]FileResult{
		"permissive":    {Rows: 2, Nulled: 1, Blank: 1},
		"dropMalformed": {Rows: 1, Dropped: 1, Blank: 1},
	} {
		probe.Reset()
		var l loader
		must(l.load(t.Context(), t, must(Open(scope, "csv", settings{"header": "true", "mode": mode})), idName))
		first.Location = must(scope.Location().Join("a.csv"))
		want := []FileResult{first, {Location: must(scope.Location().Join("b.csv")), Rows: 2}}
		if !slices.Equal(l.result.Files, want) {
			t.Errorf("%s: got %+v, want %+v", mode, l.result.Files, want)
		}
		if gets := slices.DeleteFunc(probe.Calls(), func(c storagetest.Call) bool { return c.Op != "Get" }); len(gets) != 2 {
			t.Errorf("%s: %d requests for 2 files", mode, len(gets))
		}
	}
}

func TestRowErrorHasTheDetail(t *testing.T) {
	src := oneFile(t, numbered(5000)+"3000000000,a\n", withHeader)
	_, err := (&loader{ReadOptions: ReadOptions{Workers: 5, runBytes: 1}}).load(t.Context(), t, src, idName)
	e, ok := errors.AsType[*badrow.RowError](err)
	if !ok || e.File.Base() != "data.csv" || e.Line != 5002 || e.Column != "id" || e.Value != "3000000000" || e.Type.Name() != "int32" || e.Reason != "out of range" {
		t.Fatalf("got %#v", err)
	}
}

func TestProgressRisesToTheTotal(t *testing.T) {
	text := numbered(100_000)
	var seen []int64
	l := loader{ReadOptions: ReadOptions{Workers: 2, runBytes: 1, Progress: func(done, total int64) {
		if total != int64(len(text)) {
			t.Errorf("total = %d, want %d", total, len(text))
		}
		seen = append(seen, done)
	}}}
	must(l.load(t.Context(), t, oneFile(t, text, withHeader), idName))
	if len(seen) < 4 || !slices.IsSorted(seen) || seen[len(seen)-1] != int64(len(text)) {
		t.Fatalf("progress = %v of %d", seen, len(text))
	}
}

// The other workers block until they are canceled, so the test ends only if they are.
func TestFailureStopsEveryWorker(t *testing.T) {
	errFull := errors.New("disk full")
	src := oneFile(t, numbered(10_000), withHeader)
	for _, want := range []error{errFull, context.Canceled} {
		ctx, cancel := context.WithCancel(t.Context())
		l := loader{ReadOptions: ReadOptions{Workers: 3, runBytes: 1}}
		l.onWrite = func(ctx context.Context, s *testSink) error {
			switch {
			case !strings.HasPrefix(s.rows[0], "0 "):
				<-ctx.Done()
			case errors.Is(want, errFull):
				return errFull
			default:
				cancel()
			}
			return nil
		}
		if _, err := l.load(ctx, t, src, idName); !errors.Is(err, want) || l.aborted() != 3 {
			t.Errorf("got %v with %d sinks aborted, want %v with 3", err, l.aborted(), want)
		}
		cancel()
	}
}

func TestEachStorageCallMayFail(t *testing.T) {
	scope, probe := inMemory(t, map[string]string{"a.csv": numbered(3), "b.csv": numbered(40_000), "c.csv": numbered(3)})
	src := must(Open(scope, "csv", withHeader))
	load := func() error {
		_, err := (&loader{ReadOptions: ReadOptions{Workers: 2, runBytes: 1}}).load(t.Context(), t, src, "")
		return err
	}
	must(0, load())
	for i := range len(probe.Calls()) {
		probe.FailAt(i, storagetest.FailBefore)
		if err := load(); !errors.Is(err, storagetest.ErrInjected) {
			t.Errorf("call %d failed, and the error is %v", i, err)
		}
	}
}

func TestReadIsPinnedToTheListing(t *testing.T) {
	memory, _ := inMemory(t, nil)
	for _, scope := range []*credentials.Scope{memory, credentials.Local(t.TempDir())} {
		must(0, scope.Put(t.Context(), "a.csv", []byte(numbered(3))))
		src := must(Open(scope, "csv", withHeader))
		files := must(src.Files(t.Context()))
		must(0, scope.Put(t.Context(), "a.csv", []byte(numbered(4))))
		if _, err := src.Read(t.Context(), files, columnsOf(idName), new(loader).newSink, nil); !errors.Is(err, storage.ErrChanged) {
			t.Errorf("%s: got %v", scope.Location(), err)
		}
	}
}

func TestReadOfNoFiles(t *testing.T) {
	var l loader
	res, err := oneFile(t, "", nil).Read(t.Context(), nil, columnsOf(idName), l.newSink, nil)
	if err != nil || len(res.Files) != 0 || len(l.sinks) != 0 {
		t.Fatalf("got %+v, %v and %d sinks", res, err, len(l.sinks))
	}
}

// FuzzSplit checks that no file panics, or reads differently when it is split.
func FuzzSplit(f *testing.F) {
	for _, text := range []string{"a,b\n1,\"x\n2,y\n\"\n3,z\n", "sep=;\r\na;b;\r\n1;2;\r\n;;\r\n", "title\n\na|b\n1|2\n", "\uFEFFa\tb\r1\t\"\"\"\r#\r"} {
		f.Add(text, uint8(len(text)))
	}
	f.Fuzz(func(t *testing.T, text string, knobs uint8) {
		src := oneFile(t, text, settings{
			"header":      strconv.FormatBool(knobs&1 == 0),
			"mode":        []string{"failfast", "permissive"}[knobs>>1&1],
			"skipRows":    strconv.Itoa(int(knobs >> 2 & 1)),
			"comment":     []string{"", "#"}[knobs>>3&1],
			"inferSchema": "true",
		})
		want, wantErr := new(loader).load(t.Context(), t, src, "")
		got, err := (&loader{ReadOptions: ReadOptions{Workers: 2 + int(knobs>>4), runBytes: 1}}).load(t.Context(), t, src, "")
		slices.Sort(want)
		slices.Sort(got)
		if fmt.Sprint(err) != fmt.Sprint(wantErr) || !slices.Equal(got, want) {
			t.Fatalf("split: %q, %v\nwhole: %q, %v", got, err, want, wantErr)
		}
	})
}

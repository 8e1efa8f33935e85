package twins_test

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

const steps = 40

func TestTwinsLookAlikeThroughGo(t *testing.T) { testTwins(t, false) }

func testTwins(t *testing.T, bySQL bool) {
	t.Parallel()
	seeds := must(strconv.Atoi(cmp.Or(os.Getenv("LEVEE_TWINS"), "10")))
	tried, worked, seedsRun := map[string]int{}, map[string]int{}, 0
	for seed := range seeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			defer func() {
				if cause := recover(); cause != nil { // so that the seed and its story are shown
					t.Fatalf("%v\n%s", cause, debug.Stack())
				}
			}()
			seedsRun++
			w := newWorld(t, seed, bySQL)
			for range steps {
				if w.IntN(5) == 0 || len(w.visible) < 3 && w.IntN(3) == 0 {
					w.administer()
				} else if op, run := w.next(); !op.refused {
					if tried[op.kind]++; w.step(op, run) {
						worked[op.kind]++
					}
				} else {
					w.step(op, run)
				}
			}
			w.finish()
		})
	}
	for _, kind := range slices.Sorted(maps.Keys(tried)) {
		t.Logf("%s: %d of %d succeed", kind, worked[kind], tried[kind])
		if seedsRun == seeds && 2*worked[kind] <= tried[kind] {
			t.Errorf("most of %q fail", kind)
		}
	}
}

// A world is the twins, and the plain lake that says what they should do.
type world struct {
	*testing.T
	*generator
	bySQL    bool
	twins    [2]*lake
	plain    *lake
	secrets  [2]*rand.Rand // for what only one twin has
	hiddenID int64
	isBare   bool    // the first twin gets no hidden row
	past     [][]row // what the first twin stored in each version
	story    []string
	compared time.Time // when the logs last were
}

func newWorld(t *testing.T, seed int, bySQL bool) *world {
	stream := uint64(len(t.Name()) - len(strconv.Itoa(seed))) // the doors get different tables
	random := rand.New(rand.NewPCG(uint64(seed), stream))
	s := newShape(random, seed, bySQL)
	w := &world{T: t, generator: &generator{Rand: random, shape: s}, bySQL: bySQL, hiddenID: firstHiddenID, past: [][]row{nil}, compared: time.Now()}
	w.story = []string{s.tables(), s.protection()}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(strings.Join(w.story, "\n"))
		}
	})
	w.plain = openLake(t, s.tables()+openView)
	for i := range w.twins {
		w.twins[i], w.secrets[i] = openLake(t, s.tables()+s.protection()), rand.New(rand.NewPCG(random.Uint64(), 0))
	}
	w.isBare = w.IntN(3) == 0
	w.load()
	return w
}

// settle checks what the twins store and have logged, and notes their new versions.
func (w *world) settle() {
	w.Helper()
	for i, twin := range w.twins {
		if got, want := twin.read(w.shape), sorted(twin.stored); !slices.Equal(got, want) {
			w.Fatalf("twin %d stores\n%v, want\n%v", i, got, want)
		}
	}
	w.alike("the versions", func(l *lake) []string {
		w.version = l.version()
		return []string{fmt.Sprint(w.version)}
	})
	w.compareLogs(false)
	for _, twin := range w.twins {
		twin.versions[w.version] = slices.Clone(twin.stored)
	}
	for int64(len(w.past)) < w.version { // which changed only hidden rows
		w.past = append(w.past, w.past[len(w.past)-1])
	}
	w.past = append(w.past[:w.version], slices.Clone(w.twins[0].stored))
	w.visible = w.shown(w.twins[0].stored)
}

func (w *world) compareLogs(failed bool) {
	w.Helper()
	// Events repeat by chance if a query fails while its scans begin, or a stalled operation renews its grant.
	byChance := failed || time.Since(w.compared) > 10*time.Second
	w.alike("the logs", func(l *lake) []string {
		log := l.normal(l.takeLog())
		if byChance {
			return slices.Compact(log)
		}
		return log
	})
	w.compared = time.Now()
}

func (w *world) alike(what string, of func(*lake) []string) {
	w.Helper()
	w.same(what+" of the twins", of(w.twins[0]), of(w.twins[1]))
}

func (w *world) same(what string, a, b []string) {
	w.Helper()
	if slices.Equal(a, b) {
		return
	}
	w.Fatalf("%s differ. Only the first has\n%s\nand only the second\n%s", what, surplus(a, b), surplus(b, a))
}

func surplus(of, over []string) string {
	of = slices.Clone(of)
	for _, line := range over {
		if i := slices.Index(of, line); i >= 0 {
			of = slices.Delete(of, i, i+1)
		}
	}
	return strings.Join(of, "\n")
}

type form = func(l *lake, where string, at *int64) outcome

// next gives an operation, and a form of it for this world's door.
func (w *world) next() (operation, form) {
	for {
		op := w.operation()
		if len(w.visible) == 0 && w.by != byView && w.IntN(2) == 0 { // only hidden rows can give it work
			op = w.optimize()
		}
		text, door := op.kind, "SQL"
		if op.sql != nil {
			text = op.sql(op.where.text, op.at)
		}
		var run form
		switch {
		case w.bySQL && op.sql != nil:
			run = func(l *lake, where string, at *int64) outcome { return l.exec(op.sql(where, at)) }
		case w.bySQL:
		case w.IntN(2) == 0 && op.handle != nil || op.session == nil:
			run, door = op.handle, "a handle"
		default:
			run, door = op.session, "a Session"
		}
		if run != nil {
			w.story = append(w.story, text+"; -- through "+door)
			return op, run
		}
	}
}

// step runs an operation on the twins, and reports whether it succeeds.
func (w *world) step(op operation, run form) bool {
	rivalled := op.rivalled && w.filter != nil && !w.isBare && w.IntN(2) == 0
	var outcomes [2]outcome
	for i, twin := range w.twins {
		if rivalled {
			twin.rival = func() { twin.add(w.hidden(i, 1+5*i)) }
		}
		outcomes[i], twin.rival = run(twin, op.where.text, op.at), nil
	}
	w.alike("the outcomes", func(l *lake) []string {
		o := outcomes[slices.Index(w.twins[:], l)]
		return l.normal(slices.Concat([]string{fmt.Sprint(o.err), fmt.Sprint(errors.Unwrap(o.err))}, o.rows, o.extra))
	})
	got := outcomes[0]
	w.compareLogs(got.err != nil)
	switch {
	case op.refused:
		if !errors.Is(got.err, fs.ErrPermission) {
			w.Fatalf("got %v, want a refusal", got.err)
		}
	case got.err != nil && !errors.Is(got.err, fs.ErrPermission) && w.springs(op):
	case op.unmodelled || op.feedFrom > 0:
		if got.err != nil {
			w.Fatal(got.err)
		} else if op.feedFrom > 0 {
			w.checkFeed(op.feedFrom, got.rows)
		}
	default:
		w.checkAgainstPlain(op, run, got)
	}
	if op.writes || op.refused || op.kind == "optimize" || op.kind == "vacuum" {
		w.settle()
	}
	return got.err == nil
}

// springs reports whether a row that ann sees makes the operation's predicate fail.
func (w *world) springs(op operation) bool {
	stored := w.past[*cmp.Or(op.at, &w.version)]
	if op.kind == "filtered feed" {
		stored = slices.Concat(w.past...)
	}
	return slices.ContainsFunc(w.shown(stored), op.where.failsOn)
}

func (w *world) checkAgainstPlain(op operation, run form, got outcome) {
	w.plain.hold(w.shown(w.past[*cmp.Or(op.at, &w.version)]))
	want := run(w.plain, op.where.total, nil)
	w.plain.takeLog()
	if (got.err == nil) != (want.err == nil) {
		w.Fatalf("got %v, and from the plain table %v", got.err, want.err)
	}
	w.same("the results of a twin and of the plain table", got.rows, want.rows)
	if op.writes {
		w.plain.stored = w.plain.read(w.shape)
		for _, twin := range w.twins {
			twin.stored = w.changed(twin.stored, w.plain.stored)
		}
	}
}

// checkFeed wants the changes of each version to lead from what ann sees of the one before to what she sees of it.
func (w *world) checkFeed(from int64, changes []string) {
	var before, after []string
	for version := from; version <= w.version; version++ {
		for _, line := range outcomeOfRows(batchOf(w.shown(w.past[version-1])), nil).rows {
			before = append(before, fmt.Sprint(version, "|", line))
		}
		for _, line := range outcomeOfRows(batchOf(w.shown(w.past[version])), nil).rows {
			after = append(after, fmt.Sprint(version, "|", line))
		}
	}
	for _, change := range changes {
		if kind, line, _ := strings.Cut(change, "|"); kind == "insert" || kind == "update_postimage" {
			before = append(before, line)
		} else {
			after = append(after, line)
		}
	}
	w.same("the feed and the versions", slices.Sorted(slices.Values(before)), slices.Sorted(slices.Values(after)))
}

// finish has ann sweep away every file that is not live, and compares the records.
func (w *world) finish() {
	if w.by != byView {
		for _, twin := range w.twins {
			twin.administer("ALTER TABLE t SET TBLPROPERTIES ('delta.deletedFileRetentionDuration' = 'interval 0 hours')")
		}
		w.alike("the outcomes of VACUUM", func(l *lake) []string { return []string{asJSON(must(l.ann.Vacuum(l.ctx, tableName, nil)))} })
		w.settle()
	}
	w.alike("the records", records)
}

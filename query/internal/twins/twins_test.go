package twins_test

import (
	"cmp"
	"database/sql"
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

	"github.com/levee/levee/delta"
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
				if w.IntN(7) == 0 || len(w.shown(w.twins[0].stored)) < 3 {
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
	past     [][]row // what the first twin stored in each version
	story    []string
}

func newWorld(t *testing.T, seed int, bySQL bool) *world {
	stream := uint64(len(t.Name()) - len(strconv.Itoa(seed))) // the doors get different tables
	random := rand.New(rand.NewPCG(uint64(seed), stream))
	s := newShape(random, seed, bySQL)
	w := &world{T: t, generator: &generator{Rand: random, shape: s}, bySQL: bySQL, hiddenID: 1e6, past: [][]row{nil}}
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
	w.load()
	w.load()
	return w
}

// hidden gives up to n rows that ann never sees, with values that spring her traps.
func (w *world) hidden(twin, n int) (rows []row) {
	r := w.secrets[twin]
	for ; n > 0 && w.filter != nil; n-- {
		w.hiddenID++
		rows = append(rows, row{
			w.hiddenID, r.Int32N(10), pick(r, text("south"), text("south"), text(fmt.Sprint("secret", r.IntN(3))), sql.NullString{}),
			pick[int32](r, 13, 13, 3, 999, -50), fmt.Sprint("secret", r.IntN(100)), text("secret"), number(13), home{"oslo", 13},
		})
	}
	return rows
}

// load adds rows that look the same, and among them hidden ones: none or few to one twin, and more to the other.
func (w *world) load() {
	rows := w.rows(4 + w.IntN(5))
	w.story = append(w.story, "-- an admin adds the like of "+values(rows))
	for i, twin := range w.twins {
		own := w.hidden(i, w.secrets[i].IntN(2+12*i))
		for _, r := range rows {
			own = append(own, w.disguised(w.secrets[i], r))
		}
		slices.SortStableFunc(own, func(a, b row) int { return cmp.Compare(a.K, b.K) })
		twin.add(own)
	}
	w.settle()
}

// administer has an admin make a commit in each twin, which look alike to ann.
func (w *world) administer() {
	shown := w.shown(w.twins[0].stored)
	switch choice := w.IntN(5); {
	case choice == 0 && w.isMapped():
		change := "INSERT INTO access VALUES ('staff', 'east')"
		if w.eastIsMapped = !w.eastIsMapped; !w.eastIsMapped {
			change = "DELETE FROM access WHERE place = 'east'"
		}
		w.story = append(w.story, change)
		for _, twin := range w.twins {
			twin.administer(change)
		}
	case choice == 1 && w.filter != nil:
		w.story = append(w.story, "-- an admin adds hidden rows")
		for i, twin := range w.twins {
			twin.add(w.hidden(i, 1+5*i))
		}
	case choice == 2 && len(shown) > 0:
		id, deletes := pick(w.Rand, shown...).ID, w.IntN(2) == 0
		w.story = append(w.story, fmt.Sprintf("-- an admin changes row %d and hidden ones (deletes: %t)", id, deletes))
		for i, twin := range w.twins {
			k := w.secrets[i].Int32N(10)
			where := fmt.Sprintf("id = %d OR id > 1000000 AND k >= %d", id, k)
			matches := func(r row) bool { return r.ID == id || r.ID > 1e6 && r.K >= k }
			if deletes {
				must(twin.admin.Delete(twin.ctx, tableName, where))
				twin.stored = slices.DeleteFunc(twin.stored, matches)
				continue
			}
			must(twin.admin.Update(twin.ctx, tableName, []delta.Assignment{delta.Set("n", "n DIV 2")}, where))
			for j, r := range twin.stored {
				if matches(r) {
					twin.stored[j].N /= 2
				}
			}
		}
	default:
		w.load()
		return
	}
	w.settle()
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
	w.compareLogs()
	for int64(len(w.past)) < w.version { // a rival's, which added only hidden rows
		w.past = append(w.past, w.past[len(w.past)-1])
	}
	w.past = append(w.past[:w.version], slices.Clone(w.twins[0].stored))
}

func (w *world) compareLogs() {
	w.Helper()
	w.alike("the logs", func(l *lake) []string { return l.normal(l.takeLog()) })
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
	rivalled := op.rivalled && w.filter != nil && w.IntN(4) == 0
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
	w.compareLogs()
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

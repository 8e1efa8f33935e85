package delta_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/delta/internal/applied"
)

// A keyedChange has a key of two columns, and a sequence of two.
type keyedChange struct {
	ID     int64
	Region string
	Day    int64
	Step   string
	Name   string
	Gone   bool
}

func (c keyedChange) key() string { return fmt.Sprintf(`"id":%d,"region":%q`, c.ID, c.Region) }
func (c keyedChange) at() string  { return fmt.Sprintf(`"day":%d,"step":%q`, c.Day, c.Step) }

// modelOf applies each change once, in order, and gives the rows as batchOf takes them.
func modelOf(changes []keyedChange, history, keepsSequence bool) string {
	byKey := map[string][]keyedChange{}
	for _, c := range changes {
		if !slices.Contains(byKey[c.key()], c) {
			byKey[c.key()] = append(byKey[c.key()], c)
		}
	}
	var rows []string
	for _, its := range byKey {
		place := func(c keyedChange) string { return fmt.Sprintf("%03d %s %t", c.Day+100, c.Step, c.Gone) }
		slices.SortFunc(its, func(a, b keyedChange) int { return strings.Compare(place(a), place(b)) })
		for i, c := range its {
			row, isLast := fmt.Sprintf(`%s,"name":%q`, c.key(), c.Name), i == len(its)-1
			if keepsSequence {
				row += "," + c.at()
			}
			if history {
				if row += `,"__START_AT":{` + c.at() + "}"; !isLast {
					row += `,"__END_AT":{` + its[i+1].at() + "}"
				}
			}
			if !c.Gone && (history || isLast) {
				rows = append(rows, "{"+row+"}")
			}
		}
	}
	return strings.Join(rows, ",")
}

func randomChanges(random *rand.Rand, n int) []keyedChange {
	changes := make([]keyedChange, n)
	for i := range changes {
		c := keyedChange{ID: random.Int64N(4), Region: []string{"", "eu"}[random.IntN(2)], Day: random.Int64N(5) - 2, Step: []string{"", "a", "ab"}[random.IntN(3)]}
		if c.Gone = random.IntN(3) == 0; !c.Gone {
			c.Name = fmt.Sprint(c.ID, c.Day, c.Step)
		}
		changes[i] = c
	}
	return changes
}

func keyedTable(history, keepsSequence bool) (columns string, opts delta.ApplyOptions) {
	columns = "id int, region string, name string"
	if keepsSequence {
		columns += ", day bigint, step string"
	}
	if history {
		columns += ", __START_AT struct<day: bigint, step: string>, __END_AT struct<day: bigint, step: string>"
	}
	return columns, delta.ApplyOptions{Keys: []string{"region", "id"}, SequenceBy: []string{"day", "step"}, DeleteWhen: "gone = ?", Args: []any{true}, History: history}
}

func TestAppliedChangesMatchAModelInAnyOrder(t *testing.T) {
	for seed := range uint64(16) {
		history, keepsSequence := seed&1 != 0, seed&2 != 0
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			ctx, random := t.Context(), rand.New(rand.NewPCG(seed, 17))
			scope, _ := memoryScope(t)
			columns, opts := keyedTable(history, keepsSequence)
			layout := &delta.CreateOptions{Properties: map[string]string{
				"delta.enableDeletionVectors": fmt.Sprint(seed&4 != 0), "delta.enableChangeDataFeed": "true",
			}}
			if seed&8 != 0 {
				layout.PartitionBy = []string{"id"}
			}
			if seed%3 == 0 {
				opts.MemoryBudget = 1
			}
			table := create(t, scope, columns, layout)
			changes := randomChanges(random, 60)
			var seen []keyedChange
			for batch := range slices.Chunk(changes, 6+random.IntN(10)) {
				batch = slices.Concat(batch, seen[:min(len(seen), random.IntN(4))])
				ok(delta.ApplyRows(ctx, table, delta.RowsOf(batch), opts))(t)
				seen = append(seen, batch...)
				wantRows(t, latest(t, table), nil, modelOf(seen, history, keepsSequence))
				if random.Shuffle(len(seen), func(i, j int) { seen[i], seen[j] = seen[j], seen[i] }); random.IntN(4) == 0 {
					ok(table.Optimize(ctx, nil))(t)
				}
			}
			if again := ok(delta.ApplyRows(ctx, table, delta.RowsOf(seen), opts))(t); again.Committed {
				t.Errorf("a rerun made a version: %+v", again)
			}
			if history {
				return
			}
			// Its change feed, in any order of versions, makes a copy.
			other, _ := memoryScope(t)
			copied := create(t, other, columns, nil)
			for _, version := range random.Perm(int(latest(t, table).Version())) {
				feed := ok(table.Changes(ctx, int64(version+1), int64(version+1), nil))(t)
				ok(copied.ApplyChanges(ctx, feed, delta.ApplyOptions{Keys: opts.Keys, SequenceBy: []string{"_commit_version"}}))(t)
				feed.Release()
			}
			wantRows(t, latest(t, copied), nil, modelOf(seen, false, keepsSequence))
		})
	}
}

func TestAppliersAtOnce(t *testing.T) {
	for mode := range 4 {
		history, keepsSequence := mode&1 != 0, mode&2 != 0
		scope, _ := memoryScope(t)
		columns, opts := keyedTable(history, keepsSequence)
		table, changes := create(t, scope, columns, nil), randomChanges(rand.New(rand.NewPCG(uint64(mode), 1)), 60)
		var appliers sync.WaitGroup
		for share := range slices.Chunk(changes, 20) {
			own := ok(delta.Open(t.Context(), scope, nil))(t)
			appliers.Go(func() {
				for batch := range slices.Chunk(share, 4) {
					if _, err := delta.ApplyRows(t.Context(), own, delta.RowsOf(batch), opts); err != nil {
						t.Error(err)
					}
				}
			})
		}
		appliers.Wait()
		wantRows(t, latest(t, table), nil, modelOf(changes, history, keepsSequence))
	}
}

var byID = delta.ApplyOptions{Keys: []string{"id"}, SequenceBy: []string{"seq"}, DeleteWhen: "op = 'D'"}

const changeColumns = "id string, name string, seq bigint, op string"

func applyRows(t *testing.T, table *delta.Table, opts delta.ApplyOptions, rows string) (*delta.MergeResult, error) {
	t.Helper()
	return table.ApplyChanges(t.Context(), readerOf(t, batchOf(t, ok(delta.ParseSchema(changeColumns))(t), rows)), opts)
}

func TestAnInsertLosesToADeleteThatCommitsFirst(t *testing.T) {
	scope, _ := memoryScope(t)
	other := create(t, scope, "id string, name string, seq bigint", nil)
	table := interrupted(t, scope, func(int) { ok(applyRows(t, other, byID, `{"id":"a","seq":2,"op":"D"}`))(t) })
	ok(applyRows(t, table, byID, `{"id":"a","seq":1},{"id":"b","seq":1}`))(t)
	wantRows(t, latest(t, table), nil, `{"id":"b","seq":1}`)
}

func TestAMergeOrChangesCreateAPreparedTable(t *testing.T) {
	columns := ok(delta.ParseSchema("id string"))(t)
	scope, _ := memoryScope(t)
	table := ok(delta.Prepare(t.Context(), scope, columns, nil))(t)
	ok(table.Merge(t.Context(), readerOf(t, batchOf(t, columns, `{"id":"a"}`)), "target.id = source.id", []delta.MergeClause{delta.WhenNotMatched().InsertAll()}, nil))(t)
	wantRows(t, latest(t, table), nil, `{"id":"a"}`)

	scope, _ = memoryScope(t)
	var appliers sync.WaitGroup
	for _, rows := range []string{`{"id":"a","seq":1},{"id":"b","seq":1}`, `{"id":"a","seq":2,"op":"D"}`, `{"id":"b","seq":2}`} {
		own := ok(delta.Prepare(t.Context(), scope, columns, nil))(t)
		appliers.Go(func() {
			if _, err := applyRows(t, own, byID, rows); err != nil {
				t.Error(err)
			}
		})
	}
	appliers.Wait()
	wantRows(t, latest(t, ok(delta.Open(t.Context(), scope, nil))(t)), nil, `{"id":"b"}`)
}

func TestWhatRemembersADelete(t *testing.T) {
	const key, late = "ann@example.com", `{"id":"ann@example.com","name":"late","seq":2}`
	for name, c := range map[string]struct {
		then func(*delta.Table) error
		want string
	}{
		"vacuum": {func(table *delta.Table) error {
			return errorOf(table.Vacuum(t.Context(), &delta.VacuumOptions{Retention: new(time.Duration(0)), AllowShortRetention: true}))
		}, ""},
		"erase":    {func(table *delta.Table) error { return errorOf(table.Erase(t.Context(), "id = ?", key)) }, ""},
		"restore":  {func(table *delta.Table) error { return errorOf(table.Restore(t.Context(), 1)) }, late},
		"truncate": {func(table *delta.Table) error { return errorOf(table.Truncate(t.Context())) }, late},
		"overwrite": {func(table *delta.Table) error {
			return errorOf(table.Overwrite(t.Context(), readerOf(t, batchOf(t, latest(t, table).Schema(), "")), nil))
		}, late},
		"replace": {func(table *delta.Table) error {
			return errorOf(table.Replace(t.Context(), latest(t, table).Schema(), nil, nil))
		}, late},
	} {
		t.Run(name, func(t *testing.T) {
			scope, _ := memoryScope(t)
			table := create(t, scope, "id string, name string", nil)
			ok(applyRows(t, table, byID, `{"id":"ann@example.com","name":"first","seq":1}`))(t)
			ok(applyRows(t, table, byID, `{"id":"ann@example.com","seq":3,"op":"D"}`))(t)
			for _, file := range filesIn(t, scope, ".ledger") {
				if bytes.Contains(ok(scope.ReadFile(t.Context(), file))(t), []byte(key)) {
					t.Errorf("%s has the key", file)
				}
			}
			must(t, c.then(table))
			ok(applyRows(t, table, byID, late))(t)
			wantRows(t, latest(t, table), nil, c.want)
		})
	}
}

func TestApplyOnceAndWithNewColumns(t *testing.T) {
	scope, _ := memoryScope(t)
	table, opts := create(t, scope, "id string", nil), byID
	opts.MergeSchema, opts.History, opts.Except = true, true, []string{"op", "seq"}
	ok(applyRows(t, table.Once("job", 1), opts, `{"id":"a","name":"x","seq":1},{"id":"a","seq":5,"op":"D"}`))(t)
	if done := ok(applyRows(t, table.Once("job", 1), opts, `{"id":"b","seq":1}`))(t); !done.Replayed {
		t.Errorf("got %+v", done)
	}
	done := ok(applyRows(t, table.Once("job", 2), opts, `{"id":"a","name":"y","seq":3},{"id":"a","name":"y","seq":3}`))(t)
	if done.SourceRows != 2 || done.RowsInserted != 1 || done.RowsUpdated != 1 {
		t.Errorf("got %+v", done)
	}
	wantRows(t, latest(t, table), nil, `{"id":"a","name":"x","__START_AT":1,"__END_AT":3},{"id":"a","name":"y","__START_AT":3,"__END_AT":5}`)
}

func TestApplyLeavesOtherColumnsAndLaterRows(t *testing.T) {
	scope, _ := memoryScope(t)
	table, opts := create(t, scope, "id char(3), name string, seq int, note string", nil), byID
	appendRows(t, table, `{"id":"a","name":"old","note":"n"},{"id":"b","name":"new","seq":9}`)
	opts.Columns = []string{"id", "name", "seq"}
	ok(applyRows(t, table, opts, `{"id":"a ","name":"x","seq":1},{"id":"a","name":"y","seq":2},{"id":"b","seq":8,"op":"D"}`))(t)
	wantRows(t, latest(t, table), &delta.ScanOptions{Columns: []string{"name", "seq", "note"}}, `{"name":"y","seq":2,"note":"n"},{"name":"new","seq":9}`)
}

func TestApplyAFeedWhoseUpdateChangesAKey(t *testing.T) {
	scope, _ := memoryScope(t)
	source := create(t, scope, "id string, seq bigint", &delta.CreateOptions{Properties: map[string]string{"delta.enableChangeDataFeed": "true"}})
	appendRows(t, source, `{"id":"a","seq":1},{"id":"b","seq":1},{"id":"c","seq":1}`)
	ok(source.Update(t.Context(), []delta.Assignment{delta.Set("id", "if(id = 'a', 'z', id)"), delta.Set("seq", "2")}, "id < 'c'"))(t)
	ok(source.Delete(t.Context(), "id = 'c'"))(t)
	for sequence, want := range map[string]string{"_commit_version": "", "seq": `,{"id":"a","seq":1}`} {
		other, _ := memoryScope(t)
		table, feed := create(t, other, "id string, seq bigint", nil), ok(source.Changes(t.Context(), 1, -1, nil))(t)
		ok(table.ApplyChanges(t.Context(), feed, delta.ApplyOptions{Keys: []string{"id"}, SequenceBy: []string{sequence}}))(t)
		feed.Release()
		wantRows(t, latest(t, table), nil, `{"id":"z","seq":2},{"id":"b","seq":2}`+want)
	}
}

func TestApplyRefusesBadInput(t *testing.T) {
	scope, _ := memoryScope(t)
	table := create(t, scope, "id string, name string not null", nil)
	ok(applyRows(t, table, byID, `{"id":"a","seq":1,"op":"D"}`))(t)
	const good = `{"id":"a","name":"x","seq":2}`
	for rows, want := range map[string]string{
		`{"seq":1}`:                     "row 2: column id has a null",
		`{"id":"b"}`:                    "row 2: column seq has a null",
		`{"id":"a","name":"y","seq":2}`: "row 2: it differs from row 1, which has the same key and sequence, id = 'a'",
		good + `,{"id":"b","seq":1}`:    "row 3: ",
	} {
		_, err := applyRows(t, table, byID, good+","+rows)
		if wantMessage(t, err, want); !errors.As(err, new(*delta.RowError)) {
			t.Errorf("%v is no RowError", err)
		}
	}
	for want, change := range map[string]func(*delta.ApplyOptions){
		"need a key":                      func(o *delta.ApplyOptions) { o.Keys = nil },
		`the source has no column "nope"`: func(o *delta.ApplyOptions) { o.SequenceBy = []string{"nope"} },
		`the table has no column "op"`:    func(o *delta.ApplyOptions) { o.Keys = []string{"op"} },
		"must be among those to store":    func(o *delta.ApplyOptions) { o.Except = []string{"id"} },
		"needs the columns __START_AT":    func(o *delta.ApplyOptions) { o.History = true },
		"the table has the sequence's":    func(o *delta.ApplyOptions) { o.SequenceBy, o.Except = []string{"name"}, []string{"name"} },
		"by another key":                  func(o *delta.ApplyOptions) { o.Keys = []string{"name"} },
		"by a sequence of (integer)":      func(o *delta.ApplyOptions) { o.SequenceBy = []string{"name"} },
	} {
		opts := byID
		change(&opts)
		wantMessage(t, errorOf(applyRows(t, table, opts, good)), want)
	}
	wider, _ := memoryScope(t)
	wantMessage(t, errorOf(applyRows(t, create(t, wider, "id string, city string", nil), byID, good)), `lacks the table's column "city"`)
	wantMessage(t, errorOf(table.Once(applied.AppID, 1<<63-1).Delete(t.Context(), "false")), "Levee's own")
	must(t, scope.Delete(t.Context(), filesIn(t, scope, ".ledger")...))
	wantMessage(t, errorOf(applyRows(t, table, byID, good)), "the ledger of applied changes is damaged")
	if version := latest(t, table).Version(); version != 1 {
		t.Errorf("the table is at version %d", version)
	}
}

func TestVacuumKeepsOnlyTheLedgerInUse(t *testing.T) {
	folder := t.TempDir()
	table := create(t, credentials.Local(folder), "id string", nil)
	for _, id := range []string{"a", "b", "c", "d"} {
		ok(applyRows(t, table, byID, fmt.Sprintf(`{"id":%q,"seq":2,"op":"D"}`, id)))(t)
	}
	past := time.Now().AddDate(0, -1, 0)
	must(t, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error { return os.Chtimes(path, past, past) }))
	if done := ok(table.Vacuum(t.Context(), nil))(t); len(done.Files) != 2 {
		t.Errorf("deleted %v", done.Files)
	}
	ok(applyRows(t, table, byID, `{"id":"a","seq":1},{"id":"d","seq":1},{"id":"e","seq":1}`))(t)
	wantRows(t, latest(t, table), nil, `{"id":"e"}`)
	if _, err := table.Restore(t.Context(), 1); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a restore without its ledger gives %v", err)
	}
}

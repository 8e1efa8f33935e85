package delta_test

import (
	"errors"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta"
)

// A writePath writes rows to an empty table that has a column id.
type writePath func(t *testing.T, table *delta.Table, rows array.RecordReader, opts delta.WriteOptions) error

func mergePath(budget int64) writePath {
	return func(t *testing.T, table *delta.Table, rows array.RecordReader, opts delta.WriteOptions) error {
		clauses := []delta.MergeClause{delta.WhenMatched().UpdateAll(), delta.WhenNotMatched().InsertAll()}
		return errorOf(table.Merge(t.Context(), rows, "target.id = source.id", clauses, &delta.MergeOptions{WriteOptions: opts, MemoryBudget: budget}))
	}
}

var writePaths = map[string]writePath{
	"append": func(t *testing.T, table *delta.Table, rows array.RecordReader, opts delta.WriteOptions) error {
		return errorOf(table.Append(t.Context(), rows, &opts))
	},
	"overwrite": func(t *testing.T, table *delta.Table, rows array.RecordReader, opts delta.WriteOptions) error {
		return errorOf(table.Overwrite(t.Context(), rows, &delta.OverwriteOptions{WriteOptions: opts}))
	},
	"merge":         mergePath(0),
	"spilled merge": mergePath(1),
	"plan": func(t *testing.T, table *delta.Table, rows array.RecordReader, opts delta.WriteOptions) error {
		if opts.MergeSchema {
			t.Skip("a plan changes no columns")
		}
		plan := ok(table.PlanWrite(t.Context(), 1))(t)
		receipt, err := plan.Write(t.Context(), table.Scope(), 0, rows)
		if err != nil {
			return err
		}
		return errorOf(table.CommitWrite(t.Context(), plan, []*delta.WriteReceipt{receipt}))
	},
}

func eachWritePath(t *testing.T, test func(*testing.T, writePath)) {
	for name, write := range writePaths {
		t.Run(name, func(t *testing.T) { test(t, write) })
	}
}

func encoded[T any](t *testing.T, rows ...T) array.RecordReader {
	reader := ok(delta.EncodeRows(delta.RowsOf(rows), nil))(t)
	t.Cleanup(reader.Release)
	return reader
}

type (
	memberHome struct{ ZipCode string }
	member     struct {
		ID       int64
		UserName string
		JoinedOn time.Time
		LastSeen time.Time
		Homes    []memberHome
	}
)

const memberColumns = "id int, user_name string, joined_on date, last_seen timestamp_ntz, homes array<struct<zip_code: string>>"

func TestAStructMapsAlikeOnEveryPath(t *testing.T) {
	midnight := time.Date(2024, time.March, 1, 0, 0, 0, 0, time.FixedZone("", 9*3600))
	clock := time.Date(2024, time.March, 1, 0, 0, 0, 0, time.UTC)
	eachWritePath(t, func(t *testing.T, write writePath) {
		table := ruledTable(t, memberColumns, nil)
		must(t, write(t, table, encoded(t, member{1, "ada", midnight, midnight, []memberHome{{"N1"}}}), delta.WriteOptions{}))
		if got, want := ok(scanStructs[member](t, table, nil))(t), []member{{1, "ada", clock, clock, []memberHome{{"N1"}}}}; !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestAStructEvolvesATableAlikeOnEveryPath(t *testing.T) {
	type home struct {
		ZipCode string
		Floor   int64
		Lift    bool
	}
	type grown struct {
		ID       int64
		UserName string
		Home     home
		NewNote  string
	}
	row := grown{1 << 40, "ada", home{"N1", 1 << 41, true}, "hi"}
	want := ok(delta.ParseSchema("id bigint, user_name string, home struct<zip_code: string, floor: bigint, Lift: boolean>, NewNote string"))(t)
	check := func(t *testing.T, write func(*delta.Table) error) {
		table := ruledTable(t, "id int, user_name string, home struct<zip_code: string, floor: int>",
			&delta.CreateOptions{Properties: map[string]string{"delta.enableTypeWidening": "true"}})
		must(t, write(table))
		if got := latest(t, table).Schema(); got.Fingerprint() != want.Fingerprint() {
			t.Errorf("got %v, want %v", got, want)
		}
		if got := ok(scanStructs[grown](t, table, nil))(t); !slices.Equal(got, []grown{row}) {
			t.Errorf("got %v", got)
		}
	}
	evolve := delta.WriteOptions{MergeSchema: true}
	check(t, func(table *delta.Table) error {
		return errorOf(delta.AppendRows(t.Context(), table, delta.RowsOf([]grown{row}), &evolve))
	})
	eachWritePath(t, func(t *testing.T, write writePath) {
		check(t, func(table *delta.Table) error { return write(t, table, encoded(t, row), evolve) })

		wrapped := struct{ array.RecordReader }{encoded(t, row)}
		wantMessage(t, write(t, ruledTable(t, "id bigint, user_name string", nil), wrapped, evolve), `beside column "user_name"`)
	})
}

func TestAMergeKnowsAFieldByBothNames(t *testing.T) {
	type change struct {
		UserName string
		Score    int
		IsGone   bool
	}
	for _, name := range []string{"user_name", "UserName"} {
		table := ruledTable(t, "user_name string, score int", nil)
		appendRows(t, table, `{"user_name":"a","score":1},{"user_name":"b","score":1}`)
		clauses := []delta.MergeClause{delta.WhenMatched().And("source.IsGone").Delete(), delta.WhenMatched().UpdateAll()}
		ok(table.Merge(t.Context(), encoded(t, change{"a", 2, false}, change{"b", 0, true}), "target.user_name = source."+name, clauses, nil))(t)
		wantRows(t, latest(t, table), nil, `{"user_name":"a","score":2}`)
	}
}

func TestAWriteOfNothingMakesNoVersion(t *testing.T) {
	type keyed struct{ ID int64 }
	type grown struct{ ID, More int64 }
	eachWritePath(t, func(t *testing.T, write writePath) {
		table := ruledTable(t, "id bigint", nil)
		wantVersion := func(want int64) {
			t.Helper()
			if got := latest(t, table).Version(); got != want {
				t.Fatalf("the version is %d, want %d", got, want)
			}
		}
		must(t, write(t, table, encoded[keyed](t), delta.WriteOptions{}))
		wantVersion(0)
		must(t, write(t, table.Once("feed", 1), encoded[keyed](t), delta.WriteOptions{}))
		wantVersion(1)
		must(t, write(t, table, encoded[grown](t), delta.WriteOptions{MergeSchema: true}))
		wantVersion(2)
	})
}

func TestChainedOnceRecordsEveryApplication(t *testing.T) {
	eachWritePath(t, func(t *testing.T, write writePath) {
		table := ruledTable(t, "id bigint", nil)
		try := func(a, b, id int64) error {
			return write(t, table.Once("a", 0).Once("b", b).Once("a", a), encoded(t, struct{ ID int64 }{id}), delta.WriteOptions{})
		}
		must(t, try(10, 20, 1))
		must(t, try(10, 20, 2))
		if err := try(10, 21, 3); !errors.Is(err, delta.ErrPartlyReplayed) {
			t.Errorf("got %v", err)
		}
		snapshot := latest(t, table)
		a, _ := snapshot.AppVersion("a")
		if b, _ := snapshot.AppVersion("b"); a != 10 || b != 20 {
			t.Errorf("the versions are %d and %d", a, b)
		}
		wantRows(t, snapshot, nil, `{"id":1}`)
	})
}

//go:build cgo

package duck

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/query/internal/duck/wire"
)

var errBroken = errors.New("broken on purpose")

func over(input wire.Input, sql string) wire.Query {
	return wire.Query{SQL: sql, Inputs: []wire.Input{input}, Schema: schemaOf(bigint)}
}

func TestAnInputCanBeReadMoreThanOnce(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT count(*) FROM levee_input(0) a JOIN levee_input(0) b ON a.c0 = b.c0 + 1":                                             "9999",
		"SELECT count(*) FROM (FROM levee_input(0) UNION ALL FROM levee_input(0))":                                                   "20000",
		"WITH t AS NOT MATERIALIZED (FROM levee_input(0)) SELECT (SELECT max(c0) FROM t) + (SELECT count(*) FROM t)":                 "19999",
		"WITH RECURSIVE r(n) AS (SELECT 0::BIGINT UNION SELECT c0 FROM r JOIN levee_input(0) ON c0 = n + 3000) SELECT max(n) FROM r": "9000",
	} {
		checkRows(t, over((&counter{batches: 2}).input(t), sql), want)
	}
}

func TestAnInputWithoutColumnsOrRows(t *testing.T) {
	none := schemaOf()
	input := wire.Input{Schema: none, Open: func(context.Context) (array.RecordReader, error) {
		return array.NewRecordReader(none, []arrow.RecordBatch{array.NewRecordBatch(none, nil, 0), array.NewRecordBatch(none, nil, 3000)})
	}}
	checkRows(t, over(input, "SELECT count(*) FROM levee_input(0)"), "3000")
	checkRows(t, over(input, "SELECT count(c0) FROM levee_input(0)"), "0")
	checkRows(t, wire.Query{SQL: "SELECT 1 FROM range(2)", Schema: none}, "", "")
	checkRows(t, over((&counter{}).input(t), "FROM levee_input(0)"))
}

func TestLargeInputsKeepTheirOrderWhereItShows(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	const batches = 100
	large := (&counter{batches: batches}).input(t)
	var want []string
	for n := 0; n < batches*counterBatchRows; n += 1000 {
		want = append(want, fmt.Sprint(n))
	}
	checkRows(t, over(large, "FROM levee_input(0) WHERE c0 % 1000 = 0"), want...)
	checkRows(t, over(large, "FROM levee_input(0) WHERE c0 % 1000 = 0 LIMIT 200"), want[:200]...)
	checkRows(t, over(large, "FROM levee_input(0) LIMIT 2 OFFSET 300000"), "300000", "300001")
	checkRows(t, over(large, "SELECT sum(c0)::BIGINT FROM levee_input(0)"), "124999750000")
}

func TestAnEndlessInputIsLetGo(t *testing.T) {
	t.Run("by LIMIT", func(t *testing.T) {
		endless := &counter{batches: -1}
		r := must(Run(t.Context(), over(endless.input(t), "FROM levee_input(0) LIMIT 2")))
		defer r.Release()
		for r.Next() {
		}
		endless.checkReleased(t)
	})
	t.Run("by Release", func(t *testing.T) {
		r := must(Run(t.Context(), over((&counter{batches: -1}).input(t), "FROM levee_input(0)")))
		if !r.Next() {
			t.Fatal(r.Err())
		}
		batch := r.RecordBatch()
		r.Release()
		if got := spell(batch.Column(0), 5); got != "5" {
			t.Errorf("after Release, the batch has %s for 5", got)
		}
	})
	t.Run("by a Release before any row", func(t *testing.T) {
		must(Run(t.Context(), over((&counter{batches: -1}).input(t), "FROM levee_input(0)"))).Release()
	})
}

func TestCancellation(t *testing.T) {
	stall := func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }
	for name, c := range map[string]struct {
		input *counter
		sql   string
	}{
		"computing":            {&counter{}, "SELECT max(range % 7) FROM range(1e15::BIGINT)"},
		"aggregating an input": {&counter{batches: -1}, "SELECT count(*) FROM levee_input(0)"},
		"waiting for an input": {&counter{then: stall}, "FROM levee_input(0)"},
		"streaming":            {&counter{batches: -1}, "FROM levee_input(0)"},
		"between rows":         {&counter{batches: -1}, "FROM levee_input(0) WHERE c0 < 500000"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, delay := range []time.Duration{0, time.Millisecond, 100 * time.Millisecond} {
				ctx, cancel := context.WithTimeoutCause(t.Context(), delay, errBroken)
				if _, err := rowsOf(ctx, over(c.input.input(t), c.sql)); !errors.Is(err, errBroken) {
					t.Errorf("after %v: got %v, want the context's cause", delay, err)
				}
				cancel()
			}
		})
	}
}

func TestFailuresOfInputs(t *testing.T) {
	fails := func(context.Context) error { return fmt.Errorf("reading: %w", errBroken) }
	panics := func(context.Context) error { panic(errBroken) }
	for name, input := range map[string]wire.Input{
		"open":  {Schema: schemaOf(bigint), Open: func(context.Context) (array.RecordReader, error) { return nil, errBroken }},
		"early": (&counter{then: fails}).input(t),
		"panic": (&counter{batches: 1, then: panics}).input(t),
	} {
		for _, sql := range []string{"FROM levee_input(0)", "SELECT count(*) FROM levee_input(0)"} {
			if _, err := rowsOf(t.Context(), over(input, sql)); !errors.Is(err, errBroken) {
				t.Errorf("%s: %s: got %v", name, sql, err)
			}
		}
	}
}

func TestAFailureAfterRowsWereReadIsNotTheEnd(t *testing.T) {
	broken := &counter{batches: 100, then: func(context.Context) error { return errBroken }}
	for want, sql := range map[string]string{
		errBroken.Error(): "FROM levee_input(0)",
		"late":            "SELECT c0 FROM levee_input(0) WHERE c0 < 400000 OR error('late')",
	} {
		if rows, err := rowsOf(t.Context(), over(broken.input(t), sql)); len(rows) == 0 || err == nil || err.Error() != want {
			t.Errorf("%s: got %d rows and %v, want some and %q", sql, len(rows), err, want)
		}
	}
}

func TestFailuresOfKernels(t *testing.T) {
	fails, panics := identity(bigint), identity(bigint)
	fails.Eval = func([]arrow.Array, int) (arrow.Array, error) { return nil, fmt.Errorf("computing: %w", errBroken) }
	panics.Eval = func([]arrow.Array, int) (arrow.Array, error) { panic(errBroken) }
	q := over((&counter{batches: 1}).input(t), "")
	q.Kernels = []wire.Kernel{fails, panics}
	for _, q.SQL = range []string{"SELECT levee_kernel_0(c0) FROM levee_input(0)", "SELECT levee_kernel_0(1)", "SELECT levee_kernel_1(1)"} {
		if _, err := rowsOf(t.Context(), q); !errors.Is(err, errBroken) {
			t.Errorf("%s: got %v", q.SQL, err)
		}
	}

	// Failures that DuckDB swallows are not the query's.
	q.SQL = "SELECT max(CASE WHEN c0 < 0 THEN levee_kernel_0(1) ELSE c0 END) FROM levee_input(0)"
	checkRows(t, q, "4999")
	q.SQL = "SELECT count(TRY(levee_kernel_0(c0))) FROM levee_input(0)"
	checkRows(t, q, "0")
	q.SQL = "SELECT CASE WHEN c0 < 0 THEN levee_kernel_0(1) WHEN c0 = 7 THEN error('another') END FROM levee_input(0)"
	if _, err := rowsOf(t.Context(), q); err == nil || err.Error() != "another" {
		t.Errorf("got %v, want the error that ended the query", err)
	}
}

func TestKernelsSeeNullsAndMayBeVolatile(t *testing.T) {
	seven := func(_ []arrow.Array, rows int) (arrow.Array, error) {
		return arrays.Repeat(bigint, int64(7), rows), nil
	}
	numbers := func(_ []arrow.Array, rows int) (arrow.Array, error) { return rowNumbers(rows), nil }
	checkRows(t, wire.Query{
		SQL: "SELECT levee_kernel_0(NULL), levee_kernel_1() FROM range(3)",
		Kernels: []wire.Kernel{
			{Args: []arrow.DataType{varchar}, Result: bigint, Eval: seven},
			{Result: arrow.PrimitiveTypes.Int32, Eval: numbers, Volatile: true},
		},
		Schema: columns("a bigint, b int"),
	}, "7 0", "7 1", "7 2")
}

func TestAnInputMayBeAQuery(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	nest := func(input wire.Input) wire.Input {
		for range 4 {
			q := over(input, "SELECT c0 + 1 FROM levee_input(0)")
			input = wire.Input{Schema: q.Schema, Open: func(ctx context.Context) (array.RecordReader, error) { return Run(ctx, q) }}
		}
		return input
	}
	checkRows(t, over(nest((&counter{batches: 50}).input(t)), "SELECT max(c0) FROM levee_input(0)"), "250003")
	checkRows(t, over(nest((&counter{batches: -1}).input(t)), "FROM levee_input(0) LIMIT 1"), "4")
	broken := &counter{batches: 1, then: func(context.Context) error { return errBroken }}
	if _, err := rowsOf(t.Context(), over(nest(broken.input(t)), "FROM levee_input(0)")); !errors.Is(err, errBroken) {
		t.Errorf("got %v, want the innermost error", err)
	}
}

func TestMessagesHaveNoGeneratedSQL(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT c0::TINYINT::BIGINT FROM levee_input(0)":                     "128 is out of range for tinyint",
		"SELECT c0::DECIMAL(2,1)::BIGINT FROM levee_input(0)":                "Could not cast value 10 to DECIMAL(2,1)",
		"SELECT c0 + 9223372036854775800 FROM levee_input(0)":                "overflow in addition of bigint (8 + 9223372036854775800)",
		"SELECT c0 // 0 FROM levee_input(0)":                                 "division by zero",
		"SELECT c0 % 0 FROM levee_input(0)":                                  "division by zero",
		"SELECT (c0::DECIMAL(20,2) % 0.0)::BIGINT FROM levee_input(0)":       "division by zero",
		"SELECT (SELECT c0 FROM levee_input(0))":                             "a subquery that is used as a value gives more than one row",
		"SELECT error('two\n\nLINE 1: lines')::BIGINT FROM levee_input(0)":   "two\n\nLINE 1: lines",
		"SELECT c0" + strings.Repeat(" + c0", 2000) + " FROM levee_input(0)": "the query is nested too deeply for the query engine",
		"SELECT t.c1 FROM levee_input(0) t":                                  "the query engine cannot run this query (binder error: Table … does not have a column named …)",
		"SELECT c0 FROM levee_input(0) WHERE":                                "the query engine cannot run this query (parser error: syntax error at or near …)",
	} {
		if _, err := rowsOf(t.Context(), over((&counter{batches: 100}).input(t), sql)); err == nil || err.Error() != want {
			t.Errorf("%s:\n got %q\nwant %q", sql, err, want)
		}
	}
}

func BenchmarkStart(b *testing.B) {
	for b.Loop() {
		must(rowsOf(b.Context(), wire.Query{SQL: "SELECT 1::BIGINT", Schema: schemaOf(bigint)}))
	}
}

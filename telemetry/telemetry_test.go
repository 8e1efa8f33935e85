package telemetry_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/telemetry"
)

type order struct {
	ID   int64
	Item string
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func orders(t testing.TB, path string, opts delta.Options) *delta.Table {
	t.Helper()
	columns, err := delta.SchemaOf[order]()
	must(t, err)
	table, err := delta.Create(t.Context(), credentials.Local(path), columns, &delta.CreateOptions{Options: opts})
	must(t, err)
	_, err = delta.AppendRows(t.Context(), table, delta.RowsOf([]order{{1, "tea"}, {2, "jam"}, {3, "secret"}}), nil)
	must(t, err)
	return table
}

func TestSpansAndMetrics(t *testing.T) {
	ctx, path := t.Context(), t.TempDir()
	recorder, reader := tracetest.NewSpanRecorder(), metric.NewManualReader()
	observer, err := telemetry.New(trace.NewTracerProvider(trace.WithSpanProcessor(recorder)), metric.NewMeterProvider(metric.WithReader(reader)))
	must(t, err)
	var race func()
	table := orders(t, path, delta.Options{Observer: observer, BeforeCommit: func(context.Context, delta.CommitEvent) error {
		if race != nil {
			race()
			race = nil
		}
		return nil
	}})
	wantSpans := func(want ...string) {
		t.Helper()
		var got []string
		for _, span := range recorder.Ended() {
			attrs := attribute.NewSet(span.Attributes()...)
			line := span.Name()
			for _, key := range []attribute.Key{"levee.outcome", "levee.version", "levee.rows"} {
				if value, ok := attrs.Value(key); ok {
					line += fmt.Sprint(" ", value.AsInterface())
				}
			}
			got = append(got, line)
			if all := fmt.Sprint(span.Attributes(), span.Status(), span.Events()); strings.Contains(all, "secret") || !strings.Contains(all, path) {
				t.Errorf("%s has %s", line, all)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("the spans are %q, want %q", got, want)
		}
		recorder.Reset()
	}
	wantSpans("levee commit ok 0", "levee create ok 0", "levee commit ok 1 3", "levee append ok 1")

	snapshot, err := table.Snapshot(ctx)
	must(t, err)
	scan, err := snapshot.Scan(ctx, &delta.ScanOptions{Where: "item <> 'secret'"})
	must(t, err)
	wantSpans("levee snapshot ok 1")
	for scan.Next() {
	}
	scan.Release()
	wantSpans("levee scan ok 1 2")

	// Structs take the scan's tasks, so their error does not pass through Next.
	for _, err = range delta.ScanRows[order](ctx, snapshot, &delta.ScanOptions{Where: "id = 3 AND CAST(item AS INT) > 0"}) {
	}
	if err == nil {
		t.Fatal("the cast did not fail")
	}
	wantSpans("levee scan error 1")

	race = func() {
		rival, err := delta.Open(ctx, credentials.Local(path), nil)
		must(t, err)
		_, err = rival.Delete(ctx, "id = 1")
		must(t, err)
	}
	if _, err := table.Delete(ctx, "item = 'secret'"); !errors.Is(err, delta.ErrConflict) {
		t.Fatal(err)
	}
	wantSpans("levee commit conflict", "levee delete conflict")

	var collected metricdata.ResourceMetrics
	must(t, reader.Collect(ctx, &collected))
	got := map[string]int64{}
	labels := func(set attribute.Set) string { return " " + set.Encoded(attribute.DefaultEncoder()) }
	for _, m := range collected.ScopeMetrics[0].Metrics {
		switch data := m.Data.(type) {
		case metricdata.Sum[int64]:
			for _, point := range data.DataPoints {
				got[m.Name+labels(point.Attributes)] = point.Value
			}
		case metricdata.Histogram[float64]:
			for _, point := range data.DataPoints {
				got[m.Name+labels(point.Attributes)] = int64(point.Count)
			}
		}
	}
	for name, want := range map[string]int64{
		"levee.commits ": 2, "levee.conflicts ": 1, "levee.rows levee.operation=commit": 3, "levee.rows levee.operation=scan": 2,
		"levee.operation.duration levee.operation=delete,levee.outcome=conflict": 1,
	} {
		if got[name] != want {
			t.Errorf("%s is not %d in %v", name, want, got)
		}
	}
	if got["levee.bytes levee.operation=commit"] == 0 {
		t.Errorf("no bytes in %v", got)
	}
}

func BenchmarkSnapshot(b *testing.B) {
	observer, err := telemetry.New(trace.NewTracerProvider(), metric.NewMeterProvider(metric.WithReader(metric.NewManualReader())))
	must(b, err)
	for name, observer := range map[string]delta.Observer{"plain": nil, "observed": observer} {
		table := orders(b, b.TempDir(), delta.Options{Observer: observer})
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := table.Snapshot(b.Context())
				must(b, err)
			}
		})
	}
}

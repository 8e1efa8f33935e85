package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
)

func TestTheLoadIsPartOfTheCallersTrace(t *testing.T) {
	recorder := tracetest.NewSpanRecorder()
	otel.SetTracerProvider(trace.NewTracerProvider(trace.WithSpanProcessor(recorder)))
	file := filepath.Join(t.TempDir(), "orders.csv")
	if err := os.WriteFile(file, []byte("id,item\n1,tea\n2,jam\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := run(t.Context(), file, t.TempDir()); err != nil {
		t.Fatal(err)
	}
	spans := recorder.Ended()
	commit, load, job := spans[len(spans)-3], spans[len(spans)-2], spans[len(spans)-1]
	if commit.Name() != "levee commit" || !commit.Parent().Equal(load.SpanContext()) || !load.Parent().Equal(job.SpanContext()) {
		t.Errorf("%s, %s and %s are not a commit in a load in the job", commit.Name(), load.Name(), job.Name())
	}
	for _, want := range []attribute.KeyValue{attribute.Int("levee.rows", 2), attribute.Int("levee.bytes", 20)} {
		if !slices.Contains(load.Attributes(), want) {
			t.Errorf("the load has %v, without %v", load.Attributes(), want)
		}
	}
	for _, span := range spans {
		if span.Status().Description != "" {
			t.Errorf("%s failed", span.Name())
		}
	}
}

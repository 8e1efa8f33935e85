// Package telemetry reports Levee's operations to OpenTelemetry, as spans and metrics.
// No other package of the library links OpenTelemetry. docs/telemetry.md lists what is reported.
package telemetry

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	metricnoop "go.opentelemetry.io/otel/metric/noop"
	"go.opentelemetry.io/otel/trace"
	tracenoop "go.opentelemetry.io/otel/trace/noop"

	"github.com/levee/levee/delta"
)

const scopeName = "github.com/levee/levee/telemetry"

const (
	operationKey attribute.Key = "levee.operation"
	outcomeKey   attribute.Key = "levee.outcome"
	tableKey     attribute.Key = "levee.table"
	versionKey   attribute.Key = "levee.version"
	rowsKey      attribute.Key = "levee.rows"
	bytesKey     attribute.Key = "levee.bytes"
)

type reporter struct {
	tracer                          trace.Tracer
	duration                        metric.Float64Histogram
	commits, conflicts, rows, bytes metric.Int64Counter
}

// New returns an Observer for delta.Options or levee.Options. Either provider may be nil.
func New(traces trace.TracerProvider, metrics metric.MeterProvider) (delta.Observer, error) {
	if traces == nil {
		traces = tracenoop.NewTracerProvider()
	}
	if metrics == nil {
		metrics = metricnoop.NewMeterProvider()
	}
	meter := metrics.Meter(scopeName)
	duration, err := meter.Float64Histogram("levee.operation.duration", metric.WithUnit("s"), metric.WithDescription("How long operations took."),
		metric.WithExplicitBucketBoundaries(0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1, 5, 10, 60, 300, 1800))
	counter := func(name, unit, description string) metric.Int64Counter {
		made, failure := meter.Int64Counter(name, metric.WithUnit(unit), metric.WithDescription(description))
		err = errors.Join(err, failure)
		return made
	}
	r := &reporter{
		tracer:    traces.Tracer(scopeName),
		duration:  duration,
		commits:   counter("levee.commits", "{commit}", "Versions made."),
		conflicts: counter("levee.conflicts", "{commit}", "Commits that lost to a concurrent one."),
		rows:      counter("levee.rows", "{row}", "Rows written, loaded or returned."),
		bytes:     counter("levee.bytes", "By", "Bytes of data files written, or of source files loaded."),
	}
	if err != nil {
		return nil, fmt.Errorf("telemetry: %w", err)
	}
	return r.start, nil
}

func (r *reporter) start(ctx context.Context, operation, table string) (context.Context, func(delta.Observation)) {
	began, known := time.Now(), []attribute.KeyValue{operationKey.String(operation)}
	if table != "" {
		known = append(known, tableKey.String(table))
	}
	ctx, span := r.tracer.Start(ctx, "levee "+operation, trace.WithAttributes(known...))
	return ctx, func(seen delta.Observation) {
		r.measure(context.WithoutCancel(ctx), operation, seen, time.Since(began))
		describe(span, seen)
		span.End()
	}
}

// measure leaves the table out, as there may be any number of them.
func (r *reporter) measure(ctx context.Context, operation string, seen delta.Observation, took time.Duration) {
	name := operationKey.String(operation)
	r.duration.Record(ctx, took.Seconds(), metric.WithAttributes(name, outcomeKey.String(seen.Outcome)))
	if seen.Committed {
		r.commits.Add(ctx, 1)
	} else if operation == "commit" && seen.Outcome == "conflict" {
		r.conflicts.Add(ctx, 1)
	}
	if seen.Rows > 0 {
		r.rows.Add(ctx, seen.Rows, metric.WithAttributes(name))
	}
	if seen.Bytes > 0 {
		r.bytes.Add(ctx, seen.Bytes, metric.WithAttributes(name))
	}
}

func describe(span trace.Span, seen delta.Observation) {
	span.SetAttributes(outcomeKey.String(seen.Outcome))
	if seen.Outcome != "ok" && seen.Outcome != "missing" { // a first load looks for its table
		span.SetStatus(codes.Error, seen.Outcome)
	}
	if seen.Version != nil && *seen.Version >= 0 {
		span.SetAttributes(versionKey.Int64(*seen.Version))
	}
	if seen.Rows > 0 {
		span.SetAttributes(rowsKey.Int64(seen.Rows))
	}
	if seen.Bytes > 0 {
		span.SetAttributes(bytesKey.Int64(seen.Bytes))
	}
}

// Telemetry loads a CSV file into a table, and reports the work to OpenTelemetry.
//
//	go run ./examples/telemetry FILE TABLE
package main

import (
	"context"
	"log"
	"os"

	"go.opentelemetry.io/otel"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/external"
	"github.com/levee/levee/telemetry"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: telemetry FILE TABLE")
	}
	// A service sets its providers and their exporters here, with otel.SetTracerProvider and otel.SetMeterProvider.
	if err := run(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, file, table string) error {
	observer, err := telemetry.New(otel.GetTracerProvider(), otel.GetMeterProvider())
	if err != nil {
		return err
	}
	src, err := external.Open(credentials.Local(file), "csv", map[string]string{"header": "true"})
	if err != nil {
		return err
	}
	ctx, span := otel.Tracer("importer").Start(ctx, "nightly import")
	defer span.End()
	_, err = copyinto.Load(ctx, credentials.Local(table), src, &copyinto.LoadOptions{Table: delta.Options{Observer: observer}})
	return err
}

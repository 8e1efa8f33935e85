package main

import (
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
)

func TestCopiesEachFileOnce(t *testing.T) {
	ctx, folder := t.Context(), t.TempDir()
	lake, err := levee.Open(ctx, folder, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = lake.Close() }()
	orders := levee.Source{Path: "../load/orders.csv", Format: "csv", Options: map[string]string{"header": "true"}}
	if _, err := lake.As(catalog.Admin).CopyInto(ctx, "main.default.orders", orders, nil); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"copied 1 of 1 files", "copied 0 of 1 files"} {
		if got, err := archive(ctx, folder, "main.default.orders", "main.default.archive"); got != want || err != nil {
			t.Fatalf("archive = %q, %v; want %q", got, err, want)
		}
	}
}

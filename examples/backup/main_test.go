package main

import (
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
)

func TestRestoresTheTable(t *testing.T) {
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
	if done, err := drill(ctx, folder, t.TempDir(), t.TempDir()); err != nil || done.Tables != 1 {
		t.Fatalf("drill = %+v, %v", done, err)
	}
}

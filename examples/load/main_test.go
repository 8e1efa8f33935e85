package main

import "testing"

func TestLoadsTheSampleOnce(t *testing.T) {
	table := t.TempDir()
	for _, want := range []string{
		"loaded 10 rows; the table is at version 1",
		"loaded 0 rows; the table is at version 1",
	} {
		if got, err := load(t.Context(), "orders.csv", table); got != want || err != nil {
			t.Fatalf("load = %q, %v; want %q", got, err, want)
		}
	}
}

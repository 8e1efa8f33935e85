//go:build cgo

package main

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestQueryScripts(t *testing.T) { runScripts(t, "testdata/query") }

func TestTheExampleLake(t *testing.T) {
	t.Setenv(metastoreVariable, t.TempDir())
	t.Chdir(filepath.Join("..", ".."))
	for range 2 { // a second run changes nothing
		runLevee(t, "sql", "-f", "examples/lake/lake.sql")
		got := runLevee(t, "sql", "SELECT * FROM shop.gold.customers ORDER BY spent DESC", "--as", "analyst", "--format", "csv")
		if want := "customer,country,orders,spent\n***,NL,2,180.00\n***,US,1,40.00\n***,NL,1,15.25\n"; got != want {
			t.Fatalf("got\n%swant\n%s", got, want)
		}
	}
	if p := start(t, "sql", "SELECT * FROM shop.silver.orders", "--as", "analyst"); p.status() != exitFailure || !strings.Contains(p.stderr.String(), "USE SCHEMA") {
		t.Errorf("reading silver: exit status %d: %s", p.status(), &p.stderr)
	}
	if tree := runLevee(t, "lineage", "shop.gold.customers", "--column", "spent"); !strings.Contains(tree, "shop.bronze.orders: amount") {
		t.Errorf("the lineage does not reach bronze:\n%s", tree)
	}
}

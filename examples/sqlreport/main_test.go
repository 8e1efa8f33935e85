//go:build cgo

package main

import (
	"database/sql"
	"testing"
)

func TestRevenue(t *testing.T) {
	db, err := sql.Open("levee", t.TempDir()+"?as=admin")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close() //nolint:errcheck // the test is over
	if _, err := db.Exec("CREATE TABLE orders AS SELECT * FROM VALUES (1.25, 'USD'), (2.00, 'EUR') AS t(total, currency)"); err != nil {
		t.Fatal(err)
	}
	if cents, err := revenue(db, []rate{{"USD", 100}, {"EUR", 110}}); err != nil || cents.String() != "345.00" {
		t.Errorf("revenue = %v, %v", cents, err)
	}
}

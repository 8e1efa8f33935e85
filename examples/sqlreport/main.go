// Sqlreport queries a lake through database/sql, and joins a table with rows of its own.
//
//	go run ./examples/sqlreport 'metastore?as=analyst'
package main

import (
	"database/sql"
	"fmt"
	"log"
	"os"

	"github.com/levee/levee/delta"
	_ "github.com/levee/levee/query/sqldriver"
)

type rate struct {
	Currency string
	Cents    int32 // of a dollar
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: sqlreport METASTORE?as=PRINCIPAL")
	}
	db, err := sql.Open("levee", os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	cents, err := revenue(db, []rate{{"USD", 100}, {"EUR", 110}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(cents, "cents")
}

func revenue(db *sql.DB, rates []rate) (cents delta.Decimal, _ error) {
	rows, err := delta.EncodeRows(delta.RowsOf(rates), nil)
	if err != nil {
		return cents, err
	}
	defer rows.Release()
	const text = "SELECT coalesce(sum(total * cents), 0) FROM orders JOIN rates USING (currency)"
	err = db.QueryRow(text, sql.Named("rates", rows)).Scan(&cents)
	return cents, err
}

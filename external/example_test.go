package external_test

import (
	"context"
	"fmt"
	"log"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/external"
)

func Example() {
	src, err := external.Open(credentials.Local("testdata/rivers.csv"), "csv",
		map[string]string{"header": "true", "inferSchema": "true"})
	if err != nil {
		log.Fatal(err)
	}
	rows, err := src.Scan(context.Background(), nil)
	if err != nil {
		log.Fatal(err)
	}
	defer rows.Release()
	for rows.Next() {
		batch := rows.RecordBatch()
		for i, column := range batch.Columns() {
			fmt.Println(batch.ColumnName(i), column.DataType(), column)
		}
	}
	if err := rows.Err(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// river utf8 ["Rhine" "Loire"]
	// km int64 [1233 1006]
}

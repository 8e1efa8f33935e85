package delta

import (
	"database/sql"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/format/sqlrows"
)

// SQLRows streams the result of any database/sql query as Arrow batches, for
// [Table.Append], [Table.Overwrite], [Table.Merge] or whatever else takes a reader.
//
// A column has the type of its namesake in columns, which may be nil. Otherwise a write that
// is given the reader itself uses the table's type, and otherwise the driver's counts. Where the
// driver states none, as for an expression in SQLite, the first 1,000 rows are read here to choose it.
//
// A value that its type would change is a [*RowError], except that times are cut to
// microseconds. That error, or one of rows, ends the reader and so fails the write.
// Release the reader when done, which closes rows. So does an error from SQLRows.
func SQLRows(rows *sql.Rows, columns *arrow.Schema) (array.RecordReader, error) {
	reader, err := sqlrows.NewReader(rows, columns)
	if err != nil {
		return nil, fmt.Errorf("delta: read SQL rows: %w", err)
	}
	return reader, nil
}

// Package unittest is a piece of a program, whose test uses a lake in memory.
package unittest

import (
	"context"
	"database/sql"
)

func revenue(ctx context.Context, db *sql.DB) (total int64, _ error) {
	err := db.QueryRowContext(ctx, "SELECT coalesce(sum(total), 0) FROM orders").Scan(&total)
	return total, err
}

package main

import (
	"context"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

type event struct {
	ID     int64
	Time   time.Time
	UserID int32
	Event  string
	Amount float64
	Mobile bool
}

type lineitem struct {
	LOrderkey, LPartkey, LSuppkey              int64
	LLinenumber                                int32
	LQuantity, LExtendedprice, LDiscount, LTax delta.Decimal
	LReturnflag, LLinestatus                   string
	LShipdate, LCommitdate, LReceiptdate       time.Time
	LShipinstruct, LShipmode, LComment         string
}

var shapes = map[string]interface {
	scan(ctx context.Context, path string) (int64, error)
	append(ctx context.Context, path, target string) (job, error)
}{"typed": structs[event]{}, "lineitem": structs[lineitem]{}}

// structs has the jobs on a table whose rows are Ts.
type structs[T any] struct{}

func (structs[T]) scan(ctx context.Context, path string) (rows int64, err error) {
	snapshot, err := open(ctx, path)
	if err != nil {
		return 0, err
	}
	for _, err := range delta.ScanRows[T](ctx, snapshot, nil) {
		if err != nil {
			return 0, err
		}
		rows++
	}
	return rows, nil
}

func (structs[T]) append(ctx context.Context, path, target string) (job, error) {
	snapshot, err := open(ctx, path)
	if err != nil {
		return nil, err
	}
	var rows []T
	for row, err := range delta.ScanRows[T](ctx, snapshot, nil) {
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	table, err := delta.Create(ctx, credentials.Local(target), snapshot.Schema(), nil)
	return func() (int64, error) {
		_, err := delta.AppendRows(ctx, table, delta.RowsOf(rows), nil)
		return int64(len(rows)), err
	}, err
}

package delta_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage"
)

func Example_structs() {
	type Order struct {
		ID     int64         `delta:"order_id"`
		Price  delta.Decimal `delta:"price,decimal(9,2)"`
		Day    time.Time     `delta:"day,date"`
		Coupon *string       `delta:"coupon"`
	}
	ctx := context.Background()
	place, _ := storage.Parse("memory://lake/orders")
	columns, err := delta.SchemaOf[Order]()
	if err != nil {
		log.Fatal(err)
	}
	table, err := delta.Create(ctx, credentials.Allow(storage.NewMemory(), place), columns, nil)
	if err != nil {
		log.Fatal(err)
	}

	price, _ := delta.ParseDecimal("19.9")
	day := time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)
	orders := []Order{{1, price, day, new("SPRING")}, {ID: 2, Day: day}}
	if _, err := delta.AppendRows(ctx, table, delta.RowsOf(orders), nil); err != nil {
		log.Fatal(err)
	}

	snapshot, err := table.Snapshot(ctx)
	if err != nil {
		log.Fatal(err)
	}
	for order, err := range delta.ScanRows[Order](ctx, snapshot, nil) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(order.ID, order.Price, order.Day.Format(time.DateOnly), order.Coupon != nil)
	}
	// Output:
	// 1 19.90 2026-03-01 true
	// 2 0.00 2026-03-01 false
}

func ExampleEncodeRows() {
	type Reading struct {
		SensorID int
		Value    float64
	}
	columns, _ := delta.ParseSchema("sensor_id smallint, site string, value double")
	reader, err := delta.EncodeRows(delta.RowsOf([]Reading{{7, 0.5}}), columns)
	if err != nil {
		log.Fatal(err)
	}
	defer reader.Release()
	fmt.Println(reader.Schema().Field(0).Name, reader.Schema().Field(0).Type)
	for reading, err := range delta.DecodeRows[Reading](reader) {
		fmt.Println(reading, err)
	}
	// Output:
	// sensor_id int16
	// {7 0.5} <nil>
}

package pqread

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

func stored(physical format.Type, values ...any) rawField {
	return leaf(required, "c", physical, values...)
}

func decimalOf(precision, scale int32) *format.DecimalType {
	return &format.DecimalType{Precision: precision, Scale: scale}
}

func timestampIn(unit format.TimeUnitValue, utc bool) *format.TimestampType {
	return &format.TimestampType{IsAdjustedToUTC: utc, Unit: format.TimeUnit{Value: unit}}
}

func int96(julianDay int32, nanos time.Duration) string {
	return string(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(nil, uint64(nanos)), uint32(julianDay)))
}

func TestConversions(t *testing.T) {
	const i32, i64, bytes, fixed = format.Int32, format.Int64, format.ByteArray, format.FixedLenByteArray
	halves := stored(fixed, uint16(1), uint16(0xc100), uint16(0x7bff), uint16(0xfc00), uint16(0x7e00)).length(2).logical(&format.Float16Type{})
	for _, c := range []struct {
		field      rawField
		want, rows string
	}{
		{stored(i32, -128, 127).as(deprecated.Int8), "tinyint", "-128,127"},
		{stored(i32, -128, 127).as(deprecated.Int8), "bigint", "-128,127"},
		{stored(i32, math.MinInt32), "double", "-2.147483648e+09"},
		{stored(i32, math.MinInt32), "decimal(12,2)", "-2147483648.00"},
		{stored(i64, math.MinInt64), "decimal(38,18)", "-9223372036854775808.000000000000000000"},
		{stored(i32, -1).as(deprecated.Uint32), "bigint", "4294967295"},
		{stored(i32, -1).as(deprecated.Uint32), "double", "4.294967295e+09"},
		{stored(i64, -1).as(deprecated.Uint64), "decimal(20,0)", "18446744073709551615"},
		{stored(format.Float, float32(0.1)), "double", "0.10000000149011612"},
		{halves, "double", "5.960464477539063e-08,-2.5,65504,-Inf,NaN"},
		{stored(i32, -150).logical(decimalOf(5, 2)), "decimal(25,4)", "-1.5000"},
		{stored(bytes, "\xff\x6a", "\x00\x96", strings.Repeat("\xff", 20)).logical(decimalOf(5, 2)), "decimal(6,3)", "-1.500,1.500,-0.010"},
		{stored(fixed, "\xff"+strings.Repeat("\x00", 8)).length(9).logical(decimalOf(20, 0)), "decimal(20,0)", "-18446744073709551616"},
		{stored(i32, -719162, 2932896).as(deprecated.Date), "timestamp_ntz", "0001-01-01T00:00:00,9999-12-31T00:00:00"},
		{stored(i64, -1).as(deprecated.TimestampMillis), "timestamp", "1969-12-31T23:59:59.999"},
		{stored(i64, -1000).logical(timestampIn(&format.NanoSeconds{}, true)), "timestamp", "1969-12-31T23:59:59.999999"},
		{stored(format.Int96, int96(1721426, 0), int96(5373484, 24*time.Hour-1)), "timestamp", "0001-01-01T00:00:00,9999-12-31T23:59:59.999999"},
		{stored(bytes, "é", ""), "string", "é,"},
		{stored(fixed, "ab", "cd").length(2), "string", "ab,cd"},
		{leaf(optional, "c", i32).levels("", "00").logical(&format.NullType{}), "array<string>", "null,null"},
	} {
		t.Run(c.want, func(t *testing.T) {
			expectRows(t, build(c.field), ddl("c "+c.want), nil, strings.Split(c.rows, ",")...)
		})
	}
}

func TestLossIsRefused(t *testing.T) {
	const i32, i64 = format.Int32, format.Int64
	for _, c := range []struct {
		field        rawField
		want, reason string
	}{
		{stored(i32, 128), "tinyint", "128 is out of range"},
		{stored(i64, 1<<31), "int", "out of range"},
		{stored(i32, -1).as(deprecated.Uint32), "int", "4294967295 is out of range"},
		{stored(i64, -1).as(deprecated.Uint64), "bigint", "out of range"},
		{stored(i64, 1), "double", "cannot be read as"},
		{stored(format.Double, 0.1), "float", "cannot be read as"},
		{stored(i32, -1000), "decimal(5,2)", "-1000 is out of range"},
		{stored(i32, 155).logical(decimalOf(5, 2)), "decimal(9,1)", "cannot be read as"},
		{stored(i32, 155).logical(decimalOf(5, 2)), "int", "cannot be read as"},
		{stored(format.ByteArray, "\x00"+strings.Repeat("\xff", 16)).logical(decimalOf(40, 0)), "decimal(38,0)", "more than 38 digits"},
		{stored(i32, 1).as(deprecated.Date), "timestamp", "cannot be read as"},
		{stored(i32, math.MaxInt32).as(deprecated.Date), "timestamp_ntz", "out of range"},
		{stored(i64, 1), "timestamp", "cannot be read as"},
		{stored(i64, math.MaxInt64/999).as(deprecated.TimestampMillis), "timestamp", "out of range"},
		{stored(i64, 1001).logical(timestampIn(&format.NanoSeconds{}, true)), "timestamp", "nanoseconds"},
		{stored(i64, 1).as(deprecated.TimeMicros), "bigint", "TIME"},
		{stored(format.ByteArray, "\xc3", "\xa9"), "string", "not UTF-8"},
	} {
		t.Run(c.want, func(t *testing.T) {
			_, err := readRows(t, build(c.field), ddl("c "+c.want), nil)
			expectError(t, err, ErrMismatch, c.reason)
			expectError(t, err, ErrMismatch, `column "c"`)
		})
	}
	_, err := readRows(t, build(stored(i32, 1)), arrow.NewSchema([]arrow.Field{{Name: "c", Type: arrow.Null}}, nil), nil)
	expectError(t, err, ErrMismatch, "void")
}

func TestForeignTypeSparesOtherColumns(t *testing.T) {
	data := build(stored(format.FixedLenByteArray, "0123456789ab").length(12).as(deprecated.Interval), leaf(required, "n", format.Int32, 7))
	_, err := open(t, data).Schema()
	expectError(t, err, ErrUnsupported, "INTERVAL")
	expectRows(t, data, ddl("n int"), nil, "7")
}

func bySpark(keys ...string) rawFile {
	return rawFile{editFooter: func(m *format.FileMetaData) {
		for _, kv := range keys {
			key, value, _ := strings.Cut(kv, "=")
			m.KeyValueMetadata = append(m.KeyValueMetadata, format.KeyValue{Key: "org.apache.spark." + key, Value: value})
		}
	}}
}

func TestSparksLegacyCalendar(t *testing.T) {
	dates := stored(format.Int32, -719164, -141428, -141427, 0).as(deprecated.Date)
	rebased := []string{"0001-01-01", "1582-10-04", "1582-10-15", "1970-01-01"}
	expectRows(t, bySpark("version=2.4.8").build(dates), nil, nil, rebased...)
	expectRows(t, bySpark("version=3.5.1", "legacyDateTime").build(dates), nil, nil, rebased...)
	expectRows(t, bySpark("version=10.0.0", "legacyINT96").build(dates), nil, nil, "0000-12-30", "1582-10-14", "1582-10-15", "1970-01-01")
	expectRows(t, bySpark("version=2.4.8").build(stored(format.Int32, -719164).as(deprecated.Date)), ddl("c timestamp_ntz"), nil, "0001-01-01T00:00:00")

	ancient := stored(format.Int96, int96(1721424, time.Hour))
	expectRows(t, bySpark("version=3.5.1", "legacyINT96", "timeZone=UTC").build(ancient), nil, nil, "0001-01-01T01:00:00")
	expectRows(t, bySpark("version=3.5.1", "legacyDateTime").build(ancient), nil, nil, "0000-12-30T01:00:00")
	expectRows(t, bySpark("version=3.0.3").build(stored(format.Int96, int96(2415021, 0))), nil, nil, "1900-01-01T00:00:00")
	for _, writer := range []rawFile{bySpark("version=3.0.3"), bySpark("legacyINT96", "timeZone=Europe/Paris")} {
		_, err := readRows(t, writer.build(ancient), nil, nil)
		expectError(t, err, ErrUnsupported, "legacy calendar")
	}
}

// The oracle counts through the Julian calendar a day at a time.
func TestRebaseKeepsYearMonthAndDay(t *testing.T) {
	day := int64(gregorianStart - 1)
	for year, month, dayOfMonth := 1582, 10, 4; year > -10; day-- {
		want := time.Date(year, time.Month(month), dayOfMonth, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay
		if got := rebaseDay(day); got != want {
			t.Fatal(fmt.Sprint(year, month, dayOfMonth), got, want)
		}
		if dayOfMonth--; dayOfMonth > 0 {
			continue
		}
		if month--; month == 0 {
			year, month = year-1, 12
		}
		if dayOfMonth = []int{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}[month-1]; month == 2 && year%4 == 0 {
			dayOfMonth++
		}
	}
}

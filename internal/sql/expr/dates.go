package expr

import (
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

func dateFunctions() map[string]function {
	date, stamp := dateType, timestampType
	return map[string]function{
		"current_date":      {0, 0, func(b *binder, _ []*node) *node { return b.volatile(date, daysOf(b.now)) }},
		"current_timestamp": {0, 0, func(b *binder, _ []*node) *node { return b.volatile(stamp, b.now.UnixMicro()) }},

		"year":       rising(intType, date, func(days int64) (int64, error) { return int64(dateOf(days).Year()), nil }),
		"quarter":    datePart(func(t time.Time) int { return (int(t.Month()) + 2) / 3 }),
		"month":      datePart(func(t time.Time) int { return int(t.Month()) }),
		"day":        datePart(time.Time.Day),
		"dayofyear":  datePart(time.Time.YearDay),
		"dayofweek":  datePart(func(t time.Time) int { return int(t.Weekday()) + 1 }),
		"weekday":    datePart(daysSinceMonday),
		"weekofyear": datePart(func(t time.Time) int { _, week := t.ISOWeek(); return week }),
		"hour":       timePart(time.Time.Hour),
		"minute":     timePart(time.Time.Minute),
		"second":     timePart(time.Time.Second),
		"date_part":  {2, 2, (*binder).datePart},

		"date_add":   orInUnits(plain(date, overflows(integerKernel("+")), date, intType), (*binder).timestampAdd),
		"date_sub":   plain(date, overflows(integerKernel("-")), date, intType),
		"datediff":   orInUnits(plain(intType, overflows(integerKernel("-")), date, date), (*binder).timestampDiff),
		"add_months": plain(date, overflows(map2(addMonths)), date, intType),
		"make_date":  plain(date, map3(makeDate), intType, intType, intType),
		"last_day": rising(date, date, func(days int64) (int64, error) {
			year, month, _ := dateOf(days).Date()
			return fit(daysOf(time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC)), date)
		}),
		"trunc":      truncates(date, 0, truncateDate),
		"date_trunc": truncates(stamp, 1, truncateTimestamp),

		"date_format":      {2, 2, (*binder).dateFormat},
		"to_date":          parsesAs(date),
		"to_timestamp":     parsesAs(stamp),
		"to_timestamp_ntz": parsesAs(ntzType),
		"try_to_timestamp": tried(parsesAs(stamp)),
		"try_to_date":      tried(parsesAs(date)),
		"unix_timestamp":   {0, 2, (*binder).unixTimestamp},
		"from_unixtime": function{2, 2, func(b *binder, args []*node) *node {
			return b.dateFormat([]*node{b.cast(b.coerce(args[0], bigintType), stamp, castStrict), args[1]})
		}}.orElse(defaultTimePattern),

		"unix_date":           rising(intType, date, unchanged),
		"date_from_unix_date": rising(date, intType, unchanged),
		"unix_seconds":        rising(bigintType, stamp, func(x int64) (int64, error) { return floorDiv(x, secondMicros), nil }),
		"unix_millis":         rising(bigintType, stamp, func(x int64) (int64, error) { return floorDiv(x, 1000), nil }),
		"unix_micros":         rising(bigintType, stamp, unchanged),
		"timestamp_seconds":   {1, 1, func(b *binder, args []*node) *node { return b.cast(b.numeric(args[0]), stamp, castStrict) }},
		"timestamp_millis":    rising(stamp, bigintType, func(x int64) (int64, error) { return multiply(x, 1000) }),
		"timestamp_micros":    rising(stamp, bigintType, unchanged),
		"from_utc_timestamp":  inZone(func(x int64, zone *time.Location) int64 { return x + offsetAt(x, zone) }),
		"to_utc_timestamp":    inZone(fromWallClock),
	}
}

func unchanged(x int64) (int64, error) { return x, nil }

func daysSinceMonday(t time.Time) int { return (int(t.Weekday()) + 6) % 7 }

// rising is a function that pruning can see through.
func rising(result, parameter arrow.DataType, f func(int64) (int64, error)) function {
	return function{1, 1, func(b *binder, args []*node) *node {
		v := rises(f)
		return b.add(&node{op: opCall, typ: result, args: []*node{b.coerce(args[0], parameter)}, kernel: v.kernel, monotone: v.monotone})
	}}
}

func datePart(part func(time.Time) int) function {
	return plain(intType, pure1(func(days int64) int64 { return int64(part(dateOf(days))) }), dateType)
}

func timePart(part func(time.Time) int) function {
	return plain(intType, pure1(func(micros int64) int64 { return int64(part(timeOf(micros))) }), timestampType)
}

func inZone(move func(int64, *time.Location) int64) function {
	return plain(timestampType, map2(func(micros int64, name string) (int64, error) {
		zone, err := parseZone(name)
		if err != nil {
			return 0, err
		}
		return move(micros, zone), nil
	}), timestampType, stringType)
}

// partFunctions names the function for each field of EXTRACT.
var partFunctions = map[string]string{
	"year": "year", "quarter": "quarter", "month": "month", "week": "weekofyear", "day": "day",
	"dayofweek": "dayofweek", "dow": "dayofweek", "doy": "dayofyear", "hour": "hour", "minute": "minute",
	"y": "year", "yr": "year", "qtr": "quarter", "mon": "month", "w": "weekofyear", "d": "day", "h": "hour", "hr": "hour", "m": "minute", "min": "minute",
}

func (b *binder) datePart(args []*node) *node {
	field := strings.TrimSuffix(strings.ToLower(b.constantText(args[0], "field")), "s")
	if name, ok := partFunctions[field]; ok {
		return b.call(name, args[1:])
	}
	switch field {
	case "dayofweek_iso", "dow_iso":
		return datePart(func(t time.Time) int { return daysSinceMonday(t) + 1 }).bind(b, args[1:])
	case "yearofweek":
		return datePart(func(t time.Time) int { year, _ := t.ISOWeek(); return year }).bind(b, args[1:])
	case "second", "sec":
	default:
		return b.fail("cannot extract %.40q", field)
	}
	const minute = 60 * secondMicros
	return b.apply(decimalType(8, 6), pure1(func(x int64) decimal { return decimal128.FromI64((x%minute + minute) % minute) }), b.timestamp(args[1]))
}

// truncates takes a value at the given index, and a unit. An unknown unit gives NULL.
func truncates(t arrow.DataType, index int, truncate func(x int64, unit string) (int64, error)) function {
	return function{2, 2, func(b *binder, args []*node) *node {
		if unit, ok := args[1-index].value.(string); ok {
			unit = strings.ToLower(unit)
			return rising(t, t, func(x int64) (int64, error) { return truncate(x, unit) }).bind(b, args[index:])
		}
		k := map2(func(x int64, unit string) (int64, error) { return truncate(x, strings.ToLower(unit)) })
		return b.apply(t, k, b.coerce(args[index], t), b.coerce(args[1-index], stringType))
	}}
}

func truncateDate(days int64, unit string) (int64, error) {
	year, month, _ := dateOf(days).Date()
	switch unit {
	case "year", "yyyy", "yy":
		month = time.January
	case "quarter":
		month -= (month - 1) % 3
	case "month", "mon", "mm":
	case "week":
		return fit(days-int64(daysSinceMonday(dateOf(days))), dateType)
	default:
		return 0, errNull
	}
	return makeDate(int64(year), int64(month), 1)
}

var unitMicros = map[string]int64{
	"day": dayMicros, "dd": dayMicros, "hour": 3600 * secondMicros, "minute": 60 * secondMicros,
	"second": secondMicros, "millisecond": 1000, "microsecond": 1,
}

func truncateTimestamp(micros int64, unit string) (int64, error) {
	if size, ok := unitMicros[unit]; ok {
		return multiply(floorDiv(micros, size), size)
	}
	days, err := truncateDate(floorDiv(micros, dayMicros), unit)
	if err != nil {
		return 0, err
	}
	return multiply(days, dayMicros)
}

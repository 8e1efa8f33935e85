package expr

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/levee/levee/internal/types/textconv"
)

func dateFunctions() map[string]function {
	date, stamp := dateType, timestampType
	return map[string]function{
		"current_date":      {0, 0, func(b *binder, _ []*node) *node { return b.clock(date, daysOf(b.now)) }},
		"current_timestamp": {0, 0, func(b *binder, _ []*node) *node { return b.clock(stamp, b.now.UnixMicro()) }},

		"year":       rising(intType, date, func(days int64) (int64, error) { year, _, _ := textconv.CivilDate(days); return year, nil }),
		"quarter":    datePart(func(days int64) int64 { _, month, _ := textconv.CivilDate(days); return (month + 2) / 3 }),
		"month":      datePart(func(days int64) int64 { _, month, _ := textconv.CivilDate(days); return month }),
		"day":        datePart(func(days int64) int64 { _, _, day := textconv.CivilDate(days); return day }),
		"dayofyear":  datePart(func(days int64) int64 { _, day := dayOfYear(days); return day }),
		"dayofweek":  datePart(func(days int64) int64 { return daysSinceMonday(days+1) + 1 }),
		"weekday":    datePart(daysSinceMonday),
		"weekofyear": datePart(func(days int64) int64 { _, week := isoWeek(days); return week }),
		"hour":       timePart(func(micros int64) int64 { return secondOfDay(micros) / 3600 }),
		"minute":     timePart(func(micros int64) int64 { return secondOfDay(micros) / 60 % 60 }),
		"second":     timePart(func(micros int64) int64 { return secondOfDay(micros) % 60 }),
		"date_part":  {2, 2, (*binder).datePart},

		"date_add":   orInUnits(plain(date, overflows(integerKernel("+")), date, intType), (*binder).timestampAdd),
		"date_sub":   plain(date, overflows(integerKernel("-")), date, intType),
		"datediff":   orInUnits(plain(intType, overflows(integerKernel("-")), date, date), (*binder).timestampDiff),
		"add_months": plain(date, overflows(map2(addMonths)), date, intType),
		"make_date":  plain(date, map3(makeDate), intType, intType, intType),
		"last_day": rising(date, date, func(days int64) (int64, error) {
			year, month, day := textconv.CivilDate(days)
			return dateSize.fit(days - day + monthLength(year, month))
		}),
		"trunc":      truncates(date, 0, truncateDate),
		"date_trunc": truncates(stamp, 1, truncateTimestamp),

		"date_format":      {2, 2, (*binder).dateFormat},
		"to_date":          parsesAs(date, castStrict),
		"to_timestamp":     parsesAs(stamp, castStrict),
		"to_timestamp_ntz": parsesAs(ntzType, castStrict),
		"try_to_timestamp": parsesAs(stamp, castTry),
		"try_to_date":      parsesAs(date, castTry),
		"unix_timestamp":   {0, 2, (*binder).unixTimestamp},
		"from_unixtime": function{2, 2, func(b *binder, args []*node) *node {
			return b.dateFormat([]*node{b.cast(b.coerce(args[0], bigintType), stamp, castStrict), args[1]})
		}}.orElse(defaultTimePattern),

		"unix_date":           relabels(intType, date),
		"date_from_unix_date": relabels(date, intType),
		"unix_seconds":        rising(bigintType, stamp, func(x int64) (int64, error) { return floorDiv(x, secondMicros), nil }),
		"unix_millis":         rising(bigintType, stamp, func(x int64) (int64, error) { return floorDiv(x, 1000), nil }),
		"unix_micros":         relabels(bigintType, stamp),
		"timestamp_seconds":   {1, 1, func(b *binder, args []*node) *node { return b.cast(b.numeric(args[0]), stamp, castStrict) }},
		"timestamp_millis":    rising(stamp, bigintType, func(x int64) (int64, error) { return multiply(x, 1000) }),
		"timestamp_micros":    relabels(stamp, bigintType),
		"from_utc_timestamp":  inZone(func(x int64, z *zoneClock) (int64, error) { return add(x, z.offset(x, false)) }),
		"to_utc_timestamp":    inZone(func(x int64, z *zoneClock) (int64, error) { return subtract(x, z.offset(x, true)) }),
	}
}

func unchanged(x int64) (int64, error) { return x, nil }

func secondOfDay(micros int64) int64 {
	return (micros - floorDiv(micros, dayMicros)*dayMicros) / secondMicros
}

// rising is a function that pruning can see through.
func rising(result, parameter arrow.DataType, f func(int64) (int64, error)) function {
	return function{1, 1, func(b *binder, args []*node) *node {
		v := rises(f)
		return b.add(&node{op: opCall, typ: result, args: []*node{b.coerce(args[0], parameter)}, kernel: v.kernel, monotone: v.monotone})
	}}
}

// relabels is a function whose result is stored as its argument is.
func relabels(result, parameter arrow.DataType) function {
	return function{1, 1, func(b *binder, args []*node) *node {
		return b.add(&node{op: opCall, typ: result, args: []*node{b.coerce(args[0], parameter)}, kernel: retypes, monotone: rises(unchanged).monotone})
	}}
}

func datePart(part func(days int64) int64) function { return plain(intType, pure1(part), dateType) }
func timePart(part func(micros int64) int64) function {
	return plain(intType, pure1(part), timestampType)
}

func inZone(move func(int64, *zoneClock) (int64, error)) function {
	return plain(timestampType, overflows(withPrepared(newZoneClock, move)), timestampType, stringType)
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
		return datePart(func(days int64) int64 { return daysSinceMonday(days) + 1 }).bind(b, args[1:])
	case "yearofweek":
		return datePart(func(days int64) int64 { year, _ := isoWeek(days); return year }).bind(b, args[1:])
	case "second", "sec":
	default:
		return b.fail("cannot extract %.40q", field)
	}
	const minute = 60 * secondMicros
	return b.apply(decimalType(8, 6), pure1(func(x int64) decimal { return decimal128.FromI64((x%minute + minute) % minute) }), b.timestamp(args[1]))
}

// A truncation gives the start of the unit that a date or a timestamp is in.
type truncation = func(int64) (int64, error)

// truncates takes a value at the given index, and a unit. An unknown unit gives NULL.
func truncates(t arrow.DataType, index int, to func(unit string) truncation) function {
	return function{2, 2, func(b *binder, args []*node) *node {
		if unit, ok := args[1-index].value.(string); ok {
			return rising(t, t, to(strings.ToLower(unit))).bind(b, args[index:])
		}
		k := withPrepared(func(unit string) (truncation, error) { return to(strings.ToLower(unit)), nil },
			func(x int64, truncate truncation) (int64, error) { return truncate(x) })
		return b.apply(t, k, b.coerce(args[index], t), b.coerce(args[1-index], stringType))
	}}
}

func truncateDate(unit string) truncation {
	switch unit {
	case "year", "yyyy", "yy":
		return func(days int64) (int64, error) { _, day := dayOfYear(days); return dateSize.fit(days - day + 1) }
	case "quarter":
		return func(days int64) (int64, error) {
			year, month, _ := textconv.CivilDate(days)
			return dateSize.fit(textconv.CivilDays(year, month-(month-1)%3, 1))
		}
	case "month", "mon", "mm":
		return func(days int64) (int64, error) {
			_, _, day := textconv.CivilDate(days)
			return dateSize.fit(days - day + 1)
		}
	case "week":
		return func(days int64) (int64, error) { return dateSize.fit(days - daysSinceMonday(days)) }
	}
	return func(int64) (int64, error) { return 0, errNull }
}

var unitMicros = map[string]int64{
	"day": dayMicros, "dd": dayMicros, "hour": 3600 * secondMicros, "minute": 60 * secondMicros,
	"second": secondMicros, "millisecond": 1000, "microsecond": 1,
}

func truncateTimestamp(unit string) truncation {
	if size, ok := unitMicros[unit]; ok {
		return func(micros int64) (int64, error) { return multiply(floorDiv(micros, size), size) }
	}
	truncate := truncateDate(unit)
	return func(micros int64) (int64, error) {
		days, err := truncate(floorDiv(micros, dayMicros))
		if err != nil {
			return 0, err
		}
		return multiply(days, dayMicros)
	}
}

package expr

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/levee/levee/internal/types/textconv"
)

func calendarFunctions() map[string]function {
	date, stamp := dateType, timestampType
	return map[string]function{
		"timestampadd":   {3, 3, (*binder).timestampAdd},
		"timestampdiff":  {3, 3, (*binder).timestampDiff},
		"months_between": {2, 3, (*binder).monthsBetween},
		"next_day":       plain(date, withPrepared(parseWeekday, nextDay), date, stringType),
		"dayname":        plain(stringType, pure1(func(days int64) string { return time.Weekday(daysSinceMonday(days + 1)).String()[:3] }), date),
		"monthname": plain(stringType, pure1(func(days int64) string {
			_, month, _ := textconv.CivilDate(days)
			return time.Month(month).String()[:3]
		}), date),
		"make_timestamp": {6, 7, func(b *binder, args []*node) *node {
			wall := b.cast(b.makeTimestamp(args), stamp, castStrict)
			if len(args) == 6 {
				return wall
			}
			return b.call("to_utc_timestamp", []*node{wall, args[6]})
		}},
		"make_timestamp_ntz": {6, 6, (*binder).makeTimestamp},
		"convert_timezone": {2, 3, func(b *binder, args []*node) *node {
			instant := b.coerce(args[len(args)-1], ntzType)
			if len(args) == 3 {
				instant = b.call("to_utc_timestamp", []*node{instant, args[0]})
			}
			return b.cast(b.call("from_utc_timestamp", []*node{instant, args[len(args)-2]}), ntzType, castStrict)
		}},
		"localtimestamp":   {0, 0, func(b *binder, _ []*node) *node { return b.clock(ntzType, b.now.UnixMicro()) }},
		"current_timezone": {0, 0, func(b *binder, _ []*node) *node { return b.constant(stringType, "UTC") }},
	}
}

// orInUnits is a function of days that, given a unit first, is another.
func orInUnits(inDays function, inUnits func(*binder, []*node) *node) function {
	return function{2, 3, func(b *binder, args []*node) *node {
		if len(args) == 3 {
			return inUnits(b, args)
		}
		return inDays.bind(b, args)
	}}
}

// unit gives the size of a unit of time, in months or else in microseconds.
func (b *binder) unit(n *node) (size int64, inMonths bool) {
	switch name := strings.ToLower(b.constantText(n, "unit")); name {
	case "year":
		return 12, true
	case "quarter":
		return 3, true
	case "month":
		return 1, true
	case "week":
		return 7 * dayMicros, false
	case "dayofyear":
		return dayMicros, false
	default:
		if unitMicros[name] == 0 {
			b.fail("%.40q is not a unit of time", name)
		}
		return unitMicros[name], false
	}
}

func (b *binder) timestampAdd(args []*node) *node {
	size, inMonths := b.unit(args[0])
	start := b.timestamp(args[2])
	return b.apply(start.typ, overflows(map2(func(count, micros int64) (int64, error) {
		distance, err := multiply(count, size)
		switch {
		case err != nil || inMonths && distance != int64(int32(distance)):
			return 0, errRange
		case inMonths:
			return addMonthsToTimestamp(micros, distance)
		}
		return add(micros, distance)
	})), b.coerce(args[1], bigintType), start)
}

// timestampDiff counts whole units.
func (b *binder) timestampDiff(args []*node) *node {
	size, inMonths := b.unit(args[0])
	return b.apply(bigintType, overflows(map2(func(start, end int64) (int64, error) {
		if !inMonths {
			distance, err := subtract(end, start)
			return distance / size, err
		}
		months, rest := placeOf(end).since(placeOf(start))
		if months != 0 && rest != 0 && months < 0 != (rest < 0) {
			months -= months / max(months, -months)
		}
		return months / size, nil
	})), b.timestamp(args[1]), b.timestamp(args[2]))
}

// A monthPlace is a time as a month since year 0, and a place within that.
type monthPlace struct {
	month, day, micros int64
	isLastDay          bool
}

func placeOf(micros int64) monthPlace {
	days := floorDiv(micros, dayMicros)
	year, month, day := textconv.CivilDate(days)
	return monthPlace{12*year + month, day, micros - (days-day)*dayMicros, day == monthLength(year, month)}
}

func (x monthPlace) since(y monthPlace) (months, micros int64) {
	return x.month - y.month, x.micros - y.micros
}

// monthsBetween is whole for the same or the last day of two months, and otherwise gives each month 31 days.
func (b *binder) monthsBetween(args []*node) *node {
	args = append(args, b.constant(booleanType, true))[:3]
	return plain(doubleType, map3(func(end, start int64, rounded bool) (float64, error) {
		x, y := placeOf(end), placeOf(start)
		result := float64(x.month - y.month)
		if x.day == y.day || x.isLastDay && y.isLastDay {
			return result, nil
		}
		result += float64(x.micros/secondMicros-y.micros/secondMicros) / (31 * daySeconds)
		if rounded {
			result = math.Floor(float64(result*1e8)+0.5) / 1e8
		}
		return result, nil
	}), timestampType, timestampType, booleanType).bind(b, args)
}

// parseWeekday counts from Sunday.
func parseWeekday(name string) (int64, error) {
	for weekday := range int64(7) {
		day := time.Weekday(weekday).String()
		if strings.EqualFold(name, day) || strings.EqualFold(name, day[:3]) || strings.EqualFold(name, day[:2]) {
			return weekday, nil
		}
	}
	return 0, fmt.Errorf("%.40q is not a day of the week", name)
}

func nextDay(days, weekday int64) (int64, error) {
	return dateSize.fit(days + 7 - daysSinceMonday(days+1-weekday))
}

// makeTimestamp takes the second 60 as the start of the next minute.
func (b *binder) makeTimestamp(args []*node) *node {
	clock := plain(microsType, map3(func(hour, minute int64, second decimal) (int64, error) {
		micros, _ := small(second)
		if hour < 0 || hour > 23 || minute < 0 || minute > 59 || micros < 0 || micros > 60*secondMicros {
			return 0, fmt.Errorf("there is no time %02d:%02d:%s", hour, minute, textconv.DecimalText(second, 6))
		}
		return (hour*60+minute)*60*secondMicros + micros, nil
	}), intType, intType, decimalType(16, 6)).bind(b, args[3:6])
	return b.addInterval(b.cast(b.call("make_date", args[:3]), ntzType, castStrict), clock)
}

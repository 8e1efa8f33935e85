package pqread

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/parquet-go/parquet-go/format"
)

const (
	secondsPerDay  = 86_400
	microsPerDay   = secondsPerDay * 1_000_000
	nanosPerDay    = microsPerDay * 1000
	epochJulianDay = 2_440_588 // 1970-01-01
	lastJulianDay  = 100_000_000
	gregorianStart = -141_427 // 1582-10-15, in days since the epoch
	// From 1900 on, Spark's two calendars agree in every time zone.
	zonesAgreeFrom = -25_567 * microsPerDay
)

// calendar is how a writer counted ancient days. Spark 2, and later versions
// in LEGACY mode, use the Julian calendar before October 1582.
type calendar uint8

const (
	proleptic    calendar = iota
	hybridInUTC           // can be rebased exactly
	hybridInZone          // old timestamps depend on the zone tables of the writer's JVM
)

// calendarOf follows Spark's rules for the keys that it leaves in the footer.
func (f *File) calendarOf(t storedType) calendar {
	legacyKey, prolepticSince := "org.apache.spark.legacyDateTime", "3.0.0"
	if t.physical == format.Int96 {
		legacyKey, prolepticSince = "org.apache.spark.legacyINT96", "3.1.0"
	}
	legacy, utc := false, false
	for _, kv := range f.footer.KeyValues {
		switch kv.Key {
		case legacyKey:
			legacy = true
		case "org.apache.spark.version":
			legacy = legacy || versionBefore(kv.Value, prolepticSince)
		case "org.apache.spark.timeZone":
			utc = slices.Contains([]string{"UTC", "Etc/UTC", "GMT", "Etc/GMT", "Z", "+00:00"}, kv.Value)
		}
	}
	switch {
	case !legacy || t.local:
		return proleptic
	case utc:
		return hybridInUTC
	}
	return hybridInZone
}

// versionBefore compares versions whose major number has one digit in bound.
func versionBefore(version, bound string) bool {
	return len(version) > 1 && version[1] == '.' && version < bound
}

// rebaseDay returns the proleptic Gregorian day that has the same year, month
// and day as the given one has in the hybrid calendar.
func rebaseDay(day int64) int64 {
	if day >= gregorianStart {
		return day
	}
	const daysPerCycle, marchOfYearZero = 4*365 + 1, -719_470
	day -= marchOfYearZero
	year := floorDiv(4*day+3, daysPerCycle)
	dayOfYear := day - floorDiv(daysPerCycle*year, 4)
	month := (5*dayOfYear + 2) / 153 // from March
	dayOfMonth := dayOfYear - (153*month+2)/5 + 1
	return time.Date(int(year), time.Month(month+3), int(dayOfMonth), 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay
}

func floorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

func rebaseDays[T int32 | int64](values []byte) error {
	days := view[T](values)
	for i, day := range days {
		days[i] = T(rebaseDay(int64(day)))
	}
	return nil
}

func rebaseMicros(values []byte) error {
	micros := view[int64](values)
	for i, v := range micros {
		day := floorDiv(v, microsPerDay)
		micros[i] += (rebaseDay(day) - day) * microsPerDay
	}
	return nil
}

func refuseAncient(values []byte) error {
	if slices.ContainsFunc(view[int64](values), func(v int64) bool { return v < zonesAgreeFrom }) {
		return failf(ErrUnsupported, "a timestamp before 1900 in Spark's legacy calendar, whose meaning depends on the writer's time zone; "+
			"rewrite the file with Spark's rebase modes set to CORRECTED")
	}
	return nil
}

func toDate(t storedType, cal calendar) converter {
	switch {
	case t.kind != dateKind:
		return nil
	case cal != proleptic:
		return converter(copyValues).then(rebaseDays[int32])
	}
	return copyValues
}

// toTimestamp does not hold a stored timestamp to the wanted zone: writers
// have often left isAdjustedToUTC wrong, and the table's schema decides.
func toTimestamp(t storedType, want *arrow.TimestampType, cal calendar) converter {
	var c converter
	switch {
	case want.Unit != arrow.Microsecond:
		return nil
	case t.kind == dateKind && want.TimeZone == "":
		c = widen[int32, int64]
		if cal != proleptic {
			c = c.then(rebaseDays[int64])
		}
		return c.then(multiplyBy(microsPerDay))
	case t.kind != timestampKind:
		return nil
	case t.physical == format.Int96:
		c = fromInt96
	case t.unit > time.Microsecond:
		c = converter(copyValues).then(multiplyBy(t.unit.Microseconds()))
	case t.unit == time.Nanosecond && t.cutNanos:
		c = cutNanos
	case t.unit == time.Nanosecond:
		c = fromNanos
	default:
		c = copyValues
	}
	switch cal {
	case hybridInUTC:
		return c.then(rebaseMicros)
	case hybridInZone:
		return c.then(refuseAncient)
	}
	return c
}

func multiplyBy(factor int64) func([]byte) error {
	most := math.MaxInt64 / factor
	return func(values []byte) error {
		out := view[int64](values)
		for i, v := range out {
			if v > most || v < -most {
				return failf(ErrMismatch, "the stored value %d is out of range for a timestamp", v)
			}
			out[i] = v * factor
		}
		return nil
	}
}

// cutNanos cuts towards the past, before 1970 too.
func cutNanos(dst, src []byte) error {
	out := view[int64](dst)
	for i, v := range view[int64](src) {
		out[i] = floorDiv(v, 1000)
	}
	return nil
}

func fromNanos(dst, src []byte) error {
	out := view[int64](dst)
	for i, v := range view[int64](src) {
		if v%1000 != 0 {
			return failf(ErrMismatch, "%s is a TIMESTAMP in nanoseconds, but Delta keeps microseconds",
				time.Unix(0, v).UTC().Format(time.RFC3339Nano))
		}
		out[i] = v / 1000
	}
	return nil
}

// fromInt96 drops parts of a microsecond, as Spark does. Engines disagree on
// what a negative Julian day means (Spark's overflows into one near the year
// 290,000), so it is refused.
func fromInt96(dst, src []byte) error {
	out := view[int64](dst)
	for i := range out {
		v := src[12*i:][:12]
		nanos, day := int64(binary.LittleEndian.Uint64(v)), int32(binary.LittleEndian.Uint32(v[8:]))
		if day < 0 || day > lastJulianDay || nanos > nanosPerDay || nanos < -nanosPerDay {
			return failf(ErrUnsupported, "an INT96 timestamp outside the years -4713 to 269,000 (Julian day %d, nanosecond %d)", day, nanos)
		}
		out[i] = (int64(day)-epochJulianDay)*microsPerDay + nanos/1000
	}
	return nil
}

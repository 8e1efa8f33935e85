package expr

import (
	"fmt"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/levee/levee/internal/types/textconv"
)

const (
	secondMicros = 1_000_000
	daySeconds   = 86_400
	dayMicros    = daySeconds * secondMicros
	// maxYear is within what a timestamp holds, on both sides of year 0.
	maxYear = 290_000
)

func floorDiv(x, positive int64) int64 { return (x / positive) - int64(bit(x%positive < 0)) }

func daysOf(t time.Time) int64 { return floorDiv(t.Unix(), daySeconds) }

// maxDateYear is beyond every date, on both sides of year 0.
const maxDateYear = 6_000_000

func monthLength(year, month int64) int64 {
	if month == 2 {
		return 28 + int64(bit(year%4 == 0 && (year%100 != 0 || year%400 == 0)))
	}
	return 30 + (month+month>>3)&1
}

func makeDate(year, month, day int64) (int64, error) {
	switch {
	case month < 1 || month > 12 || day < 1 || day > monthLength(year, month):
		return 0, &dateError{year, month, day}
	case max(year, -year) > maxDateYear:
		return 0, errRange
	}
	return dateSize.fit(textconv.CivilDays(year, month, day))
}

type dateError struct{ year, month, day int64 }

func (e *dateError) Error() string {
	return fmt.Sprintf("there is no date %04d-%02d-%02d", e.year, e.month, e.day)
}

// daysSinceMonday counts from 1970-01-01, which was a Thursday.
func daysSinceMonday(days int64) int64 { return int64(uint64(days+3+7<<32) % 7) }

// dayOfYear counts from 1.
func dayOfYear(days int64) (year, day int64) {
	year, _, _ = textconv.CivilDate(days)
	return year, days - textconv.CivilDays(year, 1, 0)
}

// isoWeek goes by the year of the week's Thursday.
func isoWeek(days int64) (year, week int64) {
	year, day := dayOfYear(days - daysSinceMonday(days) + 3)
	return year, (day + 6) / 7
}

// addMonths keeps the day of the month, or takes the last one.
func addMonths(days, months int64) (int64, error) {
	year, month, day := textconv.CivilDate(days)
	years := floorDiv(month-1+months, 12)
	if year, month = year+years, month+months-12*years; max(year, -year) > maxDateYear {
		return 0, errRange
	}
	return dateSize.fit(textconv.CivilDays(year, month, min(day, monthLength(year, month))))
}

func addMonthsToTimestamp(micros, months int64) (int64, error) {
	days := floorDiv(micros, dayMicros)
	moved, err := addMonths(days, months)
	if err != nil {
		return 0, err
	}
	shift, err := multiply(moved-days, dayMicros)
	if err != nil {
		return 0, err
	}
	return add(micros, shift)
}

// zones holds the *time.Location of each name that has been found.
var zones sync.Map

func loadZone(name string) (*time.Location, error) {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(strings.Clone(name))
	if err != nil || name == "Local" || name != path.Clean(name) { // a file has endless other names, which would fill zones
		return nil, fmt.Errorf("unknown time zone %.60q", name)
	}
	zones.Store(strings.Clone(name), zone)
	return zone, nil
}

// A zoneClock finds the offsets of one zone, and remembers those of days that are far from any change.
type zoneClock struct {
	zone   *time.Location
	steady []steadyDay
	misses int
}

type steadyDay struct{ day, seconds int32 }

func newZoneClock(name string) (*zoneClock, error) {
	zone, err := parseZone(name)
	if err != nil {
		return nil, err
	}
	return &zoneClock{zone: zone, steady: make([]steadyDay, 1)}, nil
}

// offset gives the microseconds east of UTC at an instant, or else at a time on the zone's clocks.
func (z *zoneClock) offset(micros int64, onWall bool) int64 {
	const shift = 1 << 30 // keeps a day from being zero, as in an empty slot
	day := floorDiv(micros, dayMicros)
	slot := &z.steady[int(day)&(len(z.steady)-1)]
	if slot.day != int32(day+shift) {
		if z.misses++; z.misses == 16 { // a zone that few rows have gets no table
			z.steady = make([]steadyDay, 4096)
		}
		before := time.Unix((day-2)*daySeconds, 0).In(z.zone)
		if _, change := before.ZoneBounds(); !change.IsZero() && change.Unix() <= (day+3)*daySeconds {
			if onWall {
				return micros - fromWallClock(micros, z.zone)
			}
			_, seconds := time.UnixMicro(micros).In(z.zone).Zone()
			return int64(seconds) * secondMicros
		}
		_, seconds := before.Zone()
		slot.day, slot.seconds = int32(day+shift), int32(seconds)
	}
	return int64(slot.seconds) * secondMicros
}

// fromWallClock gives the instant of a local time.
func fromWallClock(wall int64, zone *time.Location) int64 {
	if zone == time.UTC {
		return wall
	}
	return wall - textconv.WallClockOffset(zone, floorDiv(wall, secondMicros))*secondMicros
}

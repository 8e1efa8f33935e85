package expr

import (
	"fmt"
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

func dateOf(days int64) time.Time   { return time.Unix(days*daySeconds, 0).UTC() }
func timeOf(micros int64) time.Time { return time.UnixMicro(micros).UTC() }
func daysOf(t time.Time) int64      { return floorDiv(t.Unix(), daySeconds) }

func makeDate(year, month, day int64) (int64, error) {
	t := time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
	if y, m, d := t.Date(); int64(y) != year || int64(m) != month || int64(d) != day {
		return 0, fmt.Errorf("there is no date %04d-%02d-%02d", year, month, day)
	}
	return fit(daysOf(t), dateType)
}

// addMonths keeps the day of the month, or takes the last one.
func addMonths(days, months int64) (int64, error) {
	year, month, day := dateOf(days).Date()
	last := time.Date(year, month+time.Month(months)+1, 0, 0, 0, 0, 0, time.UTC)
	return fit(daysOf(last)-int64(max(last.Day()-day, 0)), dateType)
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
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil, fmt.Errorf("unknown time zone %.60q", name)
	}
	zones.Store(name, zone)
	return zone, nil
}

func offsetAt(micros int64, zone *time.Location) int64 {
	_, seconds := time.UnixMicro(micros).In(zone).Zone()
	return int64(seconds) * secondMicros
}

// fromWallClock gives the instant of a local time.
func fromWallClock(wall int64, zone *time.Location) int64 {
	return wall - textconv.WallClockOffset(zone, floorDiv(wall, secondMicros))*secondMicros
}

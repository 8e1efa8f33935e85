package textconv

import "time"

// A zone finds the offset of wall-clock times in one location.
type zone struct {
	location *time.Location // nil for UTC
	// steady remembers the offsets of stretches that are far from any change.
	steady []stretch
}

// A stretch is 2^stretchBits seconds of wall-clock time, about three days.
type stretch struct {
	key    uint32 // its position from year 1, plus one so that zero is unused
	offset int32
}

const (
	stretchBits = 18
	stretches   = 4096
)

func newZone(location *time.Location) zone {
	if location == time.UTC {
		return zone{}
	}
	return zone{location: location}
}

// offset returns the seconds east of UTC at a wall-clock second in years 1 to 9999.
func (z *zone) offset(wall int64) int64 {
	if z.location == nil {
		return 0
	}
	return z.cachedOffset(wall)
}

func (z *zone) cachedOffset(wall int64) int64 {
	if z.steady == nil {
		z.steady = make([]stretch, stretches)
	}
	position := (wall - minSecond) >> stretchBits
	slot := &z.steady[position%stretches]
	if slot.key == uint32(position+1) {
		return int64(slot.offset)
	}
	start := position<<stretchBits + minSecond
	_, change := time.Unix(start-secondsPerDay, 0).In(z.location).ZoneBounds()
	offset := WallClockOffset(z.location, wall)
	if change.IsZero() || change.Unix() > start+1<<stretchBits+secondsPerDay {
		*slot = stretch{uint32(position + 1), int32(offset)}
	}
	return offset
}

// WallClockOffset gives the seconds east of UTC at a second on a location's clocks. As in Java, a time
// that they skip or repeat takes the offset from before the change. Go's time.Date leaves that choice open.
func WallClockOffset(location *time.Location, wall int64) int64 {
	offsetAt := func(instant int64) int64 {
		_, offset := time.Unix(instant, 0).In(location).Zone()
		return int64(offset)
	}
	before, after := offsetAt(wall-secondsPerDay), offsetAt(wall+secondsPerDay)
	if before != after && offsetAt(wall-before) != before && offsetAt(wall-after) == after {
		return after
	}
	return before
}

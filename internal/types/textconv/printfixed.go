package textconv

import (
	"encoding/binary"
	"time"
)

// A timeForm prints the years 1 to 9999 in UTC. It is stretches of fixed width, each copied
// from a template and filled in, with a step of any other kind after each but the last.
type timeForm []formStretch

type formStretch struct {
	template []byte
	pairs    []digitPair
	after    []step
}

// A digitPair is the place of two digits, and which of those that append computes they are.
type digitPair struct{ at, value int }

// pairValues gives the first of the pairs that a letter prints.
var pairValues = map[byte]int{'y': 0, 'M': 2, 'L': 2, 'd': 3, 'H': 4, 'm': 5, 's': 6}

func newTimeForm(steps []step) timeForm {
	form := timeForm{{}}
	for i, s := range steps {
		last := &form[len(form)-1]
		value, paired := pairValues[s.letter]
		switch {
		case s.field == literal:
			last.template = append(last.template, s.text...)
		case paired && (s.count == 2 || s.count == 4 && s.field == year):
			if s.count == 2 && s.field == year {
				value++
			}
			for pair := range s.count / 2 {
				last.pairs, last.template = append(last.pairs, digitPair{len(last.template), value + pair}), append(last.template, "00"...)
			}
		default:
			last.after = steps[i : i+1]
			form = append(form, formStretch{})
		}
	}
	return form
}

func (f timeForm) append(dst []byte, micros int64) []byte {
	seconds := uint64(micros-minSecond*microsPerSecond) / microsPerSecond
	year, month, day := CivilDate(int64(seconds/secondsPerDay) + minSecond/secondsPerDay)
	clock := seconds % secondsPerDay
	hour, minute, second := clock/3600, clock/60%60, clock%60
	digits := [2]uint64{
		splitPairs(uint64(year)/100|uint64(year)%100<<16|uint64(month)<<32|uint64(day)<<48) | zeros,
		splitPairs(hour|minute<<16|second<<32) | zeros,
	}
	var t reading
	if len(f) > 1 {
		t = reading{time.UnixMicro(micros).UTC(), int(year), int(day), int(hour), int(minute), int(second), time.Month(month)}
	}
	for i := range f {
		stretch, start := &f[i], len(dst)
		dst = append(dst, stretch.template...)
		for _, pair := range stretch.pairs {
			binary.LittleEndian.PutUint16(dst[start+pair.at:], uint16(digits[pair.value>>2&1]>>(pair.value&3*16)))
		}
		if stretch.after != nil {
			dst = t.append(dst, stretch.after, true)
		}
	}
	return dst
}

package textconv

import "encoding/binary"

// A fixedWidth is the fast form of a pattern that has every digit in a fixed
// place, such as dd/MM/yyyy HH:mm.
type fixedWidth struct {
	length int
	// Text fits if, after exclusive or with template, adding limits sets no high bit.
	template, limits [4]uint64
	fields           fieldSet
	at               [fieldCount]int
	fractionDigits   int
}

// newFixedWidth returns nil if the steps are not of fixed width, or have no full date.
func newFixedWidth(steps []step) *fixedWidth {
	var l fixedWidth
	var template, limits [32]byte
	for _, s := range steps {
		text, limit := s.text, byte(0x7f)
		if s.field != literal {
			if !s.isFixedWidth() || l.fields.has(s.field) {
				return nil
			}
			text, limit = "000000000"[:s.most], 0x76
			l.fields |= 1 << s.field
			l.at[s.field] = l.length
		}
		if s.field == fraction {
			l.fractionDigits = s.most
		}
		if l.length+len(text) > len(template) {
			return nil
		}
		for i := range len(text) {
			template[l.length], limits[l.length] = text[i], limit
			l.length++
		}
	}
	if !l.fields.has(dayOfMonth) || len(trim(string(template[:l.length]))) != l.length {
		return nil
	}
	for i := range l.template {
		l.template[i], l.limits[i] = binary.LittleEndian.Uint64(template[8*i:]), binary.LittleEndian.Uint64(limits[8*i:])
	}
	return &l
}

func (s *step) isFixedWidth() bool {
	switch s.field {
	case year:
		return s.most == 4
	case month, dayOfMonth, minute, second:
		return s.fewest == 2
	case hourOfDay:
		return s.fewest == 2 && s.letter == 'H'
	default:
		return s.field == fraction
	}
}

// read returns the wall-clock time of a span, unless it does not fit the
// template, is not valid or is on a leap day.
func (l *fixedWidth) read(data []byte, s Span) (day int32, clock, micros int64, ok bool) {
	if s.size() != l.length {
		return 0, 0, 0, false
	}
	w, mask := windowAt(data, int(s.Start)), &firstBytes[l.length]
	var excess uint64
	for i := 0; i < len(mask) && mask[i] != 0; i++ {
		x := (w.word(8*i) ^ l.template[i]) & mask[i]
		excess |= (x + l.limits[i]) | x
	}
	pair := func(at int) uint32 { return uint32(w.at(at)-'0')*10 + uint32(w.at(at+1)-'0') }
	y, m, d := pair(l.at[year])*100+pair(l.at[year]+2), pair(l.at[month]), pair(l.at[dayOfMonth])
	ok = excess&highBits == 0 && isCommonDate(y, m, d)
	if l.fields.has(hourOfDay) {
		h := pair(l.at[hourOfDay])
		minutes := pair(l.at[minute]) * uint32(bit(l.fields.has(minute)))
		seconds := pair(l.at[second]) * uint32(bit(l.fields.has(second)))
		clock, ok = int64(h*3600+minutes*60+seconds), ok && h < 24 && minutes < 60 && seconds < 60
	}
	if l.fields.has(fraction) {
		micros = fractionMicros(w.digits(l.at[fraction]) & firstBytes[l.fractionDigits][0])
	}
	return epochDay(y, m, d), clock, micros, ok
}

// convertDates is the first pass of a date column with a pattern.
func (l *fixedWidth) convertDates(data []byte, spans []Span, out []int32, missed []uint32) (misses int) {
	if l == nil {
		return missAll(missed)
	}
	for i, s := range spans {
		var ok bool
		if out[i], _, _, ok = l.read(data, s); !ok {
			missed[misses] = uint32(i)
			misses++
		}
	}
	return misses
}

// convertTimestamps is the first pass of a timestamp column with a pattern.
func (l *fixedWidth) convertTimestamps(data []byte, spans []Span, z *zone, out []int64, missed []uint32) (misses int) {
	if l == nil {
		return missAll(missed)
	}
	for i, s := range spans {
		if day, clock, micros, ok := l.read(data, s); ok {
			wall := int64(day)*secondsPerDay + clock
			if instant := wall - z.offset(wall); inRange(instant) {
				out[i] = instant*microsPerSecond + micros
				continue
			}
		}
		missed[misses] = uint32(i)
		misses++
	}
	return misses
}

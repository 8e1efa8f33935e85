package textconv

import "errors"

var (
	errNeedsDateFormat = errors.New("the order of day, month and year is not guessed: set dateFormat, such as dd/MM/yyyy or MM/dd/yyyy")
	errZoneName        = errors.New("the time zone is not understood: write Z, UTC, an offset such as +02:00 or a region such as Europe/Paris")
)

// scanMoment reads a date, and any time after it, in the spellings that can be
// read in only one way and so need no pattern.
func scanMoment(text string, m *moment) error {
	c := cursor{text}
	*m = moment{}
	if err := scanDate(&c, m); err != nil {
		return err
	}
	return scanTime(&c, m)
}

// scanDate reads 2024-01-31, 2024/1/31, 2024.01.31, 20240131, 2024-Jan-31,
// 31 Jan 2024, 31-Jan-2024 or January 31, 2024.
func scanDate(c *cursor, m *moment) error {
	const separators = "-/. "
	var ok bool
	switch c.digitsAhead() {
	case 8:
		ok = c.number(&m.year, 4, 4) && c.number(&m.month, 2, 2) && c.number(&m.day, 2, 2)
		m.looksLikeCode = true
		if m.month > 12 { // as in 31012024
			return errNeedsDateFormat
		}
	case 4:
		c.number(&m.year, 4, 4)
		separator := c.takeAny(separators)
		m.looksLikeCode = separator == '.'
		ok = separator != 0 && (c.number(&m.month, 1, 2) || c.monthName(&m.month)) && c.take(separator) && c.number(&m.day, 1, 2)
	case 1, 2:
		c.number(&m.day, 1, 2)
		separator := c.takeAny(separators)
		if separator != 0 && c.number(&m.month, 1, 2) && c.take(separator) && c.digitsAhead() > 0 {
			return errNeedsDateFormat
		}
		if m.month == 0 && c.monthName(&m.month) {
			return scanYear(c, m)
		}
	case 0:
		// SQL Server pads the day with a space.
		if c.monthName(&m.month) && (c.skipSpaces() || c.takeAny(separators) != 0) && c.number(&m.day, 1, 2) && c.digitsAhead() == 0 {
			return scanYear(c, m)
		}
	}
	if !ok {
		return ErrSyntax
	}
	return nil
}

// scanYear reads the year that follows a day and a named month.
func scanYear(c *cursor, m *moment) error {
	c.takeAny("-/.,")
	c.skipSpaces()
	switch c.digitsAhead() {
	case 2:
		return errNeedsDateFormat
	case 4:
		c.number(&m.year, 4, 4)
		return nil
	}
	return ErrSyntax
}

// scanTime reads what is left after a date: nothing, or T or spaces and then
// H:mm[:ss[.fraction]] [AM|PM] [zone].
func scanTime(c *cursor, m *moment) error {
	if c.done() {
		return nil
	}
	if c.takeAny("Tt") == 0 {
		c.take(',')
		if !c.skipSpaces() {
			return ErrSyntax
		}
	}
	if m.hasTime = scanClock(c, m); !m.hasTime {
		return ErrSyntax
	}
	c.skipSpaces()
	if afternoon, ok := c.halfDay(); ok {
		if m.hour < 1 || m.hour > 12 {
			return ErrSyntax
		}
		m.setHalfDay(afternoon)
		c.skipSpaces()
	}
	if c.done() {
		return nil
	}
	if first := c.text[0] | 0x20; first >= 'a' && first <= 'z' || first == '+' || first == '-' {
		if m.hasOffset = c.zone(&m.offset, &m.zoneName); m.hasOffset && c.done() {
			return nil
		}
		return errZoneName
	}
	return ErrSyntax
}

func scanClock(c *cursor, m *moment) bool {
	if !c.number(&m.hour, 1, 2) || !c.take(':') || !c.number(&m.minute, 2, 2) {
		return false
	}
	if !c.take(':') {
		return true
	}
	return c.number(&m.second, 2, 2) && (c.takeAny(".,") == 0 || c.fraction(&m.nanos, 9))
}

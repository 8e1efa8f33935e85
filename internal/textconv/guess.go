package textconv

import (
	"math"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
)

// kinds is a set of types.
type kinds uint8

const (
	kindBoolean kinds = 1 << iota
	kindBigint
	kindDouble
	kindDate
	kindTimestamp

	allKinds = 1<<iota - 1
)

// A Guess infers the type of a column from its values. A [Column] of that type
// and the same format accepts every value that was added, and loses nothing:
// 007, +33232301123 and numbers too long for bigint or double stay text.
// The order of the values does not matter. It is not safe for concurrent use.
type Guess struct {
	rules    *rules
	possible kinds
}

// NewGuess returns a Guess that has seen nothing. If f is not valid, the type is string.
func NewGuess(f Format) *Guess {
	r, err := f.compile()
	if err != nil {
		return &Guess{}
	}
	return &Guess{r, allKinds}
}

// Add takes one value into account, unless it is empty or all spaces.
func (g *Guess) Add(value []byte) {
	if g.possible == 0 {
		return
	}
	text := trim(view(value))
	if text == "" {
		return
	}
	var fits kinds
	if g.possible&kindBoolean != 0 {
		if _, err := ParseBool(text); err == nil {
			fits = kindBoolean
		}
	}
	if g.possible&(kindBigint|kindDouble) != 0 {
		fits |= g.rules.numberKinds(text)
	}
	if g.possible&(kindDate|kindTimestamp) != 0 {
		fits |= g.rules.timeKinds(text, g.possible)
	}
	g.possible &= fits
}

// Merge takes into account all that other has seen. Both must have the same format.
func (g *Guess) Merge(other *Guess) { g.possible &= other.possible }

// Type returns the first of boolean, bigint, double, date and timestamp that
// fits every value, or string if none does or there were no values.
func (g *Guess) Type() arrow.DataType {
	if g.possible == allKinds {
		return arrow.BinaryTypes.String
	}
	possible := g.possible
	if possible != 0 && g.rules.noDates {
		possible &^= kindDate
	}
	switch possible & -possible {
	case kindBoolean:
		return arrow.FixedWidthTypes.Boolean
	case kindBigint:
		return arrow.PrimitiveTypes.Int64
	case kindDouble:
		return arrow.PrimitiveTypes.Float64
	case kindDate:
		return arrow.FixedWidthTypes.Date32
	case kindTimestamp:
		return &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}
	default:
		return arrow.BinaryTypes.String
	}
}

func (r *rules) numberKinds(text string) kinds {
	if _, ok := r.nonFinite(text); ok {
		return kindDouble
	}
	var n number
	switch {
	case r.scanNumber(text, &n) != nil, len(n.whole) > 1 && n.whole[0] == '0', n.integer && text[0] == '+':
		return 0
	case n.integer:
		return n.integerKinds()
	case n.fitsDouble():
		return kindDouble
	}
	return 0
}

const (
	exactDigits   = 15  // how many decimal digits always survive a double
	longestDouble = 767 // the most significant digits that the exact value of a double has
)

func (n *number) integerKinds() kinds {
	if len(n.whole) <= exactDigits {
		return kindBigint | kindDouble
	}
	value, err := n.int(64)
	switch {
	case err != nil:
		return 0
	case value < -1<<53 || value > 1<<53:
		return kindBigint
	}
	return kindBigint | kindDouble
}

// fitsDouble reports whether a double keeps what n says.
func (n *number) fitsDouble() bool {
	if n.exponent == 0 && len(n.whole)+len(n.fraction) <= exactDigits {
		return true
	}
	first, end, magnitude := n.significant()
	switch count := end - first; {
	case magnitude < -300 || magnitude > 300:
	case count <= exactDigits:
		return true
	case count <= 17 && magnitude <= 12:
		// Programs print doubles to 17 digits. In a number this small the last
		// two are noise; in a larger one they could be cents or part of an id.
		return true
	}
	value, err := n.float(64)
	return err == nil && (n.isPrinted(value, -1) || end-first <= longestDouble && n.isPrinted(value, end-first-1))
}

// isPrinted reports whether value has the digits of n when printed with the
// given precision, or in its shortest form for -1.
func (n *number) isPrinted(value float64, precision int) bool {
	var text, want, got [64]byte
	var printed number
	printed.scan(view(strconv.AppendFloat(text[:0], math.Abs(value), 'e', precision, 64)))
	return string(printed.appendCanonical(got[:0])) == string(n.appendCanonical(want[:0]))
}

func (r *rules) timeKinds(text string, possible kinds) (fits kinds) {
	var date, stamp moment
	if possible&kindDate != 0 || r.datePattern != nil {
		if _, err := r.date(text, &date); err == nil && !date.hasTime && !date.hasOffset && !date.looksLikeCode {
			fits = kindDate
		}
	}
	// By default a date is also a timestamp, unless a zone moves it out of range.
	if fits == kindDate && r.datePattern == nil && r.timestampPattern == nil && r.zone.location == nil {
		return kindDate | kindTimestamp
	}
	if _, err := r.timestamp(text, true, &stamp); err != nil || stamp.nanos%1000 != 0 || stamp.looksLikeCode && !stamp.hasTime {
		return fits
	}
	// A dateFormat such as yyyy-dd-MM reads the same text as another day.
	if fits == kindDate && date.epochDay() != stamp.epochDay() {
		return fits
	}
	return fits | kindTimestamp
}

package textconv

import (
	"math"
	"slices"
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
// 007, +33232301123, 310E12 and numbers too long for bigint or double stay text.
// So do 1e5 and Inf, unless other values show that the column holds such numbers.
// The order of the values does not matter. It is not safe for concurrent use.
type Guess struct {
	rules    *rules
	possible kinds
	seen     spellings
}

// spellings is a set of the ways in which numbers are written.
type spellings uint8

const (
	spelledWhole spellings = 1 << iota
	spelledReal            // with a point, or a sign in the exponent
	spelledBare            // as 1e5
	spelledWord            // as NaN or Inf
)

// provesNumbers reports whether each spelling that could be a code has one beside it that could not.
func (s spellings) provesNumbers() bool {
	return s != spelledWord && (s&spelledBare == 0 || s&spelledReal != 0)
}

// NewGuess returns a Guess that has seen nothing. If f is not valid, the type is string.
func NewGuess(f Format) *Guess {
	r, err := f.compile()
	if err != nil {
		return &Guess{}
	}
	return &Guess{rules: r, possible: allKinds}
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
		numeric, spelling := g.rules.numberKinds(text)
		fits, g.seen = fits|numeric, g.seen|spelling
	}
	if g.possible&(kindDate|kindTimestamp) != 0 {
		fits |= g.rules.timeKinds(text, g.possible)
	}
	g.possible &= fits
}

// Merge takes into account all that other has seen. Both must have the same format.
func (g *Guess) Merge(other *Guess) {
	g.possible, g.seen = g.possible&other.possible, g.seen|other.seen
}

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
	if !g.seen.provesNumbers() {
		possible &^= kindDouble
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

func (r *rules) numberKinds(text string) (kinds, spellings) {
	if _, ok := r.nonFinite(text); ok {
		if r.onlyNumbers || slices.ContainsFunc(r.specials, func(s special) bool { return s.text == text }) {
			return kindDouble, spelledWhole
		}
		return kindDouble, spelledWord
	}
	var n number
	switch {
	case r.scanNumber(text, &n) != nil, r.isCode(text, &n):
		return 0, 0
	case n.integer:
		return n.integerKinds(), spelledWhole
	case !n.fitsDouble():
		return 0, 0
	case r.hasBareExponent(text, &n):
		return kindDouble, spelledBare
	}
	return kindDouble, spelledReal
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

// fitsDouble reports whether a double keeps what n says: printed, it gives the same digits.
func (n *number) fitsDouble() bool {
	if n.exponent == 0 && len(n.whole)+len(n.fraction) <= exactDigits {
		return true
	}
	first, end, magnitude := n.significant()
	count := end - first
	if count <= exactDigits && magnitude >= -300 && magnitude <= 300 {
		return true
	}
	value, err := n.float(64)
	if err == nil && count <= maxDigits && magnitude >= -300 && keepsDigits(math.Abs(value), n.digits(first, end), int64(count)-magnitude) {
		return true
	}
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
	if _, err := r.timestamp(text, true, &stamp); err != nil || stamp.isAlteredByTimestamp() {
		return fits
	}
	// A dateFormat such as yyyy-dd-MM reads the same text as another day.
	if fits == kindDate && date.epochDay() != stamp.epochDay() {
		return fits
	}
	return fits | kindTimestamp
}

package textconv

// A plainNumber is digits / 10^scale, as read by the first pass of every
// numeric column. Its layout is known to the assembly.
type plainNumber struct {
	digits uint64
	scale  int32
	minus  uint32 // 1 or 0
}

// plainChunk is how many numbers are read at once: few enough to stay in the nearest cache.
const plainChunk = 128

// A storeFunc converts the numbers of the rows from first on to a column's type.
// It lists the rows it cannot convert in missed, and returns how many those are.
// It must accept the zero plainNumber, which stands in for rows already missed.
type storeFunc func(numbers []plainNumber, first int, missed []uint32) int

// convertPlain is the first pass of a numeric column. It reads an optional
// minus, up to 19 digits with an optional point, and a short exponent.
func (r *rules) convertPlain(data []byte, spans []Span, missed []uint32, store storeFunc) (misses int) {
	r.numbers = resize(r.numbers, plainChunk)
	mindCodes := r.inferred && !r.onlyNumbers
	for first := 0; first < len(spans); first += plainChunk {
		chunk := spans[first:min(first+plainChunk, len(spans))]
		numbers, left := r.numbers[:len(chunk)], missed[first:][:len(chunk)]
		for _, i := range left[:readVectors(data, chunk, r.point, numbers, left)] {
			if s := chunk[i]; s.Start >= s.End || !readWords(data, s, r.point, mindCodes, &numbers[i]) {
				numbers[i] = plainNumber{}
				missed[misses] = uint32(first) + i
				misses++
			}
		}
		misses += store(numbers, first, missed[misses:])
	}
	return misses
}

// readWords reads a span that is not empty, with at most 16 digits before the point.
// With mindCodes it leaves a number that has an exponent and no point.
func readWords(data []byte, s Span, point byte, mindCodes bool, number *plainNumber) bool {
	minus := bit(data[s.Start] == '-')
	w, n := windowAt(data, int(s.Start)+minus), s.size()-minus
	if x := alignRight(w.digits(0), n); uint(n-1) < 8 && notDigits(x) == 0 {
		*number = plainNumber{digits: eightDigits(x), minus: uint32(minus)}
		return true
	}
	if n >= 32 {
		return false
	}
	exponent := 0
	if w.word(n-4)&letterBits != 0 && n >= 4 {
		n, exponent = cutExponent(w, n)
	}
	x := w.digits(0)
	whole := leadingDigits(x)
	if whole == 8 {
		whole += leadingDigits(w.digits(8))
	}
	// With no point, the digits are taken from the same places as with one at the end.
	hasPoint := bit(whole < n) & bit(w.at(whole) == point)
	if n != s.size()-minus && hasPoint == 0 && mindCodes {
		return false
	}
	count := n - hasPoint
	whole = count + (whole-count)*hasPoint
	mask := &firstBytes[whole&31]
	x = blend(x, w.digits(1), mask[0])
	var invalid uint64
	switch {
	case uint(count-1) < 8:
		x = alignRight(x, count)
		number.digits, invalid = eightDigits(x), notDigits(x)
	case uint(count-1) < 16:
		y := alignRight(blend(w.digits(8), w.digits(9), mask[1]), count)
		number.digits, invalid = eightDigits(x)*powersOfTen[count-8]+eightDigits(y), notDigits(x)|notDigits(y)
	case uint(count-1) < maxDigits:
		y, z := blend(w.digits(8), w.digits(9), mask[1]), alignRight(w.digits(16+hasPoint), count)
		number.digits = (eightDigits(x)*1e8+eightDigits(y))*powersOfTen[count-16] + eightDigits(z)
		invalid = notDigits(x) | notDigits(y) | notDigits(z)
	default:
		return false
	}
	number.scale, number.minus = int32(count-whole-exponent), uint32(minus)
	return invalid == 0
}

// letterBits finds letters among four bytes: no digit, sign or mark has that bit.
const letterBits = 0x40404040

// cutExponent takes an exponent off the last four of n bytes, which hold a
// letter. It returns the length that is left, or zero if that is no exponent.
func cutExponent(w *window, n int) (rest, exponent int) {
	rest = n - 4
	for w.at(rest)&0x40 == 0 {
		rest++
	}
	if value, ok := scanExponent(view(w[rest:n])); ok {
		return rest, int(value)
	}
	return 0, 0
}

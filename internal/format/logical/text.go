package logical

import (
	"encoding/binary"
	"fmt"
	"math/big"
	"strings"
	"time"

	"github.com/google/uuid"
)

// maxDigits bounds the text that a few stored bytes can ask for.
const maxDigits = 1 << 17

// spell gives a stored value, an int64 or a string of bytes, as text.
func (t Type) spell(value any) (string, bool) {
	if n, ok := value.(int64); ok {
		return t.spellCount(n)
	}
	stored, _ := value.(string)
	switch b := []byte(stored); t.Kind {
	case UUID:
		id, err := uuid.FromBytes(b)
		return id.String(), err == nil
	case Interval:
		if len(b) != 12 {
			return "", false
		}
		part := binary.LittleEndian.Uint32
		return fmt.Sprintf("P%dM%dD%s", part(b), part(b[4:]), isoTime(split(int64(part(b[8:])), time.Millisecond))), true
	case Decimal:
		return spellDecimal(b, int64(t.Scale))
	case BigDecimal:
		size, n := binary.Varint(b)
		if n <= 0 || size < 0 || size > int64(len(b)-n) {
			return "", false
		}
		scale, m := binary.Varint(b[n+int(size):])
		text, ok := spellDecimal(b[n:n+int(size)], scale)
		return text, ok && m > 0
	}
	return "", false
}

func (t Type) spellCount(n int64) (string, bool) {
	switch t.Kind {
	case Time:
		c := split(n, t.Unit)
		return fmt.Sprintf("%s%02d:%02d:%02d%s", c.sign, c.hours, c.minutes, c.seconds, c.fraction), true
	case Duration:
		c := split(n, t.Unit)
		return c.sign + "P" + isoTime(c), true
	case Months:
		return fmt.Sprintf("P%dM", n), true
	case Period:
		return spellPeriod(n, t.Name)
	}
	return "", false
}

// A clock is a length of time in parts.
type clock struct {
	sign                    string
	hours, minutes, seconds uint64
	fraction                string // with its point, or empty
}

func split(n int64, unit time.Duration) (c clock) {
	count, perSecond := uint64(n), uint64(time.Second/unit)
	if n < 0 {
		c.sign, count = "-", -count
	}
	whole := count / perSecond
	c.hours, c.minutes, c.seconds = whole/3600, whole/60%60, whole%60
	if part := count % perSecond; part > 0 {
		c.fraction = strings.TrimRight(fmt.Sprintf(".%09d", part*uint64(unit)), "0")
	}
	return c
}

// isoTime is the part of an ISO 8601 duration from its T on.
func isoTime(c clock) string {
	text := "T"
	if c.hours > 0 {
		text += fmt.Sprint(c.hours, "H")
	}
	if c.minutes > 0 {
		text += fmt.Sprint(c.minutes, "M")
	}
	if c.seconds > 0 || c.fraction != "" || text == "T" {
		text += fmt.Sprintf("%d%sS", c.seconds, c.fraction)
	}
	return text
}

// spellPeriod prints as pandas does.
func spellPeriod(n int64, frequency string) (string, bool) {
	const farthest = 1 << 40
	if n < -farthest || n > farthest {
		return "", false
	}
	at := func(seconds int64, layout string) string { return time.Unix(seconds, 0).UTC().Format(layout) }
	const day = 24 * 60 * 60
	// A fiscal year is counted by the year in which it ends, so its last month plays no part.
	switch unit, anchor, _ := strings.Cut(frequency, "-"); unit {
	case "Y", "A":
		return fmt.Sprint(1970 + n), true
	case "Q":
		return fmt.Sprintf("%dQ%d", 1970+n>>2, n&3+1), true
	case "M":
		return time.Date(1970, time.Month(n+1), 1, 0, 0, 0, 0, time.UTC).Format("2006-01"), true
	case "W":
		// Week 1 ends on the first such day from Sunday, 4 January 1970.
		end := strings.Index("SUN MON TUE WED THU FRI SAT", anchor)
		last := 7*n - 4 + int64(end/4)
		return at((last-6)*day, time.DateOnly) + "/" + at(last*day, time.DateOnly), end >= 0
	case "D":
		return at(n*day, time.DateOnly), true
	case "h", "H":
		return at(n*3600, "2006-01-02 15:04"), true
	case "min", "T":
		return at(n*60, "2006-01-02 15:04"), true
	case "s", "S":
		return at(n, time.DateTime), true
	}
	return "", false
}

func spellDecimal(unscaled []byte, scale int64) (string, bool) {
	if len(unscaled) == 0 || len(unscaled) > maxDigits || scale > maxDigits || scale < -maxDigits {
		return "", false
	}
	n := new(big.Int).SetBytes(unscaled)
	if unscaled[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(unscaled))))
	}
	if scale < 0 {
		return n.Mul(n, powerOfTen(-scale)).String(), true
	}
	return new(big.Rat).SetFrac(n, powerOfTen(scale)).FloatString(int(scale)), true
}

func powerOfTen(exponent int64) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(exponent), nil)
}

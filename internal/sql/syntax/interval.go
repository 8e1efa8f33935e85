package syntax

import (
	"math/big"
	"regexp"
	"strings"
)

type intervalUnit struct {
	base string // the Text of an Interval that has only this unit
	size int64  // in months or microseconds
}

const dayMicros = 86400e6

var intervalUnits = map[string]intervalUnit{
	"year": {"month", 12}, "month": {"month", 1}, "week": {"day", 7 * dayMicros}, "day": {"day", dayMicros},
	"hour": {"microsecond", 3600e6}, "minute": {"microsecond", 60e6}, "second": {"microsecond", 1e6},
	"millisecond": {"microsecond", 1e3}, "microsecond": {"microsecond", 1},
}

// intervalRanges has the spelling of each FROM TO range; groups are named for their units.
var intervalRanges = func() map[string]*regexp.Regexp {
	const hour, minute, second = ` (?P<hour>[01]?\d|2[0-3])`, `:(?P<minute>[0-5]?\d)`, `:(?P<second>[0-5]?\d(?:\.\d+)?)`
	ranges := map[string]*regexp.Regexp{}
	for name, rest := range map[string]string{
		"year month": `-(?P<month>0?\d|1[01])`, "day hour": hour, "day minute": hour + minute, "day second": hour + minute + second,
		"hour minute": minute, "hour second": minute + second, "minute second": second,
	} {
		ranges[name] = regexp.MustCompile(`^[+-]?(?P<` + strings.Fields(name)[0] + `>\d+)` + rest + `$`)
	}
	return ranges
}()

var intervalAmount = regexp.MustCompile(`^[+-]?\d{1,19}(\.\d{1,9})?$`)

// unitOf gives the singular of a unit's name, or "".
func unitOf(word string) string {
	name := strings.TrimSuffix(strings.ToLower(word), "s")
	if _, ok := intervalUnits[name]; !ok {
		return ""
	}
	return name
}

// startsInterval tells the keyword from a column named interval, by the token after it.
func (p *Parser) startsInterval(t Token) bool { return t.Kind == StringToken || p.startsAmount(t) }

func (p *Parser) startsAmount(t Token) bool {
	if t.Is("-") || t.Is("+") {
		t = Scan(p.text, t.End)
	}
	if t.Kind != NumberToken && t.Kind != StringToken {
		return false
	}
	unit := Scan(p.text, t.End)
	return unit.Kind == WordToken && unitOf(unit.Text) != ""
}

// interval reads 1 DAY 2 HOURS, '1 day 2 hours' or '1 02' DAY TO HOUR.
func (p *Parser) interval(at int) *Node {
	var parts []string // amounts and units in turn
	if !p.startsAmount(p.token) {
		parts = strings.Fields(p.Text())
	}
	for p.startsAmount(p.token) {
		minus := p.Accept("-")
		p.Accept("+")
		amount, unit := strings.TrimSpace(p.Next().Text), unitOf(p.Next().Text)
		if unsigned, negative := strings.CutPrefix(amount, "-"); minus && negative {
			amount = unsigned
		} else if minus {
			amount = "-" + strings.TrimPrefix(amount, "+")
		}
		if len(parts) == 0 && p.Accept("to") {
			parts = splitRange(amount, intervalRanges[unit+" "+unitOf(p.Next().Text)])
			break
		}
		parts = append(parts, amount, unit)
	}
	n := p.node(Interval, at, "")
	if !sumInterval(n, parts) {
		p.Fail(at, "this interval is not valid; write one such as INTERVAL 3 DAYS, and keep years and months apart from smaller units")
	}
	return n
}

func splitRange(text string, spelling *regexp.Regexp) (parts []string) {
	if spelling == nil {
		return nil
	}
	for i, amount := range spelling.FindStringSubmatch(text) {
		if text[0] == '-' {
			amount = "-" + amount
		}
		if i > 0 {
			parts = append(parts, amount, spelling.SubexpNames()[i])
		}
	}
	return parts
}

func sumInterval(n *Node, parts []string) (ok bool) {
	if len(parts) == 0 || len(parts)%2 != 0 {
		return false
	}
	total := new(big.Int)
	for i := 0; i < len(parts); i += 2 {
		amount, name := parts[i], unitOf(parts[i+1])
		unit := intervalUnits[name]
		if name == "" || !intervalAmount.MatchString(amount) || strings.Contains(amount, ".") && name != "second" ||
			i > 0 && (n.Text == "month") != (unit.base == "month") {
			return false
		}
		if n.Text != "microsecond" {
			n.Text = unit.base
		}
		part, _ := new(big.Rat).SetString(amount)
		part.Mul(part, big.NewRat(unit.size, 1))
		total.Add(total, new(big.Int).Quo(part.Num(), part.Denom()))
	}
	if n.Count = total.Int64(); n.Text == "day" {
		n.Count /= dayMicros
	}
	return total.IsInt64() && (n.Text != "month" || n.Count == int64(int32(n.Count)))
}

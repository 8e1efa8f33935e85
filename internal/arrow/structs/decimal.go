package structs

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// A Decimal is Unscaled / 10^Scale, with Scale from 0 to 38. A struct that has
// one as its only field is a decimal column's value.
type Decimal struct {
	Unscaled decimal128.Num
	Scale    int32
}

// String has exactly Scale digits after the point.
func (d Decimal) String() string {
	digits, negative := strings.CutPrefix(d.Unscaled.BigInt().String(), "-")
	if scale := int(d.Scale); scale > 0 {
		digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
		digits = digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
	}
	if negative {
		return "-" + digits
	}
	return digits
}

// rescale gives the unscaled value in another type, if that holds it exactly.
func (d Decimal) rescale(to *arrow.Decimal128Type) (decimal128.Num, bool) {
	n, shift := d.Unscaled, int(to.Scale-d.Scale)
	if shift < 0 {
		var remainder decimal128.Num
		if n, remainder = n.Div(decimal128.GetScaleMultiplier(-shift)); remainder.Sign() != 0 {
			return n, false
		}
		shift = 0
	}
	if !n.Abs().Less(decimal128.GetScaleMultiplier(int(to.Precision) - shift)) {
		return n, false
	}
	return n.Mul(decimal128.GetScaleMultiplier(shift)), true
}

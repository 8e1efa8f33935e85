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

// A decimalFit brings values to one decimal type.
type decimalFit struct {
	*arrow.Decimal128Type
	limit decimal128.Num // the least number that has too many digits
}

func newDecimalFit(to arrow.DataType) *decimalFit {
	t := to.(*arrow.Decimal128Type)
	return &decimalFit{t, decimal128.GetScaleMultiplier(int(t.Precision))}
}

func (f *decimalFit) holds(unscaled decimal128.Num) bool { return unscaled.Abs().Less(f.limit) }

// rescale gives the unscaled value in the type, if that holds it exactly.
func (f *decimalFit) rescale(d Decimal) (decimal128.Num, bool) {
	n, shift := d.Unscaled, int(f.Scale-d.Scale)
	if shift < 0 {
		n, remainder := n.Div(decimal128.GetScaleMultiplier(-shift))
		return n, remainder.Sign() == 0 && f.holds(n)
	}
	return n.Mul(decimal128.GetScaleMultiplier(shift)), n.Abs().Less(decimal128.GetScaleMultiplier(int(f.Precision) - shift))
}

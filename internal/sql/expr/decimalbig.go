package expr

import (
	"math/big"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// These are for the few values that need more than 128 bits on the way.

var bigPowers = sync.OnceValue(func() []*big.Int {
	all := make([]*big.Int, 3*maxPrecision+1)
	for i := range all {
		all[i] = new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(i)), nil)
	}
	return all
})

// shift multiplies by a power of ten, rounding half up.
func shift(x *big.Int, power int32) *big.Int {
	if power < 0 {
		return divideBig(x, bigPowers()[-power], halfUp)
	}
	return new(big.Int).Mul(x, bigPowers()[power])
}

func divideBig(x, y *big.Int, r rounding) *big.Int {
	quotient, remainder := new(big.Int).QuoRem(x, y, new(big.Int))
	sign := x.Sign() * y.Sign()
	if remainder.Sign() != 0 && r.away(sign < 0, quotient.Bit(0) == 1, remainder.Lsh(remainder, 1).CmpAbs(y)) != 0 {
		quotient.Add(quotient, big.NewInt(int64(sign)))
	}
	return quotient
}

// applyBig is apply for any operands.
func (o *decimalOperation) applyBig(a, b decimal) (decimal, error) {
	xUp, yUp, scale := o.scales()
	x, y := shift(a.BigInt(), xUp), shift(b.BigInt(), yUp)
	switch {
	case o.operator == "+":
		x.Add(x, y)
	case o.operator == "-":
		x.Sub(x, y)
	case o.operator == "*":
		x.Mul(x, y)
	case y.Sign() == 0:
		return decimal{}, errZero
	case o.operator == "/":
		x = divideBig(x, y, halfUp)
	case o.operator == "div":
		x.Quo(x, y)
	default:
		if x.Rem(x, y); o.operator == "pmod" && x.Sign() < 0 {
			x.Rem(x.Add(x, y), y)
		}
	}
	if x = shift(x, o.result.Scale-scale); x.CmpAbs(bigPowers()[o.result.Precision]) >= 0 {
		return decimal{}, errRange
	}
	return decimal128.FromBigInt(x), nil
}

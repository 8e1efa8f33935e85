package textconv

import (
	"math"
	"math/big"
	"math/bits"
	"sync"
)

// exactPowers are the powers of ten that a double holds exactly.
var exactPowers = [...]float64{
	1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

// Any 19 digits times a power of ten in this range give a normal double.
const minPower, maxPower = -127, 128

// A widePower is a power of ten, rounded down to 64 significant bits.
type widePower struct {
	mantissa uint64
	exponent uint64 // binary, offset to suit nearestDouble
}

// widePowers returns the powers from minPower to maxPower.
var widePowers = sync.OnceValue(func() *[maxPower - minPower + 1]widePower {
	// Negative powers are computed as 2^shift / 10^n, so that they keep enough bits.
	const shift = 512
	var powers [maxPower - minPower + 1]widePower
	ten := big.NewInt(10)
	power := new(big.Int).Exp(ten, big.NewInt(maxPower), nil)
	power.Lsh(power, shift)
	var top big.Int
	for i := len(powers) - 1; i >= 0; i-- {
		size := power.BitLen()
		powers[i] = widePower{top.Rsh(power, uint(size-64)).Uint64(), uint64(size - shift + 1021)}
		power.Quo(power, ten)
	}
	return &powers
})

// nearestDouble returns the bits of the double nearest to digits times power:
// the first step of the Eisel-Lemire method. The high word of the product is
// less than two units below the true value, which settles the rounding unless
// it is that close to halfway. Then, or if digits is zero, it gives up.
func nearestDouble(digits uint64, power widePower) (pattern uint64, ok bool) {
	top := uint64(bits.Len64(digits)) - 1
	high, _ := bits.Mul64(digits<<(^top&63), power.mantissa)
	carry := high >> 63
	high >>= carry
	// The leading bit of the mantissa, and any carry from rounding, add to the exponent.
	return (power.exponent+top+carry)<<52 + (high+0x200)>>10, (high-0x1ff)&0x3fe != 0 && digits != 0
}

// narrowsExactly reports whether rounding a correctly rounded, non-negative
// double again gives the nearest float32 of the original number. It does within
// the normal range, unless the double fell halfway between two of them.
func narrowsExactly(value float64) bool {
	const dropped = 1<<29 - 1
	return math.Float64bits(value)&dropped != 1<<28 && (value >= 0x1p-126 && value <= math.MaxFloat32 || value == 0)
}

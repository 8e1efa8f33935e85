package expr

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// padChars gives the operands of a comparison spaces up to the length of the
// longest, if each is a char column or a constant and one is a column. As in Spark,
// a string column, a struct's field and the result of a function compare as they are.
//
// A column is padded even to its own length, since not every writer stores it so.
func (b *binder) padChars(args ...*node) []*node {
	if !slices.ContainsFunc(args, func(arg *node) bool { return arg.chars > 0 }) {
		return args
	}
	var longest int64
	for _, arg := range args {
		if arg.chars == 0 && (arg.op != opConstant || !isString(arg.typ) && !isNull(arg.typ)) {
			return args
		}
		text, _ := arg.value.(string)
		longest = max(longest, int64(arg.chars), length(text))
	}
	padded := slices.Clone(args)
	for i, arg := range args {
		if isString(arg.typ) {
			padded[i] = b.add(&node{op: opCall, typ: stringType, kernel: padKernel, pads: true, args: []*node{arg, b.constant(bigintType, longest)}})
		}
	}
	return padded
}

func padKernel(c *call) (arrow.Array, error) {
	size := raw[int64](c.args[1])[0]
	return writes(func(dst []byte, text string) ([]byte, error) {
		return c.repeat(append(dst, text...), " ", size-length(text))
	})(c)
}

// paddedBounds gives bounds that hold once spaces are added to any of the values.
func paddedBounds(x Bounds) Bounds {
	if high, known := x.Max.(string); known {
		// Spaces lift a prefix of the maximum above it, if a control character follows there.
		if i := strings.IndexFunc(high, func(r rune) bool { return r < ' ' }); i >= 0 {
			high = high[:i]
		}
		x.Max = high + "\xff"
	}
	return x
}

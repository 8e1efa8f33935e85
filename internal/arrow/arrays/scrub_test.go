package arrays

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Two arrays with the same values must have the same bytes, whatever lay under their nulls and around them.
func TestScrubLeavesNothingButTheValues(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		const size = 40
		texts, numbers := array.NewStringBuilder(memory.DefaultAllocator), array.NewInt32Builder(memory.DefaultAllocator)
		valid, nulls, dirty := bytes.Repeat([]byte{0xff}, size/8), r.IntN(3), r.IntN(2)
		for row := range size {
			value := 1 + r.IntN(3)
			if r.IntN(8) < nulls {
				bitutil.ClearBit(valid, row)
				value *= dirty
			}
			texts.Append("abc"[:value])
			numbers.Append(int32(value))
		}
		from := r.IntN(2) * r.IntN(9)
		for _, whole := range []arrow.Array{texts.NewArray(), numbers.NewArray()} {
			data := array.NewData(whole.DataType(), r.IntN(size-from), append(buffers(valid), whole.Data().Buffers()[1:]...), nil, array.UnknownNullCount, from)
			arr := array.MakeFromData(data)
			rows := Sequence(arr.Len())
			for row := range rows {
				if arr.IsNull(row) {
					rows[row] = -1
				}
			}
			if got, want := Scrub(arr), Take(arr, rows); !array.Equal(got, arr) || !slices.EqualFunc(got.Data().Buffers(), want.Data().Buffers(), sameBytes) {
				t.Fatalf("%v becomes %v, in other bytes than a copy has", arr, got)
			}
		}
	}
}

func sameBytes(a, b *memory.Buffer) bool {
	if a == nil || b == nil {
		return a == b
	}
	return bytes.Equal(a.Buf()[:cap(a.Buf())], b.Buf()[:cap(b.Buf())])
}

package expr

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/segmentio/asm/ascii"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
)

// spans views the offsets of a vector of texts, lists or maps.
type spans struct {
	offsets []int32
	mask    int
}

func spansOf(arr arrow.Array) spans {
	return spans{arrow.GetOffsets[int32](arr.Data(), 1), rowMask(arr.Len())}
}

// texts views the values of a string or binary vector.
type texts struct {
	spans
	data string
}

func textsOf(arr arrow.Array) *texts {
	t := &texts{spans: spansOf(arr)}
	if buffer := arr.Data().Buffers()[2]; buffer != nil {
		t.data = asString(buffer.Bytes())
	}
	return t
}

// asString and asBytes share their argument's memory, which must not change.
func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
func asBytes(s string) []byte  { return unsafe.Slice(unsafe.StringData(s), len(s)) }

func (t *spans) span(row int) (start, end int32) {
	return t.offsets[row&t.mask], t.offsets[row&t.mask+1]
}

func (t *texts) at(row int) string {
	start, end := t.span(row)
	return t.data[start:end]
}

// all gives the values run together.
func (t *texts) all() string { return t.data[t.offsets[0]:t.offsets[len(t.offsets)-1]] }

func (t *texts) isASCII() bool { return ascii.ValidString(t.all()) }

// orASCII picks a kernel by whether the first argument is all ASCII.
func orASCII(ifASCII, otherwise kernel) kernel {
	return func(c *call) (arrow.Array, error) {
		if textsOf(c.args[0]).isASCII() {
			return ifASCII(c)
		}
		return otherwise(c)
	}
}

// padded gives the data, and room after a constant so that arrays.CopyText takes it as a block.
func (t *texts) padded() []byte {
	if len(t.data) < 16 {
		return append(make([]byte, 0, 32), t.data...)[:32]
	}
	return asBytes(t.data)
}

// word gives the eight bytes at an offset of the data, with zeros past its end.
func (t *texts) word(at int32) uint64 {
	if int(at)+8 <= len(t.data) {
		return binary.LittleEndian.Uint64(asBytes(t.data)[at:])
	}
	return firstWord(t.data[at:])
}

func firstWord(s string) uint64 {
	var eight [8]byte
	copy(eight[:], s)
	return binary.LittleEndian.Uint64(eight[:])
}

// wordMask keeps so many of a word's bytes, or all.
func wordMask(size int) uint64 { return 1<<(8*uint(min(size, 8))) - 1 }

// appendBlocks makes a text result of what f appends for each block. f notes where each row ends.
func appendBlocks(c *call, f func(dst []byte, start int, ends []int32) ([]byte, error)) (arrow.Array, error) {
	offsets, data := make([]int32, c.rows+1), make([]byte, 0, 16*min(c.rows, blockRows))
	err := c.eachBlock(func(start, end int) (err error) {
		if each := len(data)/max(start, 1) + 1; start > 0 && cap(data)-len(data) < each*(end-start) {
			data = slices.Grow(data, min((each+each/8)*(c.rows-start), exec.BatchBytes))
		}
		if data, err = f(data, start, offsets[start+1:end+1]); err != nil {
			return err
		}
		return c.hold(int64(len(data)))
	})
	if err != nil {
		return nil, err
	}
	return assemble(c.typ, c.rows, c.valid, [][]byte{arrow.GetBytes(offsets), data}), nil
}

// eachText makes a result of what f appends for each valid row. If that may be many times
// as long as the arguments, f must call grow first.
//
//go:noinline
func eachText(c *call, f func(dst []byte, row int) ([]byte, error)) (arrow.Array, error) {
	return appendBlocks(c, func(dst []byte, start int, ends []int32) ([]byte, error) {
		for i := range ends {
			if c.valid.has(start + i) {
				if longer, err := f(dst, start+i); err == nil {
					dst = longer
				} else if c.reject(start+i, err) != nil {
					return nil, err
				}
			}
			ends[i] = int32(len(dst))
		}
		return dst, nil
	})
}

// grow makes room in the result for a value of so many bytes.
func (c *call) grow(dst []byte, size int64) ([]byte, error) {
	switch {
	case size > maxText:
		return nil, errLongText
	case size <= int64(cap(dst)-len(dst)):
		return dst, nil
	}
	return growing(c, dst, size)
}

// growing makes room for more of a result's values, and charges for it first.
func growing[T any](c *call, values []T, more int64) ([]T, error) {
	if more <= int64(cap(values)-len(values)) {
		return values, nil
	}
	size := int64(len(values)) + max(more, int64(min(len(values), max(len(values)/4, exec.BatchBytes))))
	if err := c.hold(size * int64(unsafe.Sizeof(values[0]))); err != nil {
		return nil, err
	}
	return append(make([]T, 0, size), values...), nil
}

// extend is grow for more bytes of a value that began at an offset of the result.
func (c *call) extend(dst []byte, start, more int) ([]byte, error) {
	if len(dst)-start+more > maxText {
		return nil, errLongText
	}
	return c.grow(dst, int64(more))
}

func fillTexts(c *call, f func(start int, out []string) error) (arrow.Array, error) {
	block := make([]string, min(c.rows, blockRows))
	return appendBlocks(c, func(dst []byte, start int, ends []int32) ([]byte, error) {
		if err := f(start, block[:len(ends)]); err != nil {
			return nil, err
		}
		for i, s := range block[:len(ends)] {
			if c.valid.has(start + i) {
				dst = append(dst, s...)
			}
			ends[i] = int32(len(dst))
		}
		return dst, nil
	})
}

// writes makes a kernel of a function that appends a text for a single value.
func writes[A scalar](f func(dst []byte, x A) ([]byte, error)) kernel {
	return func(c *call) (arrow.Array, error) { return writeEach(c, f) }
}

//go:noinline
func writeEach[A scalar](c *call, f func(dst []byte, x A) ([]byte, error)) (arrow.Array, error) {
	first := blocksOf[A](c.args[0], c.rows)
	return appendBlocks(c, func(dst []byte, start int, ends []int32) ([]byte, error) {
		for i, x := range first(start, len(ends))[:len(ends)] {
			if c.valid.has(start + i) {
				if longer, err := f(dst, x); err == nil {
					dst = longer
				} else if c.reject(start+i, err) != nil {
					return nil, err
				}
			}
			ends[i] = int32(len(dst))
		}
		return dst, nil
	})
}

// eachPart makes a result of the part of its first argument that f picks for each valid row,
// by its offsets within the value.
func eachPart(c *call, f func(s string, row int) (start, end int)) (arrow.Array, error) {
	values := textsOf(c.args[0])
	offsets, starts, size := make([]int32, c.rows+1), make([]int32, c.rows), int64(0)
	err := c.eachBlock(func(first, last int) error {
		for row := first; row < last; row++ {
			if c.valid.has(row) {
				from, to := values.span(row)
				start, end := f(values.data[from:to], row)
				starts[row], size = from+int32(start), size+int64(end-start)
			}
			offsets[row+1] = int32(size)
		}
		return c.hold(size)
	})
	if err != nil {
		return nil, err
	}
	data := make([]byte, size)
	if values.mask != 0 && int64(len(values.all())) == size { // none is cut
		copy(data, values.all())
	} else {
		source := values.padded()
		for row, start := range starts {
			arrays.CopyText(data, int(offsets[row]), source, int(start), int(offsets[row+1]-offsets[row]))
		}
	}
	return assemble(c.typ, c.rows, c.valid, [][]byte{arrow.GetBytes(offsets), data}), nil
}

package pqread

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

var errBadIndex = corruptf("a value is not in the column's dictionary")

// values are a column's decoded values in Arrow's layout, without the nulls.
type values struct {
	data []byte
	// Byte arrays have one more offset than there are values, and slack after data.
	offsets []int32
}

// extend lengthens s by n items of arbitrary contents, which it also returns.
func extend[T byte | int32](s []T, n int) (all, added []T) {
	if n > cap(s)-len(s) {
		s = reserve(s, len(s)+max(n, len(s)))
	}
	all = s[:len(s)+n]
	return all, all[len(s):]
}

func (v *values) count(width int) int {
	if width == 0 {
		return len(v.offsets) - 1
	}
	return len(v.data) / width
}

// buffers leaves out the spare capacity, which was never written.
func (v *values) buffers(width int) []*memory.Buffer {
	data := memory.NewBufferBytes(slices.Clip(v.data))
	if width == 0 {
		return []*memory.Buffer{memory.NewBufferBytes(slices.Clip(arrow.GetBytes(v.offsets))), data}
	}
	return []*memory.Buffer{data}
}

// appendPlain decodes the picked values of a stretch, by way of work, and returns the rest of plain.
// If none is picked it leaves v alone, which may then hold indexes.
func (v *values) appendPlain(c *conversion, plain []byte, s stretch, work *[]byte) ([]byte, error) {
	if c.convert == nil && !c.checkUTF8 {
		plain, s = v.trySplit(plain, s)
	}
	switch {
	case c.convert == nil && s.all:
		return v.appendByteArrays(plain, s.length, c.checkUTF8)
	case c.convert == nil:
		return v.pickByteArrays(plain, s, c.checkUTF8)
	case s.length > len(plain)/c.from:
		return nil, errFewerValues
	}
	src, rest := plain[:s.length*c.from], plain[s.length*c.from:]
	if !s.all {
		*work, _ = extend((*work)[:0], len(s.picks)*c.from)
		pickFixed(*work, src, c.from, s)
		src = *work
	}
	var dst []byte
	v.data, dst = extend(v.data, s.wanted()*c.to)
	return rest, c.convert(dst, src)
}

func pickFixed(dst, src []byte, width int, s stretch) {
	switch width {
	case 4:
		pick(view[int32](dst), view[int32](src), s)
	case 8:
		pick(view[int64](dst), view[int64](src), s)
	default:
		for i, at := range s.picks {
			copy(dst[i*width:][:width], src[int(at-s.base)*width:])
		}
	}
}

func pick[T any](dst, src []T, s stretch) {
	dst = dst[:len(s.picks)]
	for i, at := range s.picks {
		dst[i] = src[at-s.base]
	}
}

// skipByteArrays returns what follows n of them.
func skipByteArrays(plain []byte, n int) ([]byte, error) {
	at := uint64(0)
	for ; n > 0 && at+lengthBytes <= uint64(len(plain)); n-- {
		at += lengthBytes + uint64(binary.LittleEndian.Uint32(plain[at:]))
	}
	if n > 0 || at > uint64(len(plain)) {
		return nil, errFewerValues
	}
	return plain[at:], nil
}

func (v *values) pickByteArrays(plain []byte, s stretch, checkUTF8 bool) (_ []byte, err error) {
	next := s.base
	for picks := s.picks; len(picks) > 0; {
		run := 1
		for run < len(picks) && picks[run] == picks[0]+int32(run) {
			run++
		}
		if plain, err = skipByteArrays(plain, int(picks[0]-next)); err == nil {
			plain, err = v.appendByteArrays(plain, run, checkUTF8)
		}
		if err != nil {
			return nil, err
		}
		next, picks = picks[0]+int32(run), picks[run:]
	}
	return skipByteArrays(plain, s.length-int(next-s.base))
}

func (v *values) appendByteArrays(plain []byte, n int, checkUTF8 bool) ([]byte, error) {
	if n > len(plain)/lengthBytes {
		return nil, errFewerValues
	}
	var ends []int32
	v.offsets, ends = extend(v.offsets, n)
	start, at := len(v.data), 0
	end := start
	for i := range ends {
		if len(plain)-at < lengthBytes {
			return nil, errFewerValues
		}
		size := binary.LittleEndian.Uint32(plain[at:])
		if uint64(size) > uint64(len(plain)-at-lengthBytes) {
			return nil, errFewerValues
		}
		at += lengthBytes + int(size)
		end += int(size)
		ends[i] = int32(end)
	}
	data := v.extendBytes(end - start)
	src := plain[:cap(plain)]
	for _, end := range ends {
		size := int(end) - start
		src = src[lengthBytes:]
		if size <= shortBytes && len(src) >= shortBytes {
			copyShort(data[start:], src)
		} else {
			copy(data[start:], src[:size])
		}
		if checkUTF8 && !utf8.Valid(src[:size]) {
			return nil, failf(ErrMismatch, "a binary value is not UTF-8, so it cannot be read as a string")
		}
		src, start = src[size:], int(end)
	}
	return plain[at:], nil
}

// extendBytes lengthens v.data by n and returns all of it with its slack.
func (v *values) extendBytes(n int) []byte {
	data, _ := extend(v.data, n+slack)
	v.data = data[:len(data)-slack]
	return data
}

const shortBytes = 32

// copyShort copies a short value and whatever follows it, which is much
// cheaper than a copy of the exact length.
func copyShort(dst, src []byte) {
	d, s := (*[shortBytes]byte)(dst), (*[shortBytes]byte)(src)
	*(*[16]byte)(d[:16]) = *(*[16]byte)(s[:16])
	*(*[16]byte)(d[16:]) = *(*[16]byte)(s[16:])
}

// appendIndexed appends the entries of dict that indexes name.
func (v *values) appendIndexed(dict *dictionary, width int, indexes []int32) error {
	if width == 0 {
		return v.gatherByteArrays(&dict.values, indexes[v.tryGatherByteArrays(dict, indexes):])
	}
	var dst []byte
	v.data, dst = extend(v.data, len(indexes)*width)
	done := tryGather(dst, dict.data, width, indexes)
	dst, indexes = dst[done*width:], indexes[done:]
	switch width {
	case 1:
		return gather(dst, dict.data, indexes)
	case 2:
		return gather(view[int16](dst), view[int16](dict.data), indexes)
	case 4:
		return gather(view[int32](dst), view[int32](dict.data), indexes)
	case 8:
		return gather(view[int64](dst), view[int64](dict.data), indexes)
	}
	return gather(view[decimal128.Num](dst), view[decimal128.Num](dict.data), indexes)
}

func gather[T any](dst, dict []T, indexes []int32) error {
	dst = dst[:len(indexes)]
	for i, index := range indexes {
		if uint(index) >= uint(len(dict)) {
			return errBadIndex
		}
		dst[i] = dict[index]
	}
	return nil
}

// gatherByteArrays overwrites indexes.
func (v *values) gatherByteArrays(dict *values, indexes []int32) error {
	var ends []int32
	v.offsets, ends = extend(v.offsets, len(indexes))
	ends = ends[:len(indexes)]
	dictEnds := dict.offsets[1:]
	dictStarts := dict.offsets[:len(dictEnds)]
	start := int32(len(v.data))
	end := start
	for i, index := range indexes {
		if uint(index) >= uint(len(dictEnds)) {
			return errBadIndex
		}
		from := dictStarts[index]
		end += dictEnds[index] - from
		indexes[i], ends[i] = from, end
	}
	data, src := v.extendBytes(int(end-start)), dict.data[:cap(dict.data)]
	for i, from := range indexes {
		end := ends[i]
		if end-start <= shortBytes {
			copyShort(data[start:int(start)+shortBytes], src[from:int(from)+shortBytes])
		} else {
			copy(data[start:end], src[from:])
		}
		start = end
	}
	return nil
}

func allBelow(indexes []int32, limit int) bool {
	return !slices.ContainsFunc(indexes[tryAllBelow(indexes, limit):], func(index int32) bool { return uint(index) >= uint(limit) })
}

// cut removes the first n values and returns them. Unless v is done with, its memory is divided between the two.
func (v *values) cut(n, width int, done bool) values {
	if done {
		return *v
	}
	if end := n * width; width > 0 {
		head := values{data: v.data[:end:end]}
		v.data = v.data[end:]
		return head
	}
	end := v.offsets[n]
	head := values{data: v.data[:end:end], offsets: v.offsets[:n+1]}
	v.data, v.offsets = v.data[end:], slices.Clone(v.offsets[n:])
	for i := range v.offsets {
		v.offsets[i] -= end
	}
	return head
}

// spread moves the values to their slots, last first, and leaves the null ones zero or empty.
func (v *values) spread(valid validity, width int) {
	if width == 0 {
		v.offsets, _ = extend(v.offsets, valid.nulls)
		v.offsets[valid.slots] = v.offsets[valid.slots-valid.nulls]
		spread(v.offsets[:valid.slots], valid, -1)
		return
	}
	v.data, _ = extend(v.data, valid.nulls*width)
	switch width {
	case 1:
		spread(view[int8](v.data), valid, 0)
	case 2:
		spread(view[int16](v.data), valid, 0)
	case 4:
		spread(view[int32](v.data), valid, 0)
	case 8:
		spread(view[int64](v.data), valid, 0)
	default:
		slots, next := view[[2]int64](v.data), valid.slots-valid.nulls
		for i := len(slots) - 1; i >= next; i-- {
			bit := valid.bit(i)
			next -= bit
			slots[i] = [2]int64{slots[next][0] & -int64(bit), slots[next][1] & -int64(bit)}
		}
	}
}

// spread gives a null slot those bits of the next value that are set in kept.
func spread[T signed](slots []T, valid validity, kept T) {
	next := valid.slots - valid.nulls
	for i := len(slots) - 1; i >= next; i-- {
		if i&7 == 7 && trySpread(slots[:i+1], valid.bitmap, next, kept) {
			return
		}
		bit := valid.bit(i)
		next -= bit
		slots[i] = slots[next] & (kept | -T(bit))
	}
}

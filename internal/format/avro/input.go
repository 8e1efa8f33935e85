package avro

import (
	"encoding/binary"
	"math"
)

const (
	// valueBytes is what each value is taken to need in a batch, beside its text.
	valueBytes = 8
	// maxEmptyItems is how far a count may pass the bytes left, since a null takes none.
	maxEmptyItems = 1 << 16
)

// An input is the rest of a block. After its first error it yields zeros.
type input struct {
	data  []byte
	spent int64 // memory that the row has taken
	err   error
}

func (in *input) fail(err error) {
	if in.err == nil {
		in.data, in.err = nil, err
	}
}

// spend reports whether the row may take n more bytes.
func (in *input) spend(n int) bool {
	if in.spent += int64(n); in.spent > MaxRowBytes && in.err == nil {
		in.fail(failf(ErrLimit, "a row of more than %d MiB", MaxRowBytes>>20))
	}
	return in.err == nil
}

var (
	errOverrun  = failf(ErrCorrupt, "a value runs past the end of its block")
	errIntRange = failf(ErrCorrupt, "an int has more than 32 bits")
)

func (in *input) long() int64 {
	v, n := binary.Varint(in.data)
	if n <= 0 {
		in.fail(errOverrun)
		return 0
	}
	in.data = in.data[n:]
	return v
}

func (in *input) int() int64 {
	v := in.long()
	if int64(int32(v)) != v {
		in.fail(errIntRange)
	}
	return v
}

func (in *input) take(n int64) []byte {
	if n < 0 || n > int64(len(in.data)) {
		in.fail(errOverrun)
		return nil
	}
	taken := in.data[:n]
	in.data = in.data[n:]
	return taken
}

func (in *input) bytes() []byte { return in.take(in.long()) }

func (in *input) boolean() bool {
	b := in.take(1)
	if b != nil && b[0] > 1 {
		in.fail(failf(ErrCorrupt, "a boolean is %d", b[0]))
	}
	return b != nil && b[0] == 1
}

func (in *input) float() float64 {
	if b := in.take(4); b != nil {
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(b)))
	}
	return 0
}

func (in *input) double() float64 {
	if b := in.take(8); b != nil {
		return math.Float64frombits(binary.LittleEndian.Uint64(b))
	}
	return 0
}

// index reads which of n symbols or types follows.
func (in *input) index(n int) (int, bool) {
	i := in.long()
	if in.err == nil && (i < 0 || i >= int64(n)) {
		in.fail(failf(ErrCorrupt, "the index %d in a union or an enum of %d", i, n))
	}
	return int(i), in.err == nil
}

// each reads the items of an array or a map, each of which takes at least cost bytes in a batch.
func (in *input) each(cost int, item step) {
	for n := in.long(); n != 0; n = in.long() {
		if n < 0 {
			n = -n
			in.long() // the size of these items
		}
		if n < 0 || n > int64(len(in.data))+maxEmptyItems {
			in.fail(errOverrun)
			return
		}
		for ; n > 0 && in.spend(cost); n-- {
			item(in)
		}
	}
}

// skip passes over a value of s.
func (in *input) skip(s *Schema) {
	switch s.kind {
	case "boolean":
		in.boolean()
	case "int", "long", "enum":
		in.long()
	case "float":
		in.float()
	case "double":
		in.double()
	case "bytes", "string":
		in.bytes()
	case "fixed":
		in.take(s.size)
	case "record":
		for i := 0; i < len(s.fields) && in.spend(1); i++ {
			in.skip(s.fields[i].schema)
		}
	case "union":
		if i, ok := in.index(len(s.choices)); ok {
			in.skip(s.choices[i])
		}
	case "array", "map":
		in.each(1, func(in *input) {
			if s.kind == "map" {
				in.bytes()
			}
			in.skip(s.items)
		})
	}
}

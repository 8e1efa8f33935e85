package pqread

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/s2"
)

// randomSnappy writes elements of every form, and the size of what they stand for before them.
func randomSnappy(rng *rand.Rand, elements int) []byte {
	var body []byte
	size := 0
	for range elements {
		length, offset := 1+rng.IntN(1<<rng.IntN(7)), 1+rng.IntN(max(1, min(size, 1<<rng.IntN(17)-1)))
		switch kind := rng.IntN(40); {
		case size == 0 || kind < 10:
			if extra := 1 + rng.IntN(4); kind == 0 || length > 60 {
				length += rng.IntN(190)
				body = append(append(body, byte(59+extra)<<2), binary.LittleEndian.AppendUint32(nil, uint32(length-1))[:extra]...)
			} else {
				body = append(body, byte(length-1)<<2)
			}
			for range length {
				body = append(body, byte(rng.Int()))
			}
		case kind == 10:
			body = binary.LittleEndian.AppendUint32(append(body, byte(length-1)<<2|3), uint32(offset))
		case kind < 25 && offset < 2048:
			length = 4 + length%8
			body = append(body, byte(offset>>8)<<5|byte(length-4)<<2|1, byte(offset))
		default:
			body = binary.LittleEndian.AppendUint16(append(body, byte(length-1)<<2|2), uint16(offset))
		}
		size += length
	}
	return append(binary.AppendUvarint(nil, uint64(size)), body...)
}

func TestSnappyAgreesWithTheLibrary(t *testing.T) {
	const guard = "untouched by the decoder"
	accelerated := tryDecodeSnappy(nil, nil)
	for seed := range uint64(1500) {
		rng := rand.New(rand.NewPCG(seed, 5))
		src := randomSnappy(rng, 1+rng.IntN(1<<rng.IntN(14)))
		size, header := binary.Uvarint(src)
		damaged := seed%3 == 0
		if damaged {
			src[header+rng.IntN(len(src)-header)] = byte(rng.IntN(1 << rng.IntN(9)))
		}
		want, err := s2.Decode(nil, src)
		got := append(make([]byte, size), guard...)
		ok := tryDecodeSnappy(got[:size], src[header:])
		if ok && (err != nil || !bytes.Equal(got[:size], want)) || !damaged && ok != accelerated || string(got[size:]) != guard {
			t.Fatalf("seed %d: decoded %v, and the library says %v", seed, ok, err)
		}
	}
}

package pqwrite

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/parquet-go/parquet-go/format"
)

func checkSnappy(t *testing.T, block, want []byte) {
	t.Helper()
	if got, err := snappy.DecodeStrict(nil, block); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("%d bytes decode to %d others (error: %v)", len(want), len(got), err)
	}
}

func checkMethods(t *testing.T, src []byte, s *scratch) {
	t.Helper()
	src = slices.Clip(src)
	for m := byLanes; m < byWords+8; m++ {
		if m != byLanes || hasLanes {
			checkSnappy(t, append(binary.AppendUvarint(nil, uint64(len(src))), m.encode(src, s)...), src)
		}
	}
	block := src[:min(len(src), maxBlockBytes)]
	matches := s.search.findWordMatches(block, 3)
	want := make([]byte, 2*len(block)+2*lookAhead)
	written, consumed := emitMatchesPortable(want, block, matches, 0)
	if !bytes.Equal(appendBlock(nil, block, matches, 0), appendLiteral(want[:written], block[consumed:])) {
		t.Fatal("the portable emitter wrote other elements")
	}
}

// repetitive returns n bytes of literals and repeats, each up to the given lengths.
func (g generator) repetitive(n, literal, repeat int) []byte {
	b := []byte{0}
	for len(b) < n {
		for range g.IntN(literal + 1) {
			b = append(b, byte(g.Uint32()))
		}
		distance := min(len(b), pick(g, 1, 8, 16, 2040, 2047, 2048, 1+g.IntN(70_000)))
		for range g.IntN(repeat + 1) {
			b = append(b, b[len(b)-distance])
		}
	}
	return b[:n]
}

func TestSnappyMethods(t *testing.T) {
	g, s := newGenerator(0), new(scratch)
	sizes := []int{maxBlockBytes, maxBlockBytes + 1, 8*maxBlockBytes - 1, 8 * maxBlockBytes, 8*maxBlockBytes + 1500}
	for n := range 100 {
		sizes = append(sizes, n, 1000+n, g.IntN(50_000))
	}
	for _, n := range sizes {
		checkMethods(t, g.repetitive(n, pick(g, 1, 5, 40, 300), pick(g, 4, 14, 100)), s)
	}
	checkMethods(t, make([]byte, 8*maxBlockBytes), s)
	checkMethods(t, g.repetitive(8*maxBlockBytes, 60_000, 20), s)
	// The most matches that a block can have, and the most bytes that it can grow by.
	for _, literal := range []int{0, lookAhead + 1} {
		var b []byte
		for len(b) < 8*maxBlockBytes {
			b = append(append(b, g.repetitive(literal, 99, 0)...), bytes.Repeat([]byte{byte(g.Uint32())}, minMatch)...)
		}
		checkMethods(t, b, s)
	}
}

func TestNeighboursThatDifferInEachNumberOfBytes(t *testing.T) {
	g, words := newGenerator(0), make([]uint64, 3000)
	for i := 1; i < len(words); i++ {
		words[i] = words[i-1] ^ g.Uint64()>>g.IntN(65)
	}
	checkMethods(t, cast[byte](words)[:8*len(words)-3], new(scratch))
}

func FuzzSnappyMethods(f *testing.F) {
	f.Add(newGenerator(0).repetitive(1500, 5, 14), uint8(0))
	f.Add([]byte("abcdabcdabce"), uint8(200))
	s := new(scratch)
	f.Fuzz(func(t *testing.T, src []byte, repeats uint8) {
		checkMethods(t, bytes.Repeat(src, 1+int(repeats)), s)
	})
}

func TestCompressorFollowsTheData(t *testing.T) {
	g, s := newGenerator(0), new(scratch)
	words := func(next func() uint64) (b []byte) {
		for len(b) < maxPageBytes {
			b = binary.LittleEndian.AppendUint64(b, next())
		}
		return b
	}
	var text []byte
	for len(text) < maxPageBytes {
		text = fmt.Append(text, g.sentences(10, 40).value(0))
	}
	forText := byLibrary
	if hasLanes {
		forText = byLanes
	}
	z := compressor{codec: codec{id: format.Snappy}, words: true}
	for i, c := range []struct {
		values []byte
		want   snappyMethod
	}{
		{words(func() uint64 { return math.Float64bits(float64(g.IntN(1e6)) / 100) }), byWords},
		{text, forText},
		{words(g.Uint64), asLiteral},
	} {
		for range 3 {
			levels := g.repetitive(i*100, 5, 20)
			head, tail := z.snappy(pageContent{levels: levels, values: c.values}, s)
			checkSnappy(t, slices.Concat(head, tail), slices.Concat(levels, c.values))
		}
		if got := min(z.method, byWords); got != c.want {
			t.Errorf("case %d: chose the method %d, want %d", i, got, c.want)
		}
	}
}

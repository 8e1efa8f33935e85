package driver

import (
	"hash/crc32"
	"math/rand/v2"
	"testing"
)

func TestDigestTakesBytesInAnyOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		data := make([]byte, 1+r.IntN(5000))
		for i := range data {
			data[i] = byte(r.Uint32())
		}
		d := newDigest(int64(len(data)))
		for range r.IntN(30) {
			start := r.IntN(len(data))
			d.add(data[start:min(start+r.IntN(400), len(data))], int64(start))
		}
		for _, rest := range d.requests() {
			d.add(data[rest.start:rest.end], rest.start)
		}
		if got, want := d.sum(), digestOf(data); got != want {
			t.Fatalf("%d bytes give %x, want %x", len(data), got, want)
		}
	}
}

func digestOf(data []byte) uint64 {
	return uint64(crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)))<<32 | uint64(crc32.ChecksumIEEE(data))
}

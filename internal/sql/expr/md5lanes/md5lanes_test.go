package md5lanes

import (
	"crypto/md5"
	"math/rand/v2"
	"testing"
)

func TestSumsAreThoseOfEachMessage(t *testing.T) {
	r, data := rand.New(rand.NewPCG(1, 2)), make([]byte, 2*longest)
	for i := range data {
		data[i] = byte(r.Uint32())
	}
	var messages []string
	for size := range 300 {
		messages = append(messages, string(data[size:2*size]), string(data[:r.IntN(1<<r.IntN(14))]))
	}
	for _, count := range []int{0, 1, 2, lanes + 1, len(messages)} {
		sums := make([][md5.Size]byte, count)
		Sums(sums, messages[:count])
		for i, got := range sums {
			if want := md5.Sum([]byte(messages[i])); got != want {
				t.Fatalf("the sum of %d bytes is %x, want %x", len(messages[i]), got, want)
			}
		}
	}
}

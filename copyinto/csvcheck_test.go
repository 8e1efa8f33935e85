package copyinto_test

import (
	"testing"

	"github.com/levee/levee/copyinto"
)

func TestAPointIsInDoubtHoweverASelectListReadsIt(t *testing.T) {
	for _, list := range []string{"", "k, n", "concat(n, '!') AS k, n", "concat(n, '!') AS k, n * 2 AS n", "k, trim(n) AS n"} {
		l, _, _ := newLake(t)
		l.write("in/a.csv", "k;n\na;0.5\n")
		l.load("in", nil)
		l.write("in/b.csv", "k;n\nb;12.500\n")
		l.refuses(copyinto.Options{Select: list}, nil, "b.csv", "12.500", "locale")
		l.load("in", with(copyinto.Options{Select: "n AS k"}))
		l.has("12.500|(null)", "a|0.5")
	}
}

func TestByteaIsDecodedOrRefusedHoweverItIsLoaded(t *testing.T) {
	for _, list := range []string{"", "k, b", "k, trim(b) AS b", "upper(k) AS k, coalesce(b, '') AS b"} {
		l, _, _ := newLake(t)
		l.create("k string, b binary", nil)
		l.write("in/a.csv", "k,b\nA,\\x01ff\n")
		l.refuses(copyinto.Options{Select: list}, nil, "a.csv", `x01ff`, "binaryFormat")
		l.load("in", with(copyinto.Options{Select: list}), "binaryFormat=hex")
		l.has("A|Af8=")
	}
}

package dv

import (
	"encoding/hex"
	"testing"
)

func TestZ85(t *testing.T) {
	for text, want := range map[string]string{
		"HelloWorld": "864fd26fb559f75b", "%nSc0": "ffffffff",
		"Hello##093": "864fd26f0300", "###30": "ff", "#0001": "000001",
		"%nSc1": "", "###31": "", "####0": "", "#####": "", "##093Hello": "", "Hell": "", "Hel~o": "",
	} {
		got, err := decodeZ85(text)
		if hex.EncodeToString(got) != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %x and %v, want %q", text, got, err, want)
		}
	}
}

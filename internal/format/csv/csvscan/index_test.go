package csvscan

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var rfc4180 = Syntax{Separator: ",", Quote: '"', Escape: '"'}

var syntaxes = []Syntax{
	rfc4180,
	{Separator: ","},
	{Separator: "\x00", Quote: '"'},
	{Separator: " ", Quote: '\'', IndentedQuotes: true},
	{Separator: ",", Quote: '"', Escape: '\\', Comment: '#'},
	{Separator: ",,", Quote: '"', IndentedQuotes: true},
}

// reference is the grammar as a plain state machine. It also returns the ends
// of the fields that have a doubled quote.
func reference(data []byte, s Syntax) (x Index, doubled []uint32) {
	const (
		recordStart = iota
		fieldStart
		bare
		quoted
		escaped
		closed
		comment
	)
	x.ASCII = !slices.ContainsFunc(data, func(c byte) bool { return c > 127 })
	state, sawDoubled, skip := recordStart, false, 0
	for i, c := range data {
		if c == '\n' && i > 0 && data[i-1] == '\r' {
			continue
		}
		lineEnd, quote := c == '\r' || c == '\n', c == s.Quote && c != 0
		if lineEnd {
			x.Lines++
		}
		switch {
		case skip > 0:
			skip--
		case state == escaped:
			state = quoted
		case state == quoted && quote:
			state = closed
		case state == quoted && c == s.Escape && c != 0:
			state = escaped
		case state == quoted, state == comment && !lineEnd:
		case lineEnd || bytes.HasPrefix(data[i:], []byte(s.Separator)):
			x.FieldEnds = append(x.FieldEnds, uint32(i))
			if sawDoubled {
				doubled = append(doubled, uint32(i))
			}
			state, sawDoubled, skip = fieldStart, false, len(s.Separator)-1
			if lineEnd {
				x.RecordEnds = append(x.RecordEnds, uint32(i))
				state, skip = recordStart, 0
			}
		case state == closed && quote:
			state, sawDoubled = quoted, true
		case state == closed:
			x.AfterQuote = append(x.AfterQuote, uint32(i))
			state = bare
		case state == bare:
		case state == recordStart && c == s.Comment && c != 0:
			state = comment
		case quote:
			state = quoted
		case s.IndentedQuotes && (c == ' ' || c == '\t'):
			state = fieldStart
		default:
			state = bare
		}
	}
	x.InQuotes = state == quoted || state == escaped
	return x, doubled
}

// checkScan holds Scan, with every kernel, and the byte scanner to the reference.
func checkScan(t *testing.T, x *Index, data []byte, s Syntax) {
	t.Helper()
	want, wantDoubled := reference(data, s)
	compare := func(name string, got *Index) {
		if !slices.Equal(got.FieldEnds, want.FieldEnds) || !slices.Equal(got.RecordEnds, want.RecordEnds) ||
			!slices.Equal(got.AfterQuote, want.AfterQuote) ||
			got.Lines != want.Lines || got.InQuotes != want.InQuotes || got.ASCII != want.ASCII {
			t.Fatalf("%s of %q in %+v:\n got %v\nwant %v", name, data, s, *got, want)
		}
	}
	eachKernel(func(name string) {
		x.Scan(data, s)
		compare(name, x)
		if x.Quoting == Irregular {
			return
		}
		if len(x.AfterQuote) > 0 || x.Quoting == Unquoted && s.Quote != 0 && bytes.IndexByte(data, s.Quote) >= 0 {
			t.Fatalf("%s of %q: quoting %d", name, data, x.Quoting)
		}
		doubled := slices.DeleteFunc(slices.Clone(x.FieldEnds), func(end uint32) bool { return !x.Doubled(end) })
		if !slices.Equal(doubled, wantDoubled) {
			t.Fatalf("%s of %q: doubled quotes at %v, want %v", name, data, doubled, wantDoubled)
		}
	})
	var byBytes Index
	byBytes.scanBytes(data, s)
	compare("byte scan", &byBytes)
}

// Every short string of meaningful bytes is moved across the end of a word, and
// the shorter ones across the end of a strip, both inside and outside quotes.
func TestScanAcrossBoundaries(t *testing.T) {
	var x Index
	var extend func(pattern string)
	extend = func(pattern string) {
		for _, boundary := range []int{wordBytes, stripBytes} {
			if boundary == stripBytes && len(pattern) > 3 {
				break
			}
			for cut := 0; cut <= len(pattern); cut++ {
				for _, first := range []string{"a", `"`} {
					text := first + strings.Repeat("a", boundary-cut-1) + pattern
					checkScan(t, &x, []byte(text), rfc4180)
					checkScan(t, &x, []byte(text+"\n"), rfc4180)
				}
			}
		}
		if len(pattern) < 5 {
			for _, c := range "a,\"\r\n" {
				extend(pattern + string(c))
			}
		}
	}
	extend("")
}

func TestScanRandomText(t *testing.T) {
	vocabularies := [][]string{
		{"a", ",", `"`, "\r", "\n", " ", "\\", "#", "'", "\x00", "é", "\xff"},
		{"abc,", ",", "\n", "\r\n", `"x, y",`, `"",`, `"say ""hi""",`, "\"a\r\nb\"\n", `27" screen,`},
		{",", ",,,,,,,,,,,,,,,,", "\n"},
		{strings.Repeat("long ", 900), `,"`, `""`, "\"\n"},
	}
	rng := rand.New(rand.NewPCG(1, 2))
	var x Index
	for round := range 2400 {
		words := vocabularies[round%len(vocabularies)]
		size := rng.IntN(4 * wordBytes)
		if round%11 == 0 {
			size = rng.IntN(4 * stripBytes)
		}
		var data []byte
		for len(data) < size {
			data = append(data, words[rng.IntN(len(words))]...)
		}
		checkScan(t, &x, data[:size], rfc4180)
		checkScan(t, &x, data[:size], syntaxes[rng.IntN(len(syntaxes))])
	}
}

func TestScanFindsEveryNonASCIIByte(t *testing.T) {
	var x Index
	for i := range 3*wordBytes - 1 {
		data := bytes.Repeat([]byte{'a'}, 3*wordBytes-1)
		data[i] = ',' | 0x80
		checkScan(t, &x, data, rfc4180)
	}
}

func checkUndouble(t *testing.T, value []byte) {
	t.Helper()
	doubled := bytes.ReplaceAll(value, []byte(`"`), []byte(`""`))
	n := len(doubled)
	for _, after := range []string{`"`, "a"} {
		text := append(doubled[:n:n], strings.Repeat(after, Slack)...)[:n]
		eachKernel(func(name string) {
			dst := make([]byte, n+2*Slack)
			got := dst[:Undouble(dst[:n+Slack], text, '"')]
			if !bytes.Equal(got, value) || !bytes.Equal(dst[n+Slack:], make([]byte, Slack)) {
				t.Fatalf("%s: Undouble(%q) wrote %q, of length %d", name, text, dst, len(got))
			}
		})
	}
}

func TestUndouble(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		value, rarity := make([]byte, rng.IntN(140)), 1+rng.IntN(50)
		for i := range value {
			value[i] = byte('"' + rng.IntN(rarity))
		}
		checkUndouble(t, value)
	}
}

func FuzzScan(f *testing.F) {
	f.Add([]byte("a,\"b\"\"\r\nc\",5\" nail\r\n\"x\"y,#\n# \"\n\"\\\"\""), uint8(0), uint8(60))
	f.Fuzz(func(t *testing.T, text []byte, syntax, indent uint8) {
		data := append(bytes.Repeat([]byte{'\n'}, int(indent)), text...)
		checkScan(t, new(Index), data, syntaxes[int(syntax)%len(syntaxes)])
		checkUndouble(t, text)
	})
}

func BenchmarkScan(b *testing.B) {
	for _, shape := range []struct{ name, row string }{
		{"bare", "1234567,2024-01-31 09:00:00,alpha,12.5,true,77\n"},
		{"quoted", `1234567,"Some text, with a ""quoted"" word and more of it",77` + "\n"},
		{"stray quotes", `1234567,27" screen,alpha,12.5,true,77` + "\n"},
	} {
		data := []byte(strings.Repeat(shape.row, 256<<10/len(shape.row)))
		eachKernel(func(kernel string) {
			b.Run(shape.name+"/"+kernel, func(b *testing.B) {
				var x Index
				b.SetBytes(int64(len(data)))
				for b.Loop() {
					x.Scan(data, rfc4180)
				}
			})
		})
	}
}

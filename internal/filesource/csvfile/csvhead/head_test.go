package csvhead

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/levee/levee/internal/format/csv/csvread"
)

var rfc4180 = csvread.Dialect{Quote: '"', Escape: '"'}

// The line ends of the skipped line and of the header fall on each side of the first read's end.
func TestRowsStartAfterTheHeaderWhereverTheWindowEnds(t *testing.T) {
	const rows = "1;2\r\n3;4\r\n"
	for pad := headBytes - 12; pad < headBytes+3; pad++ {
		top := strings.Repeat("x", pad) + "\r\na;b\r\n"
		h, rest, err := Read(iotest.HalfReader(strings.NewReader(top+rows)), Options{Dialect: rfc4180, Header: Present, SkipRows: 1}, nil)
		if err != nil {
			t.Fatal(err)
		}
		got, _ := io.ReadAll(rest)
		if string(got) != rows || h.Offset != int64(len(top)) || h.Lines != 2 || h.Dialect.Separator != ";" {
			t.Fatalf("pad %d: layout %+v, then %q", pad, h, got)
		}
	}
}

// endless repeats one byte, and counts what was taken.
type endless struct{ read int }

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = 'x'
	}
	e.read += len(p)
	return len(p), nil
}

func TestEndlessHeaderIsRefused(t *testing.T) {
	var src endless
	_, _, err := Read(io.MultiReader(strings.NewReader("\na,\""), &src), Options{Dialect: rfc4180, Header: Present}, nil)
	if e, ok := errors.AsType[*Error](err); !ok || e.Line != 2 || !strings.Contains(e.Reason, "quote") || src.read > maxHeadBytes {
		t.Fatalf("got %v after %d bytes", err, src.read)
	}
}

// FuzzRead checks that Read loses no byte, and gives no column two fields.
func FuzzRead(f *testing.F) {
	for _, text := range []string{"a,b\n1,2\n", "\uFEFFsep=;\r\nB;a;\r\n1;2;\r\n", "title,,\n\na|b\n1|\"2\n\"\n3|4", ",\n,\n", "\"a"} {
		f.Add(text, uint8(len(text)))
	}
	f.Fuzz(func(t *testing.T, text string, knobs uint8) {
		var columns []string
		if knobs&1 == 0 {
			columns = []string{"a", "b"}
		}
		h, rest, err := Read(strings.NewReader(text), Options{Dialect: rfc4180, Header: Header(knobs >> 1 & 3 % 3), SkipRows: int(knobs >> 6)}, columns)
		if _, refused := errors.AsType[*Error](err); refused {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		if got, _ := io.ReadAll(rest); string(got) != text[h.Offset:] {
			t.Fatalf("the rows from %d on are %q", h.Offset, got)
		}
		taken := map[int]bool{}
		for _, target := range h.Targets {
			if taken[target] || target >= max(len(columns), len(h.Names)) {
				t.Fatalf("targets = %v", h.Targets)
			}
			taken[target] = true
		}
	})
}

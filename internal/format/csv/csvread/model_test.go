package csvread

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/levee/levee/internal/format/textrows"
)

// modelRecord is a record as parsed by the model, a slow reader that is simple
// enough to check by eye.
type modelRecord struct {
	raw       string
	end       int
	fields    []modelField
	isComment bool
	unclosed  int // where the quote opens, or -1
}

type modelField struct {
	raw, value         string
	quoted, afterQuote bool
}

func countLines(text string) int64 {
	return int64(strings.Count(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n"))
}

// modelQuoted parses the text after an opening quote.
func modelQuoted(text string, d Dialect) (value, rest string, closed bool) {
	quote, escape := string(d.Quote), string(d.Escape)
	for text != "" {
		switch pair := text[:min(2, len(text))]; {
		case pair == quote+quote || pair == escape+quote || pair == escape+escape:
			value, text = value+pair[1:], text[2:]
		case text[0] == d.Quote:
			return value, text[1:], true
		default:
			value, text = value+text[:1], text[1:]
		}
	}
	return "", "", false
}

func modelParse(text string, start int, d Dialect) modelRecord {
	rest := text[start:]
	rec := modelRecord{unclosed: -1, isComment: d.Comment != 0 && rest[0] == d.Comment}
	atSeparator := func() bool { return !rec.isComment && strings.HasPrefix(rest, d.Separator) }
	for {
		var f modelField
		from := rest
		for d.TrimLeading && rest != "" && isSpace(rest[0]) && !atSeparator() {
			rest = rest[1:]
		}
		if d.Quote != 0 && strings.HasPrefix(rest, string(d.Quote)) {
			if f.value, rest, f.quoted = modelQuoted(rest[1:], d); !f.quoted {
				rec.unclosed, rec.end = len(text)-len(from), len(text)
				return rec
			}
		}
		bare := ""
		for rest != "" && rest[0] != '\r' && rest[0] != '\n' && !atSeparator() {
			bare, rest = bare+rest[:1], rest[1:]
		}
		if f.quoted {
			f.afterQuote = strings.Trim(bare, " \t") != ""
		} else if f.value = bare; d.TrimTrailing {
			f.value = strings.TrimRight(bare, " \t")
		}
		f.raw = strings.Trim(from[:len(from)-len(rest)], " \t")
		rec.fields = append(rec.fields, f)
		if !atSeparator() {
			break
		}
		rest = rest[len(d.Separator):]
	}
	rec.raw = text[start : len(text)-len(rest)]
	rec.end = len(text) - len(strings.TrimPrefix(strings.TrimPrefix(rest, "\r"), "\n"))
	return rec
}

func (r modelRecord) hasContent() bool {
	return r.unclosed >= 0 || !r.isComment && slices.ContainsFunc(r.fields, func(f modelField) bool { return f.raw != "" })
}

// row returns the record's values for a schema of nullable strings, and its fault.
func (r modelRecord) row(cfg Config) (row string, badField int, bad bool) {
	values := slices.Repeat([]string{"∅"}, len(cfg.Targets))
	bad = len(r.fields) < len(values)
	for i, f := range r.fields {
		if f.quoted && f.value == "" {
			f.value = cfg.EmptyValue
		}
		if i >= len(values) {
			bad = bad || f.raw != "" && (cfg.Quote == 0 || f.raw != `""`)
		} else if !f.afterQuote && f.value != cfg.NullValue && (f.quoted || f.value != "") {
			values[i] = f.value
		}
	}
	badField = slices.IndexFunc(r.fields, func(f modelField) bool { return f.afterQuote })
	return strings.Join(values, "|"), badField, bad || badField >= 0
}

// model returns what reading text should give, and where each record ends. If
// the read should fail, it returns only the line.
func model(text string, cfg Config) (want outcome, ends []int, failedLine int64) {
	d, _ := cfg.resolve()
	var records []modelRecord
	for at := 0; at < len(text); at = ends[len(ends)-1] {
		records = append(records, modelParse(text, at, d))
		ends = append(ends, records[len(records)-1].end)
	}
	p, start := &want.Progress, 0
	for i, rec := range records {
		row, badField, bad := rec.row(cfg)
		line := p.Lines + 1
		switch {
		case rec.unclosed >= 0:
			return outcome{}, nil, countLines(text[:rec.unclosed]) + 1
		case rec.isComment:
		case !rec.hasContent() && len(rec.fields) == 1:
			p.BlankLines++
		case !slices.ContainsFunc(records[i:], modelRecord.hasContent):
			p.BareSeparatorRows++
		case !utf8.ValidString(rec.raw) || bad && cfg.Mode == textrows.FailFast:
			return outcome{}, nil, line
		case bad && cfg.Mode == textrows.DropMalformed:
			want.Bad = append(want.Bad, place(line, badField))
			p.Dropped++
		case bad:
			want.Bad = append(want.Bad, place(line, badField))
			p.Nulled++
			fallthrough
		default:
			want.Rows = append(want.Rows, row)
			p.Rows++
		}
		p.Lines += countLines(text[start:start+len(rec.raw)]) + 1
		start = rec.end
	}
	p.Bytes = int64(len(text))
	return want, ends, 0
}

// modelConfig makes a configuration from the bits of a number.
func modelConfig(choice uint32) Config {
	pick := func(n uint32) int {
		defer func() { choice /= n }()
		return int(choice % n)
	}
	cfg := config("sss"[pick(3):])
	cfg.Mode = textrows.Mode(pick(3))
	cfg.NullValue, cfg.EmptyValue = []string{"", "a"}[pick(2)], []string{"", "", "a", "none"}[pick(4)]
	cfg.Dialect = []Dialect{
		rfc4180, rfc4180, rfc4180, {},
		{Quote: '"', Escape: '\\', Comment: '#'},
		{Quote: '"', Separator: ",,"},
		{Quote: '"', TrimTrailing: true},
		{Quote: '"', Separator: "\t", TrimLeading: true},
	}[pick(8)]
	return cfg
}

// checkAgainstModel reads text whole, then cut in two at each of the cuts.
func checkAgainstModel(t *testing.T, text string, cfg Config, blockBytes int, cuts ...int) {
	t.Helper()
	want, ends, failedLine := model(text, cfg)
	var r Reader
	got := read(t, &r, strings.NewReader(text), -1, cfg, blockBytes)
	if failedLine > 0 {
		if bad := new(RecordError); !errors.As(got.Err, &bad) || bad.Line != failedLine {
			t.Fatalf("%q in %+v: got %v, want an error on line %d", text, cfg, got.Err, failedLine)
		}
		return
	}
	if got.Err != nil || got.Progress != want.Progress || !slices.Equal(got.Rows, want.Rows) || !slices.Equal(got.Bad, want.Bad) {
		t.Fatalf("%q in blocks of %d, %+v:\n%s", text, blockBytes, cfg, cmp.Diff(want, got))
	}
	for _, cut := range cuts {
		// A false boundary shows as a range that ends at the next true one.
		next, _ := slices.BinarySearch(ends, cut)
		head := read(t, &r, strings.NewReader(text), int64(cut), cfg, blockBytes)
		if head.Err != nil || head.Progress.Bytes != int64(ends[next]) {
			t.Fatalf("%q cut at %d: %+v, want it to end at %d", text, cut, head, ends[next])
		}
		tail := read(t, &r, strings.NewReader(text[ends[next]:]), -1, cfg, blockBytes)
		h, l := head.Progress, tail.Progress
		sum := textrows.Progress{
			Bytes: h.Bytes + l.Bytes, Lines: h.Lines + l.Lines, Rows: h.Rows + l.Rows, Dropped: h.Dropped + l.Dropped, Nulled: h.Nulled + l.Nulled, Rescued: h.Rescued + l.Rescued,
			BareSeparatorRows: h.BareSeparatorRows + l.BareSeparatorRows, BlankLines: h.BlankLines + l.BlankLines, Omitted: h.Omitted + l.Omitted,
		}
		if rows := slices.Concat(head.Rows, tail.Rows); tail.Err != nil || sum != want.Progress || !slices.Equal(rows, want.Rows) {
			t.Fatalf("%q cut at %d: %+v and %+v, want %+v", text, cut, head, tail, want)
		}
	}
}

func randomText(rng *rand.Rand, words []string, count int) string {
	var b strings.Builder
	for range count {
		b.WriteString(words[rng.IntN(len(words))])
	}
	return b.String()
}

func TestReaderMatchesModel(t *testing.T) {
	vocabularies := [][]string{
		{"a", "b", ",", ",", `"`, `"`, "\r", "\n", "\n", " ", "\t", "\\", "#", "é"},
		{"a,b\n", "a,b,c\r\n", `"x,""y""",`, "\"\r\n\"\r", `"",`, ",", ",\n", "\n", "5\" nail,", "a\n"},
		{",\n", ",,\r\n", ",\r", "\n", " \n", "#\n", "a,b\n"},
		{"é,é\n", "é,é\n", "é,é\n", "é,é\n", "é,é\n", "é,é\n", "#\xff\n"},
	}
	rng := rand.New(rand.NewPCG(5, 6))
	for round := range 4000 {
		text := randomText(rng, vocabularies[round%len(vocabularies)], rng.IntN(40))
		var cuts []int
		for range min(len(text), 3) {
			cuts = append(cuts, 1+rng.IntN(len(text)))
		}
		checkAgainstModel(t, text, modelConfig(rng.Uint32()), 1+rng.IntN(1+len(text)), cuts...)
	}
}

func TestLargeFilesMatchModel(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	words := []string{"plain,text\n", "\"a \"\"b\"\"\r\nc\",\"" + strings.Repeat("é", 40) + "\"\r\n", ",\n", "\n", "5\" nail,\r", "short\n"}
	text := randomText(rng, words, 40_000)
	for _, mode := range []textrows.Mode{textrows.Permissive, textrows.DropMalformed} {
		cfg := config("ss")
		cfg.Mode = mode
		checkAgainstModel(t, text, cfg, 0, minBlockBytes, 1+rng.IntN(len(text)))
	}
}

func FuzzReader(f *testing.F) {
	f.Add("a,\"b\"\"\r\nc\"\r\n5\" nail,\n\n\"x\"y,#\n,\n", uint32(4), uint8(7), uint16(9))
	f.Fuzz(func(t *testing.T, text string, choice uint32, blockBytes uint8, cut uint16) {
		if text == "" || len(text) > 2000 {
			t.Skip()
		}
		cfg := modelConfig(choice)
		checkAgainstModel(t, text, cfg, 1+int(blockBytes), 1+int(cut)%len(text))
		if start, ok := GuessStart([]byte(text), cfg.Dialect, len(cfg.Targets)); ok && (start < 1 || start > len(text)) {
			t.Fatalf("GuessStart(%q) = %d", text, start)
		}
		var end int64
		for rec := range Records(strings.NewReader(text), cfg.Dialect) {
			if rec.Fields != nil && (rec.Offset < end || rec.Line != countLines(text[:rec.Offset])+1) {
				t.Fatalf("Records(%q) gave %+v after offset %d", text, rec, end)
			}
			end = rec.End
		}
	})
}

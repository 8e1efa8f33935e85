package pqwrite

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// A Spool keeps row groups of one schema in a scratch file, with all that describes their
// chunks, so that each takes a few words of memory however many columns it has.
type Spool struct {
	// File must outlive the row groups.
	File interface {
		io.ReaderAt
		io.WriterAt
	}
	size   int64
	schema *fileSchema // of the first, in place of each one's own
}

// Size returns the bytes of the file.
func (s *Spool) Size() int64 { return s.size }

// Take moves a row group out of memory. If that fails it stays as it was.
func (s *Spool) Take(g *RowGroup) error {
	var notes noteWriter
	for i := range g.chunks {
		g.chunks[i].visit(&notes)
	}
	out := output{w: io.NewOffsetWriter(s.File, s.size)}
	out.begin()
	g.writePages(&out)
	out.write(notes.text)
	if err := out.end(); err != nil {
		return err
	}
	if s.schema == nil {
		s.schema = g.schema
	}
	g.release()
	g.schema, g.spooled = s.schema, io.NewSectionReader(s.File, s.size, out.offset)
	s.size += out.offset
	return nil
}

// recall reads back the chunks of a spooled row group, but for their pages.
func (g *RowGroup) recall() error {
	notes := noteReader{text: make([]byte, g.spooled.Size()-g.size)}
	if _, err := io.ReadFull(io.NewSectionReader(g.spooled, g.size, int64(len(notes.text))), notes.text); err != nil {
		return err
	}
	g.chunks = make([]chunk, len(g.schema.columns))
	for i := range g.chunks {
		g.chunks[i].visit(&notes)
	}
	if notes.damaged || len(notes.text) > 0 {
		return errors.New("a scratch file is damaged")
	}
	return nil
}

// A noteCodec writes or reads the fields that it is shown, so that one list of them serves both ways.
type noteCodec interface {
	number(*int64)
	// length is a number of things that follow, each of a byte or more.
	length(int) int
	// bytes keeps nil apart from empty.
	bytes(*[]byte)
}

func (c *chunk) visit(n noteCodec) {
	for _, count := range []*int64{&c.entries, &c.nulls, &c.uncompressed, &c.dictionaryBytes, &c.size} {
		n.number(count)
	}
	visitInt(n, &c.indexedPages)
	visitInt(n, &c.plainPages)
	visitBool(n, &c.bounds.hasNaN)
	visitValue(n, &c.bounds.min)
	visitValue(n, &c.bounds.max)
	n.bytes(&c.bounds.plainMin)
	n.bytes(&c.bounds.plainMax)
	c.index = append(c.index, make([]pageEntry, n.length(len(c.index))-len(c.index))...)
	for i := range c.index {
		p := &c.index[i]
		visitInt(n, &p.size)
		visitInt(n, &p.rows)
		visitInt(n, &p.nulls)
		visitBool(n, &p.allNull)
		n.bytes(&p.min)
		n.bytes(&p.max)
	}
}

func visitInt[T int | int32 | int64 | uint64](n noteCodec, v *T) {
	wide := int64(*v)
	n.number(&wide)
	*v = T(wide)
}

func visitBool(n noteCodec, v *bool) {
	bit := oneIf(*v)
	visitInt(n, &bit)
	*v = bit == 1
}

// visitValue takes a bound, whose type it notes first.
func visitValue(n noteCodec, v *any) {
	kinds, kind := [...]any{nil, false, int64(0), 0.0, "", decimal128.Num{}}, 0
	for reflect.TypeOf(kinds[kind]) != reflect.TypeOf(*v) {
		kind++
	}
	if visitInt(n, &kind); *v == nil && uint(kind) < uint(len(kinds)) {
		*v = kinds[kind]
	}
	switch value := (*v).(type) {
	case bool:
		visitBool(n, &value)
		*v = value
	case int64:
		n.number(&value)
		*v = value
	case float64:
		bits := math.Float64bits(value)
		visitInt(n, &bits)
		*v = math.Float64frombits(bits)
	case string:
		text := []byte(value)
		n.bytes(&text)
		*v = string(text)
	case decimal128.Num:
		high, low := value.HighBits(), value.LowBits()
		n.number(&high)
		visitInt(n, &low)
		*v = decimal128.New(high, low)
	}
}

type noteWriter struct{ text []byte }

func (w *noteWriter) number(v *int64) { w.text = binary.AppendVarint(w.text, *v) }

func (w *noteWriter) length(n int) int {
	w.text = binary.AppendVarint(w.text, int64(n))
	return n
}

func (w *noteWriter) bytes(b *[]byte) {
	if w.length(oneIf(*b != nil)) == 1 {
		w.length(len(*b))
		w.text = append(w.text, *b...)
	}
}

type noteReader struct {
	text    []byte
	damaged bool
}

func (r *noteReader) number(v *int64) {
	var size int
	*v, size = binary.Varint(r.text)
	r.text, r.damaged = r.text[max(size, 0):], r.damaged || size <= 0
}

func (r *noteReader) length(int) int {
	var n int64
	if r.number(&n); n < 0 || n > int64(len(r.text)) {
		n, r.damaged = 0, true
	}
	return int(n)
}

func (r *noteReader) bytes(b *[]byte) {
	if r.length(0) == 1 {
		n := r.length(0)
		*b, r.text = r.text[:n:n], r.text[n:]
	}
}

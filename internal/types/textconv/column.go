// Package textconv turns text into values of Delta's types and back, exactly.
//
// A [Column] converts a batch of fields in two passes. The first is a tight
// loop that reads the usual spelling of its type a word or a vector at a time,
// and lists the rows it is not sure of. The second gives those to a general
// parser, which alone decides that a value is bad, and why.
//
// The Parse functions are those general parsers with the default [Format].
// A [Guess] infers a column's type.
//
// A [Style] prints values as text or JSON, and a [Printer] as a Format describes them.
package textconv

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Padding is how many bytes must follow every span, within the length of its
// data. What they hold does not matter.
const Padding = 64

// A Span is the place of one field, data[Start:End]. It is null if Start > End.
type Span struct{ Start, End uint32 }

// Null is the span of a missing value.
var Null = Span{Start: 1}

// size is negative for a null span.
func (s Span) size() int { return int(s.End) - int(s.Start) }

// Bad is a value that could not be converted.
type Bad struct {
	Row    int
	Reason string // empty if the text is simply not of the type
}

var (
	// ErrSyntax means that the text is not of the type, and no more can be said.
	ErrSyntax = errors.New("invalid syntax")
	// ErrRange means that the type cannot hold the value.
	ErrRange = errors.New("out of range")
)

// A converter fills the value buffer of one fixed-width type.
type converter interface {
	// fast converts the rows that it can, stores the numbers of the others in
	// missed, in any order, and returns how many those are.
	fast(data []byte, spans []Span, values []byte, missed []uint32) int
	// general converts one trimmed, non-empty text. It keeps no reference to it.
	general(text string, values []byte, row int) error
}

// A laneFunc is a converter's fast for the commonest spelling, four values at a time. It takes
// one or more such groups, and lists the missed rows in order. It misses a number that may be a code.
type laneFunc func(data []byte, spans []Span, values []byte, missed []uint32) int

// A Column converts batches of text to one type. It is not safe for concurrent use.
type Column struct {
	typ  arrow.DataType
	conv converter // nil for string and binary
	bits int       // the width of one value

	lanes    laneFunc // may be nil
	resting  int      // how many batches go without it, after one that it did not suit
	inferred bool

	binary       BinaryFormat // of a binary column
	decoded      []byte
	decodedSpans []Span

	validity, values, offsets []byte
	missed                    []uint32
	nulls                     int
	bad                       []Bad
}

// NewColumn returns a converter to t. It fails if t is not the Arrow form of a
// primitive Delta type or f is not valid.
func NewColumn(t arrow.DataType, f Format) (*Column, error) {
	r, err := f.compile()
	if err != nil {
		return nil, err
	}
	c := &Column{typ: t, inferred: f.Inferred}
	switch t.ID() {
	case arrow.STRING:
		return c, nil
	case arrow.BINARY:
		c.binary = f.Binary
		return c, nil
	case arrow.NULL:
		c.conv = voids{}
		return c, nil
	}
	if c.conv = newConverter(t, r); c.conv == nil {
		return nil, fmt.Errorf("text cannot be converted to %s", t)
	}
	c.bits, c.lanes = t.(arrow.FixedWidthDataType).BitWidth(), newLanes(c.conv)
	return c, nil
}

// ValueBytes is the most that a value takes in an array of its type, without any text or parts.
func ValueBytes(t arrow.DataType) int {
	if fixed, ok := t.(arrow.FixedWidthDataType); ok {
		return fixed.Bytes() + 1
	}
	return arrow.Int32SizeBytes + 1
}

func newConverter(t arrow.DataType, r *rules) converter {
	switch t := t.(type) {
	case *arrow.BooleanType:
		return booleans{r}
	case *arrow.Int8Type:
		return integers[int8]{r}
	case *arrow.Int16Type:
		return integers[int16]{r}
	case *arrow.Int32Type:
		return integers[int32]{r}
	case *arrow.Int64Type:
		return integers[int64]{r}
	case *arrow.Float32Type:
		return floats[float32]{r}
	case *arrow.Float64Type:
		return floats[float64]{r}
	case *arrow.Decimal128Type:
		if validDecimal(t.Precision, t.Scale) {
			return decimals{r, int(t.Precision), int(t.Scale)}
		}
	case *arrow.Date32Type:
		return dates{r}
	case *arrow.TimestampType:
		if t.Unit == arrow.Microsecond {
			if t.TimeZone == "" {
				r.zone = zone{}
			}
			return timestamps{r, t.TimeZone != ""}
		}
	}
	return nil
}

// Convert converts one value per span. Bad values are null in the array and
// listed in order of row. An empty or all-space span is null, except as string
// or binary. Both results are valid until the next call; neither refers to data.
func (c *Column) Convert(data []byte, spans []Span) (arrow.Array, []Bad) {
	c.nulls, c.bad = 0, c.bad[:0]
	buffers := make([]*memory.Buffer, 1, 3)
	if c.binary != BinaryText {
		data, spans = c.decodeBinary(data, spans)
	}
	if c.conv == nil {
		c.copyText(data, spans)
		buffers = append(buffers, memory.NewBufferBytes(c.offsets))
	} else {
		c.convertFixed(data, spans)
	}
	buffers = append(buffers, memory.NewBufferBytes(c.values))
	if c.nulls > 0 {
		buffers[0] = memory.NewBufferBytes(c.validity)
	}
	if c.typ.ID() == arrow.NULL {
		buffers = []*memory.Buffer{nil}
	}
	result := array.MakeFromData(array.NewData(c.typ, len(spans), buffers, nil, c.nulls, 0))
	if len(c.bad) == 0 {
		return result, nil
	}
	slices.SortFunc(c.bad, func(a, b Bad) int { return a.Row - b.Row })
	return result, c.bad
}

func (c *Column) convertFixed(data []byte, spans []Span) {
	c.values = resize(c.values, (len(spans)*c.bits+7)/8)
	left, inLanes := c.firstPass(data, spans, c.values)
	width := c.bits / 8
	for _, missed := range left {
		row := int(missed)
		if s := spans[row]; s.Start >= s.End || !c.convertOne(data[s.Start:s.End], row) {
			clear(c.values[row*width : (row+1)*width])
			c.setNull(row, len(spans))
		}
	}
	if c.inferred {
		c.refuseAltered(data, spans, inLanes)
	}
}

// firstPass returns the rows that it has missed.
func (c *Column) firstPass(data []byte, spans []Span, values []byte) (left []uint32, inLanes bool) {
	c.missed = resize(c.missed, len(spans)+1)
	if left, inLanes = c.convertInLanes(data, spans, values); !inLanes {
		left = c.missed[:c.conv.fast(data, spans, values, c.missed[:len(spans)])]
	}
	return left, inLanes
}

// convertInLanes is the first pass, and returns the missed rows, unless too many values are spelled otherwise.
func (c *Column) convertInLanes(data []byte, spans []Span, values []byte) (left []uint32, ok bool) {
	const restBatches = 16
	grouped := len(spans) &^ 3
	if c.resting = max(c.resting-1, 0); c.lanes == nil || c.resting > 0 || grouped == 0 || len(data) < Padding {
		return nil, false
	}
	missed, others := c.missed[:c.lanes(data, spans[:grouped], values, c.missed)], 0
	for _, row := range missed {
		others += bit(spans[row].size() > 0)
	}
	if others > len(spans)/8 {
		c.resting = restBatches
		return nil, false
	}
	for row := grouped; row < len(spans); row++ {
		missed = append(missed, uint32(row))
	}
	return slices.DeleteFunc(missed, func(row uint32) bool {
		s := spans[row]
		return s.size() > 0 && (!c.inferred || startsPlainly(data[s.Start:])) &&
			c.conv.fast(data, spans[row:row+1], values[int(row)*c.bits/8:], c.missed[len(spans):]) == 0
	}), true
}

// convertOne reports whether the field gave a value.
func (c *Column) convertOne(field []byte, row int) bool {
	text := trim(view(field))
	if text == "" {
		return false
	}
	err := c.conv.general(text, c.values, row)
	switch {
	case err == nil:
		return true
	case errors.Is(err, ErrSyntax):
		c.bad = append(c.bad, Bad{Row: row})
	default:
		c.bad = append(c.bad, Bad{Row: row, Reason: err.Error()})
	}
	return false
}

func (c *Column) setNull(row, rows int) {
	if c.nulls == 0 {
		c.validity = resize(c.validity, (rows+7)/8)
		memory.Set(c.validity, 0xff)
	}
	c.nulls++
	bitutil.ClearBit(c.validity, row)
}

// voids takes only nulls.
type voids struct{}

func (voids) fast(_ []byte, _ []Span, _ []byte, missed []uint32) int { return missAll(missed) }

func (voids) general(string, []byte, int) error {
	return errors.New("the column has had only nulls; to give it a type, set mergeSchema")
}

// missAll is the first pass when a format rules out the fast path.
func missAll(missed []uint32) int {
	for i := range missed {
		missed[i] = uint32(i)
	}
	return len(missed)
}

// resize returns n elements of any content, in the memory of s if they fit.
func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// view returns b as a string without copying it. The string must not be kept.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

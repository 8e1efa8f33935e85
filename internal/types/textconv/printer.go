package textconv

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
)

// A Printer is the inverse of a [Column] of the same [Format]. Where the format
// says nothing it prints as [Output] does. It is not safe for concurrent use.
type Printer struct {
	format Format
	// The rules for timestamp_ntz have no zone.
	zoned, local *rules
}

// NewPrinter fails if f is not valid.
func NewPrinter(f Format) (*Printer, error) {
	zoned, err := f.compile()
	if err != nil {
		return nil, err
	}
	local := *zoned
	local.zone = zone{}
	return &Printer{f, zoned, &local}, nil
}

// Append appends a row of a, which is of a primitive type and not null. It
// refuses a value that the format cannot tell from another.
func (p *Printer) Append(dst []byte, a arrow.Array, row int) ([]byte, error) {
	switch a := a.(type) {
	case *array.Binary:
		return p.format.Binary.encode(dst, a.Value(row))
	case *array.Decimal128:
		return p.appendNumber(dst, a, row), nil
	case *array.Float32, *array.Float64:
		return p.appendFloat(dst, a, row)
	case *array.Date32, *array.Timestamp:
		return p.appendTime(dst, a, row)
	}
	return Output.Append(dst, a, row), nil
}

func (p *Printer) appendNumber(dst []byte, a arrow.Array, row int) []byte {
	text := Output.Append(dst, a, row)
	if i := bytes.IndexByte(text[len(dst):], '.'); i >= 0 {
		text[len(dst)+i] = p.zoned.point
	}
	return text
}

func (p *Printer) appendFloat(dst []byte, a arrow.Array, row int) (text []byte, err error) {
	f := arrays.Value(a, row).(float64)
	switch {
	case math.IsNaN(f):
		text = append(dst, cmp.Or(trim(p.format.NaN), "NaN")...)
	case math.IsInf(f, 1):
		text = append(dst, cmp.Or(trim(p.format.PositiveInf), "Inf")...)
	case math.IsInf(f, -1):
		text = append(dst, cmp.Or(trim(p.format.NegativeInf), "-Inf")...)
	default:
		text = p.appendNumber(dst, a, row)
	}
	if meant, ok := p.zoned.nonFinite(view(text[len(dst):])); ok && cmp.Compare(meant, f) != 0 {
		return nil, fmt.Errorf("%q would read back as %v; change nanValue, positiveInf or negativeInf", text[len(dst):], meant)
	}
	return text, nil
}

// appendTime parses what a pattern prints. That is the one exact test of whether the pattern
// holds a value: it may lack a field, a century or an offset, or run two numbers together.
func (p *Printer) appendTime(dst []byte, a arrow.Array, row int) ([]byte, error) {
	value := arrays.Value(a, row).(int64)
	stamp, isStamp := a.DataType().(*arrow.TimestampType)
	r, zoned := p.local, isStamp && stamp.TimeZone != ""
	t, pattern := time.Unix(value*secondsPerDay, 0).UTC(), r.datePattern
	if isStamp {
		t, pattern = time.UnixMicro(value).UTC(), r.timestampPattern
	}
	if err := CheckYear(a.DataType(), value); err != nil {
		return nil, err
	}
	if pattern == nil {
		return Output.Append(dst, a, row), nil
	}
	if zoned {
		r, t = p.zoned, t.In(cmp.Or(p.format.Zone, time.UTC))
	}
	text := appendSteps(dst, pattern.steps, t, zoned)
	var read int64
	var err error
	if printed := trim(view(text[len(dst):])); isStamp {
		read, err = r.timestamp(printed, zoned, new(moment))
	} else {
		var day int32
		day, err = r.date(printed, new(moment))
		read = int64(day)
	}
	switch t := a.DataType(); {
	case err != nil:
		return nil, fmt.Errorf("%q would not read back with %s: %w", Output.Text(t, value), pattern.option, err)
	case read != value:
		return nil, fmt.Errorf("%q would read back as %q with %s", Output.Text(t, value), Output.Text(t, read), pattern.option)
	}
	return text, nil
}

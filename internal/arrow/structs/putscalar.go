package structs

import (
	"time"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/types"
)

// scalarSink writes to a type that the shape goes with.
func (t *byteCounter) scalarSink(s *shape, to arrow.DataType, at path) sink {
	misfit := func(value any) error { return at.errorf("%v does not fit %s", value, types.TypeName(to)) }
	if codec := numberCodecs[s.goType.Kind()]; codec != nil {
		return codec.sink(to, misfit)
	}
	switch to := to.(type) {
	case *arrow.BooleanType:
		return &booleans{}
	case *arrow.Decimal128Type:
		return putDecimals(newDecimalFit(to), misfit)
	case *arrow.Date32Type:
		return putDates(at)
	case *arrow.TimestampType:
		return putTimestamps(to.TimeZone == "", at)
	}
	return &texts{shape: s, extents: extents{counter: t, at: at}}
}

// A buffer is the memory of one batch after another. Each starts with room for what the last held.
type buffer[V arrow.FixedWidthType] struct {
	values []V
	last   int
}

// extend adds zeros, and returns them.
func (b *buffer[V]) extend(count int) []V {
	held := len(b.values)
	if held+count > cap(b.values) {
		b.values = append(make([]V, 0, max(2*held, held+count, b.last+b.last/16)), b.values...)
	}
	b.values = b.values[:held+count]
	return b.values[held:]
}

func (b *buffer[V]) take() *memory.Buffer {
	taken := memory.NewBufferBytes(arrow.GetBytes(b.values))
	b.values, b.last = nil, len(b.values)
	return taken
}

// A fixed is the sink for a type whose values are all of one size.
type fixed[V arrow.FixedWidthType] struct {
	buffer[V]
	convert func(dst []V, src slots) error
}

func fixedWidth[V arrow.FixedWidthType](convert func(dst []V, src slots) error) sink {
	return &fixed[V]{convert: convert}
}

func (f *fixed[V]) put(src slots, count int) error { return f.convert(f.extend(count), src) }
func (f *fixed[V]) skip()                          { f.extend(1) }

func (f *fixed[V]) finish() ([]*memory.Buffer, []arrow.ArrayData) {
	return []*memory.Buffer{f.take()}, nil
}

type booleans struct {
	bits  buffer[byte]
	count int
}

func (b *booleans) put(src slots, count int) error {
	for i := range count {
		if b.skip(); *slot[bool](src, i) {
			bitutil.SetBit(b.bits.values, b.count-1)
		}
	}
	return nil
}

func (b *booleans) skip() {
	if b.count%8 == 0 {
		b.bits.extend(1)
	}
	b.count++
}

func (b *booleans) finish() ([]*memory.Buffer, []arrow.ArrayData) {
	b.count = 0
	return []*memory.Buffer{b.bits.take()}, nil
}

// extents are the offsets of strings, lists or maps.
type extents struct {
	offsets buffer[int32]
	end     int32
	counter *byteCounter
	at      path
}

func (e *extents) add(length int) error {
	e.offsets.extend(1)[0] = e.end
	e.end += int32(length)
	return e.counter.add(length, e.at)
}

func (e *extents) skip() { e.offsets.extend(1)[0] = e.end }

func (e *extents) take() *memory.Buffer {
	e.skip()
	e.end = 0
	return e.offsets.take()
}

// texts is the sink for strings and binaries.
type texts struct {
	extents
	shape *shape
	bytes buffer[byte]
}

func (t *texts) put(src slots, count int) error {
	for i := range count {
		var value string
		if t.shape.kind == byteArrayKind {
			value = unsafe.String(slot[byte](src, i), t.shape.goType.Size())
		} else {
			value = *slot[string](src, i) // with which a slice of bytes begins
		}
		if err := t.add(len(value)); err != nil {
			return err
		}
		copy(t.bytes.extend(len(value)), value)
	}
	return nil
}

func (t *texts) finish() ([]*memory.Buffer, []arrow.ArrayData) {
	return []*memory.Buffer{t.take(), t.bytes.take()}, nil
}

func putDecimals(fit *decimalFit, misfit func(any) error) sink {
	return fixedWidth(func(dst []decimal128.Num, src slots) error {
		for i := range dst {
			var fits bool
			if dst[i], fits = fit.rescale(*slot[Decimal](src, i)); !fits {
				return misfit(*slot[Decimal](src, i))
			}
		}
		return nil
	})
}

// The years that SQL engines agree on are 1 to 9999.
var (
	firstSecond = time.Date(1, time.January, 1, 0, 0, 0, 0, time.UTC).Unix()
	endSecond   = time.Date(10000, time.January, 1, 0, 0, 0, 0, time.UTC).Unix()
)

// secondsOf counts from 1970 to an instant, or to what its zone's clocks showed,
// and reports whether that is in those years.
func secondsOf(t *time.Time, wallClock bool) (int64, bool) {
	seconds := t.Unix()
	if wallClock && t.Location() != time.UTC {
		_, offset := t.Zone()
		seconds += int64(offset)
	}
	return seconds, firstSecond <= seconds && seconds < endSecond
}

const outsideYears = "%v is outside the years 1 to 9999"

func putDates(at path) sink {
	return fixedWidth(func(dst []arrow.Date32, src slots) error {
		for i := range dst {
			t := slot[time.Time](src, i)
			seconds, fits := secondsOf(t, true)
			if !fits {
				return at.errorf(outsideYears, *t)
			}
			if seconds%secondsPerDay != 0 || t.Nanosecond() != 0 {
				return at.errorf("%v is not midnight, and a date holds no time of day", *t)
			}
			dst[i] = arrow.Date32(seconds / secondsPerDay)
		}
		return nil
	})
}

func putTimestamps(wallClock bool, at path) sink {
	return fixedWidth(func(dst []arrow.Timestamp, src slots) error {
		for i := range dst {
			t := slot[time.Time](src, i)
			seconds, fits := secondsOf(t, wallClock)
			if !fits {
				return at.errorf(outsideYears, *t)
			}
			dst[i] = arrow.Timestamp(seconds*1e6 + int64(t.Nanosecond()/1e3))
		}
		return nil
	})
}

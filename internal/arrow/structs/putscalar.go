package structs

import (
	"fmt"
	"time"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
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
		fit := newDecimalFit(to)
		return fixedWidth(func(dst []decimal128.Num, src slots) error { return storeDecimals(dst, src, fit, misfit) })
	case *arrow.Date32Type:
		return fixedWidth(func(dst []arrow.Date32, src slots) error { return storeDates(dst, src, at.errorf) })
	case *arrow.TimestampType:
		return fixedWidth(func(dst []arrow.Timestamp, src slots) error {
			return storeTimestamps(dst, src, to.TimeZone == "", at.errorf)
		})
	}
	return &texts{shape: s, extents: extents{counter: t, at: at}}
}

// A buffer is the memory of one batch after another. Each starts with room for what the last held.
type buffer[V arrow.FixedWidthType] struct {
	values []V
	last   int
}

// extend adds room for values, and returns it. It may hold those of the last batch.
func (b *buffer[V]) extend(count int) []V {
	held := len(b.values)
	if held+count > cap(b.values) {
		b.grow(count)
	}
	b.values = b.values[:held+count]
	return b.values[held:]
}

func (b *buffer[V]) grow(count int) {
	b.values = append(make([]V, 0, max(len(b.values)+max(len(b.values), count), b.last+b.last/16)), b.values...)
}

func (b *buffer[V]) take(reuse bool) *memory.Buffer {
	taken := memory.NewBufferBytes(arrow.GetBytes(b.values))
	if b.values, b.last = b.values[:0], len(b.values); !reuse {
		b.values = nil
	}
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
func (f *fixed[V]) skip()                          { clear(f.extend(1)) }

func (f *fixed[V]) finish(reuse bool) ([]*memory.Buffer, []arrow.ArrayData) {
	return []*memory.Buffer{f.take(reuse)}, nil
}

type booleans struct {
	bits  buffer[byte]
	count int
}

func (b *booleans) put(src slots, count int) error {
	clear(b.bits.extend((b.count+count+7)/8 - len(b.bits.values)))
	bits := b.bits.values
	for i := range count {
		bit := uint(b.count + i)
		bits[bit/8] |= *slot[byte](src, i) << (bit % 8)
	}
	b.count += count
	return nil
}

func (b *booleans) skip() {
	clear(b.bits.extend((b.count+8)/8 - len(b.bits.values)))
	b.count++
}

func (b *booleans) finish(reuse bool) ([]*memory.Buffer, []arrow.ArrayData) {
	b.count = 0
	return []*memory.Buffer{b.bits.take(reuse)}, nil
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

func (e *extents) take(reuse bool) *memory.Buffer {
	e.skip()
	e.end = 0
	return e.offsets.take(reuse)
}

// texts is the sink for strings and binaries.
type texts struct {
	extents
	shape *shape
	bytes buffer[byte]
}

func (t *texts) put(src slots, count int) (err error) {
	for i := 0; i < count && err == nil; i++ {
		if t.shape.kind == byteArrayKind {
			err = t.putText(unsafe.String(slot[byte](src, i), t.shape.goType.Size()))
		} else {
			err = t.putText(*slot[string](src, i)) // with which a slice of bytes begins
		}
	}
	return err
}

func (t *texts) putText(value string) error {
	if err := t.add(len(value)); err != nil {
		return err
	}
	copy(t.bytes.extend(len(value)), value)
	return nil
}

func (t *texts) finish(reuse bool) ([]*memory.Buffer, []arrow.ArrayData) {
	return []*memory.Buffer{t.take(reuse), t.bytes.take(reuse)}, nil
}

func storeDecimals(dst []decimal128.Num, src slots, fit *decimalFit, misfit func(any) error) error {
	for i := range dst {
		d, fits := slot[Decimal](src, i), false
		if d.Scale == fit.Scale {
			dst[i], fits = d.Unscaled, fit.holds(d.Unscaled)
		} else {
			dst[i], fits = fit.rescale(*d)
		}
		if !fits {
			return misfit(*d)
		}
	}
	return nil
}

// The years that SQL engines agree on are 1 to 9999.
var (
	firstSecond = time.Date(1, time.January, 1, 0, 0, 0, 0, time.UTC).Unix()
	endSecond   = time.Date(10000, time.January, 1, 0, 0, 0, 0, time.UTC).Unix()
)

func inYears(second int64) bool { return firstSecond <= second && second < endSecond }

const outsideYears = "%v is outside the years 1 to 9999"

// zoneOffset is what takes an instant to what its zone's clocks showed, in seconds.
func zoneOffset(t *time.Time) int64 {
	_, offset := t.Zone()
	return int64(offset)
}

func storeDates(dst []arrow.Date32, src slots, errorf func(string, ...any) error) error {
	for i := range dst {
		t := slot[time.Time](src, i)
		second := t.Unix()
		if t.Location() != time.UTC {
			second += zoneOffset(t)
		}
		if !inYears(second) {
			return errorf(outsideYears, *t)
		}
		if second%secondsPerDay != 0 || t.Nanosecond() != 0 {
			return errorf("%v is not midnight, and a date holds no time of day", *t)
		}
		dst[i] = arrow.Date32(second / secondsPerDay)
	}
	return nil
}

func storeTimestamps(dst []arrow.Timestamp, src slots, wallClock bool, errorf func(string, ...any) error) error {
	for i := range dst {
		t := slot[time.Time](src, i)
		second := t.Unix()
		if wallClock && t.Location() != time.UTC {
			second += zoneOffset(t)
		}
		if !inYears(second) {
			return errorf(outsideYears, *t)
		}
		dst[i] = arrow.Timestamp(second*1e6 + int64(uint32(t.Nanosecond())/1e3))
	}
	return nil
}

// DateOf converts one time as a field's would be.
func DateOf(t time.Time) (arrow.Date32, error) {
	var day [1]arrow.Date32
	err := storeDates(day[:], slotsOf([]time.Time{t}), fmt.Errorf)
	return day[0], err
}

// TimestampOf converts one time as a field's would be.
func TimestampOf(t time.Time, wallClock bool) (arrow.Timestamp, error) {
	var micros [1]arrow.Timestamp
	err := storeTimestamps(micros[:], slotsOf([]time.Time{t}), wallClock, fmt.Errorf)
	return micros[0], err
}

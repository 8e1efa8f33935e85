package structs

import (
	"math"
	"reflect"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/levee/levee/internal/types"
)

// putScalar writes to a builder whose type the shape goes with.
func (t *byteCounter) putScalar(s *shape, builder array.Builder, at path) putter {
	misfit := func(value any) error { return at.errorf("%v does not fit %s", value, types.TypeName(builder.Type())) }
	switch b := builder.(type) {
	case *array.BooleanBuilder:
		return func(src reflect.Value) error { b.Append(src.Bool()); return nil }
	case *array.Int8Builder:
		return putInteger(s, b.Append, misfit)
	case *array.Int16Builder:
		return putInteger(s, b.Append, misfit)
	case *array.Int32Builder:
		return putInteger(s, b.Append, misfit)
	case *array.Int64Builder:
		return putInteger(s, b.Append, misfit)
	case *array.Float32Builder:
		return putFloat(b.Append, misfit)
	case *array.Float64Builder:
		return putFloat(b.Append, misfit)
	case *array.Decimal128Builder:
		return putDecimal(s, b, misfit)
	case *array.StringBuilder:
		return t.putText(s, b.BinaryBuilder, at)
	case *array.BinaryBuilder:
		return t.putText(s, b, at)
	case *array.Date32Builder:
		return putDate(b, at)
	}
	return putTimestamp(builder.(*array.TimestampBuilder), at)
}

func putInteger[N arrow.IntType](s *shape, add func(N), misfit func(any) error) putter {
	if s.kind == uintKind {
		return func(src reflect.Value) error {
			n := src.Uint()
			if N(n) < 0 || uint64(N(n)) != n {
				return misfit(n)
			}
			add(N(n))
			return nil
		}
	}
	return func(src reflect.Value) error {
		n := src.Int()
		if int64(N(n)) != n {
			return misfit(n)
		}
		add(N(n))
		return nil
	}
}

func putFloat[F float32 | float64](add func(F), misfit func(any) error) putter {
	return func(src reflect.Value) error {
		f := src.Float()
		if float64(F(f)) != f && !math.IsNaN(f) {
			return misfit(f)
		}
		add(F(f))
		return nil
	}
}

func putDecimal(s *shape, b *array.Decimal128Builder, misfit func(any) error) putter {
	to := b.Type().(*arrow.Decimal128Type)
	return func(src reflect.Value) error {
		var d Decimal
		switch s.kind {
		case intKind:
			d.Unscaled = decimal128.FromI64(src.Int())
		case uintKind:
			d.Unscaled = decimal128.FromU64(src.Uint())
		default:
			d = *decimalAt(src)
		}
		n, fits := d.rescale(to)
		if !fits {
			return misfit(d)
		}
		b.Append(n)
		return nil
	}
}

func (t *byteCounter) putText(s *shape, b *array.BinaryBuilder, at path) putter {
	return func(src reflect.Value) error {
		if err := t.add(src.Len(), at); err != nil {
			return err
		}
		if s.kind == stringKind {
			b.AppendString(src.String())
		} else {
			b.Append(src.Bytes())
		}
		return nil
	}
}

// The years that SQL engines agree on are 1 to 9999.
var (
	firstSecond = time.Date(1, time.January, 1, 0, 0, 0, 0, time.UTC).Unix()
	endSecond   = time.Date(10000, time.January, 1, 0, 0, 0, 0, time.UTC).Unix()
)

// secondsOf counts from 1970 to an instant, or to what its zone's clocks showed.
func secondsOf(t time.Time, wallClock bool, at path) (int64, error) {
	seconds := t.Unix()
	if wallClock {
		_, offset := t.Zone()
		seconds += int64(offset)
	}
	if seconds < firstSecond || seconds >= endSecond {
		return 0, at.errorf("%v is outside the years 1 to 9999", t)
	}
	return seconds, nil
}

func putDate(b *array.Date32Builder, at path) putter {
	return func(src reflect.Value) error {
		t := *timeAt(src)
		seconds, err := secondsOf(t, true, at)
		if err != nil {
			return err
		}
		if seconds%secondsPerDay != 0 || t.Nanosecond() != 0 {
			return at.errorf("%v is not midnight, and a date holds no time of day", t)
		}
		b.Append(arrow.Date32(seconds / secondsPerDay))
		return nil
	}
}

func putTimestamp(b *array.TimestampBuilder, at path) putter {
	wallClock := b.Type().(*arrow.TimestampType).TimeZone == ""
	return func(src reflect.Value) error {
		t := *timeAt(src)
		seconds, err := secondsOf(t, wallClock, at)
		if err != nil {
			return err
		}
		b.Append(arrow.Timestamp(seconds*1e6 + int64(t.Nanosecond()/1e3)))
		return nil
	}
}

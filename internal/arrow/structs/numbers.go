package structs

import (
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

type number interface {
	arrow.NumericType | int | uint
}

// A numberCodec reads and writes one of Go's kinds of number.
type numberCodec interface {
	getter(arr arrow.Array, misfit func(any) error) getter
	sink(to arrow.DataType, misfit func(any) error) sink
}

var numberCodecs = map[reflect.Kind]numberCodec{
	reflect.Int8: numbers[int8]{}, reflect.Int16: numbers[int16]{}, reflect.Int32: numbers[int32]{}, reflect.Int64: numbers[int64]{},
	reflect.Uint8: numbers[uint8]{}, reflect.Uint16: numbers[uint16]{}, reflect.Uint32: numbers[uint32]{}, reflect.Uint64: numbers[uint64]{},
	reflect.Int: numbers[int]{}, reflect.Uint: numbers[uint]{}, reflect.Float32: numbers[float32]{}, reflect.Float64: numbers[float64]{},
}

type numbers[G number] struct{}

// Exactly converts between integers or between floats, and reports whether the value is the same.
func Exactly[To, From number](n From) (To, bool) {
	converted := To(n)
	return converted, From(converted) == n && (converted < 0) == (n < 0) || n != n // NaN
}

func (numbers[G]) getter(arr arrow.Array, misfit func(any) error) getter {
	switch a := arr.(type) {
	case *array.Int8:
		return getNumbers[G](a.Values(), misfit)
	case *array.Int16:
		return getNumbers[G](a.Values(), misfit)
	case *array.Int32:
		return getNumbers[G](a.Values(), misfit)
	case *array.Int64:
		return getNumbers[G](a.Values(), misfit)
	case *array.Float32:
		return getNumbers[G](a.Values(), misfit)
	case *array.Float64:
		return getNumbers[G](a.Values(), misfit)
	}
	values := arr.(*array.Decimal128).Values()
	return func(dst slots, first int, rows []int32) error {
		for _, row := range rows {
			n := values[first+int(row)]
			if *slot[G](dst, int(row)) = G(n.LowBits()); wide(G(n.LowBits())) != n {
				return misfit(Decimal{Unscaled: n})
			}
		}
		return nil
	}
}

func getNumbers[G, N number](values []N, misfit func(any) error) getter {
	return func(dst slots, first int, rows []int32) error {
		return loadNumbers[G](dst, values[first:], rows, misfit)
	}
}

func loadNumbers[G, N number](dst slots, values []N, rows []int32, misfit func(any) error) error {
	if identical[G, N]() {
		for _, row := range rows {
			*slot[N](dst, int(row)) = values[row]
		}
		return nil
	}
	for _, row := range rows {
		n, fits := Exactly[G](values[row])
		if !fits {
			return misfit(values[row])
		}
		*slot[G](dst, int(row)) = n
	}
	return nil
}

func identical[A, B any]() bool {
	_, same := any((*A)(nil)).(*B)
	return same
}

func wide[G number](integer G) decimal128.Num {
	if integer < 0 {
		return decimal128.FromI64(int64(integer))
	}
	return decimal128.FromU64(uint64(integer))
}

func (numbers[G]) sink(to arrow.DataType, misfit func(any) error) sink {
	switch to.ID() {
	case arrow.INT8:
		return putNumbers[G, int8](misfit)
	case arrow.INT16:
		return putNumbers[G, int16](misfit)
	case arrow.INT32:
		return putNumbers[G, int32](misfit)
	case arrow.INT64:
		return putNumbers[G, int64](misfit)
	case arrow.FLOAT32:
		return putNumbers[G, float32](misfit)
	case arrow.FLOAT64:
		return putNumbers[G, float64](misfit)
	}
	fit := newDecimalFit(to)
	return fixedWidth(func(dst []decimal128.Num, src slots) error {
		for i := range dst {
			if dst[i] = wide(*slot[G](src, i)); !fit.holds(dst[i]) {
				return misfit(*slot[G](src, i))
			}
		}
		return nil
	})
}

func putNumbers[G number, N arrow.NumericType](misfit func(any) error) sink {
	return fixedWidth(func(dst []N, src slots) error { return storeNumbers[G](dst, src, misfit) })
}

func storeNumbers[G, N number](dst []N, src slots, misfit func(any) error) error {
	if identical[G, N]() {
		for i := range dst {
			dst[i] = *slot[N](src, i)
		}
		return nil
	}
	for i := range dst {
		var fits bool
		if dst[i], fits = Exactly[N](*slot[G](src, i)); !fits {
			return misfit(*slot[G](src, i))
		}
	}
	return nil
}

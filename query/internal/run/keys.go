package run

import (
	"maps"
	"math/bits"
	"slices"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
)

// distinctValues gives those of a column of keys, ascending and without NULL.
func distinctValues(batches []arrow.RecordBatch, column int) []any {
	var integers []int64
	texts := map[string]bool{}
	for _, batch := range batches {
		switch keys := batch.Column(column).(type) {
		case *array.String:
			for row := range keys.Len() {
				if keys.IsValid(row) {
					texts[keys.Value(row)] = true
				}
			}
		case *array.Int64:
			integers = appendValid(integers, keys, keys.Int64Values())
		case *array.Int32:
			integers = appendValid(integers, keys, keys.Int32Values())
		default:
			for row := range keys.Len() {
				if key, ok := arrays.Value(keys, row).(int64); ok {
					integers = append(integers, key)
				}
			}
		}
	}
	if len(texts) > 0 {
		return boxed(slices.Sorted(maps.Keys(texts)))
	}
	return boxed(sortedSet(integers))
}

func appendValid[T int32 | int64](to []int64, column arrow.Array, values []T) []int64 {
	nulls := column.NullN() > 0
	for row, value := range values {
		if !nulls || column.IsValid(row) {
			to = append(to, int64(value))
		}
	}
	return to
}

// sortedSet sorts integers in place and drops repeats. Close ones are marked off, not compared.
func sortedSet(values []int64) []int64 {
	if len(values) == 0 {
		return nil
	}
	low := slices.Min(values)
	span := uint64(slices.Max(values) - low)
	if span/64 > uint64(len(values)) {
		slices.Sort(values)
		return slices.Compact(values)
	}
	present := make([]uint64, span/64+1)
	for _, value := range values {
		present[(value-low)/64] |= 1 << ((value - low) % 64)
	}
	values = values[:0]
	for i, word := range present {
		for ; word != 0; word &= word - 1 {
			values = append(values, low+int64(64*i+bits.TrailingZeros64(word)))
		}
	}
	return values
}

func boxed[T any](values []T) []any {
	all := make([]any, len(values))
	for i, value := range values {
		all[i] = value
	}
	return all
}

// union merges two ascending lists.
func union(a, b []any) []any {
	if len(a) == 0 {
		return b
	}
	all := make([]any, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		switch order := arrays.Compare(a[0], b[0]); {
		case order < 0:
			all, a = append(all, a[0]), a[1:]
		case order > 0:
			all, b = append(all, b[0]), b[1:]
		default:
			a = a[1:]
		}
	}
	return append(append(all, a...), b...)
}

// between gives those of some ascending integers that lie in a range.
func between(values []any, low, high int64) []any {
	values = values[sort.Search(len(values), func(i int) bool { return values[i].(int64) >= low }):]
	return values[:sort.Search(len(values), func(i int) bool { return values[i].(int64) > high })]
}

// fitting leaves out the integers that a narrower type cannot hold.
func fitting(values []any, t arrow.DataType) []any {
	if !arrow.IsSignedInteger(t.ID()) {
		return values
	}
	low := int64(-1) << (t.(arrow.FixedWidthDataType).BitWidth() - 1)
	return between(values, low, ^low)
}

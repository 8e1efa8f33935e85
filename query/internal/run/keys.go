package run

import (
	"slices"
	"sort"
	"strings"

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
		default:
			for row := range keys.Len() {
				if key, ok := arrays.Value(keys, row).(int64); ok && (len(integers) == 0 || key != integers[len(integers)-1]) {
					integers = append(integers, key)
				}
			}
		}
	}
	slices.Sort(integers)
	values := make([]any, 0, len(texts))
	for text := range texts {
		values = append(values, text)
	}
	slices.SortFunc(values, func(a, b any) int { return strings.Compare(a.(string), b.(string)) })
	for _, key := range slices.Compact(integers) {
		values = append(values, key)
	}
	return values
}

// union gives the values of two ascending lists.
func union(a, b []any) []any {
	if len(a) == 0 {
		return b
	}
	all := slices.Concat(a, b)
	slices.SortFunc(all, arrays.Compare)
	return slices.Compact(all)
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

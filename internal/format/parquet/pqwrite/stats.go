package pqwrite

import (
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/parquet-go/parquet-go/format"

	"github.com/levee/levee/internal/arrow/arrays"
)

const (
	// Strings longer than maxBoundBytes are cut in statistics, but not below minBoundBytes.
	maxBoundBytes = 128
	minBoundBytes = 64
)

// ColumnStats are the statistics of one leaf over a whole file.
type ColumnStats struct {
	Path []string
	Type arrow.DataType
	// Nulls counts the rows in which the leaf, or a struct around it, is null.
	Nulls int64
	// Min and Max bound the values other than NaN. Each is a bool, an int64
	// (integers, days, microseconds), a float64, a string or a decimal128.Num,
	// or nil if unknown, as they are for binary columns. A string of more than
	// 128 bytes is replaced by a shorter bound, of 64 bytes at least.
	Min, Max any
	HasNaN   bool
}

// bounds are the extremes of some values.
type bounds struct {
	min, max           any    // bool, int64, float64, string or decimal128.Num; nil if there are none
	plainMin, plainMax []byte // for the footer; nil if unknown
	hasNaN             bool
}

// include widens b to cover other.
func (b *bounds) include(other bounds) {
	if b.hasNaN = b.hasNaN || other.hasNaN; other.min == nil {
		return
	}
	if b.min == nil || arrays.Compare(other.min, b.min) < 0 {
		b.min, b.plainMin = other.min, other.plainMin
	}
	if b.max == nil || arrays.Compare(b.max, other.max) < 0 {
		b.max, b.plainMax = other.max, other.plainMax
	}
}

func (n *chunkCounts) statistics() format.Statistics {
	stats := format.Statistics{NullCount: n.nulls}
	// Engines that sort NaN above all numbers would skip it by bounds that leave it out.
	if b := n.bounds; !b.hasNaN && b.plainMax != nil {
		stats.MinValue, stats.MaxValue = b.plainMin, b.plainMax
	}
	return stats
}

func (c *column) summary(file fileColumn) ColumnStats {
	b := file.bounds
	stats := ColumnStats{Path: c.path, Type: c.arrowType, Nulls: file.nulls, Min: b.min, Max: b.max, HasNaN: b.hasNaN}
	switch lowest := b.min.(type) {
	case int64:
		if c.arrowType.ID() == arrow.DECIMAL128 {
			stats.Min, stats.Max = decimal128.FromI64(lowest), decimal128.FromI64(b.max.(int64))
		}
	case string:
		if c.arrowType.ID() == arrow.BINARY {
			stats.Min, stats.Max = nil, nil
			break
		}
		stats.Min, stats.Max = string(lowerBound([]byte(lowest), true)), nil
		if utmost := upperBound([]byte(b.max.(string)), true); utmost != nil {
			stats.Max = string(utmost)
		}
	}
	return stats
}

// lowerBound returns a copy of v, never nil, cut to maxBoundBytes. Text is cut between characters.
func lowerBound(v []byte, text bool) []byte {
	n := min(len(v), maxBoundBytes)
	for text && n < len(v) && n > maxBoundBytes-utf8.UTFMax && !utf8.RuneStart(v[n]) {
		n--
	}
	return append([]byte{}, v[:n]...)
}

// upperBound returns a copy of v or, if v is long, a short value above all that
// start as it does. It returns nil if there is none.
func upperBound(v []byte, text bool) []byte {
	b := lowerBound(v, text)
	if len(b) == len(v) {
		return b
	}
	for len(b) >= minBoundBytes {
		last, size := rune(b[len(b)-1]), 1
		if text {
			last, size = utf8.DecodeLastRune(b)
		}
		b = b[:len(b)-size]
		switch {
		case !text && last < 0xff:
			return append(b, byte(last+1))
		case text && last != utf8.RuneError && utf8.ValidRune(last+1):
			return utf8.AppendRune(b, last+1)
		}
	}
	return nil
}

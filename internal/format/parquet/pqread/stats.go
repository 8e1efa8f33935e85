package pqread

import (
	"cmp"
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/parquet-go/parquet-go/format"
)

// Stats bound a column's values in one row group.
type Stats struct {
	// Min and Max are nil if absent or untrustworthy. Otherwise they are bool,
	// int64 (integers, days, microseconds), float64, string (also for binary)
	// or decimal128.Num, in the wanted type. They need not be values that
	// occur. NaN counts as above every number, so a floating-point column has
	// a Max only if the file says that it holds no NaN.
	Min, Max any
	// Nulls counts the rows in which the column or a struct around it is null,
	// or is -1 if that is unknown.
	Nulls int64
}

// Stats returns what the footer says of the field of want at path, which leads
// through structs to a single value. A field that the file lacks is all null.
func (f *File) Stats(rowGroup int, want *arrow.Schema, path []string, byFieldID bool) Stats {
	stats := Stats{Nulls: -1}
	if rowGroup < 0 || rowGroup >= len(f.groups) || byFieldID && !f.hasIDs {
		return stats
	}
	leaf, t, ok := f.resolve(want, path, byFieldID)
	if !ok {
		return stats
	}
	if leaf == nil || leaf.stored.kind == voidKind {
		return Stats{Nulls: f.groups[rowGroup].Rows}
	}
	c, err := f.conversionOf(leaf, t)
	if err != nil {
		return stats // so that the rows are read, and the error is seen
	}
	meta := &f.chunk(rowGroup, leaf).Meta
	if nulls, ok := meta.Stats.Nulls.Get(); leaf.def == 0 {
		stats.Nulls = 0
	} else if ok && nulls >= 0 && nulls <= meta.NumValues {
		stats.Nulls = nulls
	}
	if stats.Nulls != meta.NumValues {
		stats.Min, stats.Max = f.bounds(leaf, &meta.Stats, c, t)
	}
	return stats
}

// Empty reports whether the footer shows that a top-level column has no value
// in a row group: the file lacks it, or every leaf below it is always null.
// The column is then null, or holds only nulls and empty lists and maps.
func (f *File) Empty(rowGroup int, column string) bool {
	n, err := f.root.find(arrow.Field{Name: column}, false)
	if err != nil || rowGroup < 0 || rowGroup >= len(f.groups) {
		return false
	}
	if n == nil {
		return true
	}
	for leaf := range n.eachLeaf {
		meta := &f.chunk(rowGroup, leaf).Meta
		if nulls, ok := meta.Stats.Nulls.Get(); !ok || nulls != meta.NumValues {
			return false
		}
	}
	return true
}

// resolve finds the leaf at path, or nil if the file lacks it, and its wanted type.
func (f *File) resolve(want *arrow.Schema, path []string, byID bool) (n *node, t arrow.DataType, ok bool) {
	if len(path) == 0 || len(want.FieldIndices(path[0])) != 1 {
		return nil, nil, false
	}
	n, field := f.root, want.Field(want.FieldIndices(path[0])[0])
	for rest := path[1:]; ; rest = rest[1:] {
		if n != nil {
			var err error
			if n, err = n.find(field, byID); err != nil || n != nil && n.shape != shapeOf(field.Type) {
				return nil, nil, false
			}
		}
		if len(rest) == 0 {
			return n, field.Type, n == nil || n.shape == leafShape
		}
		parent, ok := field.Type.(*arrow.StructType)
		if !ok {
			return nil, nil, false
		}
		if field, ok = parent.FieldByName(rest[0]); !ok {
			return nil, nil, false
		}
	}
}

func (f *File) bounds(leaf *node, s *statistics, c conversion, want arrow.DataType) (low, high any) {
	rawLow, rawHigh, ok := f.trustedBounds(leaf, s)
	if !ok {
		return nil, nil
	}
	if c.convert == nil {
		return ordered(strings.Clone(rawLow), strings.Clone(rawHigh))
	}
	both, ok := convertBounds(leaf.stored, c, rawLow, rawHigh)
	if !ok {
		return nil, nil
	}
	switch want.ID() {
	case arrow.BOOL:
		return both[0] != 0 && both[1] != 0, both[0] != 0 || both[1] != 0
	case arrow.FLOAT32, arrow.FLOAT64:
		mayHaveNaN := leaf.stored.kind == floatKind && (!s.NaNs.Valid || s.NaNs.V != 0)
		return floatBounds(both, mayHaveNaN)
	case arrow.DECIMAL128:
		if v := view[decimal128.Num](both); !v[1].Less(v[0]) {
			return v[0], v[1]
		}
		return nil, nil
	case arrow.TIMESTAMP:
		// Rebasing folds leap days that only the Julian calendar has into the
		// day after, which can reorder times.
		if f.calendarOf(leaf.stored) != proleptic && view[int64](both)[0] < zonesAgreeFrom {
			return nil, nil
		}
	}
	return ordered(littleEndian(both[:c.to]), littleEndian(both[c.to:]))
}

// trustedBounds returns bounds that were computed in the order of the leaf's type.
func (f *File) trustedBounds(leaf *node, s *statistics) (low, high string, ok bool) {
	t := leaf.stored
	if t.physical == format.Int96 || t.kind == decimalKind && t.isBytes() && missortsDecimals(f.footer.CreatedBy) {
		return "", "", false
	}
	// The deprecated bounds, and any from before column orders, compare signed.
	known := !t.isBytes() && t.kind != uintKind
	if orders := f.footer.ColumnOrders; len(orders) == len(f.leaves) {
		order := orders[leaf.column]
		if s.Min.Valid && s.Max.Valid {
			return s.Min.V, s.Max.V, order.TypeDefined.Valid || order.IEEE754.Valid && t.kind == floatKind
		}
	} else if s.Min.Valid && s.Max.Valid {
		return s.Min.V, s.Max.V, known
	}
	return s.SignedMin.V, s.SignedMax.V, known && s.SignedMin.Valid && s.SignedMax.Valid
}

// missortsDecimals knows the writers that compared decimals' bytes wrongly (PARQUET-1655).
func missortsDecimals(createdBy string) bool {
	version, isArrow := strings.CutPrefix(createdBy, "parquet-cpp-arrow version ")
	return isArrow && versionBefore(version, "4.0.0") || strings.HasPrefix(createdBy, "parquet-cpp version ")
}

// convertBounds returns the two bounds as an array of the wanted type.
func convertBounds(t storedType, c conversion, bounds ...string) ([]byte, bool) {
	var plain []byte
	for _, bound := range bounds {
		value := []byte(bound)
		if t.physical == format.ByteArray {
			n, err := bigEndianDecimal(value)
			if err != nil {
				return nil, false
			}
			value = appendBigEndian(nil, n)
		}
		if len(value) != c.from {
			return nil, false
		}
		plain = append(plain, value...)
	}
	converted := make([]byte, len(bounds)*c.to)
	return converted, c.convert(converted, plain) == nil
}

func floatBounds(both []byte, mayHaveNaN bool) (low, high any) {
	var v [2]float64
	if len(both) == 8 {
		v = [2]float64{float64(view[float32](both)[0]), float64(view[float32](both)[1])}
	} else {
		v = [2]float64(view[float64](both))
	}
	if math.IsNaN(v[0]) || math.IsNaN(v[1]) || v[0] > v[1] {
		return nil, nil
	}
	// A bound of zero may stand for either sign.
	if v[0] == 0 {
		v[0] = math.Copysign(0, -1)
	}
	if v[1] == 0 {
		v[1] = 0
	}
	if mayHaveNaN {
		return v[0], nil
	}
	return v[0], v[1]
}

func ordered[T cmp.Ordered](low, high T) (any, any) {
	if low > high {
		return nil, nil
	}
	return low, high
}

// littleEndian reads a signed integer of any width.
func littleEndian(b []byte) int64 {
	v := int64(int8(b[len(b)-1]))
	for i := len(b) - 2; i >= 0; i-- {
		v = v<<8 | int64(b[i])
	}
	return v
}

package expr

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/arrays"
)

// A patch is some rows of a vector.
type patch struct {
	values arrow.Array
	rows   bitmap
}

// stitch makes one vector of patches that share no row. Other rows are null.
func (m *meter) stitch(t arrow.DataType, rows int, patches []patch) (arrow.Array, error) {
	valid := noRows(rows)
	patches = slices.DeleteFunc(patches, func(p patch) bool {
		valid.or(p.rows.and(validity(p.values, rows)))
		return p.rows.isEmpty()
	})
	var contents []byte
	switch {
	case len(patches) == 0:
		return arrays.Nulls(t, 1), nil
	case isNested(t):
		return m.stitchNested(rows, patches)
	case isString(t) || isBinary(t):
		return m.stitchTexts(t, rows, valid, patches)
	case isBoolean(t):
		all := noRows(rows)
		for _, p := range patches {
			all.or(loadBits(p.values, 1, rows).and(p.rows))
		}
		contents = all
	case width(t) == 1:
		contents = stitchFixed[int8](rows, patches)
	case width(t) == 2:
		contents = stitchFixed[int16](rows, patches)
	case width(t) == 4:
		contents = stitchFixed[int32](rows, patches)
	case width(t) == 8:
		contents = stitchFixed[int64](rows, patches)
	default:
		contents = stitchFixed[decimal](rows, patches)
	}
	return assemble(t, rows, valid, [][]byte{contents}), nil
}

// stitchFixed copies the largest patch whole, and the others over it.
func stitchFixed[T number | decimal](rows int, patches []patch) []byte {
	largest := slices.MaxFunc(patches, func(x, y patch) int { return x.rows.count() - y.rows.count() })
	all := slices.Repeat(raw[T](largest.values), rows/largest.values.Len())
	for _, p := range patches {
		if p.values == largest.values {
			continue
		}
		values, mask := raw[T](p.values), rowMask(p.values.Len())
		for row := range p.rows.each {
			all[row] = values[row&mask]
		}
	}
	return arrow.GetBytes(all)
}

func (m *meter) stitchTexts(t arrow.DataType, rows int, valid bitmap, patches []patch) (arrow.Array, error) {
	type place struct{ patch, start int32 }
	sources, places, offsets := make([][]byte, len(patches)), make([]place, rows), make([]int32, rows+1)
	var size int64
	for i, p := range patches {
		values := textsOf(p.values)
		sources[i] = values.padded()
		for row := range p.rows.each {
			start, end := values.span(row)
			places[row], offsets[row+1], size = place{int32(i), start}, end-start, size+int64(end-start)
		}
	}
	if err := m.charge(size); err != nil {
		return nil, err
	}
	data := make([]byte, size)
	for row, from := range places {
		arrays.CopyText(data, int(offsets[row]), sources[from.patch], int(from.start), int(offsets[row+1]))
		offsets[row+1] += offsets[row]
	}
	return assemble(t, rows, valid, [][]byte{arrow.GetBytes(offsets), data}), nil
}

func (m *meter) stitchNested(rows int, patches []patch) (arrow.Array, error) {
	parts, places, size := make([]arrow.Array, len(patches)), slices.Repeat([]int32{-1}, rows), 0
	for i, p := range patches {
		chosen, mask := p.rows.rows(), rowMask(p.values.Len())
		for j, row := range chosen {
			places[row] = int32(size + j&mask)
		}
		if parts[i] = p.values; mask != 0 {
			parts[i] = arrays.Take(p.values, chosen)
		}
		size += parts[i].Len()
	}
	return m.takeFrom(parts, places)
}

package jsonread

import (
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/types/textconv"
)

// A node gathers a batch's values of one column, or of one part of a nested column.
type node struct {
	arrow.Field
	id     arrow.Type
	parts  []*node // a struct's fields, a list's element, or a map's key and value
	width  int     // the nodes that get a value when this one gets a null
	widest int     // the bytes of the largest value of this node or a part

	// origins has, for each value, its token; or the complement of the object
	// that lacks its key; or underNull.
	origins []int32

	lead    lead     // of a struct's field
	keys    keyIndex // of a struct
	offsets []int32  // of a list or map
	nulls   []int32  // the rows of a nested type that are null
	bitmap  []byte

	spans     []textconv.Span // of a primitive type
	converter *textconv.Column
	verbatim  uint8 // the kinds of token, as bits, whose text the converter takes as it is
	inferred  bool
	filled    bool // the table has a value for a record without the key
}

// underNull is the origin of a field whose struct is null.
const underNull = math.MinInt32

func newNode(f arrow.Field, cfg *Config) (*node, error) {
	n := &node{Field: f, id: f.Type.ID(), width: 1, widest: textconv.ValueBytes(f.Type), keys: keyIndex{exact: cfg.CaseSensitive}}
	own := *cfg // a list's mark holds for its elements
	own.Format, cfg = cfg.Format.For(f), &own
	own.Format.OnlyNumbers = true // an inferred column of numbers takes no strings
	n.inferred = own.Format.Inferred
	var parts []arrow.Field
	switch t := f.Type.(type) {
	case *arrow.StructType:
		parts = t.Fields()
	case *arrow.MapType:
		if parts = []arrow.Field{t.KeyField(), t.ItemField()}; arrow.IsNested(t.KeyType().ID()) {
			return nil, fmt.Errorf("JSON cannot hold the keys of %q", f.Name)
		}
	case *arrow.ListType:
		parts = []arrow.Field{t.ElemField()}
	default:
		var err error
		if n.converter, err = textconv.NewColumn(f.Type, cfg.Format); err != nil {
			return nil, fmt.Errorf("column %q: %w", f.Name, err)
		}
		n.verbatim = verbatimKinds(n.id, cfg.Format)
	}
	for _, f := range parts {
		part, err := newNode(f, cfg)
		if err != nil {
			return nil, err
		}
		n.widest = max(n.widest, part.widest)
		if n.parts = append(n.parts, part); n.id == arrow.STRUCT {
			n.width += part.width
			n.keys.add(f.Name)
		}
	}
	return n, nil
}

// clear empties n, and returns how many values its buffers have room for.
func (n *node) clear() (room int) {
	n.origins, n.spans, n.nulls, n.offsets = n.origins[:0], n.spans[:0], n.nulls[:0], append(n.offsets[:0], 0)
	for _, part := range n.parts {
		room += part.clear()
	}
	return room + cap(n.origins)
}

func (n *node) addNull(origin int32) {
	n.origins = append(n.origins, origin)
	if n.converter != nil {
		n.spans = append(n.spans, textconv.Null)
		return
	}
	n.nulls = append(n.nulls, int32(len(n.origins)-1))
	if n.id != arrow.STRUCT {
		n.offsets = append(n.offsets, int32(len(n.parts[0].origins)))
		return
	}
	for _, part := range n.parts {
		part.addNull(underNull)
	}
}

// addAbsent gives a null to each field that the last object of a struct lacks.
func (n *node) addAbsent(object int32) {
	for _, part := range n.parts {
		if len(part.origins) < len(n.origins) {
			part.addNull(^object)
		}
	}
}

// truncate keeps the first rows of n.
func (n *node) truncate(rows int) {
	n.origins, n.spans = n.origins[:rows], n.spans[:min(rows, len(n.spans))]
	kept, _ := slices.BinarySearch(n.nulls, int32(rows))
	if n.nulls = n.nulls[:kept]; n.id == arrow.LIST || n.id == arrow.MAP {
		n.offsets, rows = n.offsets[:rows+1], int(n.offsets[rows])
	}
	for _, part := range n.parts {
		part.truncate(rows)
	}
}

// assemble makes the array of a nested type from those of its parts.
func (n *node) assemble(parts []arrow.ArrayData) arrow.Array {
	rows, buffers := len(n.origins), make([]*memory.Buffer, 1, 2)
	if len(n.nulls) > 0 {
		n.bitmap = append(n.bitmap[:0], make([]byte, (rows+7)/8)...)
		memory.Set(n.bitmap, 0xff)
		for _, row := range n.nulls {
			bitutil.ClearBit(n.bitmap, int(row))
		}
		buffers[0] = memory.NewBufferBytes(n.bitmap)
	}
	if t, ok := n.Type.(*arrow.MapType); ok {
		// Arrow panics at a null key. One is a fault, so such an array is never given out.
		keys := parts[0]
		parts[0] = array.NewData(keys.DataType(), keys.Len(), append([]*memory.Buffer{nil}, keys.Buffers()[1:]...), nil, 0, 0)
		parts = []arrow.ArrayData{array.NewData(t.Elem(), parts[0].Len(), []*memory.Buffer{nil}, parts, 0, 0)}
	}
	if n.id != arrow.STRUCT {
		buffers = append(buffers, memory.NewBufferBytes(arrow.GetBytes(n.offsets)))
	}
	return array.MakeFromData(array.NewData(n.Type, rows, buffers, parts, len(n.nulls), 0))
}

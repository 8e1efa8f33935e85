package pqread

import (
	"github.com/apache/arrow-go/v18/arrow"
)

// field is a wanted field tied to what the file has for it.
type field struct {
	want     arrow.DataType
	node     *node // nil if the file lacks the field
	children []*field
	lead     *column   // the leaf whose levels give this field's nulls and lengths
	columns  []*column // all below a top-level field
}

// binder ties a wanted schema to a file and collects the leaves to read.
type binder struct {
	file    *File
	byID    bool
	columns []*column
}

var errNoFieldIDs = failf(ErrMismatch, "columns are mapped by field id, but the file has no field ids")

// bindTop binds a top-level field. One that is tested stays as it is stored until it has passed.
func (b *binder) bindTop(want arrow.Field, asStored, tested bool) (*field, error) {
	first := len(b.columns)
	fields, err := b.bindFields(b.file.root, []arrow.Field{want})
	if err != nil {
		return nil, err
	}
	f := fields[0]
	f.columns = b.columns[first:]
	for _, c := range f.columns {
		c.tested = tested
	}
	if c := f.lead; (asStored || tested) && c != nil && c.leaf == f.node && !c.levelsOnly {
		if c.keeps = keepText; tested {
			c.keeps = keepAll
		}
		c.keepNarrow()
	}
	return f, nil
}

func (b *binder) bindFields(parent *node, wanted []arrow.Field) ([]*field, error) {
	fields := make([]*field, len(wanted))
	for i, want := range wanted {
		n, err := parent.find(want, b.byID)
		if err != nil {
			return nil, err
		}
		if fields[i], err = b.bind(n, want.Type); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

func (b *binder) bind(n *node, want arrow.DataType) (f *field, err error) {
	f = &field{want: want}
	if n == nil || !hasLeaves(n) {
		return f, nil
	}
	f.node = n
	if n.shape == leafShape && (n.stored.kind == voidKind || want.ID() == arrow.NULL) {
		f.lead = b.add(&column{leaf: n, levelsOnly: true})
		return f, nil
	}
	if shapeOf(want) != n.shape {
		return nil, failf(ErrMismatch, "column %q is %s, which cannot be read as %s", n.path(), n.shape, want)
	}
	switch want := want.(type) {
	case *arrow.StructType:
		if isShredded(n, want) {
			return nil, failf(ErrUnsupported, "column %q is a shredded variant", n.path())
		}
		f.children, err = b.bindFields(n, want.Fields())
	case *arrow.ListType:
		f.children, err = b.bindInOrder(n, want.Elem())
	case *arrow.MapType:
		entry := &field{want: want.Elem(), node: n.children[0]}
		entry.children, err = b.bindInOrder(entry.node, want.KeyType(), want.ItemType())
		f.children = []*field{entry}
		b.chooseLead(entry)
	default:
		c := &column{leaf: n, valueType: want}
		c.conversion, err = b.file.conversionOf(n, want)
		f.lead = b.add(c)
		return f, err
	}
	b.chooseLead(f)
	return f, err
}

// bindInOrder binds the parts of a list or a map, whose names and ids mean nothing.
func (b *binder) bindInOrder(parent *node, wanted ...arrow.DataType) (fields []*field, err error) {
	fields = make([]*field, len(wanted))
	for i, want := range wanted {
		if fields[i], err = b.bind(parent.children[i], want); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

// chooseLead prefers the leaf with the least repetition, which has the fewest
// entries. If no wanted leaf is in the file, it reads the levels of another.
func (b *binder) chooseLead(f *field) {
	for _, child := range f.children {
		if child.lead != nil && (f.lead == nil || child.lead.leaf.rep < f.lead.leaf.rep) {
			f.lead = child.lead
		}
	}
	if f.lead != nil {
		return
	}
	var best *node
	for leaf := range f.node.eachLeaf {
		if best == nil || leaf.rep < best.rep {
			best = leaf
		}
	}
	f.lead = b.add(&column{leaf: best, levelsOnly: true})
}

func (b *binder) add(c *column) *column {
	b.columns = append(b.columns, c)
	return c
}

func hasLeaves(n *node) bool {
	for range n.eachLeaf {
		return true
	}
	return false
}

func shapeOf(t arrow.DataType) shape {
	switch t.ID() {
	case arrow.STRUCT:
		return structShape
	case arrow.LIST:
		return listShape
	case arrow.MAP:
		return mapShape
	}
	return leafShape
}

// isShredded reports whether want is a variant and n keeps some of its data in
// typed_value, where reading the two usual fields would miss it.
func isShredded(n *node, want *arrow.StructType) bool {
	_, hasMetadata := want.FieldIdx("metadata")
	_, hasValue := want.FieldIdx("value")
	return hasMetadata && hasValue && want.NumFields() == 2 && len(named(n.children, "typed_value")) > 0
}

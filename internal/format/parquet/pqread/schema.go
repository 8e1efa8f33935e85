package pqread

import (
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

const fieldIDKey = "PARQUET:field_id"

type shape uint8

const (
	leafShape shape = iota
	structShape
	listShape // one child: the element
	mapShape  // one child: the struct of key and value
)

func (s shape) String() string {
	return [...]string{"a single value", "a struct", "a list", "a map"}[s]
}

// levels place a node among the definition and repetition levels of any leaf
// below it. An entry (d, r) opens a slot in the node's array if d >= slot and
// r <= rep, and that slot is not null if d >= def.
type levels struct{ def, rep, slot uint8 }

// repeated returns the levels of the items of a list at l.
func (l levels) repeated() levels { return levels{def: l.def + 1, rep: l.rep + 1, slot: l.def + 1} }

// node is a field of the file, with Parquet's wrapper groups resolved.
type node struct {
	levels
	*schemaElement
	shape    shape
	optional bool
	parent   *node
	children []*node
	stored   storedType // of a leaf
	column   int        // a leaf's position in a row group

	indexOnce sync.Once
	byName    map[string][]*node // keyed in lower case
	byID      map[int32][]*node
}

func (n *node) path() string {
	if n.parent == nil || n.parent.parent == nil {
		return n.Name
	}
	return n.parent.path() + "." + n.Name
}

func (n *node) withChildren(shape shape, children ...*node) *node {
	n.shape, n.children = shape, children
	for _, child := range children {
		child.parent = n
	}
	return n
}

// eachLeaf yields the leaves at or below n until yield returns false.
func (n *node) eachLeaf(yield func(*node) bool) {
	var walk func(*node) bool
	walk = func(n *node) bool {
		for _, child := range n.children {
			if !walk(child) {
				return false
			}
		}
		return n.shape != leafShape || yield(n)
	}
	walk(n)
}

// element is a field as the footer has it.
type element struct {
	*schemaElement
	fields []element
}

func (e element) isLeaf() bool { return len(e.fields) == 0 && e.Type.Valid }

func (e element) converted(t deprecated.ConvertedType) bool {
	return e.Converted.Valid && e.Converted.V == t
}

// nest takes one field and its descendants off the footer's depth-first list.
func nest(flat []schemaElement, depth int) (e element, rest []schemaElement, err error) {
	if depth > MaxDepth {
		return e, nil, failf(ErrLimit, "fields nested more than %d deep", MaxDepth)
	}
	if len(flat) == 0 {
		return e, nil, corruptf("the schema ends early")
	}
	e, rest = element{schemaElement: &flat[0]}, flat[1:]
	if depth > 0 && (e.Repetition < format.Required || e.Repetition > format.Repeated) {
		return e, nil, corruptf("field %q has repetition %d", e.Name, e.Repetition)
	}
	for range e.NumChildren {
		var field element
		if field, rest, err = nest(rest, depth+1); err != nil {
			return e, nil, err
		}
		e.fields = append(e.fields, field)
	}
	return e, rest, nil
}

func (f *File) buildSchema() error {
	root, rest, err := nest(f.footer.Schema, 0)
	if err != nil {
		return err
	}
	if len(rest) > 0 {
		return corruptf("field %q is outside the schema", rest[0].Name)
	}
	for _, e := range f.footer.Schema[1:] {
		f.hasIDs = f.hasIDs || e.FieldID.Valid && e.FieldID.V >= 0
	}
	f.root, err = f.structNode(root, levels{})
	return err
}

// fieldNode resolves e below a parent at the given levels. A repeated field
// outside a LIST or MAP group is a required list of required elements.
func (f *File) fieldNode(e element, at levels) (*node, error) {
	if e.Repetition == format.Repeated {
		item, err := f.valueNode(e, at.repeated())
		if err != nil {
			return nil, err
		}
		return (&node{schemaElement: e.schemaElement, levels: at}).withChildren(listShape, item), nil
	}
	if e.Repetition == format.Optional {
		at.def++
	}
	n, err := f.valueNode(e, at)
	if err != nil {
		return nil, err
	}
	n.optional = e.Repetition == format.Optional
	return n, nil
}

// valueNode resolves e at the given levels, whatever its repetition.
func (f *File) valueNode(e element, at levels) (*node, error) {
	if e.isLeaf() {
		n := &node{schemaElement: e.schemaElement, levels: at, stored: storedTypeOf(e.schemaElement), column: len(f.leaves)}
		f.leaves = append(f.leaves, n)
		return n, nil
	}
	_, isList := e.Logical.Value.(*format.ListType)
	_, isMap := e.Logical.Value.(*format.MapType)
	isList = isList || e.converted(deprecated.List)
	isMap = isMap || e.converted(deprecated.Map) || e.converted(deprecated.MapKeyValue)
	if !isList && !isMap {
		return f.structNode(e, at)
	}
	if len(e.fields) != 1 || e.fields[0].Repetition != format.Repeated {
		return nil, corruptf("list or map %q does not hold exactly one repeated field", e.Name)
	}
	var item *node
	var err error
	shape, inner := listShape, e.fields[0]
	switch {
	case isMap && len(inner.fields) == 2:
		shape = mapShape
		item, err = f.structNode(inner, at.repeated())
	case isMap && len(inner.fields) != 1:
		err = corruptf("the entries of map %q have %d fields", e.Name, len(inner.fields))
	case isMap, wrapsElement(inner, e.Name): // a map without values is a list of its keys
		item, err = f.fieldNode(inner.fields[0], at.repeated())
	default:
		item, err = f.valueNode(inner, at.repeated())
	}
	if err != nil {
		return nil, err
	}
	return (&node{schemaElement: e.schemaElement, levels: at}).withChildren(shape, item), nil
}

// wrapsElement reports whether a list's repeated field is the middle of three
// levels, by the backward-compatibility rules of LogicalTypes.md. Otherwise it
// is the element itself.
func wrapsElement(inner element, listName string) bool {
	return len(inner.fields) == 1 && inner.fields[0].Repetition != format.Repeated &&
		inner.Name != "array" && inner.Name != listName+"_tuple"
}

func (f *File) structNode(e element, at levels) (*node, error) {
	children := make([]*node, len(e.fields))
	for i, field := range e.fields {
		var err error
		if children[i], err = f.fieldNode(field, at); err != nil {
			return nil, err
		}
	}
	return (&node{schemaElement: e.schemaElement, levels: at}).withChildren(structShape, children...), nil
}

// find returns the field of struct n that want names, or nil if there is
// none. A wanted field without an id, such as a part of a variant, is always
// found by name.
func (n *node) find(want arrow.Field, byID bool) (*node, error) {
	n.indexOnce.Do(n.index)
	matches := n.byName[strings.ToLower(want.Name)]
	if text, ok := want.Metadata.GetValue(fieldIDKey); ok && byID {
		id, err := strconv.ParseInt(text, 10, 32)
		if err != nil {
			return nil, fmt.Errorf("field id of %q: %w", want.Name, err)
		}
		matches = n.byID[int32(id)]
	} else if exact := named(matches, want.Name); len(exact) > 0 {
		matches = exact
	}
	switch len(matches) {
	case 0:
		return nil, nil
	case 1:
		return matches[0], nil
	}
	return nil, failf(ErrMismatch, "both %q and %q match the field %q", matches[0].path(), matches[1].path(), want.Name)
}

func named(nodes []*node, name string) (matches []*node) {
	for _, n := range nodes {
		if n.Name == name {
			matches = append(matches, n)
		}
	}
	return matches
}

func (n *node) index() {
	n.byName, n.byID = make(map[string][]*node, len(n.children)), map[int32][]*node{}
	for _, child := range n.children {
		name := strings.ToLower(child.Name)
		n.byName[name] = append(n.byName[name], child)
		if id, ok := child.FieldID.Get(); ok {
			n.byID[id] = append(n.byID[id], child)
		}
	}
}

// Schema returns the file's fields in the narrowest Delta types that hold
// their values. A type that Delta lacks is an [ErrUnsupported] that names it;
// the other columns of such a file can still be read.
func (f *File) Schema() (*arrow.Schema, error) {
	fields, err := f.root.arrowFields()
	if err != nil {
		return nil, err
	}
	return arrow.NewSchema(fields, nil), nil
}

func (n *node) arrowFields() ([]arrow.Field, error) {
	fields := make([]arrow.Field, len(n.children))
	for i, child := range n.children {
		t, err := child.arrowType()
		if err != nil {
			return nil, err
		}
		// The clone keeps the schema from holding on to the footer.
		fields[i] = child.stored.means.Mark(arrow.Field{Name: strings.Clone(child.Name), Type: t, Nullable: child.optional})
	}
	return fields, nil
}

func (n *node) arrowType() (arrow.DataType, error) {
	if n.shape == leafShape {
		if t := n.stored.arrowType(); t != nil {
			return t, nil
		}
		return nil, failf(ErrUnsupported, "column %q is %s, a type that Delta lacks", n.path(), n.stored)
	}
	fields, err := n.arrowFields()
	switch {
	case err != nil:
		return nil, err
	case n.shape == listShape:
		fields[0].Name = "element"
		return arrow.ListOfField(fields[0]), nil
	case n.shape == mapShape:
		entry := fields[0].Type.(*arrow.StructType)
		key, value := entry.Field(0), entry.Field(1)
		key.Name, key.Nullable, value.Name = "key", false, "value"
		return arrow.MapOfFields(key, value), nil
	}
	return arrow.StructOf(fields...), nil
}

package pqread

import (
	"encoding/json"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/parquet-go/parquet-go/format"

	"github.com/levee/levee/internal/format/logical"
	"github.com/levee/levee/internal/types"
)

// OpenSource is [Open] for a file that is no part of a Delta table, and so may
// hold any type. [File.Schema] gives one that Delta lacks as it is stored, with
// a [logical.Type], and nanoseconds are cut to microseconds.
func OpenSource(r io.ReaderAt, size int64) (*File, error) {
	f, err := Open(r, size)
	if err != nil {
		return nil, err
	}
	for _, leaf := range f.leaves {
		leaf.stored.admit(leaf.schemaElement)
	}
	if text, ok := f.keyValue("org.apache.spark.sql.parquet.row.metadata"); ok {
		applySparkSchema(f.root, text)
	}
	if encoded, ok := f.keyValue("ARROW:schema"); ok {
		if err := applyArrowSchema(f.root, encoded); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (f *File) keyValue(key string) (string, bool) {
	for _, kv := range f.footer.KeyValues {
		if kv.Key == key {
			return kv.Value, true
		}
	}
	return "", false
}

// admit makes a type that Delta lacks readable as its physical type.
func (t *storedType) admit(e *schemaElement) {
	t.cutNanos = true
	var means logical.Type
	switch a := t.annotation.(type) {
	case *format.UUIDType:
		t.means = logical.Type{Kind: logical.UUID, Raw: true}
	case *format.GeometryType, *format.GeographyType:
		means = logical.Type{Kind: logical.Unknown, Name: a.String(), Raw: true}
	case *format.DecimalType:
		if t.kind == decimalKind && t.isBytes() && t.arrowType() == nil {
			means = logical.Type{Kind: logical.Decimal, Scale: a.Scale}
		}
	case *format.TimeType:
		if a.Unit.Value != nil {
			means = logical.Type{Kind: logical.Time, Unit: a.Unit.Value.Duration()}
		}
	case otherAnnotation:
		means = a.means
	}
	if t.arrowType() != nil {
		return
	}
	if means.Kind == "" {
		means = logical.Type{Kind: logical.Unknown, Name: t.String()}
	}
	if plain := storedTypeOf(&schemaElement{Type: e.Type, TypeLength: e.TypeLength}); plain.kind != foreignKind {
		*t = plain
		t.means = means
	}
}

// A RangeIndex is a column of evenly spaced integers, which pandas keeps in
// the footer alone. Row i of the file has Start + i*Step.
type RangeIndex struct {
	Name              string
	Start, Stop, Step int64
	// Stale says that the range is not as long as the file, and so gives no values.
	// Tools that filter or split rows pass the footer on unchanged.
	Stale bool `json:"-"`
}

// RangeIndex returns pandas' index, if it is a range and has a name of its own.
func (f *File) RangeIndex() (index RangeIndex, ok bool) {
	text, ok := f.keyValue("pandas")
	var frame struct {
		Indexes []json.RawMessage `json:"index_columns"`
	}
	if !ok || json.Unmarshal([]byte(text), &frame) != nil || len(frame.Indexes) != 1 ||
		json.Unmarshal(frame.Indexes[0], &index) != nil || index.Name == "" || index.Step == 0 {
		return index, false
	}
	if stored, err := f.root.find(arrow.Field{Name: index.Name}, false); stored != nil || err != nil {
		return index, false
	}
	index.Stale = index.length() != uint64(f.rows)
	return index, true
}

func (r RangeIndex) length() uint64 {
	switch {
	case r.Step > 0 && r.Stop > r.Start:
		return (uint64(r.Stop-r.Start)-1)/uint64(r.Step) + 1
	case r.Step < 0 && r.Stop < r.Start:
		return (uint64(r.Start-r.Stop)-1)/-uint64(r.Step) + 1
	}
	return 0
}

// VoidNulls returns columns, which start with those of [File.Schema], with void
// at any depth where the footer shows that the file has only nulls.
func (f *File) VoidNulls(columns *arrow.Schema) *arrow.Schema {
	return arrow.NewSchema(f.voidNulls(f.root, columns.Fields()), nil)
}

func (f *File) voidNulls(parent *node, fields []arrow.Field) []arrow.Field {
	if parent.shape == mapShape {
		parent = parent.children[0]
	}
	for i, n := range parent.children {
		if t := fields[i].Type; n.shape != leafShape {
			fields[i].Type = types.WithParts(t, f.voidNulls(n, types.Parts(t)))
		} else if f.allNull(n) {
			fields[i].Type, fields[i].Metadata = arrow.Null, arrow.Metadata{}
		}
	}
	return fields
}

func (f *File) allNull(leaf *node) bool {
	for group := range f.groups {
		meta := &f.chunk(group, leaf).Meta
		if nulls, ok := meta.Stats.Nulls.Get(); meta.NumValues > 0 && (!ok || nulls != meta.NumValues) {
			return false
		}
	}
	return true
}

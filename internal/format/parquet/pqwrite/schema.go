package pqwrite

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/levee/levee/internal/types"
)

const fieldIDKey = "PARQUET:field_id"

const nullKey = "levee.parquet.null"

// NullField stands for a void field that is to be in the file, where it has Parquet's type for
// a column that is always null. Its arrays are of its own type, and must have only nulls.
func NullField(name string) arrow.Field {
	return arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Int32, Nullable: true, Metadata: arrow.NewMetadata([]string{nullKey}, []string{"true"})}
}

// A fileSchema is how an Arrow schema lies in a Parquet file.
type fileSchema struct {
	schema   *arrow.Schema
	fields   []*node
	columns  []*column
	elements []schemaElement // depth first, as in the footer
}

// node is a field that is stored in the file.
type node struct {
	place
	index    int // among the children of its Arrow parent
	optional bool
	repeated bool    // a list or a map
	children []*node // of a map: the key and the value
	column   *column // of a leaf
}

// place is a path in the Parquet schema, with the highest definition and
// repetition levels that are reached along it.
type place struct {
	path           []string
	maxDef, maxRep int
}

func (p place) child(name string, repetition format.FieldRepetitionType) place {
	p.path = append(slices.Clip(p.path), name)
	if repetition != format.Required {
		p.maxDef++
	}
	if repetition == format.Repeated {
		p.maxRep++
	}
	return p
}

// fail names the place in err.
func (p place) fail(err error) error {
	return fmt.Errorf("column %q: %w", strings.Join(p.path, "."), err)
}

func newFileSchema(s *arrow.Schema) (*fileSchema, error) {
	l := &fileSchema{schema: s, elements: []schemaElement{{Name: "schema"}}}
	var err error
	if l.fields, err = l.addFields(s.Fields(), place{}); err != nil {
		return nil, err
	}
	if len(l.fields) == 0 {
		return nil, errors.New("a file needs a column that is not void")
	}
	return l, nil
}

// addFields adds the children of the group that was added last.
func (l *fileSchema) addFields(fields []arrow.Field, parent place) ([]*node, error) {
	group := len(l.elements) - 1
	var nodes []*node
	for i, f := range fields {
		if f.Type.ID() == arrow.NULL {
			if parent.maxRep > 0 {
				return nil, parent.fail(errors.New("a list or map cannot hold void"))
			}
			continue
		}
		n, err := l.addField(f, parent)
		if err != nil {
			return nil, err
		}
		n.index = i
		nodes = append(nodes, n)
	}
	l.elements[group].NumChildren = some(int32(len(nodes)))
	return nodes, nil
}

func (l *fileSchema) addField(f arrow.Field, parent place) (*node, error) {
	repetition := format.Required
	if f.Nullable {
		repetition = format.Optional
	}
	n := &node{place: parent.child(f.Name, repetition), optional: f.Nullable}
	if n.maxDef > math.MaxUint8 {
		return nil, n.fail(errors.New("nested more than 255 levels deep"))
	}
	e := schemaElement{Name: f.Name, RepetitionType: some(repetition)}
	if text, ok := f.Metadata.GetValue(fieldIDKey); ok {
		id, err := strconv.ParseInt(text, 10, 32)
		if err != nil {
			return nil, n.fail(fmt.Errorf("field id %q is not a 32-bit integer", text))
		}
		if id >= 0 { // Arrow writes -1 for none
			e.FieldID = some(int32(id))
		}
	}
	switch t := f.Type.(type) {
	case *arrow.StructType:
		return n, l.addStruct(n, e, t)
	case *arrow.ListType:
		e.annotate(&format.ListType{}, deprecated.List)
		element := t.ElemField()
		element.Name = "element"
		return n, l.addRepeated(n, e, "list", element)
	case *arrow.MapType:
		e.annotate(&format.MapType{}, deprecated.Map)
		key, value := t.KeyField(), t.ItemField()
		key.Name, key.Nullable, value.Name = "key", false, "value"
		return n, l.addRepeated(n, e, "key_value", key, value)
	}
	values, err := describeLeaf(&e, f.Type)
	if err != nil {
		return nil, n.fail(err)
	}
	if f.Metadata.FindKey(nullKey) >= 0 {
		e.LogicalType.Value = &format.NullType{}
	}
	n.column = &column{place: n.place, arrowType: f.Type, physical: e.Type.V, values: values}
	l.elements = append(l.elements, e)
	l.columns = append(l.columns, n.column)
	return n, nil
}

func (l *fileSchema) addStruct(n *node, e schemaElement, t *arrow.StructType) (err error) {
	l.elements = append(l.elements, e)
	if n.children, err = l.addFields(t.Fields(), n.place); err == nil && len(n.children) == 0 {
		return n.fail(errors.New("a struct needs a field that is not void"))
	}
	return err
}

func (l *fileSchema) addRepeated(n *node, e schemaElement, group string, fields ...arrow.Field) (err error) {
	n.repeated = true
	e.NumChildren = some[int32](1)
	l.elements = append(l.elements, e, schemaElement{Name: group, RepetitionType: some(format.Repeated)})
	n.children, err = l.addFields(fields, n.child(group, format.Repeated))
	return err
}

// describeLeaf sets the physical and logical types of e and returns the encoder for them.
func describeLeaf(e *schemaElement, t arrow.DataType) (valueEncoder, error) {
	switch t := t.(type) {
	case *arrow.BooleanType:
		e.Type = some(format.Boolean)
		return &boolEncoder{}, nil
	case *arrow.Int8Type:
		e.Type = some(format.Int32)
		e.annotate(&format.IntType{BitWidth: 8, IsSigned: true}, deprecated.Int8)
		return &numberEncoder[int32, uint32]{load: loadWidened[int8]}, nil
	case *arrow.Int16Type:
		e.Type = some(format.Int32)
		e.annotate(&format.IntType{BitWidth: 16, IsSigned: true}, deprecated.Int16)
		return &numberEncoder[int32, uint32]{load: loadWidened[int16]}, nil
	case *arrow.Int32Type:
		e.Type = some(format.Int32)
		return &numberEncoder[int32, uint32]{load: loadSame[int32]}, nil
	case *arrow.Date32Type:
		e.Type = some(format.Int32)
		e.annotate(&format.DateType{}, deprecated.Date)
		return &numberEncoder[int32, uint32]{load: loadSame[int32]}, nil
	case *arrow.Int64Type:
		e.Type = some(format.Int64)
		return &numberEncoder[int64, uint64]{load: loadSame[int64]}, nil
	case *arrow.Float32Type:
		e.Type = some(format.Float)
		return &numberEncoder[float32, uint32]{load: loadSame[float32]}, nil
	case *arrow.Float64Type:
		e.Type = some(format.Double)
		return &numberEncoder[float64, uint64]{load: loadSame[float64]}, nil
	case *arrow.StringType:
		e.Type = some(format.ByteArray)
		e.annotate(&format.StringType{}, deprecated.UTF8)
		return &stringEncoder{text: true}, nil
	case *arrow.BinaryType:
		e.Type = some(format.ByteArray)
		return &stringEncoder{}, nil
	case *arrow.TimestampType:
		if t.Unit == arrow.Microsecond {
			return describeTimestamp(e, t.TimeZone != ""), nil
		}
	case *arrow.Decimal128Type:
		if t.Precision >= 1 && t.Precision <= 38 && t.Scale >= 0 && t.Scale <= t.Precision {
			return describeDecimal(e, t), nil
		}
	}
	return nil, fmt.Errorf("the type %s cannot be written", t)
}

func describeTimestamp(e *schemaElement, utc bool) valueEncoder {
	e.Type = some(format.Int64)
	e.LogicalType.Value = &format.TimestampType{IsAdjustedToUTC: utc, Unit: format.TimeUnit{Value: &format.MicroSeconds{}}}
	if utc { // the converted type implies UTC
		e.ConvertedType = some(deprecated.TimestampMicros)
	}
	return &numberEncoder[int64, uint64]{load: loadSame[int64]}
}

func describeDecimal(e *schemaElement, t *arrow.Decimal128Type) valueEncoder {
	e.annotate(&format.DecimalType{Scale: t.Scale, Precision: t.Precision}, deprecated.Decimal)
	e.Scale, e.Precision = some(t.Scale), some(t.Precision)
	switch {
	case t.Precision <= 9:
		e.Type = some(format.Int32)
		return &numberEncoder[int32, uint32]{load: loadDecimals[int32]}
	case t.Precision <= 18:
		e.Type = some(format.Int64)
		return &numberEncoder[int64, uint64]{load: loadDecimals[int64]}
	}
	width := decimalWidth(t.Precision)
	e.Type, e.TypeLength = some(format.FixedLenByteArray), some(int32(width))
	return &wideDecimalEncoder{dict: stringDictionary{width: width}}
}

// check reports whether the arrays of batch have the types of the schema.
func (l *fileSchema) check(batch arrow.RecordBatch) error {
	if got, want := int(batch.NumCols()), l.schema.NumFields(); got != want {
		return fmt.Errorf("the batch has %d columns, but the file has %d", got, want)
	}
	for _, f := range l.fields {
		if got, want := batch.Column(f.index).DataType(), l.schema.Field(f.index).Type; !types.SameValues(got, want) {
			return f.fail(fmt.Errorf("the batch holds %s, but the file holds %s", got, want))
		}
	}
	return nil
}

func some[T any](v T) thrift.Null[T] { return thrift.Null[T]{V: v, Valid: true} }

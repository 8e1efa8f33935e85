package pqwrite

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// CreatedBy has the form that Java readers must parse before they trust statistics.
const CreatedBy = "levee version 1.0.0"

// prolepticCalendar tells Spark that old dates need no rebasing. Parquet has no
// field for that: Spark goes by the version of itself that a footer names, and
// without one it refuses old dates or shifts them, as the session is set.
var prolepticCalendar = []format.KeyValue{{Key: "org.apache.spark.version", Value: "3.1.0"}}

// schemaElement is format.SchemaElement with a field id that can be zero.
type schemaElement struct {
	Type           thrift.Null[format.Type]                `thrift:"1,optional"`
	TypeLength     thrift.Null[int32]                      `thrift:"2,optional"`
	RepetitionType thrift.Null[format.FieldRepetitionType] `thrift:"3,optional"`
	Name           string                                  `thrift:"4,required"`
	NumChildren    thrift.Null[int32]                      `thrift:"5,optional"`
	ConvertedType  thrift.Null[deprecated.ConvertedType]   `thrift:"6,optional"`
	Scale          thrift.Null[int32]                      `thrift:"7,optional"`
	Precision      thrift.Null[int32]                      `thrift:"8,optional"`
	FieldID        thrift.Null[int32]                      `thrift:"9,optional"`
	LogicalType    format.LogicalType                      `thrift:"10,optional"`
}

func (e *schemaElement) annotate(logical format.LogicalTypeValue, converted deprecated.ConvertedType) {
	e.LogicalType.Value, e.ConvertedType = logical, some(converted)
}

type fileMetaData struct {
	Version      int32                `thrift:"1,required"`
	Schema       []schemaElement      `thrift:"2,required"`
	NumRows      int64                `thrift:"3,required"`
	RowGroups    []format.RowGroup    `thrift:"4,required"`
	KeyValues    []format.KeyValue    `thrift:"5,optional"`
	CreatedBy    string               `thrift:"6,optional"`
	ColumnOrders []format.ColumnOrder `thrift:"7,optional"`
}

func (l *fileSchema) footer(rows int64, groups []format.RowGroup) ([]byte, error) {
	orders := make([]format.ColumnOrder, len(l.columns))
	for i := range orders {
		orders[i].Value = &format.TypeDefinedOrder{}
	}
	return thrift.Marshal(new(thrift.CompactProtocol), &fileMetaData{
		Version: 1, Schema: l.elements, NumRows: rows, RowGroups: groups, KeyValues: prolepticCalendar, CreatedBy: CreatedBy, ColumnOrders: orders,
	})
}

// pageHeader is encoded by hand: format.PageHeader always carries statistics,
// whose null count would have to be true, and encoding it allocates.
type pageHeader struct {
	kind                     format.PageType
	encoding                 format.Encoding
	values                   int
	uncompressed, compressed int
}

func (h pageHeader) append(b []byte) []byte {
	field := func(v int) { b = binary.AppendVarint(append(b, nextField|thriftInt32), int64(v)) }
	field(int(h.kind))
	field(h.uncompressed)
	field(h.compressed)
	if h.kind == format.DictionaryPage {
		b = append(b, (7-3)<<4|thriftStruct)
	} else {
		b = append(b, (5-3)<<4|thriftStruct)
	}
	field(h.values)
	field(int(h.encoding))
	if h.kind == format.DataPage {
		field(int(format.RLE)) // definition levels
		field(int(format.RLE)) // repetition levels
	}
	return append(b, thriftStop, thriftStop)
}

// In Thrift's compact protocol a field opens with the distance from the previous
// field's id, then its type.
const (
	nextField = 1 << 4

	thriftStop, thriftTrue, thriftFalse    = 0, 1, 2
	thriftInt32, thriftInt64               = 5, 6
	thriftBinary, thriftList, thriftStruct = 8, 9, 12
)

// appendListField opens the next field as a list of n elements.
func appendListField(b []byte, element byte, n int) []byte {
	const long = 15
	if b = append(b, nextField|thriftList, byte(min(n, long))<<4|element); n >= long {
		b = binary.AppendUvarint(b, uint64(n))
	}
	return b
}

func appendBinary(b, v []byte) []byte { return append(binary.AppendUvarint(b, uint64(len(v))), v...) }

// appendBool appends an element of a list.
func appendBool(b []byte, v bool) []byte {
	if v {
		return append(b, thriftTrue)
	}
	return append(b, thriftFalse)
}

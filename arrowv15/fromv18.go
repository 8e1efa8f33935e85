package arrowv15

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	arrow15 "github.com/apache/arrow/go/v15/arrow"
	array15 "github.com/apache/arrow/go/v15/arrow/array"
	ipc15 "github.com/apache/arrow/go/v15/arrow/ipc"
	memory15 "github.com/apache/arrow/go/v15/arrow/memory"
)

// FromV18 gives a v18 reader's batches, such as a scan's, as v15's.
// The result retains source until it is released itself, so release both.
func FromV18(source array.RecordReader) (array15.RecordReader, error) {
	from := source.Schema()
	to, err := SchemaFromV18(from)
	if err != nil {
		return nil, err
	}
	source.Retain()
	r := &reader15{schema: to}
	r.source = source
	r.convert = func() (arrow15.Record, error) {
		batch := source.RecordBatch()
		if !sameColumns18(batch.Schema(), from) {
			return nil, errOtherSchema
		}
		return batchFromV18(batch, to), nil
	}
	return r, nil
}

// SchemaFromV18 converts a schema with its metadata. It fails for the types
// that v15 lacks, decimal32 and decimal64, which no scan returns.
func SchemaFromV18(schema *arrow.Schema) (*arrow15.Schema, error) {
	var stream bytes.Buffer
	if err := ipc.NewWriter(&stream, ipc.WithSchema(schema)).Close(); err != nil {
		return nil, fmt.Errorf("arrowv15: convert the schema: %w", err)
	}
	r, err := ipc15.NewReader(&stream)
	if err != nil {
		return nil, fmt.Errorf("arrowv15: convert the schema: %w", err)
	}
	defer r.Release()
	return r.Schema(), nil
}

type reader15 struct {
	reader[arrow15.Record]
	schema *arrow15.Schema
}

func (r *reader15) Schema() *arrow15.Schema { return r.schema }

func sameColumns18(a, b *arrow.Schema) bool {
	return a == b || slices.EqualFunc(a.Fields(), b.Fields(), func(f, g arrow.Field) bool {
		return f.Name == g.Name && arrow.TypeEqual(f.Type, g.Type)
	})
}

func batchFromV18(batch arrow.RecordBatch, schema *arrow15.Schema) arrow15.Record {
	columns := make([]arrow15.Array, batch.NumCols())
	defer releaseAll(columns)
	for i, column := range batch.Columns() {
		data := dataFromV18(column.Data(), schema.Field(i).Type, batch)
		columns[i] = array15.MakeFromData(data)
		data.Release()
	}
	return array15.NewRecord(schema, columns, batch.NumRows())
}

func dataFromV18(from arrow.ArrayData, t arrow15.DataType, owner counted) *array15.Data {
	buffers := make([]*memory15.Buffer, len(from.Buffers()))
	defer releaseAll(buffers)
	for i, buffer := range from.Buffers() {
		if buffer != nil {
			buffers[i] = memory15.NewBufferWithAllocator(buffer.Bytes(), borrowFrom(owner))
		}
	}
	stored := t
	if extension, ok := t.(arrow15.ExtensionType); ok {
		stored = extension.StorageType()
	}
	if dictionary, ok := stored.(*arrow15.DictionaryType); ok {
		var values *array15.Data
		if source, _ := from.Dictionary().(*array.Data); source != nil {
			values = dataFromV18(source, dictionary.ValueType, owner)
			defer values.Release()
		}
		return array15.NewDataWithDictionary(t, from.Len(), buffers, from.NullN(), from.Offset(), values)
	}
	children := make([]arrow15.ArrayData, len(from.Children()))
	defer releaseAll(children)
	for i, child := range from.Children() {
		children[i] = dataFromV18(child, stored.(arrow15.NestedType).Fields()[i].Type, owner)
	}
	return array15.NewData(t, from.Len(), buffers, children, from.NullN(), from.Offset())
}

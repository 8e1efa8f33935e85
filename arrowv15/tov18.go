package arrowv15

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	arrow15 "github.com/apache/arrow/go/v15/arrow"
	array15 "github.com/apache/arrow/go/v15/arrow/array"
	ipc15 "github.com/apache/arrow/go/v15/arrow/ipc"
)

// ToV18 gives a v15 reader's batches as v18's, for appending to a table.
// The result retains source until it is released itself, so release both.
func ToV18(source array15.RecordReader) (array.RecordReader, error) {
	from := source.Schema()
	to, err := SchemaToV18(from)
	if err != nil {
		return nil, err
	}
	source.Retain()
	r := &reader18{schema: to}
	r.source = source
	r.convert = func() (arrow.RecordBatch, error) {
		batch := source.Record()
		if !sameColumns15(batch.Schema(), from) {
			return nil, errOtherSchema
		}
		return batchToV18(batch, to), nil
	}
	return r, nil
}

// SchemaToV18 converts a schema with its metadata, for creating a table.
func SchemaToV18(schema *arrow15.Schema) (*arrow.Schema, error) {
	// Both versions speak the IPC format, which can spell every type.
	var stream bytes.Buffer
	if err := ipc15.NewWriter(&stream, ipc15.WithSchema(schema)).Close(); err != nil {
		return nil, fmt.Errorf("arrowv15: convert the schema: %w", err)
	}
	r, err := ipc.NewReader(&stream)
	if err != nil {
		return nil, fmt.Errorf("arrowv15: convert the schema: %w", err)
	}
	defer r.Release()
	return r.Schema(), nil
}

type reader18 struct {
	reader[arrow.RecordBatch]
	schema *arrow.Schema
}

func (r *reader18) Schema() *arrow.Schema          { return r.schema }
func (r *reader18) RecordBatch() arrow.RecordBatch { return r.batch }

func sameColumns15(a, b *arrow15.Schema) bool {
	return a == b || slices.EqualFunc(a.Fields(), b.Fields(), func(f, g arrow15.Field) bool {
		return f.Name == g.Name && arrow15.TypeEqual(f.Type, g.Type)
	})
}

func batchToV18(batch arrow15.Record, schema *arrow.Schema) arrow.RecordBatch {
	columns := make([]arrow.Array, batch.NumCols())
	defer releaseAll(columns)
	for i, column := range batch.Columns() {
		data := dataToV18(column.Data(), schema.Field(i).Type, batch)
		columns[i] = array.MakeFromData(data)
		data.Release()
	}
	return array.NewRecordBatch(schema, columns, batch.NumRows())
}

func dataToV18(from arrow15.ArrayData, t arrow.DataType, owner counted) *array.Data {
	buffers := make([]*memory.Buffer, len(from.Buffers()))
	defer releaseAll(buffers)
	for i, buffer := range from.Buffers() {
		if buffer != nil {
			buffers[i] = memory.NewBufferWithAllocator(buffer.Bytes(), borrowFrom(owner))
		}
	}
	stored := t
	if extension, ok := t.(arrow.ExtensionType); ok {
		stored = extension.StorageType()
	}
	if dictionary, ok := stored.(*arrow.DictionaryType); ok {
		var values *array.Data
		if source := from.Dictionary().(*array15.Data); source != nil {
			values = dataToV18(source, dictionary.ValueType, owner)
			defer values.Release()
		}
		return array.NewDataWithDictionary(t, from.Len(), buffers, from.NullN(), from.Offset(), values)
	}
	children := make([]arrow.ArrayData, len(from.Children()))
	defer releaseAll(children)
	for i, child := range from.Children() {
		children[i] = dataToV18(child, stored.(arrow.NestedType).Fields()[i].Type, owner)
	}
	return array.NewData(t, from.Len(), buffers, children, from.NullN(), from.Offset())
}

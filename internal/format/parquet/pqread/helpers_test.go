package pqread

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math/bits"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/levee/levee/internal/sql/syntax"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func ddl(text string) *arrow.Schema { return must(syntax.ParseSchema(text)) }

func open(t testing.TB, data []byte) *File {
	t.Helper()
	f, err := Open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// cell shows one value, whatever the array's field names and nullability.
func cell(a arrow.Array, i int) string {
	if a.IsNull(i) || a.DataType().ID() == arrow.NULL {
		return "null"
	}
	var parts []string
	switch a := a.(type) {
	case array.ListLike:
		for j, end := a.ValueOffsets(i); j < end; j++ {
			parts = append(parts, cell(a.ListValues(), int(j)))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case *array.Struct:
		for j := range a.NumField() {
			parts = append(parts, cell(a.Field(j), i))
		}
		return "{" + strings.Join(parts, " ") + "}"
	case *array.Timestamp:
		return a.Value(i).ToTime(arrow.Microsecond).Format("2006-01-02T15:04:05.999999")
	case *array.Decimal128:
		return a.Value(i).ToString(a.DataType().(*arrow.Decimal128Type).Scale)
	}
	return a.ValueStr(i)
}

func rowsOf(batch arrow.RecordBatch) []string {
	rows := make([]string, batch.NumRows())
	parts := make([]string, batch.NumCols())
	for i := range rows {
		for j, column := range batch.Columns() {
			parts[j] = cell(column, i)
		}
		rows[i] = strings.Join(parts, "|")
	}
	return rows
}

// readRows reads a whole file, in its own schema if want is nil. It looks at
// the batches only at the end, when any reuse of their memory would show.
func readRows(t testing.TB, data []byte, want *arrow.Schema, opts *ReadOptions) (rows []string, err error) {
	t.Helper()
	f, err := Open(bytes.NewReader(data), int64(len(data)))
	if err == nil && want == nil {
		want, err = f.Schema()
	}
	if err != nil {
		return nil, err
	}
	var batches []Batch
	for batch, err := range f.Read(t.Context(), want, opts) {
		if err != nil {
			return nil, err
		}
		batches = append(batches, batch)
	}
	for _, batch := range batches {
		if batch.FirstRow != int64(len(rows)) || !batch.Schema().Equal(want) {
			t.Fatalf("batch at row %d has FirstRow %d and schema %s", len(rows), batch.FirstRow, batch.Schema())
		}
		if err := array.ValidateRecord(batch); err != nil {
			t.Fatal(err)
		}
		rows = append(rows, rowsOf(batch)...)
	}
	if int64(len(rows)) != f.NumRows() {
		t.Fatalf("read %d of %d rows", len(rows), f.NumRows())
	}
	rest := ReadOptions{FromRow: f.NumRows() * 7 / 8, ByFieldID: opts != nil && opts.ByFieldID}
	for batch, err := range f.Read(t.Context(), want, &rest) {
		if err != nil || batch.FirstRow != rest.FromRow || !slices.Equal(rowsOf(batch), rows[batch.FirstRow:][:batch.NumRows()]) {
			t.Fatalf("a read from row %d differs: %v", rest.FromRow, err)
		}
		break
	}
	return rows, nil
}

func expectRows(t *testing.T, data []byte, want *arrow.Schema, opts *ReadOptions, expected ...string) {
	t.Helper()
	rows, err := readRows(t, data, want, opts)
	if err != nil {
		t.Fatal(err)
	}
	if len(rows) != len(expected) {
		t.Fatalf("got %d rows, want %d", len(rows), len(expected))
	}
	for i := range rows {
		if rows[i] != expected[i] {
			t.Fatalf("row %d:\n got %s\nwant %s", i, rows[i], expected[i])
		}
	}
}

func expectError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want %q with %q", err, kind, text)
	}
}

// writeArrow writes a file with arrow-go, which shares no code with this package.
func writeArrow(t testing.TB, batch arrow.RecordBatch, options ...parquet.WriterProperty) []byte {
	t.Helper()
	var out bytes.Buffer
	w := must(pqarrow.NewFileWriter(batch.Schema(), &out, parquet.NewWriterProperties(options...), pqarrow.DefaultWriterProps()))
	if err := errors.Join(w.Write(batch), w.Close()); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// rawField is a field of a file that is built by hand, for the layouts and
// faults that no current writer makes. A leaf has one PLAIN page.
type rawField struct {
	format.SchemaElement
	fields     []rawField
	reps, defs []uint8
	values     []any
}

const required, optional, repeated = format.Required, format.Optional, format.Repeated

func group(repetition format.FieldRepetitionType, name string, fields ...rawField) rawField {
	return rawField{fields: fields, SchemaElement: format.SchemaElement{
		Name: name, RepetitionType: thrift.New(repetition), NumChildren: thrift.New(int32(len(fields))),
	}}
}

func leaf(repetition format.FieldRepetitionType, name string, physical format.Type, values ...any) rawField {
	return rawField{values: values, SchemaElement: format.SchemaElement{
		Name: name, RepetitionType: thrift.New(repetition), Type: thrift.New(physical),
	}}
}

func (f rawField) as(converted deprecated.ConvertedType) rawField {
	f.ConvertedType.Set(converted)
	return f
}

func (f rawField) logical(t format.LogicalTypeValue) rawField {
	f.LogicalType.Value = t
	return f
}

func (f rawField) length(n int32) rawField {
	f.TypeLength.Set(n)
	return f
}

func (f rawField) id(id int32) rawField {
	f.FieldID = id
	return f
}

// levels sets a leaf's levels, one digit each.
func (f rawField) levels(reps, defs string) rawField {
	digits := func(s string) []uint8 { return bytes.Map(func(r rune) rune { return r - '0' }, []byte(s)) }
	f.reps, f.defs = digits(reps), digits(defs)
	return f
}

func plainBytes(physical format.Type, values ...any) (plain []byte) {
	for _, v := range values {
		switch x := v.(type) {
		case string:
			if physical == format.ByteArray {
				plain = binary.LittleEndian.AppendUint32(plain, uint32(len(x)))
			}
			v = []byte(x)
		case int:
			if v = int64(x); physical == format.Int32 {
				v = int32(x)
			}
		}
		plain = must(binary.Append(plain, binary.LittleEndian, v))
	}
	return plain
}

type rawFile struct {
	editPage   func(*format.PageHeader, *[]byte)
	editFooter func(*format.FileMetaData)
	data       []byte
	meta       format.FileMetaData
}

func build(fields ...rawField) []byte { return rawFile{}.build(fields...) }

func (r rawFile) build(fields ...rawField) []byte {
	r.data = []byte(magic)
	r.meta.RowGroups = []format.RowGroup{{}}
	r.add(group(required, "root", fields...), 0, 0)
	r.meta.RowGroups[0].NumRows = r.meta.NumRows
	if r.editFooter != nil {
		r.editFooter(&r.meta)
	}
	return withFooter(r.data, must(thrift.Marshal(new(thrift.CompactProtocol), &r.meta)))
}

func withFooter(data, footer []byte) []byte {
	return slices.Concat(data, footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte(magic))
}

func (r *rawFile) add(f rawField, rep, def uint8) {
	r.meta.Schema = append(r.meta.Schema, f.SchemaElement)
	if f.RepetitionType.V != required {
		def++
	}
	if f.RepetitionType.V == repeated {
		rep++
	}
	for _, child := range f.fields {
		r.add(child, rep, def)
	}
	if !f.Type.Valid {
		return
	}
	count := max(len(f.defs), len(f.values))
	if r.meta.NumRows = int64(count); rep > 0 {
		r.meta.NumRows = int64(countLevel(f.reps, 0))
	}
	body := slices.Concat(encodeLevels(f.reps, rep), encodeLevels(f.defs, def), plainBytes(f.Type.V, f.values...))
	header := format.PageHeader{
		UncompressedPageSize: int32(len(body)), CompressedPageSize: int32(len(body)), CRC: int32(crc32.ChecksumIEEE(body)),
		DataPageHeader: thrift.New(format.DataPageHeader{
			NumValues: int32(count), DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		}),
	}
	if r.editPage != nil {
		r.editPage(&header, &body)
	}
	page := append(must(thrift.Marshal(new(thrift.CompactProtocol), &header)), body...)
	r.meta.RowGroups[0].Columns = append(r.meta.RowGroups[0].Columns, format.ColumnChunk{MetaData: format.ColumnMetaData{
		Type: f.Type.V, NumValues: int64(count), DataPageOffset: int64(len(r.data)), TotalCompressedSize: int64(len(page)),
		Encoding: []format.Encoding{format.Plain}, PathInSchema: []string{f.Name},
		Statistics: format.Statistics{NullCount: int64(count - len(f.values))},
	}})
	r.data = append(r.data, page...)
}

func encodeLevels(levels []uint8, limit uint8) []byte {
	if limit == 0 {
		return nil
	}
	encoded := must((&rle.Encoding{BitWidth: bits.Len8(limit)}).EncodeLevels(nil, levels))
	return plainBytes(format.ByteArray, string(encoded))
}

func firstChunk(m *format.FileMetaData) *format.ColumnMetaData {
	return &m.RowGroups[0].Columns[0].MetaData
}

// typeText shows a type without nullability or the names of list elements.
func typeText(t arrow.DataType) string {
	nested, ok := t.(arrow.NestedType)
	if !ok {
		return t.String()
	}
	var parts []string
	for _, f := range nested.Fields() {
		if t.ID() != arrow.STRUCT {
			f.Name = ""
		}
		parts = append(parts, f.Name+":"+typeText(f.Type))
	}
	return fmt.Sprint(t.Name(), parts)
}

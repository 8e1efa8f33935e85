package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/format/parquet/pqwrite"
	"github.com/levee/levee/internal/types"
)

// A parquetWriter writes the footer only in Close, so no reader takes the output of a failure for a file.
type parquetWriter struct {
	file   *pqwrite.Writer
	schema *arrow.Schema
}

func newParquetWriter(w io.Writer, schema *arrow.Schema, opts Options) (Writer, error) {
	schema = arrow.NewSchema(storableFields(schema.Fields(), opts.Renamed), nil)
	file, err := pqwrite.NewWriter(w, schema, nil)
	if err != nil {
		return nil, err
	}
	return &parquetWriter{file, schema}, nil
}

// storableFields gives each field a name of its own, by which readers can ask for it.
func storableFields(fields []arrow.Field, renamed func(from, to string)) []arrow.Field {
	taken, kept := map[string]bool{}, map[string]bool{}
	for _, f := range fields {
		taken[strings.ToLower(f.Name)] = true
	}
	for i, f := range fields {
		name := strings.ToValidUTF8(f.Name, "_")
		if key := strings.ToLower(name); name == "" || kept[key] {
			base := name
			for n := 1; taken[strings.ToLower(name)] || name == base; n++ {
				name = fmt.Sprintf("%s_%d", base, n)
			}
		}
		if taken[strings.ToLower(name)], kept[strings.ToLower(name)] = true, true; name != f.Name && renamed != nil {
			renamed(f.Name, name)
		}
		fields[i] = storableField(name, f.Type, renamed)
	}
	return fields
}

func storableField(name string, t arrow.DataType, renamed func(from, to string)) arrow.Field {
	f, parts := arrow.Field{Name: name, Type: t, Nullable: true}, types.Parts(t)
	switch t.ID() {
	case arrow.NULL:
		return pqwrite.NullField(name)
	case arrow.STRUCT:
		if len(parts) == 0 { // Parquet has no empty groups
			parts = []arrow.Field{{Name: "_empty", Type: arrow.Null}}
		}
		f.Type = arrow.StructOf(storableFields(parts, renamed)...)
	case arrow.LIST:
		f.Type = arrow.ListOfField(storableField("element", parts[0].Type, renamed))
	case arrow.MAP:
		key := arrow.Field{Name: "key", Type: storableField("key", parts[0].Type, renamed).Type}
		f.Type = arrow.MapOfFields(key, storableField("value", parts[1].Type, renamed))
	}
	return f
}

// storableData gives values the type that storableField has made of theirs.
func storableData(data arrow.ArrayData, t arrow.DataType) arrow.ArrayData {
	nested, ok := t.(arrow.NestedType)
	if data.DataType().ID() == arrow.NULL {
		return arrays.Nulls(t, data.Len()).Data()
	} else if !ok {
		return data
	}
	var children []arrow.ArrayData
	for i, f := range nested.Fields() {
		if i < len(data.Children()) {
			children = append(children, storableData(data.Children()[i], f.Type))
		} else {
			children = append(children, arrays.Nulls(f.Type, data.Offset()+data.Len()).Data())
		}
	}
	return arrays.WithChildren(data, t, children...)
}

func (p *parquetWriter) Write(batch arrow.RecordBatch) error {
	columns := make([]arrow.Array, batch.NumCols())
	for i, column := range batch.Columns() {
		f := p.schema.Field(i)
		columns[i] = array.MakeFromData(storableData(arrays.Borrow(column).Data(), f.Type))
		if types.Holds(f.Type, arrow.STRING) { // other writers may have stored text that is not UTF-8
			if _, err := arrays.ConformArray(columns[i], f.Type); err != nil {
				return fmt.Errorf("column %q cannot be written as Parquet; cast its text to binary: %w", f.Name, err)
			}
		}
	}
	return p.file.Write(array.NewRecordBatch(p.schema, columns, batch.NumRows()))
}

func (p *parquetWriter) Close() error {
	_, err := p.file.Close()
	return err
}

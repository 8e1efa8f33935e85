package render

import (
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/types/textconv"
)

func newJSONLWriter(w io.Writer, schema *arrow.Schema) Writer {
	keys := make([][]byte, schema.NumFields())
	for c := range keys {
		keys[c] = append(textconv.AppendJSONString(nil, schema.Field(c).Name, textconv.Output), ':')
	}
	return &lineWriter{w: w, asJSON: mayHoldText, appendRow: func(dst []byte, columns []arrow.Array, row int) []byte {
		dst = append(dst, '{')
		for c, column := range columns {
			dst = textconv.Output.AppendJSON(append(appendComma(dst, c), keys[c]...), column, row)
		}
		return append(dst, '}')
	}}
}

// CheckJSON refuses text that is not UTF-8, which other writers may have stored
// and JSON cannot hold.
func CheckJSON(batch arrow.RecordBatch) error { return checkUTF8(batch, mayHoldText) }

func mayHoldText(id arrow.Type) bool { return id == arrow.STRING || arrow.IsNested(id) }

func checkUTF8(batch arrow.RecordBatch, wanted func(arrow.Type) bool) error {
	for i, column := range batch.Columns() {
		if !wanted(column.DataType().ID()) {
			continue
		}
		if _, err := arrays.ConformArray(arrays.Borrow(column), column.DataType()); err != nil {
			return fmt.Errorf("column %q cannot be written as JSON; cast its text to binary, or use the Arrow format: %w", batch.ColumnName(i), err)
		}
	}
	return nil
}

// AppendTexts appends a row as a JSON array of strings and nulls, which no
// reader rounds. The columns must have passed [CheckText] and [CheckJSON].
func AppendTexts(dst []byte, columns []arrow.Array, row int) []byte {
	var text []byte
	dst = append(dst, '[')
	for c, column := range columns {
		if dst = appendComma(dst, c); arrays.IsNull(column, row) {
			dst = append(dst, "null"...)
			continue
		}
		text = textconv.Output.Append(text[:0], column, row)
		dst = textconv.AppendJSONString(dst, text, textconv.Output)
	}
	return append(dst, ']')
}

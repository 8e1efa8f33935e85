package render

import (
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/types/textconv"
)

func newJSONLWriter(w io.Writer, schema *arrow.Schema, opts Options) Writer {
	lines := &Lines{start: "{", end: "}\n", asJSON: mayHoldText}
	for c, f := range schema.Fields() {
		lines.add(comma(c)+string(appendJSONString(nil, []byte(f.Name)))+":", jsonValue(f.Type))
	}
	return &lineWriter{w: w, lines: lines, prompt: opts.Prompt}
}

// TextArrays gives each row as a JSON array of strings and nulls, which no
// reader rounds. The schema must have passed [CheckText].
func TextArrays(schema *arrow.Schema) *Lines {
	lines := &Lines{start: "[", end: "]\n", asJSON: mayHoldText}
	for c, f := range schema.Fields() {
		if mayHoldText(f.Type.ID()) {
			lines.add(comma(c), jsonText)
		} else {
			lines.add(comma(c), jsonQuoted)
		}
	}
	return lines
}

var (
	jsonQuoted = dress{null: "null", quote: `"`}
	jsonText   = dress{null: "null", quote: `"`, escape: appendJSONString, special: byteSet{below: ' ', a: '"', b: '\\', fromDEL: true}}
	// NaN and Infinity are no numbers in JSON.
	jsonFloat = dress{null: "null", escape: appendJSONString, special: byteSet{a: 'N', b: 'I'}}
)

func appendJSONString(dst, text []byte) []byte {
	return textconv.AppendJSONString(dst, text, textconv.Output)
}

func jsonValue(t arrow.DataType) dress {
	switch t.ID() {
	case arrow.STRING:
		return jsonText
	case arrow.BINARY, arrow.DATE32, arrow.TIMESTAMP:
		return jsonQuoted
	case arrow.FLOAT32, arrow.FLOAT64:
		return jsonFloat
	}
	return dress{null: "null"}
}

func mayHoldText(id arrow.Type) bool { return id == arrow.STRING || arrow.IsNested(id) }

// checkUTF8 refuses text that is not UTF-8, which other writers may have stored and JSON cannot hold.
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

package statements

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/format/render"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query"
	"github.com/levee/levee/server/internal/api"
)

type reply struct {
	ID     string `json:"statement_id"`
	Status struct {
		State string `json:"state"`
	} `json:"status"`
	Manifest struct {
		Format string `json:"format"`
		Schema struct {
			Count   int      `json:"column_count"`
			Columns []column `json:"columns"`
		} `json:"schema"`
		Rows      int64 `json:"total_row_count"`
		Truncated bool  `json:"truncated"`
	} `json:"manifest"`
	Result  chunk    `json:"result"`
	Notices []string `json:"notices"`
}

type column struct {
	Name     string `json:"name"`
	Position int    `json:"position"`
	TypeName string `json:"type_name"`
	TypeText string `json:"type_text"`
}

type chunk struct {
	Rows int64           `json:"row_count"`
	Data json.RawMessage `json:"data_array"`
}

func replyOf(id string, result *query.Result, maxRows, maxBytes int64) (_ *reply, err error) {
	r := &reply{ID: id, Result: chunk{Data: json.RawMessage("[]")}}
	r.Status.State, r.Manifest.Format, r.Manifest.Schema.Columns = "SUCCEEDED", inlineFormat, []column{}
	if rows := result.Rows; rows != nil {
		if err := render.CheckText(rows.Schema()); err != nil {
			return nil, api.Invalidf("%v", err)
		}
		for i, field := range rows.Schema().Fields() {
			r.Manifest.Schema.Columns = append(r.Manifest.Schema.Columns, columnOf(i, field))
		}
		if r.Result, r.Manifest.Truncated, err = take(rows, maxRows, maxBytes); err != nil {
			return nil, err
		}
	}
	r.Manifest.Schema.Count, r.Manifest.Rows = len(r.Manifest.Schema.Columns), r.Result.Rows
	r.Notices = append([]string{}, result.Notices...)
	return r, nil
}

// typeNames are those of the API that differ from SQL's.
var typeNames = map[string]string{"TINYINT": "BYTE", "SMALLINT": "SHORT", "BIGINT": "LONG", "VOID": "NULL"}

func columnOf(position int, field arrow.Field) column {
	text := types.TypeName(field.Type)
	name := strings.ToUpper(text[:strings.IndexAny(text+"(", "(<")])
	if other, ok := typeNames[name]; ok {
		name = other
	}
	return column{Name: field.Name, Position: position, TypeName: name, TypeText: text}
}

// take reads whole rows while they fit, and reports whether it left one out.
func take(rows array.RecordReader, maxRows, maxBytes int64) (_ chunk, truncated bool, _ error) {
	data, count := []byte{'['}, int64(0)
	arrays, lines := render.TextArrays(rows.Schema()), []byte(nil)
	for !truncated && rows.Next() {
		batch := rows.RecordBatch()
		fit := mayFit(batch, maxRows-count, maxBytes-int64(len(data)))
		var err error
		if lines, err = arrays.Append(lines[:0], batch.NewSlice(0, fit)); err != nil {
			return chunk{}, false, api.Invalidf("%v", err)
		}
		for line := range bytes.Lines(lines) {
			if truncated = int64(len(data)+len(line)) > maxBytes; truncated {
				break
			}
			data, count = append(data, line...), count+1
			data[len(data)-1] = ',' // in place of the line's end
		}
		truncated = truncated || fit < batch.NumRows()
	}
	return chunk{Rows: count, Data: append(bytes.TrimSuffix(data, []byte(",")), ']')}, truncated, rows.Err()
}

// mayFit counts the first rows of a batch that are worth writing out. The text of a
// row that is too large would take many times its memory.
func mayFit(batch arrow.RecordBatch, rows, room int64) int64 {
	rows = min(rows, batch.NumRows())
	for row := range rows {
		for _, column := range batch.Columns() {
			if room -= leastText(column, int(row)); room < 0 {
				return row
			}
		}
	}
	return rows
}

// leastText is no more than the bytes of a value's text.
func leastText(values arrow.Array, row int) int64 {
	size := int64(1)
	if values.IsNull(row) {
		return size
	}
	switch values := values.(type) {
	case array.BinaryLike:
		size += int64(values.ValueLen(row))
	case *array.Map:
		for i, end := values.ValueOffsets(row); i < end; i++ {
			size += leastText(values.Keys(), int(i)) + leastText(values.Items(), int(i))
		}
	case array.ListLike:
		for i, end := values.ValueOffsets(row); i < end; i++ {
			size += leastText(values.ListValues(), int(i))
		}
	case *array.Struct:
		for i := range values.NumField() {
			size += int64(len(values.DataType().(*arrow.StructType).Field(i).Name)) + leastText(values.Field(i), row)
		}
	}
	return size
}

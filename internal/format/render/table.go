package render

import (
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/types/textconv"
)

// Columns can only be aligned over rows held in memory, so a long result is
// written as pages, each with its own header and widths.
const (
	pageRows  = 1000
	pageBytes = 4 << 20 // counting padding: one wide cell widens every row
)

type tableWriter struct {
	w       io.Writer
	header  table.Row
	configs []table.ColumnConfig
	rows    []table.Row
	widths  []int // of each column's longest cell on this page, in bytes
}

func newTableWriter(w io.Writer, schema *arrow.Schema) Writer {
	t := &tableWriter{w: w, widths: make([]int, schema.NumFields())}
	for c, f := range schema.Fields() {
		t.header = append(t.header, Printable(f.Name))
		if id := f.Type.ID(); arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id) {
			t.configs = append(t.configs, table.ColumnConfig{Number: c + 1, Align: text.AlignRight, AlignHeader: text.AlignRight})
		}
	}
	return t
}

func (t *tableWriter) Write(batch arrow.RecordBatch) error {
	var buf []byte
	for i := range int(batch.NumRows()) {
		row := make(table.Row, batch.NumCols())
		for c, column := range batch.Columns() {
			row[c] = "NULL"
			if !arrays.IsNull(column, i) {
				buf = textconv.Output.Append(buf[:0], column, i)
				row[c] = Printable(string(buf))
			}
		}
		if err := t.add(row); err != nil {
			return err
		}
	}
	return nil
}

func (t *tableWriter) add(row table.Row) error {
	if width := t.widen(row); len(t.rows) == pageRows || len(t.rows)*width > pageBytes {
		if err := t.writePage(); err != nil {
			return err
		}
		t.widen(row)
	}
	t.rows = append(t.rows, row)
	return nil
}

// widen makes room for the row on this page and returns the page's width.
func (t *tableWriter) widen(row table.Row) int {
	total := 0
	for c, cell := range row {
		t.widths[c] = max(t.widths[c], len(cell.(string)), len(t.header[c].(string)))
		total += t.widths[c] + len(" | ")
	}
	return total
}

// Close writes the last page, which is empty only if the whole result is.
func (t *tableWriter) Close() error { return t.writePage() }

func (t *tableWriter) writePage() error {
	page := table.NewWriter()
	page.Style().Format.Header = text.FormatDefault
	page.SetColumnConfigs(t.configs)
	page.AppendHeader(t.header)
	page.AppendRows(t.rows)
	t.rows = nil
	clear(t.widths)
	_, err := io.WriteString(t.w, page.Render()+"\n")
	return err
}

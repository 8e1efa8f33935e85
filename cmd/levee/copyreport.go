package main

import (
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/internal/render"
)

// copyReport is the result of a load, with its files counted by status.
type copyReport struct {
	*copyinto.Result
	loaded, alreadyLoaded, changed int64
	elapsed                        time.Duration
}

func newCopyReport(res *copyinto.Result, elapsed time.Duration) copyReport {
	r := copyReport{Result: res, elapsed: elapsed}
	for _, f := range res.Files {
		switch f.Status {
		case copyinto.Loaded:
			r.loaded++
		case copyinto.AlreadyLoaded:
			r.alreadyLoaded++
		case copyinto.Changed:
			r.changed++
		}
	}
	return r
}

// tellNotices reports whatever kept the table from getting the source as it is.
func tellNotices(res *copyinto.Result) {
	for _, notice := range res.Notices {
		tell("notice", notice)
	}
	if res.RowsDropped > 0 {
		tell("warning", "dropped "+count(res.RowsDropped, "bad row"))
	}
	if res.RowsNulled > 0 {
		tell("warning", "loaded "+count(res.RowsNulled, "bad row")+" with nulls for what could not be read")
	}
}

func (r copyReport) writeSummary(w io.Writer, table string) error {
	if r.Created {
		table = "new table " + table
	}
	line := fmt.Sprintf("Nothing to load into %s, version %d", table, r.Version)
	if r.loaded > 0 {
		megabytes := float64(r.BytesRead) / 1e6
		line = fmt.Sprintf("Loaded %s from %s (%.1f MB, %.1f MB/s) into %s, version %d",
			count(r.Rows, "row"), count(r.loaded, "file"), megabytes, megabytes/r.elapsed.Seconds(), table, r.Version)
	}
	if skipped := r.alreadyLoaded + r.changed; skipped > 0 {
		line += fmt.Sprintf("; skipped %s already loaded", count(skipped, "file"))
	}
	_, err := fmt.Fprintln(w, render.Printable(line))
	return err
}

func (r copyReport) writeRow(out *output) error {
	var fields []arrow.Field
	var columns []arrow.Array
	add := func(name string, b array.Builder) {
		fields = append(fields, arrow.Field{Name: name, Type: b.Type()})
		columns = append(columns, b.NewArray())
	}
	number := func(name string, n int64) {
		b := array.NewInt64Builder(memory.DefaultAllocator)
		b.Append(n)
		add(name, b)
	}
	flag := func(name string, set bool) {
		b := array.NewBooleanBuilder(memory.DefaultAllocator)
		b.Append(set)
		add(name, b)
	}
	number("version", r.Version)
	flag("committed", r.Committed)
	flag("created", r.Created)
	number("rows", r.Rows)
	number("rows_dropped", r.RowsDropped)
	number("rows_nulled", r.RowsNulled)
	number("files_loaded", r.loaded)
	number("files_already_loaded", r.alreadyLoaded)
	number("files_changed", r.changed)
	number("bytes_read", r.BytesRead)
	number("files_written", r.FilesWritten)
	number("bytes_written", r.BytesWritten)

	schema := arrow.NewSchema(fields, nil)
	w, err := out.rows(schema)
	if err != nil {
		return err
	}
	if err := w.Write(array.NewRecordBatch(schema, columns, 1)); err != nil {
		return err
	}
	return w.Close()
}

// count writes "1 row" or "12,345 rows".
func count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits + " " + noun
}

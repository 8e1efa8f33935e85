package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/format/render"
)

// copyReport is the result of a load, and how long it took if that is known.
type copyReport struct {
	*copyinto.Result
	elapsed time.Duration
}

func (r copyReport) files(status copyinto.Status) int64 { return int64(r.Count(status)) }

func (r copyReport) replaced() (n int64) {
	for _, f := range r.Files {
		if f.Replaced {
			n++
		}
	}
	return n
}

// tellNotices reports whatever kept the table from getting the source as it is.
func tellNotices(res *copyinto.Result) {
	for _, notice := range res.Notices {
		tell("notice", notice)
	}
	if res.RowsQuarantined > 0 {
		tell("warning", "quarantined "+count(res.RowsQuarantined, "bad row")+", with the load_id "+res.LoadID)
	} else if res.RowsDropped > 0 {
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
	if r.files(copyinto.Loaded) > 0 {
		line = fmt.Sprintf("Loaded %s from %s%s into %s, version %d",
			count(r.Rows, "row"), count(r.files(copyinto.Loaded), "file"), r.speed(), table, r.Version)
	}
	if r.Committed && !r.Created && r.files(copyinto.Loaded) == 0 && r.replaced() == 0 {
		line += "; recorded that the source has moved"
	}
	if n := r.replaced(); n > 0 {
		line += fmt.Sprintf("; removed %s that %s gave before", count(r.RowsRemoved, "row"), count(n, "changed file"))
	}
	if n := r.files(copyinto.AlreadyLoaded); n > 0 {
		line += fmt.Sprintf("; skipped %s already loaded", count(n, "file"))
	}
	for _, status := range []copyinto.Status{copyinto.Changed, copyinto.Empty, copyinto.Corrupt, copyinto.Missing} {
		if n := r.files(status); n > 0 {
			line += "; skipped " + count(n, status.String()+" file")
		}
	}
	if len(r.NewColumns) > 0 {
		line += fmt.Sprintf("; added %s (%s)", count(int64(len(r.NewColumns)), "column"), strings.Join(r.NewColumns, ", "))
	}
	if r.RowsDropped > 0 {
		line += "; rejected " + count(r.RowsDropped, "row")
	}
	if !r.BadRecords.IsZero() {
		line += "; the bad records are in " + r.BadRecords.String()
	}
	_, err := fmt.Fprintln(w, render.Printable(line))
	return err
}

// speed is empty for a load too small for its rate to mean anything.
func (r copyReport) speed() string {
	megabytes := float64(r.BytesRead) / 1e6
	if megabytes < 1 || r.elapsed == 0 {
		return ""
	}
	return fmt.Sprintf(" (%.1f MB, %.1f MB/s)", megabytes, megabytes/r.elapsed.Seconds())
}

func (r copyReport) row() arrow.RecordBatch {
	var fields []arrow.Field
	var columns []arrow.Array
	add := func(name string, t arrow.DataType, value any) {
		fields, columns = append(fields, arrow.Field{Name: name, Type: t}), append(columns, arrays.Repeat(t, value, 1))
	}
	number, flag := arrow.PrimitiveTypes.Int64, arrow.FixedWidthTypes.Boolean
	add("version", number, r.Version)
	add("committed", flag, r.Committed)
	add("created", flag, r.Created)
	add("rows", number, r.Rows)
	add("rows_dropped", number, r.RowsDropped)
	add("rows_nulled", number, r.RowsNulled)
	add("files_loaded", number, r.files(copyinto.Loaded))
	add("files_already_loaded", number, r.files(copyinto.AlreadyLoaded))
	add("files_changed", number, r.files(copyinto.Changed))
	add("bytes_read", number, r.BytesRead)
	add("files_written", number, r.FilesWritten)
	add("bytes_written", number, r.BytesWritten)
	add("rows_blank", number, r.RowsBlank)
	add("files_corrupt", number, r.files(copyinto.Corrupt))
	add("files_missing", number, r.files(copyinto.Missing))
	var badRecords any
	if !r.BadRecords.IsZero() {
		badRecords = r.BadRecords.String()
	}
	add("bad_records", arrow.BinaryTypes.String, badRecords)
	add("files_replaced", number, r.replaced())
	add("rows_removed", number, r.RowsRemoved)
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, 1)
}

func writeBatch(out *output, batch arrow.RecordBatch) error {
	w, err := out.rows(batch.Schema())
	if err != nil {
		return err
	}
	if err := w.Write(batch); err != nil {
		return err
	}
	return w.Close()
}

// writeValidation prints the preview as the result, and fails if the load would.
func writeValidation(out *output, res *copyinto.Result) error {
	v := res.Validation
	if v.Preview.NumCols() > 0 {
		if err := writeBatch(out, v.Preview); err != nil && !out.readerGone { // the verdict matters even then
			return err
		}
	}
	if len(v.NewColumns) > 0 {
		tell("notice", "the load would add the columns "+strings.Join(v.NewColumns, ", "))
	}
	for _, bad := range v.BadRecords {
		tell("warning", fmt.Sprintf("%s, line %d: %s", bad.File, bad.Line, bad.Reason))
	}
	if v.Rejected > 0 {
		tell("warning", "the load would go past "+count(v.Rejected, "bad row"))
	}
	for _, err := range v.Errors {
		tell("invalid", err.Error())
	}
	if len(v.Errors) > 0 {
		return fmt.Errorf("validation found %s; nothing was written", count(int64(len(v.Errors)), "error"))
	}
	tell("valid", fmt.Sprintf("checked %s, with %s to load; nothing was written", count(v.Rows, "row"), count(int64(res.Count(copyinto.Pending)), "file")))
	return nil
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

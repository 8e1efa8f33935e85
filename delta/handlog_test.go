package delta_test

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/dv"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/format/parquet/pqwrite"
)

// A handLog is a local table whose log a test writes action by action, as
// another engine might.
type handLog struct {
	t        *testing.T
	dir      string
	scope    *credentials.Scope
	metadata *action.Metadata
	physical *arrow.Schema
	version  int64
	files    int
}

// newHandLog makes version 0, with a protocol that allows deletion vectors.
func newHandLog(t *testing.T, columns string, opts *delta.CreateOptions) *handLog {
	t.Helper()
	h := &handLog{t: t, dir: filepath.Join(t.TempDir(), "table"), version: -1}
	h.scope = credentials.Local(h.dir)
	scratch, _ := memoryScope(t)
	first := readCommit(t, create(t, scratch, columns, opts), 0)
	h.metadata, h.physical = first.Metadata, storedSchema(t, first)
	h.commit(action.Commit{Protocol: protocolWith(), Metadata: h.metadata})
	return h
}

func protocolWith(writerFeatures ...string) *action.Protocol {
	both := []string{"deletionVectors", "columnMapping", "timestampNtz", "typeWidening"}
	return &action.Protocol{
		MinReaderVersion: 3, MinWriterVersion: 7,
		ReaderFeatures: both, WriterFeatures: slices.Concat(both, []string{"changeDataFeed"}, writerFeatures),
	}
}

func (h *handLog) logPath(version int64) string {
	return filepath.Join(h.dir, "_delta_log", fmt.Sprintf("%020d.json", version))
}

func (h *handLog) put(path string, data []byte) {
	h.t.Helper()
	must(h.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(h.t, os.WriteFile(path, data, 0o600))
}

func (h *handLog) commit(c action.Commit) {
	h.t.Helper()
	h.version++
	h.put(h.logPath(h.version), ok(c.Encode())(h.t))
}

func (h *handLog) add(adds ...*action.Add) { h.commit(action.Commit{Adds: adds}) }

// date sets the file time of a commit.
func (h *handLog) date(version int64, when time.Time) {
	must(h.t, os.Chtimes(h.logPath(version), when, when))
}

// changed returns the metadata with other properties, given as keys and values.
func (h *handLog) changed(pairs ...string) *action.Metadata {
	m := *h.metadata
	m.Configuration = maps.Clone(m.Configuration)
	for pair := range slices.Chunk(pairs, 2) {
		m.Configuration[pair[0]] = pair[1]
	}
	h.metadata = &m
	return &m
}

// file stores a data file with one row group for each text of rows.
func (h *handLog) file(rowGroups ...string) *action.Add { return h.fileOf(h.physical, rowGroups...) }

func (h *handLog) fileOf(schema *arrow.Schema, rowGroups ...string) *action.Add {
	h.t.Helper()
	batches := make([]arrow.RecordBatch, len(rowGroups))
	for i, rows := range rowGroups {
		batches[i] = batchOf(h.t, schema, rows)
	}
	add, _ := h.store(batches...)
	return add
}

func (h *handLog) store(rowGroups ...arrow.RecordBatch) (*action.Add, *pqwrite.Summary) {
	h.t.Helper()
	var data bytes.Buffer
	w := ok(pqwrite.NewWriter(&data, rowGroups[0].Schema(), nil))(h.t)
	for _, batch := range rowGroups {
		must(h.t, w.Write(batch))
		must(h.t, w.Flush())
	}
	summary := ok(w.Close())(h.t)
	h.files++
	add := &action.Add{Path: fmt.Sprintf("f%d.parquet", h.files), Size: int64(data.Len()), DataChange: true}
	h.put(filepath.Join(h.dir, add.Path), data.Bytes())
	return add, summary
}

// without returns the file with a deletion vector of the given positions.
func (h *handLog) without(add *action.Add, positions ...uint64) *action.Add {
	h.t.Helper()
	file, rows, changed := dv.NewFile(), new(dv.Rows), *add
	rows.AddMany(positions)
	changed.DeletionVector = ok(file.Add(rows))(h.t)
	h.put(filepath.Join(h.dir, file.Name()), file.Bytes())
	return &changed
}

func (h *handLog) vectorPath(add *action.Add) string {
	return filepath.Join(h.dir, ok(dv.Path(add.DeletionVector))(h.t))
}

func (h *handLog) open() *delta.Table {
	h.t.Helper()
	return ok(delta.Open(h.t.Context(), h.scope, nil))(h.t)
}

func (h *handLog) latest() *delta.Snapshot { return latest(h.t, h.open()) }

// readError opens and scans the table, and returns the first error.
func (h *handLog) readError() error {
	table, err := delta.Open(h.t.Context(), h.scope, nil)
	if err != nil {
		return err
	}
	_, err = drainScan(latest(h.t, table).Scan(h.t.Context(), nil))
	return err
}

// storedSchema gives the columns of data files, after the commit that makes a table.
func storedSchema(t *testing.T, first *action.Commit) *arrow.Schema {
	l := ok(tabledef.New(first.Protocol, first.Metadata))(t)
	return l.PhysicalOf(l.Stored)
}

func drainScan(scan *delta.Scan, err error) (batches []arrow.RecordBatch, _ error) {
	if err != nil {
		return nil, err
	}
	defer scan.Release()
	for scan.Next() {
		batches = append(batches, scan.RecordBatch())
	}
	return batches, scan.Err()
}

// scanWhere returns the matching rows in the order of the scan, and its report.
func scanWhere(t *testing.T, snapshot *delta.Snapshot, where string, columns ...string) (lines []string, _ delta.ScanReport) {
	t.Helper()
	scan := ok(snapshot.Scan(t.Context(), &delta.ScanOptions{Where: where, Columns: columns}))(t)
	for _, batch := range ok(drainScan(scan, nil))(t) {
		lines = append(lines, linesOf(t, batch)...)
	}
	return lines, scan.Report()
}

// numberedRows spells the rows whose column x runs from first to before end.
func numberedRows(first, end int) string {
	rows := make([]string, end-first)
	for i := range rows {
		rows[i] = fmt.Sprintf(`{"x":%d}`, first+i)
	}
	return strings.Join(rows, ",")
}

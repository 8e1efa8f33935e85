package twins_test

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"log/slog"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/query"
)

const tableName = "main.default.t"

// A lake has the table t, the caller ann, and admin, from whom nothing is hidden.
type lake struct {
	ctx        context.Context
	root       string
	admin, ann *levee.Session
	conn       *query.Conn     // ann's
	handle     *delta.Table    // ann's, kept open throughout
	stored     []row           // what t should hold
	versions   map[int64][]row // the same, as of some versions
	rival      func()          // runs once, before the next commit

	mu  sync.Mutex
	log []string
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func openLake(t *testing.T, script string) *lake {
	l := &lake{ctx: t.Context(), root: must(filepath.EvalSymlinks(t.TempDir())), versions: map[int64][]row{}}
	opened := must(levee.Open(l.ctx, l.root, &levee.Options{
		Logger:      slog.New(slog.NewTextHandler(l, &slog.HandlerOptions{Level: slog.LevelDebug})),
		Audit:       func(_ context.Context, e catalog.AuditEvent) { l.note("audit", eventText(e)) },
		OpenLineage: func(_ context.Context, event []byte) { l.note("OpenLineage", string(event)) },
		AfterCommit: func(_ context.Context, c delta.CommitEvent) { l.noteCommit("after", c) },
		BeforeCommit: func(_ context.Context, c delta.CommitEvent) error {
			l.noteCommit("before", c)
			if rival := l.rival; rival != nil {
				l.rival = nil
				rival()
			}
			return nil
		},
	}))
	t.Cleanup(func() { check(opened.Close()) })
	l.admin = opened.As(catalog.Admin)
	l.administer(script)
	l.ann = must(opened.As("ann").Job(l.ctx, "nightly"))
	l.conn = query.New(l.ann, nil)
	return l
}

func (l *lake) administer(script string) {
	for _, err := range query.New(l.admin, nil).Script(l.ctx, script) {
		check(err)
	}
}

func (l *lake) Write(record []byte) (int, error) {
	l.note("logger", string(record))
	return len(record), nil
}

// An admin's commits tell the host what the admin sees.
func (l *lake) noteCommit(when string, c delta.CommitEvent) {
	if c.User != string(catalog.Admin) {
		l.note(when+" commit", fmt.Sprint(asJSON(c.Commit), c.Table, c.Schema.Fields()))
	}
}

func eventText(e catalog.AuditEvent) string {
	if e.Principal == catalog.Admin && e.Action == "ERASE RECEIPT" { // it counts the files that were erased
		e.Detail = ""
	}
	return asJSON(e)
}

func (l *lake) note(kind, line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.log = append(l.log, kind+": "+line)
}

func (l *lake) takeLog() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	log := l.log
	l.log = nil
	return log
}

var idsAndTimes = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)?)?`)

// sizes are those of ann's own new files, which go by the order of their rows.
var sizes = regexp.MustCompile(`"(Bytes|numOutputBytes)":"?[1-9]\d*`)

// normal takes out what must differ between two lakes. That includes the order of rows, and of the events of scans that run at once.
func (l *lake) normal(lines []string) (normal []string) {
	for _, line := range lines {
		line = strings.ReplaceAll(line, filepath.ToSlash(l.root), "/lake")
		normal = append(normal, sizes.ReplaceAllString(idsAndTimes.ReplaceAllString(line, "_"), "a size"))
	}
	slices.Sort(normal)
	return normal
}

// read gives what t stores, but for rows whose generated columns are wrong.
func (l *lake) read(s *shape) []row {
	opts := &levee.ScanOptions{}
	if s.generated {
		opts.Where = "twice <=> n * 2 AND tail <=> right(ssn, 2)"
	}
	return sorted(must(collect(levee.ScanRows[row](l.ctx, l.admin, tableName, opts))))
}

func (l *lake) version() int64 { return must(l.admin.Detail(l.ctx, tableName)).Version }

// hold makes t store some rows.
func (l *lake) hold(rows []row) {
	if rows = sorted(rows); !slices.Equal(rows, l.stored) {
		must(l.admin.Overwrite(l.ctx, tableName, batchOf(rows), nil))
		l.stored = rows
	}
}

func (l *lake) add(rows []row) {
	must(l.admin.Append(l.ctx, tableName, batchOf(rows), nil))
	l.stored = append(l.stored, rows...)
}

func batchOf(rows []row) array.RecordReader { return must(delta.EncodeRows(delta.RowsOf(rows), nil)) }

func collect[T any](items iter.Seq2[T, error]) (all []T, err error) {
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, nil
}

func asJSON(value any) string { return string(must(json.Marshal(value))) }

// An outcome is all that an operation tells its caller.
type outcome struct {
	rows  []string // or counts of rows: what a table without policies gives too
	extra []string
	err   error
}

func outcomeOfRows(rows array.RecordReader, err error) (o outcome) {
	if err != nil {
		return outcome{err: err}
	}
	defer rows.Release()
	for rows.Next() {
		batch := rows.RecordBatch()
		for i := range int(batch.NumRows()) {
			var cells []string
			for _, column := range batch.Columns() {
				cells = append(cells, column.ValueStr(i))
			}
			o.rows = append(o.rows, strings.Join(cells, "|")+"|")
		}
	}
	if rows.Err() != nil {
		return outcome{err: rows.Err()} // how many rows come before an error goes by the sizes of batches
	}
	slices.Sort(o.rows)
	o.extra = []string{rows.Schema().String()}
	if scan, ok := rows.(*delta.Scan); ok {
		o.extra = append(o.extra, asJSON(scan.Report()))
	}
	return o
}

var rowCounts = regexp.MustCompile(`"(SourceRows|Rows|Rows(Inserted|Updated|Deleted|Written)\w*)":\d+|"Replayed":\w+`)

func outcomeOf[T any](result T, err error) outcome {
	text := asJSON(result)
	return outcome{rowCounts.FindAllString(text, -1), []string{text}, err}
}

func (l *lake) exec(statement string) (o outcome) {
	result, err := l.conn.Exec(l.ctx, statement)
	if err != nil {
		return outcome{err: err}
	}
	defer result.Close()
	if result.Rows != nil {
		o = outcomeOfRows(result.Rows, nil)
	}
	o.extra = append(o.extra, result.Notices...)
	return o
}

// table is ann's open handle. Without the right to open one she has nothing else to run.
func (l *lake) table() *delta.Table {
	if l.handle == nil {
		l.handle = must(l.ann.Table(l.ctx, tableName))
	}
	return l.handle
}

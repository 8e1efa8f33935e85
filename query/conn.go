package query

import (
	"cmp"
	"context"
	"iter"
	"strings"
	"time"
	"unicode"

	"github.com/levee/levee"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/query/internal/duck"
	"github.com/levee/levee/query/internal/run"
	"github.com/levee/levee/query/internal/stmt"
)

// ErrOutOfMemory matches the error of a statement that cannot keep within
// [Options.MemoryLimit] and [Options.ScratchLimit]. It is [levee.ErrOutOfMemory].
var ErrOutOfMemory = exec.ErrOutOfMemory

// Options configure a Conn.
type Options struct {
	// Catalog and Schema complete names until a USE changes them. They default to
	// "main" and "default", and are not checked until a name needs them.
	Catalog, Schema string
	// MemoryLimit is the bytes that one statement may hold: DuckDB with the views that it
	// reads, the scans, and the results of functions. A sort, join or aggregate that needs
	// more spills to a private folder in os.TempDir. The default is 80% of the machine's memory.
	MemoryLimit int64
	// ScratchLimit is the bytes that one query may spill. The default is 90% of the free space.
	ScratchLimit int64
	// Job names the connection's work in lineage, such as "nightly-orders".
	// Each statement is a run of its own. The default is the session's job, if any.
	Job string
}

// A Conn runs statements for one principal, and keeps the current catalog and
// schema and the temporary views. It is cheap, and holds nothing that needs
// closing. It is not safe for concurrent use, but the rows of one statement may
// be read while later ones run.
type Conn struct {
	state stmt.Conn
	opts  Options
}

// New returns a Conn that acts through a session. It does no I/O.
func New(s *levee.Session, opts *Options) *Conn {
	if opts == nil {
		opts = &Options{}
	}
	return &Conn{opts: *opts, state: stmt.Conn{
		Session: (*session.Session)(s),
		Namespace: stmt.Namespace{
			Catalog: strings.ToLower(cmp.Or(opts.Catalog, "main")),
			Schema:  strings.ToLower(cmp.Or(opts.Schema, "default")),
		},
		TempViews: map[string]*stmt.TempView{},
	}}
}

// Current returns the catalog and the schema that complete names.
func (c *Conn) Current() (catalog, schema string) { return c.state.Catalog, c.state.Schema }

// Exec runs exactly one statement, which may end with a semicolon. The args are
// the values of its ? marks in order, or a sql.Named one for each :name. They
// are values, never SQL, and each must be used.
//
// Close the result when done. ctx governs the reading of its rows too. Every
// error is an [*Error].
func (c *Conn) Exec(ctx context.Context, statement string, args ...any) (*Result, error) {
	only, err := onlyStatement(statement)
	if err != nil {
		return nil, err
	}
	if err := checkArgs(only.text, args, false); err != nil {
		return nil, only.failed(err)
	}
	return c.run(ctx, only, args)
}

// Script runs statements that are separated by semicolons, each when the loop
// asks for it. The args are sql.Named ones, for any statement's :name. If all
// its lines end with CRLF, a line break in a string is read as LF.
//
// Each statement commits on its own. The first error, an [*Error], ends the
// loop; it may be one that reading the last result's rows has met. A result is
// closed when the loop moves on, so rows that are not read may never be computed.
func (c *Conn) Script(ctx context.Context, script string, args ...any) iter.Seq2[*Result, error] {
	return func(yield func(*Result, error) bool) {
		for next := range split(plainLines(script)) {
			more, err := c.step(ctx, next, args, yield)
			if err != nil {
				yield(nil, err)
			}
			if !more {
				return
			}
		}
	}
}

// step runs one statement of a script, and reports whether the script goes on.
func (c *Conn) step(ctx context.Context, source source, args []any, yield func(*Result, error) bool) (bool, error) {
	if err := checkArgs(source.text, args, true); err != nil {
		return false, source.failed(err)
	}
	result, err := c.run(ctx, source, args)
	if err != nil {
		return false, err
	}
	defer result.Close()
	rows := result.Rows
	if !yield(result, nil) {
		return false, nil
	}
	if rows != nil && rows.Err() != nil {
		return false, rows.Err()
	}
	return true, nil
}

func (c *Conn) run(ctx context.Context, source source, args []any) (result *Result, err error) {
	statement, err := parse(ctx, source.text)
	operation := "sql"
	if err == nil {
		operation = operationOf(source.text)
	}
	ctx, end := c.state.Session.Observer().Start(ctx, operation, "")
	defer func() {
		if result == nil || result.open == nil {
			end(delta.Observation{}, err)
		} else {
			result.open.end = end
		}
	}()
	if err == nil {
		err = ctx.Err()
	}
	caller := c.state.Session
	if err == nil && c.opts.Job != "" {
		caller, err = caller.Job(ctx, c.opts.Job)
	}
	if err != nil {
		return nil, source.failed(err)
	}
	late := &notices{}
	state := &stmt.State{Conn: &c.state, Text: source.text, Args: args, Now: time.Now(), Notify: late.add}
	state.Governed = caller.Begin(source.text)
	state.Session = state.Governed.Session()
	state.Queries = run.New(state, run.Engine{Run: duck.Run, Warm: duck.Warm, ScratchLimit: c.opts.ScratchLimit})
	out, err := statement.Run(exec.WithBudget(ctx, exec.NewBudget(c.memoryLimit())), state)
	if err != nil {
		return nil, source.failed(err)
	}
	return newResult(source, out, late, state.Governed)
}

// operationOf names a statement that parses by its first word, which is one of a few keywords.
func operationOf(text string) string {
	keyword := text[:len(text)-len(strings.TrimLeftFunc(text, unicode.IsLetter))]
	return strings.TrimSpace("sql " + strings.ToLower(keyword))
}

func (c *Conn) memoryLimit() int64 {
	if c.opts.MemoryLimit > 0 {
		return c.opts.MemoryLimit
	}
	return exec.DefaultLimit()
}

package delta

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"sync"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/txlog"
	"github.com/levee/levee/internal/table/seam"
)

// An Observer hears of each operation as it starts, and gives the context for its steps and a
// function to call once when it ends. Calls may overlap. Package telemetry has one for OpenTelemetry.
//
// The operation is one of a fixed set of names, such as "append", "scan" or "commit". The
// table is its name or location, or empty for a SQL statement.
type Observer func(ctx context.Context, operation, table string) (context.Context, func(Observation))

// An Observation says how an operation ended. It holds no value, predicate, file name or
// error text, and no count that a row filter or a mask keeps from the caller.
type Observation struct {
	// Outcome is "ok", "conflict", "denied", "canceled", "timeout", "missing" for [ErrNoTable], "unknown"
	// for [ErrOutcomeUnknown], or "error".
	Outcome string
	// Version is the one that was read or made, or nil.
	Version *int64
	// Committed is set on each "commit" that made a version.
	Committed bool
	// Rows and Bytes are those that a commit wrote, other than by compaction, or that a load took
	// in. A scan and a SQL statement have only the Rows that they returned.
	Rows, Bytes int64
}

// Start tells the Observer, which may be nil, of an operation. The first call of end reports
// it, with the Outcome that goes with the error.
func (o Observer) Start(ctx context.Context, operation, table string) (_ context.Context, end func(Observation, error)) {
	if o == nil {
		return ctx, func(Observation, error) {}
	}
	ctx, report := o(ctx, operation, table)
	var once sync.Once
	return ctx, func(seen Observation, err error) {
		seen.Outcome = outcomeOf(err)
		once.Do(func() { report(seen) })
	}
}

func outcomeOf(err error) string {
	switch {
	case err == nil:
		return "ok"
	case errors.Is(err, ErrOutcomeUnknown):
		return "unknown"
	case errors.Is(err, ErrConflict):
		return "conflict"
	case errors.Is(err, ErrNoTable):
		return "missing"
	case errors.Is(err, fs.ErrPermission):
		return "denied"
	case errors.Is(err, context.DeadlineExceeded):
		return "timeout"
	case errors.Is(err, context.Canceled):
		return "canceled"
	}
	return "error"
}

// Observer is that of the handle's options.
func (x internalTable) Observer() Observer { return x.table.opts.Observer }

// observedNames has, by Op.Name, the operations that the first word of their verb does not tell apart.
var observedNames = map[string]string{
	opRead.Name: "snapshot", opTimeTravel.Name: "snapshot", opHistory.Name: "history", opChanges.Name: "changes",
	"a transaction": "begin", "a write plan": "write", "a backup": "backup",
}

func (t *Table) observe(ctx context.Context, op seam.Op) (context.Context, func(Observation, error)) {
	if t.opts.Observer == nil {
		return t.opts.Observer.Start(ctx, "", "")
	}
	name, ok := observedNames[op.Name]
	if op.Does == seam.ReadsFiles {
		name = "files"
	} else if !ok {
		name, _, _ = strings.Cut(op.Verb, " ")
	}
	return t.opts.Observer.Start(ctx, name, t.scope.String())
}

var opCommit = seam.Op{Verb: "commit"}

// conclude ends the observation of an operation with a result, or leaves that to a scan.
func conclude(end func(Observation, error), result any, err error) {
	var seen Observation
	if err == nil {
		switch result := result.(type) {
		case *Scan:
			result.concludes(end)
			return
		case *Snapshot:
			seen.Version = new(result.Version())
		}
	}
	end(seen, err)
}

func (s *Scan) concludes(end func(Observation, error)) {
	s.rows.OnEnd(func(err error) { end(Observation{Version: &s.version, Rows: s.rows.Returned()}, err) })
}

func (o Outcome) observation(err error) Observation {
	if err != nil {
		return Observation{}
	}
	return Observation{Version: &o.Version}
}

// commit lands the transaction after whatever has been committed since its base.
func (tx *Tx) commit(ctx context.Context, opts *CommitOptions) (Outcome, error) {
	t := tx.table
	if t.opts.Observer == nil {
		return tx.land(ctx, opts)
	}
	var written WriteResult
	// Rows that are copied may be hidden ones. The handle that compacts after a load does not know if they are.
	if !tx.rearranging && !t.withholds && (!t.isProtected() || tx.isBlind()) {
		written = tx.written()
	}
	ctx, end := t.observe(ctx, opCommit)
	outcome, err := tx.land(ctx, opts)
	seen := outcome.observation(err)
	if outcome.Committed {
		seen.Committed, seen.Rows, seen.Bytes = true, written.Rows, written.Bytes
	}
	end(seen, err)
	return outcome, err
}

// writeFirst tries once to commit version 0 without a transaction.
func (t *Table) writeFirst(ctx context.Context, scope *credentials.Scope, empty *Snapshot, commit *action.Commit) (*Snapshot, error) {
	ctx, end := t.observe(ctx, opCommit)
	created, landed, err := t.write(ctx, scope, empty, commit, seam.Origins{})
	switch {
	case errors.Is(err, txlog.ErrVersionTaken):
		end(Observation{}, ErrConflict)
	case err != nil:
		end(Observation{}, err)
	default:
		t.afterCommit(ctx, scope, created, landed, seam.Origins{}, false)
		end(Observation{Version: new(created.Version()), Committed: true}, nil)
	}
	return created, err
}

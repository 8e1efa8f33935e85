package delta

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/scan"
	"github.com/levee/levee/internal/table/seam"
)

// A guard stands between a handle and the files of a governed table.
//
// The handle's own Scope does not reach the files of a protected table. The one that does
// comes from Admit, for one operation, so an operation that declares nothing is refused.
type guard interface {
	// Admit judges an operation, and gives it a Scope that has begun.
	Admit(context.Context, seam.Op) (*credentials.Scope, error)
	// Conceal gives what may be shown of the error of an operation that was admitted.
	Conceal(context.Context, seam.Op, error) error
	// Protects reports whether a policy may hide anything from the principal. The files are then neither named nor counted.
	Protects() bool
	// Govern puts a scan of some versions under the policy. It gets them with a handle that has no guard.
	Govern(ctx context.Context, stored *Table, first, last *Snapshot, opts *ScanOptions) (*ScanOptions, error)
	// Erased completes the receipt of an erasure, and records it.
	Erased(context.Context, *EraseResult) error
	// Restrict gives the policy of a protected table for a change of a version, which it gets as Govern does.
	Restrict(context.Context, *Table, *Snapshot) (scan.ChangePolicy, error)
	// Caller describes the principal to current_user and its like.
	Caller(context.Context) func() (expr.Caller, error)
	// Checked fails rows that must not be written to the table.
	Checked(array.RecordReader) array.RecordReader
	// Scanned and Appending give what is to see the first struct of a scan and of an append, or nil.
	Scanned(array.RecordReader) func(row any) error
	Appending() func(row any) error
}

// What each operation declares.
var (
	opRead       = seam.Op{Verb: "read", Name: "its definition", Does: seam.ReadsDefinition}
	opScan       = seam.Op{Verb: "scan", Name: "a scan", Does: seam.ReadsRows}
	opHistory    = seam.Op{Verb: "read the history of", Name: "a history", Does: seam.ReadsHistory}
	opTimeTravel = seam.Op{Verb: "read", Name: "time travel", Does: seam.ReadsPast}
	opChanges    = seam.Op{Verb: "read the changes of", Name: "the change feed", Does: seam.ReadsPast}
	opFollow     = seam.Op{Verb: "follow", Name: "following it", Does: seam.ReadsPast, Reading: "FOLLOW"}
	opFiles      = seam.Op{Verb: "read", Name: "a list of its files", Does: seam.ReadsFiles}

	opCreate    = onFiles("create", "a new table")
	opAppend    = seam.Op{Verb: "append to", Name: "an append", Does: seam.AddsRows}
	opStream    = seam.Op{Verb: "stream to", Name: "a stream", Does: seam.AddsRows}
	opSkip      = seam.Op{Verb: "follow into", Name: "a follower's position", Does: seam.AddsRows}
	opOverwrite = seam.Op{Verb: "overwrite", Name: "an overwrite", Does: seam.ChangesVisibleRows}
	opDelete    = seam.Op{Verb: "delete from", Name: "DELETE", Does: seam.ChangesVisibleRows}
	opTruncate  = seam.Op{Verb: "truncate", Name: "TRUNCATE", Does: seam.ChangesVisibleRows}
	opUpdate    = seam.Op{Verb: "update", Name: "UPDATE", Does: seam.ChangesVisibleRows}
	opMerge     = seam.Op{Verb: "merge into", Name: "MERGE", Does: seam.ChangesVisibleRows}
	opApply     = seam.Op{Verb: "apply changes to", Name: seam.ApplyChanges, Does: seam.ChangesVisibleRows}
	opRestore   = seam.Op{Verb: "restore", Name: "RESTORE", Does: seam.ChangesRows}
	opReplace   = seam.Op{Verb: "replace", Name: "Replace on a handle; use Session.ReplaceTable", Does: seam.ChangesRows}

	opOptimize     = seam.Op{Verb: "optimize", Name: "OPTIMIZE", Does: seam.Compacts}
	opOptimizePart = seam.Op{Verb: "optimize", Name: "OPTIMIZE with WHERE or ZORDER BY", Does: seam.ChangesRows}
	opVacuum       = seam.Op{Verb: "vacuum", Name: "VACUUM", Does: seam.Sweeps}
	opErase        = seam.Op{Verb: "erase from", Name: "ERASE", Does: seam.Erases}
	opDryRun       = seam.Op{Verb: "vacuum", Name: "a list of its files", Does: seam.WritesFiles}

	opAddColumns   = seam.Op{Verb: "alter", Name: "adding a column", Does: seam.AddsColumns}
	opChangeColumn = redefining("changing a column")
	opComment      = seam.Op{Verb: "alter", Name: "a comment", Does: seam.Comments}
)

func opProperties(keys []string) seam.Op {
	return seam.Op{Verb: "alter", Name: "a property", Does: seam.SetsProperties, Properties: keys}
}

func redefining(name string) seam.Op { return seam.Op{Verb: "alter", Name: name, Does: seam.Redefines} }

func onFiles(verb, name string) seam.Op {
	return seam.Op{Verb: verb, Name: name, Does: seam.WritesFiles}
}

// Guarded gives a handle that starts from the version that this one has seen, has a
// scope of its own, and asks a guard for the files. One that has a guard keeps it.
func (x internalTable) Guarded(scope *credentials.Scope, g guard) *Table {
	if x.table.guard != nil {
		return x.table
	}
	t, seen := newTable(scope, &x.table.opts), x.table.lastSeen()
	t.guard, t.newest = g, &Snapshot{t, seen.state, seen.def}
	return t
}

// stored gives the guard a handle on the stored rows, which no observer may count.
func (t *Table) stored(scope *credentials.Scope) *Table {
	stored := newTable(scope, &t.opts)
	stored.opts.Observer = nil
	return stored
}

// do runs an operation, and tells the observer.
func (t *Table) do(ctx context.Context, op seam.Op, body func(*credentials.Scope) error) error {
	ctx, end := t.observe(ctx, op)
	err := t.perform(ctx, op, body)
	end(Observation{}, err)
	return err
}

// perform is the way of every operation to the files, and of its error to the caller.
func (t *Table) perform(ctx context.Context, op seam.Op, body func(*credentials.Scope) error) error {
	var scope *credentials.Scope
	err := t.step.admit(op)
	if err != nil {
		return t.fail(op.Verb, err)
	} else if t.guard == nil {
		scope, err = t.scope.ForOperation(op.Operation()).ForRead(op.Reading).Begin(ctx, op.Action())
	} else if scope, err = t.guard.Admit(ctx, op); err != nil && t.isProtected() {
		return err // it names the table and the operation
	}
	if err != nil {
		return t.fail(op.Verb, err)
	}
	return t.conceal(ctx, op, body(scope))
}

// produce is do for an operation with a result.
func produce[R any](ctx context.Context, t *Table, op seam.Op, body func(*credentials.Scope) (R, error)) (result R, err error) {
	ctx, end := t.observe(ctx, op)
	err = t.perform(ctx, op, func(scope *credentials.Scope) (err error) {
		result, err = body(scope)
		return err
	})
	if t.opts.Observer != nil {
		conclude(end, result, err)
	}
	if err != nil {
		return *new(R), err
	}
	return result, nil
}

func (t *Table) conceal(ctx context.Context, op seam.Op, err error) error {
	if err = t.fail(op.Verb, err); err == nil || t.guard == nil {
		return err
	}
	return t.guard.Conceal(ctx, op, err)
}

func (t *Table) isProtected() bool { return t.guard != nil && t.guard.Protects() }

func (t *Table) checked(rows array.RecordReader) array.RecordReader {
	if t.guard == nil {
		return rows
	}
	return t.guard.Checked(rows)
}

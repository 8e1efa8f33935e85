package copyinto

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/filesource"
	"github.com/levee/levee/internal/format/manifest"
	"github.com/levee/levee/internal/types"
)

// Two tables cannot commit together, so bad rows reach the quarantine table in three steps:
//
//  1. They are stored in a file beside the ledger, and the load's commit names it in a txn.
//  2. They are appended to the quarantine table, whose commit names the file too.
//  3. The file is deleted.
//
// Every load finishes steps 2 and 3 for the file that its snapshot names, before it may name another.
// So only one file waits for each quarantine table, and one that is named and missing has been delivered.
// A file that no commit names is never delivered, and VACUUM deletes it.

// quarantineColumns are in the order in which a waitingRows fills them.
var quarantineColumns = arrow.NewSchema([]arrow.Field{
	{Name: "file", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "line", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
	{Name: "column_name", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "value", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "record", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "reason", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "dropped", Type: arrow.FixedWidthTypes.Boolean, Nullable: true},
	{Name: "record_bytes", Type: arrow.BinaryTypes.Binary, Nullable: true},
	{Name: "target", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "load_id", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "load_time", Type: arrow.FixedWidthTypes.Timestamp_us, Nullable: true},
}, nil)

// QuarantineColumns are those of a new quarantine table.
func (*internalOptions) QuarantineColumns() *arrow.Schema { return quarantineColumns }

// A quarantine is an open quarantine table.
type quarantine struct {
	table *delta.Table
	app   string // of the loaded table's txn for it
}

// withQuarantine checks the option and authorizes the write. It gives the source in a mode that tolerates bad rows.
func withQuarantine(ctx context.Context, table, held *credentials.Scope, src *filesource.Source) (*filesource.Source, error) {
	strict, stated := src.IsStrict()
	switch loc := held.Location(); {
	case stated:
		return nil, errors.New("it needs the mode PERMISSIVE or DROPMALFORMED, not FAILFAST")
	case table.Location().Contains(loc) || loc.Contains(table.Location()):
		return nil, fmt.Errorf("%s overlaps the table that is loaded; keep the two apart", held)
	case loc.Contains(src.Location()):
		return nil, fmt.Errorf("%s holds the source, which its VACUUM may delete; keep the two apart", held)
	case strict:
		src = src.Dropping()
	}
	_, err := held.Begin(ctx, credentials.Write)
	return src, err
}

// openQuarantine creates the table if it is missing.
func openQuarantine(ctx context.Context, opts *LoadOptions) (*quarantine, error) {
	hooks := cmp.Or(opts.internal.QuarantineTable, &opts.Table)
	table, err := delta.Open(ctx, opts.Quarantine, hooks)
	if errors.Is(err, delta.ErrNoTable) {
		table, err = delta.Create(ctx, opts.Quarantine, quarantineColumns, &delta.CreateOptions{Options: *hooks, IfNotExists: true})
	}
	if err != nil {
		return nil, err
	}
	snap := delta.Internal(table).Newest()
	if err := opts.internal.CheckQuarantine(opts.Quarantine.String(), snap.Schema()); err != nil {
		return nil, err
	}
	return &quarantine{table, manifest.QuarantineApp + snap.ID()}, nil
}

// CheckQuarantine refuses a table that lacks a column for bad rows. It may have others.
func (*internalOptions) CheckQuarantine(name string, columns *arrow.Schema) error {
	for _, want := range quarantineColumns.Fields() {
		if i := types.ColumnIndex(columns, want.Name); i < 0 || !arrow.TypeEqual(columns.Field(i).Type, want.Type) {
			return lasting{fmt.Errorf("%s has no column %s of type %s; name a table that is missing, and the load creates it", name, want.Name, types.TypeName(want.Type))}
		}
	}
	return nil
}

// deliverEarlier finishes what an earlier load has left undone. The attempt may then name a file of its own.
func (a *attempt) deliverEarlier(ctx context.Context) (err error) {
	if a.opts.Quarantine == nil || a.opts.Validate != nil {
		return nil
	}
	if a.quarantine == nil {
		a.quarantine, err = openQuarantine(ctx, &a.opts)
	}
	if err == nil {
		err = a.quarantine.deliver(ctx, a.tx.Scope(), a.tx.Snapshot())
	}
	if err != nil {
		return fmt.Errorf("the quarantine table: %w", err)
	}
	return nil
}

// deliverOwn follows the commit, which a failure here does not undo.
func (a *attempt) deliverOwn(ctx context.Context) {
	if a.result.RowsQuarantined > 0 && !a.opts.internal.Unnamed {
		a.result.noteDelivery(a.quarantine.deliver(ctx, a.tx.Scope(), delta.Internal(a.table).Newest()))
	}
}

// Deliver does what Unnamed has put off. reach gives the table, which has its name now, and completes the options.
func (*internalOptions) Deliver(ctx context.Context, opts *LoadOptions, res *Result, reach func() (*credentials.Scope, error)) {
	res.noteDelivery(func() error {
		table, err := reach()
		if err != nil {
			return err
		}
		q, err := openQuarantine(ctx, opts)
		if err != nil {
			return err
		}
		loaded, err := delta.Open(ctx, table, nil)
		if err != nil {
			return err
		}
		return q.deliver(ctx, table, delta.Internal(loaded).Newest())
	}())
}

func (r *Result) noteDelivery(err error) {
	if err != nil {
		r.Notices = append(r.Notices, fmt.Sprintf("the bad rows may not have reached the quarantine table yet; they are kept, and the next load that names it adds them: %v", err))
	}
}

// deliver does steps 2 and 3 for the file that a version of the loaded table names.
func (q *quarantine) deliver(ctx context.Context, folder *credentials.Scope, loaded *delta.Snapshot) error {
	id, ok := loaded.AppVersion(q.app)
	if !ok {
		return nil
	}
	name := manifest.RejectedName(id)
	_, err := folder.Stat(ctx, name)
	for again := err == nil; again; again = errors.Is(err, delta.ErrConflict) {
		err = q.append(ctx, folder, delta.AppVersion{ID: manifest.QuarantineApp + loaded.ID(), Version: id, NeverExpires: true})
	}
	if err == nil {
		return folder.Delete(ctx, name)
	} else if _, gone := folder.Stat(ctx, name); errors.Is(gone, fs.ErrNotExist) {
		return nil
	}
	return err
}

// append takes its snapshot before it opens the file. While that is there no later one has been delivered,
// so the snapshot tells whether this one has, and the commit conflicts with any delivery after it.
func (q *quarantine) append(ctx context.Context, folder *credentials.Scope, mark delta.AppVersion) error {
	tx, err := q.table.Begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback(context.WithoutCancel(ctx))
	if last, ok := tx.Snapshot().AppVersion(mark.ID); ok && last == mark.Version {
		return nil
	}
	w := tx.NewWriter()
	if err := readWaiting(ctx, folder, mark.Version, func(rows arrow.RecordBatch) error { return w.Write(ctx, rows) }); err != nil {
		return err
	}
	if err := w.Close(ctx); err != nil {
		return err
	}
	_, err = tx.Commit(ctx, &delta.CommitOptions{Operation: "COPY INTO", Parameters: map[string]string{loadIDParameter: loadID(mark.Version)}, App: &mark})
	return err
}

// loadIDParameter is in the history of both tables.
const loadIDParameter = "loadId"

func loadID(id int64) string { return fmt.Sprintf("%016x", id) }

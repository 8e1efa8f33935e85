package delta

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta/internal/applied"
	"github.com/levee/levee/internal/arrow/structs"
	"github.com/levee/levee/internal/table/seam"
)

// ApplyOptions say how [Table.ApplyChanges] reads its source. Keys and SequenceBy are required.
type ApplyOptions struct {
	// With MergeSchema, the table gains the columns to store that it lacks.
	WriteOptions
	// Keys are the columns that tell which row a change is of. The table must have them.
	Keys []string
	// SequenceBy are the source's columns that order the changes of a key. The first counts
	// most, as does the first field of a struct. The table need not have them.
	SequenceBy []string
	// DeleteWhen is a predicate in Spark SQL over the source, and Args are its values. A
	// change for which it is true deletes its key. Any other inserts or updates it.
	DeleteWhen string
	Args       []any
	// Columns lists the only columns to store, or Except those not to store. By
	// default they are all that the table has.
	Columns, Except []string
	// History keeps a row for each upsert (type 2), in place of one for each key (type 1). The columns
	// __START_AT and __END_AT have its sequence, and that of the key's next change or else null.
	History bool
	// MemoryBudget is as in [MergeOptions]. About 150 bytes for each change come on top.
	MemoryBudget int64
}

// ApplyChanges applies upserts and deletes by key and sequence, in one version. Changes may come in any
// order and any number of times, in one call or over many: the table ends up the same. It remembers
// deletes, so that a late update loses to a later delete.
//
// A null in a key or a sequence is a [*RowError], and so are two upserts with one key and sequence that
// differ. If one of those was applied earlier, it stays. A delete follows an upsert of the same sequence.
//
// A change data feed is taken as it is: see [Table.Changes], and order it by _commit_version.
//
// After a conflict over rows it runs again by itself. It reads the source once, and does not release it.
func (t *Table) ApplyChanges(ctx context.Context, source array.RecordReader, opts ApplyOptions) (*MergeResult, error) {
	if opts.DeleteWhen != "" && strings.TrimSpace(opts.DeleteWhen) == "" {
		return nil, t.reject(ctx, opApply, errors.New("DeleteWhen is blank"))
	}
	return Internal(t).ApplyChanges(ctx, source, t.where(ctx, opts.DeleteWhen, opts.Args), "source", opts)
}

// ApplyRows is [Table.ApplyChanges] from structs, by the rules of [SchemaOf]. They may have
// fields that go with no column, such as one that says whether to delete.
func ApplyRows[T any](ctx context.Context, table *Table, changes iter.Seq2[T, error], opts ApplyOptions) (*MergeResult, error) {
	if table.guard != nil {
		changes = seam.OnFirst(changes, table.guard.Appending())
	}
	reader, err := structs.NewReader(changes)
	if err != nil {
		return nil, table.fail(opApply.Verb, err)
	}
	defer reader.Release()
	return table.ApplyChanges(ctx, reader, opts)
}

// ApplyChanges is [Table.ApplyChanges], with a predicate in place of that of the options, and its name for the source.
func (x internalTable) ApplyChanges(ctx context.Context, source array.RecordReader, deleteWhen seam.Expression, alias string, o ApplyOptions) (*MergeResult, error) {
	o.MemoryBudget = cmp.Or(o.MemoryBudget, defaultMergeBudget)
	var result MergeResult
	var changes *changeSet
	defer func() { changes.discard() }()
	source = x.table.checked(source)
	return operate(ctx, x.table, opApply, &result, func(tx *Tx) (summary, error) {
		if err := tx.dependOn(ctx, o.ReadVersion); err != nil {
			return summary{}, err
		}
		plan, err := tx.planApply(ctx, source, deleteWhen, alias, o)
		if err == nil && changes == nil {
			changes, err = plan.read(ctx, source)
		}
		if err != nil {
			return summary{}, tx.harmless(err)
		}
		result, err = (&applier{applyPlan: plan, changeSet: changes, tx: tx}).run(ctx)
		tx.origins.Rows = source
		return summary{operation: seam.ApplyChanges, parameters: applyParameters(deleteWhen, o), metrics: result.metrics(), reruns: isOverRows}, err
	})
}

// isOverRows reports whether a conflict is one that applying the changes later resolves.
func isOverRows(c *ConflictError) bool {
	return c.Kind == ConflictAppend || c.Kind == ConflictDeleteRead || c.Kind == ConflictDeleteDelete || c.Kind == ConflictApp && c.Subject == applied.AppID
}

func applyParameters(deleteWhen seam.Expression, o ApplyOptions) map[string]string {
	parameters := map[string]string{"keys": jsonText(o.Keys), "sequenceBy": jsonText(o.SequenceBy), "history": strconv.FormatBool(o.History)}
	if deleteWhen != nil {
		parameters["deleteWhen"] = deleteWhen.String()
	}
	return parameters
}

// ledgerID names the version's ledger of applied changes.
func (s *Snapshot) ledgerID() int64 {
	id, _ := s.AppVersion(applied.AppID)
	return id
}

// pointAtLedger has the commit name a ledger, and conflict with any other that names a new one.
func (tx *Tx) pointAtLedger(id int64) {
	tx.marks = append(tx.marks, (&AppVersion{ID: applied.AppID, Version: id, NeverExpires: true}).action())
}

// forgetApplied is for a commit that takes out every row that the caller sees.
func (tx *Tx) forgetApplied() {
	if tx.base.ledgerID() != applied.Empty && !tx.hidesRows() {
		tx.pointAtLedger(applied.Empty)
	}
}

// restoreApplied goes back to the ledger of an earlier version.
func (tx *Tx) restoreApplied(ctx context.Context, target *Snapshot) error {
	id := target.ledgerID()
	if id == tx.base.ledgerID() {
		return nil
	}
	tx.pointAtLedger(id)
	tx.reviving = true
	ledger, err := applied.Open(ctx, tx.scope, id)
	if err == nil {
		_, err = ledger.Find(ctx, nil) // which opens each file
	}
	return err
}

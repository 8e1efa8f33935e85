package txlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/internal/format/parquet/pqwrite"
)

const checkpointRowGroupBytes = 8 << 20

// CheckpointOptions says what a checkpoint leaves out, and which form it has.
type CheckpointOptions struct {
	// TombstonesAfter and TxnsAfter keep only the actions with a later time, so
	// that one with no time expires, as in Spark. The zero time keeps all.
	TombstonesAfter, TxnsAfter time.Time
	// V2 follows the V2 specification, in one file with a classic name.
	V2 bool
}

// WriteCheckpoint writes the checkpoint of the state's version, which must be
// committed, and points _last_checkpoint at it. It returns the same state,
// resting on that checkpoint. Memory does not grow with the number of files.
//
// Statistics are always stored as JSON, and as structs too if the table's
// delta.checkpoint.writeStatsAsStruct asks for it.
//
// Writers may race: the file appears whole, and any of theirs will do.
func (s *State) WriteCheckpoint(ctx context.Context, scope *credentials.Scope, opts CheckpointOptions) (*State, error) {
	next, err := s.writeCheckpoint(ctx, scope, opts)
	if err != nil {
		return nil, fmt.Errorf("checkpoint %d: %w", s.version, err)
	}
	return next, nil
}

func (s *State) writeCheckpoint(ctx context.Context, scope *credentials.Scope, opts CheckpointOptions) (*State, error) {
	if err := checkComplete(s.protocol, s.metadata); err != nil {
		return nil, err
	}
	if err := s.checkCommitted(ctx, scope); err != nil {
		return nil, err
	}
	// A checkpoint that is there stays, since replacing it would cut off its readers.
	next, err := openClassic(ctx, scope, s.version)
	if errors.Is(err, ErrCorrupt) {
		// A write that fails may have happened.
		if err := errors.Join(s.storeCheckpoint(ctx, scope, opts), s.withdrawIfErased(ctx, scope)); err != nil {
			return nil, err
		}
		next, err = openClassic(ctx, scope, s.version)
	}
	if err != nil {
		return nil, err
	}
	next.fingerprint, next.listed = s.fingerprint, s.listed
	return next, advanceHint(ctx, scope, next.checkpoint)
}

// checkCommitted keeps a checkpoint out of another table's log, where it would
// replace that table's state, and out of a part of the log that was cleaned up.
func (s *State) checkCommitted(ctx context.Context, scope *credentials.Scope) error {
	if ok, err := s.isStillInLog(ctx, scope); ok || err != nil {
		return err
	}
	if _, err := s.Refresh(ctx, scope); err != nil {
		return err
	}
	return errors.New("its commit is no longer in the log")
}

func openClassic(ctx context.Context, scope *credentials.Scope, version int64) (*State, error) {
	name := classicName(version)
	for attempt := 1; ; attempt++ {
		object, err := scope.Stat(ctx, name)
		if err != nil {
			return nil, asCorrupt(name, err)
		}
		s, err := openCheckpoint(ctx, scope, checkpointFiles{version, []logFile{{object, name}}})
		if attempt == loadAttempts || !IsOvertaken(err) {
			return s, err
		}
	}
}

func (s *State) storeCheckpoint(ctx context.Context, scope *credentials.Scope, opts CheckpointOptions) error {
	file, err := scope.Create(ctx, classicName(s.version))
	if err != nil {
		return err
	}
	if err := s.encodeCheckpoint(ctx, scope, file, opts); err != nil {
		file.Abort()
		return err
	}
	return file.Close()
}

func (s *State) encodeCheckpoint(ctx context.Context, scope *credentials.Scope, out io.Writer, opts CheckpointOptions) error {
	adds, err := addKindFor(s.protocol, s.metadata)
	if err != nil {
		return err
	}
	w, err := newCheckpointWriter(out, schemaOf(checkpointKinds(adds, opts.V2)))
	if err != nil {
		return err
	}
	s.writeTableActions(w, opts)
	// With a row group of their own, these are read without passing over the files.
	w.endRowGroup()
	if err := s.writeFileActions(ctx, scope, w, adds, opts); err != nil {
		w.parquet.Abort()
		return err
	}
	return w.close()
}

func (s *State) writeTableActions(w *checkpointWriter, opts CheckpointOptions) {
	if opts.V2 {
		w.write(v2Kind, action.Action{Checkpoint: &action.CheckpointMetadata{Version: s.version}})
	}
	w.write(protocolKind, action.Action{Protocol: s.protocol})
	w.write(metadataKind, action.Action{Metadata: s.metadata})
	for _, txn := range s.Txns() {
		if unexpired(txn.LastUpdated, opts.TxnsAfter) {
			w.write(txnKind, action.Action{Txn: txn})
		}
	}
	for _, domain := range s.Domains() {
		w.write(domainKind, action.Action{Domain: domain})
	}
}

func (s *State) writeFileActions(ctx context.Context, scope *credentials.Scope, w *checkpointWriter, adds *kind, opts CheckpointOptions) error {
	for add, err := range s.Files(ctx, scope) {
		if err != nil || w.err != nil {
			return errors.Join(err, w.err)
		}
		w.write(adds, action.Action{Add: add})
	}
	for remove, err := range s.Tombstones(ctx, scope) {
		if err != nil || w.err != nil {
			return errors.Join(err, w.err)
		}
		if unexpired(remove.DeletionTimestamp, opts.TombstonesAfter) {
			w.write(removeKind, action.Action{Remove: remove})
		}
	}
	return nil
}

func unexpired(millis *int64, cutoff time.Time) bool {
	return cutoff.IsZero() || millis != nil && *millis > cutoff.UnixMilli()
}

// checkpointWriter gathers actions of one kind at a time into batches. It keeps
// its first error, and writes nothing after it.
type checkpointWriter struct {
	parquet *pqwrite.Writer
	schema  *arrow.Schema
	kind    *kind
	column  *array.StructBuilder // the pending rows, all of that kind
	row     rowWriter
	err     error
}

func newCheckpointWriter(out io.Writer, schema *arrow.Schema) (*checkpointWriter, error) {
	parquet, err := pqwrite.NewWriter(out, schema, &pqwrite.Options{RowGroupBytes: checkpointRowGroupBytes})
	return &checkpointWriter{parquet: parquet, schema: schema}, err
}

func (w *checkpointWriter) write(k *kind, a action.Action) {
	if k != w.kind {
		w.endBatch()
		w.kind, w.column = k, array.NewStructBuilder(memory.DefaultAllocator, k.field.Type.(*arrow.StructType))
	}
	k.write(w.row.start(w.column), a)
	w.err = cmp.Or(w.err, w.row.err)
	if w.column.Len() == batchRows {
		w.endBatch()
	}
}

func (w *checkpointWriter) endBatch() {
	if w.column == nil || w.column.Len() == 0 {
		return
	}
	rows := w.column.NewArray()
	columns := make([]arrow.Array, w.schema.NumFields())
	for i, f := range w.schema.Fields() {
		if f.Name == w.kind.field.Name {
			columns[i] = rows
		} else {
			columns[i] = array.MakeArrayOfNull(memory.DefaultAllocator, f.Type, rows.Len())
		}
	}
	if w.err == nil {
		w.err = w.parquet.Write(array.NewRecordBatch(w.schema, columns, int64(rows.Len())))
	}
}

func (w *checkpointWriter) endRowGroup() {
	if w.endBatch(); w.err == nil {
		w.err = w.parquet.Flush()
	}
}

func (w *checkpointWriter) close() error {
	if w.endBatch(); w.err != nil {
		w.parquet.Abort()
		return w.err
	}
	_, err := w.parquet.Close()
	return err
}

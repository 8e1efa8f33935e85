package delta

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
)

// The values of _change_type.
const (
	changeInsert    = "insert"
	changeDelete    = "delete"
	changePreimage  = "update_preimage"
	changePostimage = "update_postimage"
)

// A rowSink writes the rows that one goroutine inserts and updates, and their
// change data. Taking the old rows out of their files is dropRows's work.
//
// A reader of the feed takes a version's changes from change files if it has
// any. So all the sinks of a transaction must record, or none.
type rowSink struct {
	tx       *Tx
	tracking []arrow.Field
	traced   bool // its Writers take the origin of each row
	rows     *Writer
	changes  *Writer // nil if changes are not recorded
	crews    []*crew // of those two
	// firstUpdate is the number of the first row that update has at hand.
	firstUpdate int64
}

func (tx *Tx) feedIsOn() bool { return tx.def.Enabled(tabledef.ChangeFeedProperty) }

// rowSinks are one for each worker. They share memory and files.
type rowSinks []*rowSink

// newRowSinks gives at most n. They record changes if the table has a feed and the
// commit's files alone would not show them.
func (tx *Tx) newRowSinks(ctx context.Context, n int, needsChangeFiles bool) rowSinks {
	all, records := datafile.ShareOf(ctx, tx.def, n), needsChangeFiles && tx.feedIsOn()
	sinks := make(rowSinks, min(n, all.Workers))
	opts := datafile.Options{Share: all.Among(len(sinks)), Among: len(sinks), Traced: len(tx.def.Partitions) > 0}
	if records {
		opts.Share = opts.Share.Among(2)
	}
	rows, changes := &crew{tx: tx, opts: opts}, &crew{tx: tx, opts: opts}
	rows.opts.Extra, changes.opts.Extra, changes.opts.Changes = tx.def.TrackingColumns(), []arrow.Field{changeFields[0], updateField(tx.def)}, true
	for i := range sinks {
		sinks[i] = &rowSink{tx: tx, tracking: rows.opts.Extra, traced: opts.Traced, rows: rows.NewWriter(), crews: []*crew{rows, changes}}
		if records {
			sinks[i].changes = changes.NewWriter()
		}
	}
	return sinks
}

// updated checks and gives rows from wholeRows, with new values by column index.
func (tx *Tx) updated(by *setter, old arrow.RecordBatch, values map[int]arrow.Array) (arrow.RecordBatch, error) {
	def := tx.def
	columns, assigned := slices.Clone(old.Columns()[:len(def.Fields)]), make([]int, 0, len(values))
	for column, value := range values {
		columns[column], assigned = arrays.Relabel(value, def.Logical.Field(column).Type), append(assigned, column)
	}
	slices.Sort(assigned)
	return by.rules.Update(array.NewRecordBatch(def.Logical, columns, old.NumRows()), assigned)
}

// originOf gives the spelling of a file's partition for each of some of its rows,
// or nil if that is Levee's own.
func (tx *Tx) originOf(file *action.Add, rows arrow.RecordBatch) arrow.Array {
	spelling := tx.def.SpellingOf(file.PartitionValues)
	if spelling == "" {
		return nil
	}
	return arrays.Repeat(originField.Type, string(spelling), int(rows.NumRows()))
}

var originField = arrow.Field{Name: "origin", Type: arrow.BinaryTypes.String, Nullable: true}

// update takes what updated does, and the rows' origins.
func (s *rowSink) update(ctx context.Context, by *setter, old arrow.RecordBatch, origins arrow.Array, values map[int]arrow.Array) error {
	updated, err := s.tx.updated(by, old, values)
	if err == nil {
		err = s.tx.noteUpdated(ctx, by, old, values)
	}
	if err != nil {
		return err
	}
	s.firstUpdate = s.tx.updates.Add(old.NumRows()) - old.NumRows()
	if err := s.record(ctx, old, origins, changePreimage); err != nil {
		return err
	}
	var ids arrow.Array
	if s.tracking != nil {
		ids = old.Column(len(s.tx.def.Fields))
	}
	if err = s.store(ctx, updated, ids, origins, changePostimage); errors.As(err, new(withheld)) {
		return cmp.Or(s.tx.tryChecked(updated, nil), err) // no partition column is masked
	}
	return err
}

// delete takes rows from wholeRows with their origins.
func (s *rowSink) delete(ctx context.Context, old arrow.RecordBatch, origins arrow.Array) error {
	return s.record(ctx, old, origins, changeDelete)
}

// store writes rows that get this commit's version, and keep their ids if given.
func (s *rowSink) store(ctx context.Context, batch arrow.RecordBatch, ids, origins arrow.Array, change string) error {
	if err := s.record(ctx, batch, origins, change); err != nil {
		return err
	}
	if s.tracking != nil {
		fresh := arrays.Nulls(arrow.PrimitiveTypes.Int64, int(batch.NumRows()))
		if ids == nil {
			ids = fresh
		}
		batch = s.extended(batch, s.tracking, ids, fresh)
	}
	return s.put(ctx, s.rows, batch, origins)
}

func (s *rowSink) record(ctx context.Context, batch arrow.RecordBatch, origins arrow.Array, change string) error {
	if s.changes == nil {
		return nil
	}
	changes := arrays.Repeat(arrow.BinaryTypes.String, change, int(batch.NumRows()))
	numbers := updateNumbers(change, s.firstUpdate, changes.Len())
	return s.put(ctx, s.changes, s.extended(batch, s.crews[1].opts.Extra, changes, numbers), origins)
}

func (s *rowSink) put(ctx context.Context, w *Writer, batch arrow.RecordBatch, origins arrow.Array) error {
	if s.traced {
		if origins == nil {
			origins = arrays.Nulls(originField.Type, int(batch.NumRows()))
		}
		traced := arrow.NewSchema(append(batch.Schema().Fields(), originField), nil)
		batch = array.NewRecordBatch(traced, append(slices.Clip(batch.Columns()), origins), batch.NumRows())
	}
	err := w.put(ctx, batch)
	if err != nil && s.tx.policy != nil {
		return withheld{err}
	}
	return err
}

// extended gives the table's columns of a batch, followed by others.
func (s *rowSink) extended(batch arrow.RecordBatch, fields []arrow.Field, values ...arrow.Array) arrow.RecordBatch {
	own := s.tx.def.Logical
	columns := slices.Concat(batch.Columns()[:own.NumFields()], values)
	return array.NewRecordBatch(arrow.NewSchema(append(own.Fields(), fields...), nil), columns, batch.NumRows())
}

func (s *rowSink) close(ctx context.Context) error {
	if err := s.rows.Close(ctx); err != nil || s.changes == nil {
		return err
	}
	return s.changes.Close(ctx)
}

// inParallel does items 0 to n-1 on all cores, each goroutine with a sink of its own.
func (tx *Tx) inParallel(ctx context.Context, n int, needsChangeFiles bool, do func(ctx context.Context, sink *rowSink, item int) error) error {
	sinks := tx.newRowSinks(ctx, min(n, runtime.GOMAXPROCS(0)), needsChangeFiles)
	if err := sinks.spread(ctx, n, do); err != nil {
		return err
	}
	return sinks.close(ctx)
}

// spread does items 0 to n-1, with a goroutine for each sink.
func (sinks rowSinks) spread(ctx context.Context, n int, do func(ctx context.Context, sink *rowSink, item int) error) error {
	if n == 0 || len(sinks) == 0 {
		return nil
	}
	items := func(yield func(int, error) bool) {
		for item := 0; item < n && yield(item, nil); item++ {
		}
	}
	ctx = context.WithValue(ctx, peersKey{}, min(n, len(sinks)))
	return exec.Each(ctx, items, len(sinks), func(ctx context.Context, worker, item, _ int) error { return do(ctx, sinks[worker], item) })
}

// peersKey holds, in the context of an item of spread, how many items run at once.
type peersKey struct{}

// itemShare is the share of a Writer that an item of spread makes beside its sink.
func (tx *Tx) itemShare(ctx context.Context) datafile.Share {
	peers, _ := ctx.Value(peersKey{}).(int)
	return tx.share(ctx).Among(peers)
}

func (sinks rowSinks) close(ctx context.Context) error {
	err := sinks.spread(ctx, len(sinks), func(ctx context.Context, _ *rowSink, i int) error { return sinks[i].close(ctx) })
	if err != nil || len(sinks) == 0 {
		return err
	}
	for _, c := range sinks[0].crews {
		if err := c.Join(ctx); err != nil {
			return err
		}
	}
	return nil
}

package delta

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta/internal/rules"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/table/seam"
)

// A stream keeps three kinds of txn action in the table, which never expire.
//
//   - Its epoch is raised by each writer that opens it. Every commit checks the epoch in its base
//     and writes it again, so one that races with an opening conflicts with it.
//   - Its sequence counts the commits. It shows whether one of unknown outcome has landed, and makes
//     that one and its repeat conflict.
//   - Each source partition has its offset.
const (
	streamApps                               = "levee.stream/"
	streamEpoch, streamSequence, streamPlace = "epoch", "sequence", "offset/"
)

// unknownOutcomes is how many a commit tries to get past.
const unknownOutcomes = 5

// A streamLog is what a stream's writer has committed.
type streamLog struct {
	id, table       string
	epoch, sequence int64
}

func (l streamLog) app(name string) string { return streamApps + url.PathEscape(l.id) + "/" + name }

func (l streamLog) mark(tx *Tx, name string, version int64) {
	tx.marks = append(tx.marks, (&AppVersion{ID: l.app(name), Version: version, NeverExpires: true}).action())
}

func (l streamLog) checkOwned(s *Snapshot) error {
	if s.ID() != l.table {
		return errors.New("the table was deleted and made again since the stream was opened")
	}
	if epoch, _ := s.AppVersion(l.app(streamEpoch)); epoch != l.epoch {
		return fmt.Errorf("%w: %q is at epoch %d, and this writer has %d", ErrFenced, l.id, epoch, l.epoch)
	}
	return nil
}

// takeOverStream fences earlier writers off, and gives the offsets that they have committed.
func (t *Table) takeOverStream(ctx context.Context, id string) (streamLog, map[string]int64, error) {
	l := streamLog{id: id}
	// An epoch of unknown outcome may be a rival's, so each try takes a new one.
	_, err := persist(ctx, func() (*WriteResult, error) {
		return operate(ctx, t, opStream, new(WriteResult), func(tx *Tx) (summary, error) {
			last, _ := tx.base.AppVersion(l.app(streamEpoch))
			l.epoch = last + 1
			l.mark(tx, streamEpoch, l.epoch)
			return summary{operation: "START STREAM", parameters: map[string]string{"queryId": id, "epoch": strconv.FormatInt(l.epoch, 10)}, evenIfEmpty: true}, nil
		})
	})
	if err != nil {
		return l, nil, err
	}
	opened, offsets := t.lastSeen(), map[string]int64{}
	l.table = opened.ID()
	l.sequence, _ = opened.AppVersion(l.app(streamSequence))
	for _, txn := range opened.state.Txns() {
		if partition, ok := strings.CutPrefix(txn.AppID, l.app(streamPlace)); ok {
			offsets[partition] = txn.Version
		}
	}
	return l, offsets, t.fail(opStream.Verb, l.checkOwned(opened))
}

// persist runs an operation that is safe to repeat, until it has neither a conflict nor an unknown outcome.
func persist(ctx context.Context, try func() (*WriteResult, error)) (*WriteResult, error) {
	var unknown error
	for attempt, unknowns := 0, 0; ; attempt++ {
		result, err := try()
		isOwn := !errors.As(err, new(callbackError))
		switch {
		case err == nil:
			return result, nil
		case isOwn && errors.Is(err, ErrOutcomeUnknown):
			if unknown, unknowns = err, unknowns+1; unknowns == unknownOutcomes {
				return nil, err
			}
		case !isOwn || !errors.As(err, new(*ConflictError)):
			return nil, errors.Join(err, unknown)
		}
		if backOff(ctx, attempt) != nil {
			return nil, errors.Join(ctx.Err(), unknown)
		}
	}
}

// commit lands a batch exactly once, without the rows that break the table's rules.
func (s *Stream) commit(ctx context.Context, batch *streamBatch) (*WriteResult, error) {
	var sent WriteResult // by the last try that had rows
	var touched partitionSet
	var sequence int64
	body := func(tx *Tx) (summary, error) {
		if err := s.log.checkOwned(tx.base); err != nil {
			return summary{}, err
		}
		// If an earlier try has landed, a commit without rows follows it. That makes it durable, even if its sync failed.
		last, _ := tx.base.AppVersion(s.log.app(streamSequence))
		if last == s.log.sequence {
			if err := s.writeBatch(ctx, tx, batch); err != nil {
				return summary{}, err
			}
			sent, touched = tx.written(), tx.writtenPartitions()
		}
		tx.streaming, sequence = true, last+1
		s.log.mark(tx, streamEpoch, s.log.epoch)
		s.log.mark(tx, streamSequence, sequence)
		for partition, offset := range batch.positions {
			if stored, known := s.durable[partition]; !known || stored != offset { // only this goroutine sets durable
				s.log.mark(tx, streamPlace+partition, offset)
			}
		}
		return summary{operation: "STREAMING UPDATE", metrics: tx.written().metrics(), evenIfEmpty: true, parameters: map[string]string{
			"outputMode": "Append", "queryId": s.log.id, "epochId": strconv.FormatInt(sequence, 10),
		}}, nil
	}
	result, err := persist(ctx, func() (*WriteResult, error) {
		for {
			if result, err := operate(ctx, s.table, opStream, new(WriteResult), body); !errors.Is(err, errSifted) {
				return result, err
			}
		}
	})
	if err != nil {
		return nil, err
	}
	s.log.sequence, sent.Outcome, batch.pieces = sequence, result.Outcome, nil
	s.compactor.note(touched)
	return &sent, nil
}

// errSifted ends a try that found bad rows, which the batch no longer has.
var errSifted = errors.New("bad rows were left out")

func (s *Stream) writeBatch(ctx context.Context, tx *Tx, batch *streamBatch) error {
	for _, columns := range batch.growth {
		if err := tx.evolve(ctx, columns); err != nil {
			return err
		}
	}
	var held []arrow.RecordBatch
	for _, piece := range batch.pieces {
		if piece.NumRows() > 0 {
			held = append(held, piece.RecordBatch)
		}
		if piece.source != nil {
			tx.origins.Gathered = append(tx.origins.Gathered, seam.Gathered{Columns: piece.Schema(), Source: piece.source})
		}
	}
	if len(held) == 0 {
		return nil
	}
	rows := heldRows{arrays.NewReader(tx.def.Logical, func(yield func(arrow.RecordBatch, error) bool) {
		for i := 0; i < len(held) && yield(held[i], nil); i++ {
		}
	})}
	defer rows.Release()
	_, err := tx.insert(ctx, rows, insertion{})
	if _, ofRow := errors.AsType[*RowError](err); !ofRow || s.opts.OnBadRow == nil {
		return err
	}
	if found, siftErr := s.sift(ctx, tx, batch); siftErr != nil {
		return siftErr
	} else if found {
		return errSifted
	}
	return err
}

// heldRows are batches that stay in memory. Their columns may differ.
type heldRows struct{ array.RecordReader }

// sift reports the rows of a batch that break the table's rules, and takes them out of it.
func (s *Stream) sift(ctx context.Context, tx *Tx, batch *streamBatch) (found bool, _ error) {
	try := tx.tryRows(rules.New(ctx, tx.def).Insert)
	for i, piece := range batch.pieces {
		bad, err := arrays.BadRowsOf(piece.RecordBatch, try)
		if ctx.Err() != nil { // for which any row may have failed
			return false, ctx.Err()
		} else if err != nil {
			return false, err
		} else if len(bad) == 0 {
			continue
		}
		if piece.lacksRequired(tx, bad[0]) {
			return false, bad[0].Err
		}
		if err := s.report(bad, piece.describe); err != nil {
			return false, err
		}
		batch.pieces[i].RecordBatch, found = arrays.TakeBatch(piece.RecordBatch, arrays.RowsBut(piece.NumRows(), bad)), true
	}
	return found, nil
}

// lacksRequired reports whether a row is bad because its struct has no field for a column, as all of its type would be.
func (p streamPiece) lacksRequired(tx *Tx, bad *RowError) bool {
	broken, ok := errors.AsType[*ConstraintError](bad)
	if !ok || broken.Rule != rules.NotNull || p.toStruct == nil {
		return false
	}
	column := tx.def.Fields.Index(broken.Column)
	return column >= 0 && !tx.def.Fields[column].IsGenerated() && !p.Schema().HasField(broken.Column)
}

func (p streamPiece) describe(row int64) BadRow {
	one := arrays.TakeBatch(p.RecordBatch, []int32{int32(row)})
	if p.toStruct != nil {
		if value := p.toStruct(one); value != nil {
			return BadRow{Struct: value}
		}
	}
	return BadRow{Batch: one}
}

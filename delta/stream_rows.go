package delta

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/arrow/structs"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/internal/types"
)

// A write converts its rows to the table's types, which copies them. The table's rules are
// applied by the commit, since they may change until then.

// A streamPiece is a Stream's own copy of some rows.
type streamPiece struct {
	arrow.RecordBatch
	// toStruct gives a batch's one row as it was written. It is nil for rows from Arrow.
	toStruct func(arrow.RecordBatch) any
	source   any // as seam.SourceOf gives it
}

// arrayOverhead is what an array takes beside its values.
const arrayOverhead = 384

func (b *streamBatch) add(piece streamPiece) {
	b.pieces = append(b.pieces, piece)
	for _, column := range piece.Columns() {
		b.bytes += arrays.Extent(column, 0, column.Len()) + arrayOverhead
	}
}

// streamColumns are what writes are converted to.
type streamColumns struct {
	// def is stored, the table's definition, with room for the growth that is not committed yet.
	stored, def *tabledef.Definition
	growth      []*arrow.Schema

	buffers map[reflect.Type]structBuffer
	// pending is the one of them that holds rows, which follow the open batch's pieces. It may be nil.
	pending structBuffer
	// given is the last Arrow schema, and target what it converts to.
	given, target *arrow.Schema
}

type structBuffer interface {
	Size() int64
	piece() streamPiece
}

type bufferOf[T any] struct{ *structs.Buffer[T] }

func (b bufferOf[T]) piece() streamPiece {
	return streamPiece{RecordBatch: b.Cut(), toStruct: func(batch arrow.RecordBatch) any {
		reader, _ := array.NewRecordReader(batch.Schema(), []arrow.RecordBatch{batch})
		defer reader.Release()
		for row, err := range DecodeRows[T](reader) {
			if err == nil {
				return row
			}
		}
		return nil
	}}
}

func (c *streamColumns) pendingSize() int64 {
	if c.pending == nil {
		return 0
	}
	return c.pending.Size()
}

// sealPending, followTable, grow and structsOf need the lock.
func (s *Stream) sealPending() {
	if c := &s.columns; c.pending != nil {
		s.open.add(c.pending.piece())
		c.pending = nil
	}
}

// followTable has later writes go by the newest definition that the handle has seen.
func (s *Stream) followTable() {
	stored := s.table.lastSeen().def
	if stored == s.columns.stored {
		return
	}
	s.sealPending()
	def := stored
	for _, columns := range s.columns.growth {
		if grown, err := withRoomFor(def, columns); err == nil { // or else the commit fails
			def = grown
		}
	}
	s.columns = streamColumns{stored: stored, def: def, growth: s.columns.growth, buffers: map[reflect.Type]structBuffer{}}
}

// catchUp reads the table's columns again before rows are held to be at fault, as another writer may have changed them.
func (s *Stream) catchUp(ctx context.Context) error {
	if _, err := s.table.Snapshot(ctx); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open.caughtUp = true
	s.followTable()
	return nil
}

// catchUpOnce does that once for each commit, so that bad rows stay cheap.
func (s *Stream) catchUpOnce(ctx context.Context) error {
	s.mu.Lock()
	done := s.open.caughtUp
	if s.mu.Unlock(); done {
		return nil
	}
	return s.catchUp(ctx)
}

// grow makes room for the columns that needs gives, if the options allow it.
func (s *Stream) grow(needs func(table *arrow.Schema) (*arrow.Schema, error)) error {
	if !s.opts.MergeSchema {
		return nil
	}
	c := &s.columns
	columns, err := needs(c.def.Logical)
	if err != nil {
		return err
	}
	grown, err := withRoomFor(c.def, columns)
	if err == nil && grown != c.def {
		c.def, c.growth = grown, append(c.growth, columns)
	}
	return err
}

// StreamRows is [Stream.Write] from structs, by the rules of [SchemaOf]. It is quick enough to
// call for each row, and calls on one Stream may have different types.
func StreamRows[T any](ctx context.Context, s *Stream, rows []T, at ...SourcePosition) error {
	if s.checkStruct != nil && len(rows) > 0 {
		if err := s.checkStruct(rows[0]); err != nil {
			return s.stop(ctx, err)
		}
	}
	if err := s.lockWithRoom(ctx); err != nil {
		return err
	}
	err := takeStructs(s, rows, at)
	if s.mu.Unlock(); err == nil {
		return nil
	}
	if rows, err = siftStructs(ctx, s, rows); err == nil {
		s.mu.Lock()
		err = takeStructs(s, rows, at)
		s.mu.Unlock()
	}
	return s.stop(ctx, err)
}

func takeStructs[T any](s *Stream, rows []T, at []SourcePosition) error {
	return s.take(int64(len(rows)), at, func() error {
		buffer, err := structsOf[T](s)
		if err != nil {
			return err
		}
		if s.columns.pending != structBuffer(buffer) {
			s.sealPending()
		}
		if err := buffer.Add(rows); err != nil {
			return err
		}
		if s.columns.pending = buffer; buffer.IsFull() {
			s.sealPending()
		}
		return nil
	})
}

func structsOf[T any](s *Stream) (bufferOf[T], error) {
	c := &s.columns
	if buffer, ok := c.pending.(bufferOf[T]); ok {
		return buffer, nil
	} else if buffer, ok := c.buffers[reflect.TypeFor[T]()].(bufferOf[T]); ok {
		return buffer, nil
	}
	buffer, err := structs.NewBuffer[T]()
	if err == nil {
		err = s.grow(buffer.Needs)
	}
	if err == nil {
		err = buffer.Fit(c.def.Logical)
	}
	if err == nil {
		c.buffers[reflect.TypeFor[T]()] = bufferOf[T]{buffer}
	}
	return bufferOf[T]{buffer}, err
}

// siftStructs reports the rows that do not convert, and gives the others.
func siftStructs[T any](ctx context.Context, s *Stream, rows []T) (good []T, err error) {
	var bad []*RowError
	sift := func() error {
		s.mu.Lock()
		defer s.mu.Unlock()
		buffer, err := structsOf[T](s)
		if err == nil {
			bad, err = arrays.BadRows(int64(len(rows)), func(start, end int64) error { return buffer.Try(rows[start:end]) })
		}
		return err
	}
	if err := s.catchUpOnce(ctx); err != nil {
		return nil, err
	}
	if sift() != nil {
		if err = s.catchUp(ctx); err == nil {
			err = sift()
		}
	}
	if err == nil {
		err = s.report(bad, func(row int64) BadRow { return BadRow{Struct: rows[row]} })
	}
	if err != nil {
		return nil, err
	}
	for _, row := range arrays.RowsBut(int64(len(rows)), bad) {
		good = append(good, rows[row])
	}
	return good, nil
}

// Write takes all of a reader's rows, with the positions that the source has after them. Columns
// are matched as by [Writer.Write]. It copies the rows into memory, and does not release the reader.
// With nil rows it only moves the positions.
//
// It waits while one commit is under way and the next is full. The rows are durable once
// [Stream.Positions] has reached theirs, or Flush or Close has succeeded.
//
// No offset may go back, and if there are rows and positions, one at least must advance.
func (s *Stream) Write(ctx context.Context, rows array.RecordReader, at ...SourcePosition) error {
	if err := s.lockWithRoom(ctx); err != nil {
		return err
	}
	s.mu.Unlock()
	var pieces []streamPiece
	var count int64
	if rows != nil {
		rows = s.table.checked(rows)
		target, err := s.targetFor(rows)
		if err != nil {
			if err = s.catchUp(ctx); err == nil {
				target, err = s.targetFor(rows)
			}
		}
		if err != nil {
			return s.stop(ctx, err)
		}
		for batch, err := range batchesOf(rows) {
			if err == nil {
				batch, err = s.copyBatch(ctx, rows, batch, target)
			}
			if err != nil {
				return s.stop(ctx, err)
			}
			pieces, count = append(pieces, streamPiece{RecordBatch: batch, source: seam.SourceOf(rows)}), count+batch.NumRows()
		}
	}
	s.mu.Lock()
	err := s.take(count, at, func() error {
		s.sealPending()
		for _, piece := range pieces {
			s.open.add(piece)
		}
		return nil
	})
	s.mu.Unlock()
	return s.stop(ctx, err)
}

// targetFor gives the table's columns that a reader has, without NOT NULL.
func (s *Stream) targetFor(rows array.RecordReader) (*arrow.Schema, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := &s.columns
	if _, ofStructs := arrays.As[*structs.Reader](rows); !ofStructs && c.given != nil && c.given.Equal(rows.Schema()) {
		return c.target, nil
	}
	if err := s.grow(func(table *arrow.Schema) (*arrow.Schema, error) { return structs.Needs(rows, table) }); err != nil {
		return nil, err
	}
	if err := structs.Fit(rows, c.def.Logical); err != nil {
		return nil, err
	}
	fields := rows.Schema().Fields()
	for i, f := range fields {
		place := types.ColumnIndex(c.def.Logical, f.Name)
		if place < 0 {
			return nil, fmt.Errorf("column %q is not in the table; set MergeSchema to add it", f.Name)
		}
		fields[i] = c.def.Logical.Field(place)
		fields[i].Nullable = true
	}
	c.given, c.target = rows.Schema(), arrow.NewSchema(fields, nil)
	return c.target, nil
}

// copyBatch reports the rows that do not convert, and gives the others.
func (s *Stream) copyBatch(ctx context.Context, of array.RecordReader, batch arrow.RecordBatch, target *arrow.Schema) (arrow.RecordBatch, error) {
	if converted, err := arrays.Conform(batch, target); err == nil {
		return arrays.TakeBatch(converted, arrays.Sequence(int(batch.NumRows()))), nil
	}
	if err := s.catchUpOnce(ctx); err != nil {
		return nil, err
	}
	target, err := s.targetFor(of)
	if err != nil {
		return nil, err
	}
	bad, err := arrays.BadRowsOf(batch, func(part arrow.RecordBatch) error {
		_, err := arrays.Conform(part, target)
		return err
	})
	if err == nil {
		err = s.report(bad, func(row int64) BadRow { return BadRow{Batch: batch.NewSlice(row, row+1)} })
	}
	if err != nil {
		return nil, err
	}
	// Take knows only the table's types, so the runs between the bad rows are converted first.
	var runs []arrow.RecordBatch
	var start int64
	for _, end := range append(slices.Clip(bad), &RowError{Row: batch.NumRows() + 1}) {
		run := batch.NewSlice(start, end.Row-1)
		defer run.Release()
		converted, err := arrays.Conform(run, target)
		if err != nil {
			return nil, err
		}
		runs, start = append(runs, arrays.TakeBatch(converted, arrays.Sequence(int(run.NumRows())))), end.Row
	}
	return arrays.Join(runs)
}

// report hands bad rows to the callback. describe gives one by its index.
func (s *Stream) report(bad []*RowError, describe func(row int64) BadRow) error {
	if len(bad) > 0 && s.opts.OnBadRow == nil {
		return bad[0]
	}
	s.reporting.Lock()
	defer s.reporting.Unlock()
	for _, cause := range bad {
		row := describe(cause.Row - 1)
		row.Column, row.Err = cause.Column, cause.Err
		err := s.opts.OnBadRow(row)
		if row.Batch != nil {
			row.Batch.Release()
		}
		if err != nil {
			return callbackError{fmt.Errorf("OnBadRow: %w", err)}
		}
	}
	return nil
}

// A callbackError is the caller's own, so whatever it holds says nothing of the Stream's commit.
type callbackError struct{ error }

func (e callbackError) Unwrap() error { return e.error }

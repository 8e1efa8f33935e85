package delta

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
)

// StreamOptions adjust a Stream. A commit starts when any of Interval, Rows and Bytes is reached.
type StreamOptions struct {
	// Interval is how long the oldest write waits. It defaults to a second.
	Interval time.Duration
	// Rows has no limit by default.
	Rows int64
	// Bytes counts the rows as they are in memory, and defaults to 64 MiB. A Stream holds
	// twice that at most, and the writes that crossed the limit.
	Bytes int64
	// MergeSchema is as in [WriteOptions].
	MergeSchema bool

	// OnBadRow gets each row that the table cannot take, before its position is committed. The row
	// is left out, unless OnBadRow returns an error. That ends the Stream, as a bad row does if
	// OnBadRow is nil. Calls come one at a time, and must not write to the Stream, flush it or close it.
	OnBadRow func(BadRow) error
	// OnCommit is called after each commit, in order, with what [Stream.Positions] then gives.
	// The next commit waits for it, so it must not write to the Stream, flush it or close it.
	OnCommit func(result WriteResult, positions map[string]int64)
}

// A SourcePosition says how far a source's partition has been read, once a write is counted.
type SourcePosition struct {
	Partition string
	Offset    int64
}

// A BadRow is one that does not convert to the table's types, or breaks one of its rules.
type BadRow struct {
	// Struct is set for a row from [StreamRows], and has its type. Batch holds any other row,
	// and is valid during the call; Retain it to keep it.
	Struct any
	Batch  arrow.RecordBatch
	// Column and Err are as in a [RowError].
	Column string
	Err    error
}

// ErrFenced means that a later [Table.OpenStream] with the same id has taken the Stream's place.
var ErrFenced = errors.New("the stream is fenced off, as a newer writer has opened it")

var errStreamClosed = fmt.Errorf("the stream is closed: %w", fs.ErrClosed)

// A Stream appends rows in the background, with the positions that they had in their source.
// It is safe for concurrent use, and must be closed.
//
// A write is taken whole or not at all, and lands in one commit. Any error but the end of a
// call's own context is final, and later calls repeat it. To go on, open the stream again,
// and read the source from its Positions.
type Stream struct {
	table *Table
	opts  StreamOptions
	log   streamLog // the committer's own
	// checkStruct is the guard's, or nil.
	checkStruct func(row any) error

	wake      chan struct{} // has the committer look at the open batch
	ended     chan struct{} // closed after the last commit
	abort     context.CancelFunc
	compactor *compactor
	reporting sync.Mutex // held for OnBadRow

	mu sync.Mutex
	// Writes go to open, while flying is committed. That is nil between commits.
	open, flying   *streamBatch
	taken, durable map[string]int64
	columns        streamColumns
	closed         bool
	err            error
}

// A streamBatch is the writes of one commit.
type streamBatch struct {
	pieces      []streamPiece
	rows, bytes int64
	started     time.Time // zero while it has no write
	flushed     bool
	caughtUp    bool // the table's columns were read again for it

	// These are set when it is cut.
	positions map[string]int64
	growth    []*arrow.Schema

	cut, settled chan struct{}
}

func newStreamBatch() *streamBatch {
	return &streamBatch{cut: make(chan struct{}), settled: make(chan struct{})}
}

// OpenStream starts a Stream. The id names it in the table across restarts. Opening makes a
// version, after which no earlier Stream with that id can commit: it fails with [ErrFenced].
//
// The Stream outlives ctx, and keeps its values. It merges small files as it goes, unless
// delta.autoOptimize.autoCompact is false.
func (t *Table) OpenStream(ctx context.Context, id string, opts *StreamOptions) (*Stream, error) {
	s := &Stream{table: t, opts: *cmp.Or(opts, &StreamOptions{}), wake: make(chan struct{}, 1), ended: make(chan struct{}), open: newStreamBatch()}
	var err error
	switch {
	case id == "" || !utf8.ValidString(id):
		err = fmt.Errorf("the stream's id %q is empty or not UTF-8", id)
	case s.opts.Interval < 0 || s.opts.Rows < 0 || s.opts.Bytes < 0:
		err = errors.New("the stream's Interval, Rows or Bytes is negative")
	case len(t.apps) > 0:
		err = errors.New("a handle from Once is for one commit; give the stream's writes positions instead")
	}
	if err != nil {
		return nil, s.fail(err)
	}
	s.opts.Interval, s.opts.Bytes = cmp.Or(s.opts.Interval, time.Second), cmp.Or(s.opts.Bytes, 64<<20)
	if s.log, s.durable, err = t.takeOverStream(ctx, id); err != nil {
		return nil, err
	}
	s.taken = maps.Clone(s.durable)
	s.followTable()
	if t.guard != nil {
		s.checkStruct = t.guard.Appending()
	}
	ctx, s.abort = context.WithCancel(context.WithoutCancel(ctx))
	s.compactor = t.startCompactor(ctx)
	go s.commitAll(ctx)
	return s, nil
}

// Positions gives the committed offset of each partition that has one. All that was written up to
// it is durable, so a job starts reading after it, and may acknowledge it to the source.
func (s *Stream) Positions() map[string]int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.durable)
}

// Flush commits the writes that have been taken, and waits for that.
func (s *Stream) Flush(ctx context.Context) error {
	s.mu.Lock()
	last := s.flying
	if !s.open.started.IsZero() {
		last, s.open.flushed = s.open, true
		s.nudge()
	}
	s.mu.Unlock()
	if last != nil {
		select {
		case <-last.settled:
		case <-s.ended:
		case <-ctx.Done():
			return s.fail(ctx.Err())
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// Close commits the writes that have been taken, and waits for that and for any compaction.
// If ctx ends first, it gives them up. It may be called again, with the same result.
func (s *Stream) Close(ctx context.Context) error {
	s.mu.Lock()
	s.closed = true
	s.nudge()
	s.mu.Unlock()
	defer s.abort()
	defer context.AfterFunc(ctx, s.abort)()
	<-s.ended
	<-s.compactor.ended
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

func (s *Stream) fail(err error) error { return s.table.fail(opStream.Verb, err) }

func (s *Stream) nudge() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// refusal says why no write is taken, or is nil. The caller holds the lock, as for isFull and take.
func (s *Stream) refusal() error {
	if s.err == nil && s.closed {
		return s.fail(errStreamClosed)
	}
	return s.err
}

func (s *Stream) isFull() bool {
	return s.open.bytes+s.columns.pendingSize() >= s.opts.Bytes || s.opts.Rows > 0 && s.open.rows >= s.opts.Rows
}

// lockWithRoom waits until the open batch has room. It returns with the lock, or with an error.
func (s *Stream) lockWithRoom(ctx context.Context) error {
	for ctx.Err() == nil {
		s.mu.Lock()
		err, cut := s.refusal(), s.open.cut
		if err == nil && !s.isFull() {
			return nil
		}
		if s.mu.Unlock(); err != nil {
			return err
		}
		select {
		case <-cut:
		case <-s.ended:
		case <-ctx.Done():
		}
	}
	return s.fail(ctx.Err())
}

// take counts a write, whose rows add puts in the open batch, all or none.
func (s *Stream) take(rows int64, at []SourcePosition, add func() error) error {
	if err := s.refusal(); err != nil {
		return err
	}
	advances, err := s.checkPositions(rows, at)
	if err != nil || rows == 0 && !advances {
		return err
	}
	if rows > 0 {
		if err := add(); err != nil {
			return err
		}
	}
	for _, p := range at {
		if last, known := s.taken[p.Partition]; !known || p.Offset > last {
			s.taken[p.Partition] = p.Offset
		}
	}
	if s.open.rows += rows; s.open.started.IsZero() {
		s.open.started = time.Now()
		s.nudge()
	} else if s.isFull() {
		s.nudge()
	}
	return nil
}

// checkPositions refuses rows that a restart would repeat, or that are a repeat themselves.
func (s *Stream) checkPositions(rows int64, at []SourcePosition) (advances bool, _ error) {
	for _, p := range at {
		last, known := s.taken[p.Partition]
		if !known && !utf8.ValidString(p.Partition) {
			return false, fmt.Errorf("the name of partition %q is not UTF-8", p.Partition)
		} else if known && p.Offset < last {
			return false, fmt.Errorf("partition %q goes back from offset %d to %d; read the source from after the stream's Positions, in order", p.Partition, last, p.Offset)
		}
		advances = advances || !known || p.Offset > last
	}
	if rows > 0 && len(at) > 0 && !advances {
		return false, fmt.Errorf("partition %q has reached offset %d already; all the rows of an offset go in one write", at[0].Partition, at[0].Offset)
	}
	return advances, nil
}

// stop makes the error of a write final, lest a later one take the positions past its rows.
// What was taken before it is still committed.
func (s *Stream) stop(ctx context.Context, err error) error {
	if err == nil || errors.Is(err, errStreamClosed) || ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return s.fail(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		s.err = s.fail(err)
	}
	s.nudge()
	return s.err
}

// commitAll is the one goroutine that commits.
func (s *Stream) commitAll(ctx context.Context) {
	defer s.compactor.finish()
	defer close(s.ended)
	for batch := s.nextBatch(); batch != nil; batch = s.nextBatch() {
		result, err := s.commit(ctx, batch)
		s.mu.Lock()
		if err != nil {
			s.err, s.open.pieces, batch.pieces = errors.Join(s.err, err), nil, nil
			s.mu.Unlock()
			return
		}
		s.durable, s.columns.growth = batch.positions, s.columns.growth[len(batch.growth):]
		s.followTable()
		s.mu.Unlock()
		if s.opts.OnCommit != nil {
			s.opts.OnCommit(*result, maps.Clone(batch.positions))
		}
		close(batch.settled)
	}
}

// nextBatch waits until the open batch is due, and cuts it. It gives nil if no more will come.
func (s *Stream) nextBatch() *streamBatch {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.flying = nil; ; s.mu.Lock() {
		batch, isLast := s.open, s.closed || s.err != nil
		var due <-chan time.Time
		if !batch.started.IsZero() {
			left := s.opts.Interval - time.Since(batch.started)
			if left <= 0 || isLast || batch.flushed || s.isFull() {
				s.sealPending()
				batch.positions, batch.growth = maps.Clone(s.taken), s.columns.growth
				s.open, s.flying = newStreamBatch(), batch
				close(batch.cut)
				return batch
			}
			due = time.After(left)
		} else if isLast {
			return nil
		}
		s.mu.Unlock()
		select {
		case <-s.wake:
		case <-due:
		}
	}
}

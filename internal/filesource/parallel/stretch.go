package parallel

import (
	"context"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/badrow"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/filesource/driver"
)

// heldPerByte bounds the batches that a stretch holds, for each of its stored bytes.
const heldPerByte = 8

// A stretch is the part of a file that one task of a scan reads.
//
// As in a [job], its start is a guess until the stretch before it has ended there. Rows that were
// handed out cannot be taken back, so it is decoded into memory first, and again if the guess was wrong.
// That never waits for a consumer: a stretch that nobody has opened is decoded by the one that follows it,
// and batches that outgrow their bound are dropped, and decoded again as they are pulled.
type stretch struct {
	*scan
	offset   int64                 // where it would ideally start
	guess    func() (int64, error) // 0 if there is none
	previous *stretch              // nil for the first
	next     *stretch              // nil for the last

	once  sync.Once
	piece driver.Piece
	end   int64
	lines int64 // of the file, up to end
	err   error
}

// stretches returns no tasks if the file cannot be entered.
func (s *scan) stretches(ctx context.Context, p driver.Piece) (tasks []exec.Task, _ error) {
	var last *stretch
	for offset := int64(0); offset+s.taskBytes <= p.Size; offset += s.taskBytes {
		t := &stretch{scan: s, offset: offset, previous: last, piece: p}
		t.guess = sync.OnceValues(func() (int64, error) { return s.format.Cut(ctx, p.File, s.schema, offset) })
		if len(tasks) == 1 {
			if guess, err := t.guess(); guess == 0 {
				return nil, err
			}
		}
		if last != nil {
			last.next = t
		}
		last, tasks = t, append(tasks, func(form exec.Form) (exec.Cursor, error) { return t.open(ctx, form) })
	}
	return tasks, nil
}

func (t *stretch) open(ctx context.Context, form exec.Form) (exec.Cursor, error) {
	held := &hold{budget: exec.BudgetOf(ctx), room: max(heldPerByte*t.taskBytes, exec.BatchBytes), dropped: true}
	t.once.Do(func() { t.settle(ctx, held) })
	if held.dropped && t.err != nil {
		return nil, t.err
	} else if held.dropped {
		return t.taskOf(ctx, t.piece)(form)
	}
	return exec.NewCursor(func() (batch arrow.RecordBatch, _ error) {
		if len(held.batches) == 0 {
			return nil, t.err
		}
		batch, held.batches[0], held.batches = held.batches[0], nil, held.batches[1:]
		return batch, nil
	}, held.drop), nil
}

// settle finds where the stretch starts and ends. With no room, held takes nothing.
func (t *stretch) settle(ctx context.Context, held *hold) {
	var tally driver.Tally
	read := func(start int64) {
		held.drop()
		t.piece.Start, held.dropped = start, false
		tally, t.err = t.decode(ctx, t.piece, held.add)
	}
	if t.next != nil {
		guess, _ := t.next.guess() // any limit will do, and storage that fails will fail the read
		t.piece.Limit = max(guess, t.next.offset)
	}
	if before := t.previous; before == nil {
		read(0)
	} else {
		guess, _ := t.guess()
		if guess != 0 {
			read(guess)
		}
		if before.once.Do(func() { before.settle(ctx, &hold{}) }); before.err != nil {
			held.drop()
			t.err = before.err
			return
		}
		if t.lines = before.lines; guess != before.end {
			read(before.end)
		}
	}
	if row, ok := badrow.InFile(t.err); ok {
		row.Line += t.lines
	}
	t.end, t.lines = tally.End, t.lines+tally.Lines
}

// A hold keeps copies of all the batches that it is given, or of none.
type hold struct {
	budget      *exec.Budget
	room, bytes int64
	batches     []arrow.RecordBatch
	dropped     bool
}

func (h *hold) add(batch arrow.RecordBatch) error {
	size := arrays.Size(batch)
	if h.dropped || h.bytes+size > h.room || h.budget.Reserve(size) != nil {
		h.drop()
		return nil
	}
	h.bytes += size
	batch, err := detach(batch)
	if err == nil && batch.NumRows() > 0 {
		h.batches = append(h.batches, batch)
	}
	return err
}

func (h *hold) drop() {
	h.budget.Release(h.bytes)
	h.bytes, h.batches, h.dropped = 0, nil, true
}

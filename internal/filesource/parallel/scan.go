package parallel

import (
	"context"
	"errors"
	"iter"
	"runtime"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/filesource/driver"
)

// The stored bytes of a scan's task, and for an object store how many tasks hide its latency.
const (
	localTaskBytes  = 2 << 20
	remoteTaskBytes = 8 << 20
	remoteOverlap   = 4
)

// A scan cuts files into tasks for whoever reads their rows.
type scan struct {
	format    driver.Format
	schema    *arrow.Schema
	taskBytes int64
	gate      driver.BadRecordLimit
	decoders  sync.Pool
}

// Scan gives the rows of files as tasks. Of the options it minds Tolerance and RunBytes.
func Scan(f driver.Format, files []driver.File, schema *arrow.Schema, opts Options) exec.Source {
	s := &scan{format: f, schema: schema, taskBytes: localTaskBytes, gate: driver.BadRecordLimit{Tolerance: opts.Tolerance}}
	s.decoders.New = func() any { return f.NewDecoder(schema) }
	src := exec.Source{Schema: schema}
	if len(files) > 0 && files[0].Location.Scheme() != "file" {
		s.taskBytes, src.Overlap = remoteTaskBytes, remoteOverlap
	}
	if opts.RunBytes != 0 {
		s.taskBytes = opts.RunBytes
	}
	src.Tasks = func(ctx context.Context) iter.Seq2[exec.Task, error] {
		return func(yield func(exec.Task, error) bool) { s.list(ctx, files, yield) }
	}
	return src
}

// list gives a task for each stretch of a large file, and one for several small files.
func (s *scan) list(ctx context.Context, files []driver.File, yield func(exec.Task, error) bool) {
	var whole []driver.Piece
	var bytes int64
	flush := func() bool {
		pieces := whole
		whole, bytes = nil, 0
		return len(pieces) == 0 || yield(s.taskOf(ctx, pieces...), nil)
	}
	for i, f := range files {
		p := driver.Piece{File: f, Index: i, Limit: driver.ToEnd}
		if s.gate.Needed() { // bad records are counted in order
			whole = append(whole, p)
			continue
		}
		tasks, err := s.split(ctx, p)
		if len(tasks) == 0 && err == nil {
			whole, bytes = append(whole, p), bytes+f.Size+s.taskBytes/64
			if bytes >= s.taskBytes && !flush() {
				return
			}
			continue
		}
		if !flush() {
			return
		}
		for _, task := range tasks {
			if !yield(task, nil) {
				return
			}
		}
		if err != nil {
			yield(nil, err)
			return
		}
	}
	flush()
}

// split returns no tasks for a file that is to be read whole. That includes one whose
// content is wrong, which its task then reports.
func (s *scan) split(ctx context.Context, p driver.Piece) (tasks []exec.Task, err error) {
	if p.Size < 2*s.taskBytes {
		return nil, nil
	}
	if starts := s.format.Traits().Starts; starts == nil {
		tasks, err = s.stretches(ctx, p)
	} else {
		var offsets []int64
		offsets, err = starts(ctx, p.File)
		// Each task reads the file's index again.
		least := max(s.taskBytes, p.Size/int64(8*runtime.GOMAXPROCS(0)))
		for _, offset := range offsets {
			if offset-p.Start >= least {
				p.Limit = offset
				tasks, p.Start, p.Limit = append(tasks, s.taskOf(ctx, p)), offset, driver.ToEnd
			}
		}
		tasks = append(tasks, s.taskOf(ctx, p))
	}
	if err == nil {
		return tasks, nil
	} else if driver.InContent(err) {
		return nil, nil
	}
	return nil, err
}

// taskOf reads pieces whose starts are certain.
func (s *scan) taskOf(ctx context.Context, pieces ...driver.Piece) exec.Task {
	return func(form exec.Form) (exec.Cursor, error) {
		return exec.Pull(func(yield func(arrow.RecordBatch, error) bool) {
			if err := s.read(ctx, pieces, form, yield); err != nil && !errors.Is(err, errUnwanted) {
				yield(nil, err)
			}
		}), nil
	}
}

var errUnwanted = errors.New("the task was closed")

func (s *scan) read(ctx context.Context, pieces []driver.Piece, form exec.Form, yield func(arrow.RecordBatch, error) bool) error {
	for p, err := range driver.ReadAhead(ctx, pieces) {
		if err != nil {
			return err
		}
		if s.gate.Needed() {
			p.Rejects = s.gate.Pass
		}
		_, err = s.decode(ctx, p, func(batch arrow.RecordBatch) (err error) {
			if !form.Transient {
				batch, err = detach(batch)
			}
			if err == nil && !yield(batch, nil) {
				return errUnwanted
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *scan) decode(ctx context.Context, p driver.Piece, use func(arrow.RecordBatch) error) (driver.Tally, error) {
	decoder := s.decoders.Get().(driver.Decoder)
	defer s.decoders.Put(decoder)
	return decoder.Decode(ctx, p, func(batch arrow.RecordBatch, _ int64) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return use(batch)
	})
}

// detach copies a batch out of the buffers that its decoder reuses.
func detach(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
	return arrays.Join([]arrow.RecordBatch{batch})
}

package txlog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/internal/format/parquet/pqread"
	"github.com/levee/levee/storage"
)

const (
	// smallPartBytes is the size up to which one request for the whole file
	// beats several for its columns.
	smallPartBytes = 1 << 20
	batchRows      = 4096
)

// checkpointPart is one file of a checkpoint, or a sidecar.
type checkpointPart struct {
	logFile
	content []byte // nil unless it is kept in memory
}

// keepIfSmall fetches a small file, provided that it still has the given ETag, if any.
func (p *checkpointPart) keepIfSmall(ctx context.Context, scope *credentials.Scope, etag string) error {
	if p.Size > smallPartBytes || p.content != nil {
		return nil
	}
	body, err := scope.GetRange(ctx, storage.Object{Location: p.Location, ETag: etag}, 0, -1)
	if err != nil {
		return asCorrupt(p.name, err)
	}
	defer func() { _ = body.Close() }()
	p.content, err = io.ReadAll(body)
	return err
}

// each visits the actions of the given kinds, and counts the rows of all kinds.
func (p *checkpointPart) each(ctx context.Context, scope *credentials.Scope, kinds []*kind, visit func(action.Action) error) (int64, error) {
	p = new(*p) // what is fetched here is not kept
	if err := p.keepIfSmall(ctx, scope, p.ETag); err != nil {
		return 0, err
	}
	if strings.HasSuffix(p.name, ".json") {
		return p.eachJSON(ctx, scope, kinds, visit)
	}
	return p.eachParquet(ctx, scope, kinds, visit)
}

func (p *checkpointPart) eachJSON(ctx context.Context, scope *credentials.Scope, kinds []*kind, visit func(action.Action) error) (rows int64, err error) {
	body := io.NopCloser(bytes.NewReader(p.content))
	if p.content == nil {
		if body, err = scope.GetRange(ctx, p.Object, 0, -1); err != nil {
			return 0, asCorrupt(p.name, err)
		}
	}
	defer func() { _ = body.Close() }()
	for a, err := range action.Lines(body) {
		if err != nil {
			return 0, asCorrupt(p.name, err)
		}
		rows++
		if slices.ContainsFunc(kinds, func(k *kind) bool { return k.in(a) }) {
			if err := visit(a); err != nil {
				return 0, err
			}
		}
	}
	return rows, nil
}

func (p *checkpointPart) eachParquet(ctx context.Context, scope *credentials.Scope, kinds []*kind, visit func(action.Action) error) (int64, error) {
	source, size := &watchedReader{ReaderAt: bytes.NewReader(p.content)}, int64(len(p.content))
	if p.content == nil {
		source.ReaderAt, size = scope.ReaderAt(ctx, p.Object), p.Size
	}
	fail := func(err error) (int64, error) {
		if cause := source.failure.Load(); cause != nil {
			return 0, asCorrupt(p.name, *cause)
		}
		if ctx.Err() != nil {
			return 0, ctx.Err()
		}
		return 0, corrupt(p.name, err)
	}
	file, err := pqread.Open(source, size)
	if err != nil {
		return fail(err)
	}
	plan := planRead(file, kinds)
	var r rowReader
	var next int64 // the first row that has not been visited
	for salvaged := false; len(plan.groups) > 0; salvaged = true {
		var unread error
		for batch, err := range plan.read(ctx, file, plan.fields...) {
			if unread = err; err != nil {
				break
			}
			for i, k := range plan.kinds {
				if err := p.eachRow(&r, k, batch.Column(i).(*array.Struct), batch.FirstRow, int(max(next-batch.FirstRow, 0)), visit); err != nil {
					return 0, err
				}
			}
			next = max(next, batch.FirstRow+batch.NumRows())
		}
		if unread == nil {
			break
		}
		if salvaged || source.failure.Load() != nil || !plan.dropUnreadable(ctx, file) {
			return fail(unread)
		}
	}
	return file.NumRows(), nil
}

func (p *checkpointPart) eachRow(r *rowReader, k *kind, column *array.Struct, firstRow int64, from int, visit func(action.Action) error) error {
	if column.NullN() == column.Len() {
		return nil
	}
	for row := from; row < column.Len(); row++ {
		if !r.start(column, row) {
			continue
		}
		a := k.read(r)
		if err := r.check(k, &a); err != nil {
			return corrupt(p.name, fmt.Errorf("row %d: %w", firstRow+int64(row)+1, err))
		}
		if err := visit(a); err != nil {
			return err
		}
	}
	return nil
}

// readPlan leaves out the columns and row groups that hold no wanted action.
type readPlan struct {
	kinds  []*kind
	fields []arrow.Field // one for each kind
	groups []int
}

func planRead(file *pqread.File, kinds []*kind) readPlan {
	var plan readPlan
	for _, k := range kinds {
		var groups []int
		for i := range file.RowGroups() {
			if !file.Empty(i, k.field.Name) {
				groups = append(groups, i)
			}
		}
		if len(groups) == 0 {
			continue
		}
		field := k.field
		if k == addKind {
			field = withParsedColumns(file, groups)
		}
		plan.kinds, plan.groups, plan.fields = append(plan.kinds, k), append(plan.groups, groups...), append(plan.fields, field)
	}
	slices.Sort(plan.groups)
	plan.groups = slices.Compact(plan.groups)
	return plan
}

func (plan *readPlan) read(ctx context.Context, file *pqread.File, fields ...arrow.Field) iter.Seq2[pqread.Batch, error] {
	return file.Read(ctx, arrow.NewSchema(fields, nil), &pqread.ReadOptions{RowGroups: plan.groups, BatchRows: batchRows})
}

// watchedReader remembers a failure of storage, so that it is not taken for
// damage to the file.
type watchedReader struct {
	io.ReaderAt
	failure atomic.Pointer[error]
}

func (w *watchedReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := w.ReaderAt.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		w.failure.CompareAndSwap(nil, &err)
	}
	return n, err
}

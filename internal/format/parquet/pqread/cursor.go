package pqread

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
)

const (
	minColumnBytes = 4 << 10
	// maxWindow bounds the batches' worth of rows that are tested at a time, which grows
	// while few of them pass so that batches stay long.
	maxWindow = 4
)

// A Cursor gives rows a batch at a time, to one goroutine at a time. Beside the batch it holds
// up to 32 MiB of the file, and one page and the dictionary of each leaf.
type Cursor struct {
	// Form may be set before the first call to Next.
	Form exec.Form

	file    *File
	want    *arrow.Schema
	opts    *ReadOptions
	schema  *arrow.Schema // of the last batch
	fields  []*field      // the wanted ones, then those that are only tested
	columns []*column
	stages  []*stage // nil until the first batch
	work    *workspace
	fetcher fetcher

	queue   []part       // not yet started
	planned [][]rowRange // the rows of the parts at its head whose bytes the fetcher holds
	group   *sharedGroup
	ranges  []rowRange // of the current part, not yet offered to the stages
	window  int
	live    []int32
	read    int64
}

// A stage adds some fields to the rows that the stage before it lets through. All but the last apply a test.
type stage struct {
	fields  []int
	columns []*column
	test    *Test
	tested  []int  // the test's fields, as the cursor numbers them
	needed  []bool // by field: a later stage needs it

	// A column that decodes more rows than another can afford must keep the rest apart, which
	// costs copies. So limit follows the size of the last rows, up to what fixed sizes allow.
	limit, most int

	waiting, out rowSet
	args         []arrow.Array
	passed       []int32
}

// A rowSet is rows and, by field, the values that have been read for them.
type rowSet struct {
	selection
	values []arrow.Array
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// Cursor starts reading rows in the schema want, and reads only the leaves that it names.
//
// Fields match by name, exactly or else ignoring case, at any depth. A field
// that the file lacks is null. Stored values are converted to the wanted type
// where that loses nothing, and are an [ErrMismatch] otherwise. Whether want
// allows nulls is not checked.
func (f *File) Cursor(want *arrow.Schema, opts *ReadOptions) (_ *Cursor, err error) {
	c := &Cursor{file: f, want: want, opts: &ReadOptions{}}
	if opts != nil {
		*c.opts = *opts
	}
	if c.opts.BatchRows <= 0 {
		c.opts.BatchRows = DefaultBatchRows
	}
	if c.opts.ByFieldID && !f.hasIDs {
		return nil, errNoFieldIDs
	}
	if c.queue, err = f.wholeGroups(c.opts); err != nil {
		return nil, err
	}
	_, err = c.bind()
	return c, err
}

// bind ties the fields to the file, and gives the cursor's number for each of the filter's.
func (c *Cursor) bind() (tested []int, err error) {
	fields := c.want.Fields()
	if filter := c.opts.Filter; filter != nil {
		for _, f := range filter.Schema.Fields() {
			if same := c.want.FieldIndices(f.Name); len(same) > 0 {
				tested = append(tested, same[0])
			} else {
				tested, fields = append(tested, len(fields)), append(fields, f)
			}
		}
	}
	b := binder{file: c.file, byID: c.opts.ByFieldID}
	c.fields = make([]*field, len(fields))
	for i, want := range fields {
		if c.fields[i], err = b.bindTop(want, c.Form.AsStored, slices.Contains(tested, i)); err != nil {
			return nil, err
		}
	}
	c.columns = b.columns
	return tested, nil
}

func (c *Cursor) prepare(ctx context.Context) error {
	tested, err := c.bind()
	if err != nil {
		return err
	}
	c.fetcher = newFetcher(ctx, c.file, c.opts.Nearby)
	if err := c.fetcher.connect(); err != nil {
		return err
	}
	c.schema, c.window, c.work = c.want, c.opts.BatchRows, workspaces.Get().(*workspace)
	c.shareBudget()
	if filter := c.opts.Filter; filter != nil {
		for _, test := range filter.inOrder(func(field int) float64 { return c.bytesPerRow(c.fields[tested[field]]) }) {
			s := &stage{test: test}
			for _, field := range test.Fields {
				s.tested = append(s.tested, tested[field])
			}
			c.stages = append(c.stages, s)
		}
	}
	last := &stage{tested: make([]int, c.want.NumFields())}
	for i := range last.tested {
		last.tested[i] = i
	}
	c.stages = append(c.stages, last)
	for i, spare := range c.work.values[:min(len(c.work.values), len(c.columns))] {
		c.columns[i].taken.values = spare
	}
	for i, spare := range c.work.rows[:min(len(c.work.rows), len(c.stages))] {
		c.stages[i].passed = spare
	}
	read, needed := make([]bool, len(c.fields)), make([]bool, len(c.fields))
	for _, s := range c.stages {
		s.out.values = make([]arrow.Array, len(c.fields))
		for _, field := range s.tested {
			if !read[field] {
				read[field], s.fields, s.columns = true, append(s.fields, field), append(s.columns, c.fields[field].columns...)
			}
		}
	}
	for _, s := range slices.Backward(c.stages) {
		s.needed, s.most = slices.Clone(needed), maxWindow*c.opts.BatchRows
		if s.test == nil {
			s.most = c.opts.BatchRows
		}
		slices.SortStableFunc(s.columns, func(a, b *column) int { return one(a.isFixed()) - one(b.isFixed()) })
		for _, column := range s.columns {
			s.most = min(s.most, column.budget/column.entryBytes())
		}
		s.limit = s.most
		for _, field := range s.tested {
			needed[field] = true
		}
	}
	return nil
}

func (c *Cursor) bytesPerRow(f *field) (size float64) {
	for _, column := range f.columns {
		size += float64(c.file.chunk(c.queue[0].index, column.leaf).Meta.PlainSize) / float64(c.queue[0].rows)
	}
	return size
}

// shareBudget gives the columns of a fixed size what they need, and shares the rest of a batch among the others.
func (c *Cursor) shareBudget() {
	const total = exec.BatchBytes * 4 / 5 // a column may pass its share by a quarter
	left, others := total, 0
	for _, column := range c.columns {
		column.work, column.budget = c.work, 0
		if !column.isFixed() {
			others++
			continue
		}
		column.budget = max(total/len(c.columns), minColumnBytes)
		left -= min(column.budget, c.opts.BatchRows*column.entryBytes())
	}
	for _, column := range c.columns {
		if column.budget == 0 {
			column.budget = max(left/others, minColumnBytes)
		}
	}
}

// RowsRead counts the live rows so far in the pages that may match.
func (c *Cursor) RowsRead() int64 { return c.read }

// Close ends the life of a transient batch, and gives back the cursor's memory.
func (c *Cursor) Close() {
	c.fetcher.close()
	if w := c.work; w != nil {
		w.values, w.rows = w.values[:0], w.rows[:0]
		for _, column := range c.columns {
			if column.release(); column.given || cap(column.taken.values.data) > exec.BatchBytes {
				column.taken = entries{}
			}
			w.values = append(w.values, column.taken.values)
		}
		for _, s := range c.stages {
			w.rows = append(w.rows, s.passed)
		}
		workspaces.Put(w)
	}
	*c = Cursor{read: c.read}
}

// Next returns a batch that has rows, or the zero Batch at the end. An error is the end too.
func (c *Cursor) Next(ctx context.Context) (_ Batch, err error) {
	defer catchPanic(&err)
	if c.stages == nil {
		if len(c.queue) == 0 {
			return Batch{}, nil
		} else if err := c.prepare(ctx); err != nil {
			return Batch{}, err
		}
	}
	rows, err := c.pull(ctx, len(c.stages)-1)
	if err != nil || rows.count == 0 {
		return Batch{}, err
	}
	columns := slices.Clone(rows.values[:c.want.NumFields()])
	for i, column := range columns {
		if f := c.fields[i]; !c.Form.AsStored {
			columns[i] = arrays.Expand(column, f.want)
		} else if f.lead != nil && f.lead.to > 0 {
			columns[i] = arrays.Undictionary(column)
		}
	}
	if c.Form.AsStored {
		c.schema = arrays.SchemaOf(c.schema, columns)
	}
	batch := Batch{array.NewRecordBatch(c.schema, columns, int64(rows.count)), c.file.groups[c.group.index].FirstRow + int64(rows.row(0)), rows.offsets}
	if !c.Form.Transient {
		batch.offsets = slices.Clone(batch.offsets)
	}
	return batch, nil
}

// pull gives the next rows that a stage lets through, or none at the end. They are valid until the next pull.
func (c *Cursor) pull(ctx context.Context, n int) (_ rowSet, err error) {
	for s := c.stages[n]; ; {
		if s.waiting.count == 0 {
			if n == 0 {
				s.waiting.selection, err = c.offer(ctx)
			} else {
				s.waiting, err = c.pull(ctx, n-1)
			}
			if err != nil || s.waiting.count == 0 {
				return rowSet{}, err
			}
		}
		if err := c.fill(ctx, s); err != nil {
			return rowSet{}, err
		}
		count := s.out.count
		if s.test != nil {
			if err := c.apply(s); err != nil {
				return rowSet{}, err
			}
		}
		if s.out.count < count && s.out.count < c.opts.BatchRows/2 {
			c.window = min(2*c.window, maxWindow*c.opts.BatchRows)
		}
		for _, column := range s.columns {
			column.given = s.out.count == count && !c.Form.Transient
		}
		if s.out.count > 0 {
			return s.out, nil
		}
	}
}

// fill moves to s.out as many of the waiting rows as all of the stage's columns can afford.
func (c *Cursor) fill(ctx context.Context, s *stage) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	all := s.waiting.count
	rows := min(all, s.limit)
	for _, column := range s.columns {
		if rows, err = column.fill(ctx, s.waiting.slice(0, rows)); err != nil {
			return c.locate(c.group, column, err)
		}
	}
	s.limit = s.most
	for _, column := range s.columns {
		if !column.isFixed() {
			s.limit = min(s.limit, max(column.budget*7/8/column.rowBytes, 1))
		}
	}
	s.out.selection, s.waiting.selection = s.waiting.slice(0, rows), s.waiting.slice(rows, all)
	for i, values := range s.waiting.values {
		if s.out.values[i] = values; values != nil && rows < all {
			s.out.values[i], s.waiting.values[i] = array.NewSlice(values, 0, int64(rows)), array.NewSlice(values, int64(rows), int64(all))
		}
	}
	for _, column := range s.columns {
		column.take(rows)
	}
	for _, field := range s.fields {
		data, err := c.fields[field].assemble(rows)
		if err != nil {
			return fmt.Errorf("row group %d: %w", c.group.index, err)
		}
		s.out.values[field] = array.MakeFromData(data)
	}
	return nil
}

// apply leaves in s.out the rows that pass, and the values that are still needed.
func (c *Cursor) apply(s *stage) (err error) {
	s.args = s.args[:0]
	for _, field := range s.tested {
		s.args = append(s.args, s.out.values[field])
	}
	var d *dictionary
	if len(s.tested) == 1 && c.fields[s.tested[0]].lead != nil {
		d = c.fields[s.tested[0]].lead.dictionary
	}
	if s.passed, err = s.test.run(s.args, s.out.count, d, s.passed[:0]); err != nil {
		return err
	}
	some := len(s.passed) < s.out.count
	for i, values := range s.out.values {
		if !s.needed[i] || len(s.passed) == 0 {
			s.out.values[i] = nil
		} else if values != nil && some {
			s.out.values[i] = arrays.TakeStored(values, s.passed)
		}
	}
	if some {
		s.out.selection = s.out.choose(s.passed)
	}
	return nil
}

// offer gives the next live rows that may match, or none at the end.
func (c *Cursor) offer(ctx context.Context) (selection, error) {
	for len(c.ranges) > 0 || len(c.queue) > 0 {
		if err := ctx.Err(); err != nil {
			return selection{}, err
		}
		if len(c.ranges) == 0 {
			if err := c.startPart(ctx); err != nil {
				return selection{}, err
			}
			continue
		}
		r := &c.ranges[0]
		rows := selection{first: r.start, count: min(r.end-r.start, c.window, c.stages[0].limit)}
		if r.start += rows.count; r.start == r.end {
			c.ranges = c.ranges[1:]
		}
		if c.opts.Live != nil {
			var all bool
			if c.live, all = c.opts.Live(c.file.groups[c.group.index].FirstRow+int64(rows.first), rows.count, c.live[:0]); !all {
				rows = rows.choose(c.live)
			}
		}
		if c.read += int64(rows.count); rows.count > 0 {
			return rows, nil
		}
	}
	return selection{}, nil
}

func (c *Cursor) locate(g *sharedGroup, column *column, err error) error {
	return fmt.Errorf("row group %d, column %q: %w", g.index, column.leaf.path(), err)
}

func (c *Cursor) startPart(ctx context.Context) error {
	if len(c.planned) == 0 {
		if err := c.fetchRun(ctx); err != nil {
			return err
		}
	}
	c.group, c.ranges = c.queue[0].sharedGroup, c.planned[0]
	c.queue[0] = part{} // the group's dictionaries go with its last cursor
	c.queue, c.planned = c.queue[1:], c.planned[1:]
	for i, column := range c.columns {
		chunk := c.group.chunks[i]
		column.start(&c.fetcher, chunk, chunk.extentOf(c.ranges))
	}
	return nil
}

// fetchRun plans and fetches the next part, and those after it while all are small.
func (c *Cursor) fetchRun(ctx context.Context) error {
	var extents []extent
	var size int64
	for _, p := range c.queue {
		ranges, err := c.rangesOf(ctx, p)
		if err != nil {
			return err
		}
		before := len(extents)
		for _, chunk := range p.chunks {
			extents = append(extents, chunk.extentOf(ranges))
			size += extents[len(extents)-1].bytes
		}
		if before > 0 && size > min(runBytes, c.fetcher.budget) {
			extents = extents[:before]
			break
		}
		c.planned = append(c.planned, ranges)
	}
	if err := c.fetcher.loadRun(ctx, extents, c.opts.Filter != nil); err != nil {
		return fmt.Errorf("row group %d: %w", c.queue[0].index, err)
	}
	return nil
}

package datafile

import (
	"encoding/binary"
	"hash/maphash"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec/spill"
)

const (
	maxOpenPartitions = 64
	overflowBuckets   = 32
	// A partition that had a run of rows and then none for some batches is taken
	// to be complete, as it is when the input is sorted.
	runRows     = 256
	idleBatches = 4
	// drainBytes is how much of a scratch file is routed at a time. Its batches
	// as they were written may hold a single row for each partition.
	drainBytes = 4 << 20
)

// A router sends each row to its partition's file, in bounded memory and
// descriptors however many partitions there are. The first partitions that it
// meets get files at once. Rows of the others are hashed into scratch files,
// and each of those is routed in its turn by a new router, so that a partition
// still gets few files.
type router struct {
	writer *Writer
	open   []*partition
	byKey  map[string]*partition

	seed     maphash.Seed
	overflow [overflowBuckets]bucket
	// retired are the partitions that were closed for being idle. If one comes
	// back the input is not sorted, and no more are closed early.
	retired  map[string]bool
	unsorted bool

	batches      int
	key, lastKey []byte
}

type partition struct {
	key       string
	values    action.PartitionValues
	file      *openFile
	rows      []int32 // of the batch in hand
	rowsSeen  int
	lastBatch int
}

type bucket struct {
	file spill.File
	rows []int32 // of the batch in hand
}

func newRouter(w *Writer) *router {
	return &router{writer: w, byKey: map[string]*partition{}, retired: map[string]bool{}, seed: maphash.MakeSeed()}
}

func (r *router) write(batch arrow.RecordBatch) error {
	r.batches++
	if len(r.writer.def.Partitions) == 0 {
		if len(r.open) == 0 {
			r.open = []*partition{{}}
		}
		return r.writer.writeRows(r.open[0], batch, nil)
	}
	if err := r.assignRows(batch); err != nil {
		return err
	}
	for _, p := range r.open {
		rows := p.rows
		p.rowsSeen += len(rows)
		if p.rows = p.rows[:0]; len(rows) == 0 {
			continue
		} else if int64(len(rows)) == batch.NumRows() {
			rows = nil
		}
		if err := r.writer.writeRows(p, batch, rows); err != nil {
			return err
		}
	}
	for i := range r.overflow {
		if b := &r.overflow[i]; len(b.rows) > 0 {
			if err := b.file.Write(arrays.TakeBatch(batch, b.rows)); err != nil {
				return err
			}
			b.rows = b.rows[:0]
		}
	}
	return r.writer.keepToBudget()
}

func (r *router) assignRows(batch arrow.RecordBatch) (err error) {
	columns := make([]keyColumn, len(r.writer.def.Partitions))
	for i, column := range r.writer.def.Partitions {
		columns[i] = newKeyColumn(batch.Column(column))
	}
	if origins := lastColumn(batch); r.writer.traced && origins.NullN() < origins.Len() {
		columns = append(columns, newOriginKey(origins))
	}
	var target *[]int32
	for row := range int(batch.NumRows()) {
		r.key, r.lastKey = r.lastKey[:0], r.key
		for _, appendKey := range columns {
			r.key = appendKey(r.key, row)
		}
		if target == nil || string(r.key) != string(r.lastKey) {
			if target, err = r.targetOf(batch, row); err != nil {
				return err
			}
		}
		*target = append(*target, int32(row))
	}
	return nil
}

// targetOf returns the list of rows that a row with r.key joins.
func (r *router) targetOf(batch arrow.RecordBatch, row int) (*[]int32, error) {
	p := r.byKey[string(r.key)]
	if p == nil {
		r.unsorted = r.unsorted || r.retired[string(r.key)]
		if len(r.open) == maxOpenPartitions && !r.unsorted {
			if err := r.retireIdle(); err != nil {
				return nil, err
			}
		}
		if len(r.open) == maxOpenPartitions {
			r.unsorted = true // else a partition could get both a file now and one later
			return &r.overflow[maphash.Bytes(r.seed, r.key)%overflowBuckets].rows, nil
		}
		values, err := r.writer.partitionOf(batch, row)
		if err != nil {
			return nil, err
		}
		p = &partition{key: string(r.key), values: values}
		r.open, r.byKey[p.key] = append(r.open, p), p
	}
	p.lastBatch = r.batches
	return &p.rows, nil
}

func (r *router) retireIdle() error {
	var idle []*partition
	r.open = slices.DeleteFunc(r.open, func(p *partition) bool {
		if p.rowsSeen < runRows || p.lastBatch > r.batches-idleBatches {
			return false
		}
		idle, r.retired[p.key] = append(idle, p), true
		delete(r.byKey, p.key)
		return true
	})
	return r.writer.closeFiles(idle)
}

func (r *router) close() error {
	defer r.discard()
	if err := r.writer.closeFiles(r.open); err != nil {
		return err
	}
	for i := range r.overflow {
		if err := r.drain(&r.overflow[i].file); err != nil {
			return err
		}
	}
	return nil
}

func (r *router) drain(file *spill.File) error {
	var next *router
	for batch, err := range file.Joined(drainBytes) {
		if next == nil {
			next = newRouter(r.writer)
			defer next.discard()
		}
		if err == nil {
			err = r.writer.uploads.Err()
		}
		if err == nil {
			err = next.write(batch)
		}
		if err != nil {
			return err
		}
	}
	if file.Discard(); next == nil {
		return nil
	}
	return next.close()
}

func (r *router) discard() {
	for i := range r.overflow {
		r.overflow[i].file.Discard()
	}
}

// A keyColumn appends bytes that tell a row's value from all others. Null and
// the empty string get the same, as they are one partition.
type keyColumn func(key []byte, row int) []byte

func newKeyColumn(column arrow.Array) keyColumn {
	var value func(row int) string
	switch a := column.(type) {
	case *array.Null:
		value = func(int) string { return "" }
	case *array.String:
		value = a.Value
	case *array.Binary:
		value = a.ValueString
	case *array.Boolean:
		value = a.ValueStr
	default:
		width := a.DataType().(arrow.FixedWidthDataType).Bytes()
		content := string(a.Data().Buffers()[1].Bytes()[a.Data().Offset()*width:][:a.Len()*width])
		value = func(row int) string { return content[row*width:][:width] }
	}
	hasNulls := column.NullN() > 0
	return func(key []byte, row int) []byte {
		if hasNulls && column.IsNull(row) {
			return append(key, 0)
		}
		text := value(row)
		return append(binary.AppendUvarint(key, uint64(len(text))), text...)
	}
}

// newOriginKey adds nothing for a row with no spelling, whose key is then the
// same as in a batch where none has one.
func newOriginKey(origins arrow.Array) keyColumn {
	return func(key []byte, row int) []byte {
		if origins.IsNull(row) {
			return key
		}
		return append(key, origins.(*array.String).Value(row)...)
	}
}

package delta

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta/internal/applied"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/exec/spill"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/types"
)

// A changeSet is a source that has been read. It does not depend on the table's rows, so it serves every run.
type changeSet struct {
	// rows has the columns to store, of every row of the source.
	rows  spill.Buffer
	count int64
	// events are in order, and without repeats.
	events []event
	// keyValues sum up each column of the key, for a history.
	keyValues []expr.Summary
}

// An event is a change, with its row in the source, counted from 0.
type event struct {
	applied.Entry
	row int64
}

func (c *changeSet) discard() {
	if c != nil {
		c.rows.Discard()
	}
}

// read gives a changeSet to discard, also with an error.
func (p *applyPlan) read(ctx context.Context, source array.RecordReader) (*changeSet, error) {
	c := &changeSet{keyValues: make([]expr.Summary, len(p.keys))}
	c.rows.Memory = min(p.MemoryBudget/2, exec.BudgetOf(ctx).Limit()/8)
	for source.Next() {
		batch := source.RecordBatch()
		step := min(mergeSourceRows, arrays.RowsWithin(batch, exec.BatchBytes))
		for start := int64(0); start < batch.NumRows(); start += step {
			if err := cmp.Or(ctx.Err(), p.readPart(c, batch, start, min(start+step, batch.NumRows()))); err != nil {
				return c, err
			}
		}
	}
	if err := source.Err(); err != nil {
		return c, err
	}
	c.events = sortSpread(c.events, func(e event) uint64 { return e.Key[0] }, func(a, b event) int {
		return cmp.Or(a.Compare(b.Entry), cmp.Compare(a.row, b.row))
	})
	return c, p.dropRepeats(c)
}

// sortSpread sorts items whose places are spread evenly over all numbers, as hashes are.
// compare must agree with the places.
func sortSpread[T any](items []T, place func(T) uint64, compare func(a, b T) int) []T {
	shift := 64 - bits.Len(uint(len(items)/8))
	ends := make([]int, 1<<(64-shift)+1)
	for _, item := range items {
		ends[place(item)>>shift+1]++
	}
	for i := 1; i < len(ends); i++ {
		ends[i] += ends[i-1]
	}
	sorted, start := make([]T, len(items)), 0
	for _, item := range items {
		end := &ends[place(item)>>shift]
		sorted[*end] = item
		*end++
	}
	for _, end := range ends {
		slices.SortFunc(sorted[start:end], compare)
		start = end
	}
	return sorted
}

// A changePart is some rows of the source, in the types that they are compared and stored in.
type changePart struct {
	stored         arrow.RecordBatch
	keys, sequence []arrow.Array
	deletes        []int32
	changeTypes    *array.String
}

func (p *applyPlan) readPart(c *changeSet, batch arrow.RecordBatch, start, end int64) error {
	batch = batch.NewSlice(start, end)
	defer batch.Release()
	part, err := p.convert(batch)
	if err != nil {
		return arrays.Blame(err, batch, c.count, func(rows arrow.RecordBatch) error {
			_, err := p.convert(rows)
			return err
		})
	}
	if err := p.addEvents(c, part); err != nil {
		return err
	}
	for i := 0; p.History && i < len(part.keys); i++ {
		c.keyValues[i].Add(part.keys[i])
	}
	c.count += batch.NumRows()
	return c.rows.Write(part.stored)
}

func (p *applyPlan) convert(batch arrow.RecordBatch) (part changePart, err error) {
	n := int(batch.NumRows())
	used := slices.Clone(p.stored)
	for _, c := range p.sequence {
		used = append(used, c.from)
	}
	if p.deleteWhen != nil {
		used = append(used, p.deleteWhen.Columns()...)
	}
	if p.changeType >= 0 {
		used = append(used, p.changeType)
	}
	columns := make([]arrow.Array, p.input.NumFields())
	for _, place := range used {
		if columns[place] == nil {
			if columns[place], err = sourceColumn(batch, p.input, p.given[place], 0, batch.NumRows()); err != nil {
				return part, err
			}
		}
	}
	if p.deleteWhen != nil {
		if part.deletes, err = p.deleteWhen.Select(columns, n); err != nil {
			return part, err
		}
	}
	if p.changeType >= 0 {
		part.changeTypes, _ = columns[p.changeType].(*array.String)
	}
	if part.keys, err = p.ordered(p.keys, columns, n); err != nil {
		return part, err
	}
	if part.sequence, err = p.ordered(p.sequence, columns, n); err != nil {
		return part, err
	}
	for i, c := range p.keys {
		columns[c.from] = part.keys[i]
	}
	for i, c := range p.sequence {
		if !p.History { // where it has the type of __START_AT
			columns[c.from] = part.sequence[i]
		}
	}
	stored := make([]arrow.Array, len(p.stored))
	for i, column := range p.stored {
		stored[i] = columns[column]
	}
	part.stored = array.NewRecordBatch(arrays.SchemaOf(p.storedSchema(), stored), stored, int64(n))
	return part, nil
}

// storedSchema has the source's names, and the types of a changePart.
func (p *applyPlan) storedSchema() *arrow.Schema {
	fields := p.input.Fields()
	compared := p.keys
	if !p.History {
		compared = slices.Concat(p.keys, p.sequence)
	}
	for _, c := range compared {
		fields[c.from].Type = c.as.Type
	}
	stored := make([]arrow.Field, len(p.stored))
	for i, column := range p.stored {
		stored[i], stored[i].Nullable = fields[column], true
	}
	return arrow.NewSchema(stored, nil)
}

func (p *applyPlan) ordered(list []orderedColumn, columns []arrow.Array, rows int) (values []arrow.Array, err error) {
	values = make([]arrow.Array, len(list))
	for i, c := range list {
		if c.cast == nil {
			values[i], err = arrays.ConformArray(columns[c.from], c.as.Type)
		} else {
			values[i], err = c.cast.Eval(columns, rows)
		}
		if name := p.fields[c.from].Name; err != nil {
			return nil, arrays.OfColumn(name, fmt.Errorf("column %s: %w", name, err))
		}
	}
	return values, nil
}

func encoders(list []orderedColumn, values []arrow.Array) []applied.Encoder {
	all := make([]applied.Encoder, len(list))
	for i, c := range list {
		all[i] = applied.NewEncoder(values[i], types.CharLength(c.as) > 0)
	}
	return all
}

// keyPrefix is what is hashed before the values of a key.
func (p *applyPlan) keyPrefix() []byte {
	return append(binary.AppendUvarint(nil, uint64(len(p.viewer))), p.viewer...)
}

func (p *applyPlan) addEvents(c *changeSet, part changePart) error {
	all, prefix := encoders(slices.Concat(p.keys, p.sequence), slices.Concat(part.keys, part.sequence)), p.keyPrefix()
	encodeKey, encodeSequence := applied.Together(all[:len(p.keys)]), applied.Together(all[len(p.keys):])
	key, first := slices.Clone(prefix), len(c.events)
	n := int(part.stored.NumRows())
	if cap(c.events)-first < n { // append would copy a long list too often
		c.events = slices.Grow(c.events, max(n, first))
	}
	orders, ends := make([]byte, 0, 9*n), make([]int, 0, n)
	for row := range n {
		deletes := len(part.deletes) > 0 && part.deletes[0] == int32(row)
		if deletes {
			part.deletes = part.deletes[1:]
		}
		rank, counts := p.rankOf(part, row, deletes)
		if !counts {
			continue
		}
		var hasKey, hasSequence bool
		key, hasKey = encodeKey(key[:len(prefix)], row)
		if orders, hasSequence = encodeSequence(orders, row); !hasKey || !hasSequence {
			i := slices.IndexFunc(all, func(encode applied.Encoder) bool { _, ok := encode(nil, row); return !ok })
			name := p.fields[slices.Concat(p.keys, p.sequence)[i].from].Name
			return arrays.InRow(c.count+int64(row)+1, arrays.OfColumn(name, fmt.Errorf("column %s has a null, which a key or a sequence must not", name)))
		}
		orders = append(orders, byte(rank))
		ends = append(ends, len(orders))
		c.events = append(c.events, event{applied.Entry{Key: applied.KeyOf(key)}, c.count + int64(row)})
	}
	text, start := applied.Order(orders), 0
	for i, end := range ends {
		c.events[first+i].Order, start = text[start:end], end
	}
	return nil
}

// rankOf takes whether DeleteWhen holds. A commit takes rows out before it puts others in. So in the order of
// commits a preimage is a delete, which counts if the update changed the key. In any other it says nothing.
func (p *applyPlan) rankOf(part changePart, row int, deletes bool) (_ applied.Rank, counts bool) {
	var change string
	if part.changeTypes != nil {
		change = part.changeTypes.Value(row)
	}
	switch {
	case p.byCommit && (change == changePreimage || change == changeDelete):
		return applied.Replaced, true
	case change == changePreimage:
		return 0, false
	case deletes || change == changeDelete:
		return applied.Delete, true
	}
	return applied.Upsert, true
}

// dropRepeats keeps the first of equal changes, and fails if upserts that tie have other values.
func (p *applyPlan) dropRepeats(c *changeSet) error {
	type tie struct{ row, first int64 }
	var ties []tie
	kept := c.events[:0]
	for _, e := range c.events {
		if len(kept) == 0 {
			kept = append(kept, e)
			continue
		}
		switch last := &kept[len(kept)-1]; {
		case last.Entry == e.Entry && e.Order.Rank() == applied.Upsert:
			if len(ties) == 0 || ties[len(ties)-1].first != last.row {
				ties = append(ties, tie{last.row, last.row})
			}
			ties = append(ties, tie{e.row, last.row})
		case last.Entry == e.Entry:
		case last.Key == e.Key && last.Order.Rank() == applied.Replaced && last.Order.Sequence() == e.Order.Sequence():
			*last = e
		default:
			kept = append(kept, e)
		}
	}
	c.events = kept
	slices.SortFunc(ties, func(a, b tie) int { return cmp.Compare(a.row, b.row) })
	digests, left := map[int64]expr.Digest{}, ties
	for batch, err := range c.take(len(ties), func(i int) int64 { return ties[i].row }) {
		if err != nil {
			return err
		}
		for row := range int(batch.NumRows()) {
			t, digest := left[0], expr.DigestOfRow(batch.Columns(), row)
			if left = left[1:]; t.row == t.first {
				digests[t.row] = digest
			} else if digests[t.first] != digest {
				return arrays.InRow(t.row+1, p.tieError(batch, row, t.first+1))
			}
		}
	}
	return nil
}

func (p *applyPlan) tieError(batch arrow.RecordBatch, row int, other int64) error {
	text := fmt.Sprintf("it differs from row %d, which has the same key and sequence", other)
	for _, c := range p.keys {
		value := arrays.Take(batch.Column(slices.Index(p.stored, c.from)), []int32{int32(row)})
		text += ", " + types.QuoteName(c.as.Name) + " = " + expr.Describe(value)
	}
	return errors.New(text + "; add a column to the sequence that orders them")
}

// take yields n rows of the source. They must ascend, and may repeat.
func (c *changeSet) take(n int, row func(i int) int64) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		if n == 0 {
			return
		}
		var start int64
		next := 0
		for batch, err := range c.rows.Batches() {
			if err != nil {
				yield(nil, err)
				return
			}
			var rows []int32
			for ; next < n && row(next) < start+batch.NumRows(); next++ {
				rows = append(rows, int32(row(next)-start))
			}
			for chunk := range slices.Chunk(rows, int(batch.NumRows())) {
				if !yield(arrays.TakeBatch(batch, chunk), nil) {
					return
				}
			}
			start += batch.NumRows()
		}
	}
}

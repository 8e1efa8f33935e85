package delta

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/applied"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/filter"
	"github.com/levee/levee/delta/internal/join"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/internal/types"
)

// In a history each upsert is a row, which ends at the key's next change. The rows show the upserts
// so far, and the ledger the deletes. So new changes only add rows, and bring ends forward.

// An interval is a row of the table. Its Entry is the upsert that it starts with.
type interval struct {
	applied.Entry
	end applied.Order // as a delete, or ""
}

func (a *applier) chooseIntervals(ctx context.Context, keys []applied.Key, deletes []applied.Entry) error {
	stored, err := a.storedIntervals(ctx, keys)
	if err != nil {
		return err
	}
	var timeline []applied.Order
	for events := range a.byKey() {
		var deleted []applied.Entry
		key, n := events[0].Key, 0
		for n < len(stored) && stored[n].Key == key {
			n++
		}
		rows := stored[:n]
		deleted, deletes = cutKey(deletes, key)
		stored, timeline = stored[n:], timeline[:0]
		for _, e := range events {
			timeline = append(timeline, e.Order)
		}
		for _, e := range deleted {
			timeline = append(timeline, e.Order)
		}
		for _, r := range rows {
			if timeline = append(timeline, r.Order); r.end != "" { // it holds even if no change is known for it
				timeline = append(timeline, r.end)
			}
		}
		slices.Sort(timeline)
		timeline = slices.Compact(timeline)
		a.editKey(events, rows, deleted, timeline)
	}
	return nil
}

// editKey takes what is new and what is known of one key, and the orders of all that.
func (a *applier) editKey(events []event, rows []interval, deleted []applied.Entry, timeline []applied.Order) {
	endOf := func(start applied.Order) applied.Order {
		if i, _ := slices.BinarySearch(timeline, start); i+1 < len(timeline) {
			return timeline[i+1]
		}
		return ""
	}
	for _, e := range events {
		if e.Order.Rank() != applied.Upsert {
			if _, known := slices.BinarySearchFunc(deleted, e.Entry, applied.Entry.Compare); !known {
				a.news = append(a.news, e.Entry)
			}
		} else if _, known := slices.BinarySearchFunc(rows, e.Entry, interval.Compare); !known {
			a.edits = append(a.edits, edit{e.row, e.Order, endOf(e.Order)})
		}
	}
	var last applied.Order
	for _, r := range rows {
		if end := endOf(r.Order); end != "" && r.Order != last && (r.end == "" || r.end.Sequence() != end.Sequence()) {
			a.edits, last = append(a.edits, edit{events[0].row, r.Order, end}), r.Order // any row of the source that has the key will do
		}
	}
}

// storedIntervals gives, in order, the visible rows that have some keys.
func (a *applier) storedIntervals(ctx context.Context, keys []applied.Key) ([]interval, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	tx := a.tx
	start, end := a.interval()
	columns, among := []int{start, end}, make([]*expr.Expr, len(a.keys))
	for i, c := range a.keys {
		key, err := expr.ColumnTree(c.as.Name).Bind(expr.Input{Schema: tx.def.Logical})
		if err == nil && types.CharLength(c.as) == 0 {
			among[i], err = key.Among(&a.keyValues[i])
		}
		if err != nil {
			return nil, err
		}
		columns = append(columns, a.inTable(c.from))
	}
	reach := tx.skippable(expr.All(among...))
	files, err := tx.candidates(ctx, reach)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	var found [][]interval
	wanted := make(map[applied.Key]struct{}, len(keys))
	for _, key := range keys {
		wanted[key] = struct{}{}
	}
	s := search{stored: filter.New(tx.def, reach), columns: slices.Sorted(slices.Values(columns)), choose: func(rows join.Rows) ([]int32, error) {
		more, err := a.intervalsIn(rows, wanted)
		mu.Lock()
		defer mu.Unlock()
		found = append(found, more)
		return nil, err
	}}
	err = exec.Each(ctx, exec.Items(files), readWorkers(tx.scope), func(ctx context.Context, _, _ int, add *action.Add) error {
		file, err := datafile.Open(ctx, tx.scope, add)
		if err == nil {
			_, err = tx.pick(ctx, file, s.stored.RowGroups(file), s)
		}
		return err
	})
	return sortSpread(slices.Concat(found...), func(r interval) uint64 { return r.Key[0] }, func(a, b interval) int { return a.Compare(b.Entry) }), err
}

func (p *applyPlan) intervalsIn(rows join.Rows, wanted map[applied.Key]struct{}) (found []interval, _ error) {
	values := make([]arrow.Array, len(p.keys))
	for i, c := range p.keys {
		values[i] = rows.Columns[p.inTable(c.from)]
	}
	start, end := p.interval()
	padded, prefix := types.CharLength(p.def.Logical.Field(start)) > 0, p.keyPrefix()
	encodeKey := applied.Together(encoders(p.keys, values))
	encodeStart, encodeEnd := applied.NewEncoder(rows.Columns[start], padded), applied.NewEncoder(rows.Columns[end], padded)
	buffer := slices.Grow(prefix, 64)
	for row := range rows.Len {
		encoded, ok := encodeKey(buffer, row)
		key := applied.KeyOf(encoded)
		if _, isWanted := wanted[key]; !ok || !isWanted {
			continue
		}
		if encoded, ok = encodeStart(encoded[len(buffer):len(buffer)], row); !ok {
			return nil, fmt.Errorf("a row of the table has a null in %s, so it has no place in its key's history", seam.StartAt)
		}
		r := interval{Entry: applied.Entry{Key: key, Order: applied.Order(append(encoded, byte(applied.Upsert)))}}
		if encoded, ok = encodeEnd(encoded[:0], row); ok {
			rank := applied.Replaced
			if string(encoded) == r.Order.Sequence() {
				rank = applied.Delete
			}
			r.end = applied.Order(append(encoded, byte(rank)))
		}
		found = append(found, r)
	}
	return found, nil
}

// intervalColumns gives __START_AT and __END_AT, which are of one type.
func intervalColumns(edits []edit, t arrow.DataType) ([]arrow.Array, error) {
	starts, ends := array.NewBuilder(memory.DefaultAllocator, t), array.NewBuilder(memory.DefaultAllocator, t)
	for _, e := range edits {
		_, ok := applied.Decode(starts, e.order.Sequence())
		if e.end == "" {
			ends.AppendNull()
		} else if ok {
			_, ok = applied.Decode(ends, e.end.Sequence())
		}
		if !ok {
			return nil, fmt.Errorf("%w: a sequence is cut short", applied.ErrDamaged)
		}
	}
	return []arrow.Array{starts.NewArray(), ends.NewArray()}, nil
}

// noteIntervals says that they are made of the sequence.
func (a *applier) noteIntervals() {
	var names []string
	for _, c := range a.sequence {
		names = append(names, a.fields[c.from].Name)
	}
	start, end := a.interval()
	a.tx.origins.OfRows[a.def.Fields[start].Name], a.tx.origins.OfRows[a.def.Fields[end].Name] = names, names
}

package delta

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/delta/internal/applied"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/internal/types"
)

// An applier judges changes by the ledger of one version, and makes a merge of those that count.
type applier struct {
	*applyPlan
	*changeSet
	tx *Tx

	edits []edit
	// news are the entries that the ledger gains, in order.
	news []applied.Entry
}

// An edit is a row of the merge's source.
type edit struct {
	row int64
	// order is the change's. For a history it is the start of an interval, and end its end, or "".
	order, end applied.Order
}

func (a *applier) run(ctx context.Context) (MergeResult, error) {
	tx, id := a.tx, a.tx.base.ledgerID()
	ledger, err := applied.Open(ctx, tx.scope, id)
	if err != nil {
		return MergeResult{}, err
	}
	if was, now := ledger.Layout, a.layout(); id != applied.Empty && was != now {
		return MergeResult{}, tx.harmless(layoutError(was, now))
	}
	keys := make([]applied.Key, 0, len(a.events))
	for events := range a.byKey() {
		keys = append(keys, events[0].Key)
	}
	known, err := ledger.Find(ctx, keys)
	if err != nil {
		return MergeResult{}, err
	}
	if a.edits = make([]edit, 0, len(keys)); !a.rowsKeepSequence {
		a.news = make([]applied.Entry, 0, len(keys))
	}
	if !a.History {
		a.chooseLatest(known)
	} else if err := a.chooseIntervals(ctx, keys, known); err != nil {
		return MergeResult{}, err
	}
	result, err := a.merge(ctx)
	if err != nil {
		return result, err
	}
	if len(a.news) > 0 {
		id = applied.NewID()
		tx.stored = append(tx.stored, applied.Name(id))
		err = ledger.Add(ctx, id, a.layout(), a.news)
	}
	if len(a.news) > 0 || result.FileCounts != (FileCounts{}) { // what was written depends on the ledger
		tx.pointAtLedger(id)
	}
	result.SourceRows = a.count
	return result, err
}

func layoutError(was, now applied.Layout) error {
	other := "by another key, or one of another type"
	if was.History != now.History {
		other = "as the other of type 1 and type 2"
	} else if was.Keys == now.Keys {
		other = fmt.Sprintf("by a sequence of (%s), and this one is of (%s)", was.Sequence, now.Sequence)
	}
	return fmt.Errorf("the table's earlier changes were applied %s; apply these the same way, or truncate the table and start again", other)
}

// byKey yields the events of each key.
func (c *changeSet) byKey() iter.Seq[[]event] {
	return func(yield func([]event) bool) {
		for start, end := 0, 1; start < len(c.events); start, end = end, end+1 {
			for end < len(c.events) && c.events[end].Key == c.events[start].Key {
				end++
			}
			if !yield(c.events[start:end]) {
				return
			}
		}
	}
}

// cutKey splits off the leading entries that have a key.
func cutKey(entries []applied.Entry, key applied.Key) (its, rest []applied.Entry) {
	n := 0
	for n < len(entries) && entries[n].Key == key {
		n++
	}
	return entries[:n], entries[n:]
}

// chooseLatest takes each key's last change, unless the ledger has one as late. The merge
// compares it with the sequence that the table's row may keep.
func (a *applier) chooseLatest(known []applied.Entry) {
	for events := range a.byKey() {
		var earlier []applied.Entry
		last := events[len(events)-1]
		if earlier, known = cutKey(known, last.Key); len(earlier) > 0 && earlier[len(earlier)-1].Order >= last.Order {
			continue
		}
		if a.edits = append(a.edits, edit{row: last.row, order: last.Order}); !a.rowsKeepSequence || last.Order.Rank() != applied.Upsert {
			a.news = append(a.news, last.Entry)
		}
	}
}

func (a *applier) merge(ctx context.Context) (MergeResult, error) {
	tx := a.tx
	step := math.MaxUint64 / uint64(a.count+1)
	a.edits = sortSpread(a.edits, func(e edit) uint64 { return uint64(e.row) * step }, func(x, y edit) int {
		if x.row != y.row {
			return cmp.Compare(x.row, y.row)
		}
		return cmp.Compare(x.order, y.order)
	})
	on, clauses, extra := a.clauses()
	columns := arrow.NewSchema(append(a.storedSchema().Fields(), extra...), nil)
	in := mergeInput{rows: arrays.NewReader(columns, a.editRows(columns))}
	defer in.rows.Release()
	defer in.close()
	plan, err := tx.planMerge(ctx, in.rows, on, clauses, MergeOptions{TargetAlias: "target", SourceAlias: "source"})
	if err != nil {
		return MergeResult{}, tx.harmless(err)
	}
	if tx.noteMerged(plan, in.rows); a.History {
		a.noteIntervals()
	}
	result, err := tx.merge(ctx, plan, &in, a.MemoryBudget)
	if bad, ok := errors.AsType[*RowError](err); ok && bad.Row > 0 && bad.Row <= int64(len(a.edits)) {
		bad.Row = a.edits[bad.Row-1].row + 1
	}
	return result, err
}

// clauses gives the merge, and the columns that its source has after those to store.
func (a *applier) clauses() (on seam.Expression, clauses []seam.MergeClause, extra []arrow.Field) {
	var equal, omitted []string
	for _, c := range a.keys {
		equal = append(equal, compared("target", c.as)+" = "+compared("source", c.as))
	}
	for _, f := range a.def.Fields {
		from := a.fields.Index(f.Name)
		if !slices.Contains(a.stored, from) && (from >= 0 || len(a.Columns) > 0 || a.MergeSchema) {
			omitted = append(omitted, f.Name)
		}
	}
	when := func(format string, args ...any) []seam.Expression {
		return []seam.Expression{seam.Text{SQL: fmt.Sprintf(format, args...)}}
	}
	insert := seam.MergeClause{When: seam.NotMatched, Action: seam.Insert, All: true, Optional: omitted}
	if a.History {
		start, _ := a.interval()
		f := a.def.Logical.Field(start)
		equal = append(equal, compared("target", f)+" = "+compared("source", f))
		closing := seam.MergeClause{Action: seam.Update, Set: assignments([]Assignment{Set(seam.EndAt, mergePath("source", seam.EndAt))})}
		return seam.Text{SQL: strings.Join(equal, " AND ")}, []seam.MergeClause{closing, insert},
			[]arrow.Field{{Name: seam.StartAt, Type: f.Type, Nullable: true}, {Name: seam.EndAt, Type: f.Type, Nullable: true}}
	}
	name := "rank"
	for a.fields.Index(name) >= 0 || a.def.Fields.Index(name) >= 0 {
		name += "_"
	}
	rank := mergePath("source", name)
	isLater := "true"
	if a.rowsKeepSequence {
		isLater = fmt.Sprintf("%s = %d", rank, applied.Delete)
		for _, c := range slices.Backward(a.sequence) {
			isLater = fmt.Sprintf("(%[1]s IS NULL OR %[2]s > %[1]s OR %[2]s = %[1]s AND %[3]s)", compared("target", c.as), compared("source", c.as), isLater)
		}
	}
	insert.Conditions = when("%s = %d", rank, applied.Upsert)
	return seam.Text{SQL: strings.Join(equal, " AND ")}, []seam.MergeClause{
		{Action: seam.Update, All: true, Optional: omitted, Conditions: when("%s = %d AND %s", rank, applied.Upsert, isLater)},
		{Action: seam.Delete, Conditions: when("%s <> %d AND %s", rank, applied.Upsert, isLater)},
		insert,
	}, []arrow.Field{{Name: name, Type: arrow.PrimitiveTypes.Int32}}
}

// compared spells a column of one side. The table pads a char(n), and the source may not.
func compared(side string, f arrow.Field) string {
	if types.CharLength(f) > 0 {
		return "rtrim(" + mergePath(side, f.Name) + ")"
	}
	return mergePath(side, f.Name)
}

// editRows yields the merge's source.
func (a *applier) editRows(columns *arrow.Schema) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		edits := a.edits
		for batch, err := range a.take(len(edits), func(i int) int64 { return a.edits[i].row }) {
			var extra []arrow.Array
			if err == nil {
				extra, err = a.extraColumns(edits[:batch.NumRows()], columns.Field(len(a.stored)).Type)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			edits = edits[batch.NumRows():]
			all := slices.Concat(batch.Columns(), extra)
			if !yield(array.NewRecordBatch(arrays.SchemaOf(columns, all), all, batch.NumRows()), nil) {
				return
			}
		}
	}
}

func (a *applier) extraColumns(edits []edit, t arrow.DataType) ([]arrow.Array, error) {
	if a.History {
		return intervalColumns(edits, t)
	}
	ranks := array.NewInt32Builder(memory.DefaultAllocator)
	for _, e := range edits {
		ranks.Append(int32(e.order.Rank()))
	}
	return []arrow.Array{ranks.NewArray()}, nil
}

package delta

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/delta/internal/dv"
	"github.com/levee/levee/delta/internal/join"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/internal/types"
)

// visitor applies the clauses to what the join finds.
func (m *merger) visitor(ctx context.Context, sink *rowSink) (v join.Visitor) {
	if !m.onlyInserts() {
		v.Pairs = func(pairs join.Rows) error {
			if len(m.steps[seam.NotMatchedBySource]) > 0 {
				m.mark(pairs, func(f *mergeFile) *dv.Rows { return &f.matched })
			}
			return m.change(ctx, sink, seam.Matched, pairs)
		}
	}
	if steps := m.steps[seam.NotMatched]; len(steps) > 0 {
		v.Unmatched = func(rows join.Rows) error {
			return steps.each(rows, func(s mergeStep, rows join.Rows, _ []int32) error { return m.insert(ctx, sink, s, rows) })
		}
	}
	return v
}

// mark adds target rows to a set of their file's, and lists those that were not in it.
func (m *merger) mark(rows join.Rows, set func(*mergeFile) *dv.Rows) []int32 {
	files := rows.Columns[m.extra(mergeFileIndex)].(*array.Int64).Values()
	positions := rows.Columns[m.extra(mergePosition)].(*array.Int64).Values()
	fresh := make([]int32, 0, rows.Len)
	for row := 0; row < rows.Len; {
		index := files[row]
		f := m.files[index]
		f.mu.Lock()
		for marked := set(f); row < rows.Len && files[row] == index; row++ {
			if marked.CheckedAdd(uint64(positions[row])) {
				fresh = append(fresh, int32(row))
			}
		}
		f.mu.Unlock()
	}
	return fresh
}

// change updates and deletes target rows by the clauses of one case.
func (m *merger) change(ctx context.Context, sink *rowSink, when seam.MergeCase, rows join.Rows) error {
	steps := m.steps[when]
	return steps.each(rows, func(s mergeStep, rows join.Rows, _ []int32) error {
		fresh := m.mark(rows, func(f *mergeFile) *dv.Rows { return &f.changed })
		if len(fresh) < rows.Len && !steps.alwaysDelete() {
			return &MultipleMatchesError{Key: m.keyOf(rows.Take(rows.Others(fresh)[:1]))}
		}
		if s.action == seam.Update {
			m.updatedRows[when].Add(int64(rows.Len))
			return m.update(ctx, sink, s, rows)
		}
		if m.deletedRows[when].Add(int64(len(fresh))); sink.changes == nil {
			return nil
		}
		rows = rows.Keep(fresh)
		return sink.delete(ctx, m.oldRows(rows, nil), m.originsOf(rows))
	})
}

func (m *merger) update(ctx context.Context, sink *rowSink, s mergeStep, rows join.Rows) error {
	values, err := s.values(m.def, rows)
	if err == nil {
		err = sink.update(ctx, s.setter, m.oldRows(rows, values), m.originsOf(rows), values)
	}
	return m.blame(err, rows, func(rows join.Rows) (arrow.RecordBatch, error) {
		values, err := s.values(m.def, rows)
		if err != nil {
			return nil, err
		}
		return m.tx.updated(s.setter, m.oldRows(rows, values), values)
	})
}

// originsOf is [Tx.originOf] for target rows of any files.
func (m *merger) originsOf(rows join.Rows) arrow.Array {
	files := rows.Columns[m.extra(mergeFileIndex)].(*array.Int64).Values()
	if !slices.ContainsFunc(files, func(file int64) bool { return m.files[file].spelling != "" }) {
		return nil
	}
	origins := array.NewStringBuilder(memory.DefaultAllocator)
	for _, file := range files {
		origins.Append(string(m.files[file].spelling))
	}
	return origins.NewArray()
}

// blame turns the error of a step into a *RowError, if a row of the source is at
// fault. check gives rows as the step would store them.
func (m *merger) blame(err error, rows join.Rows, check func(join.Rows) (arrow.RecordBatch, error)) error {
	numbers, fromSource := rows.Columns[m.extra(mergeSourceRow)].(*array.Int64)
	if err == nil || !fromSource {
		return err
	}
	order := arrays.Sequence(rows.Len)
	slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(numbers.Value(int(a)), numbers.Value(int(b))) })
	bad, cause := arrays.FirstBadRow(int64(rows.Len), func(start, end int64) error {
		return m.tx.tryChecked(check(rows.Take(order[start:end])))
	})
	if cause == nil {
		return err
	}
	return arrays.InRow(numbers.Value(int(order[bad])), cause)
}

// oldRows gives target rows as a rowSink takes them. A column goes unread only
// if it is replaced and nothing records it, so its new values can stand in.
func (p *mergePlan) oldRows(rows join.Rows, values map[int]arrow.Array) arrow.RecordBatch {
	fields, columns := p.def.Logical.Fields(), slices.Clone(rows.Columns[:p.targetWidth()])
	for i, column := range p.masked {
		if stored := rows.Columns[p.stored(i)]; stored != nil {
			columns[column] = stored
		}
	}
	for i, column := range columns {
		if column == nil {
			column = values[i]
		}
		columns[i] = arrays.Relabel(column, fields[i].Type)
	}
	if ids := rows.Columns[p.extra(mergeRowID)]; ids != nil {
		fields, columns = append(fields, p.def.TrackingColumns()[0]), append(columns, ids)
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(rows.Len))
}

func (m *merger) insert(ctx context.Context, sink *rowSink, s mergeStep, rows join.Rows) error {
	m.inserted.Add(int64(rows.Len))
	batch, err := m.newRows(s, rows)
	if err == nil {
		err = sink.store(ctx, batch, nil, nil, changeInsert)
	}
	return m.blame(err, rows, func(rows join.Rows) (arrow.RecordBatch, error) { return m.newRows(s, rows) })
}

// newRows leaves the columns that the step does not set for the table to fill.
func (m *merger) newRows(s mergeStep, rows join.Rows) (arrow.RecordBatch, error) {
	values, err := s.values(m.def, rows)
	if err != nil {
		return nil, err
	}
	var fields []arrow.Field
	var columns []arrow.Array
	for _, column := range slices.Sorted(maps.Keys(values)) {
		field := m.def.Logical.Field(column)
		fields, columns = append(fields, field), append(columns, arrays.Relabel(values[column], field.Type))
	}
	return m.tx.rules.Insert(array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(rows.Len)))
}

// keyOf describes a single target row by its columns in the ON condition.
func (p *mergePlan) keyOf(row join.Rows) string {
	columns, _ := p.sides(p.on.Columns())
	parts := make([]string, len(columns))
	for i, column := range columns {
		parts[i] = types.QuoteName(p.def.Fields[column].Name) + " = " + expr.Describe(row.Columns[column])
	}
	return strings.Join(parts, ", ")
}

package delta_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta"
)

const (
	mergeModelColumns = "k int, p int, v int"
	mergeNull         = -1
)

// A mergeRow has a key that may be null, a partition and a value.
type mergeRow struct{ k, p, v int }

func mergeJSON(rows []mergeRow) string {
	lines := make([]string, len(rows))
	for i, r := range rows {
		lines[i] = strings.Replace(fmt.Sprintf(`{"k":%d,"p":%d,"v":%d}`, r.k, r.p, r.v), `"k":-1`, `"k":null`, 1)
	}
	return strings.Join(lines, ",")
}

func randomMergeRows(r *rand.Rand, most int) []mergeRow {
	rows, low := make([]mergeRow, r.IntN(most+1)), r.IntN(20)
	for i := range rows {
		if rows[i] = (mergeRow{low + r.IntN(30), r.IntN(3), r.IntN(100)}); r.IntN(12) == 0 {
			rows[i].k = mergeNull
		}
	}
	return rows
}

// A mergeCondition is one predicate in SQL and in Go.
type mergeCondition struct {
	sql   string
	holds func(t, s mergeRow) bool
}

func sameMergeKey(t, s mergeRow) bool { return t.k == s.k && t.k != mergeNull }

var mergeJoins = []mergeCondition{
	{"t.k = s.k", sameMergeKey},
	{"s.k <=> t.k", func(t, s mergeRow) bool { return t.k == s.k }},
	{"t.k <=> s.k AND t.p = s.p", func(t, s mergeRow) bool { return t.k == s.k && t.p == s.p }},
	{"t.k = s.k AND t.v < s.v", func(t, s mergeRow) bool { return sameMergeKey(t, s) && t.v < s.v }},
	{"t.p = 1 AND t.k = s.k AND s.v > 30", func(t, s mergeRow) bool { return t.p == 1 && sameMergeKey(t, s) && s.v > 30 }},
	{"t.v + 1 = s.v * 1.0", func(t, s mergeRow) bool { return t.v+1 == s.v }},
	{"t.k = s.k OR t.v = s.v", func(t, s mergeRow) bool { return sameMergeKey(t, s) || t.v == s.v }},
	{"t.v BETWEEN s.v AND s.v + 1", func(t, s mergeRow) bool { return s.v <= t.v && t.v <= s.v+1 }},
	{"s.v > 90", func(_, s mergeRow) bool { return s.v > 90 }},
	{"false", func(_, _ mergeRow) bool { return false }},
}

// These are the conditions of the clauses of each case.
var mergeConditions = [3][]mergeCondition{{
	{"s.v > t.v", func(t, s mergeRow) bool { return s.v > t.v }},
	{"s.k % 2 = 0", func(_, s mergeRow) bool { return s.k%2 == 0 }},
	{"t.p = 0", func(t, _ mergeRow) bool { return t.p == 0 }},
}, {
	{"v > 50", func(_, s mergeRow) bool { return s.v > 50 }},
	{"k < 25", func(_, s mergeRow) bool { return s.k < 25 && s.k != mergeNull }},
}, {
	{"p = 2", func(t, _ mergeRow) bool { return t.p == 2 }},
	{"k > 35", func(t, _ mergeRow) bool { return t.k > 35 }},
}}

// A mergeModelClause gives the new row by result, which is nil for a delete.
type mergeModelClause struct {
	clause delta.MergeClause
	holds  func(t, s mergeRow) bool // nil for always
	result func(t, s mergeRow) mergeRow
}

func randomMergeClause(r *rand.Rand, when int, conditional bool) mergeModelClause {
	matched, notMatched, bySource := delta.WhenMatched(), delta.WhenNotMatched(), delta.WhenNotMatchedBySource()
	var c mergeCondition
	if conditional {
		c = oneOf(r, mergeConditions[when]...)
		matched, notMatched, bySource = matched.And(c.sql), notMatched.And(c.sql), bySource.And(c.sql)
	}
	whole := func(_, s mergeRow) mergeRow { return s }
	return oneOf(r, [3][]mergeModelClause{{
		{matched.UpdateAll(), c.holds, whole},
		{matched.Update(delta.Set("v", "t.v + s.v"), delta.Set("p", "s.p")), c.holds, func(t, s mergeRow) mergeRow { return mergeRow{t.k, s.p, t.v + s.v} }},
		{matched.Delete(), c.holds, nil},
	}, {
		{notMatched.InsertAll(), c.holds, whole},
		{notMatched.Insert(delta.Set("v", "v + 1"), delta.Set("p", "2")), c.holds, func(_, s mergeRow) mergeRow { return mergeRow{mergeNull, 2, s.v + 1} }},
	}, {
		{bySource.Update(delta.Set("v", "v + 2")), c.holds, func(t, _ mergeRow) mergeRow { return mergeRow{t.k, t.p, t.v + 2} }},
		{bySource.Delete(), c.holds, nil},
	}}[when]...)
}

// A mergeModel is a merge done by nested loops.
type mergeModel struct {
	on      mergeCondition
	clauses [3][]mergeModelClause

	rows                       []mergeRow
	feed                       []string
	inserted, updated, deleted int64
	ambiguous                  bool
}

func (m *mergeModel) first(when int, t, s mergeRow) []mergeModelClause {
	i := slices.IndexFunc(m.clauses[when], func(c mergeModelClause) bool { return c.holds == nil || c.holds(t, s) })
	if i < 0 {
		return nil
	}
	return m.clauses[when][i : i+1]
}

func (m *mergeModel) note(change string, row mergeRow) {
	m.feed = append(m.feed, fmt.Sprint(change, " ", row.v))
}

func (m *mergeModel) run(target, source []mergeRow) {
	for _, t := range target {
		m.change(t, slices.DeleteFunc(slices.Clone(source), func(s mergeRow) bool { return !m.on.holds(t, s) }))
	}
	for _, s := range source {
		if c := m.first(1, s, s); c != nil && !slices.ContainsFunc(target, func(t mergeRow) bool { return m.on.holds(t, s) }) {
			m.rows, m.inserted = append(m.rows, c[0].result(s, s)), m.inserted+1
			m.note("insert", c[0].result(s, s))
		}
	}
	slices.Sort(m.feed)
}

func (m *mergeModel) change(t mergeRow, partners []mergeRow) {
	var applied []mergeModelClause
	var by mergeRow
	if len(partners) == 0 {
		applied = slices.Clone(m.first(2, t, t))
	}
	for _, s := range partners {
		if c := m.first(0, t, s); c != nil {
			applied, by = append(applied, c...), s
		}
	}
	switch {
	case len(applied) == 0:
		m.rows = append(m.rows, t)
	case len(applied) > 1 && (len(m.clauses[0]) > 1 || applied[0].holds != nil || applied[0].result != nil):
		m.ambiguous = true
	case applied[0].result == nil:
		m.deleted++
		m.note("delete", t)
	default:
		m.rows, m.updated = append(m.rows, applied[0].result(t, by)), m.updated+1
		m.note("update_preimage", t)
		m.note("update_postimage", applied[0].result(t, by))
	}
}

func randomMerge(r *rand.Rand) (m mergeModel, clauses []delta.MergeClause) {
	for m.on = oneOf(r, mergeJoins...); len(clauses) == 0; {
		for when := range m.clauses {
			for left := r.IntN(3); left > 0; left-- {
				c := randomMergeClause(r, when, left > 1 || r.IntN(2) == 0)
				m.clauses[when], clauses = append(m.clauses[when], c), append(clauses, c.clause)
			}
		}
	}
	return m, clauses
}

func TestMergeAgreesWithNestedLoops(t *testing.T) {
	for seed := range uint64(160) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r, opts := rand.New(rand.NewPCG(seed, 1)), enabled()
			for bit, name := range []string{"enableChangeDataFeed", "enableDeletionVectors", "enableRowTracking"} {
				opts.Properties["delta."+name] = fmt.Sprint(seed>>bit&1 == 1)
			}
			if seed&8 != 0 {
				opts.PartitionBy = []string{"p"}
			}
			one, two := randomMergeRows(r, 25), randomMergeRows(r, 25)
			table, rows := mergeTarget(t, mergeModelColumns, opts, mergeJSON(one), mergeJSON(two)), slices.Concat(one, two)
			for range 4 {
				rows = checkRandomMerge(t, r, table, rows, seed&1 == 1, func() []mergeRow { return randomMergeRows(r, 5) })
			}
		})
	}
}

func TestMergeOfRepeatedKeysAgreesWithNestedLoops(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	repeated := func(most int) []mergeRow {
		rows := randomMergeRows(r, most)
		for i := range rows {
			rows[i].k = min(rows[i].k, r.IntN(2))
		}
		return rows
	}
	for range 100 {
		rows := append(repeated(80), mergeRow{})
		checkRandomMerge(t, r, mergeTarget(t, mergeModelColumns, nil, mergeJSON(rows)), rows, false, func() []mergeRow { return repeated(50) })
	}
}

// checkRandomMerge returns the table's rows after it.
func checkRandomMerge(t *testing.T, r *rand.Rand, table *delta.Table, target []mergeRow, feed bool, sourceBatch func() []mergeRow) []mergeRow {
	t.Helper()
	var source []mergeRow
	var batches []arrow.RecordBatch
	for range 3 {
		rows := sourceBatch()
		source, batches = append(source, rows...), append(batches, batchOf(t, latest(t, table).Schema(), mergeJSON(rows)))
	}
	m, clauses := randomMerge(r)
	m.run(target, source)
	opts := &delta.MergeOptions{TargetAlias: "t", SourceAlias: "s", MemoryBudget: oneOf[int64](r, 0, 0, 1, 2500)}
	result, err := table.Merge(t.Context(), readerOf(t, batches...), m.on.sql, clauses, opts)
	t.Logf("ON %s, %v, budget %d", m.on.sql, clauses, opts.MemoryBudget)
	if m.ambiguous {
		if m.rows = target; !errors.Is(err, delta.ErrMultipleMatches) {
			t.Fatalf("got %v, want several matches", err)
		}
	} else if must(t, err); result.RowsInserted != m.inserted || result.RowsUpdated != m.updated || result.RowsDeleted != m.deleted || result.Committed != (len(m.feed) > 0) {
		t.Errorf("got %+v, want %d inserted, %d updated, %d deleted", result, m.inserted, m.updated, m.deleted)
	} else if feed && result.Committed {
		wantFeed(t, table, result.Version, "v", m.feed...)
	}
	wantRows(t, latest(t, table), nil, mergeJSON(m.rows))
	return m.rows
}

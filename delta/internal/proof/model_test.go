package proof_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage"
)

// A shape is the part of a table's schema that changes.
type shape struct {
	value, extra string // column names; extra may be ""
	wide         bool
}

func (s shape) names() []string {
	return slices.DeleteFunc([]string{"id", "part", s.value, s.extra}, func(name string) bool { return name == "" })
}

// A version is what the model expects of one.
type version struct {
	shape
	rows []row
}

// A model is a table and a plain copy of all its versions.
type model struct {
	*testing.T
	setup
	version // the latest
	random  *rand.Rand
	scope   *credentials.Scope
	table   *delta.Table
	history []version
	// Versions before these may have lost their files, or their log.
	vacuumed, cleaned int64
	serial            int64 // makes new ids and names
	appVersion        int64 // the last that was given to Once
}

func TestRandomOperationsMatchAModel(t *testing.T) {
	seeds, length := 16, 60
	if testing.Short() {
		length = 20
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			m := newModel(t, uint64(seed))
			for range length {
				s := steps[m.random.IntN(len(steps))]
				t.Logf("version %d: %s", m.last(), s.name)
				s.run(m)
				m.checkLatest()
				m.checkOld(m.random.Int64N(m.last() + 1))
			}
			for v := range m.last() {
				m.checkOld(v)
			}
		})
	}
}

func newModel(t *testing.T, seed uint64) *model {
	m := &model{T: t, random: rand.New(rand.NewPCG(seed, 1)), scope: scopeOn(t, storage.NewMemory())}
	m.setup = setup{
		vectors: seed&1 != 0, partitioned: seed&2 != 0, mapping: seed&4 != 0, tracked: seed&8 != 0, feed: seed%5 != 4,
		properties: map[string]string{
			"delta.checkpointInterval":   pick(m, "1", "3", "10", "1000"),
			"delta.checkpointPolicy":     pick(m, "classic", "v2"),
			"delta.enableTypeWidening":   "true",
			"delta.logRetentionDuration": "interval 0 seconds",
		},
	}
	t.Logf("%+v", m.setup)
	m.table, m.value = m.create(t, m.scope), "n"
	m.history = []version{m.version}
	return m
}

func pick[T any](m *model, from ...T) T { return from[m.random.IntN(len(from))] }

func (m *model) last() int64 { return int64(len(m.history) - 1) }

// become records what an operation should have made of the table.
func (m *model) become(outcome delta.Outcome, next version) {
	m.Helper()
	want := m.last()
	if outcome.Committed {
		want++
		m.version, m.history = next, append(m.history, next)
	} else if next.shape != m.shape || !slices.Equal(sorted(next.rows), sorted(m.rows)) {
		m.Fatalf("nothing was committed, though the table should now be %v", next)
	}
	if outcome.Version != want {
		m.Fatalf("the outcome is %+v; want version %d", outcome, want)
	}
	if outcome.Committed {
		m.checkFeed(want, want)
	}
}

func (m *model) check(s *delta.Snapshot) {
	m.Helper()
	want := m.history[s.Version()]
	var names []string
	for _, field := range s.Schema().Fields() {
		names = append(names, field.Name)
	}
	if !slices.Equal(names, want.names()) {
		m.Fatalf("version %d has the columns %v; want %v", s.Version(), names, want.names())
	}
	wantRows(m.T, s, "", want.rows)
	p := m.predicate(want.shape)
	matching, _ := p.split(want.rows)
	wantRows(m.T, s, p.text, matching)
}

func (m *model) checkLatest() {
	s := latest(m.T, m.table)
	if s.Version() != m.last() {
		m.Fatalf("the table is at version %d; want %d", s.Version(), m.last())
	}
	m.check(s)
	// Only the numbering of old files for row tracking breaks the chain of checksums.
	if !checkChecksum(m.T, m.scope, s) && !m.tracked {
		m.Fatalf("version %d has no checksum", s.Version())
	}
}

// checkOld allows a version that was vacuumed or cleaned up to fail, but not to be wrong.
func (m *model) checkOld(v int64) {
	s, err := open(m.T, m.scope).SnapshotAt(m.Context(), v)
	if m.isCleanedUp(v, err) {
		return
	}
	if _, err := scanRows(m.T, must(s, err)(m.T), ""); err != nil && v < m.vacuumed {
		return
	}
	if m.check(s); v > max(m.vacuumed, m.cleaned) {
		m.checkFeed(v, min(v+5, m.last()))
	}
}

func (m *model) isCleanedUp(v int64, err error) bool {
	_, gone := errors.AsType[*delta.VersionError](err)
	return gone && v < m.cleaned
}

// checkFeed replays the changes of versions that have the shape of the one before them.
func (m *model) checkFeed(from, to int64) {
	m.Helper()
	if !m.feed || slices.ContainsFunc(m.history[from:to+1], func(v version) bool { return v.shape != m.history[from-1].shape }) {
		return
	}
	scan := must(m.table.Changes(m.Context(), from, to, nil))(m.T)
	defer scan.Release()
	came, went := map[int64][]row{}, map[int64][]row{}
	for scan.Next() {
		columns := scan.RecordBatch().Columns()
		own := len(columns) - 3
		for at := range columns[0].Len() {
			side := went
			if kind := columns[own].ValueStr(at); kind == "insert" || kind == "update_postimage" {
				side = came
			}
			v := columns[own+1].(*array.Int64).Value(at)
			side[v] = append(side[v], rowAt(columns[:own], at))
		}
	}
	if err := scan.Err(); err != nil {
		m.Fatal(err)
	}
	for v := from; v <= to; v++ {
		before, after := m.history[v-1].rows, m.history[v].rows
		if !slices.Equal(sorted(slices.Concat(before, came[v])), sorted(slices.Concat(after, went[v]))) {
			m.Fatalf("the feed of version %d adds %v and takes %v, which does not make\n%v of\n%v", v, came[v], went[v], after, before)
		}
	}
}

// A predicate is a condition in SQL and in Go.
type predicate struct {
	text  string
	holds func(row) bool
}

func (m *model) predicate(s shape) predicate {
	k, p, i := m.random.Int64N(20), m.random.Int64N(3), m.random.Int64N(m.serial+1)
	return pick(m,
		predicate{fmt.Sprintf("%s > %d", s.value, k), func(r row) bool { return r[value] > k }},
		predicate{fmt.Sprintf("NOT (%s >= %d)", s.value, k), func(r row) bool { return r[value] != null && r[value] < k }},
		predicate{s.value + " IS NULL", func(r row) bool { return r[value] == null }},
		predicate{fmt.Sprintf("part = %d", p), func(r row) bool { return r[part] == p }},
		predicate{fmt.Sprintf("part <> %d AND id %% 2 = 0", p), func(r row) bool { return r[part] != null && r[part] != p && r[id]%2 == 0 }},
		predicate{fmt.Sprintf("part IS NULL OR id = %d", i), func(r row) bool { return r[part] == null || r[id] == i }},
		predicate{fmt.Sprintf("id BETWEEN %d AND %d", i, i+9), func(r row) bool { return i <= r[id] && r[id] <= i+9 }},
		predicate{fmt.Sprintf("id %% 5 = %d", p), func(r row) bool { return r[id]%5 == p }},
	)
}

func (p predicate) split(rows []row) (matching, rest []row) {
	for _, r := range rows {
		if p.holds(r) {
			matching = append(matching, r)
		} else {
			rest = append(rest, r)
		}
	}
	return matching, rest
}

package proof_test

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/levee/levee/delta"
)

// steps are what the model picks from. Those that are listed twice come twice as often.
var steps = []struct {
	name string
	run  func(*model)
}{
	{"append", (*model).append}, {"append", (*model).append}, {"append", (*model).append},
	{"delete", (*model).delete}, {"delete", (*model).delete},
	{"update", (*model).update}, {"update", (*model).update},
	{"merge", (*model).merge}, {"merge", (*model).merge},
	{"replace where", (*model).replaceWhere},
	{"overwrite or truncate", (*model).replaceAll},
	{"once", (*model).once},
	{"optimize", (*model).optimize},
	{"vacuum", (*model).vacuum},
	{"restore", (*model).restore},
	{"alter", (*model).alter},
	{"turn on", (*model).turnOn},
	{"checkpoint", (*model).checkpoint},
	{"reopen", func(m *model) { m.table = open(m.T, m.scope) }},
}

func (m *model) newRows(most int) []row {
	rows := make([]row, m.random.IntN(most+1))
	for i := range rows {
		m.serial++
		rows[i] = row{m.serial, m.random.Int64N(4) - 1, m.random.Int64N(21) - 1, null}
		if m.extra != "" {
			rows[i][extra] = m.random.Int64N(5) - 1
		}
	}
	return rows
}

func (m *model) with(rows ...[]row) version { return version{m.shape, slices.Concat(rows...)} }

func (m *model) wantCount(what string, got int64, want int) {
	m.Helper()
	if got != int64(want) {
		m.Fatalf("the result counts %d rows %s; want %d", got, what, want)
	}
}

func (m *model) append() {
	rows := m.newRows(25)
	result := must(m.table.Append(m.Context(), readerOf(m.names(), rows...), nil))(m.T)
	m.wantCount("written", result.Rows, len(rows))
	m.become(result.Outcome, m.with(m.rows, rows))
}

func (m *model) once() {
	rows, next := m.newRows(5), m.appVersion+pick[int64](m, -1, 0, 1, 2)
	replay := m.appVersion > 0 && next <= m.appVersion
	result := must(m.table.Once("job", max(next, 1)).Append(m.Context(), readerOf(m.names(), rows...), nil))(m.T)
	if result.Replayed != replay {
		m.Fatalf("version %d of the application after %d gave %+v", next, m.appVersion, result)
	}
	if m.appVersion = max(m.appVersion, next, 1); replay {
		rows = nil
	}
	m.become(result.Outcome, m.with(m.rows, rows))
}

func (m *model) delete() {
	p := m.predicate(m.shape)
	gone, rest := p.split(m.rows)
	result := must(m.table.Delete(m.Context(), p.text))(m.T)
	m.wantCount("deleted", result.RowsDeleted, len(gone))
	m.become(result.Outcome, m.with(rest))
}

// update may move rows to another partition.
func (m *model) update() {
	p, moves := m.predicate(m.shape), pick(m, true, false)
	set := []delta.Assignment{delta.Set(m.value, "("+m.value+" + 7) % 20")}
	if moves {
		set = append(set, delta.Set("part", m.value+" % 3"))
	}
	changed, rest := p.split(m.rows)
	for i, old := range changed {
		if moves {
			changed[i][part] = old[value] % 3 // null stays null
		}
		if old[value] != null {
			changed[i][value] = (old[value] + 7) % 20
		}
	}
	result := must(m.table.Update(m.Context(), set, p.text))(m.T)
	m.wantCount("updated", result.RowsUpdated, len(changed))
	m.become(result.Outcome, m.with(rest, changed))
}

func (m *model) merge() {
	source, prunes := m.newRows(16), pick(m, true, false, false)
	clauses := []delta.MergeClause{
		delta.WhenMatched().And("source." + m.value + " < 4").Delete(),
		delta.WhenMatched().UpdateAll(),
		delta.WhenNotMatched().InsertAll(),
	}
	if prunes {
		clauses = append(clauses, delta.WhenNotMatchedBySource().And("target.id % 4 = 0").Delete())
	}
	matched := min(len(source)/2, len(m.rows))
	rest, inserted := slices.Clone(m.rows), source[matched:]
	m.random.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
	for i := range matched {
		source[i][id] = rest[i][id]
	}
	_, updated := predicate{holds: func(r row) bool { return r[value] != null && r[value] < 4 }}.split(source[:matched])
	pruned, rest := predicate{holds: func(r row) bool { return prunes && r[id]%4 == 0 }}.split(rest[matched:])
	result := must(m.table.Merge(m.Context(), readerOf(m.names(), source...), "target.id = source.id", clauses, nil))(m.T)
	m.wantCount("inserted", result.RowsInserted, len(inserted))
	m.wantCount("updated", result.RowsUpdated, len(updated))
	m.wantCount("deleted", result.RowsDeleted, matched-len(updated)+len(pruned))
	m.become(result.Outcome, m.with(rest, updated, inserted))
}

func (m *model) replaceWhere() {
	p := m.predicate(m.shape)
	rows, _ := p.split(m.newRows(30))
	gone, rest := p.split(m.rows)
	result := must(m.table.Overwrite(m.Context(), readerOf(m.names(), rows...), &delta.OverwriteOptions{Where: p.text}))(m.T)
	m.wantCount("deleted", result.RowsDeleted, len(gone))
	m.become(result.Outcome, m.with(rest, rows))
}

func (m *model) replaceAll() {
	if pick(m, true, false, false) {
		m.become(must(m.table.Truncate(m.Context()))(m.T).Outcome, m.with())
		return
	}
	rows := m.newRows(40)
	m.become(must(m.table.Overwrite(m.Context(), readerOf(m.names(), rows...), nil))(m.T).Outcome, m.with(rows))
}

func (m *model) optimize() {
	opts := &delta.OptimizeOptions{ZOrderBy: pick(m, nil, []string{"id", m.value})}
	m.become(must(m.table.Optimize(m.Context(), opts))(m.T).Outcome, m.version)
}

// vacuum keeps every version at the table's retention, and only the latest at none.
func (m *model) vacuum() {
	opts := pick(m, &delta.VacuumOptions{}, &delta.VacuumOptions{Retention: new(time.Duration), AllowShortRetention: true})
	time.Sleep(time.Millisecond) // the resolution of a tombstone's time
	result := must(m.table.Vacuum(m.Context(), opts))(m.T)
	if opts.Retention != nil {
		m.vacuumed = m.last()
	}
	m.history = append(m.history, m.version) // VACUUM START
	m.become(result.Outcome, m.version)
}

func (m *model) restore() {
	v := max(0, m.last()-m.random.Int64N(12))
	result, err := m.table.Restore(m.Context(), v)
	if !m.isCleanedUp(v, err) && (v >= m.vacuumed || !errors.Is(err, fs.ErrNotExist)) {
		m.become(must(result, err)(m.T).Outcome, m.history[v])
	}
}

func (m *model) alter() {
	m.serial++
	next, name := m.with(m.rows), fmt.Sprint("c", m.serial)
	var result *delta.AlterResult
	var err error
	switch choice := m.random.IntN(4); {
	case m.extra == "" && choice == 0:
		next.extra = name
		rows := m.newRows(5)
		opts := &delta.WriteOptions{MergeSchema: true}
		next.rows = append(next.rows, rows...)
		m.become(must(m.table.Append(m.Context(), readerOf(next.names(), rows...), opts))(m.T).Outcome, next)
		return
	case m.extra == "" && choice == 1:
		next.extra = name
		result, err = m.table.AddColumns(m.Context(), must(delta.ParseSchema(name+" bigint"))(m.T), nil)
	case m.mapping && m.extra != "" && choice < 2:
		next.extra = ""
		for i := range next.rows {
			next.rows[i][extra] = null
		}
		result, err = m.table.DropColumns(m.Context(), []string{m.extra})
	case m.mapping && choice == 2:
		next.value = name
		result, err = m.table.RenameColumn(m.Context(), m.value, name)
	case !m.wide:
		next.wide = true
		result, err = m.table.WidenColumn(m.Context(), m.value, "bigint")
	default:
		result, err = m.table.SetColumnComment(m.Context(), m.value, name)
	}
	m.become(must(result, err)(m.T).Outcome, next)
}

// turnOn changes how a table that has files already is written from now on.
func (m *model) turnOn() {
	key := pick(m, "delta.enableInCommitTimestamps", "delta.enableDeletionVectors", "delta.enableRowTracking")
	if key != "delta.enableInCommitTimestamps" && !m.vectors {
		return // some tables stay plain
	}
	m.tracked = m.tracked || key == "delta.enableRowTracking"
	m.become(must(m.table.SetProperties(m.Context(), map[string]string{key: pick(m, "true", "true", "false")}))(m.T).Outcome, m.version)
}

func (m *model) checkpoint() {
	if v := must(m.table.Checkpoint(m.Context()))(m.T); v != m.last() {
		m.Fatalf("the checkpoint is of version %d; want %d", v, m.last())
	}
	if pick(m, true, false) {
		time.Sleep(time.Millisecond)
		must(m.table.CleanLog(m.Context()))(m.T)
		m.cleaned = m.last()
	}
}

package twins_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

// An operation is one thing that ann does, in each form that it has.
type operation struct {
	kind string
	// The forms get the predicate and the version to read, which differ for the plain table.
	sql     func(where string, at *int64) string
	session func(l *lake, where string, at *int64) outcome
	handle  func(l *lake, where string, at *int64) outcome

	where      predicate
	at         *int64
	feedFrom   int64
	writes     bool
	refused    bool
	rivalled   bool // it may run while another commit adds hidden rows
	unmodelled bool // a table without policies gives another result
}

// A predicate may have traps: parts that fail on some values.
type predicate struct {
	text    string
	total   string // with NULL in place of each failure
	springs []func(row) bool
}

func (p predicate) failsOn(r row) bool {
	return slices.ContainsFunc(p.springs, func(springs func(row) bool) bool { return springs(r) })
}

// Hidden rows and masked values spring most of these, and visible ones a few. A trap has one
// message for all visible rows, as the order of rows decides which of them fails first.
var traps = []predicate{
	division("n", 13, func(r row) int32 { return r.N }),
	division("n", 3, func(r row) int32 { return r.N }),
	division("k", 9, func(r row) int32 { return r.K }),
	division("pay % 100", 13, func(r row) int32 { return r.Pay.Int32 % 100 }),
	division("home.zip", 13, func(r row) int32 { return r.Home.Zip }),
	{"CAST(note AS int) < 7", "try_cast(note AS int) < 7", []func(row) bool{func(r row) bool { return r.Note == "oops" }}},
	{"n + 2147483000 > 0", "try_add(n, 2147483000) > 0", []func(row) bool{func(r row) bool { return r.N > 647 }}},
	{"12 / (length(region) - 7) < 0", "try_divide(12, length(region) - 7) < 0", nil},
}

func division(operand string, zero int32, of func(row) int32) predicate {
	return predicate{
		fmt.Sprintf("12 / (%s - %d) <> 4", operand, zero), fmt.Sprintf("try_divide(12, %s - %d) <> 4", operand, zero),
		[]func(row) bool{func(r row) bool { return of(r) == zero }},
	}
}

// A generator makes what is the same for both twins.
type generator struct {
	*rand.Rand
	*shape
	visible []row
	lastID  int64
	version int64 // of the twins
	first   int64 // the earliest that can be read
	batch   int64 // the last that Once was given
}

func (g *generator) oneOf(texts ...string) string { return pick(g.Rand, texts...) }

func (g *generator) condition() string {
	conditions := []string{
		fmt.Sprintf("k = %d", g.IntN(10)), fmt.Sprintf("k < %d", g.IntN(10)), fmt.Sprintf("k IN (%d, %d, 9)", g.IntN(8), g.IntN(8)),
		fmt.Sprintf("id %% 3 = %d", g.IntN(3)), fmt.Sprintf("id > %d", g.lastID-g.Int64N(20)), fmt.Sprintf("n BETWEEN %d AND 13", g.IntN(9)),
		"region = 'north'", "region <> 'open'", "region = 'south'", "region IS NULL", "note LIKE 'secret%'", "note < '5'",
		"ssn = '***'", "ssn LIKE 's%'", "ssn > 'b'", "ssn IS NULL", "ssn IS NOT NULL", "pay % 100 = 0", "pay > 240", "pay IS NULL",
		"home.zip > 0", "home.city = 'oslo'",
	}
	return g.oneOf(conditions...)
}

// predicate has at most one trap.
func (g *generator) predicate() predicate {
	last := g.condition()
	p := predicate{text: last, total: last}
	if g.IntN(2) == 0 {
		p = pick(g.Rand, traps...)
	}
	for range g.IntN(3) {
		form := g.oneOf("(%s) AND %s", "%[2]s AND (%[1]s)", "(%s) AND %s", "%[2]s AND (%[1]s)", "(%s) OR %s", "NOT (%s) AND %s")
		other := g.condition()
		p.text, p.total = fmt.Sprintf(form, p.text, other), fmt.Sprintf(form, p.total, other)
	}
	return p
}

// rows gives new ones with different keys, whose values no mask shows.
func (g *generator) rows(n int) (rows []row) {
	for _, k := range g.Perm(8)[:n] {
		g.lastID++
		rows = append(rows, row{
			g.lastID, int32(k), text(g.oneOf("north", "north", "north", "open", "open", "east")), pick[int32](g.Rand, 0, 1, 2, 4, 5, 6, 7, 8, 9, 10, 11, 3),
			g.oneOf("1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "oops"), text(fmt.Sprintf("s%d-%d", g.lastID, g.IntN(5))),
			number(g.IntN(5)*100 + 20 + g.IntN(70)), home{g.oneOf("oslo", "rome"), 100 + g.Int32N(900)},
		})
	}
	return rows
}

func (g *generator) versionFrom(first int64) int64 { return first + g.Int64N(g.version-first+1) }

func asOf(at *int64) string {
	if at == nil {
		return ""
	}
	return fmt.Sprintf(" VERSION AS OF %d", *at)
}

// source is what a query reads.
func (g *generator) source() string {
	if g.by == byView {
		return "v"
	}
	return g.oneOf("t", "t", "v")
}

func (g *generator) scan(from string, at *int64) operation {
	columns := slices.Clone(rowColumns)
	if g.generated && from == "t" {
		columns = append(columns, "twice", "tail")
	}
	g.Shuffle(len(columns), func(i, j int) { columns[i], columns[j] = columns[j], columns[i] })
	columns = columns[:1+g.IntN(len(columns))]
	return operation{
		kind: "scan", where: g.predicate(), at: at,
		sql: func(where string, at *int64) string {
			return fmt.Sprintf("SELECT %s FROM %s%s WHERE %s", strings.Join(columns, ", "), from, asOf(at), where)
		},
		session: func(l *lake, where string, at *int64) outcome {
			return outcomeOfRows(l.ann.Scan(l.ctx, tableName, &levee.ScanOptions{Columns: columns, Where: where, Version: at}))
		},
		handle: func(l *lake, where string, at *int64) outcome {
			snapshot, err := l.table().Snapshot(l.ctx)
			if at != nil {
				snapshot, err = l.table().SnapshotAt(l.ctx, *at)
			}
			if err != nil {
				return outcome{err: err}
			}
			return outcomeOfRows(snapshot.Scan(l.ctx, &delta.ScanOptions{Columns: columns, Where: where}))
		},
	}
}

func (g *generator) timeTravel() operation {
	op := g.scan("t", new(g.versionFrom(g.first)))
	op.kind = "time travel"
	return op
}

func statement(form string) func(string, *int64) string {
	return func(where string, _ *int64) string { return strings.ReplaceAll(form, "$where", where) }
}

func (g *generator) query() operation {
	return operation{kind: "query", where: g.predicate(), sql: statement(strings.ReplaceAll(g.oneOf(
		"SELECT count(*), min(id), max(n), max(ssn), sum(pay) FROM $t WHERE $where",
		"SELECT count(*), count(ssn), min(region), max(k) FROM $t",
		"SELECT region, ssn, count(*) FROM $t WHERE $where GROUP BY ALL",
		"SELECT id, label FROM $t JOIN keys USING (k) WHERE $where",
		"SELECT label, count(id) FROM keys LEFT JOIN (SELECT * FROM $t WHERE $where) USING (k) GROUP BY label",
		"SELECT label FROM keys WHERE k NOT IN (SELECT k FROM $t WHERE $where)",
		"SELECT a.id, b.id FROM (SELECT * FROM $t WHERE $where) a JOIN $t b ON a.ssn = b.ssn AND a.k = b.k",
		"SELECT id, rank() OVER (ORDER BY pay, ssn) FROM $t WHERE $where",
		"SELECT id, ssn FROM $t WHERE $where ORDER BY ssn DESC, id LIMIT 3",
		"SELECT count(*) FROM (SELECT id FROM $t LIMIT 4)",
	), "$t", g.source()))}
}

func (g *generator) feed() operation {
	from, to := g.versionFrom(g.first+1), g.version
	columns := append([]string{"_change_type", "_commit_version"}, rowColumns...)
	return operation{
		kind: "feed", feedFrom: from,
		sql: statement(fmt.Sprintf("SELECT %s FROM table_changes('t', %d, %d)", strings.Join(columns, ", "), from, to)),
		session: func(l *lake, _ string, _ *int64) outcome {
			return outcomeOfRows(l.ann.Changes(l.ctx, tableName, from, to, &delta.ScanOptions{Columns: columns}))
		},
		handle: func(l *lake, _ string, _ *int64) outcome {
			return outcomeOfRows(l.table().Changes(l.ctx, from, to, &delta.ScanOptions{Columns: columns}))
		},
	}
}

func (g *generator) filteredFeed() operation {
	from := g.versionFrom(g.first + 1)
	return operation{
		kind: "filtered feed", where: g.predicate(), unmodelled: true,
		sql: statement(fmt.Sprintf("SELECT * FROM table_changes('t', %d) WHERE $where", from)),
		session: func(l *lake, where string, _ *int64) outcome {
			return outcomeOfRows(l.ann.Changes(l.ctx, tableName, from, -1, &delta.ScanOptions{Where: where}))
		},
	}
}

func (g *generator) copyOut() operation {
	return operation{
		kind: "copy", where: g.predicate(),
		sql: statement("INSERT INTO copy SELECT id, ssn FROM " + g.source() + " WHERE $where"),
		session: func(l *lake, where string, _ *int64) outcome {
			rows, err := l.ann.Scan(l.ctx, tableName, &levee.ScanOptions{Columns: []string{"id", "ssn"}, Where: where})
			if err != nil {
				return outcome{err: err}
			}
			defer rows.Release()
			return outcomeOf(l.ann.Append(l.ctx, "main.default.copy", rows, nil))
		},
	}
}

// assignments reports whether they could show or test a masked value.
func (g *generator) assignments(qualifier string) (set []delta.Assignment, text string, refused bool) {
	fresh, ssn := g.rows(1)[0], g.maskOf("ssn")
	choices := [][]string{
		{"n", "($n + 1) % 12"}, {"note", "'5'", "k", "($k + 1) % 8"}, {"n", "CAST(100 DIV ($n - 13) AS int) % 2 + 5"},
		{"ssn", "'" + fresh.SSN.String + "'"}, {"pay", fmt.Sprint(fresh.Pay.Int32)}, {"home", fmt.Sprintf("named_struct('city', 'bern', 'zip', %d)", fresh.Home.Zip)},
		{"region", g.oneOf("'open'", "'south'"), "ssn", "'" + fresh.SSN.String + "'"}, {"region", "'north'"}, {"home.city", "'oslo'"},
	}
	if g.constrained {
		choices = append(choices, []string{"n", "5000"})
	}
	if ssn != nil {
		choices = append(choices, []string{"note", "$ssn"})
	}
	chosen := pick(g.Rand, choices...)
	var items []string
	for pair := range slices.Chunk(chosen, 2) {
		value := strings.ReplaceAll(pair[1], "$", qualifier)
		set, items = append(set, delta.Set(pair[0], value)), append(items, pair[0]+" = "+value)
	}
	refused = chosen[1] == "$ssn" || chosen[0] == "home.city" && g.maskOf("home") != nil ||
		chosen[0] == "region" && len(chosen) == 2 && ssn != nil && ssn.using != nil
	return set, strings.Join(items, ", "), refused
}

func (g *generator) update() operation {
	set, items, refused := g.assignments("")
	return operation{
		kind: "update", where: g.predicate(), writes: true, rivalled: true, refused: refused,
		sql: statement("UPDATE t SET " + items + " WHERE $where"),
		session: func(l *lake, where string, _ *int64) outcome {
			return outcomeOf(l.ann.Update(l.ctx, tableName, set, where))
		},
		handle: func(l *lake, where string, _ *int64) outcome { return outcomeOf(l.table().Update(l.ctx, set, where)) },
	}
}

func (g *generator) delete() operation {
	return operation{
		kind: "delete", where: g.predicate(), writes: true, rivalled: true,
		sql:     statement("DELETE FROM t WHERE $where"),
		session: func(l *lake, where string, _ *int64) outcome { return outcomeOf(l.ann.Delete(l.ctx, tableName, where)) },
		handle:  func(l *lake, where string, _ *int64) outcome { return outcomeOf(l.table().Delete(l.ctx, where)) },
	}
}

func (g *generator) changeBySubquery() operation {
	return operation{kind: "subquery", where: g.predicate(), writes: true, sql: statement(g.oneOf(
		"DELETE FROM t WHERE k IN (SELECT k FROM keys) AND ($where)",
		"DELETE FROM t WHERE id = (SELECT max(id) FROM t WHERE $where)",
		"UPDATE t SET n = (SELECT count(*) % 12 FROM t WHERE $where) WHERE k < 3",
		"UPDATE t SET note = '2' WHERE NOT EXISTS (SELECT 1 FROM keys WHERE keys.k = t.k) AND ($where)",
	))}
}

func (g *generator) merge() operation {
	source := g.rows(1 + g.IntN(4))
	// Two source rows with one key are an error only if a visible row has it too. Of several such rows it could name any.
	matches := slices.DeleteFunc(slices.Clone(g.visible), func(r row) bool { return r.K != source[0].K })
	if len(matches) < 2 && g.IntN(3) == 0 {
		twin := g.rows(1)[0]
		twin.K = source[0].K
		source = append(source, twin)
	}
	on := "target.k = source.k" + g.oneOf("", "", " AND target.region = source.region", " AND target.ssn <> source.ssn", " AND 12 / (target.n - 13) < 0")
	set, items, refused := g.assignments("target.")
	op := operation{kind: "merge", writes: true, rivalled: true}
	var clauses []delta.MergeClause
	text := ""
	add := func(clause delta.MergeClause, sql string) {
		clauses, text = append(clauses, clause), text+" WHEN "+sql
	}
	switch g.IntN(4) {
	case 0:
		add(delta.WhenMatched().Update(set...), "MATCHED THEN UPDATE SET "+items)
		op.refused = refused
	case 1:
		add(delta.WhenMatched().And("target.pay > 200 OR target.ssn = '***'").Delete(), "MATCHED AND target.pay > 200 OR target.ssn = '***' THEN DELETE")
	case 2:
		add(delta.WhenMatched().Update(delta.Set("ssn", "source.ssn"), delta.Set("n", "source.n")), "MATCHED THEN UPDATE SET ssn = source.ssn, n = source.n")
	}
	if len(clauses) == 0 || g.IntN(3) > 0 {
		var all []delta.Assignment
		for _, column := range rowColumns {
			all = append(all, delta.Set(column, "source."+column))
		}
		add(delta.WhenNotMatched().Insert(all...), "NOT MATCHED THEN INSERT ("+strings.Join(rowColumns, ", ")+") VALUES (source."+strings.Join(rowColumns, ", source.")+")")
	}
	switch g.IntN(5) {
	case 0:
		add(delta.WhenNotMatchedBySource().And("12 / (target.n - 13) < -2").Delete(), "NOT MATCHED BY SOURCE AND 12 / (target.n - 13) < -2 THEN DELETE")
	case 1:
		add(delta.WhenNotMatchedBySource().Update(delta.Set("note", "'8'")), "NOT MATCHED BY SOURCE THEN UPDATE SET note = '8'")
	}
	op.sql = statement(fmt.Sprintf("MERGE INTO t target USING (SELECT * FROM %s AS s(%s)) source ON %s%s", values(source), strings.Join(rowColumns, ", "), on, text))
	op.session = func(l *lake, _ string, _ *int64) outcome {
		return outcomeOf(l.ann.Merge(l.ctx, tableName, batchOf(source), on, clauses, nil))
	}
	op.handle = func(l *lake, _ string, _ *int64) outcome {
		return outcomeOf(l.table().Merge(l.ctx, batchOf(source), on, clauses, nil))
	}
	return op
}

func (g *generator) overwrite() operation {
	rows, opts := g.rows(2+g.IntN(5)), &delta.OverwriteOptions{}
	head := "INSERT OVERWRITE t BY NAME"
	if g.IntN(3) > 0 {
		for i := range rows {
			rows[i].K, rows[i].Region = 2, text("north")
		}
		opts.Where = g.oneOf("k = 2", "region = 'north'", "k = 2 AND 12 / (n - 13) < 0")
		head = "INSERT INTO t BY NAME REPLACE WHERE " + opts.Where
	}
	return operation{
		kind: "overwrite", writes: true,
		sql: statement(fmt.Sprintf("%s SELECT * FROM %s AS s(%s)", head, values(rows), strings.Join(rowColumns, ", "))),
		session: func(l *lake, _ string, _ *int64) outcome {
			return outcomeOf(l.ann.Overwrite(l.ctx, tableName, batchOf(rows), opts))
		},
		handle: func(l *lake, _ string, _ *int64) outcome {
			return outcomeOf(l.table().Overwrite(l.ctx, batchOf(rows), opts))
		},
	}
}

func (g *generator) truncate() operation {
	op := operation{
		kind: "truncate", writes: true, sql: statement("TRUNCATE TABLE t"),
		session: func(l *lake, _ string, _ *int64) outcome { return outcomeOf(l.ann.Truncate(l.ctx, tableName)) },
		handle:  func(l *lake, _ string, _ *int64) outcome { return outcomeOf(l.table().Truncate(l.ctx)) },
	}
	if g.partitionBy == "region" {
		op.sql = statement("TRUNCATE TABLE t PARTITION (region = " + g.oneOf("'south'", "'open'") + ")")
	}
	return op
}

func (g *generator) insert() operation {
	rows := g.rows(1 + g.IntN(7))
	return operation{
		kind: "append", writes: true,
		sql: statement("INSERT INTO t (" + strings.Join(rowColumns, ", ") + ") " + values(rows)),
		session: func(l *lake, _ string, _ *int64) outcome {
			return outcomeOf(levee.AppendRows(l.ctx, l.ann, tableName, delta.RowsOf(rows), nil))
		},
		handle: func(l *lake, _ string, _ *int64) outcome {
			return outcomeOf(l.table().Append(l.ctx, batchOf(rows), nil))
		},
	}
}

// once is as often the last batch again as a new one.
func (g *generator) once() operation {
	g.batch += g.Int64N(2)
	rows, batch, merges := g.rows(3), g.batch, g.IntN(2) == 0
	return operation{kind: "once", writes: true, handle: func(l *lake, _ string, _ *int64) outcome {
		table := l.table().Once("stream", batch)
		if merges {
			return outcomeOf(table.Merge(l.ctx, batchOf(rows), "target.k = source.k", []delta.MergeClause{delta.WhenMatched().Delete()}, nil))
		}
		return outcomeOf(table.Append(l.ctx, batchOf(rows), nil))
	}}
}

func (g *generator) optimize() operation {
	return operation{
		kind: "optimize", unmodelled: true, refused: g.filter != nil && g.partitionBy != "", sql: statement("OPTIMIZE t"),
		session: func(l *lake, _ string, _ *int64) outcome { return outcomeOf(l.ann.Optimize(l.ctx, tableName, nil)) },
		handle:  func(l *lake, _ string, _ *int64) outcome { return outcomeOf(l.table().Optimize(l.ctx, nil)) },
	}
}

func (g *generator) vacuum() operation {
	return operation{
		kind: "vacuum", unmodelled: true, sql: statement("VACUUM t"),
		session: func(l *lake, _ string, _ *int64) outcome { return outcomeOf(l.ann.Vacuum(l.ctx, tableName, nil)) },
		handle:  func(l *lake, _ string, _ *int64) outcome { return outcomeOf(l.table().Vacuum(l.ctx, nil)) },
	}
}

func (g *generator) describe() operation {
	statements := []string{
		"DESCRIBE HISTORY t", "DESCRIBE DETAIL t", "DESCRIBE TABLE EXTENDED t", "SHOW TBLPROPERTIES t", "SHOW CREATE TABLE t",
		"SELECT * FROM information_schema.tables", "SELECT * FROM information_schema.column_tags",
	}
	if g.partitionBy != "" {
		statements = append(statements, "SHOW PARTITIONS t", "SHOW PARTITIONS t")
	}
	if g.by == byView {
		statements = []string{"DESCRIBE TABLE EXTENDED v", "SELECT * FROM information_schema.tables"}
	}
	return operation{
		kind: "describe", unmodelled: true, sql: statement(g.oneOf(statements...)),
		session: func(l *lake, _ string, _ *int64) outcome { return outcomeOf(l.ann.Detail(l.ctx, tableName)) },
		handle:  func(l *lake, _ string, _ *int64) outcome { return outcomeOf(collect(l.table().History(l.ctx))) },
	}
}

// reachPast tries for the files, or for what would tell of them.
func (g *generator) reachPast() operation {
	vends := g.IntN(2) == 0
	return operation{
		kind: "refusal", refused: true,
		sql: statement(g.oneOf(fmt.Sprint("RESTORE t TO VERSION AS OF ", g.first), "VACUUM t DRY RUN", "OPTIMIZE t ZORDER BY (n)", "ALTER TABLE t ADD CONSTRAINT c CHECK (n <> 13)",
			"ALTER TABLE t ALTER COLUMN region SET NOT NULL", "ERASE FROM t WHERE n = 13")),
		session: func(l *lake, _ string, _ *int64) outcome {
			if vends {
				return outcomeOf(l.ann.VendTable(l.ctx, tableName, credentials.Read))
			}
			return outcomeOf(l.ann.Erase(l.ctx, tableName, "n = 13"))
		},
		handle: func(l *lake, _ string, _ *int64) outcome {
			return outcomeOf(collect(must(l.table().Snapshot(l.ctx)).Files(l.ctx)))
		},
	}
}

// records are what the lake has kept of all that went before, for ann and for an admin.
func records(l *lake) (lines []string) {
	for _, s := range []*levee.Session{l.ann, l.admin} {
		for _, list := range []func(*catalog.PageOptions) (*catalog.Page[catalog.LineageLink], error){
			func(opts *catalog.PageOptions) (*catalog.Page[catalog.LineageLink], error) {
				return s.TableLineage(l.ctx, opts)
			},
			func(opts *catalog.PageOptions) (*catalog.Page[catalog.LineageLink], error) {
				return s.ColumnLineage(l.ctx, opts)
			},
		} {
			var links []string
			for _, link := range must(list(nil)).Items {
				links = append(links, asJSON(link))
			}
			lines = append(lines, links...)
		}
		for _, event := range must(s.AuditLog(l.ctx, nil)).Items {
			lines = append(lines, eventText(event))
		}
	}
	history, err := collect(l.ann.History(l.ctx, tableName))
	copied := outcomeOfRows(l.ann.Scan(l.ctx, "main.default.copy", nil))
	return slices.Compact(l.normal(slices.Concat(lines, copied.rows, []string{asJSON(history), fmt.Sprint(err, copied.err)})))
}

func (g *generator) operation() operation {
	scan := func() operation { return g.scan(g.source(), nil) }
	if g.by == byView {
		return pick(g.Rand, scan, scan, scan, g.query, g.query, g.query, g.query, g.copyOut, g.describe, g.reachPast)()
	}
	kinds := []func() operation{
		scan, scan, scan, g.query, g.query, g.query, g.timeTravel, g.timeTravel, g.copyOut, g.describe, g.describe, g.reachPast,
		g.update, g.update, g.update, g.update, g.delete, g.delete, g.changeBySubquery, g.merge, g.merge, g.merge, g.merge,
		g.overwrite, g.truncate, g.insert, g.insert, g.once, g.once, g.optimize, g.optimize, g.vacuum,
	}
	if g.hasFeed() {
		kinds = append(kinds, g.feed, g.feed, g.filteredFeed)
	}
	return pick(g.Rand, kinds...)()
}

package twins_test

import (
	"cmp"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// A row has the columns that are not generated. No two have one ID, but many share a K.
type row struct {
	ID     int64
	K      int32
	Region sql.NullString
	N      int32
	Note   string
	SSN    sql.NullString
	Pay    sql.NullInt32
	Home   home
}

type home struct {
	City string `delta:"city"`
	Zip  int32  `delta:"zip"`
}

var rowColumns = []string{"id", "k", "region", "n", "note", "ssn", "pay", "home"}

func text(s string) sql.NullString { return sql.NullString{String: s, Valid: true} }

func number(n int) sql.NullInt32 { return sql.NullInt32{Int32: int32(n), Valid: true} }

func sorted(rows []row) []row {
	return slices.SortedFunc(slices.Values(rows), func(a, b row) int { return cmp.Compare(a.ID, b.ID) })
}

// values gives rows as SQL.
func values(rows []row) string {
	var list []string
	for _, r := range rows {
		list = append(list, fmt.Sprintf("(%dL, %d, '%s', %d, '%s', '%s', %d, named_struct('city', '%s', 'zip', %d))",
			r.ID, r.K, r.Region.String, r.N, r.Note, r.SSN.String, r.Pay.Int32, r.Home.City, r.Home.Zip))
	}
	return "VALUES " + strings.Join(list, ", ")
}

// A rule is a filter or a mask, as SQL over the table's columns and as Go.
type rule struct {
	column string   // the masked one
	using  []string // the other columns that it takes
	body   string
	mask   func(*row)
}

// The filters keep the regions north and open. Those that look into the table access also keep east while it is there.
var filters = []rule{
	{using: []string{"region"}, body: "region IN ('north', 'open')"},
	{using: []string{"region", "k"}, body: "100 DIV (k + 1) >= 0 AND lower(region) IN ('north', 'open')"}, // which could fail
	{using: []string{"region"}, body: "EXISTS (SELECT 1 FROM access a WHERE a.place = region AND is_account_group_member(a.grp))"},
	{using: []string{"region"}, body: "region IN (SELECT place FROM access WHERE grp = 'staff')"},
}

var masks = [][]rule{{
	{column: "ssn", body: "'***'", mask: func(r *row) { r.SSN = text("***") }},
	{column: "ssn", body: "concat('***', right(ssn, 1))", mask: func(r *row) {
		if r.SSN.Valid {
			r.SSN = text("***" + r.SSN.String[len(r.SSN.String)-1:])
		}
	}},
	{column: "ssn", using: []string{"region"}, body: "if(region = 'open', ssn, '***')", mask: func(r *row) {
		if r.Region.String != "open" {
			r.SSN = text("***")
		}
	}},
}, {
	{column: "pay", body: "CAST(NULL AS int)", mask: func(r *row) { r.Pay = sql.NullInt32{} }},
	{column: "pay", body: "pay - pay % 100", mask: func(r *row) { r.Pay.Int32 -= r.Pay.Int32 % 100 }},
}, {
	{column: "home", body: "named_struct('city', home.city, 'zip', 0)", mask: func(r *row) { r.Home.Zip = 0 }},
}}

var columnTypes = map[string]string{"k": "int", "region": "string", "ssn": "string", "pay": "int", "home": "struct<city: string, zip: int>"}

// How the rules are put on the table.
const (
	directly = iota
	byTags
	byView // the table has none, and the caller may read only the view
)

// A shape is the definition of the table t and of what hides parts of it.
type shape struct {
	partitionBy            string
	properties             []string
	constrained, generated bool
	filter                 *rule
	masks                  []rule
	by                     int
	eastIsMapped           bool
}

func pick[T any](r *rand.Rand, among ...T) T { return among[r.IntN(len(among))] }

func newShape(r *rand.Rand, seed int, hasViews bool) *shape {
	s := &shape{partitionBy: pick(r, "", "", "region", "k"), constrained: r.IntN(2) == 0, generated: r.IntN(2) == 0, by: seed % 2}
	if hasViews {
		s.by = seed % 3
	}
	s.properties = []string{
		fmt.Sprintf("'delta.enableChangeDataFeed' = '%t'", r.IntN(4) > 0),
		fmt.Sprintf("'delta.enableDeletionVectors' = '%t'", r.IntN(2) == 0),
		fmt.Sprintf("'delta.enableRowTracking' = '%t'", r.IntN(3) == 0),
		fmt.Sprintf("'delta.columnMapping.mode' = '%s'", pick(r, "none", "name", "id")),
		fmt.Sprintf("'delta.isolationLevel' = '%s'", pick(r, "Serializable", "Serializable", "WriteSerializable")),
		"'delta.checkpointInterval' = '7'",
	}
	if n := seed % (len(filters) + 1); n < len(filters) {
		s.filter = &filters[n]
	}
	for _, choices := range masks {
		if r.IntN(3) > 0 || s.filter == nil {
			s.masks = append(s.masks, pick(r, choices...))
		}
	}
	return s
}

func (s *shape) hasFeed() bool { return strings.Contains(s.properties[0], "true") }

func (s *shape) isMapped() bool { return s.filter != nil && strings.Contains(s.filter.body, "access") }

func (s *shape) maskOf(column string) *rule {
	if i := slices.IndexFunc(s.masks, func(m rule) bool { return m.column == column }); i >= 0 {
		return &s.masks[i]
	}
	return nil
}

func (s *shape) sees(r row) bool {
	return s.filter == nil || r.Region.String == "north" || r.Region.String == "open" || r.Region.String == "east" && s.eastIsMapped
}

func (s *shape) masked(r row) row {
	for _, m := range s.masks {
		m.mask(&r)
	}
	return r
}

// shown gives what the caller sees of stored rows.
func (s *shape) shown(stored []row) (rows []row) {
	for _, r := range stored {
		if s.sees(r) {
			rows = append(rows, s.masked(r))
		}
	}
	return rows
}

// disguised gives a row that differs from r wherever the masks hide that.
func (s *shape) disguised(random *rand.Rand, r row) row {
	for _, change := range []func(*row){
		func(r *row) {
			r.SSN = text(fmt.Sprintf("%s%d", pick(random, "a", "s", "zzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzz"), random.IntN(5)))
		},
		func(r *row) { r.SSN = pick(random, r.SSN, r.SSN, r.SSN, sql.NullString{}) },
		func(r *row) { r.Pay = number(int(r.Pay.Int32)/100*100 + pick(random, 13, 50, 99)) },
		func(r *row) { r.Home.Zip = pick[int32](random, 13, -1, 99999) },
	} {
		other := r
		if change(&other); s.masked(other) == s.masked(r) {
			r = other
		}
	}
	return r
}

// changed gives what is stored after a change, from what that made of the shown rows in a plain table.
// New values are never those that a mask shows, so a masked column that looks the same was not set.
func (s *shape) changed(stored, plain []row) []row {
	next := slices.DeleteFunc(slices.Clone(stored), s.sees)
	for _, r := range plain {
		if i := slices.IndexFunc(stored, func(old row) bool { return old.ID == r.ID }); i >= 0 {
			old, shown := stored[i], s.masked(stored[i])
			keep(&r.SSN, shown.SSN, old.SSN)
			keep(&r.Pay, shown.Pay, old.Pay)
			keep(&r.Home, shown.Home, old.Home)
		}
		next = append(next, r)
	}
	return next
}

func keep[T comparable](value *T, shown, stored T) {
	if *value == shown {
		*value = stored
	}
}

// tables is the script that makes what all three lakes have.
func (s *shape) tables() string {
	columns := "id bigint, k int, region string, n int, note string, ssn string, pay int, home " + columnTypes["home"]
	if s.generated {
		columns += ", twice int GENERATED ALWAYS AS (n * 2), tail string GENERATED ALWAYS AS (right(ssn, 2))"
	}
	if s.constrained {
		columns += ", CONSTRAINT small CHECK (n < 1000), CONSTRAINT paid CHECK (pay IS NULL OR pay >= 0)"
	}
	layout := ""
	if s.partitionBy != "" {
		layout = "PARTITIONED BY (" + s.partitionBy + ")"
	}
	return fmt.Sprintf(`CREATE USER ann; CREATE GROUP staff WITH USER ann;
		GRANT USE CATALOG, USE SCHEMA ON CATALOG main TO staff;
		CREATE TABLE t (%s) %s TBLPROPERTIES (%s);
		CREATE TABLE copy (id bigint, ssn string); GRANT SELECT, MODIFY ON copy TO staff;
		CREATE TABLE keys (k int, label string); INSERT INTO keys VALUES (1, 'one'), (2, 'two'), (5, 'five'), (9, 'nine'); GRANT SELECT ON keys TO staff;`,
		columns, layout, strings.Join(s.properties, ", "))
}

const openView = "CREATE VIEW v AS SELECT id, k, region, n, note, ssn, pay, home FROM t; GRANT SELECT ON v TO staff; GRANT SELECT, MODIFY ON t TO staff;"

// protection is the script that hides things from all but admins.
func (s *shape) protection() string {
	script := "CREATE TABLE access (grp string, place string); INSERT INTO access VALUES ('staff', 'north'), ('staff', 'open'), ('others', 'south');\n"
	if s.by == byView {
		items, where := slices.Clone(rowColumns), "true"
		for _, m := range s.masks {
			items[slices.Index(items, m.column)] = m.body + " AS " + m.column
		}
		if s.filter != nil {
			script += s.filter.function()
			where = "rule_(" + strings.Join(s.filter.using, ", ") + ")"
		}
		return script + fmt.Sprintf("CREATE VIEW v AS SELECT %s FROM t WHERE %s; GRANT SELECT ON v TO staff", strings.Join(items, ", "), where)
	}
	rules := slices.Clone(s.masks)
	if s.filter != nil {
		rules = append(rules, *s.filter)
	}
	for _, r := range rules {
		if script += r.function(); s.by == byTags {
			script += r.tagPolicy()
		} else {
			script += r.policy()
		}
	}
	return script + openView
}

func (r rule) parameters() []string {
	if r.column == "" {
		return r.using
	}
	return append([]string{r.column}, r.using...)
}

func (r rule) function() string {
	var parameters []string
	for _, name := range r.parameters() {
		parameters = append(parameters, name+" "+columnTypes[name])
	}
	return fmt.Sprintf("CREATE FUNCTION rule_%s(%s) RETURN if(is_account_group_member('admins'), %s, %s);\n",
		r.column, strings.Join(parameters, ", "), cmp.Or(r.column, "true"), r.body)
}

func (r rule) usingClause() string {
	if r.using == nil {
		return ""
	}
	return " USING COLUMNS (" + strings.Join(r.using, ", ") + ")"
}

func (r rule) policy() string {
	if r.column == "" {
		return "ALTER TABLE t SET ROW FILTER rule_ ON (" + strings.Join(r.using, ", ") + ");\n"
	}
	return fmt.Sprintf("ALTER TABLE t ALTER COLUMN %s SET MASK rule_%[1]s%s;\n", r.column, r.usingClause())
}

func (r rule) tagPolicy() (script string) {
	var matches []string
	for _, name := range r.parameters() {
		script += fmt.Sprintf("ALTER TABLE t ALTER COLUMN %s SET TAGS ('is' = '%[1]s');\n", name)
		matches = append(matches, fmt.Sprintf("hasTagValue('is', '%s') AS %[1]s", name))
	}
	kind, on := "ROW FILTER", ""
	if r.column != "" {
		kind, on = "COLUMN MASK", " ON COLUMN "+r.column
	}
	return script + fmt.Sprintf("CREATE POLICY p_%s ON CATALOG main %s rule_%[1]s TO staff FOR TABLES MATCH COLUMNS %[3]s%s%s;\n",
		r.column, kind, strings.Join(matches, ", "), on, r.usingClause())
}

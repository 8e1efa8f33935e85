//go:build cgo

package query_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
)

const taggedTables = `
	CREATE TABLE t (id INT, ssn STRING, box STRUCT<a: STRING, b: INT>, list ARRAY<STRING>, loud STRING GENERATED ALWAYS AS (upper(ssn)))
		TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true', 'delta.columnMapping.mode' = 'name');
	INSERT INTO t (id, ssn, box, list) VALUES (1, 's', named_struct('a', 'a', 'b', 1), array('l'));
	SET TAG ON COLUMN t.ssn ssn; SET TAG ON COLUMN t.box box; SET TAG ON COLUMN t.list list;
	CREATE TABLE plain AS SELECT 1 AS id, 'p' AS word;
	CREATE VIEW inner_view (n, s) AS SELECT id, ssn FROM t;
	CREATE VIEW outer_view AS SELECT n, s || '!' AS s FROM inner_view;
	CREATE TEMPORARY VIEW temp_view AS SELECT n, s FROM outer_view;
	CREATE FUNCTION twice(s STRING) RETURN s || s;
	CREATE FUNCTION ssn_of(n INT) RETURN (SELECT max(ssn) FROM t WHERE id = n);
	CREATE FUNCTION id_of(s STRING) RETURN (SELECT max(id) FROM t WHERE ssn = s);
	CREATE FUNCTION wrapped(n INT) RETURN twice(ssn_of(n));
	CREATE VIEW calling_view AS SELECT wrapped(id) AS s FROM plain;`

// wantTags takes the tags of a table as "column:key", in order.
func (c *client) wantTags(want, table, after string) {
	c.Helper()
	o, err := c.lake.As(catalog.Admin).Get(c.Context(), catalog.Table("main.default."+table))
	succeed(c.T, err)
	var got []string
	for _, column := range slices.Sorted(maps.Keys(o.Table.ColumnTags)) {
		for _, tag := range o.Table.ColumnTags[column] {
			got = append(got, column+":"+tag.Key)
		}
	}
	if strings.Join(got, " ") != want {
		c.Errorf("%s leaves the tags %v, want %s", after, got, want)
	}
}

// eachCase takes lines of "input => want".
func eachCase(cases string, do func(input, want string)) {
	for line := range strings.Lines(strings.TrimSpace(cases)) {
		input, want, _ := strings.Cut(line, "=>")
		do(strings.TrimSpace(input), strings.TrimSpace(want))
	}
}

func TestTagsFollowAllThatCarriesAValue(t *testing.T) {
	c := newClient(t, nil)
	c.do(taggedTables)
	eachCase(`
		SELECT * FROM t => box:box list:list loud:ssn ssn:ssn
		SELECT id FROM t WHERE ssn > '' ORDER BY ssn =>
		SELECT ssn || box.a AS a, CASE WHEN ssn = 's' THEN 1 END AS b FROM t => a:box a:ssn b:ssn
		SELECT box.*, to_json(struct(*)) AS j FROM t => a:box b:box j:box j:list j:ssn
		SELECT ssn AS k, count(*) AS n, max_by(id, list[0]) AS m, collect_list(box) AS l FROM t GROUP BY ROLLUP (ssn) => k:ssn l:box m:list
		SELECT id, lag(ssn) OVER w AS a, rank() OVER (ORDER BY box.b) AS r FROM t WINDOW w AS (ORDER BY id) => a:ssn r:box
		SELECT id, (SELECT max(ssn) FROM t WHERE t.id = p.id) AS a, word IN (SELECT ssn FROM t) AS b FROM plain p => a:ssn b:ssn
		SELECT (SELECT ssn) AS a, x AS b FROM t, LATERAL (SELECT ssn AS x) => a:ssn b:ssn
		SELECT col1 AS a FROM t, LATERAL (VALUES (ssn), ('x')) => a:ssn
		WITH a (x) AS (SELECT ssn FROM t) SELECT one.x AS a, two.x AS b FROM a one, a two => a:ssn b:ssn
		WITH RECURSIVE r (n, a, b) AS (SELECT 0, '', '' UNION ALL SELECT n + 1, b, ssn FROM r, t WHERE n < 2) SELECT * FROM r => a:ssn b:ssn
		SELECT word FROM plain UNION SELECT word FROM plain UNION SELECT ssn FROM t => word:ssn
		SELECT word FROM plain INTERSECT SELECT ssn FROM t => word:ssn
		SELECT ssn FROM (SELECT word AS ssn FROM plain) FULL JOIN t USING (ssn) => ssn:ssn
		SELECT id, e FROM t LATERAL VIEW explode(list) x AS e => e:list
		SELECT inline(array(box)) FROM t => a:box b:box
		SELECT stack(2, 'x', ssn) FROM t => col0:ssn
		SELECT transform(array(1), x -> ssn) AS a, ssn AS b, b || '' AS c FROM t => a:ssn b:ssn c:ssn
		SELECT DISTINCT * FROM outer_view WHERE s > '' => s:ssn
		SELECT * FROM temp_view => s:ssn
		SELECT twice(ssn) AS a, twice('x') AS b FROM t => a:ssn
		SELECT ssn_of(1) AS a, id_of('s') AS b, max(wrapped(id)) AS c FROM plain => a:ssn c:ssn
		SELECT * FROM calling_view => s:ssn
		SELECT id, ssn FROM t VERSION AS OF 1 => ssn:ssn
		SELECT id, ssn, _change_type AS kind FROM table_changes('t', 1) => ssn:ssn`,
		func(query, want string) {
			c.do("CREATE TABLE copy AS " + query)
			c.wantTags(want, "copy", query)
			c.do("DROP TABLE copy")
		})

	c.do("ALTER TABLE t RENAME COLUMN list TO later; ALTER TABLE t RENAME COLUMN id TO list")
	for _, past := range []string{"t VERSION AS OF 1", "table_changes('t', 1, 1)"} {
		c.do("CREATE TABLE copy AS SELECT id, list FROM " + past)
		c.wantTags("list:list", "copy", past)
		c.do("DROP TABLE copy")
	}
}

func TestEveryStatementThatWritesPassesTagsOn(t *testing.T) {
	c := newClient(t, nil)
	c.do(taggedTables)
	eachCase(`
		INSERT INTO copy SELECT id, 'x', ssn FROM t => b:ssn
		INSERT INTO copy SELECT id, 'x', ssn FROM t WHERE id < 0 =>
		INSERT INTO copy (b, a) SELECT box.a, ssn FROM t => a:ssn b:box
		INSERT INTO copy BY NAME SELECT ssn AS B FROM t => b:ssn
		INSERT OVERWRITE copy SELECT id, ssn, '' FROM t => a:ssn
		INSERT INTO copy REPLACE WHERE id = 1 SELECT id, ssn, '' FROM t => a:ssn
		INSERT INTO copy VALUES (1, '', ''), (2, ssn_of(1), (SELECT max(box.a) FROM t)) => a:ssn b:box
		CREATE OR REPLACE TABLE copy AS SELECT ssn AS other FROM t => other:ssn
		SET TAG ON COLUMN copy.a own; CREATE OR REPLACE TABLE copy AS SELECT a AS moved FROM copy => a:own moved:own
		SET TAG ON COLUMN copy.a own; UPDATE copy SET b = a => a:own b:own
		SET TAG ON COLUMN copy.a own; UPDATE copy SET b = '' WHERE a = 'a' => a:own
		UPDATE copy SET a = wrapped(id) => a:ssn
		UPDATE copy SET a = (SELECT max(ssn) FROM t WHERE t.id = copy.id), b = '' => a:ssn
		DELETE FROM copy WHERE a NOT IN (SELECT ssn FROM t) =>
		MERGE INTO copy c USING t ON c.id = t.id AND ssn > '' WHEN MATCHED THEN UPDATE SET a = t.ssn, b = '' => a:ssn
		MERGE INTO copy c USING outer_view v ON false WHEN NOT MATCHED THEN INSERT (id, b) VALUES (n, s) => b:ssn
		MERGE INTO copy c USING (SELECT id, '' AS a, ssn AS b FROM t) s ON true WHEN MATCHED THEN UPDATE SET * => b:ssn
		MERGE WITH SCHEMA EVOLUTION INTO copy c USING inner_view v ON false WHEN NOT MATCHED THEN INSERT * => s:ssn
		SET TAG ON COLUMN copy.a own; MERGE INTO copy USING plain ON false WHEN NOT MATCHED BY SOURCE THEN UPDATE SET b = a => a:own b:own`,
		func(statement, want string) {
			c.do("CREATE TABLE copy AS SELECT 1 AS id, 'a' AS a, 'b' AS b; " + statement)
			c.wantTags(want, "copy", statement)
			c.do("DROP TABLE copy")
		})
}

func TestAProgramThatStoresAResultPassesTagsOn(t *testing.T) {
	c := newClient(t, nil)
	c.do(taggedTables)
	admin := c.lake.As(catalog.Admin)
	result, err := c.conn.Exec(t.Context(), "SELECT n, s AS secret FROM outer_view")
	succeed(t, err)
	defer result.Close()
	_, err = admin.ReplaceTable(t.Context(), "main.default.copy", levee.TableSpec{Rows: result.Rows})
	succeed(t, err)
	c.wantTags("secret:ssn", "copy", "a result")

	job, err := admin.Job(t.Context(), "job", levee.Flow{Target: "main.default.declared", Sources: []string{"main.default.outer_view"}})
	succeed(t, err)
	result, err = c.conn.Exec(t.Context(), "SELECT 1 AS n, 'x' AS s")
	succeed(t, err)
	defer result.Close()
	_, err = job.DefineTable(t.Context(), "main.default.declared", levee.TableSpec{Rows: result.Rows})
	succeed(t, err)
	c.wantTags("s:ssn", "declared", "a flow from a view")
}

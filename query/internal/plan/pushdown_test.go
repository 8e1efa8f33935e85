package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/query/internal/plan"
)

func columnsRead(p *plan.Plan) (scans []string) {
	for _, in := range p.Inputs {
		var names []string
		for _, f := range in.Schema().Fields() {
			names = append(names, f.Name)
		}
		scans = append(scans, in.Relation.Name[2]+"("+strings.Join(names, " ")+")")
	}
	return scans
}

// bound spells a scan's predicate as the scan binds it.
func bound(in plan.Input) string {
	predicate, err := in.Where.Bind(expr.Input{Schema: in.Relation.Schema})
	if err != nil {
		return err.Error()
	}
	return predicate.String()
}

// rowsRead gives each scan's predicate and limit, or "all".
func rowsRead(p *plan.Plan) (scans []string) {
	for _, in := range p.Inputs {
		scan := "all"
		if in.Where != nil {
			scan = bound(in)
		}
		if in.Limit > 0 {
			scan += fmt.Sprint(" LIMIT ", in.Limit)
		}
		scans = append(scans, scan)
	}
	return scans
}

func TestScansReadOnlyTheColumnsInUse(t *testing.T) {
	check(t, `
		SELECT count(*) FROM trips => trips()
		SELECT rider FROM trips WHERE dock > 1 ORDER BY began => trips(dock rider began)
		SELECT id FROM (SELECT *, upper(rider) AS loud FROM (SELECT * FROM trips)) => trips(id)
		SELECT name FROM trips JOIN docks USING (dock) => trips(dock); docks(dock name)
		WITH t AS (SELECT * FROM trips) SELECT a.id, b.fare FROM t a, t b => trips(id fare)
		WITH t AS (SELECT * FROM trips WHERE id > 0) SELECT 1 => trips()
		SELECT a FROM (SELECT dock a, rider FROM trips UNION ALL SELECT dock, name FROM docks) => trips(dock); docks(dock)
		SELECT a FROM (SELECT dock a, rider FROM trips UNION SELECT dock, name FROM docks) => trips(dock rider); docks(dock name)
		SELECT count(*) FROM (SELECT DISTINCT dock, rider FROM trips) => trips(dock rider)
		SELECT n FROM (SELECT count(*) n, sum(fare) FROM trips GROUP BY dock) => trips(dock)
		SELECT id FROM (SELECT id, rank() OVER (ORDER BY fare) FROM trips) => trips(id)
		SELECT name FROM docks d WHERE EXISTS (SELECT * FROM trips WHERE dock = d.dock) => docks(dock name); trips(dock)
		SELECT name FROM (SELECT name, (SELECT max(fare) FROM trips WHERE dock = d.dock) FROM docks d) => docks(name); trips()
		SELECT id FROM trips LATERAL VIEW explode(tags) AS tag => trips(id tags)
		SELECT * EXCEPT (zone, open) FROM docks => docks(dock name)`, columnsRead)
}

func TestPredicatesReachScans(t *testing.T) {
	check(t, `
		SELECT id FROM trips WHERE day <= DATE '2031-03-01' - INTERVAL 1 DAY AND fare BETWEEN 0.06 - 0.01 AND 7 => day <= DATE '2031-02-28' AND fare BETWEEN 0.05 AND 7
		SELECT id FROM trips WHERE day = current_date AND rider = current_user() => day = DATE '2031-05-06' AND rider = 'analyst'
		SELECT id FROM trips WHERE NOT (dock IN (1, NULL) OR rider LIKE 'it\'s%') => NOT (dock IN (1, NULL)) AND NOT (rider LIKE 'it\'s%')
		SELECT id FROM trips WHERE bike.gears > dock AND year(began) = 2031 AND began::date < '2031-02-01' AND tags IS NULL => (bike).gears > dock AND year(began) = 2031 AND date(began) < '2031-02-01' AND tags IS NULL
		SELECT 1 FROM docks WHERE CASE WHEN is_member('all') THEN true WHEN is_member('north') THEN zone = 'N' ELSE false END => zone = 'N'
		SELECT 1 FROM docks WHERE is_member('north') OR open => all
		SELECT 1 FROM docks WHERE is_member('south') => FALSE
		SELECT 1 FROM quirks WHERE current_date = 1 AND `+"`odd name`"+` = '' => current_date = 1 AND `+"`odd name`"+` = ''
		SELECT * FROM (SELECT dock AS d FROM trips WHERE id > 1) WHERE d = 2 => id > 1 AND dock = 2
		SELECT 1 FROM trips t, docks d WHERE t.dock = d.dock AND open AND id < 9 => id < 9; open
		SELECT 1 FROM trips, docks WHERE (id = 1 AND zone = 'N') OR (id = 2 AND open) => id = 1 OR id = 2; zone = 'N' OR open
		SELECT 1 FROM trips JOIN docks USING (dock) JOIN zones z ON name = z.zone WHERE dock < 3 AND z.zone = 'N' => dock < 3; dock < 3 AND name = 'N'; zone = 'N'
		SELECT 1 FROM trips, docks WHERE id = docks.dock AND id = 1 => id = 1; all
		SELECT 1 FROM trips, docks WHERE id = 1 OR open => all; all
		SELECT dock FROM trips GROUP BY dock HAVING dock > 1 AND sum(id) > 2 => dock > 1
		SELECT * FROM (SELECT DISTINCT dock FROM trips ORDER BY 1) WHERE dock = 1 => dock = 1
		SELECT * FROM (SELECT rider a FROM trips EXCEPT SELECT name FROM docks) WHERE a = 'x' => rider = 'x'; name = 'x'
		WITH t AS (SELECT * FROM trips) SELECT 1 FROM t WHERE id = 1 => id = 1
		SELECT (SELECT max(id) FROM trips WHERE dock = d.dock AND d.open AND id > 1) FROM docks d => all; id > 1`, rowsRead)
}

func TestPredicatesStopWhereTheyWouldChangeRows(t *testing.T) {
	const sides = " docks d ON id = 1 AND zone = 'N' WHERE rider = 'r'"
	check(t, `
		SELECT 1 FROM trips JOIN`+sides+` AND name IS NULL => id = 1 AND rider = 'r'; zone = 'N' AND name IS NULL
		SELECT 1 FROM trips LEFT JOIN`+sides+` AND name IS NULL => rider = 'r'; zone = 'N'
		SELECT 1 FROM trips RIGHT JOIN`+sides+` AND name IS NULL => id = 1; name IS NULL
		SELECT 1 FROM trips FULL JOIN`+sides+` AND name IS NULL => all; all
		SELECT 1 FROM trips SEMI JOIN`+sides+` => id = 1 AND rider = 'r'; zone = 'N'
		SELECT 1 FROM trips ANTI JOIN`+sides+` => rider = 'r'; zone = 'N'
		SELECT * FROM (SELECT id FROM trips ORDER BY id LIMIT 3) WHERE id > 1 => all
		SELECT * FROM (SELECT id FROM trips OFFSET 3) WHERE id > 1 => all
		SELECT id, dock, rank() OVER (PARTITION BY dock ORDER BY id) r FROM trips QUALIFY id > 1 AND dock = 2 AND r = 1 => dock = 2
		SELECT dock FROM trips GROUP BY ROLLUP (dock) HAVING dock IS NULL => all
		SELECT count(*) FROM trips HAVING 1 = 0 => all
		WITH t AS (SELECT * FROM trips) SELECT 1 FROM t a, t b WHERE a.id = 1 => all
		WITH RECURSIVE r AS (SELECT dock FROM docks UNION ALL SELECT dock + 1 FROM r WHERE dock < 5) SELECT * FROM r WHERE dock = 4 => all`, rowsRead)
}

func TestPredicatesThatCanFailStayBehind(t *testing.T) {
	check(t, `
		SELECT 1 FROM trips WHERE rider = 7 => all
		SELECT 1 FROM trips WHERE dock = 1 OR day = 'soon' => all
		SELECT 1 FROM trips WHERE dock = 1 OR dock = 1 / 0 => all
		SELECT 1 FROM trips WHERE dock = 1 OR boolean('perhaps') => all
		SELECT 1 FROM trips WHERE rider = day => all
		SELECT 1 FROM trips WHERE int(rider) > 0 AND dock = 1 => dock = 1
		SELECT 1 FROM trips WHERE dock + 1 > 0 OR dock = 1 => all
		SELECT 1 FROM trips WHERE year(rider) = 2031 => all
		SELECT 1 FROM trips WHERE tags[3] = 'x' => all
		SELECT 1 FROM trips WHERE rider LIKE rider => all
		SELECT 1 FROM trips WHERE dock < rand() => all
		SELECT 1 FROM trips WHERE dock = twice(1) => all`, rowsRead)
}

func TestLimitsReachScans(t *testing.T) {
	check(t, `
		SELECT upper(rider) FROM trips LIMIT 3 OFFSET 2 => all LIMIT 5
		SELECT * FROM trips WHERE dock = 1 LIMIT 3 => dock = 1 LIMIT 3
		SELECT * FROM trips WHERE dock = 1 AND length(rider) > 1 LIMIT 3 => dock = 1
		SELECT * FROM (SELECT dock + 1 AS d FROM trips) WHERE d = 1 LIMIT 3 => all
		SELECT * FROM (SELECT * FROM trips LIMIT 9) WHERE dock = 1 LIMIT 3 => all LIMIT 9
		SELECT * FROM (SELECT dock, -dock AS d FROM trips) WHERE d = dock AND d > 1 LIMIT 3 => dock > 1
		SELECT * FROM trips ORDER BY id LIMIT 3 => all
		SELECT DISTINCT dock FROM trips LIMIT 3 => all
		SELECT count(*) OVER () FROM trips LIMIT 3 => all
		SELECT explode(tags) FROM trips LIMIT 3 => all
		SELECT dock FROM trips UNION ALL SELECT dock FROM docks LIMIT 3 => all LIMIT 3; all LIMIT 3
		SELECT dock FROM trips UNION SELECT dock FROM docks LIMIT 3 => all; all
		SELECT * FROM trips JOIN docks USING (dock) LIMIT 3 => all; all
		SELECT * FROM trips LEFT JOIN docks USING (dock) LIMIT 3 => all LIMIT 3; all
		SELECT * FROM trips LEFT JOIN docks USING (dock) WHERE open LIMIT 3 => all; all
		SELECT EXISTS (SELECT 1 FROM trips), (SELECT dock FROM docks) => all LIMIT 1; all LIMIT 2
		SELECT EXISTS (SELECT 1 FROM trips WHERE dock = d.dock) FROM docks d => all; all`, rowsRead)
}

func TestArgumentsArePushedAsValuesAndNeverWritten(t *testing.T) {
	const hostile = `x' OR '1' = '1`
	p, err := build(t, "SELECT id AS `secret name`, 'secret text' FROM trips WHERE rider = ? AND id = ?", nil, hostile, 7)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := bound(p.Inputs[0]), `rider = 'x\' OR \'1\' = \'1' AND id = 7L`; got != want {
		t.Errorf("pushed %s, want %s", got, want)
	}
	for _, word := range []string{"secret", "rider", "trips", "'"} {
		if strings.Contains(p.SQL, word) {
			t.Errorf("the SQL has %q: %s", word, p.SQL)
		}
	}
}

func TestAReadersFilterGoesIntoAView(t *testing.T) {
	reader, err := build(t, "SELECT 1 FROM docks WHERE dock > ? AND NOT name LIKE 'a%'", nil, 3)
	if err != nil {
		t.Fatal(err)
	}
	for view, want := range map[string]string{
		"SELECT rider, dock FROM trips WHERE id = 1": "[id = 1 AND dock > 3L AND NOT (rider LIKE 'a%') LIMIT 4]",
		"SELECT upper(rider), dock FROM trips":       "[dock > 3L]",
		"SELECT rider, dock FROM trips LIMIT 9":      "[all LIMIT 9]",
	} {
		p, err := build(t, view, &plan.Options{Where: reader.Inputs[0].Where, Names: []string{"NAME", "dock"}, Columns: []int{}, Limit: 4})
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(rowsRead(p)); got != want {
			t.Errorf("%s reads %s, want %s", view, got, want)
		}
	}
}

func TestOptionsPruneAView(t *testing.T) {
	const view = "SELECT id, upper(rider) AS loud, fare FROM trips WHERE dock = 1"
	for _, c := range []struct {
		columns []int
		want    string
	}{
		{[]int{2, 0}, "[fare decimal(9,2) id bigint] [trips(id dock fare)] [dock = 1 LIMIT 4]"},
		{[]int{}, "[NULL void] [trips(dock)] [dock = 1 LIMIT 4]"},
	} {
		p, err := build(t, view, &plan.Options{Columns: c.columns, Limit: 4})
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(header(p), columnsRead(p), rowsRead(p)); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

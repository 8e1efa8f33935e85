package plan_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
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
		SELECT rider FROM trips WHERE dock > 1 ORDER BY began => trips(rider began)
		SELECT zone FROM zones WHERE rate > 1 => zones(zone rate)
		SELECT name FROM docks LEFT JOIN trips ON id = 1 AND rider = name WHERE open AND fare IS NULL => docks(name); trips(rider fare)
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
		SELECT id FROM trips WHERE bike.gears > dock AND year(began) = 2031 AND began::date < '2031-02-01' AND tags IS NULL => (bike).gears > dock AND year(began) = 2031 AND CAST(began AS date) < '2031-02-01' AND tags IS NULL
		SELECT 1 FROM docks WHERE CASE WHEN is_member('all') THEN true WHEN is_member('north') THEN zone = 'N' ELSE false END => zone = 'N'
		SELECT 1 FROM docks WHERE is_member('north') OR open => all
		SELECT 1 FROM docks WHERE is_member('south') => FALSE
		SELECT 1 FROM quirks WHERE current_date = 1 AND `+"`odd name`"+` = '' => current_date = 1 AND `+"`odd name`"+` = ''
		SELECT * FROM (SELECT dock AS d FROM trips WHERE id > 1) WHERE d = 2 => id > 1 AND dock = 2
		SELECT 1 FROM docks WHERE upper(substr(name, 1, 2)) IN ('A', 'B') AND repeat(name, dock) = '' => upper(substr(name, 1, 2)) IN ('A', 'B')
		WITH t AS (SELECT * FROM trips) SELECT 1 FROM t a, t b WHERE a.id = 1 AND b.id = 2 AND b.dock = 3 => id = 1 OR id = 2 AND dock = 3
		SELECT 1 FROM trips LEFT JOIN docks USING (dock) WHERE dock = 1 => dock = 1; dock = 1
		SELECT 1 FROM trips FULL JOIN docks ON id = 1 AND open WHERE zone = 'N' => id = 1; zone = 'N'
		SELECT 1 FROM docks WHERE zone = 'N' AND open OR zone = 'S' AND name = '' => (zone = 'N' OR zone = 'S') AND (zone = 'N' AND open OR zone = 'S' AND name = '')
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
	const sides = " docks d ON id = 1 AND zone = 'N' WHERE rider <=> 'r'"
	check(t, `
		SELECT 1 FROM trips JOIN`+sides+` AND name IS NULL => id = 1 AND rider <=> 'r'; zone = 'N' AND name IS NULL
		SELECT 1 FROM trips LEFT JOIN`+sides+` AND name IS NULL => rider <=> 'r'; zone = 'N'
		SELECT 1 FROM trips RIGHT JOIN`+sides+` AND name IS NULL => id = 1; name IS NULL
		SELECT 1 FROM trips FULL JOIN`+sides+` AND name IS NULL => all; all
		SELECT 1 FROM trips SEMI JOIN`+sides+` => id = 1 AND rider <=> 'r'; zone = 'N'
		SELECT 1 FROM trips ANTI JOIN`+sides+` => rider <=> 'r'; zone = 'N'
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

// linksOf spells each scan's links as column=input.column, with & between a reader's keys and | between readers.
func linksOf(p *plan.Plan) (scans []string) {
	for _, in := range p.Inputs {
		var links []string
		for _, link := range in.Links {
			var readers []string
			for _, keys := range link.Readers {
				var names []string
				for _, key := range keys {
					names = append(names, fmt.Sprint(key.Input, ".", p.Inputs[key.Input].Schema().Field(key.Column).Name))
				}
				readers = append(readers, strings.Join(names, "&"))
			}
			links = append(links, in.Relation.Schema.Field(link.Column).Name+"="+strings.Join(readers, "|"))
		}
		scans = append(scans, cmp.Or(strings.Join(links, " "), "none"))
	}
	return scans
}

func TestJoinKeysReachScans(t *testing.T) {
	check(t, `
		SELECT 1 FROM trips JOIN docks USING (dock) => dock=1.dock; dock=0.dock
		SELECT 1 FROM trips, docks d WHERE id = d.dock AND rider = name => id=1.dock rider=1.name; dock=0.id name=0.rider
		SELECT 1 FROM trips a, trips b, docks d WHERE a.dock = b.dock AND b.dock = d.dock => dock=1.dock&2.dock; dock=0.dock&2.dock; dock=1.dock&0.dock
		SELECT 1 FROM trips t, docks d WHERE t.dock = d.dock AND open OR t.dock = d.dock AND id = 1 => dock=1.dock; dock=0.dock
		SELECT 1 FROM (SELECT dock, avg(fare) f FROM trips GROUP BY dock) JOIN docks USING (dock) WHERE f > 1 => dock=1.dock; dock=0.dock
		SELECT 1 FROM (SELECT dock FROM trips UNION SELECT dock FROM docks) JOIN docks USING (dock) => dock=2.dock; dock=2.dock; none
		SELECT 1 FROM trips WHERE dock IN (SELECT dock FROM docks) => dock=1.dock; dock=0.dock
		SELECT 1 FROM trips WHERE dock = (SELECT dock FROM docks) => dock=1.dock; none
		SELECT 1 FROM trips t WHERE EXISTS (SELECT 1 FROM docks WHERE dock = t.dock) => dock=1.dock; dock=0.dock
		WITH t AS (SELECT * FROM trips) SELECT 1 FROM t a, t b, docks c, docks d WHERE a.dock = c.dock AND b.dock = d.dock => dock=1.dock|2.dock; dock=0.dock; dock=0.dock`, linksOf)
}

func TestJoinKeysStopWhereTheyWouldChangeRowsOrErrors(t *testing.T) {
	check(t, `
		SELECT 1 FROM trips LEFT JOIN docks USING (dock) => none; dock=0.dock
		SELECT 1 FROM trips FULL JOIN docks USING (dock) => none; none
		SELECT 1 FROM trips ANTI JOIN docks USING (dock) => none; dock=0.dock
		SELECT 1 FROM trips t, docks d WHERE t.dock <=> d.dock OR NOT id = d.dock => none; none
		SELECT 1 FROM trips t, docks d WHERE t.dock = d.dock OR open => none; none
		SELECT 1 FROM trips, docks WHERE fare = docks.dock AND day = name => none; none
		SELECT 1 FROM trips WHERE dock NOT IN (SELECT dock FROM docks) => none; none
		SELECT 1 FROM trips t WHERE NOT EXISTS (SELECT 1 FROM docks WHERE dock = t.dock) => none; dock=0.dock
		SELECT 1 FROM trips t WHERE EXISTS (SELECT count(*) FROM docks WHERE dock = t.dock) => none; dock=0.dock
		SELECT 1 FROM (SELECT dock FROM trips LIMIT 3) JOIN docks USING (dock) => none; dock=0.dock
		SELECT r FROM (SELECT dock, rank() OVER (ORDER BY id) r FROM trips) JOIN docks USING (dock) => none; dock=0.dock
		WITH t AS (SELECT * FROM trips) SELECT 1 FROM t a, t b, docks d WHERE a.dock = d.dock => none; dock=0.dock
		WITH RECURSIVE r AS (SELECT dock FROM docks UNION ALL SELECT dock + 1 FROM r) SELECT 1 FROM r JOIN trips USING (dock) => none; none
		SELECT 1 FROM trips JOIN docks USING (dock) WHERE int(rider) > 0 => none; dock=0.dock
		SELECT n FROM (SELECT dock, int(rider) n FROM trips) JOIN docks USING (dock) => none; dock=0.dock
		SELECT n FROM (SELECT dock, sum(int(rider)) n FROM trips GROUP BY dock) JOIN docks USING (dock) => none; dock=0.dock
		SELECT 1 FROM zones JOIN docks USING (zone) => none; zone=0.zone`, linksOf)
}

// A link of a chain may name the one before it twice.
func TestPlansGrowInStepWithTheirText(t *testing.T) {
	nested := func(form, inner string) func(int) string {
		return func(depth int) string {
			text := inner
			for range depth {
				text = strings.Replace(form, "@", text, 1)
			}
			return "SELECT " + text + " FROM trips"
		}
	}
	for _, query := range []func(depth int) string{
		nested("nullif(@, 'x')", "rider"),
		nested("CASE @ WHEN 'a' THEN 'b' WHEN 'c' THEN 'd' ELSE rider END", "rider"),
		nested("if(@ BETWEEN 1 AND 5, 1, 2)", "id"),
		nested("if(@ IN (1, 2, id), 1, 2)", "id"),
		nested("coalesce(@, 1 div id)", "id"),
		nested("(@ OR 1 / id > 2)", "id > 1"),
		nested("twice(@)", "dock"),
		nested("make_date(year(@), 1, 1)", "day"),
		nested("nullif((SELECT @), 'x')", "rider"),
		nested("zip_with(@, tags, (a, b) -> a)", "tags"),
		nested("reduce(@, tags, (a, b) -> a, a -> a)", "tags"),
		func(depth int) string {
			text := "WITH c0 AS (SELECT * FROM trips)"
			for i := range depth {
				text += fmt.Sprintf(", c%d AS (SELECT a.id FROM c%[2]d a, c%[2]d b WHERE a.id = b.id AND a.id > %[2]d)", i+1, i)
			}
			return fmt.Sprint(text, " SELECT * FROM c", depth)
		},
	} {
		text := query(60)
		if p, err := build(t, text, nil); err != nil {
			t.Errorf("%s: %v", query(2), err)
		} else if size := len(p.SQL) + len(fmt.Sprint(rowsRead(p))); size > 60*1024 {
			t.Errorf("%s: at a depth of 60 the plan has %d bytes", query(2), size)
		}
	}
}

func TestPlanningStopsWithItsContext(t *testing.T) {
	const text = "SELECT 1 FROM trips, docks"
	q, err := syntax.ParseQuery(text)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	env := environment(t)
	table := env.Table
	env.Table = func(ref *syntax.TableRef) (*plan.Relation, error) {
		cancel()
		return table(ref)
	}
	if _, err := plan.Build(ctx, text, q, env, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestLimitsReachScans(t *testing.T) {
	check(t, `
		SELECT upper(rider) FROM trips LIMIT 3 OFFSET 2 => all LIMIT 5
		SELECT * FROM trips WHERE dock = 1 LIMIT 3 => dock = 1 LIMIT 3
		SELECT * FROM trips WHERE dock = 1 AND ascii(rider) + 1 > 1 LIMIT 3 => dock = 1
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
		SELECT * FROM trips LEFT JOIN docks USING (dock) WHERE open LIMIT 3 => all; open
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
		{[]int{2, 0}, "[fare decimal(9,2) id bigint] [trips(id fare)] [dock = 1 LIMIT 4]"},
		{[]int{}, "[NULL void] [trips()] [dock = 1 LIMIT 4]"},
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

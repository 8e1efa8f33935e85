package plan_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/plan"
)

func header(p *plan.Plan) (columns []string) {
	for _, f := range p.Schema.Fields() {
		columns = append(columns, f.Name+" "+expr.TypeName(f.Type))
	}
	return columns
}

func TestNamesResolveAsInSpark(t *testing.T) {
	check(t, `
		SELECT ID, trips.dock, Bikes.Trips.rider, city.bikes.trips.bike.GEARS FROM trips => ID bigint; dock int; rider string; GEARS int
		SELECT bike.*, struct(z.*).rate AS r FROM trips, zones z => model string; gears int; r double
		SELECT * EXCEPT (t.id, BIKE.model) FROM (SELECT id, bike FROM trips) t => bike struct<gears:int>
		SELECT bike.zone FROM trips, zones bike => zone string
		SELECT * FROM docks JOIN zones USING (zone) => zone string; dock int; name string; open boolean; rate double; extra map<string,int>
		SELECT d.* FROM zones NATURAL JOIN docks d => zone string; dock int; name string; open boolean
		SELECT * FROM zones z ANTI JOIN docks d ON z.zone = d.zone => zone string; rate double; extra map<string,int>
		SELECT 'x' AS dock, dock AS column_wins, 1L AS a, a AS alias FROM docks => dock string; column_wins int; a bigint; alias bigint
		SELECT dock FROM (SELECT dock, dock FROM docks) => dock int
		SELECT 1 + t.DOCK AS a, bike.gears FROM trips t GROUP BY dock + 1, bike => a int; gears int
		SELECT cast(dock AS int) AS a, dock FROM trips GROUP BY dock => a int; dock int
		SELECT count(*) AS n, z FROM (SELECT dock, zone AS z FROM docks GROUP BY dock, zone) GROUP BY z => n bigint; z string
		SELECT 1 AS one, round(max(fare), 1) AS top FROM trips GROUP BY one => one int; top decimal(9,1)
		SELECT upper(rider) AS r, max(id) AS id FROM trips GROUP BY ALL HAVING id > 1 ORDER BY min(fare), r => r string; id bigint
		SELECT DISTINCT dock + 1 AS d, t.rider FROM trips t ORDER BY t.rider, -d => d int; rider string
		SELECT current_date FROM quirks => current_date int
		SELECT bike FROM trips UNION SELECT struct(name, dock) FROM docks => bike struct<model:string,gears:int>
		SELECT dock FROM docks UNION SELECT fare FROM trips => dock decimal(12,2)
		SELECT * FROM VALUES (1, NULL), (2L, 'a') => col1 bigint; col2 string
		SELECT posexplode(extra) AS (p, k, v) FROM zones => p int; k string; v int
		SELECT * FROM range(3), LATERAL inline(array(named_struct('a', id))) => id bigint; a bigint
		WITH trips AS (SELECT rider FROM trips) SELECT * FROM trips => rider string
		SELECT twice(1L) AS a, city.bikes.plus('1', dock) AS b FROM docks => a int; b int`, header)
}

func TestErrorsSayWhatAndWhere(t *testing.T) {
	// ^ marks the place.
	for line := range strings.Lines(strings.TrimSpace(`
		SELECT ^nope FROM zones => there is no column 'nope'; the columns are 'zone', 'rate', 'extra'
		SELECT ^trips.id FROM trips t => there is no column 'trips'.'id'
		SELECT ^dock FROM trips t, docks d => 'dock' is ambiguous: it could be 't'.'dock' or 'd'.'dock'
		SELECT 1 a, 2 a, ^a => is ambiguous
		SELECT 1 FROM trips t, (SELECT ^t.id) => there is no column
		SELECT ^name FROM trips SEMI JOIN docks USING (dock) => there is no column
		SELECT ^rider, count(*) FROM trips => needs a GROUP BY
		SELECT ^* FROM docks GROUP BY dock => 'name' must be in GROUP BY
		SELECT length(^rider) AS dock FROM trips GROUP BY dock => 'rider' must be in GROUP BY
		SELECT (SELECT ^t.id) FROM trips t GROUP BY dock => must be in GROUP BY
		SELECT dock FROM trips GROUP BY dock ORDER BY ^id => must be in GROUP BY
		SELECT ^count(*) FROM trips GROUP BY 1 => not allowed in GROUP BY
		SELECT id FROM trips GROUP BY ^2 => not a position
		SELECT id FROM trips ORDER BY ^0 => not a position
		SELECT 1 FROM trips WHERE ^sum(id) > 0 => not allowed in WHERE
		SELECT sum(^max(id)) FROM trips => not allowed in another aggregate
		SELECT 1 FROM trips WHERE ^rank() OVER (ORDER BY id) = 1 => not allowed in WHERE
		SELECT (SELECT ^max(t.id) FROM docks) FROM trips t => only columns of an outer query
		SELECT DISTINCT dock FROM trips ORDER BY ^id => there is no column
		SELECT 1 FROM zones GROUP BY ^extra => cannot compare values of type map
		SELECT ^grouping(dock) FROM trips GROUP BY dock => needs GROUPING SETS
		SELECT 1 ^UNION SELECT 1, 2 => has 1 column on its left and 2 on its right
		SELECT true ^UNION SELECT 1 => mixes boolean and int
		SELECT (^SELECT 1, 2) => must have one column
		SELECT 1 FROM trips ^JOIN zones USING (zone) => left side of the join has no column
		SELECT * EXCEPT (^nope) FROM zones => there is no column
		SELECT * EXCEPT (bike, ^bike.gears) FROM trips => twice
		SELECT ^z.* FROM zones => no table or struct
		SELECT 1 + ^explode(tags) FROM trips => must be a whole item
		SELECT transform(tags, x -> ^max(x)) FROM trips => cannot take a lambda
		SELECT transform(tags, x -> (^SELECT x)) FROM trips => cannot have a subquery
		SELECT 1 LIMIT ^-1 => LIMIT must be from 0
		SELECT * FROM range(1, 2, ^0) => cannot be 0
		SELECT * FROM ^read_csv('x') => no table function
		WITH RECURSIVE r AS (SELECT 1 n UNION SELECT n FROM ^r) SELECT 1 => only on the right of a UNION ALL
		WITH RECURSIVE r AS (SELECT 1 n UNION ALL ^SELECT max(n) FROM r) SELECT 1 => must read 'r' once
		SELECT ^peek() FROM trips => in the function city.bikes.peek: unknown column rider
		SELECT ^again(1) => unknown function again
		SELECT ^twice(1, 2) => takes 1 argument
		SELECT ^twice(rand()) => cannot be random`)) {
		marked, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		_, err := build(t, strings.Replace(marked, "^", "", 1), nil)
		placed, ok := errors.AsType[*syntax.Error](err)
		if !ok || placed.Column != strings.Index(marked, "^")+1 || !strings.Contains(strings.ReplaceAll(placed.Message, "`", "'"), want) {
			t.Errorf("%s\n got %v\nwant %s", marked, err, want)
		}
	}
}

func TestErrorsOfLookupsKeepTheirCause(t *testing.T) {
	for text, offset := range map[string]int{"SELECT 1 + (SELECT 1 FROM nowhere)": 26, "SELECT abs(nowhere.f())": 11} {
		_, err := build(t, text, nil)
		if placed, ok := errors.AsType[*plan.Error](err); !ok || placed.Offset != offset || !errors.Is(err, errMissing) {
			t.Errorf("%s: got %#v, want the lookup's error at %d", text, err, offset)
		}
	}
}

func TestValuesAreStoredAsInsertStoresThem(t *testing.T) {
	types := []arrow.DataType{arrow.FixedWidthTypes.Date32, stringType}
	for text, fails := range map[string]bool{
		"VALUES ('2031-01-01', 1), (NULL, true)":                    false,
		"SELECT '2031-01-01', id FROM trips":                        false,
		"SELECT * FROM (SELECT '2031-01-01', 1 UNION SELECT '', 2)": false,
		"SELECT rider, id FROM trips":                               false,
		"SELECT id, id FROM trips":                                  true,
		"SELECT day FROM trips":                                     true,
	} {
		p, err := build(t, text, &plan.Options{Types: types})
		if fails != (err != nil) {
			t.Errorf("%s: %v", text, err)
		} else if !fails && (!arrow.TypeEqual(p.Schema.Field(0).Type, types[0]) || !arrow.TypeEqual(p.Schema.Field(1).Type, types[1])) {
			t.Errorf("%s gives %v", text, header(p))
		}
	}
}

// chain repeats a format, whose first two operands are the step's number and the one before.
func chain(format string, steps int) (text string) {
	for i := range steps {
		text += fmt.Sprintf(format, i+1, i)
	}
	return text
}

func TestTheSQLGrowsAsTheQueryDoes(t *testing.T) {
	for _, text := range []string{
		"SELECT dock AS a0" + chain(", a%[2]d + a%[2]d AS a%[1]d", 60) + " FROM docks",
		"WITH c0 AS (SELECT dock FROM docks)" + chain(", c%[1]d AS (SELECT dock FROM c%[2]d UNION ALL SELECT dock FROM c%[2]d)", 60) + " SELECT * FROM c60",
		"SELECT 0" + chain(" UNION ALL SELECT %[1]d + %[2]d", 400),
	} {
		if p, err := build(t, text, nil); err != nil {
			t.Errorf("%.80s: %v", text, err)
		} else if len(p.SQL) > 10*len(text) {
			t.Errorf("%.80s: %d bytes became %d", text, len(text), len(p.SQL))
		}
	}
}

func TestExplosiveQueriesAreRefused(t *testing.T) {
	for _, text := range []string{
		strings.Repeat("SELECT *, * FROM (", 60) + "SELECT 1" + strings.Repeat(")", 60),
		"WITH c0 AS (SELECT 1)" + chain(", c%[1]d AS (SELECT * FROM c%[2]d, c%[2]d)", 60) + " SELECT 1",
		"SELECT 0 AS a0" + chain(", a%[2]d + 1 AS a%[1]d", 500),
		"SELECT 1 FROM docks" + strings.Repeat(", docks", 257),
		"SELECT 1 FROM docks" + strings.Repeat(" JOIN (SELECT 1 FROM docks"+strings.Repeat(", docks", 20)+") ON true", 20),
		"SELECT 1 FROM docks d WHERE true" + strings.Repeat(" AND EXISTS (SELECT 1 FROM docks WHERE dock = d.dock)", 257),
		"SELECT 1" + strings.Repeat(" UNION ALL SELECT 1 FROM docks"+strings.Repeat(", docks", 200), 3),
		"WITH c0 AS (SELECT 1)" + chain(", c%[1]d AS (SELECT 1 FROM docks"+strings.Repeat(", docks", 20)+" WHERE %[2]d >= 0)", 20) + " SELECT 1 FROM c0" + chain(", c%[1]d t%[2]d", 20),
	} {
		_, err := build(t, text, nil)
		if _, ok := errors.AsType[*syntax.Error](err); !ok {
			t.Errorf("%.80s: got %v", text, err)
		}
	}
}

func TestJoinsThatArePlannedApartAreNotTooMany(t *testing.T) {
	for _, text := range []string{
		"SELECT 1 FROM docks" + strings.Repeat(", docks", 256),
		"SELECT 1 FROM docks t0" + chain(" JOIN docks t%[1]d ON t%[1]d.dock = t%[2]d.dock", 450),
		"SELECT 1" + strings.Repeat(" UNION ALL SELECT (SELECT 1) FROM docks, docks, docks", 400),
	} {
		if _, err := build(t, text, nil); err != nil {
			t.Errorf("%.80s: %v", text, err)
		}
	}
}

func FuzzBuild(f *testing.F) {
	f.Add("WITH t AS (SELECT *, rank() OVER (ORDER BY id) r FROM trips) SELECT dock, sum(r) s FROM t JOIN docks USING (dock) WHERE day > '2031-01-01' GROUP BY CUBE (1) HAVING s > twice(1) ORDER BY 2 LIMIT 3")
	f.Add("SELECT DISTINCT explode(tags), bike.* FROM trips WHERE id IN (SELECT 1 UNION VALUES (2)) AND NOT rider LIKE 'a' ORDER BY ALL")
	f.Fuzz(func(t *testing.T, text string) {
		q, err := syntax.ParseQuery(text)
		if err != nil {
			return
		}
		_, err = plan.Build(t.Context(), text, q, environment(t), nil)
		if _, placed := errors.AsType[*syntax.Error](err); err != nil && !placed && !errors.Is(err, errMissing) {
			t.Errorf("the error has no place: %v", err)
		}
	})
}

package plan_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/levee/levee/query/internal/plan"
)

func upstreams(p *plan.Plan) (columns []string) {
	for _, sources := range p.Sources {
		var names []string
		for _, source := range sources {
			if source.Function == nil {
				names = append(names, source.Relation.Name[2]+"."+source.Column)
			}
		}
		slices.Sort(names)
		columns = append(columns, "["+strings.Join(slices.Compact(names), " ")+"]")
	}
	return columns
}

func TestLineageFollowsExpressionsAndNotKeys(t *testing.T) {
	check(t, `
		SELECT ID, 1, current_timestamp(), bike.gears FROM trips WHERE dock > 0 ORDER BY fare => [trips.id]; []; []; [trips.bike]
		SELECT * FROM (SELECT * FROM zones) => [zones.zone]; [zones.rate]; [zones.extra]
		SELECT CASE WHEN open THEN fare ELSE 0 END FROM trips t JOIN docks d ON t.dock = d.dock => [docks.open trips.fare]
		SELECT CASE WHEN is_member('all') THEN rider ELSE '***' END FROM trips => [trips.rider]
		SELECT date(began) AS d, sum(fare), count(*) FROM trips GROUP BY d, dock HAVING max(id) > 0 => [trips.began]; [trips.fare]; []
		SELECT sum(fare) FILTER (WHERE dock = 1) FROM trips GROUP BY CUBE (rider) => [trips.dock trips.fare]
		SELECT lag(fare) OVER (PARTITION BY rider ORDER BY id) FROM trips => [trips.fare trips.id trips.rider]
		SELECT dock + 1 AS a, a * id FROM trips => [trips.dock]; [trips.dock trips.id]
		WITH a (x) AS (SELECT rider FROM trips), b AS (SELECT x || name AS y FROM a, docks) SELECT y FROM b => [docks.name trips.rider]
		WITH RECURSIVE r (n) AS (SELECT dock FROM docks UNION ALL SELECT n + bike.gears FROM r, trips) SELECT n FROM r => [docks.dock trips.bike]
		SELECT rider FROM trips UNION SELECT name FROM docks UNION SELECT zone FROM zones => [docks.name trips.rider zones.zone]
		SELECT rider FROM trips EXCEPT SELECT name FROM docks => [trips.rider]
		SELECT dock FROM trips JOIN docks USING (dock) => [trips.dock]
		SELECT dock FROM trips FULL JOIN docks USING (dock) => [docks.dock trips.dock]
		SELECT (SELECT max(fare) FROM trips WHERE dock = d.dock), name IN (SELECT zone FROM zones) FROM docks d => [trips.fare]; [docks.name zones.zone]
		SELECT explode(extra) FROM zones => [zones.extra]; [zones.extra]
		SELECT transform(tags, rider -> rider || id) FROM trips => [trips.id trips.tags]
		SELECT twice(dock), plus(1, bike.gears) FROM trips => [trips.dock]; [trips.bike]
		SELECT name FROM table_changes('docks', 1) => [docks.name]`, upstreams)
}

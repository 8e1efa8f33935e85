package plan_test

import (
	"fmt"
	"testing"

	"github.com/levee/levee/query/internal/plan"
)

func TestAScanLearnsThatOnlyLeadersAreWanted(t *testing.T) {
	const rank = "row_number() OVER (PARTITION BY dock, rider ORDER BY began DESC, id)"
	check(t, `
		SELECT * FROM trips QUALIFY `+rank+` = 1 => &{[1 2] 4 true false}
		SELECT id FROM (SELECT id, `+rank+` AS n FROM trips) WHERE n <= 1 AND id > 5 => &{[1 2] 4 true false}
		WITH r AS (SELECT id, rank() OVER (PARTITION BY day ORDER BY id) AS n FROM trips) SELECT id FROM r WHERE n < 2 => &{[5] 0 false true}
		SELECT * FROM trips QUALIFY `+rank+` <= 2 => <nil>
		SELECT * FROM trips QUALIFY `+rank+` = 1 OR id = 5 => <nil>
		SELECT * FROM trips QUALIFY NOT `+rank+` = 1 => <nil>
		SELECT * FROM trips WHERE id % dock = 0 QUALIFY `+rank+` = 1 => <nil>
		SELECT * FROM (SELECT * FROM trips LIMIT 9) QUALIFY `+rank+` = 1 => <nil>
		SELECT count(*) OVER (PARTITION BY dock) FROM trips QUALIFY `+rank+` = 1 => <nil>
		SELECT n FROM (SELECT count(*) OVER () AS n, * FROM trips) QUALIFY `+rank+` = 1 => <nil>
		WITH r AS (SELECT `+rank+` AS n FROM trips) SELECT n FROM r WHERE n = 1 UNION ALL SELECT n FROM r => <nil>
		SELECT * FROM trips QUALIFY rank() OVER (PARTITION BY dock, id % 2 ORDER BY id) = 1 => <nil>
		SELECT * FROM trips QUALIFY rank() OVER (PARTITION BY dock ORDER BY rider) = 1 => <nil>
	`, func(p *plan.Plan) []string { return []string{fmt.Sprint(p.Inputs[0].Leaders)} })
}

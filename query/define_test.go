//go:build cgo

package query_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/query"
)

func TestRacingReplacementsOfANewNameAllSucceed(t *testing.T) {
	s := localSite(t)
	for _, statement := range []string{
		"CREATE OR REPLACE TABLE filled AS SELECT id AS c%d FROM range(10)",
		"CREATE OR REPLACE TABLE empty (c%d INT)",
		"CREATE OR REPLACE TABLE delta.`" + s.url + "/a` (c%d INT)",
		"CREATE OR REPLACE TABLE located LOCATION '" + s.url + "/b' AS SELECT 1 AS c%d",
		"CREATE OR REPLACE TABLE placed (c%d INT) LOCATION '" + s.url + "/c'",
		"CREATE OR REPLACE VIEW v AS SELECT 1 AS c%d",
		"CREATE OR REPLACE FUNCTION f() RETURN %d",
	} {
		var racers sync.WaitGroup
		for i := range 5 {
			racers.Go(func() {
				for _, err := range query.New(s.lake.As(catalog.Admin), nil).Script(t.Context(), fmt.Sprintf(statement, i)) {
					if err != nil {
						t.Errorf("%s: %v", statement, err)
					}
				}
			})
		}
		racers.Wait()
	}
}

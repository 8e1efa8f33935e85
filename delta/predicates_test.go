package delta

import (
	"maps"
	"testing"

	"github.com/levee/levee/delta/internal/action"
)

func TestHistoryShowsNoPredicateThatMayHoldABody(t *testing.T) {
	cast := map[string]string{"predicate": `["CAST(a AS int) = 1"]`, "matchedPredicates": `[{"predicate":"CAST(b AS int) = 1"}]`, "mode": "Overwrite"}
	plain := map[string]string{"predicate": `["a = 1"]`}
	for name, c := range map[string]struct {
		engine       string
		stored, want map[string]string
	}{
		"as written":           {engineName, storedParameters(cast), cast},
		"perhaps written out":  {engineName, cast, map[string]string{"mode": "Overwrite"}},
		"without any function": {engineName, plain, plain},
		"another engine's":     {"Apache-Spark", cast, cast},
	} {
		if got := shownParameters(&action.CommitInfo{EngineInfo: c.engine, OperationParameters: c.stored}); !maps.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

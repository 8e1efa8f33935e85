package delta

import (
	"maps"
	"strings"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/internal/table/seam"
)

// The history has each predicate as its author wrote it: with the calls of SQL
// functions, and never their bodies, which its readers may have no right to see.

const engineName = "Levee"

// predicateParameter records the text alone. An argument may be just the
// personal datum that the operation is there to erase.
func predicateParameter(where seam.Expression) map[string]string {
	return map[string]string{"predicate": jsonText([]string{where.String()})}
}

// Logs hold commits by Levee with each function's body written out, inside a CAST. So a
// predicate that has a CAST is shown only if its commit has this parameter.
const asWrittenParameter = "predicatesAsWritten"

func mayHoldBody(name, value string) bool {
	return (name == "predicate" || strings.HasSuffix(name, "Predicates")) && strings.Contains(value, "CAST(")
}

func storedParameters(given map[string]string) map[string]string {
	stored := maps.Clone(given)
	for name, value := range given {
		if mayHoldBody(name, value) {
			stored[asWrittenParameter] = "true"
		}
	}
	return stored
}

func shownParameters(info *action.CommitInfo) map[string]string {
	shown := maps.Clone(info.OperationParameters)
	if _, asWritten := shown[asWrittenParameter]; info.EngineInfo == engineName && !asWritten {
		maps.DeleteFunc(shown, mayHoldBody)
	}
	delete(shown, asWrittenParameter)
	return shown
}

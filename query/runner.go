package query

import "github.com/levee/levee/query/internal/stmt"

func newRunner(*stmt.State, int64) stmt.Queries { return nil }

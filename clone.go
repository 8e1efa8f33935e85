package levee

import (
	"context"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/session"
)

// A CloneSpec is what [Session.CloneTable] makes.
type CloneSpec = session.CloneSpec

// CloneTable is [delta.Clone] for names and paths. It takes SELECT on the source, and what
// [Session.DefineTable] or [Session.ReplaceTable] does. Lineage records it.
//
// A clone with a name has the source's row filter, masks, tags and tag policies from its first
// moment, and none of its grants. Its owner could drop those, so only a principal who is exempt or manages
// a protected table may clone it, and the result has counts only for the former.
//
// The readers of a shallow clone need no right on the source. It is closed to those for whom
// the source later gets a filter or a mask, until it is cloned again.
func (s *Session) CloneTable(ctx context.Context, table, source string, spec CloneSpec) (*delta.CloneResult, error) {
	return s.impl().CloneTable(ctx, table, source, spec)
}

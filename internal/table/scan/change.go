package scan

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
)

// A ChangePolicy is a row filter and masks at work in one change of a table's rows. It is safe for
// concurrent use, and its errors may be shown.
type ChangePolicy interface {
	// FiltersRows and Split are those of a Policy.
	FiltersRows() bool
	Split(predicate *expr.Expr) (stored, late *expr.Expr)
	// HidesColumn reports whether the caller may get a column other than as it is stored.
	HidesColumn(column int) bool

	// Needs, Passing and Mask are a Policy's Remainder, for rows that have passed what Split calls
	// stored. Passing lists those that the caller may see, which is all unless HasRemainder.
	// Mask gives columns of those as the caller sees them.
	HasRemainder() bool
	Needs(shown []int) []int
	Passing(ctx context.Context, stored []arrow.Array, rows int) ([]int32, error)
	Mask(ctx context.Context, stored []arrow.Array, rows int, shown []int) ([]arrow.Array, error)

	// CheckUpdate says why the filter or a mask would tell of the secret columns if others changed, or gives nil.
	CheckUpdate(changed, secret []int) error
	// Refuse gives the error for a change that the policy rules out for some cause.
	Refuse(ctx context.Context, cause error) error
	// Echoes gives what watches the change for masked values that are written back.
	Echoes() Echoes
}

// Echoes tell when a change stores, in a masked column, what its caller is shown there.
// Stored rows are visible ones, with all that Needs lists for the columns in question.
type Echoes interface {
	// Updated takes stored rows, and new values for them by column.
	Updated(ctx context.Context, stored []arrow.Array, rows int, values map[int]arrow.Array) error
	// Replaced takes stored rows that an overwrite removes, in order, for as long as it asks for more.
	Replaced(ctx context.Context, stored []arrow.Array, rows int) (more bool, err error)
	// Inserted takes the rows that the overwrite then adds.
	Inserted(columns []arrow.Array)
	// Verdict says why the change must not commit, or gives nil.
	Verdict() error
}

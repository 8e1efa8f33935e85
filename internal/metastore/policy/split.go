package policy

import (
	"slices"

	"github.com/levee/levee/internal/sql/expr"
)

// Split says how much of a reader's predicate, which may be nil, can be tested on stored rows.
// The visible rows that match it are those that pass stored, then [Enforcer.Remainder], and
// then late. So what does not pass stored need not be read. Either may be nil.
//
// stored has the conjuncts of the filter and of the predicate that cannot fail. The predicate's
// must use no hidden column, and wait if the filter can fail: to pass over the row on which
// it does would tell what that row holds.
func (e *Enforcer) Split(predicate *expr.Expr) (stored, late *expr.Expr) {
	if e.fallible != nil {
		return e.safe, predicate
	}
	stored, late = predicate.Sift(func(column int) bool { return !e.hidden[column] })
	return expr.All(stored, e.safe), late
}

// Remainder is the Enforcer for rows that have passed what Split calls stored.
func (e *Enforcer) Remainder() *Enforcer {
	rest := *e
	rest.filter = e.fallible
	return &rest
}

// CanFail reports whether a row may end a scan of some columns.
func (e *Enforcer) CanFail(shown []int) bool {
	return e.fallible != nil || slices.ContainsFunc(e.withSources(shown), func(column int) bool {
		return e.masks[column] != nil && !e.masks[column].body.Infallible()
	})
}

func (e *Enforcer) setFilter(filter *boundCall) {
	if filter.body.IsTrue() {
		return
	}
	safe, rest := filter.body.Sift(func(int) bool { return true })
	if e.filter = filter; safe != nil {
		e.safe = safe.AsFilter()
	}
	if rest != nil {
		e.fallible = &boundCall{what: filter.what, body: rest}
	}
}

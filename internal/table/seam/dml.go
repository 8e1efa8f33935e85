package seam

import (
	"fmt"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
)

// An Assignment gives a column a value.
type Assignment struct {
	// Column is a name or a dotted path, as in a delta.Assignment.
	Column string
	// Value is nil for DEFAULT.
	Value Expression
}

// WrittenBack is the cause of refusing a column a value that is made from a masked one of its table.
func WrittenBack(column, masked string) error {
	return fmt.Errorf("making %q from the masked column %q, as that would lose or falsify what is hidden; leave it out, or give it another value", column, masked)
}

// A MixError is the cause of refusing an update for a rule or a policy that takes a column which
// it changes, and a masked one that it does not set. A generated column may be both.
type MixError struct{ Rule, Changed, Secret string }

func (e *MixError) Error() string {
	const instead = "or leave it to a principal from whom nothing is hidden"
	if e.Changed == e.Secret {
		return fmt.Sprintf("changing what %q is generated from without its masked sources, as %s takes it and could give them away; set them all, %s", e.Changed, e.Rule, instead)
	}
	return fmt.Sprintf("changing %q without the masked column %q, as %s takes both and could give it away; set both, %s", e.Changed, e.Secret, e.Rule, instead)
}

// A MergeClause is one WHEN of a merge. Its expressions are bound to two inputs, the
// target and the source, of which its case may hide one.
type MergeClause struct {
	When       MergeCase
	Conditions []Expression
	Action     MergeAction
	Set        []Assignment
	All        bool // every column is set from the source's of that name
	// Optional are the columns that All passes over if the source lacks them.
	Optional []string
}

// A MergeCase says which rows a clause is for.
type MergeCase int

// The cases, and their number.
const (
	Matched MergeCase = iota
	NotMatched
	NotMatchedBySource
	MergeCases
)

func (c MergeCase) String() string {
	return [...]string{"WHEN MATCHED", "WHEN NOT MATCHED", "WHEN NOT MATCHED BY SOURCE"}[c]
}

// Inputs gives what the expressions of the case see.
func (c MergeCase) Inputs(target, source expr.Input) []expr.Input {
	target.Hidden, source.Hidden = c == NotMatched, c == NotMatchedBySource
	return []expr.Input{target, source}
}

// A MergeAction says what a clause does, in the words of a table's history.
type MergeAction string

// The actions.
const (
	Update MergeAction = "update"
	Delete MergeAction = "delete"
	Insert MergeAction = "insert"
)

// A SelectList is that of a load, with the Binder of the text that it was parsed from.
type SelectList struct {
	Items  []*syntax.SelectItem
	Binder *expr.Binder
}

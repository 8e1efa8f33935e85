package delta

import (
	"slices"

	"github.com/levee/levee/internal/table/seam"
)

// A MergeClause says what [Table.Merge] does with some of the rows. Make one
// from [WhenMatched], [WhenNotMatched] or [WhenNotMatchedBySource].
type MergeClause struct{ spec seam.MergeClause }

func (c MergeClause) and(condition string) MergeClause {
	c.spec.Conditions = append(slices.Clip(c.spec.Conditions), seam.Text{SQL: condition})
	return c
}

func (c MergeClause) then(action seam.MergeAction, set []Assignment, all bool) MergeClause {
	c.spec.Action, c.spec.Set, c.spec.All = action, assignments(set), all
	return c
}

// Set is the Assignment of a value, in Spark SQL, to a column.
func Set(column, value string) Assignment { return Assignment{Column: column, Value: value} }

// Matched is the start of a clause. Its expressions see the target and the source.
type Matched struct{ clause MergeClause }

// WhenMatched starts a clause for target rows that a source row matches.
func WhenMatched() Matched { return Matched{} }

// And limits the clause to the rows for which a predicate is true.
func (m Matched) And(condition string) Matched { return Matched{m.clause.and(condition)} }

// Update sets some columns of the target row.
func (m Matched) Update(set ...Assignment) MergeClause { return m.clause.then(seam.Update, set, false) }

// UpdateAll sets each column from the source's of the same name. The source may
// have more columns, and may lack generated and identity ones.
func (m Matched) UpdateAll() MergeClause { return m.clause.then(seam.Update, nil, true) }

// Delete removes the target row.
func (m Matched) Delete() MergeClause { return m.clause.then(seam.Delete, nil, false) }

// NotMatched is the start of a clause. Its expressions see the source alone.
type NotMatched struct{ clause MergeClause }

// WhenNotMatched starts a clause for source rows that match no target row.
func WhenNotMatched() NotMatched { return NotMatched{} }

// And limits the clause to the rows for which a predicate is true.
func (m NotMatched) And(condition string) NotMatched { return NotMatched{m.clause.and(condition)} }

// Insert adds a row. Columns that it does not set get their default, or null.
func (m NotMatched) Insert(set ...Assignment) MergeClause { return m.then(set, false) }

// InsertAll adds a row with each column from the source's of the same name. The
// source may have more columns, and may lack those that the table fills itself.
func (m NotMatched) InsertAll() MergeClause { return m.then(nil, true) }

func (m NotMatched) then(set []Assignment, all bool) MergeClause {
	m.clause.spec.When = seam.NotMatched
	return m.clause.then(seam.Insert, set, all)
}

// NotMatchedBySource is the start of a clause. Its expressions see the target alone.
type NotMatchedBySource struct{ clause MergeClause }

// WhenNotMatchedBySource starts a clause for target rows that no source row matches.
func WhenNotMatchedBySource() NotMatchedBySource { return NotMatchedBySource{} }

// And limits the clause to the rows for which a predicate is true.
func (m NotMatchedBySource) And(condition string) NotMatchedBySource {
	return NotMatchedBySource{m.clause.and(condition)}
}

// Update sets some columns of the target row.
func (m NotMatchedBySource) Update(set ...Assignment) MergeClause { return m.then(seam.Update, set) }

// Delete removes the target row.
func (m NotMatchedBySource) Delete() MergeClause { return m.then(seam.Delete, nil) }

func (m NotMatchedBySource) then(action seam.MergeAction, set []Assignment) MergeClause {
	m.clause.spec.When = seam.NotMatchedBySource
	return m.clause.then(action, set, false)
}

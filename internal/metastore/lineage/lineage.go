// Package lineage describes where one run's rows came from and went, for the
// metastore to keep and for OpenLineage.
package lineage

import (
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/types"
)

// An Event is a finished read, a committed write, or the definition of a view.
type Event struct {
	Run
	Time time.Time
	// Target is nil for a read.
	Target *Dataset
	// Sources may have a table more than once, as its versions differ in columns.
	Sources []*Dataset
	Columns []Derivation
}

// A Run is one query, or one run of a job.
type Run struct {
	ID, Principal  string
	Job, Statement string
}

// A Derivation says that a source's column went into one of the target. To is
// empty for a read.
type Derivation struct {
	Source   *Dataset
	From, To string
}

// A Dataset is a table or a view as a run saw it, or a path.
type Dataset struct {
	// ID is empty for a path, whose Name is its URL.
	ID, Name string
	Columns  []Column
	// Log is set for a Delta table.
	Log *Log
	// SQL is that of a view, and Reads are what was opened for it.
	SQL   string
	Reads []*Dataset
}

// A Log is the state of a Delta table that a Dataset's columns come from.
type Log struct {
	// ID is that in the log's metadata, or empty if it is not known.
	ID      string
	Version int64
}

// A Column has a Key that stays the same through a rename.
type Column struct{ Key, Name string }

// Named is a column that only its name identifies.
func Named(name string) Column { return Column{strings.ToLower(name), name} }

// ColumnsOf takes the schema of a snapshot, or any other.
func ColumnsOf(columns *arrow.Schema) []Column {
	all := make([]Column, columns.NumFields())
	for i, stored := range types.StoredNames(columns) {
		all[i] = Column{strings.ToLower(stored), columns.Field(i).Name}
	}
	return all
}

// Same reports whether two datasets are one table, view or path.
func (d *Dataset) Same(other *Dataset) bool {
	return d.ID == other.ID && (d.ID != "" || d.Name == other.Name)
}

// Add makes a dataset a source, unless it is one.
func (e *Event) Add(source *Dataset) {
	if !slices.Contains(e.Sources, source) {
		e.Sources = append(e.Sources, source)
	}
}

// Has reports whether the dataset has a column, ignoring case.
func (d *Dataset) Has(column string) bool {
	return slices.ContainsFunc(d.Columns, func(c Column) bool { return strings.EqualFold(c.Name, column) })
}

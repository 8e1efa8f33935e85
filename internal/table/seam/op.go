package seam

import (
	"iter"
	"strings"

	"github.com/levee/levee/credentials"
)

// An Op is what an operation on a table declares to the table's guard, before it
// gets at any file.
type Op struct {
	// Verb goes before the table's name in an error, as in "delete from".
	Verb string
	// Name is what a refusal calls the operation, as in "DELETE".
	Name string
	Does Effect
	// Reading is what the audit log calls an operation that only reads, if not READ.
	Reading string
	// Properties are the keys that SetsProperties sets or removes.
	Properties []string
}

// An Effect is what an operation shows of a table, or does to it. A guard refuses
// those that it does not know.
type Effect int

// The effects up to ReadsFiles only read.
const (
	_ Effect = iota
	// ReadsDefinition shows the latest version's columns, layout and properties.
	ReadsDefinition
	// ReadsRows shows the rows that are left by the policy that the guard gives.
	ReadsRows
	// ReadsHistory shows when each commit was made, by whom and with what operation.
	ReadsHistory
	// ReadsPast is ReadsDefinition and ReadsRows for earlier versions.
	ReadsPast
	// ReadsFiles shows the names or statistics of files.
	ReadsFiles

	// AddsRows reads no stored row, and changes no column.
	AddsRows
	// AddsColumns adds top-level columns, and leaves the others as they are.
	AddsColumns
	// Comments changes a comment, of the table or of a column.
	Comments
	// SetsProperties changes those of Op.Properties.
	SetsProperties
	// Compacts moves all rows between files, in the table's own layout, and shows no count.
	Compacts
	// Sweeps deletes files that no version needs, and shows none.
	Sweeps
	// ChangesVisibleRows updates, removes and counts the rows that are left by the policy that the guard gives.
	ChangesVisibleRows
	// ChangesRows updates, removes, counts or picks any stored rows.
	ChangesRows
	// Redefines changes the definition in any other way.
	Redefines
	// WritesFiles works on the files as they are, or lets the caller do so.
	WritesFiles
	// Erases removes and counts stored rows whatever the policies, and gives up the history.
	// Its errors quote no value.
	Erases
)

// The operations of the commits by which an erasure takes rows out, and gives up the versions before.
const (
	ErasureRewrite = "ERASE"
	ErasureCut     = "ERASE CUT"
)

// Action is what the operation asks of the authorizer.
func (op Op) Action() credentials.Action {
	if ReadsDefinition <= op.Does && op.Does <= ReadsFiles {
		return credentials.Read
	}
	return credentials.Write
}

// Operation is what the audit log calls a write: the first word of its verb.
func (op Op) Operation() string {
	word, _, _ := strings.Cut(op.Verb, " ")
	return strings.ToUpper(word)
}

// Harmless marks an error that tells of no hidden row or value, so a guard may show it.
type Harmless struct{ Err error }

func (h Harmless) Error() string { return h.Err.Error() }

func (h Harmless) Unwrap() error { return h.Err }

// OnFirst shows the first of some structs to see, whose error takes its place.
func OnFirst[T any](rows iter.Seq2[T, error], see func(row any) error) iter.Seq2[T, error] {
	if see == nil {
		return rows
	}
	return func(yield func(T, error) bool) {
		first := true
		rows(func(row T, err error) bool {
			if first && err == nil {
				err = see(row)
			}
			first = false
			return yield(row, err)
		})
	}
}

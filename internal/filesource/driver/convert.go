package driver

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/format/logical"
)

// MatchColumns finds each stored column among the wanted ones. It returns the
// schema of the file's batches, and the place in it of each stored column.
func MatchColumns(f File, stored, wanted *arrow.Schema) (*arrow.Schema, []int, error) {
	places := make(map[string]int, wanted.NumFields())
	for i, column := range wanted.Fields() {
		places[strings.ToLower(column.Name)] = i
	}
	targets := make([]int, stored.NumFields())
	for i, column := range stored.Fields() {
		var known bool
		if targets[i], known = places[strings.ToLower(column.Name)]; !known {
			return nil, nil, f.Invalid(fmt.Sprintf(
				"the column %q is not in the table; to add it, set mergeSchema, or give a SELECT list that leaves it out", column.Name))
		}
	}
	wanted, targets = LeaveDefaults(wanted, targets)
	return wanted, targets, nil
}

// EmitAs converts a batch of f's own types to the wanted ones, where that loses nothing.
func EmitAs(f File, batch arrow.RecordBatch, wanted *arrow.Schema, bytesRead int64, emit Emit) error {
	batch, err := logical.Fit(batch, wanted, f.units)
	if err != nil {
		return Mismatch(f, err)
	}
	if batch, err = arrays.Conform(batch, wanted); err != nil {
		return f.Invalid(err.Error())
	}
	return emit(batch, bytesRead)
}

// Mismatch reports values of f that their column cannot hold, and what to do about it.
func Mismatch(f File, cause error) error {
	return f.Invalid(cause.Error() + "; state a type that holds its values, or convert or omit it in a SELECT list (CAST). " +
		"With mergeSchema, a new table or a void column takes the widest type of all files")
}

// ReadError says what an error of f's reader blames: its bytes if it is damage,
// what it holds if it is one of the refusals, and otherwise storage.
func ReadError(f File, err, damage error, refusals ...error) error {
	switch {
	case errors.Is(err, damage):
		return Corrupt(f.Location, f.Invalid(err.Error()))
	case slices.ContainsFunc(refusals, func(kind error) bool { return errors.Is(err, kind) }):
		return f.Invalid(err.Error())
	}
	return f.Failed(err)
}

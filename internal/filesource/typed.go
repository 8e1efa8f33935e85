package filesource

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/format/logical"
)

// statedTypes is the part of a format whose files need no inference.
type statedTypes struct{}

func (statedTypes) check() error { return nil }

func (statedTypes) widen(_ context.Context, _ []file, columns *arrow.Schema) (*arrow.Schema, error) {
	return columns, nil
}

// matchColumns finds each stored column among the wanted ones. It returns the
// schema of the file's batches, and the place in it of each stored column.
func matchColumns(f file, stored, wanted *arrow.Schema) (*arrow.Schema, []int, error) {
	places := make(map[string]int, wanted.NumFields())
	for i, column := range wanted.Fields() {
		places[strings.ToLower(column.Name)] = i
	}
	targets := make([]int, stored.NumFields())
	for i, column := range stored.Fields() {
		var known bool
		if targets[i], known = places[strings.ToLower(column.Name)]; !known {
			return nil, nil, &contentError{file: f.Location, reason: fmt.Sprintf(
				"the column %q is not in the table; to add it, set mergeSchema, or give a SELECT list that leaves it out", column.Name)}
		}
	}
	wanted, targets = leaveUnfilled(wanted, targets)
	return wanted, targets, nil
}

// emitAs converts a batch of f's own types to the wanted ones, where that loses nothing.
func emitAs(f file, batch arrow.RecordBatch, wanted *arrow.Schema, bytesRead int64, emit emitFunc) error {
	batch, err := logical.Fit(batch, wanted, f.units)
	if err != nil {
		return misfit(f, err)
	}
	if batch, err = arrays.Conform(batch, wanted); err != nil {
		return &contentError{file: f.Location, reason: err.Error()}
	}
	return emit(batch, bytesRead)
}

func misfit(f file, cause error) error {
	return &contentError{file: f.Location, reason: cause.Error() + "; state a type that holds its values, or convert or omit it in a SELECT list (CAST). " +
		"With mergeSchema, a new table or a void column takes the widest type of all files"}
}

// readError says what an error of f's reader blames: its bytes if it is damage,
// what it holds if it is one of the refusals, and otherwise storage.
func readError(f file, err, damage error, refusals ...error) error {
	switch {
	case errors.Is(err, damage):
		return corrupt(f.Location, &contentError{file: f.Location, reason: err.Error()})
	case slices.ContainsFunc(refusals, func(kind error) bool { return errors.Is(err, kind) }):
		return &contentError{file: f.Location, reason: err.Error()}
	}
	return fmt.Errorf("read %s: %w", f.Location, err)
}

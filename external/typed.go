package external

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrays"
	"github.com/levee/levee/internal/schema"
)

// statedTypes is the part of a format whose files need no inference.
type statedTypes struct{}

func (statedTypes) check() error { return nil }

func (statedTypes) widen(_ context.Context, _ []file, columns *arrow.Schema) (*arrow.Schema, error) {
	return columns, nil
}

// schemaReads is how many files' schemas are fetched at once.
const schemaReads = 16

// storedSchema returns the columns of the first file, or with merge those of
// all. Each allows nulls, since the next file may have some.
func storedSchema(ctx context.Context, files []file, merge bool, read func(context.Context, file) (*arrow.Schema, error)) (*arrow.Schema, error) {
	if len(files) == 0 {
		return nil, ErrNoFiles
	}
	if !merge {
		files = files[:1]
	}
	var all schema.Fields
	for some := range slices.Chunk(files, schemaReads) {
		found, errs := make([]*arrow.Schema, len(some)), make([]error, len(some))
		var group sync.WaitGroup
		for i, f := range some {
			group.Go(func() { found[i], errs[i] = read(ctx, f) })
		}
		group.Wait()
		for i, f := range some {
			if errs[i] != nil {
				return nil, errs[i]
			}
			fields, err := schema.FromArrow(found[i])
			if err == nil {
				all, err = uniteFields(all, fields, "")
			}
			if err != nil {
				return nil, &contentError{file: f.Location, reason: err.Error()}
			}
		}
	}
	return all.Arrow(), nil
}

// uniteFields adds more to all, which it may change.
func uniteFields(all, more schema.Fields, prefix string) (schema.Fields, error) {
	earlier := len(all)
	for i, f := range more {
		if i >= earlier || all[i].Name != f.Name {
			i = all[:earlier].Index(f.Name)
		}
		if i < 0 {
			i, all = len(all), append(all, schema.Field{Name: f.Name, Type: voidType, Nullable: true, Metadata: f.Metadata})
		}
		var err error
		if all[i].Type, err = uniteTypes(all[i].Type, f.Type, prefix+f.Name); err != nil {
			return nil, err
		}
	}
	return all, nil
}

var voidType = schema.Type{Name: "void"}

// In each of these, a type holds every value of those before it.
var numberLadders = [][]string{{"byte", "short", "integer", "long"}, {"byte", "short", "integer", "double"}, {"float", "double"}}

func uniteTypes(have, other schema.Type, path string) (_ schema.Type, err error) {
	if have.Name == voidType.Name {
		have.Name = other.Name
	}
	if have.Name == other.Name || other.Name == voidType.Name {
		if have.Fields, err = uniteFields(have.Fields, other.Fields, path+"."); err == nil && have.Name == schema.Map {
			have.Fields[0].Nullable = false
		}
		return have, err
	}
	for _, ladder := range numberLadders {
		if i, j := slices.Index(ladder, have.Name), slices.Index(ladder, other.Name); i >= 0 && j >= 0 {
			return schema.Type{Name: ladder[max(i, j)]}, nil
		}
	}
	return have, fmt.Errorf("the column %q is %s here, and %s in an earlier file", path, other, have)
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
			return nil, nil, &contentError{file: f.Location, reason: fmt.Sprintf("the column %q is not in the table; to add it, set mergeSchema", column.Name)}
		}
	}
	wanted, targets = leaveUnfilled(wanted, targets)
	return wanted, targets, nil
}

// emitAs converts a batch of f's own types to the wanted ones, where that loses nothing.
func emitAs(f file, batch arrow.RecordBatch, wanted *arrow.Schema, bytesRead int64, emit emitFunc) error {
	batch, err := arrays.Conform(batch, wanted)
	if err != nil {
		return &contentError{file: f.Location, reason: err.Error()}
	}
	return emit(batch, bytesRead)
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

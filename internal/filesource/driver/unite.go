package driver

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/format/logical"
	"github.com/levee/levee/internal/types"
)

// StoredColumns are what a file says of its own columns.
type StoredColumns struct {
	Declared *arrow.Schema
	Valued   *arrow.Schema // the same, but void where there are only nulls, whose type proves nothing
}

type columnsReader func(context.Context, File) (StoredColumns, error)

// SelfDescribing is the part of a format whose files each state their columns.
type SelfDescribing struct {
	Defaults
	MergeSchema bool
	Selected    Selection
	ReadColumns columnsReader
}

func (d SelfDescribing) merges() bool { return d.MergeSchema || d.Selected.Only != nil }

// Schema returns the columns of the first file, or if it merges those of
// all. Each allows nulls, since the next file may have some. A column that the
// first file has no values for gets its type from the others.
func (d SelfDescribing) Schema(ctx context.Context, files []File, _ Evidence) (*arrow.Schema, error) {
	u := &union{selected: d.Selected, takes: func(string) bool { return true }, strict: d.MergeSchema}
	if err := u.addFiles(ctx, files[:1], d.ReadColumns); err != nil {
		return nil, err
	}
	if !d.merges() {
		var untyped []string
		for _, f := range u.fields {
			if types.Holds(f.Type.Arrow(), arrow.NULL) {
				untyped = append(untyped, f.Name)
			}
		}
		if untyped == nil {
			return u.columns(), nil
		}
		u.takes = Select(untyped).Takes
	}
	err := u.addFiles(ctx, files[1:], d.ReadColumns)
	return u.columns(), err
}

// Widen gives columns types that hold the values of all files, where there are such types.
func (d SelfDescribing) Widen(ctx context.Context, files []File, columns *arrow.Schema) (*arrow.Schema, error) {
	if d.merges() || len(files) < 2 {
		return columns, nil
	}
	fields, err := types.FromArrow(columns)
	if err != nil {
		return nil, err
	}
	declared, _ := types.FromArrow(columns) // a second copy
	u := &union{fields: fields, declared: declared, takes: Select(fields.Names()).Takes}
	err = u.addFiles(ctx, files, d.ReadColumns)
	return u.columns(), err
}

// A union gathers the columns of files.
type union struct {
	selected Selection                // any other column is void
	takes    func(column string) bool // any other is left out
	strict   bool                     // types that disagree are an error, rather than left for the read to report

	fields, declared types.Fields // as in StoredColumns
}

func (u *union) addFiles(ctx context.Context, files []File, read columnsReader) error {
	for some := range slices.Chunk(files, ReadsAtOnce) {
		found, errs := ReadEach(some, func(f File) (StoredColumns, error) { return read(ctx, f) })
		for i, f := range some {
			if errs[i] != nil {
				return errs[i]
			}
			if err := u.add(found[i]); err != nil {
				return f.Invalid(err.Error())
			}
		}
	}
	return nil
}

func (u *union) add(stored StoredColumns) error {
	valued, err := u.deltaFields(stored.Valued)
	if err != nil {
		return err
	}
	declared, err := u.deltaFields(stored.Declared)
	if err != nil {
		return err
	}
	u.declared, _ = widening(false).Unite(u.declared, declared)
	u.fields, err = widening(u.strict).Unite(u.fields, valued)
	return err
}

func (u *union) deltaFields(stored *arrow.Schema) (types.Fields, error) {
	var columns []arrow.Field
	fields := logical.Columns(stored).Fields()
	find := types.FieldFinder(fields)
	for i, f := range fields {
		switch {
		case !u.takes(f.Name):
		case u.selected.Takes(f.Name):
			columns = append(columns, f)
		case f.Name != "" && find(f.Name) == i:
			columns = append(columns, arrow.Field{Name: f.Name, Type: arrow.Null})
		}
	}
	return types.FromArrow(arrow.NewSchema(columns, nil))
}

func (u *union) columns() *arrow.Schema {
	addDeclared(u.fields, u.declared)
	for i := range u.fields {
		makeStorable(&u.fields[i].Type, false)
	}
	return u.fields.Arrow()
}

// addDeclared lets the types of nulls fill in for void, and widen those of values.
// But the doubles that pandas takes nulls for do not make integers inexact.
func addDeclared(fields, declared types.Fields) {
	find := types.Finder(declared.Names())
	for i := range fields {
		at := find(fields[i].Name)
		if at < 0 {
			continue
		}
		switch t, other := &fields[i].Type, declared[at].Type; {
		case t.Name == types.Void:
			*t = other
		case t.Name == other.Name:
			addDeclared(t.Fields, other.Fields)
		case isFloat(*t) == isFloat(other):
			if wider, numeric := types.UniteNumbers(*t, other); numeric {
				*t = wider
			}
		}
	}
}

func onlyVoid(t types.Type) bool {
	return t.Name == types.Void || len(t.Fields) > 0 && !slices.ContainsFunc(t.Fields, func(f types.Field) bool { return !onlyVoid(f.Type) })
}

// makeStorable puts string where Delta cannot store void: in an array, a map or a struct of nothing else.
func makeStorable(t *types.Type, needsType bool) {
	if t.Name == types.Void && needsType {
		t.Name = "string"
	}
	needsType = needsType || t.Name != types.Struct ||
		!slices.ContainsFunc(t.Fields, func(f types.Field) bool { return f.Type.Name != types.Void })
	for i := range t.Fields {
		makeStorable(&t.Fields[i].Type, needsType)
	}
}

// widening unites numbers in a wider type. Other types that disagree are an error if
// strict is set, and otherwise left for the read to report.
func widening(strict bool) types.Uniter {
	return types.Uniter{Settle: func(path string, have, other types.Type) (types.Type, error) {
		if wider, numeric := types.UniteNumbers(have, other); numeric {
			return wider, nil
		}
		if onlyVoid(have) && !onlyVoid(other) {
			return widening(strict).Type(path, types.Type{Name: types.Void}, other)
		}
		if !strict || onlyVoid(other) {
			return have, nil
		}
		return have, fmt.Errorf("the column %q is %s here, and %s in an earlier file; load the two kinds of file apart, with a CAST, or give a SELECT list that leaves it out",
			path, other, have)
	}}
}

func isFloat(t types.Type) bool { return t.Name == "float" || t.Name == "double" }

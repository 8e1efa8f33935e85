package copyinto

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/types"
)

var errNeedsMapping = errors.New("a new column's name needs column mapping")

// An evolution is what mergeSchema does to a table.
type evolution struct {
	added []string // paths
	// unknown is why the source's columns could not be found. That does no harm
	// if the files turn out to be empty, or ones to leave out.
	unknown error
}

// mergeSource adds the columns of the pending files. Only if a sample shows new
// ones does it read every row for their types.
func (a *attempt) mergeSource(ctx context.Context, tx *delta.Tx, e *evolution) error {
	if a.sampled && a.tx.Snapshot().Version() < 0 { // the table is being made from these files
		return nil
	}
	if tx.Schema().NumFields() > 0 {
		if len(a.opts.Columns) == 0 && a.src.ByPosition() { // no file names a column
			return nil
		}
		sample, err := a.src.Schema(ctx, a.pending)
		if err == nil {
			sample, err = a.listed(sample)
		}
		if err != nil {
			e.unknown = err
			return nil
		}
		if _, added, err := additions(tx.Schema(), sample); err != nil || len(added) == 0 {
			return err
		}
	}
	columns, err := a.offered(ctx, a.pending)
	if err != nil {
		return err
	}
	return a.evolve(tx, columns, e)
}

// evolve has tx add what its table lacks of some columns.
func (a *attempt) evolve(tx *delta.Tx, columns *arrow.Schema, e *evolution) error {
	fields, added, err := additions(tx.Schema(), columns)
	if err != nil || len(added) == 0 {
		return err
	}
	odd := slices.ContainsFunc(fields.Walk(), func(f types.Place) bool { return strings.ContainsAny(f.Name, " ,;{}()\n\t=") })
	if odd && a.tx.Snapshot().Properties()[mappingProperty] == "" {
		a.result.Notices = append(a.result.Notices, mappingNotice)
		if snap := tx.Snapshot(); snap.Schema().NumFields() > 0 && snap.Properties()[mappingProperty] == "" {
			return errNeedsMapping
		}
	}
	e.added = append(e.added, added...)
	return tx.MergeSchema(fields.Arrow())
}

// additions gives the parts of columns that a table lacks or has as void, with their
// paths. It leaves out the rest, so that merging them can widen no type.
func additions(table, columns *arrow.Schema) (types.Fields, []string, error) {
	have, err := types.FromArrow(table)
	if err != nil {
		return nil, nil, err
	}
	given, err := types.FromArrow(columns)
	if err != nil {
		return nil, nil, err
	}
	fields, paths := lacking(have, given, "")
	return fields, paths, nil
}

func lacking(have, given types.Fields, prefix string) (fields types.Fields, paths []string) {
	find := types.Finder(have.Names())
	for _, f := range given {
		i := find(f.Name)
		if i < 0 {
			fields, paths = append(fields, f), append(paths, prefix+f.Name)
			continue
		}
		known := have[i]
		if known.Type.Name == "void" && f.Type.Name != "void" { // it has no values that a type could alter
			fields, paths = append(fields, f), append(paths, prefix+known.Name)
		}
		if known.Type.Name != f.Type.Name {
			continue
		}
		parts, below := lacking(known.Type.Fields, f.Type.Fields, prefix+known.Name+".")
		if len(below) == 0 {
			continue
		}
		if known.Type.Name == types.Map { // it keeps both its key and its value
			whole := slices.Clone(known.Type.Fields)
			for _, part := range parts {
				whole[whole.Index(part.Name)] = part
			}
			parts = whole
		}
		known.Type.Fields = parts
		fields, paths = append(fields, known), append(paths, below...)
	}
	return fields, paths
}

// turnOnMapping takes a commit of its own, which cannot be undone. So it first
// makes sure that the load will do, and afterwards has it start over.
func (a *attempt) turnOnMapping(ctx context.Context, tbl *delta.Table) error {
	a.sampled = false
	if err := a.validate(ctx, 0); err != nil {
		return err
	}
	if faults := a.result.Validation.Errors; len(faults) > 0 {
		return faults[0]
	}
	if _, err := tbl.SetProperties(ctx, map[string]string{mappingProperty: "name"}); errors.Is(err, delta.ErrConflict) {
		return errOvertaken
	} else if err != nil {
		return err
	}
	a.notices = []string{mappingNotice}
	return errOvertaken
}

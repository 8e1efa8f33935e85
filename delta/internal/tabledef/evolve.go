package tabledef

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/types"
)

// WidenColumn changes a column's type to one that holds all of its values.
func (d *Draft) WidenColumn(path string, to types.Type) error {
	s, err := d.locate(path)
	if err != nil {
		return err
	}
	f := s.field()
	switch {
	case f.Type.Name == to.Name && len(to.Fields) == 0:
	case lengthens(f.Type, to) || f.Type.Name == types.Void:
		f.Type = to
	case !types.Widens(f.Type, to):
		return fmt.Errorf("column %s cannot be widened from %s to %s", path, f.Type, to)
	case !d.base.Enabled(wideningProperty):
		return fmt.Errorf("to widen column %s, first set the property %s = true", path, wideningProperty)
	default:
		return d.widen(s, to)
	}
	return nil
}

func lengthens(from, to types.Type) bool {
	short, _, sized := from.Length()
	long, padded, _ := to.Length()
	return sized && (to.Name == "string" || !padded && long >= short)
}

// widen records the change on the nearest named field, as the protocol asks.
func (d *Draft) widen(s fieldRef, to types.Type) error {
	f := s.field()
	if s.chain[0].IsGenerated() || f.IsIdentity() {
		return fmt.Errorf("column %s is generated, and cannot change its type", f.Path)
	}
	if f.Type.Name == "float" && d.partitionIndex(s) >= 0 {
		return fmt.Errorf("partition column %s cannot be widened: its values are stored as text, and would read as other doubles", f.Path)
	}
	if err := d.checkUnused(s); err != nil {
		return err
	}
	owner, below := len(s.chain)-1, []string(nil)
	for ; !s.chain[owner].Named; owner-- {
		below = slices.Insert(below, 0, s.chain[owner].Name)
	}
	var changes []any
	if raw := s.chain[owner].Metadata[TypeChangesKey]; raw != nil {
		if err := json.Unmarshal(raw, &changes); err != nil {
			return err
		}
	}
	changes = append(changes, typeChange{f.Type.Name, to.Name, strings.Join(below, ".")})
	s.chain[owner].Metadata, f.Type = s.chain[owner].Metadata.With(TypeChangesKey, changes), to
	delete(s.chain[owner].Metadata, types.InferredKey)
	return nil
}

// Merge makes room for rows with the given columns, and reports whether that
// changed anything. What it adds goes last and is nullable. Types that differ
// in any other way are left for the write to convert or refuse.
func (d *Draft) Merge(columns types.Fields) (changed bool, err error) {
	before := d.Fields.JSON()
	err = d.merge(nil, &d.Fields, columns)
	return d.Fields.JSON() != before, err
}

func (d *Draft) merge(parents []types.Place, have *types.Fields, given types.Fields) error {
	prefix, named := "", true
	if n := len(parents); n > 0 {
		prefix, named = parents[n-1].Path+".", parents[n-1].Type.Name == types.Struct
	}
	for _, from := range given {
		i := have.Index(from.Name)
		if i < 0 {
			*have = append(*have, nullable(from))
			continue
		}
		f := &(*have)[i]
		s := fieldRef{append(slices.Clip(parents), types.Place{Field: f, Path: prefix + f.Name, Named: named}), have}
		var err error
		switch {
		case f.Type.Name == from.Type.Name:
			err = d.merge(s.chain, &f.Type.Fields, from.Type.Fields)
		case f.Type.Name == types.Void:
			f.Type = nullable(from).Type
		case d.base.Enabled(wideningProperty) && widensUnasked(f.Type, from.Type):
			err = d.widen(s, from.Type)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// widensUnasked leaves out what Spark does: an integer does not turn into a
// double or a decimal by accident.
func widensUnasked(from, to types.Type) bool {
	return arrow.IsInteger(from.Arrow().ID()) == arrow.IsInteger(to.Arrow().ID()) && types.Widens(from, to)
}

func nullable(f types.Field) types.Field {
	fields := types.Fields{f}.Clone()
	for _, p := range fields.Walk() {
		p.Nullable = p.Named || p.Name != "key"
	}
	return fields[0]
}

// Replacing returns an empty draft for a table that takes def's place. It keeps
// what the table's history depends on: its id and protocol, the column ids that
// were used, and unless they are set again, column mapping and in-commit timestamps.
func (def *Definition) Replacing() *Draft {
	d := &Draft{Properties: map[string]string{}, base: def, replacing: true}
	for _, key := range []string{MappingProperty, maxColumnIDProperty, timestampsProperty, timestampsSinceVersionProperty, timestampsSinceTimeProperty} {
		if value, ok := def.Metadata.Configuration[key]; ok {
			d.Properties[key] = value
		}
	}
	return d
}

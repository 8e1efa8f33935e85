package tabledef

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/types"
)

// WidenInferred is WidenColumn for a load. It turns type widening on, unless the property
// forbids that, and the column stays inferred.
func (d *Draft) WidenInferred(path string, to types.Type) error {
	s, err := d.locate(path)
	if err != nil {
		return err
	}
	if from := s.field().Type; !types.Widens(from, to) || strings.EqualFold(d.Properties[wideningProperty], "false") {
		return fmt.Errorf("column %s cannot be widened from %s to %s", path, from, to)
	}
	if err := d.widen(s, to); err != nil {
		return err
	}
	owner := s.owner()
	owner.Metadata = owner.Metadata.With(types.InferredKey, "true")
	return d.SetProperties(map[string]string{wideningProperty: "true"})
}

// owner is the nearest named field, which has the metadata of those within it.
func (s fieldRef) owner() types.Place {
	i := len(s.chain) - 1
	for !s.chain[i].Named {
		i--
	}
	return s.chain[i]
}

// Retype gives a column any type, in a commit that writes every file again. It refuses a change
// that would alter what a rule of the table means, and gives the type that the column had.
func (d *Draft) Retype(path string, to types.Type) (from types.Type, _ error) {
	s, err := d.locate(path)
	if err != nil {
		return from, err
	}
	f := s.field()
	if s.chain[0].IsGenerated() || f.IsIdentity() {
		return from, fmt.Errorf("column %s is generated", path)
	}
	if d.partitionIndex(s) >= 0 && !arrow.IsInteger(f.Type.Arrow().ID()) {
		return from, fmt.Errorf("the partition values of %s would be spelled otherwise", path)
	}
	users := *d
	if isNumber(f.Type) && isNumber(to) { // a constraint compares them alike
		users.Properties = nil
	}
	if err := users.checkUnused(s); err != nil {
		return from, err
	}
	owner := s.owner()
	if delete(owner.Metadata, TypeChangesKey); to.Name == "string" {
		delete(owner.Metadata, types.InferredKey)
	}
	from, f.Type = f.Type, to
	return from, nil
}

func isNumber(t types.Type) bool {
	id := t.Arrow().ID()
	return arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id)
}

// WithTypes gives the definition by which files are read that still have other types at some paths.
func (def *Definition) WithTypes(stored map[string]types.Type) (*Definition, error) {
	d := def.Edit()
	for path, t := range stored {
		s, err := d.locate(path)
		if err != nil {
			return nil, err
		}
		s.field().Type = t
	}
	return d.Define()
}

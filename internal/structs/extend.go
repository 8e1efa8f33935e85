package structs

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/schema"
)

// Extend adds to a table's columns those of SchemaOf that they lack, at any depth.
func Extend[T any](columns *arrow.Schema) (*arrow.Schema, error) {
	described, err := SchemaOf[T]()
	if err != nil {
		return nil, err
	}
	own, err := schema.FromArrow(described)
	if err != nil {
		return nil, err
	}
	have, err := schema.FromArrow(columns)
	if err != nil {
		return nil, err
	}
	return extend(have, own).Arrow(), nil
}

// extend takes even a loose match for a column, and leaves the encoder to judge it.
func extend(have, own schema.Fields) schema.Fields {
	columns := have.Arrow().Fields()
	for _, f := range own {
		found := field{name: f.Name}.candidates(columns)
		if len(found) == 0 {
			have = append(have, f)
		} else if t := &have[found[0]].Type; t.Name == f.Type.Name {
			t.Fields = extend(t.Fields, f.Type.Fields)
		}
	}
	return have
}

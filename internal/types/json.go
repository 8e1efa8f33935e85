package types

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// ParseJSON reads the schemaString of a table.
func ParseJSON(text string) (Fields, error) {
	root, err := decodeDescription(text)
	if err != nil {
		return nil, fmt.Errorf("schema: %w", err)
	}
	t, err := typeFromJSON(root, 0)
	if err == nil && t.Name != Struct {
		err = errors.New("its top level is not a struct")
	}
	if err != nil {
		return nil, fmt.Errorf("schema: %w", err)
	}
	return t.Fields, nil
}

// decodeDescription makes one pass into generic values: decoding level by level
// would read a deep schema once for each level.
func decodeDescription(text string) (description any, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&description)
	return description, err
}

// ErrTooDeep reports a type beyond MaxDepth.
var ErrTooDeep = fmt.Errorf("types are nested more than %d deep", MaxDepth)

func typeFromJSON(value any, depth int) (Type, error) {
	if depth > MaxDepth {
		return Type{}, ErrTooDeep
	}
	if name, ok := value.(string); ok {
		t, err := typeLogged(name)
		t.DropLengths()
		return t, err
	}
	object, _ := value.(map[string]any)
	part := func(name, key string, nullable bool) (Field, error) {
		f, err := partFromJSON(object[key], depth+1)
		f.Name, f.Nullable = name, nullable
		return f, err
	}
	switch object["type"] {
	case Struct:
		return structFromJSON(object["fields"], depth)
	case Array:
		element, err := part("element", "elementType", object["containsNull"] != false)
		return Type{Array, Fields{element}}, err
	case Map:
		key, keyErr := part("key", "keyType", false)
		value, err := part("value", "valueType", object["valueContainsNull"] != false)
		return Type{Map, Fields{key, value}}, errors.Join(keyErr, err)
	case Variant:
		return Type{Name: Variant}, nil
	case "udt": // a Spark class, stored as a plain type
		return typeFromJSON(object["sqlType"], depth+1)
	}
	return Type{}, fmt.Errorf("unknown type %v", object["type"])
}

func structFromJSON(value any, depth int) (Type, error) {
	list, ok := value.([]any)
	if !ok {
		return Type{}, errors.New("a struct has no list of fields")
	}
	fields := make(Fields, len(list))
	for i, item := range list {
		object, _ := item.(map[string]any)
		name, ok := object["name"].(string)
		if !ok {
			return Type{}, fmt.Errorf("field %d has no name", i+1)
		}
		f := &fields[i]
		var err error
		if *f, err = partFromJSON(object["type"], depth+1); err != nil {
			return Type{}, inColumn(name, err)
		}
		f.Name, f.Nullable = name, object["nullable"] != false
		if metadata, _ := object["metadata"].(map[string]any); len(metadata) > 0 {
			f.Metadata = make(Metadata, len(metadata))
			for key, value := range metadata {
				f.Metadata[key], _ = json.Marshal(value) // it came from JSON
			}
		}
	}
	return Type{Struct, fields}, fields.CheckNames()
}

func inColumn(name string, err error) error {
	if errors.Is(err, ErrTooDeep) { // a hundred names would bury the cause
		return ErrTooDeep
	}
	return fmt.Errorf("column %q: %w", name, err)
}

// JSON gives the schemaString of a table with these columns.
func (fs Fields) JSON() string { return Type{Struct, fs}.json() }

func (t Type) toJSON() any {
	switch t.Name {
	case Array:
		return struct {
			Type         string `json:"type"`
			ElementType  any    `json:"elementType"`
			ContainsNull bool   `json:"containsNull"`
		}{Array, t.Fields[0].typeJSON(), t.Fields[0].Nullable}
	case Map:
		return struct {
			Type              string `json:"type"`
			KeyType           any    `json:"keyType"`
			ValueType         any    `json:"valueType"`
			ValueContainsNull bool   `json:"valueContainsNull"`
		}{Map, t.Fields[0].typeJSON(), t.Fields[1].typeJSON(), t.Fields[1].Nullable}
	case Struct:
		fields := make([]fieldJSON, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = fieldJSON{f.Name, f.typeJSON(), f.Nullable, f.Metadata}
			if f.Metadata == nil {
				fields[i].Metadata = Metadata{}
			}
		}
		return struct {
			Type   string      `json:"type"`
			Fields []fieldJSON `json:"fields"`
		}{Struct, fields}
	}
	return t.Name
}

type fieldJSON struct {
	Name     string   `json:"name"`
	Type     any      `json:"type"`
	Nullable bool     `json:"nullable"`
	Metadata Metadata `json:"metadata"`
}

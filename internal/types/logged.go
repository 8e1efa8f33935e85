package types

import (
	"encoding/json"
	"fmt"
)

// A loggedType is a type that the log describes by more than how it is stored: one
// of Spark's user-defined types, or text with a length in its name.
type loggedType struct {
	description any    // as it was read
	stored      string // the JSON of the Type that it was read as
	userDefined bool
}

// partFromJSON reads the type of a field, an element, a key or a value.
func partFromJSON(description any, depth int) (f Field, err error) {
	if f.Type, err = typeFromJSON(description, depth); err != nil {
		return f, err
	}
	object, _ := description.(map[string]any)
	if userDefined := object["type"] == "udt"; userDefined || f.Type.Name == "string" && description != "string" {
		f.logged = &loggedType{description, f.Type.json(), userDefined}
	}
	return f, nil
}

func (t Type) json() string {
	text, _ := json.Marshal(t.toJSON()) // Metadata holds only valid JSON
	return string(text)
}

// typeJSON keeps the log's description for as long as the type stays the same.
func (f Field) typeJSON() any {
	if f.logged != nil && f.logged.stored == f.Type.json() {
		return f.logged.description
	}
	return f.Type.toJSON()
}

// IsUserType reports whether Spark knows the field by a class of its own. Its
// parts are then no columns: they have no physical names, rules or statistics.
func (f Field) IsUserType() bool { return f.logged != nil && f.logged.userDefined }

// CheckUserTypes refuses a change within a user-defined type, which its class
// could no longer read.
func (fs Fields) CheckUserTypes() error {
	for _, f := range fs.Walk() {
		if f.IsUserType() && f.logged.stored != f.Type.json() {
			return fmt.Errorf("column %s has a user-defined type of Spark's, whose parts cannot be changed", f.Path)
		}
	}
	return nil
}

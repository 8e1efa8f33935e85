package types

import (
	"encoding/json"
	"fmt"
	"slices"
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

// loggedKey is the Arrow metadata of a column that has a user-defined type anywhere
// in it. It holds the column's type as the log describes it.
const loggedKey = "levee.loggedType"

func (f Field) hasUserType() bool {
	return f.IsUserType() || slices.ContainsFunc(f.Type.Fields, Field.hasUserType)
}

func (f Field) loggedJSON() string {
	text, _ := json.Marshal(f.typeJSON()) // Metadata holds only valid JSON
	return string(text)
}

// takeLogged gives a column the user-defined types that loggedJSON described.
func (f *Field) takeLogged(text string) error {
	description, err := decodeDescription(text)
	if err != nil {
		return err
	}
	model, err := partFromJSON(description, 0)
	if err == nil {
		f.takeUserTypes(model)
	}
	return err
}

// takeUserTypes passes over a part that is no longer stored as the model's is.
func (f *Field) takeUserTypes(model Field) {
	if model.IsUserType() {
		if f.Type.String() == model.Type.String() {
			f.Type, f.logged = model.Type, model.logged
		}
		return
	}
	for _, part := range model.Type.Fields {
		if i := f.Type.Fields.Index(part.Name); i >= 0 {
			f.Type.Fields[i].takeUserTypes(part)
		}
	}
}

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

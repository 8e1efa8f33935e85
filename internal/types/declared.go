package types

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// The metadata keys of a column's rules.
const (
	DefaultKey          = "CURRENT_DEFAULT"
	GenerationKey       = "delta.generationExpression"
	InvariantKey        = "delta.invariants"
	IdentityStartKey    = "delta.identity.start"
	IdentityStepKey     = "delta.identity.step"
	IdentityExplicitKey = "delta.identity.allowExplicitInsert"
	IdentityMarkKey     = "delta.identity.highWaterMark"
	// LengthsKey spells the column's type with char(n) and varchar(n) in it.
	LengthsKey = "__CHAR_VARCHAR_TYPE_STRING"
)

// declaredKeys are the rules that pass to and from Arrow's field metadata, which
// is all text. The high-water mark belongs to one table's rows, and does not.
var declaredKeys = map[string]func(text string) (any, error){
	DefaultKey: asText, GenerationKey: asText, InvariantKey: asText, LengthsKey: asText,
	IdentityStartKey: asInt, IdentityStepKey: asInt,
	IdentityExplicitKey: func(text string) (any, error) { return strconv.ParseBool(text) },
}

func asText(text string) (any, error) { return text, nil }
func asInt(text string) (any, error)  { return strconv.ParseInt(text, 10, 64) }

// Declared is Arrow, with the columns' rules in their metadata.
func (fs Fields) Declared() *arrow.Schema {
	fields := fs.toArrow(false)
	for i, f := range fs {
		hasUserType := f.hasUserType()
		if len(f.Metadata) == 0 && !hasUserType {
			continue
		}
		metadata := fields[i].Metadata.ToMap()
		if hasUserType {
			metadata[loggedKey] = f.loggedJSON()
		}
		for key := range declaredKeys {
			if text, ok := f.Metadata.Text(key); ok {
				metadata[key] = text
			} else if raw := f.Metadata[key]; raw != nil {
				metadata[key] = string(raw)
			}
		}
		if len(metadata) > 0 {
			fields[i].Metadata = arrow.MetadataFrom(metadata)
		}
	}
	var stored []string
	for _, f := range fs {
		if name, ok := f.Metadata.Text(PhysicalNameKey); ok {
			stored = append(stored, name)
		}
	}
	if len(stored) == 0 {
		return arrow.NewSchema(fields, nil)
	}
	list, _ := json.Marshal(stored) // texts cannot fail
	return arrow.NewSchema(fields, new(arrow.NewMetadata([]string{PhysicalNameKey}, []string{string(list)})))
}

// StoredNames gives the names by which files hold the columns of a schema from
// Declared. A rename leaves them, and a column that is added again gets another.
func StoredNames(declared *arrow.Schema) (names []string) {
	list, _ := declared.Metadata().GetValue(PhysicalNameKey)
	if json.Unmarshal([]byte(list), &names) == nil && len(names) == declared.NumFields() {
		return names
	}
	return ColumnNames(declared)
}

// FromDeclared is FromArrow, and keeps the rules that Declared shows.
func FromDeclared(s *arrow.Schema) (Fields, error) {
	fields, err := FromArrow(s)
	if err != nil {
		return nil, err
	}
	for i, f := range s.Fields() {
		if text, ok := f.Metadata.GetValue(loggedKey); ok {
			if err := fields[i].takeLogged(text); err != nil {
				return nil, fmt.Errorf("column %q: %s: %w", f.Name, loggedKey, err)
			}
		}
		for key, text := range f.Metadata.ToMap() {
			if parse := declaredKeys[key]; parse != nil {
				value, err := parse(text)
				if err != nil {
					return nil, fmt.Errorf("column %q: %s: %w", f.Name, key, err)
				}
				fields[i].Metadata = fields[i].Metadata.With(key, value)
			}
		}
	}
	return fields, nil
}

// IsComputed reports whether a declared column is generated or an identity.
func IsComputed(f arrow.Field) bool {
	return f.Metadata.FindKey(GenerationKey) >= 0 || f.Metadata.FindKey(IdentityStartKey) >= 0
}

// FillsItself reports whether a table gives a declared column a value when a
// row comes without it.
func FillsItself(f arrow.Field) bool { return IsComputed(f) || f.Metadata.FindKey(DefaultKey) >= 0 }

// IsIdentity reports whether the table numbers the column.
func (f Field) IsIdentity() bool { return f.Metadata[IdentityStartKey] != nil }

// IsGenerated reports whether the column is computed from others.
func (f Field) IsGenerated() bool { return f.Metadata[GenerationKey] != nil }

// Length gives the n of char(n), which is padded, or varchar(n). Only sized types,
// which package syntax makes, have such names; the log calls them "string".
func (t Type) Length() (n int, padded, ok bool) {
	kind, rest, _ := strings.Cut(t.Name, "(")
	if kind != "char" && kind != "varchar" {
		return 0, false, false
	}
	n, err := strconv.Atoi(strings.TrimSuffix(rest, ")"))
	return n, kind == "char", err == nil
}

// TakeLengths gives the strings in t the lengths of their namesakes in another type.
func (t *Type) TakeLengths(from Type) {
	if _, _, ok := from.Length(); ok && t.Name == "string" {
		t.Name = from.Name
	}
	for _, part := range from.Fields {
		if i := t.Fields.Index(part.Name); i >= 0 {
			t.Fields[i].Type.TakeLengths(part.Type)
		}
	}
}

// Unsized returns a copy in which lengths have moved from the types into the metadata.
// Like Spark, it notes them on the top-level column.
func (fs Fields) Unsized() Fields {
	fs = fs.Clone()
	for i := range fs {
		if spelled := fs[i].Type.String(); fs[i].Type.DropLengths() {
			fs[i].Metadata = fs[i].Metadata.With(LengthsKey, spelled)
		}
	}
	return fs
}

// DropLengths makes a string of each char and varchar in t, and reports whether there was one.
func (t *Type) DropLengths() (had bool) {
	if _, _, had = t.Length(); had {
		t.Name = "string"
	}
	for i := range t.Fields {
		had = t.Fields[i].Type.DropLengths() || had
	}
	return had
}

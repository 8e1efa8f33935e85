// Package avro reads Avro container files into Arrow batches of Delta's types.
//
// [ReadHeader] reads the top of a file and a [Reader] streams its blocks. Every
// size in a file is checked before it is trusted.
package avro

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Limits on what a file may hold.
const (
	MaxHeaderBytes = 16 << 20
	MaxBlockBytes  = 256 << 20 // stored or decompressed
	MaxRowBytes    = 256 << 20 // decoded, counting valueBytes for each value beside its text
	MaxDepth       = 100
	MaxTypes       = 100_000 // in a schema, counting a named type wherever it is used
	MaxBranches    = 1000    // of a union
)

// Errors that are about the file or the schema. Any other comes from the [io.Reader].
var (
	ErrCorrupt     = errors.New("damaged Avro file")
	ErrSchema      = errors.New("invalid Avro schema")
	ErrLimit       = errors.New("past a limit of the Avro reader")
	ErrUnsupported = errors.New("unsupported Avro feature")
	ErrMismatch    = errors.New("stored data does not fit the Avro schema")
)

func failf(kind error, format string, args ...any) error {
	return fmt.Errorf("%w: %s", kind, fmt.Sprintf(format, args...))
}

// A Schema is an Avro type. It is immutable.
type Schema struct {
	kind    string   // as the specification spells it, or "union"
	names   []string // its name and aliases, without namespaces
	fields  []field
	items   *Schema // of an array or a map
	choices []*Schema
	symbols []string
	size    int64  // of a fixed
	absent  *value // an enum's default

	logical          string // empty unless it is valid here, and changes what the values mean
	precision, scale int32

	types, depth int // at and below it; 0 while it is being parsed
}

type field struct {
	names  []string // its name, then its aliases
	schema *Schema
	doc    string
	absent *value // its default
}

// A value is JSON, with numbers as json.Number.
type value struct{ json any }

func (s *Schema) String() string {
	switch {
	case s.logical == "decimal":
		return fmt.Sprintf("decimal(%d,%d)", s.precision, s.scale)
	case s.logical != "":
		return s.logical
	case s.kind == "fixed":
		return fmt.Sprintf("fixed(%d)", s.size)
	}
	return s.kind
}

// ParseSchema reads a schema in JSON. A recursive one is an [ErrUnsupported].
func ParseSchema(text string) (*Schema, error) {
	var tree any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil || decoder.More() {
		return nil, failf(ErrSchema, "it is not one JSON value")
	}
	return namedTypes{}.parse(tree, "", 0)
}

// namedTypes holds the types defined so far, by their full names.
type namedTypes map[string]*Schema

var primitives = []string{"null", "boolean", "int", "long", "float", "double", "bytes", "string"}

var errTooDeep = failf(ErrLimit, "types nested more than %d deep", MaxDepth)

func (n namedTypes) parse(tree any, namespace string, depth int) (s *Schema, err error) {
	if depth > MaxDepth {
		return nil, errTooDeep
	}
	switch tree := tree.(type) {
	case string:
		return n.lookUp(tree, namespace)
	case []any:
		s, err = n.parseUnion(tree, namespace, depth)
	case map[string]any:
		kind, _ := tree["type"].(string)
		if !slices.Contains(primitives, kind) && !slices.Contains([]string{"record", "error", "enum", "fixed", "array", "map"}, kind) {
			return n.parse(tree["type"], namespace, depth+1)
		}
		s = &Schema{kind: kind}
		err = n.parseObject(s, tree, namespace, depth)
	default:
		err = failf(ErrSchema, "a type is missing, or is not a name, a list or an object")
	}
	if err != nil {
		return nil, err
	}
	return s, s.measure()
}

func (n namedTypes) lookUp(name, namespace string) (*Schema, error) {
	if slices.Contains(primitives, name) {
		return &Schema{kind: name, types: 1, depth: 1}, nil
	}
	s := n[fullName(name, namespace)]
	if s == nil {
		s = n[name]
	}
	switch {
	case s == nil:
		return nil, failf(ErrSchema, "the type %.80q is not defined", name)
	case s.types == 0:
		return nil, failf(ErrUnsupported, "the record %.80q contains itself, as no Delta type can", name)
	}
	return s, nil
}

func fullName(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return name
	}
	return namespace + "." + name
}

func (s *Schema) measure() error {
	parts := slices.Clone(s.choices)
	for _, f := range s.fields {
		parts = append(parts, f.schema)
	}
	if s.items != nil {
		parts = append(parts, s.items)
	}
	s.types, s.depth = 1+len(s.symbols), 1
	for _, part := range parts {
		s.types, s.depth = min(s.types+part.types, MaxTypes+1), max(s.depth, part.depth+1)
	}
	switch {
	case s.types > MaxTypes:
		return failf(ErrLimit, "a schema of more than %d types and symbols", MaxTypes)
	case s.depth > MaxDepth:
		return errTooDeep
	}
	return nil
}

func (n namedTypes) parseUnion(trees []any, namespace string, depth int) (*Schema, error) {
	if len(trees) > MaxBranches {
		return nil, failf(ErrLimit, "a union of more than %d types", MaxBranches)
	}
	s := &Schema{kind: "union"}
	for _, tree := range trees {
		choice, err := n.parse(tree, namespace, depth+1)
		if err != nil {
			return nil, err
		}
		if choice.kind == "union" {
			return nil, failf(ErrSchema, "a union holds another")
		}
		s.choices = append(s.choices, choice)
	}
	return s, nil
}

func (n namedTypes) parseObject(s *Schema, tree map[string]any, namespace string, depth int) (err error) {
	switch s.kind {
	case "array":
		s.items, err = n.parse(tree["items"], namespace, depth+1)
	case "map":
		s.items, err = n.parse(tree["values"], namespace, depth+1)
	case "record", "error":
		if namespace, err = n.define(s, tree, namespace); err == nil {
			s.kind = "record"
			s.fields, err = n.parseFields(tree["fields"], namespace, depth)
		}
	case "enum":
		s.symbols, s.absent = texts(tree["symbols"]), defaultOf(tree)
		if listed, _ := tree["symbols"].([]any); len(listed) != len(s.symbols) {
			return failf(ErrSchema, "an enum has a symbol that is not a string")
		}
		_, err = n.define(s, tree, namespace)
	case "fixed":
		if s.size = count(tree["size"]); s.size < 0 {
			return failf(ErrSchema, "a fixed has no valid size")
		}
		_, err = n.define(s, tree, namespace)
	}
	s.annotate(tree)
	return err
}

// define enters a named type, and returns the namespace of what it holds.
func (n namedTypes) define(s *Schema, tree map[string]any, namespace string) (string, error) {
	if stated, ok := tree["namespace"].(string); ok {
		namespace = stated
	}
	name, _ := tree["name"].(string) // Polars leaves it empty
	name = fullName(name, namespace)
	if n[name] != nil && name != "" {
		return "", failf(ErrSchema, "the type %.80q is defined twice", name)
	}
	n[name] = s
	for _, known := range append([]string{name}, texts(tree["aliases"])...) {
		s.names = append(s.names, known[strings.LastIndexByte(known, '.')+1:])
	}
	return name[:max(strings.LastIndexByte(name, '.'), 0)], nil
}

func (n namedTypes) parseFields(list any, namespace string, depth int) ([]field, error) {
	trees, ok := list.([]any)
	if !ok {
		return nil, failf(ErrSchema, "a record has no list of fields")
	}
	fields, seen := make([]field, len(trees)), map[string]bool{}
	for i := range trees {
		tree, _ := trees[i].(map[string]any)
		name, _ := tree["name"].(string)
		if name == "" || seen[name] {
			return nil, failf(ErrSchema, "the field name %.80q is empty or repeated", name)
		}
		seen[name] = true
		s, err := n.parse(tree["type"], namespace, depth+1)
		if err != nil {
			return nil, err
		}
		doc, _ := tree["doc"].(string)
		fields[i] = field{names: append([]string{name}, texts(tree["aliases"])...), schema: s, doc: doc, absent: defaultOf(tree)}
	}
	return fields, nil
}

// annotate ignores a logical type that is unknown or misplaced, as the specification requires.
func (s *Schema) annotate(tree map[string]any) {
	logical, _ := tree["logicalType"].(string)
	precision, scale := count(tree["precision"]), count(tree["scale"])
	if tree["scale"] == nil {
		scale = 0
	}
	switch {
	case logical == "decimal" && (s.kind == "bytes" || s.kind == "fixed") && precision > 0 && scale >= 0 && scale <= precision:
		s.logical, s.precision, s.scale = logical, int32(precision), int32(scale)
	case logical == "date" && s.kind == "int", s.kind == "long" && timestampUnits[logical] != 0,
		logical == "time-millis" && s.kind == "int", logical == "time-micros" && s.kind == "long",
		logical == "uuid" && s.size == 16, logical == "duration" && s.size == 12, logical == "big-decimal" && s.kind == "bytes":
		s.logical = logical
	}
}

// count returns -1 for anything but a whole number that an int32 holds.
func count(tree any) int64 {
	number, _ := tree.(json.Number)
	if n, err := number.Int64(); err == nil && n >= 0 && n < 1<<31 {
		return n
	}
	return -1
}

func texts(tree any) (found []string) {
	list, _ := tree.([]any)
	for _, item := range list {
		if text, ok := item.(string); ok {
			found = append(found, text)
		}
	}
	return found
}

func defaultOf(tree map[string]any) *value {
	if stated, ok := tree["default"]; ok {
		return &value{stated}
	}
	return nil
}

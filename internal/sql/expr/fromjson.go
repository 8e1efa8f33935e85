package expr

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/format/json/jsonread"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/internal/types/textconv"
)

// fromJSON is permissive, as Spark's is: a field that does not fit its type is
// null, and so is every field of a document that cannot be read.
func (b *binder) fromJSON(args []*node) *node {
	t, err := parseShape(b.constantText(args[1], "schema"))
	if err != nil {
		return b.fail("the schema of from_json: %v", err)
	}
	if !isNested(t) || types.HoldsFunc(t, func(t arrow.DataType) bool { return isMap(t) && !isString(t.(*arrow.MapType).KeyType()) }) {
		return b.fail("from_json cannot make %s", typeName(t))
	}
	return b.apply(t, func(c *call) (arrow.Array, error) {
		texts, column, parser := textsOf(c.args[0]), newJSONColumn(c.meter, t), newJSONParser()
		parser.NonNumeric = true
		err := c.eachBlock(func(start, end int) error {
			for row := start; row < end; row++ {
				if !c.valid.has(row) || strings.Trim(texts.at(row), " \t\r\n") == "" {
					column.add(jsonread.Value{})
					continue
				}
				switch v := parser.Parse(texts.at(row)); {
				case t.ID() == arrow.STRUCT && v.Kind() != jsonread.KindObject:
					column.add(parser.Parse("{}"))
				case isList(t) && elementOf(t).ID() == arrow.STRUCT && v.Kind() == jsonread.KindObject:
					column.end(column.parts[0].add(v))
				default:
					column.add(v)
				}
			}
			return c.stopped
		})
		if err != nil {
			return nil, err
		}
		return column.finish(), nil
	}, b.coerce(args[0], stringType))
}

// parseShape reads a type, or a list of fields.
func parseShape(text string) (arrow.DataType, error) {
	if t, err := syntax.ParseType(text); err == nil {
		return t.Arrow(), nil
	}
	columns, err := syntax.ParseSchema(text)
	if err != nil {
		return nil, err
	}
	return arrow.StructOf(columns.Fields()...), nil
}

// A jsonColumn collects the values of one type.
type jsonColumn struct {
	meter *meter
	typ   arrow.DataType
	id    arrow.Type
	valid []bool
	// A text, a list or a map has offsets. Any other value takes a fixed width of contents.
	offsets  []int32
	contents []byte
	width    int
	read     func(dst []byte, v jsonread.Value) (_ []byte, fits bool)

	parts   []*jsonColumn    // fields, elements, or keys and items
	names   []string         // of fields
	members []jsonread.Value // for the fields of the row at hand
}

func newJSONColumn(m *meter, t arrow.DataType) *jsonColumn {
	j := &jsonColumn{meter: m, typ: t, id: t.ID()}
	for _, part := range types.Parts(t) {
		j.parts, j.names = append(j.parts, newJSONColumn(m, part.Type)), append(j.names, part.Name)
	}
	switch {
	case j.id == arrow.STRUCT:
		j.members = make([]jsonread.Value, len(j.parts))
	case isNested(t) || isString(t) || isBinary(t):
		j.offsets = []int32{0}
	case !isNull(t):
		j.width = max(width(t), 1)
	}
	j.read = jsonReader(t)
	return j
}

// add appends a value, or null if it does not fit. One element that does not spoils an array or a map.
func (j *jsonColumn) add(v jsonread.Value) (fits bool) {
	before := len(j.contents)
	switch kind := v.Kind(); {
	case j.id == arrow.STRUCT:
		fits = kind == jsonread.KindObject
		j.addFields(v, fits)
	case kind == jsonread.KindNull:
	case j.id == arrow.LIST:
		fits = kind == jsonread.KindArray && j.addElements(v)
	case j.id == arrow.MAP:
		fits = kind == jsonread.KindObject && j.addElements(v)
	default:
		if longer, ok := j.read(j.contents, v); ok {
			j.contents, fits = longer, true
		}
	}
	if !fits {
		j.contents = append(j.contents, make([]byte, j.width)...)
	}
	_ = j.meter.charge(int64(8 + len(j.contents) - before)) // the loops see that it has stopped
	j.end(fits)
	return fits
}

// end completes a row.
func (j *jsonColumn) end(valid bool) {
	switch j.valid = append(j.valid, valid); {
	case j.offsets == nil:
	case j.parts != nil:
		j.offsets = append(j.offsets, int32(len(j.parts[0].valid)))
	default:
		j.offsets = append(j.offsets, int32(len(j.contents)))
	}
}

// addFields takes the last of the members with one name.
func (j *jsonColumn) addFields(v jsonread.Value, isObject bool) {
	if clear(j.members); isObject {
		for key, member := range v.Parts() {
			for i, name := range j.names {
				if string(key) == name {
					j.members[i] = member
				}
			}
		}
	}
	for i, field := range j.parts {
		field.add(j.members[i])
	}
}

// addElements takes the first of the members with one key.
func (j *jsonColumn) addElements(v jsonread.Value) bool {
	first, items, seen := len(j.parts[0].valid), j.parts[len(j.parts)-1], map[string]bool{}
	for key, item := range v.Parts() {
		rows, repeated := len(items.valid), false
		if keys := j.parts[0]; j.id == arrow.MAP {
			keys.contents = append(keys.contents, key...)
			text := asString(keys.contents[len(keys.contents)-len(key):])
			if repeated = seen[text]; !repeated {
				seen[text] = true
			}
			keys.end(true)
		}
		if !items.add(item) && item.Kind() != jsonread.KindNull || rows%256 == 255 && j.meter.poll() != nil {
			j.cutParts(first)
			return false
		}
		if repeated {
			j.cutParts(rows)
		}
	}
	return true
}

// cutParts leaves each part so many rows.
func (j *jsonColumn) cutParts(rows int) {
	for _, part := range j.parts {
		inner := rows
		if part.valid = part.valid[:rows]; part.offsets != nil {
			part.offsets, inner = part.offsets[:rows+1], int(part.offsets[rows])
		}
		if part.cutParts(inner); !isNested(part.typ) && !isNull(part.typ) {
			part.contents = part.contents[:inner*max(part.width, 1)]
		}
	}
}

func (j *jsonColumn) finish() arrow.Array {
	rows := len(j.valid)
	valid, children := rowsWhere(rows, func(row int) bool { return j.valid[row] }), make([]arrow.Array, len(j.parts))
	for i, part := range j.parts {
		children[i] = part.finish()
	}
	contents := [][]byte{arrow.GetBytes(j.offsets)}
	switch j.id {
	case arrow.NULL:
		return array.NewNull(rows)
	case arrow.STRUCT:
		contents = nil
	case arrow.LIST:
	case arrow.MAP:
		entries := children[0].Len()
		children = []arrow.Array{assemble(elementOf(j.typ), entries, allRows(entries), nil, children...)}
	case arrow.STRING, arrow.BINARY:
		contents = append(contents, j.contents)
	case arrow.BOOL:
		contents[0] = rowsWhere(rows, func(row int) bool { return j.contents[row] != 0 })
	default:
		contents[0] = j.contents
	}
	return assemble(j.typ, rows, valid, contents, children...)
}

var nonFiniteInJSON = []string{"NaN", "Infinity", "+Infinity", "-Infinity", "+INF", "-INF"}

// jsonReader gives a function that appends a value that is not null as a type stores it, with a byte for a boolean.
func jsonReader(t arrow.DataType) func([]byte, jsonread.Value) ([]byte, bool) {
	switch {
	case isString(t):
		return func(dst []byte, v jsonread.Value) ([]byte, bool) { return appendJSONText(dst, v), true }
	case isBinary(t):
		return func(dst []byte, v jsonread.Value) ([]byte, bool) {
			if v.Kind() != jsonread.KindString {
				return nil, false
			}
			dst, err := base64.StdEncoding.AppendDecode(dst, v.Text())
			return dst, err == nil
		}
	case isBoolean(t):
		return func(dst []byte, v jsonread.Value) ([]byte, bool) {
			return append(dst, bit(string(v.Text()) == "true")), v.Kind() == jsonread.KindBoolean
		}
	case isFloat(t):
		return readsJSON(t, func(text string, kind jsonread.Kind) (float64, error) {
			if kind == jsonread.KindString && !slices.Contains(nonFiniteInJSON, text) {
				return 0, errSyntax
			}
			return parseFloat(text, 8*width(t))
		})
	case isDecimal(t):
		d := types.AsDecimal(t)
		return readsJSON(t, func(text string, _ jsonread.Kind) (decimal, error) {
			return textconv.ParseDecimal(text, d.Precision, d.Scale)
		})
	case isInteger(t) || isDatetime(t):
		bits, integer, zones := 8*width(t), isInteger(t), cached(parseZone)
		return readsJSON(t, func(text string, kind jsonread.Kind) (int64, error) {
			switch whole, quoted := kind == jsonread.KindInteger, kind == jsonread.KindString; {
			case whole && integer:
				return strconv.ParseInt(text, 10, bits)
			case quoted && isDate(t):
				return parseDate(text)
			case quoted && isTimestamp(t):
				return parseTimestamp(strings.Clone(text), isInstant(t), zones) // the cache keeps a part of it
			case whole && isInstant(t):
				seconds, _ := strconv.ParseInt(text, 10, 64) // one that is too large gives an end, which overflows
				return multiply(seconds, secondMicros)
			}
			return 0, errSyntax
		})
	}
	return func([]byte, jsonread.Value) ([]byte, bool) { return nil, false }
}

// readsJSON is jsonReader for a type of fixed width, given a parser of strings and numbers.
func readsJSON[T scalar](t arrow.DataType, parse func(text string, kind jsonread.Kind) (T, error)) func([]byte, jsonread.Value) ([]byte, bool) {
	stored := newContents(t, 1)[:width(t)]
	one, store := valuesIn[T](stored), storer[T](t, stored)
	if store != nil {
		one = make([]T, 1)
	}
	return func(dst []byte, v jsonread.Value) (_ []byte, fits bool) {
		if kind := v.Kind(); kind == jsonread.KindString || kind == jsonread.KindInteger || kind == jsonread.KindReal {
			var err error
			if one[0], err = parse(asString(v.Text()), kind); store != nil {
				store(0, one)
			}
			fits = err == nil
		}
		return append(dst, stored...), fits
	}
}

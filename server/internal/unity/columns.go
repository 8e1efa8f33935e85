package unity

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/server/internal/api"
)

// columnInfo is the JSON of a column, or of a function's parameter.
type columnInfo struct {
	Name           string `json:"name"`
	TypeText       string `json:"type_text"`
	TypeJSON       string `json:"type_json"`
	TypeName       string `json:"type_name"`
	TypePrecision  *int32 `json:"type_precision,omitempty"`
	TypeScale      *int32 `json:"type_scale,omitempty"`
	Position       int    `json:"position"`
	Comment        string `json:"comment,omitempty"`
	Nullable       *bool  `json:"nullable,omitempty"`
	PartitionIndex *int   `json:"partition_index,omitempty"`
	// ParameterDefault is read only to be refused.
	ParameterDefault string `json:"parameter_default,omitempty"`
}

// structJSON is a schema as the Delta log has it, with its fields left as text.
type structJSON struct {
	Type   string            `json:"type"`
	Fields []json.RawMessage `json:"fields"`
}

func typeName(t types.Type) string {
	name, _, _ := strings.Cut(t.Name, "(")
	renamed := map[string]string{"integer": "int", "void": "null"}
	return strings.ToUpper(cmp.Or(renamed[name], name))
}

// describeColumns takes fields whose only metadata is a comment: Polars refuses
// metadata that is not text.
func describeColumns(fields types.Fields, partitionBy []string) []columnInfo {
	var spelled structJSON
	_ = json.Unmarshal([]byte(fields.JSON()), &spelled) // it is JSON of that shape
	columns := make([]columnInfo, len(fields))
	for i, f := range fields {
		column := columnInfo{
			Name: f.Name, TypeText: f.Type.String(), TypeJSON: string(spelled.Fields[i]), TypeName: typeName(f.Type),
			Position: i, Nullable: &f.Nullable,
		}
		column.Comment, _ = f.Metadata.Text(types.CommentKey)
		if decimal, ok := f.Type.Arrow().(*arrow.Decimal128Type); ok {
			column.TypePrecision, column.TypeScale = &decimal.Precision, &decimal.Scale
		}
		if index := slices.IndexFunc(partitionBy, func(name string) bool { return strings.EqualFold(name, f.Name) }); index >= 0 {
			column.PartitionIndex = &index
		}
		columns[i] = column
	}
	return columns
}

// describeStored describes a view's columns or a function's parameters.
func describeStored(stored []catalog.Column) ([]columnInfo, error) {
	fields, err := metastore.FieldsOf(stored)
	if err != nil {
		return nil, err
	}
	for i := range fields {
		fields[i].Type.DropLengths()
	}
	return describeColumns(fields, nil), nil
}

// parseColumns gives the columns of a request by their positions, and the names of
// those that partition the table.
func parseColumns(columns []columnInfo) (fields types.Fields, partitionBy []string, err error) {
	slices.SortStableFunc(columns, func(a, b columnInfo) int { return cmp.Compare(a.Position, b.Position) })
	partitions := map[int]string{}
	for _, column := range columns {
		f, err := column.field()
		if err != nil {
			return nil, nil, api.Invalidf("the column %.300q: %v", column.Name, err)
		}
		if fields = append(fields, f); column.PartitionIndex == nil {
			continue
		}
		if other, taken := partitions[*column.PartitionIndex]; taken {
			return nil, nil, api.Invalidf("the columns %.300q and %.300q have the same partition_index", other, f.Name)
		}
		partitions[*column.PartitionIndex] = f.Name
	}
	for index := range len(partitions) {
		name, ok := partitions[index]
		if !ok {
			return nil, nil, api.Invalidf("no column has the partition_index %d; they count from 0", index)
		}
		partitionBy = append(partitionBy, name)
	}
	if _, err := types.FromDeclared(fields.Declared()); err != nil {
		return nil, nil, api.Invalidf("columns: %v", err)
	}
	return fields, partitionBy, nil
}

// field goes by type_json if there is one: clients leave names unquoted in
// type_text, and Spark cuts a long one short. Only the text may tell a length.
func (c columnInfo) field() (f types.Field, err error) {
	f.Nullable = true
	f.Type, err = syntax.ParseSizedType(c.TypeText)
	if _, _, sized := f.Type.Length(); c.TypeJSON != "" {
		text := f.Type
		if f, err = parseTypeJSON(c.TypeJSON); sized && f.Type.Name == "string" {
			f.Type = text
		}
	} else if c.TypeText == "" {
		err = errors.New("it needs a type_json or a type_text")
	}
	if err != nil {
		return f, err
	}
	if f.Name = c.Name; c.Nullable != nil {
		f.Nullable = *c.Nullable
	}
	if c.Comment != "" {
		f.Metadata = f.Metadata.With(types.CommentKey, c.Comment)
	}
	return types.Fields{f}.Unsized()[0], nil
}

// parseTypeJSON takes a whole field, as the specification has it, or a bare type,
// as older connectors send.
func parseTypeJSON(text string) (types.Field, error) {
	field := json.RawMessage(text)
	if !json.Valid(field) {
		return types.Field{}, errors.New("its type_json is not JSON")
	}
	var whole struct{ Name *string }
	if json.Unmarshal(field, &whole) != nil || whole.Name == nil {
		field = json.RawMessage(`{"name":"type_json","type":` + text + `}`)
	}
	wrapped, err := json.Marshal(structJSON{types.Struct, []json.RawMessage{field}})
	if err != nil {
		return types.Field{}, err
	}
	fields, err := types.ParseJSON(string(wrapped))
	if err != nil {
		return types.Field{}, err
	}
	return fields[0], nil
}

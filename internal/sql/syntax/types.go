package syntax

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/types"
)

// ParseSchema reads a column list, such as "id bigint not null, tags array<string>
// comment 'free text'". The result is as [types.Fields.Declared] gives it.
func ParseSchema(text string) (*arrow.Schema, error) {
	p := NewParser(text)
	fields := p.fields(0)
	if err := p.finish("a comma or the end"); err != nil {
		return nil, fmt.Errorf("schema: %w", err)
	}
	return fields.Unsized().Declared(), nil
}

// ParseType reads one type. A char or varchar is a string.
func ParseType(text string) (types.Type, error) {
	t, err := ParseSizedType(text)
	t.DropLengths()
	return t, err
}

// ParseSizedType is ParseType, and keeps the lengths of char and varchar.
func ParseSizedType(text string) (types.Type, error) {
	p := NewParser(text)
	t := p.SizedType()
	if err := p.finish("the end of the type"); err != nil {
		return types.Type{}, err
	}
	return t, nil
}

// finish expects the end. Its error is no [*Error], which callers would take for a place in their statement.
func (p *Parser) finish(want string) error {
	if p.token.Kind != EndToken {
		p.Want(want)
	}
	fault, failed := errors.AsType[*Error](p.err)
	switch {
	case !failed:
		return nil
	case fault.Offset == len(p.text):
		return errors.New(fault.Message)
	}
	return fmt.Errorf("at character %d: %s", utf8.RuneCountInString(p.text[:fault.Offset])+1, fault.Message)
}

// Sized returns a copy of some columns in which lengths have moved from the metadata,
// where they are SQL, into the types. One that cannot be understood stays in the metadata.
func Sized(fields types.Fields) types.Fields {
	fields = fields.Clone()
	for _, f := range fields.Walk() {
		if text, ok := f.Metadata.Text(types.LengthsKey); ok {
			if sized, err := ParseSizedType(text); err == nil {
				f.Type.TakeLengths(sized)
				delete(f.Metadata, types.LengthsKey)
			}
		}
	}
	return fields
}

// Type takes a data type, and returns its canonical Arrow form.
func (p *Parser) Type() arrow.DataType {
	if t := p.SizedType(); p.err == nil {
		return t.Arrow()
	}
	return arrow.Null
}

// SizedType takes a data type, and keeps the lengths of char and varchar.
func (p *Parser) SizedType() types.Type { return p.dataType(0) }

func (p *Parser) dataType(depth int) (t types.Type) {
	first := p.token
	word := strings.ToLower(first.Text)
	switch most, known := types.Sizes(word); {
	case depth > types.MaxDepth:
		p.Fail(first.Start, "%v", types.ErrTooDeep)
	case first.isAny(types.Struct, types.Array, types.Map):
		p.Expect(word, "<")
		t = types.Type{Name: word, Fields: p.typeParts(word, depth)}
		p.Expect(">")
	case first.Kind != WordToken || !known:
		p.Want("a type such as string, bigint, double, decimal(10,2), boolean, date or timestamp")
	default:
		p.Next()
		var err error
		if t, err = types.Named(word, p.sizes(most)...); err != nil {
			p.Fail(first.Start, "%v", err)
		}
	}
	return t
}

// sizes takes up to so many numbers in parentheses, if they come next.
func (p *Parser) sizes(most int) (sizes []int32) {
	if most == 0 || !p.Accept("(") {
		return nil
	}
	for len(sizes) == 0 || len(sizes) < most && p.Accept(",") {
		n, err := strconv.ParseInt(p.token.Text, 10, 32)
		if p.token.Kind != NumberToken || err != nil {
			p.Want("a number")
		}
		p.Next()
		sizes = append(sizes, int32(n))
	}
	p.Expect(")")
	return sizes
}

func (p *Parser) typeParts(kind string, depth int) types.Fields {
	if kind == types.Struct {
		return p.fields(depth)
	}
	first := p.dataType(depth + 1)
	if kind == types.Array {
		return types.Fields{{Name: "element", Type: first, Nullable: true}}
	}
	if !p.Accept(",") {
		p.Want("a comma")
	}
	return types.Fields{{Name: "key", Type: first}, {Name: "value", Type: p.dataType(depth + 1), Nullable: true}}
}

// fields takes the columns of a schema, at depth 0, or the fields of a struct.
func (p *Parser) fields(depth int) types.Fields {
	start := p.token.Start
	fields := types.Fields(Separated(p, func(*Parser) types.Field { return p.field(depth) }))
	if err := fields.CheckNames(); err != nil {
		p.Fail(start, "%v", err)
	}
	return fields
}

func (p *Parser) field(depth int) types.Field {
	// A name such as 2024 needs no backticks here, and stored types have none around it.
	name := p.token.Text
	if numeral := p.token.Kind == NumberToken && wordSize(name) == len(name); name == "" || !p.AtName() && !numeral {
		p.Want("a column name")
		return types.Field{}
	}
	p.Next()
	p.Accept(":")
	c := ColumnDefinition{Field: types.Field{Name: name, Type: p.dataType(depth + 1), Nullable: true}}
	for more := true; more; more = p.ColumnClause(&c) {
		if depth > 0 && p.token.isAny("default", "generated") {
			p.Fail(p.token.Start, "only a top-level column can have DEFAULT or GENERATED")
		}
	}
	// A hundred names would bury the cause.
	if fault, failed := errors.AsType[*Error](p.err); failed && fault.Message != types.ErrTooDeep.Error() {
		fault.Message = fmt.Sprintf("column %q: %s", name, fault.Message)
	}
	return c.Field
}

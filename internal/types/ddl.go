package types

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
)

const namePattern = `[\pL\pM\pN_]+`

var (
	plainName = regexp.MustCompile(`^` + namePattern + `$`)
	// A token is a word, a `name`, a 'string' or any one character.
	ddlToken = regexp.MustCompile("(?s)^(?:" + namePattern + "|`(?:[^`]|``)*`|'(?:[^'\\\\]|''|\\\\.)*'|\"(?:[^\"\\\\]|\\\\.)*\"|.)")
)

// QuoteName puts a name in backticks unless it is a plain word.
func QuoteName(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

// ParseDDL reads a column list in Spark SQL, such as
// "id bigint not null, tags array<string> comment 'free text'". The result is as
// Declared gives it.
func ParseDDL(text string) (*arrow.Schema, error) {
	p := newDDLParser(text)
	fields, err := p.fields(0)
	if err == nil && p.token != "" {
		err = p.want("a comma or the end")
	}
	if err != nil {
		return nil, fmt.Errorf("schema: %w", err)
	}
	return fields.Unsized().Declared(), nil
}

// ParseType reads one type in Spark SQL. A char or varchar is a string.
func ParseType(text string) (Type, error) {
	t, err := ParseSizedType(text)
	t.dropLengths()
	return t, err
}

// ParseSizedType is ParseType, and keeps lengths as Sized does.
func ParseSizedType(text string) (Type, error) {
	p := newDDLParser(text)
	t, err := p.dataType(0)
	if err == nil && p.token != "" {
		err = p.want("the end of the type")
	}
	return t, err
}

type ddlParser struct {
	text  string
	token string // empty at the end
	start int    // of the token
}

func newDDLParser(text string) *ddlParser {
	p := &ddlParser{text: text}
	p.take()
	return p
}

// take returns the token and moves to the next.
func (p *ddlParser) take() string {
	taken := p.token
	rest := strings.TrimLeft(p.text[p.start+len(taken):], " \t\r\n")
	p.start, p.token = len(p.text)-len(rest), ddlToken.FindString(rest)
	return taken
}

func (p *ddlParser) accept(token string) bool {
	if !strings.EqualFold(p.token, token) {
		return false
	}
	p.take()
	return true
}

func (p *ddlParser) expect(token string) error {
	if p.accept(token) {
		return nil
	}
	return p.want(strconv.Quote(token))
}

func (p *ddlParser) want(what string) error {
	if p.token == "" {
		return fmt.Errorf("expected %s, but the text ends", what)
	}
	return fmt.Errorf("expected %s at character %d, not %q", what, utf8.RuneCountInString(p.text[:p.start])+1, p.token)
}

func (p *ddlParser) fields(depth int) (Fields, error) {
	var fields Fields
	for more := true; more; more = p.accept(",") {
		f, err := p.field(depth)
		if err != nil {
			return nil, err
		}
		fields = append(fields, f)
	}
	return fields, fields.checkNames()
}

func (p *ddlParser) field(depth int) (f Field, err error) {
	switch {
	case len(p.token) > 2 && p.token[0] == '`':
		quoted := p.take()
		f.Name = strings.ReplaceAll(quoted[1:len(quoted)-1], "``", "`")
	case plainName.MatchString(p.token):
		f.Name = p.take()
	default:
		return f, p.want("a column name")
	}
	p.accept(":")
	if f.Type, err = p.dataType(depth + 1); err != nil {
		return f, inColumn(f.Name, err)
	}
	if err := p.clauses(&f, depth == 0); err != nil {
		return f, inColumn(f.Name, err)
	}
	return f, nil
}

var typeAliases = map[string]string{"real": "float", "bool": "boolean", "timestamp_ltz": "timestamp"}

func (p *ddlParser) dataType(depth int) (Type, error) {
	if depth > MaxDepth {
		return Type{}, errTooDeep
	}
	switch word := strings.ToLower(p.token); word {
	case Struct, Array, Map:
		p.take()
		return p.container(word, depth)
	case "decimal", "dec", "numeric":
		p.take()
		sizes, err := p.sizes(10, 0)
		if err != nil {
			return Type{}, err
		}
		return decimalType(sizes[0], sizes[1])
	case "varchar", "char":
		if p.take(); p.token != "(" {
			return Type{Name: "string"}, nil
		}
		sizes, err := p.sizes(0)
		if err != nil {
			return Type{}, err
		}
		return Type{Name: fmt.Sprintf("%s(%d)", word, sizes[0])}, nil
	default:
		known, ok := findPrimitive(func(p primitive) bool {
			return p.name == word || p.sql == word || p.name == typeAliases[word]
		})
		if !ok {
			return Type{}, p.want("a type such as string, bigint, double, decimal(10,2), boolean, date or timestamp")
		}
		p.take()
		return Type{Name: known.name}, nil
	}
}

// sizes reads optional numbers in parentheses over their defaults.
func (p *ddlParser) sizes(sizes ...int32) ([]int32, error) {
	if !p.accept("(") {
		return sizes, nil
	}
	for i := 0; i == 0 || i < len(sizes) && p.accept(","); i++ {
		n, err := strconv.ParseInt(p.token, 10, 32)
		if err != nil {
			return nil, p.want("a number")
		}
		p.take()
		sizes[i] = int32(n)
	}
	return sizes, p.expect(")")
}

func (p *ddlParser) container(kind string, depth int) (t Type, err error) {
	if err := p.expect("<"); err != nil {
		return t, err
	}
	t.Name = kind
	switch kind {
	case Struct:
		t.Fields, err = p.fields(depth)
	case Array:
		t.Fields, err = p.parts(depth, "element")
	case Map:
		t.Fields, err = p.parts(depth, "key", "value")
	}
	if err != nil {
		return t, err
	}
	return t, p.expect(">")
}

func (p *ddlParser) parts(depth int, names ...string) (Fields, error) {
	parts := make(Fields, len(names))
	for i, name := range names {
		if i > 0 && !p.accept(",") {
			return nil, p.want("a comma")
		}
		t, err := p.dataType(depth + 1)
		if err != nil {
			return nil, err
		}
		parts[i] = Field{Name: name, Type: t, Nullable: name != "key"}
	}
	return parts, nil
}

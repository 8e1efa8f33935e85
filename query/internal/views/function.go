package views

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/dialect"
	"github.com/levee/levee/query/internal/stmt"
)

type createFunction struct {
	creation
	parameters []arrow.Field
	returns    arrow.DataType // nil for that of the body
	body       syntax.Span
}

// traits may follow a function's signature, and change nothing.
var traits = []string{"language sql", "deterministic", "not deterministic", "contains sql", "reads sql data"}

func parseCreateFunction(p *syntax.Parser, head creation) stmt.Statement {
	c := &createFunction{creation: head}
	if !p.Accept("(", ")") {
		c.parameters = syntax.Bracketed(p, parseParameter)
	}
	if p.Accept("returns") {
		if p.At("table") {
			p.Fail(p.Peek().Start, "a function returns one value; store a query as a view")
		}
		c.returns = p.Type()
	}
	for {
		if p.At("comment") {
			c.comment = parseComment(p)
		} else if !p.AcceptAny(traits...) {
			break
		}
	}
	if p.Accept("language") {
		p.Want("SQL")
	}
	p.Expect("return")
	c.body.Start = p.Peek().Start
	p.FunctionBody()
	c.body.End = p.Offset()
	return c
}

func parseParameter(p *syntax.Parser) arrow.Field {
	f := arrow.Field{Name: p.Name(), Type: p.Type(), Nullable: true}
	if p.At("default") {
		p.Fail(p.Peek().Start, "a parameter cannot have a default")
	}
	f.Metadata = arrow.MetadataFrom(map[string]string{types.CommentKey: parseComment(p)})
	return f
}

func (c *createFunction) Run(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
	name, err := c.name.whole(s)
	if err != nil {
		return nil, err
	}
	if err := refuseArgs(s); err != nil {
		return nil, err
	}
	definition := catalog.FunctionDefinition{
		Parameters: spell(arrow.NewSchema(c.parameters, nil)), Body: s.Text[c.body.Start:c.body.End], Catalog: s.Catalog, Schema: s.Schema,
	}
	if c.returns != nil {
		definition.Returns = types.TypeName(c.returns)
	}
	_, err = s.Session.CreateFunction(ctx, name, definition, c.options())
	if inBody, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, stmt.Within(c.body.Start, fmt.Errorf("in the body: %w", inBody))
	} else if err != nil {
		return nil, stmt.At(c.name.at, err)
	}
	if short := name[strings.LastIndexByte(name, '.')+1:]; dialect.IsBuiltin(short) {
		s.Notify(fmt.Sprintf("%s is also a built-in function, so call this one with its schema", short))
	}
	return nil, nil
}

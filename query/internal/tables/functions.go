package tables

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/stmt"
)

// A function is a user's, parsed.
type function struct {
	name       string
	parameters []arrow.Field
	returns    arrow.DataType
	body       *syntax.Node
}

// An inlinedCall gives a function's body its arguments.
type inlinedCall struct {
	*function
	offset int
	args   []*syntax.Node
	sizes  []int
}

// function rewrites a call whose arguments have been rewritten.
func (p *pass) function(ctx context.Context, n *syntax.Node, sizes []int, size int) (*syntax.Node, int, error) {
	if len(n.Path) < 2 {
		if known, err := p.aboutSession(ctx, n); known != nil || err != nil {
			return known, size, err
		}
		if expr.IsFunction(n.Text) {
			return n, size, nil
		}
	}
	if p.call != nil { // its names are its owner's to resolve
		return nil, 0, needsQuery(n.Offset, "the function %s can only be used in a query", p.call.name)
	}
	f, err := p.lookUp(ctx, n)
	if err != nil {
		return nil, 0, err
	}
	if len(n.Args) != len(f.parameters) {
		return nil, 0, stmt.At(n.Offset, stmt.Invalidf("%s takes %d arguments, not %d", f.name, len(f.parameters), len(n.Args)))
	}
	body, size, err := (&pass{rewriter: p.rewriter, call: &inlinedCall{f, n.Offset, n.Args, sizes}}).node(ctx, f.body)
	if err != nil {
		return nil, 0, err
	}
	return cast(body, f.returns, n.Offset), size + 1, nil
}

func cast(n *syntax.Node, to arrow.DataType, offset int) *syntax.Node {
	return &syntax.Node{Kind: syntax.Cast, Offset: offset, Text: "cast", Type: to, Args: []*syntax.Node{n}}
}

// parameter gives the argument that a name in the body stands for, or nil.
func (c *inlinedCall) parameter(path []string) (*syntax.Node, int) {
	i := types.FieldIndex(c.parameters, path[0])
	if i < 0 {
		return nil, 0
	}
	value := cast(c.args[i], c.parameters[i].Type, c.args[i].Offset)
	for _, field := range path[1:] {
		value = &syntax.Node{Kind: syntax.Field, Offset: c.offset, Text: field, Args: []*syntax.Node{value}}
	}
	return value, c.sizes[i] + len(path)
}

func (r *rewriter) lookUp(ctx context.Context, call *syntax.Node) (*function, error) {
	path := call.Path
	if len(path) == 0 {
		path = []string{call.Text}
	}
	name, err := r.state.ObjectName(path)
	if err != nil || r.functions[name] != nil {
		return r.functions[name], stmt.At(call.Offset, err)
	}
	stored, err := r.state.Governed.Function(ctx, name, nil)
	if len(path) == 1 && mayBeMissing(err) {
		return nil, needsQuery(call.Offset, "the function %.100s is unknown, or can only be used in a query", syntax.QuoteName(call.Text))
	} else if err != nil {
		return nil, stmt.At(call.Offset, err)
	}
	f := &function{name: name}
	if f.body, err = syntax.Parse(stored.Body); err != nil {
		return nil, needsQuery(call.Offset, "the function %s can only be used in a query", name)
	}
	returns, err := syntax.ParseType(stored.Returns)
	for _, parameter := range stored.Parameters {
		t, parameterErr := syntax.ParseType(parameter.Type)
		if err = errors.Join(err, parameterErr); err == nil {
			f.parameters = append(f.parameters, arrow.Field{Name: parameter.Name, Type: t.Arrow()})
		}
	}
	if err != nil {
		return nil, stmt.At(call.Offset, fmt.Errorf("the function %s: %w", name, err))
	}
	f.returns, r.functions[name] = returns.Arrow(), f
	return f, nil
}

func mayBeMissing(err error) bool {
	denied, ok := errors.AsType[*catalog.DeniedError](err)
	return ok && denied.Hidden || errors.Is(err, catalog.ErrNotFound)
}

// aboutSession writes out a call that tells of the caller, the namespace or the
// statement's time. It returns nil for any other.
func (r *rewriter) aboutSession(ctx context.Context, n *syntax.Node) (*syntax.Node, error) {
	constant := &syntax.Node{Kind: syntax.String, Offset: n.Offset}
	switch n.Text {
	case "is_member", "is_account_group_member":
		return r.membership(ctx, n)
	case "current_user", "session_user", "user":
		constant.Text = string(r.state.Session.Principal())
	case "current_catalog":
		constant.Text = r.state.Catalog
	case "current_schema", "current_database":
		constant.Text = r.state.Schema
	case "current_timestamp", "now":
		constant.Kind, constant.Type = syntax.Typed, arrow.FixedWidthTypes.Timestamp_us
		constant.Text = r.state.Now.UTC().Format("2006-01-02 15:04:05.999999")
	case "current_date":
		constant.Kind, constant.Type = syntax.Typed, arrow.FixedWidthTypes.Date32
		constant.Text = r.state.Now.UTC().Format("2006-01-02")
	default:
		return nil, nil
	}
	if len(n.Args) > 0 {
		return nil, stmt.At(n.Offset, stmt.Invalidf("%s takes no argument", n.Text))
	}
	return constant, nil
}

// membership gives (lower(group) IN (the caller's groups)) IS TRUE.
func (r *rewriter) membership(ctx context.Context, n *syntax.Node) (_ *syntax.Node, err error) {
	if len(n.Args) != 1 {
		return nil, stmt.At(n.Offset, stmt.Invalidf("%s takes the name of a group", n.Text))
	}
	if r.reader == nil {
		if r.reader, err = r.state.Reader(ctx); err != nil {
			return nil, err
		}
	}
	operands := []*syntax.Node{{Kind: syntax.Call, Offset: n.Offset, Text: "lower", Args: n.Args}, {Kind: syntax.Null, Offset: n.Offset}}
	for _, group := range r.reader.Groups {
		operands = append(operands, &syntax.Node{Kind: syntax.String, Offset: n.Offset, Text: strings.ToLower(group)})
	}
	return operator("is true", n.Offset, operator("in", n.Offset, operands...)), nil
}

func operator(symbol string, offset int, operands ...*syntax.Node) *syntax.Node {
	return &syntax.Node{Kind: syntax.Operator, Offset: offset, Text: symbol, Args: operands}
}

package metastore

import (
	"fmt"
	"strings"

	"github.com/levee/levee/internal/metastore/policy"
	"github.com/levee/levee/internal/sql/syntax"
)

// An argument of a tag policy's function is an alias, or else a constant in SQL.
type argument struct {
	Alias    string `json:"alias,omitempty"`
	Constant string `json:"constant,omitempty"`
}

func (a argument) String() string {
	if a.Constant != "" {
		return a.Constant
	}
	return syntax.QuoteName(a.Alias)
}

// TakeArgument takes one of a [TagPolicy]'s Using from a statement, and gives it as SQL.
func TakeArgument(p *syntax.Parser) string { return takeArgument(p).String() }

func takeArgument(p *syntax.Parser) argument {
	sign := ""
	if p.Accept("-") {
		sign = "-"
	}
	switch {
	case p.Peek().Kind == syntax.NumberToken:
		return argument{Constant: sign + p.Next().Text}
	case sign != "":
	case p.AtText():
		return argument{Constant: syntax.QuoteString(p.Text())}
	case p.At("true"), p.At("false"), p.At("null"):
		return argument{Constant: strings.ToUpper(p.Next().Text)}
	case p.AtName():
		return argument{Alias: strings.ToLower(p.Name())}
	}
	p.Want("an alias of MATCH COLUMNS, a string, a number, TRUE, FALSE or NULL")
	return argument{}
}

func (r tagRule) arguments() []argument {
	if r.OnColumn == "" {
		return r.Using
	}
	return append([]argument{{Alias: r.OnColumn}}, r.Using...)
}

// constants has those among the arguments, by their places.
func (r tagRule) constants() map[int]string {
	constants := map[int]string{}
	for i, a := range r.arguments() {
		if a.Constant != "" {
			constants[i] = a.Constant
		}
	}
	return constants
}

// withConstants gives a function that calls f with some constants, and takes its other parameters.
func withConstants(f policy.Function, constants map[int]string) policy.Function {
	if len(constants) == 0 {
		return f
	}
	outer := policy.Function{ID: fmt.Sprint(f.ID, constants), Returns: f.Returns, Calls: map[string]*policy.Function{"policy_function": &f}, Closed: f.Closed}
	arguments := make([]string, len(f.Parameters))
	for i, p := range f.Parameters {
		if arguments[i] = constants[i]; arguments[i] == "" {
			arguments[i] = fmt.Sprintf("column_%d", i)
			outer.Parameters = append(outer.Parameters, policy.Parameter{Name: arguments[i], Type: p.Type})
		}
	}
	outer.Body = "policy_function(" + strings.Join(arguments, ", ") + ")"
	return outer
}

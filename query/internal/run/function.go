package run

import (
	"context"
	"errors"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/plan"
	"github.com/levee/levee/query/internal/stmt"
)

func (s *scope) function(ctx context.Context, name []string) (*plan.Function, error) {
	full, err := s.namespace.ObjectName(name)
	if err != nil || s.functions[full] != nil {
		return s.functions[full], err
	}
	stored, err := s.state.Governed.Function(ctx, full, s.stored)
	if len(name) == 1 && s.stored == nil && errors.Is(err, catalog.ErrNotFound) {
		return nil, nil // more likely a built-in function that is misspelt
	} else if err != nil {
		return nil, err
	}
	s.borrowed = s.borrowed || s.stored != nil // an error may quote its parameters or its body
	// A body refers to nothing but its parameters, whoever calls it.
	f := &plan.Function{Name: strings.Split(full, "."), Body: stored.Body}
	for _, parameter := range stored.Parameters {
		t, err := syntax.ParseType(parameter.Type)
		if err != nil {
			return nil, err
		}
		f.Parameters = append(f.Parameters, plan.Parameter{Name: parameter.Name, Type: t.Arrow()})
	}
	returns, err := syntax.ParseType(stored.Returns)
	if err != nil {
		return nil, err
	}
	f.Returns, s.functions[full] = returns.Arrow(), f
	return f, nil
}

// unplaceKernels is for a plan that has the bodies of functions in it. A row's
// error has its place in the text that it arose in, which may then be any of them.
func unplaceKernels(p *plan.Plan) {
	for i, kernel := range p.Kernels {
		p.Kernels[i].Eval = func(args []arrow.Array, rows int) (arrow.Array, error) {
			result, err := kernel.Eval(args, rows)
			return result, stmt.Unplaced(err)
		}
	}
}

package run

import (
	"context"
	"errors"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/sql/expr"
)

func (s *scope) function(ctx context.Context, name []string) (*expr.Function, error) {
	full, err := s.namespace.ObjectName(name)
	if err != nil || s.functions[full] != nil {
		return s.functions[full], err
	}
	f, err := s.state.Governed.Function(ctx, full, s.stored)
	if len(name) == 1 && s.stored == nil && errors.Is(err, catalog.ErrNotFound) {
		return nil, nil // more likely a built-in function that is misspelt
	} else if err != nil {
		return nil, err
	}
	s.borrowed = s.borrowed || s.stored != nil // an error may quote its parameters or its body
	s.functions[full] = f
	return f, nil
}

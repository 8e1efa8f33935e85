package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query"
)

func isView(ctx context.Context, session *levee.Session, table string) bool {
	o, err := session.Get(ctx, catalog.Table(table))
	return err == nil && o.Kind == catalog.KindView
}

// scanView reads a view, which takes a query.
func scanView(ctx context.Context, session *levee.Session, view string, flags scanFlags) (array.RecordReader, error) {
	if flags.version != unset || flags.asOf != nil {
		return nil, fmt.Errorf("%s is a view, which has no versions", view)
	}
	statement := "SELECT *"
	if flags.columns != nil {
		statement = "SELECT " + types.JoinNames(flags.columns, ", ", types.InBackticks)
	}
	statement += " FROM " + types.JoinNames(strings.Split(view, "."), ".", types.InBackticks)
	if flags.where != "" {
		where, err := syntax.Parse(flags.where)
		if err != nil {
			return nil, fmt.Errorf("--where: %w", err)
		}
		statement += " WHERE " + where.String()
	}
	if flags.limit != unset {
		statement += fmt.Sprintf(" LIMIT %d", flags.limit)
	}
	res, err := query.New(session, nil).Exec(ctx, statement)
	if placed, ok := errors.AsType[*query.Error](err); ok {
		return nil, placed.Err // the place is in a text that the user has not seen
	} else if err != nil {
		return nil, err
	}
	return resultRows{res.Rows, res}, nil
}

// resultRows are those of a result, which is closed with them.
type resultRows struct {
	array.RecordReader
	result *query.Result
}

func (r resultRows) Release() { r.result.Close() }

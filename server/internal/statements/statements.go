// Package statements runs one SQL statement as the caller, in the shape of
// Databricks' Statement Execution API with inline results.
package statements

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/levee/levee"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/query"
	"github.com/levee/levee/server/internal/api"
)

// Routes lists the package's routes.
func Routes() []api.Route {
	return []api.Route{
		{Method: http.MethodPost, Pattern: "/api/2.0/sql/statements", Handle: execute, ReadsRows: true},
		{Method: http.MethodPost, Pattern: "/api/2.0/sql/statements/{$}", Handle: execute, ReadsRows: true},
	}
}

type request struct {
	Statement   string      `json:"statement"`
	Catalog     string      `json:"catalog"`
	Schema      string      `json:"schema"`
	Parameters  []parameter `json:"parameters"`
	RowLimit    *int64      `json:"row_limit"`
	ByteLimit   *int64      `json:"byte_limit"`
	WaitTimeout string      `json:"wait_timeout"`
	Format      string      `json:"format"`
	Disposition string      `json:"disposition"`
}

const inlineFormat = "JSON_ARRAY"

func (r *request) check() error {
	switch {
	case r.Statement == "":
		return api.Invalidf("statement is required")
	case r.Format != "" && r.Format != inlineFormat:
		return api.Invalidf("the only format is %s", inlineFormat)
	case r.Disposition != "" && r.Disposition != "INLINE":
		return api.Invalidf("the only disposition is INLINE")
	case r.RowLimit != nil && *r.RowLimit < 0, r.ByteLimit != nil && *r.ByteLimit < 0:
		return api.Invalidf("row_limit and byte_limit cannot be negative")
	}
	return nil
}

// lowered gives a limit of the server's, or a lower one that the caller asks for.
func lowered(limit int64, asked *int64) int64 {
	if asked == nil {
		return limit
	}
	return min(limit, *asked)
}

func execute(c *api.Call) (any, error) {
	var r request
	if err := c.Decode(&r); err != nil {
		return nil, err
	}
	if err := r.check(); err != nil {
		return nil, err
	}
	args, err := bind(r.Parameters)
	if err != nil {
		return nil, err
	}
	ctx := c.Context()
	if r.WaitTimeout != "" {
		wait, err := time.ParseDuration(r.WaitTimeout)
		if err != nil || wait <= 0 {
			return nil, api.Invalidf(`wait_timeout must be a time above zero, such as "30s": no statement outlives its call`)
		}
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, wait)
		defer cancel()
	}

	conn := query.New((*levee.Session)(c.Session), &query.Options{
		Catalog: r.Catalog, Schema: r.Schema, MemoryLimit: c.Limits.Memory, ScratchLimit: c.Limits.Scratch,
	})
	result, err := conn.Exec(ctx, r.Statement, args...)
	if err != nil {
		return nil, failure(ctx, err)
	}
	defer result.Close()
	answer, err := replyOf(c.ID, result, lowered(c.Limits.Rows, r.RowLimit), lowered(c.Limits.Bytes, r.ByteLimit))
	if err != nil {
		return nil, failure(ctx, err)
	}
	if answer.Manifest.Truncated && r.RowLimit == nil && r.ByteLimit == nil {
		return nil, api.Errorf(http.StatusBadRequest, "RESULT_TOO_LARGE",
			"the result has more than %d rows or %d bytes; select less, or give row_limit or byte_limit to get its first rows", c.Limits.Rows, c.Limits.Bytes)
	}
	return answer, nil
}

// failure places a statement's error. Most have no kind, as a division by zero
// has none, so here all are for the caller that are not the server's fault.
func failure(ctx context.Context, err error) error {
	placed, ok := errors.AsType[*query.Error](err)
	if !ok || ctx.Err() != nil || api.IsFault(err) || errors.Is(err, delta.ErrOutcomeUnknown) {
		return errors.Join(err, ctx.Err())
	}
	shown := *api.ErrorOf(placed.Err)
	if shown.Status == http.StatusInternalServerError {
		shown = *api.Errorf(http.StatusBadRequest, "STATEMENT_FAILED", "%v", placed.Err)
	}
	shown.Line, shown.Column = placed.Line, placed.Column
	return &shown
}

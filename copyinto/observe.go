package copyinto

import (
	"context"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

// observed runs a load as one operation of an observer, which may be nil.
func observed(ctx context.Context, observer delta.Observer, table *credentials.Scope, load func(context.Context) (*Result, error)) (*Result, error) {
	ctx, end := observer.Start(ctx, "load", table.String())
	res, err := load(ctx)
	var seen delta.Observation
	if err == nil && res.Committed {
		seen = delta.Observation{Version: new(res.Version), Rows: res.Rows, Bytes: res.BytesRead}
	}
	end(seen, err)
	return res, failure(table, err)
}

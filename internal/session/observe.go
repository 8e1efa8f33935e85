package session

import (
	"context"

	"github.com/levee/levee/delta"
)

// countingOnlyLoads is the observer of a load into a protected table. That has no guard,
// and the commit of one that replaces a file may copy stored rows.
func countingOnlyLoads(observer delta.Observer) delta.Observer {
	if observer == nil {
		return nil
	}
	return func(ctx context.Context, operation, table string) (context.Context, func(delta.Observation)) {
		ctx, report := observer(ctx, operation, table)
		return ctx, func(seen delta.Observation) {
			if operation != "load" {
				seen.Rows, seen.Bytes = 0, 0
			}
			report(seen)
		}
	}
}

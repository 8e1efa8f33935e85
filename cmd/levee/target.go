package main

import (
	"context"

	"github.com/levee/levee"
	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/external"
)

// A loader copies one source into one table.
type loader func(context.Context, *copyinto.LoadOptions) (*copyinto.Result, error)

// openTarget takes a source with the process's own access. Under a metastore only
// its location counts, and the session reaches that as the principal.
func (f copyFlags) openTarget(ctx context.Context, gov *governance, src *external.Source, table string) (loader, error) {
	session, err := gov.session(ctx, table)
	if err != nil {
		return nil, err
	}
	if session == nil {
		scope, err := ambientScope(table)
		return func(ctx context.Context, opts *copyinto.LoadOptions) (*copyinto.Result, error) {
			return copyinto.Load(ctx, scope, src, opts)
		}, err
	}
	options, err := f.sourceOptions()
	from := levee.Source{Path: src.Location().String(), Format: src.Format(), Options: options}
	return func(ctx context.Context, opts *copyinto.LoadOptions) (*copyinto.Result, error) {
		return session.CopyInto(ctx, forSession(table), from, opts)
	}, err
}

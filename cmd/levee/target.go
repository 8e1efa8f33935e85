package main

import (
	"context"

	"github.com/levee/levee"
	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/external"
)

// A copyTarget copies one source into one table.
type copyTarget struct {
	load  func(context.Context, *copyinto.LoadOptions) (*copyinto.Result, error)
	watch func(context.Context, *copyinto.WatchOptions) error
}

// openTarget takes a source with the process's own access. Under a metastore only
// its location counts, and the session reaches that as the principal. Without
// one, it gives opts their quarantine table.
func (f copyFlags) openTarget(ctx context.Context, gov *governance, src *external.Source, table string, opts *copyinto.LoadOptions) (copyTarget, error) {
	session, err := gov.session(ctx, table)
	if session == nil && err == nil && f.quarantine != "" {
		session, err = gov.session(ctx, f.quarantine)
	}
	if err != nil {
		return copyTarget{}, err
	}
	if session == nil {
		scope, err := ambientScope(table)
		if err == nil && f.quarantine != "" {
			opts.Quarantine, err = ambientScope(f.quarantine)
		}
		return copyTarget{
			load: func(ctx context.Context, opts *copyinto.LoadOptions) (*copyinto.Result, error) {
				return copyinto.Load(ctx, scope, src, opts)
			},
			watch: func(ctx context.Context, opts *copyinto.WatchOptions) error {
				return copyinto.Watch(ctx, scope, src, opts)
			},
		}, err
	}
	options, err := f.sourceOptions()
	from := levee.Source{Path: src.Location().String(), Format: src.Format(), Options: options}
	if f.quarantine != "" {
		from.Quarantine = forSession(f.quarantine)
	}
	return copyTarget{
		load: func(ctx context.Context, opts *copyinto.LoadOptions) (*copyinto.Result, error) {
			return session.CopyInto(ctx, forSession(table), from, opts)
		},
		watch: func(ctx context.Context, opts *copyinto.WatchOptions) error {
			return session.Watch(ctx, forSession(table), from, opts)
		},
	}, err
}

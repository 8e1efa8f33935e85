package copyinto

import (
	"context"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/table/seam"
)

// Internal is for Levee's own packages, and is no part of the supported API. It gives
// the options that only they set.
func Internal(opts *Options) *internalOptions { return &opts.internal }

type internalOptions struct {
	// List is a SELECT list that is already parsed, in place of Select and Args.
	List seam.SelectList
	// AdmitReplacing may refuse a load that is about to take stored rows out.
	AdmitReplacing func(context.Context) error
	// Conceal gives what may be shown of an error in doing that.
	Conceal func(context.Context, error) error
	// AdmitWidening may refuse to change a column's type.
	AdmitWidening func(context.Context) error
	// QuarantineTable is used to open that table, in place of the options of the one that is loaded.
	QuarantineTable *delta.Options
	// Unnamed says that the table may yet be given up, so that its bad rows must wait for Deliver.
	Unnamed bool
	// Load makes the loads of a watch, in place of [Load] on its table and source.
	Load func(context.Context, *LoadOptions) (*Result, error)

	round *round // nil unless the load is one of a watch
}

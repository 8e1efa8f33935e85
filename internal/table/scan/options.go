// Package scan is what the scans of all formats share: their options, and the plan
// that takes stored rows through a policy, a predicate and a limit.
package scan

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/structs"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/seam"
)

// Options narrow a scan. They are public as delta.ScanOptions, so the rest is set by
// functions and not by methods.
type Options struct {
	// Columns are the ones to read, in this order, ignoring case. Nil reads all.
	Columns []string
	// Where is a predicate in Spark SQL, such as "day >= ? AND kind IN ('a', 'b')".
	// Files, row groups and pages that cannot match it are not read. Through a Session it
	// may use current_user() and is_account_group_member('name').
	Where string
	// Args are the values of its ? marks in order, or sql.Named ones for :name.
	// They are never read as SQL.
	Args []any
	// Limit is the most rows to return, if it is above zero.
	Limit int64
	// Version, or else AsOf, reads a Delta table as it was.
	Version *int64
	AsOf    *time.Time
	// ReadAhead bounds the bytes of a Delta table's batches that are decoded and not yet
	// taken. Zero means 16 MiB for each core, and at least 128 MiB on an object store.
	ReadAhead int64

	parsed seam.Expression // in place of Where
	policy Policy
	trace  seam.Trace
}

// Copy gives options that the caller may change, also for nil.
func Copy(opts *Options) *Options { return new(*cmp.Or(opts, &Options{})) }

// Where gives the options with a predicate that takes the place of their text.
func Where(opts *Options, predicate seam.Expression) *Options {
	opts = Copy(opts)
	opts.parsed = predicate
	return opts
}

// Under gives the options with a policy.
func Under(opts *Options, policy Policy) *Options {
	opts = Copy(opts)
	opts.policy = policy
	return opts
}

// Traced gives the options for a scan whose reader has a Trace.
func Traced(opts *Options, trace seam.Trace) *Options {
	opts = Copy(opts)
	opts.trace = trace
	return opts
}

// ForStruct gives the options with the columns that T has fields for.
func ForStruct[T any](opts *Options, columns *arrow.Schema) (*Options, error) {
	if opts = Copy(opts); opts.Columns != nil {
		return nil, errors.New("the struct's fields choose the columns, so ScanOptions.Columns must be nil")
	}
	decoder, err := structs.NewDecoder[T](columns)
	if err != nil {
		return nil, err
	}
	opts.Columns = decoder.Columns()
	return opts, nil
}

// A Screen takes stored rows to those that may be shown. Columns are numbered as the table's.
type Screen interface {
	// Needs lists, ascending, the columns that must be read to show some.
	Needs(shown []int) []int
	// Apply gives what may be shown of stored rows. It is safe for concurrent use.
	Apply(ctx context.Context, stored []arrow.Array, rows int, shown []int) (visible []arrow.Array, visibleRows int, err error)
}

// A Policy is a row filter and masks at work in one scan.
type Policy interface {
	Screen
	// FiltersRows reports whether it may hide a row.
	FiltersRows() bool
	IsMasked(column int) bool
	// Split divides a predicate, which may be nil, so that the visible rows that match it are
	// those that pass stored, then Remainder, and then late. Either may be nil.
	Split(predicate *expr.Expr) (stored, late *expr.Expr)
	Remainder() Screen
	// Start hears which columns the scan looks at, and gives its schema's metadata or nil.
	Start(shown []int) *arrow.Metadata
	// Step hears of each request for a batch, and gives what may be shown of its error.
	// It is safe for concurrent use.
	Step(err error) error
}

package session

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/metastore/policy"
)

// A TableSpec is what [Session.DefineTable] and [Session.ReplaceTable] make.
type TableSpec struct {
	// A Delta table without a Schema takes that of the log at its Location, and otherwise
	// has no columns yet.
	metastore.TableDefinition
	// Rows, if set, are the first ones, and Schema defaults to theirs. They are not released.
	Rows array.RecordReader
	// ReadVersion is that of [delta.WriteOptions], for Rows from the table that is replaced.
	ReadVersion *int64
}

func (spec TableSpec) isDelta() bool { return strings.EqualFold(cmp.Or(spec.Format, "delta"), "delta") }

func (spec TableSpec) columns() *arrow.Schema {
	if spec.Schema == nil && spec.Rows != nil {
		return spec.Rows.Schema()
	}
	return cmp.Or(spec.Schema, arrow.NewSchema(nil, nil))
}

func (spec TableSpec) check(table string) error {
	switch err := metastore.CheckFormat(spec.TableDefinition); {
	case err != nil:
		return err
	case metastore.IsPath(table) && (!spec.isDelta() || spec.Location != ""):
		return metastore.Invalidf("a table that is named by its path is Delta, and has no other location")
	case metastore.IsPath(table) && (spec.RowFilter != nil || len(spec.Masks) > 0):
		return metastore.Invalidf("a row filter or a mask needs a table with a name")
	}
	return spec.checkMasks(table, slices.Collect(maps.Keys(spec.Masks)))
}

// checkMasks refuses, before any file is written, masks that the spec's layout would give away.
func (spec TableSpec) checkMasks(table string, masked []string) error {
	if err := policy.ShapeOf(spec.PartitionBy, spec.ClusterBy, spec.Properties).CheckMasks(spec.columns(), masked); err != nil {
		return metastore.Invalidf("%s cannot have both its masks and its layout: %v", table, err)
	}
	return nil
}

func (spec TableSpec) createOptions(hooks delta.Options) *delta.CreateOptions {
	opts := metastore.DeltaOptions(spec.TableDefinition)
	opts.Options = hooks
	return opts
}

// replaceRows does not count what was removed, which may have been hidden.
func replaceRows(ctx context.Context, table *delta.Table, spec TableSpec) (*delta.WriteResult, error) {
	done, err := table.Replace(ctx, spec.columns(), spec.Rows, &delta.ReplaceOptions{
		PartitionBy: spec.PartitionBy, ClusterBy: spec.ClusterBy, Constraints: spec.Constraints,
		Properties: spec.Properties, Comment: spec.Comment, ReadVersion: spec.ReadVersion,
	})
	if err != nil {
		return nil, err
	}
	return &delta.WriteResult{Outcome: done.Outcome, Rows: done.RowsWritten, Files: done.FilesAdded, Bytes: done.BytesAdded}, nil
}

package delta

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/format/manifest"
)

// ReplaceOptions describe the new table, as in [CreateOptions].
type ReplaceOptions struct {
	PartitionBy []string
	ClusterBy   []string
	Constraints map[string]string
	Properties  map[string]string
	Comment     string
	// ReadVersion is as in [WriteOptions].
	ReadVersion *int64
}

// Replace gives the table a new definition and new rows, or none for a nil
// reader, as one version. It does not release the reader.
//
// The history and the protocol stay. So do column mapping and in-commit
// timestamps, unless the new properties turn them off. COPY INTO forgets which
// files it has loaded. An append-only table cannot be replaced.
func (t *Table) Replace(ctx context.Context, columns *arrow.Schema, rows array.RecordReader, opts *ReplaceOptions) (*OverwriteResult, error) {
	if opts == nil {
		opts = &ReplaceOptions{}
	}
	var result OverwriteResult
	return operate(ctx, t, opReplace, &result, func(tx *Tx) (s summary, err error) {
		if result, err = tx.replace(ctx, columns, t.checked(rows), opts); err != nil {
			return s, err
		}
		s = summary{operation: "CREATE OR REPLACE TABLE", parameters: definitionParameters(tx.def), metrics: tx.written().metrics()}
		if rows != nil {
			s.operation += " AS SELECT"
		}
		if _, loaded := tx.base.AppVersion(manifest.AppID); loaded {
			s.app = &AppVersion{ID: manifest.AppID, Version: manifest.Empty, NeverExpires: true}
		}
		s.metrics["numDeletedRows"] = result.RowsDeleted
		result.metrics(s.metrics)
		return s, nil
	})
}

func (tx *Tx) replace(ctx context.Context, columns *arrow.Schema, rows array.RecordReader, opts *ReplaceOptions) (result OverwriteResult, err error) {
	def, clustering, err := defineTable(tx.def.Replacing(), columns, opts)
	if err != nil {
		return result, err
	}
	if err := tx.dependOn(ctx, opts.ReadVersion); err != nil {
		return result, err
	}
	tx.forgetApplied()
	deleted, err := tx.deleteWhere(ctx, nil)
	if err != nil {
		return result, err
	}
	if tx.redefine(def); clustering != nil {
		tx.domains = append(tx.domains, clustering)
	}
	if rows != nil {
		_, err = tx.insert(ctx, rows, insertion{})
	}
	return OverwriteResult{FileCounts: tx.counts(), RowsWritten: tx.written().Rows, RowsDeleted: deleted.RowsDeleted}, err
}

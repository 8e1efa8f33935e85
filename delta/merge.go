package delta

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/sql/expr"
)

const defaultMergeBudget = 96 << 20

// MergeOptions adjust Merge.
type MergeOptions struct {
	// With MergeSchema, the table gains those columns of the source that a clause
	// sets, and UpdateAll and InsertAll pass over those that the source lacks.
	WriteOptions
	// Args are the values of the ? or :name marks: first those of the ON
	// condition, then each clause's, its condition before its values.
	Args []any
	// TargetAlias and SourceAlias qualify column names in expressions. They
	// default to "target" and "source".
	TargetAlias, SourceAlias string
	// MemoryBudget is how many bytes of the source are held in memory. A larger
	// source is joined through scratch files in os.TempDir. The default, 96 MiB,
	// is meant to keep a process within 512 MB.
	MemoryBudget int64
}

// A MergeResult says what Merge did.
type MergeResult struct {
	Outcome
	FileCounts
	SourceRows                             int64
	RowsInserted, RowsUpdated, RowsDeleted int64
	// These are the parts of RowsUpdated and RowsDeleted that no source row matched.
	RowsUpdatedNotMatchedBySource, RowsDeletedNotMatchedBySource int64
	// RowsCopied counts the unchanged rows that had to move to new files.
	RowsCopied int64
	// FilesScanned counts the target's files that pruning left to look at.
	FilesScanned int64
	// Spilled is set if the source outgrew the memory budget.
	Spilled bool
}

// ErrMultipleMatches matches every *MultipleMatchesError.
var ErrMultipleMatches = errors.New("several source rows would change one target row")

// A MultipleMatchesError means that a merge has no single result.
type MultipleMatchesError struct {
	// Key is what the target row has in the ON condition's columns, such as "id = 7".
	Key string
}

func (e *MultipleMatchesError) Error() string {
	text := ErrMultipleMatches.Error()
	if e.Key != "" {
		text += ", where " + e.Key
	}
	return text + "; remove the duplicates from the source, or narrow the conditions"
}

func (e *MultipleMatchesError) Unwrap() error { return ErrMultipleMatches }

// Merge inserts, updates and deletes rows in one version, by how they match a
// source. Rows match where on, a Spark SQL predicate over both, is true. Of the
// clauses for a row's case, the first whose condition is true applies.
//
// If two source rows would change one target row, Merge fails with a
// *MultipleMatchesError, unless its only matched clause is an unconditional
// delete. An append-only table takes only merges that just insert.
//
// Merge reads the source once, and does not release it.
func (t *Table) Merge(ctx context.Context, source array.RecordReader, on string, clauses []MergeClause, opts *MergeOptions) (*MergeResult, error) {
	var o MergeOptions
	if opts != nil {
		o = *opts
	}
	o.TargetAlias, o.SourceAlias = cmp.Or(o.TargetAlias, "target"), cmp.Or(o.SourceAlias, "source")
	o.MemoryBudget = cmp.Or(o.MemoryBudget, defaultMergeBudget)
	var result MergeResult
	outcome, err := t.operate(ctx, opMerge, func(tx *Tx) (summary, error) {
		if err := tx.dependOn(ctx, o.ReadVersion); err != nil {
			return summary{}, err
		}
		source = t.checked(source)
		plan, err := tx.planMerge(source, on, clauses, o)
		if err != nil {
			return summary{}, err
		}
		result, err = tx.merge(ctx, plan, source, o.MemoryBudget)
		return summary{operation: "MERGE", parameters: mergeParameters(on, clauses, o.Args), metrics: result.metrics()}, err
	})
	return settle(&result, &result.Outcome, outcome, err)
}

func mergeParameters(on string, clauses []MergeClause, args []any) map[string]string {
	described := [mergeCases][]map[string]string{{}, {}, {}}
	for _, c := range clauses {
		entry := map[string]string{"actionType": string(c.action)}
		var conditions []string
		for _, condition := range c.conditions {
			conditions = append(conditions, expr.AsWritten(condition, args))
		}
		if len(conditions) == 1 {
			entry["predicate"] = conditions[0]
		} else if len(conditions) > 1 {
			entry["predicate"] = "(" + strings.Join(conditions, ") AND (") + ")"
		}
		described[c.when] = append(described[c.when], entry)
	}
	parameters := predicateParameter(on, args)
	for when, name := range [mergeCases]string{"matchedPredicates", "notMatchedPredicates", "notMatchedBySourcePredicates"} {
		text, _ := json.Marshal(described[when]) // strings cannot fail
		parameters[name] = string(text)
	}
	return parameters
}

// metrics have Spark's names.
func (r MergeResult) metrics() map[string]int64 {
	return map[string]int64{
		"numSourceRows":                          r.SourceRows,
		"numOutputRows":                          r.RowsInserted + r.RowsUpdated + r.RowsCopied,
		"numTargetRowsInserted":                  r.RowsInserted,
		"numTargetRowsUpdated":                   r.RowsUpdated,
		"numTargetRowsDeleted":                   r.RowsDeleted,
		"numTargetRowsCopied":                    r.RowsCopied,
		"numTargetRowsMatchedUpdated":            r.RowsUpdated - r.RowsUpdatedNotMatchedBySource,
		"numTargetRowsMatchedDeleted":            r.RowsDeleted - r.RowsDeletedNotMatchedBySource,
		"numTargetRowsNotMatchedBySourceUpdated": r.RowsUpdatedNotMatchedBySource,
		"numTargetRowsNotMatchedBySourceDeleted": r.RowsDeletedNotMatchedBySource,
		"numTargetFilesAdded":                    r.FilesAdded,
		"numTargetFilesRemoved":                  r.FilesRemoved,
		"numTargetBytesAdded":                    r.BytesAdded,
		"numTargetBytesRemoved":                  r.BytesRemoved,
		"numTargetDeletionVectorsAdded":          r.VectorsAdded,
		"numTargetChangeFilesAdded":              r.ChangeFilesAdded,
	}
}

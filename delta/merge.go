package delta

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/table/seam"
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
	// is meant to keep a process within 512 MB. A SQL statement's merge takes at
	// most a quarter of the statement's memory.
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
	opts = cmp.Or(opts, &MergeOptions{})
	if strings.TrimSpace(on) == "" {
		return nil, t.reject(ctx, opMerge, errors.New("the ON condition is empty"))
	}
	condition, list := seam.Where(on, nil), make([]seam.MergeClause, len(clauses))
	texts := []*seam.Expression{&condition}
	for i, clause := range clauses {
		c := clause.spec
		c.Conditions, c.Set = slices.Clone(c.Conditions), slices.Clone(c.Set)
		for j := range c.Conditions {
			texts = append(texts, &c.Conditions[j])
		}
		list[i], texts = c, append(texts, valuesOf(c.Set)...)
	}
	if err := t.parseTogether(ctx, texts, opts.Args); err != nil {
		return nil, t.reject(ctx, opMerge, err)
	}
	return Internal(t).Merge(ctx, source, condition, list, *opts)
}

// Merge is [Table.Merge]. The expressions bring their own arguments.
func (x internalTable) Merge(ctx context.Context, source array.RecordReader, on seam.Expression, clauses []seam.MergeClause, o MergeOptions) (*MergeResult, error) {
	o.TargetAlias, o.SourceAlias = cmp.Or(o.TargetAlias, "target"), cmp.Or(o.SourceAlias, "source")
	o.MemoryBudget = cmp.Or(o.MemoryBudget, defaultMergeBudget)
	var result MergeResult
	var in mergeInput
	defer in.close()
	return operate(ctx, x.table, opMerge, &result, func(tx *Tx) (summary, error) {
		if err := tx.dependOn(ctx, o.ReadVersion); err != nil {
			return summary{}, err
		}
		if in.rows == nil {
			in.rows = x.table.checked(source)
		}
		plan, err := tx.planMerge(ctx, in.rows, on, clauses, o)
		if err != nil {
			return summary{}, tx.harmless(err)
		}
		tx.noteMerged(plan, in.rows)
		result, err = tx.merge(ctx, plan, &in, o.MemoryBudget)
		return summary{operation: "MERGE", parameters: mergeParameters(on, clauses), metrics: result.metrics(), reruns: lostToCompaction}, err
	})
}

func mergeParameters(on seam.Expression, clauses []seam.MergeClause) map[string]string {
	described := [seam.MergeCases][]map[string]string{{}, {}, {}}
	for _, c := range clauses {
		entry := map[string]string{"actionType": string(c.Action)}
		var conditions []string
		for _, condition := range c.Conditions {
			conditions = append(conditions, condition.String())
		}
		if len(conditions) == 1 {
			entry["predicate"] = conditions[0]
		} else if len(conditions) > 1 {
			entry["predicate"] = "(" + strings.Join(conditions, ") AND (") + ")"
		}
		described[c.When] = append(described[c.When], entry)
	}
	parameters := predicateParameter(on)
	for when, name := range [seam.MergeCases]string{"matchedPredicates", "notMatchedPredicates", "notMatchedBySourcePredicates"} {
		text, _ := json.Marshal(described[when]) // strings cannot fail
		parameters[name] = string(text)
	}
	return parameters
}

func (r MergeResult) ofVisibleRows() MergeResult {
	r.FileCounts, r.RowsCopied, r.FilesScanned = FileCounts{}, 0, 0
	return r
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

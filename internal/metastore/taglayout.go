package metastore

import (
	"context"
	"maps"
	"slices"

	"github.com/levee/levee/internal/metastore/policy"
)

// A table's own mask is refused if the rows were sorted by its column, and after a compaction only
// the history says so. A tag policy comes to a table unasked, so each read would have to search that.
// It does only if the table is marked, which happens when the tag or the order arrives.

// isSortedByTagged reports whether the rows are laid out by a tagged column, or one made from it.
func (t *tableDetail) isSortedByTagged(s *survey) bool {
	return s.shape.CheckMasks(s.columns, slices.Collect(maps.Keys(t.ColumnTags))) != nil
}

// markSorted precedes a commit that sorts the rows, or brings sorted ones back.
func (r *redefinition) markSorted(ctx context.Context, writer *Client, will *tableDetail, shape policy.Shape) error {
	if len(r.zOrder()) == 0 && !restores(r.Commit) || will.SortedByTagged || !will.isSortedByTagged(&survey{columns: r.after.Schema(), shape: shape}) {
		return nil
	}
	return writer.change(ctx, "FOLLOW COLUMNS", r.table.securable(), func(tx *txn) error {
		n, err := tx.byID(r.table.id)
		if tx.event.ObjectID = r.table.id; n == nil {
			return err
		}
		n.Table.SortedByTagged = true
		return tx.saveDetail(n)
	})
}

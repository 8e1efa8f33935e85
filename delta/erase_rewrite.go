package delta

import (
	"context"
	"errors"
	"slices"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/datafile"
)

// A replacement is a tainted file, and the Writer of its other rows, or nil if it has none.
type replacement struct {
	match
	rest *Writer
}

// rewrite commits a version whose files hold nothing but live rows that do not match. It depends
// on no other file, so rows that arrive meanwhile count as having come after the erasure.
//
// If another writer changes some of the files first, it commits the others and then fails with
// the conflict. So each round has less to do, and a busy table cannot hold an erasure off.
func (e *erasure) rewrite(ctx context.Context, tx *Tx, s *inquiry, account *erasureAccount) error {
	work := make([]replacement, len(s.tainted))
	err := tx.inParallel(ctx, len(work), false, func(ctx context.Context, _ *rowSink, i int) (err error) {
		work[i].match = s.tainted[i]
		work[i].rest, err = tx.copyRest(ctx, s.tainted[i])
		return err
	})
	var conflict error
	for err == nil && len(work) > 0 {
		after := *account
		tx.removed = nil
		for _, r := range work {
			bare := *r.add
			bare.Stats, after.Rows = "", after.Rows+r.count
			tx.remove(&bare)
		}
		if err = e.commit(ctx, tx, erasureRewrite, after); err == nil {
			*account = after
			break
		}
		if lost, ok := errors.AsType[*ConflictError](err); ok && lost.Kind == ConflictDeleteDelete {
			conflict = err
			work, err = tx.keepUntouched(ctx, work)
		}
	}
	if err != nil {
		return err
	}
	for _, r := range work {
		for i := 0; r.rest != nil && i < len(r.rest.files); i++ {
			e.pure[r.rest.files[i].Add.Key().Path] = true
		}
	}
	return conflict
}

// keepUntouched moves the transaction to the latest version, with the replacements of those files that are as they were.
func (tx *Tx) keepUntouched(ctx context.Context, work []replacement) ([]replacement, error) {
	latest, err := tx.table.refresh(ctx, tx.scope)
	if err != nil {
		return nil, err
	} else if !sameDefinition(tx.base, latest) || markOf(latest) != markOf(tx.base) || latest.state.Cut() != tx.base.state.Cut() {
		return nil, &ConflictError{Kind: ConflictMetadata, Version: latest.Version()}
	}
	live := map[action.Key]bool{}
	for add, err := range latest.state.Files(ctx, tx.scope) {
		if err != nil {
			return nil, err
		}
		live[add.Key()] = true
	}
	tx.base = latest
	return slices.DeleteFunc(work, func(r replacement) bool {
		if !live[r.add.Key()] && r.rest != nil {
			r.rest.Abort(ctx)
		}
		return !live[r.add.Key()]
	}), nil
}

// copyRest writes a file again without the matching rows, deleted rows and dropped columns.
func (tx *Tx) copyRest(ctx context.Context, m match) (*Writer, error) {
	if m.rows == nil {
		return nil, nil
	}
	file, err := datafile.Open(ctx, tx.scope, m.add)
	if err != nil {
		return nil, err
	}
	rest := file.Without(m.rows)
	if rest.LiveRows() == 0 {
		return nil, nil
	}
	w, err := tx.copyRows(ctx, rest)
	if err != nil {
		return nil, err
	}
	w.keepOrderOf(m.add)
	return w, nil
}

// keepOrderOf is for a closed Writer whose rows are in the order of a file's, which a mask must go on knowing.
func (w *Writer) keepOrderOf(from *action.Add) {
	for _, f := range w.files {
		for _, tag := range []string{cubeTag, cubeColumnsTag, sparkCubeColumnsTag} {
			if value, ok := from.Tags[tag]; ok {
				tagFile(f.Add, tag, value)
			}
		}
		if from.ClusteringProvider == clusteringProvider {
			f.Add.ClusteringProvider = clusteringProvider
		}
	}
}

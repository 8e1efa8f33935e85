package delta

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/datafile"
)

// A change that loses only to commits which moved rows between files runs again, on the latest version.
// Compaction can be quicker than it every time, so from its second loss it leaves a claim: an empty file
// whose name says until when compaction should wait. Claims decide only who goes first, never what is valid.

const (
	claimFolder = "_levee/claims"
	// A claim lasts claimTries times as long as the try before it took, within these bounds.
	claimTries                  = 4
	shortestClaim, longestClaim = 2 * time.Second, time.Hour
)

func lostToCompaction(conflict *ConflictError) bool { return conflict.ofCompaction }

// changesNoRow reports whether a commit at most moves rows between files.
func changesNoRow(c *action.Commit) bool {
	return !slices.ContainsFunc(c.Adds, func(a *action.Add) bool { return a.DataChange }) &&
		!slices.ContainsFunc(c.Removes, func(r *action.Remove) bool { return r.DataChange })
}

// persist tries an operation until it ends in other than a conflict that its summary reruns.
func (t *Table) persist(ctx context.Context, scope *credentials.Scope, try func(*Tx) (summary, Outcome, error)) (Outcome, error) {
	var first *Snapshot
	var claims []string
	defer func() { t.dropClaims(ctx, scope, claims) }()
	for losses := 0; ; losses++ {
		began := time.Now()
		tx, err := t.begin(ctx, scope)
		if err != nil {
			return Outcome{}, err
		}
		if first == nil {
			first = tx.base
		} else if !first.def.Logical.Equal(tx.base.def.Logical) || first.Version() >= 0 && first.ID() != tx.base.ID() {
			return Outcome{}, &ConflictError{Kind: ConflictMetadata, Version: tx.base.Version()} // its rows were read for other columns
		}
		s, outcome, err := try(tx)
		conflict, lost := errors.AsType[*ConflictError](err)
		if !lost || s.reruns == nil || !s.reruns(conflict) {
			return outcome, err
		}
		if !conflict.ofCompaction {
			err = backOff(ctx, losses)
		} else if err = ctx.Err(); err == nil && losses > 0 {
			until := time.Now().Add(min(max(claimTries*time.Since(began), shortestClaim), longestClaim))
			claims = append(claims, fmt.Sprintf("%s/%d_%s", claimFolder, until.UnixMilli(), uuid.NewString()))
			err = scope.Put(ctx, claims[len(claims)-1], nil)
		}
		if err != nil {
			return Outcome{}, err
		}
	}
}

func (t *Table) dropClaims(ctx context.Context, scope *credentials.Scope, claims []string) {
	if len(claims) == 0 {
		return
	}
	ctx, cancel := datafile.CleanupContext(ctx)
	defer cancel()
	if err := scope.Delete(ctx, claims...); err != nil {
		t.warn(ctx, "a claim was left behind, and holds up compaction until it expires", err)
	}
}

// giveWay waits until the claims that there are now have been dropped, or have expired.
// It does not wait for later ones, so compaction cannot starve either.
func (tx *Tx) giveWay(ctx context.Context) error {
	claims, latest := map[string]int64{}, time.Now().Add(longestClaim).UnixMilli()
	for object, err := range tx.scope.List(ctx, claimFolder, nil) {
		if errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return err
		}
		digits, _, _ := strings.Cut(object.Location.Base(), "_")
		if until, err := strconv.ParseInt(digits, 10, 64); err == nil && !object.Folder {
			claims[claimFolder+"/"+object.Location.Base()] = min(until, latest)
		}
	}
	for name, until := range claims {
		if err := tx.outlast(ctx, name, time.UnixMilli(until)); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) outlast(ctx context.Context, claim string, until time.Time) error {
	for attempt := 0; time.Now().Before(until); attempt++ {
		if err := backOff(ctx, attempt); err != nil {
			return err
		}
		if _, err := tx.scope.Stat(ctx, claim); errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
	}
	tx.table.dropClaims(ctx, tx.scope, []string{claim})
	return nil
}

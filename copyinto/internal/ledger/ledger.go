// Package ledger records which source files a table has loaded.
//
// A ledger is an immutable manifest that lists immutable sorted segments, all
// in the table's folder. The table's log names the current manifest by its id,
// so the ledger changes exactly when a commit does. docs/compatibility.md gives
// the stored format.
package ledger

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/format/manifest"
)

// AppID is the application whose transaction version is the current manifest's id.
const AppID = manifest.AppID

var (
	// ErrCorrupt means that a file of the ledger is missing or fails its checks.
	ErrCorrupt = manifest.ErrCorrupt
	// ErrNewerFormat means that a later release of Levee wrote the ledger.
	ErrNewerFormat = manifest.ErrNewerFormat
)

// A Ledger is one version of the record. It is safe for concurrent use.
type Ledger struct {
	table *credentials.Scope
	id    int64
	// Oldest first. Where two hold the same file, the later one is right.
	segments []segment
	moves    []Move // oldest first
}

// Empty returns the ledger of a table that has loaded nothing.
func Empty(table *credentials.Scope) *Ledger {
	return &Ledger{table: table}
}

// Open reads the manifest with the given id.
func Open(ctx context.Context, table *credentials.Scope, id int64) (*Ledger, error) {
	data, err := table.ReadFile(ctx, manifest.Name(id))
	if err != nil {
		return nil, readError(manifest.Name(id), err)
	}
	segments, moves, err := manifest.DecodeAll(id, data)
	if err != nil {
		return nil, err
	}
	return &Ledger{table: table, id: id, segments: segments, moves: moves}, nil
}

// ID returns the id to commit as the version of [AppID].
func (l *Ledger) ID() int64 { return l.id }

// Append stores a new ledger that also holds files. With none, l must not be empty.
// It leaves l as it is. The caller commits the new id or calls Discard.
func (l *Ledger) Append(ctx context.Context, files []File) (*Ledger, error) {
	next := &Ledger{table: l.table, id: 1 + rand.Int64N(math.MaxInt64), moves: l.moves}
	fresh := sortedEntries(files)
	keep := segmentsToKeep(l.segments, int64(len(fresh)))
	if len(fresh) == 0 { // no segment may be empty
		keep = min(keep, len(l.segments)-1)
	}

	err := writeSegment(ctx, l.table, next.id, l.segments[keep:], fresh, func(merged segment) error {
		next.segments = append(l.segments[:keep:keep], merged)
		return l.table.Put(ctx, manifest.Name(next.id), manifest.Encode(next.id, next.segments, next.moves...))
	})
	if err != nil {
		// A write that reports an error may have landed all the same.
		return nil, errors.Join(err, next.Discard(ctx))
	}
	return next, nil
}

// Discard deletes what Append stored for l, even if ctx is cancelled.
// It must not be called if a commit may name l.
func (l *Ledger) Discard(ctx context.Context) error {
	return l.table.Delete(context.WithoutCancel(ctx), manifest.Name(l.id), manifest.SegmentName(l.id))
}

// segmentsToKeep returns how many of the oldest segments stay as they are when
// fresh entries arrive; the rest merge with those entries.
//
// Each segment stays more than twice the size of the next, so n entries lie in
// at most log2(n)+1 segments. An entry is rewritten only into a merge half as
// big again as its own segment, which happens O(log n) times.
func segmentsToKeep(segments []segment, fresh int64) int {
	keep := len(segments)
	if keep > 0 && segments[0].NoDigests {
		return 0 // a ledger of format 1 migrates whole
	}
	for keep > 0 && segments[keep-1].Entries <= 2*fresh {
		keep--
		fresh += segments[keep].Entries
	}
	return keep
}

// readError keeps damage apart from absence: a missing file must never look
// like a missing table or an empty ledger.
func readError(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return manifest.Corrupt(name, "is missing; if the table was moved or copied, bring its folder _levee along")
	}
	return fmt.Errorf("read the ledger of loaded files: %w", err)
}

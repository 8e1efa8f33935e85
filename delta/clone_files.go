package delta

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/applied"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/dv"
	"github.com/levee/levee/delta/internal/txlog"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/format/manifest"
	"github.com/levee/levee/storage"
)

// copyOfTag says which file a deep clone has copied, so that the next one into the same table need not.
const copyOfTag = "levee.copyOf"

// copyWorkers keeps the store busy, as a copy mostly waits for it.
func copyWorkers(from, to *credentials.Scope) int { return max(8, readWorkers(from), readWorkers(to)) }

// takeFiles makes the source's files the table's. Every deletion vector is written again, in the table's folder.
func (c *cloner) takeFiles(ctx context.Context, tx *Tx) error {
	files, err := liveFiles(ctx, c.source.state, c.from)
	if err == nil && c.Shallow {
		err = checkStillStored(ctx, c.from, files, c.source.Version())
	}
	if err != nil {
		return err
	}
	var old []*action.Add
	if !tx.creating {
		if old, err = tx.candidates(ctx, nil); err != nil {
			return err
		}
	}
	had, stays := make(map[string]int, len(old)), make([]atomic.Bool, len(old))
	for i, add := range old {
		if action.IsAbsolute(add.Path) {
			had[add.Path] = i
		} else if origin := add.Tags[copyOfTag]; origin != "" {
			had[origin] = i
		}
	}
	var copies, bytes atomic.Int64
	err = exec.Each(ctx, exec.Items(files), copyWorkers(c.from, tx.scope), func(ctx context.Context, _, _ int, file *action.Add) error {
		add, origin, err := c.describe(file, tx.scope.Location())
		if err != nil {
			return err
		}
		deleted, err := datafile.ReadVector(ctx, c.from, file.DeletionVector)
		if err != nil {
			return err
		}
		if i, ok := had[origin]; ok {
			same, err := tx.keeps(ctx, old[i], deleted)
			if stays[i].Store(same); same || err != nil {
				return err
			}
			add.Path = old[i].Path
		} else if !c.Shallow {
			if add.Path, err = tx.copyIn(ctx, c.from, file); err != nil {
				return c.explain(err)
			}
			copies.Add(1)
			bytes.Add(add.Size)
		}
		return tx.addLess(ctx, add, deleted)
	})
	for i, add := range old {
		if !stays[i].Load() {
			tx.remove(add)
		}
	}
	source, removed := txlog.Total(files), txlog.Total(tx.removed)
	c.result = CloneResult{
		SourceFiles: source.Files, SourceBytes: source.Bytes, FilesCopied: copies.Load(), BytesCopied: bytes.Load(),
		FilesRemoved: removed.Files, BytesRemoved: removed.Bytes,
	}
	return err
}

// describe gives a file of the source as the clone lists it, and what it is known by in a table that has it already.
func (c *cloner) describe(file *action.Add, target storage.Location) (add action.Add, origin string, _ error) {
	_, location, err := datafile.Locate(c.from, file.Path)
	if err != nil {
		return add, "", fmt.Errorf("data file %s: %w", file.Path, err)
	}
	add = *file
	add.DataChange, add.BaseRowID, add.DefaultRowCommitVersion, add.Tags = true, nil, nil, map[string]string{}
	maps.Copy(add.Tags, file.Tags)
	if !c.Shallow {
		sum := sha256.Sum256(fmt.Appendf(nil, "%s %d %d %s", c.source.ID(), file.Size, file.ModificationTime, file.Key().Path))
		add.Tags[copyOfTag] = hex.EncodeToString(sum[:16])
		return add, add.Tags[copyOfTag], nil
	}
	if target.Contains(location) {
		return add, "", errors.New("the source reads files of this table, so it cannot lend them back; make a deep clone")
	}
	delete(add.Tags, copyOfTag)
	add.Path = location.URL()
	return add, add.Path, nil
}

func (c *cloner) explain(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("version %d needs a file that is gone, perhaps by VACUUM: %w", c.source.Version(), err)
	}
	return err
}

// keeps reports whether a file of the table can stay as it is, given the rows that are to be deleted from it.
func (tx *Tx) keeps(ctx context.Context, file *action.Add, deleted *dv.Rows) (bool, error) {
	now, err := datafile.ReadVector(ctx, tx.scope, file.DeletionVector)
	if err != nil || !now.Equals(deleted) {
		return false, err
	} else if !tx.def.AssignsRowIDs() || file.BaseRowID != nil {
		return true, nil
	}
	again := *file // so that the commit numbers it
	again.DataChange = false
	tx.add(&again)
	return true, nil
}

// addLess has the commit add a file that exists, less some rows or none.
func (tx *Tx) addLess(ctx context.Context, add action.Add, deleted *dv.Rows) error {
	if !deleted.IsEmpty() {
		return tx.addWithout(ctx, add, deleted)
	}
	add.DeletionVector = nil
	tx.add(&add)
	return nil
}

// copyIn copies a data file of another table under a new name, and gives its path for the log. A rollback deletes it.
func (tx *Tx) copyIn(ctx context.Context, table *credentials.Scope, file *action.Add) (string, error) {
	scope, location, err := datafile.Locate(table, file.Path)
	if err != nil {
		return "", fmt.Errorf("data file %s: %w", file.Path, err)
	}
	original, inside := table.Location().Rel(location)
	if !inside {
		original = location.Path()
	}
	name := datafile.CopyName(original)
	tx.mu.Lock()
	tx.stored = append(tx.stored, name)
	tx.mu.Unlock()
	return action.EncodePath(name), datafile.ExplainMissing(table, location, copyFile(ctx, scope, location, tx.scope, name, file.Size))
}

// copyFile refuses a file of another size than the given one, unless that is negative.
func copyFile(ctx context.Context, from *credentials.Scope, file storage.Location, to *credentials.Scope, name string, size int64) error {
	r, err := from.GetRange(ctx, storage.Object{Location: file}, 0, -1)
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }()
	w, err := to.Create(ctx, name)
	if err != nil {
		return err
	}
	defer w.Abort()
	buffer := make([]byte, min(max(size, 32<<10), 1<<20))
	if n, err := io.CopyBuffer(w, struct{ io.Reader }{r}, buffer); err != nil {
		return fmt.Errorf("copy %s: %w", file, err)
	} else if size >= 0 && n != size {
		return fmt.Errorf("%w: it gives %s %d bytes, and that has %d", ErrCorrupt, file, size, n)
	}
	return w.Close()
}

// copyNamed copies a file to the same name in another table's folder.
func copyNamed(ctx context.Context, from, to *credentials.Scope, name string, size int64) error {
	file, err := from.Location().Join(name)
	if err != nil {
		return err
	}
	return copyFile(ctx, from, file, to, name, size)
}

// copyLedger keeps the files' names, which are random and never given to other content.
func copyLedger(ctx context.Context, state *txlog.State, from, to *credentials.Scope) error {
	txn := state.Txn(manifest.AppID)
	if txn == nil || txn.Version == manifest.Empty {
		return nil
	}
	name := manifest.Name(txn.Version)
	data, err := from.ReadFile(ctx, name)
	var segments []manifest.Segment
	if err == nil {
		segments, err = manifest.Decode(txn.Version, data)
	}
	if err == nil {
		err = exec.Each(ctx, exec.Items(segments), copyWorkers(from, to), func(ctx context.Context, _, _ int, s manifest.Segment) error {
			return copyNamed(ctx, from, to, manifest.SegmentName(s.ID), -1)
		})
	}
	if err != nil {
		return fmt.Errorf("the COPY INTO ledger of version %d, which VACUUM deletes once it is out of use: %w", state.Version(), err)
	}
	return to.Put(ctx, name, data)
}

// copyApplied is copyLedger for the ledger of applied changes.
func copyApplied(ctx context.Context, state *txlog.State, from, to *credentials.Scope) error {
	txn := state.Txn(applied.AppID)
	if txn == nil || txn.Version == applied.Empty {
		return nil
	}
	ledger, err := applied.Open(ctx, from, txn.Version)
	if err != nil {
		return err
	}
	names := slices.Compact(slices.Sorted(slices.Values(append(ledger.Files(), applied.Name(txn.Version)))))
	return exec.Each(ctx, exec.Items(names), copyWorkers(from, to), func(ctx context.Context, _, _ int, name string) error {
		return copyNamed(ctx, from, to, name, -1)
	})
}

func liveFiles(ctx context.Context, state *txlog.State, scope *credentials.Scope) (files []*action.Add, _ error) {
	for add, err := range state.Files(ctx, scope) {
		if err != nil {
			return nil, err
		}
		files = append(files, add)
	}
	return files, nil
}

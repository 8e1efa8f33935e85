package delta

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/dv"
	"github.com/levee/levee/delta/internal/txlog"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/storage"
)

// ownFolder holds what Levee keeps beside a table's log.
const ownFolder = "_levee"

// maxBackupTries bounds how often a VACUUM or an erasure may overtake one backup.
const maxBackupTries = 50

// BackUp makes a folder the same table, with the same id and log, and only the files of its latest
// version. It gives that version. The folder may hold an earlier backup of the table, which saves copying.
func (x internalTable) BackUp(ctx context.Context, folder *credentials.Scope) (int64, error) {
	t := x.table
	return produce(ctx, t, opFiles, func(scope *credentials.Scope) (int64, error) {
		latest, err := t.refresh(ctx, scope)
		for try := 1; err == nil; try++ {
			version := latest.Version()
			failure := backUp(ctx, scope, version, folder)
			if failure == nil || try == maxBackupTries {
				return version, failure
			}
			// Whatever deletes files commits first, so on a table that stands still this is damage.
			if latest, err = t.refresh(ctx, scope); err == nil && latest.Version() == version && try > 1 {
				return 0, failure
			}
		}
		return 0, err
	})
}

func backUp(ctx context.Context, from *credentials.Scope, version int64, to *credentials.Scope) error {
	if err := copyLog(ctx, from, version, to); err != nil {
		return err
	}
	state, err := txlog.Latest(ctx, to) // the copy says which files it needs
	if err != nil {
		return err
	} else if state.Version() != version {
		return fmt.Errorf("%w: the copy of version %d ends at %d", ErrCorrupt, version, state.Version())
	}
	files, err := liveFiles(ctx, state, to)
	if err != nil {
		return err
	}
	sizes, outside, err := filesByName(files)
	if err != nil {
		return err
	}
	if err := copyData(ctx, from, sizes, to); err != nil {
		return err
	}
	if err := errors.Join(copyLedger(ctx, state, from, to), copyApplied(ctx, state, from, to)); err != nil { // these must be whole
		return err
	}
	if err := copyFolder(ctx, from, ownFolder, to, func(name string) bool { return !strings.HasPrefix(path.Base(name), ".") }); err != nil || len(outside) == 0 {
		return err
	}
	return bringHome(ctx, from, outside, newTable(to, nil))
}

func copyLog(ctx context.Context, from *credentials.Scope, version int64, to *credentials.Scope) error {
	const log = "_delta_log"
	if err := to.DeleteAll(ctx, log); err != nil { // an erasure rewrites its files
		return err
	}
	return copyFolder(ctx, from, log, to, func(name string) bool { return txlog.IsPartOf(name, version) })
}

// copyFolder passes over the files that are deleted meanwhile.
func copyFolder(ctx context.Context, from *credentials.Scope, folder string, to *credentials.Scope, wanted func(name string) bool) error {
	files := from.List(ctx, folder, &storage.ListOptions{Recursive: true})
	return exec.Each(ctx, files, copyWorkers(from, to), func(ctx context.Context, _, _ int, file storage.Object) error {
		name, _ := from.Location().Rel(file.Location)
		if file.Folder || !wanted(name) {
			return nil
		}
		if err := copyNamed(ctx, from, to, name, -1); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
}

// filesByName gives the sizes of the files that the log names relative to the table, or -1 for
// one of deletion vectors, and the data files that have an absolute path or such a vector.
func filesByName(files []*action.Add) (sizes map[string]int64, outside []*action.Add, _ error) {
	sizes = map[string]int64{}
	for _, add := range files {
		uris := map[string]int64{add.Path: add.Size}
		if add.DeletionVector != nil {
			uri, err := dv.Path(add.DeletionVector)
			if err != nil {
				return nil, nil, fmt.Errorf("the deletion vector of %s: %w", add.Path, err)
			} else if uris[uri] = -1; action.IsAbsolute(uri) && !action.IsAbsolute(add.Path) {
				outside = append(outside, add)
			}
		}
		if action.IsAbsolute(add.Path) {
			outside = append(outside, add)
		}
		for uri, size := range uris {
			if name, err := action.DecodePath(uri); err != nil {
				return nil, nil, err
			} else if uri != "" && !action.IsAbsolute(uri) {
				sizes[strings.TrimPrefix(name, "./")] = size
			}
		}
	}
	return sizes, outside, nil
}

// copyData leaves a folder with just some data files. One that is there is whole, and never changes.
func copyData(ctx context.Context, from *credentials.Scope, sizes map[string]int64, to *credentials.Scope) error {
	var stale, missing []string
	present := map[string]bool{}
	for file, err := range to.List(ctx, "", &storage.ListOptions{Recursive: true}) {
		if err != nil {
			return err
		}
		name, _ := to.Location().Rel(file.Location)
		if _, present[name] = sizes[name]; !present[name] && !strings.HasPrefix(name, "_delta_log/") {
			stale = append(stale, name)
		}
	}
	for name := range sizes {
		if !present[name] {
			missing = append(missing, name)
		}
	}
	if err := to.Delete(ctx, stale...); err != nil {
		return err
	}
	return exec.Each(ctx, exec.Items(missing), copyWorkers(from, to), func(ctx context.Context, _, _ int, name string) error {
		return copyNamed(ctx, from, to, name, sizes[name])
	})
}

// bringHome gives a backup its own copies of the files that a shallow clone reads elsewhere,
// in one more commit, which changes no row.
func bringHome(ctx context.Context, from *credentials.Scope, files []*action.Add, backup *Table) error {
	_, err := operate(ctx, backup, onFiles("back up", "a backup"), &Outcome{}, func(tx *Tx) (summary, error) {
		tx.rearranging = true
		return summary{operation: "BACKUP"}, exec.Each(ctx, exec.Items(files), copyWorkers(from, tx.scope), func(ctx context.Context, _, _ int, file *action.Add) error {
			add := *file
			deleted, err := datafile.ReadVector(ctx, from, file.DeletionVector)
			if add.DataChange = false; err == nil {
				add.Path, err = tx.copyIn(ctx, from, file)
			}
			if err != nil {
				return err
			}
			tx.remove(file)
			return tx.addLess(ctx, add, deleted)
		})
	})
	return err
}

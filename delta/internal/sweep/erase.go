package sweep

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/levee/levee/storage"
)

// A File is a data, vector or change file, or a stray among them.
type File struct {
	Size int64
	// Recent says that a running write may have made it.
	Recent bool
}

// Unneeded gives by name the files that nothing marked needs, whatever their age.
func (inv *Inventory) Unneeded() map[string]File {
	files := map[string]File{}
	for name, e := range inv.files {
		if e.kind == dataKind && inv.isUnneeded(name) {
			files[name] = File{e.size, e.modified.IsZero() || !e.modified.Before(inv.sideCutoff)}
		}
	}
	return files
}

// Owns reports whether the folder has a file of that name which could be deleted.
func (inv *Inventory) Owns(name string) bool { return inv.files[name] != nil && !inv.isSpared(name) }

// Purge is Delete, and also takes all else that could hold a row or keep the name of a
// partition: temporary files, and Hadoop's checksums of files that are gone. It counts what
// it has to leave: hidden files, and the temporary files that have a writer.
func (inv *Inventory) Purge(ctx context.Context, names []string) (left int64, err error) {
	gone := make(map[string]bool, len(names))
	for _, name := range names {
		gone[name] = true
	}
	var temporary []string
	for name, e := range inv.files {
		if e.kind == temporaryKind && !inv.isSpared(name) {
			temporary = append(temporary, name)
		}
	}
	for name := range inv.checksums {
		folder, base := path.Split(name)
		of := folder + strings.TrimSuffix(base[1:], ".crc")
		if base[0] == '.' && !inv.isHidden(of) && !inv.isSpared(of) && (inv.files[of] == nil || gone[of]) {
			gone[name] = true
		}
	}
	if _, err := inv.Delete(ctx, append(slices.Sorted(maps.Keys(gone)), temporary...)); err != nil {
		return 0, err
	}
	for _, name := range temporary {
		if _, err := inv.scope.Stat(ctx, name); err == nil {
			left++
		} else if !errors.Is(err, fs.ErrNotExist) {
			return 0, err
		}
	}
	return left + inv.countHidden(ctx), ctx.Err()
}

// countHidden takes a folder that cannot be listed for one file.
func (inv *Inventory) countHidden(ctx context.Context) int64 {
	files := inv.hidden
	for _, folder := range inv.unlisted {
		for object, err := range inv.scope.List(ctx, folder, &storage.ListOptions{Recursive: true}) {
			if name, _ := inv.scope.Location().Rel(object.Location); err != nil || mayHoldRows(name, object) {
				files++
			}
		}
	}
	return files
}

// mayHoldRows tells the hidden files that an erasure does not reach from markers, checksums and the log.
func mayHoldRows(name string, object storage.Object) bool {
	return !object.Folder && object.Size > 0 && !strings.HasSuffix(name, ".crc") && !strings.HasPrefix(name, logFolder+"/")
}

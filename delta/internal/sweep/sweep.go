// Package sweep decides which files in a table's folder are garbage.
//
// [List] the folder first, and only then load the version to [Inventory.Mark]:
// a file that was committed in between is then known to be needed.
package sweep

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/applied"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/format/manifest"
	"github.com/levee/levee/storage"
)

const (
	logFolder    = "_delta_log"
	changeFolder = "_change_data"
	// workingTime is the least that Levee's own side files are left to the
	// writer that may be using them, however short the retention.
	workingTime = 24 * time.Hour
)

type kind int

const (
	dataKind      kind = iota // data, vector and change files, and strays among them
	ledgerKind                // of COPY INTO
	appliedKind               // of the ledger of applied changes
	temporaryKind             // left by a local write that was cut off
)

type entry struct {
	kind     kind
	size     int64
	modified time.Time
	needed   bool
	removed  bool // by a tombstone that has expired
}

// An Inventory is the files that could be deleted, and what is known of them.
type Inventory struct {
	scope      *credentials.Scope
	partitions []string // how the names of partition folders start
	// cutoff is when the retention began, and sideCutoff the same for side files.
	cutoff, sideCutoff time.Time

	files   map[string]*entry
	folders []string        // of partitions on a local disk, parents first
	spared  map[string]bool // nested tables, and where symbolic links lead
	// astray has the lower-case base names of needed files that were not listed
	// as the log spells them. They may be there under another case or mount.
	astray map[string]bool
	// checksums are the files that Hadoop keeps beside others.
	checksums map[string]bool
	cut       int64 // of the version that was last marked
	// hidden counts the files that may hold rows and are never deleted, but for those in the unlisted folders.
	hidden   int64
	unlisted []string
}

// List takes stock of a table's folder. What was written or removed after
// cutoff is to stay.
func List(ctx context.Context, scope *credentials.Scope, def *tabledef.Definition, cutoff time.Time) (*Inventory, error) {
	inv := &Inventory{
		scope: scope, cutoff: cutoff, sideCutoff: time.Now().Add(-workingTime),
		files: map[string]*entry{}, spared: map[string]bool{}, astray: map[string]bool{}, checksums: map[string]bool{},
	}
	if cutoff.Before(inv.sideCutoff) {
		inv.sideCutoff = cutoff
	}
	for _, f := range def.PhysicalOf(def.Partitions).Fields() {
		inv.partitions = append(inv.partitions, strings.TrimSuffix(action.PartitionDir(f.Name, "x"), "x"))
	}
	return inv, inv.list(ctx, "")
}

func (inv *Inventory) isLocal() bool { return inv.scope.Location().Scheme() == "file" }

// list goes folder by folder on a local disk, where folders can be empty.
func (inv *Inventory) list(ctx context.Context, folder string) error {
	root := inv.scope.Location()
	for object, err := range inv.scope.List(ctx, folder, &storage.ListOptions{Recursive: !inv.isLocal()}) {
		if err != nil {
			return err
		}
		name, _ := root.Rel(object.Location)
		if table, _, nested := strings.Cut(name+"/", "/"+logFolder+"/"); nested {
			inv.spared[table] = true
			continue
		}
		switch {
		case !object.Target.IsZero():
			if target, inside := root.Rel(object.Target); inside {
				inv.spared[target] = true
			}
		case !object.Folder:
			inv.note(name, object)
		case !inv.isHidden(name) || isOwnFolder(name):
			if !inv.isHidden(name) && strings.Contains(path.Base(name), "=") {
				inv.folders = append(inv.folders, name)
			}
			if err := inv.list(ctx, name); err != nil {
				return err
			}
		default:
			inv.unlisted = append(inv.unlisted, name)
		}
	}
	return nil
}

func (inv *Inventory) note(name string, object storage.Object) {
	e := &entry{size: object.Size, modified: object.ModTime}
	switch {
	case storage.IsTemporary(object.Location):
		e.kind = temporaryKind
	case manifest.IsOwnName(name):
		e.kind = ledgerKind
	case applied.IsOwnName(name):
		e.kind = appliedKind
	case manifest.IsRejectedName(name): // an erasure must leave it, as its rows are the quarantine table's
		e.kind = ledgerKind
		inv.hidden++
	case inv.isHidden(name):
		if strings.HasSuffix(name, ".crc") {
			inv.checksums[name] = true
		}
		if mayHoldRows(name, object) {
			inv.hidden++
		}
		return
	}
	inv.files[name] = e
}

// isOwnFolder reports whether Levee writes in or below a hidden folder.
func isOwnFolder(name string) bool {
	return name == logFolder || strings.HasPrefix(manifest.Folder, name+"/") || name+"/" == applied.Folder
}

// isHidden follows Spark, which also leaves Iceberg's metadata folder alone.
func (inv *Inventory) isHidden(name string) bool {
	segments := strings.Split(strings.TrimPrefix(name+"/", changeFolder+"/"), "/")
	return segments[0] == "metadata" || slices.ContainsFunc(segments, func(segment string) bool {
		isPartition := slices.ContainsFunc(inv.partitions, func(start string) bool { return strings.HasPrefix(segment, start) })
		return strings.HasPrefix(segment, ".") || strings.HasPrefix(segment, "_") && !isPartition
	})
}

func (inv *Inventory) isSpared(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if inv.spared[name] {
			return true
		}
	}
	return inv.spared[""]
}

func (inv *Inventory) isUnneeded(name string) bool {
	return !inv.files[name].needed && !inv.isSpared(name) && !inv.astray[strings.ToLower(path.Base(name))]
}

// Garbage returns the files that nothing marked needs, sorted, and their size.
func (inv *Inventory) Garbage() (names []string, bytes int64) {
	for name, e := range inv.files {
		cutoff := inv.sideCutoff
		if e.kind == dataKind {
			cutoff = inv.cutoff
		}
		expired := e.removed || !e.modified.IsZero() && e.modified.Before(cutoff)
		if expired && inv.isUnneeded(name) {
			names, bytes = append(names, name), bytes+e.size
		}
	}
	slices.Sort(names)
	return names, bytes
}

// deleteBatch is as many as S3 takes in a request.
const deleteBatch = 1000

// Delete removes files that Garbage gave, and then the partition folders that
// are empty. It counts the files that surely went.
func (inv *Inventory) Delete(ctx context.Context, names []string) (deleted int64, err error) {
	for batch := range slices.Chunk(names, deleteBatch) {
		if err := inv.scope.Delete(ctx, batch...); err != nil {
			return deleted, fmt.Errorf("after %d of %d files: %w", deleted, len(names), err)
		}
		deleted += int64(len(batch))
	}
	// A folder that holds anything stays, and a writer makes again one that it needs.
	folders := slices.DeleteFunc(slices.Clone(inv.folders), inv.isSpared)
	slices.Reverse(folders)
	return deleted, inv.scope.Delete(ctx, folders...)
}

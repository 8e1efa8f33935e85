package txlog

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/storage"
)

// A commit is not deleted, since a writer that saw its name free could then win that
// version, and nobody would read what it wrote. Its stub keeps the name taken, and fails
// whoever takes it for a commit, in three ways as no one of them stops every engine:
// a feature that none has, other metadata, and a file that does not exist.
const stubFeature = "versionWasErased"

func stubOf(info *action.CommitInfo) ([]byte, error) {
	info.Erased = true
	return (&action.Commit{
		Info:     info,
		Protocol: &action.Protocol{MinReaderVersion: 3, MinWriterVersion: 7, ReaderFeatures: []string{stubFeature}, WriterFeatures: []string{stubFeature}},
		Metadata: &action.Metadata{
			ID:           "00000000-0000-0000-0000-000000000000",
			SchemaString: `{"type":"struct","fields":[{"name":"` + stubFeature + `","type":"boolean","nullable":true,"metadata":{}}]}`,
		},
		Adds: []*action.Add{{Path: stubFeature, Size: 1, DataChange: true}},
	}).Encode()
}

// ScrubOptions say what [Scrub] may pass over, and what it keeps.
type ScrubOptions struct {
	// From is the version before which all commits are known to be stubs.
	From int64
	// Expired is the time before which a stub has kept its name for long enough. It may be zero.
	Expired time.Time
	// Keep gives a new commitInfo with what may stay of one, which is not nil.
	Keep func(*action.CommitInfo) *action.CommitInfo
}

// Scrub leaves nothing of the log before a cut but stubs. The cut must have a checkpoint.
// At each step a version reads as it did or not at all, and it is safe to run again.
func Scrub(ctx context.Context, scope *credentials.Scope, cut int64, opts ScrubOptions) error {
	// Engines take the protocol from a checksum, and commits from a compaction, and would miss a stub.
	old, _, err := listBefore(ctx, scope, cut)
	if err == nil {
		err = deleteLogFiles(ctx, scope, old, func(f expiredFile) bool { return f.kind != commitFile && f.kind != checkpointFile })
	}
	if err != nil {
		return err
	}
	commits := slices.DeleteFunc(old, func(f expiredFile) bool { return f.kind != commitFile || f.version < opts.From })
	slices.Reverse(commits)
	for batch := range slices.Chunk(commits, 4*parallelReads) {
		if err := writeStubs(ctx, scope, batch, opts.Keep); err != nil {
			return err
		}
	}
	// A checkpoint that this listing misses is deleted by its writer, who then finds the stub.
	old, drafts, err := listBefore(ctx, scope, cut)
	if err != nil {
		return err
	}
	young := false
	err = deleteLogFiles(ctx, scope, old, func(f expiredFile) bool {
		young = young || f.kind == commitFile && !f.ModTime.Before(opts.Expired)
		return f.kind != commitFile || !young
	})
	if err != nil {
		return err
	}
	// Younger sidecars and drafts may be of a checkpoint or a commit that is being written.
	made, err := scope.Stat(ctx, commitName(cut))
	if errors.Is(err, fs.ErrNotExist) { // a cleanup has gone past the cut
		return nil
	} else if err != nil {
		return err
	}
	drafts = slices.DeleteFunc(drafts, func(f expiredFile) bool { return f.ModTime.After(made.ModTime) })
	if err := deleteInOrder(ctx, scope, drafts, new(Totals)); err != nil {
		return err
	}
	return cleanSidecars(ctx, scope, made.ModTime, new(Totals))
}

// listBefore lists the files that tell of versions before a cut. Hadoop's checksums
// of them, which would fail a stub, are among them as stray files. drafts are what other engines
// write before they give a file of the log its name, and leave if they fail.
func listBefore(ctx context.Context, scope *credentials.Scope, cut int64) (files, drafts []expiredFile, err error) {
	for object, err := range scope.List(ctx, logDir, nil) {
		if err != nil {
			return nil, nil, err
		}
		base := object.Location.Base()
		if !object.Folder && !storage.IsTemporary(object.Location) && (strings.HasSuffix(base, ".tmp") || strings.Contains(base, "#")) {
			drafts = append(drafts, expiredFile{logFile: logFile{object, path.Join(logDir, base)}})
		}
		own, hidden := strings.CutPrefix(base, ".")
		if hidden {
			own = strings.TrimSuffix(own, checksumSuffix)
		}
		name := parseName(own)
		if object.Folder || name.kind == strayFile || name.version > cut || name.version == cut && name.kind != compactionFile {
			continue
		}
		if hidden {
			name.kind = strayFile
		}
		files = append(files, expiredFile{logFile{object, path.Join(logDir, base)}, name})
	}
	return files, drafts, nil
}

func deleteLogFiles(ctx context.Context, scope *credentials.Scope, files []expiredFile, goes func(expiredFile) bool) error {
	return deleteInOrder(ctx, scope, slices.DeleteFunc(slices.Clone(files), func(f expiredFile) bool { return !goes(f) }), new(Totals))
}

// writeStubs takes commits newest first. One that sets the protocol would hide the stubs
// before it, so it has its own before they are written.
func writeStubs(ctx context.Context, scope *credentials.Scope, commits []expiredFile, keep func(*action.CommitInfo) *action.CommitInfo) error {
	stubs, hides := make([][]byte, len(commits)), make([]bool, len(commits))
	err := inParallel(ctx, len(commits), func(ctx context.Context, i int) error {
		c, _, err := readCommit(ctx, scope, commits[i].name)
		if errors.Is(err, errMissing) {
			return nil
		} else if err != nil {
			return err
		}
		info := new(action.CommitInfo)
		if c.Info != nil {
			info = keep(c.Info)
		}
		if info.Timestamp == 0 {
			info.Timestamp = commits[i].ModTime.UnixMilli()
		}
		hides[i] = c.Protocol != nil
		stubs[i], err = stubOf(info)
		return err
	})
	for from := 0; err == nil && from < len(commits); {
		n := slices.Index(hides[from:], true) + 1
		if n == 0 {
			n = len(commits) - from
		}
		err = inParallel(ctx, n, func(ctx context.Context, i int) error {
			if stubs[from+i] == nil {
				return nil
			}
			return scope.Put(ctx, commits[from+i].name, stubs[from+i])
		})
		from += n
	}
	return err
}

// withdrawIfErased deletes the state's checkpoint if an erasure overtook its writing.
func (s *State) withdrawIfErased(ctx context.Context, scope *credentials.Scope) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readBackTimeout)
	defer cancel()
	head, err := readHead(ctx, scope, commitName(s.version), headBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) || err == nil && !isStub(head) {
		return err
	}
	return errors.Join(corrupt(commitName(s.version), errErased), scope.Delete(ctx, classicName(s.version)))
}

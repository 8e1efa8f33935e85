package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strings"
)

var errListStopped = errors.New("the caller stopped the listing")

func (s *localStore) List(ctx context.Context, folder Location, opts ListOptions) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		err := s.check(ctx, folder)
		if err == nil {
			walk := localWalk{ctx: ctx, store: s, opts: opts, yield: yield}
			err = walk.folder(folder, "")
		}
		if err != nil && !errors.Is(err, errListStopped) {
			yield(Object{}, opError("list", folder, err))
		}
	}
}

type localWalk struct {
	ctx   context.Context
	store *localStore
	opts  ListOptions
	yield func(Object, error) bool
}

// folder lists one folder, whose name within the listing is prefix.
func (w *localWalk) folder(folder Location, prefix string) error {
	if info, err := os.Stat(folder.osPath()); isMissing(err) || err == nil && !info.IsDir() {
		return nil
	}
	dir, err := w.store.openFolder(folder)
	if isMissing(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	keys, err := w.sortedKeys(dir, folder, prefix)
	if err != nil {
		return err
	}
	for _, key := range keys {
		if err := w.entry(dir, folder, prefix, key); err != nil && !isMissing(err) {
			return err
		}
	}
	return nil
}

// sortedKeys gives the wanted names of a folder, with a slash after each folder.
func (w *localWalk) sortedKeys(dir *os.Root, folder Location, prefix string) ([]string, error) {
	f, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	// Names alone: on a file opened in a Root, ReadDir would stat every entry,
	// and a log is listed from near its end.
	names, err := f.Readdirnames(-1)
	if err != nil && !isMissing(err) {
		return nil, err
	}
	keys := names[:0]
	for _, name := range names {
		if asFolder := prefix + name + "/"; asFolder <= w.opts.After && !strings.HasPrefix(w.opts.After, asFolder) {
			continue
		}
		if info, err := os.Stat(folder.child(name).osPath()); err == nil && info.IsDir() {
			name += "/"
		}
		keys = append(keys, name)
	}
	slices.Sort(keys)
	return keys, nil
}

// entry fails with fs.ErrNotExist for what has vanished.
func (w *localWalk) entry(dir *os.Root, folder Location, prefix, key string) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	name := strings.TrimSuffix(key, "/")
	loc := folder.child(name)
	info, err := dir.Lstat(name)
	if err != nil {
		return err
	}
	if info.IsDir() && w.opts.Recursive {
		return w.folder(loc, prefix+name+"/")
	}
	if prefix+key <= w.opts.After {
		return nil
	}
	obj := describe(loc, info)
	if info.Mode()&fs.ModeSymlink != 0 {
		// Editors leave hidden links that lead nowhere. Any other was meant to be a file.
		if obj, err = describeLink(loc); isMissing(err) && name[0] != '.' {
			return fmt.Errorf("%q is a symbolic link that leads nowhere", prefix+name)
		} else if err != nil {
			return err
		}
	}
	if !w.yield(obj, nil) {
		return errListStopped
	}
	return nil
}

func describeLink(loc Location) (Object, error) {
	target, err := loc.Resolve()
	if err != nil {
		return Object{}, err
	}
	info, err := os.Stat(target.osPath())
	if err != nil {
		return Object{}, err
	}
	obj := describe(loc, info)
	obj.Target = target
	return obj, nil
}

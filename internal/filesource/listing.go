package filesource

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/storage"
)

// A subfolderRule says what becomes of the files in subfolders that are not named key=value.
type subfolderRule int

const (
	refuseSubfolders subfolderRule = iota // the user has not said
	enterSubfolders
	skipSubfolders
)

const deltaLog = "_delta_log"

// A listing is one search for the files of a source.
type listing struct {
	*Source
	scope  *credentials.Scope
	except []storage.Location

	files    []storage.Object
	exists   bool // the folder has an entry
	filtered int  // files that the filter turned away
}

func (l *listing) excepts(obj storage.Object) bool {
	return slices.ContainsFunc(l.except, func(folder storage.Location) bool {
		return folder.Contains(obj.Location) || folder.Contains(obj.Target)
	})
}

func (l *listing) passes(obj storage.Object, name string) bool {
	ok := l.filter.takes(obj, name)
	if !ok {
		l.filtered++
	}
	return ok
}

func (l *listing) whyEmpty() error {
	switch {
	case l.filtered > 0:
		return l.filter.nothingIn(l.Location(), l.filtered)
	case l.exists:
		return fmt.Errorf(`%w: %s holds only subfolders or hidden files, whose names start with "." or "_"`, driver.ErrNoFiles, l.Location())
	case strings.ContainsAny(l.Location().Path(), "*?"):
		return fmt.Errorf("%w: %s does not exist; a path has no wildcards, so give the folder and a pattern", driver.ErrNoFiles, l.Location())
	}
	return fmt.Errorf("%w: %s does not exist or is an empty folder", driver.ErrNoFiles, l.Location())
}

// walk lists the top of the folder first, so that it never enters a subfolder in vain.
func (l *listing) walk(ctx context.Context) error {
	var folders []string
	for obj, err := range l.scope.List(ctx, "", nil) {
		if err != nil {
			return err
		}
		l.exists = true
		switch name := obj.Location.Base(); {
		case obj.Folder && name == deltaLog:
			return deltaTableError(l.Location().String())
		case isHidden(name) || l.excepts(obj):
		case !obj.Folder && l.passes(obj, name):
			l.files = append(l.files, obj)
		case obj.Folder && (l.subfolders != skipSubfolders || isKeyValue(name) || strings.Contains(l.filter.pattern, "/")):
			folders = append(folders, name)
		}
	}
	for _, folder := range folders {
		if err := l.walkBelow(ctx, folder); err != nil {
			return err
		}
	}
	return nil
}

// walkBelow takes the files at any depth below one of the source's subfolders.
func (l *listing) walkBelow(ctx context.Context, folder string) error {
	var tables []string
	first := len(l.files)
	for obj, err := range l.scope.List(ctx, folder, &storage.ListOptions{Recursive: true}) {
		if err != nil {
			return err
		}
		name, _ := l.Location().Rel(obj.Location)
		segments := strings.Split(name, "/")
		switch hidden := slices.IndexFunc(segments, isHidden); {
		case l.excepts(obj):
		case hidden < 0:
			if err := l.takeNested(obj, name, segments[:len(segments)-1]); err != nil {
				return err
			}
		case segments[hidden] == deltaLog:
			tables = slices.Compact(append(tables, path.Join(segments[:hidden]...)))
		}
	}
	for _, table := range tables {
		if slices.ContainsFunc(l.files[first:], func(obj storage.Object) bool {
			name, _ := l.Location().Rel(obj.Location)
			return strings.HasPrefix(name, table+"/")
		}) {
			return deltaTableError(fmt.Sprintf("the subfolder %q of %s", table, l.Location()))
		}
	}
	return nil
}

func (l *listing) takeNested(obj storage.Object, name string, folders []string) error {
	entered := l.subfolders == enterSubfolders || l.filter.spells(name) ||
		!slices.ContainsFunc(folders, func(folder string) bool { return !isKeyValue(folder) })
	switch {
	case !entered && l.subfolders == skipSubfolders:
	case obj.Folder:
		return fmt.Errorf("%s is a symbolic link to a folder, which a recursive lookup does not follow", obj.Location)
	case !l.passes(obj, name):
	case !entered:
		return fmt.Errorf("%s has files in subfolders, such as %q: set recursiveFileLookup to true to read them, or to false to leave them out",
			l.Location(), name)
	default:
		l.files = append(l.files, obj)
	}
	return nil
}

func deltaTableError(folder string) error {
	return fmt.Errorf("%s is a Delta table, which cannot be read as plain files", folder)
}

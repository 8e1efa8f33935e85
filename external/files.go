package external

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/storage"
)

// A subfolderRule says what becomes of the files below a source's own folder.
type subfolderRule int

const (
	refuseSubfolders subfolderRule = iota // the user has not said
	enterSubfolders
	skipSubfolders
)

const deltaLog = "_delta_log"

func (s *Source) fileOptions() []option {
	return []option{
		{"recursiveFileLookup", setEither(&s.subfolders, enterSubfolders, skipSubfolders)},
		{"ignoreCorruptFiles", only("false")},
		{"ignoreMissingFiles", only("false")},
		{"modifiedAfter", nil},
		{"modifiedBefore", nil},
		{"pathGlobFilter/fileNamePattern", nil},
	}
}

// Files lists the source: its one file, or the files of its folder, sorted by name.
// Within a folder, names that start with "." or "_" are hidden and left out.
//
// Files in subfolders are an error unless the option recursiveFileLookup says
// whether to read them. So is a Delta table, whose folder also holds rows that
// were deleted. If there is nothing to read, the error is [ErrNoFiles].
//
// What lies in one of the except folders is passed over.
func (s *Source) Files(ctx context.Context, except ...storage.Location) ([]storage.Object, error) {
	scope, err := s.scope.Begin(ctx, credentials.Read)
	if err != nil {
		return nil, err
	}
	obj, err := scope.Stat(ctx, "")
	if err == nil {
		return []storage.Object{obj}, nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return s.listFolder(ctx, scope, func(obj storage.Object) bool {
		return slices.ContainsFunc(except, func(folder storage.Location) bool {
			return folder.Contains(obj.Location) || folder.Contains(obj.Target)
		})
	})
}

func (s *Source) listFolder(ctx context.Context, scope *credentials.Scope, excepted func(storage.Object) bool) ([]storage.Object, error) {
	var files, folders []storage.Object
	empty := true
	for obj, err := range scope.List(ctx, "", nil) {
		if err != nil {
			return nil, err
		}
		empty = false
		switch name := obj.Location.Base(); {
		case obj.Folder && name == deltaLog:
			return nil, deltaTableError(s.Location().String())
		case isHidden(name) || excepted(obj):
		case !obj.Folder:
			files = append(files, obj)
		case s.subfolders != skipSubfolders:
			folders = append(folders, obj)
		}
	}
	for _, folder := range folders {
		var err error
		if files, err = s.appendNested(ctx, scope, files, folder.Location.Base(), excepted); err != nil {
			return nil, err
		}
	}
	switch {
	case empty:
		return nil, fmt.Errorf("%w: %s does not exist or is an empty folder", ErrNoFiles, s.Location())
	case len(files) == 0:
		return nil, fmt.Errorf(`%w: %s holds only subfolders or hidden files, whose names start with "." or "_"`, ErrNoFiles, s.Location())
	}
	slices.SortFunc(files, func(a, b storage.Object) int { return strings.Compare(a.Location.Path(), b.Location.Path()) })
	return files, nil
}

// appendNested appends the files at any depth below one of the source's subfolders.
func (s *Source) appendNested(ctx context.Context, scope *credentials.Scope, files []storage.Object, folder string, excepted func(storage.Object) bool) ([]storage.Object, error) {
	for obj, err := range scope.List(ctx, folder, &storage.ListOptions{Recursive: true}) {
		if err != nil {
			return nil, err
		}
		name, _ := s.Location().Rel(obj.Location)
		segments := strings.Split(name, "/")
		hidden := slices.IndexFunc(segments, isHidden)
		switch {
		case excepted(obj):
		case hidden < 0 && s.subfolders == refuseSubfolders:
			return nil, subfolderError(s.Location(), name)
		case hidden < 0 && obj.Folder:
			return nil, fmt.Errorf("%s is a symbolic link to a folder, which a recursive lookup does not follow", obj.Location)
		case hidden < 0:
			files = append(files, obj)
		case segments[hidden] == deltaLog && s.subfolders == enterSubfolders:
			return nil, deltaTableError(fmt.Sprintf("the subfolder %q of %s", path.Join(segments[:hidden]...), s.Location()))
		}
	}
	return files, nil
}

func deltaTableError(folder string) error {
	return fmt.Errorf("%s is a Delta table, which cannot be read as plain files", folder)
}

// isHidden follows Spark, so that both read the same files of a folder.
func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") ||
		strings.HasPrefix(name, "_") && !strings.Contains(name, "=") ||
		strings.HasSuffix(name, "._COPYING_")
}

func subfolderError(folder storage.Location, name string) error {
	caveat := ""
	if inPartitionFolder(name) {
		caveat = " (" + partitionCaveat + ")"
	}
	return fmt.Errorf("%s has files in subfolders, such as %q: set recursiveFileLookup to true to read them%s, or to false to leave them out",
		folder, name, caveat)
}

const partitionCaveat = "folders named key=value do not become columns"

func inPartitionFolder(name string) bool {
	return strings.Contains(name[:strings.LastIndexByte(name, '/')+1], "=")
}

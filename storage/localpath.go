package storage

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

func parseLocal(name string) (Location, error) {
	if strings.ContainsRune(name, 0) {
		return Location{}, errors.New("it holds a NUL byte")
	}
	if !filepath.IsAbs(name) && filepath.VolumeName(name) == "" {
		dir, err := os.Getwd()
		if err != nil {
			return Location{}, err
		}
		// Not filepath.Join: "link/.." means the parent of the link's target.
		name = dir + string(filepath.Separator) + name
	}
	resolved, err := resolveLinks(name)
	if err != nil {
		return Location{}, err
	}
	return localAt(resolved), nil
}

func parseLiteral(name string) (Location, error) {
	if !filepath.IsAbs(name) || strings.ContainsRune(name, 0) || slices.Contains(strings.Split(filepath.ToSlash(name), "/"), "..") {
		return Location{}, errors.New(`a local path must be absolute here, with no ".." or NUL byte`)
	}
	return localAt(filepath.Clean(name)), nil
}

// localAt takes a clean, absolute path.
func localAt(name string) Location {
	slashed := strings.TrimSuffix(filepath.ToSlash(name), "/")
	if filepath.VolumeName(name) != "" {
		slashed = "/" + slashed
	}
	return Location{scheme: schemeFile, path: slashed}
}

// resolveLinks resolves the part of an absolute path that exists.
func resolveLinks(name string) (string, error) {
	resolved, err := filepath.EvalSymlinks(name)
	if !isMissing(err) {
		return resolved, err
	}
	dir, base := filepath.Split(strings.TrimRight(filepath.FromSlash(name), string(filepath.Separator)))
	if base == "" {
		return "", err
	}
	if dir, err = resolveLinks(dir); err != nil {
		return "", err
	}
	if base == ".." { // back in a folder that may exist, and be a link
		return resolveLinks(filepath.Dir(dir))
	}
	joined := filepath.Join(dir, base)
	if resolved, err := filepath.EvalSymlinks(joined); err == nil {
		return resolved, nil
	}
	return joined, nil
}

// Resolve follows the symbolic links that a local location has come to hold
// since it was parsed, or that Join added. Other locations have none.
func (l Location) Resolve() (Location, error) {
	if l.scheme != schemeFile {
		return l, nil
	}
	return parseLocal(l.osPath())
}

func (l Location) osPath() string {
	name := filepath.FromSlash(l.Path())
	if volume := filepath.VolumeName(name[1:]); volume != "" {
		if name = name[1:]; name == volume {
			name += string(filepath.Separator)
		}
	}
	return name
}

func hasOSSeparator(segment string) bool { return strings.ContainsRune(segment, filepath.Separator) }

// isMissing also holds when a file stands where the path needs a folder.
func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

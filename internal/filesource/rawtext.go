package filesource

import (
	"strings"

	"github.com/levee/levee/internal/format/json/jsonread"
	"github.com/levee/levee/storage"
)

// RawColumns names the columns that the source fills with the text of others: the
// values that did not fit them, or a whole bad record.
func (s *Source) RawColumns() (names []string) {
	if rescued := toleranceOf(s.format).rescuedColumn; rescued != "" {
		names = append(names, rescued)
	}
	if j, ok := s.format.(*jsonFormat); ok && j.mode == jsonread.Permissive {
		names = append(names, j.config.Corrupt)
	}
	return names
}

// FolderKeys gives the keys of the key=value folders anywhere in the paths of files,
// whether or not a source makes columns of them.
func FolderKeys(files []storage.Object) (keys []string) {
	var last storage.Location
	for _, f := range files {
		if f.Location.Parent() == last {
			continue
		}
		last = f.Location.Parent()
		for folder := last; folder != folder.Parent(); folder = folder.Parent() {
			if key, _, ok := strings.Cut(folder.Base(), "="); ok && indexFold(keys, unescapeFolder(key)) < 0 {
				keys = append(keys, unescapeFolder(key))
			}
		}
	}
	return keys
}

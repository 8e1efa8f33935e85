package filesource

import (
	"slices"
	"strings"

	"github.com/levee/levee/storage"
)

// markerSuffixes end the names of files that tools leave beside the data.
var markerSuffixes = []string{
	"._COPYING_",                     // Hadoop, while it copies
	"$folder$",                       // EMR, Glue and Hadoop's s3n, for a folder
	"$$$.$$$", "-RenamePending.json", // Hadoop on Azure
	".csv.metadata", ".txt.metadata", // Athena, for a query's result
	":Zone.Identifier", // Windows, for a download
}

// isHidden follows Spark, so that both read the same files of a folder, and knows more markers.
func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") ||
		strings.HasPrefix(name, "_") && !strings.Contains(name, "=") ||
		name == "Thumbs.db" || name == "desktop.ini" ||
		slices.ContainsFunc(markerSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// withoutFolderMarkers leaves out the files of no bytes that have a folder's
// name, as Azure's tools write them, or that lie among key=value folders.
func withoutFolderMarkers(root storage.Location, files []storage.Object) []storage.Object {
	if !slices.ContainsFunc(files, func(f storage.Object) bool { return f.Size == 0 }) {
		return files
	}
	folders, partitioned := map[storage.Location]bool{}, map[storage.Location]bool{}
	for _, f := range files {
		for at := f.Location.Parent(); at != root && root.Contains(at) && !folders[at]; at = at.Parent() {
			if folders[at] = true; isKeyValue(at.Base()) {
				partitioned[at.Parent()] = true
			}
		}
	}
	return slices.DeleteFunc(files, func(f storage.Object) bool {
		return f.Size == 0 && (folders[f.Location] || partitioned[f.Location.Parent()])
	})
}

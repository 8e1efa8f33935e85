// Package traces searches files for a text that should have been erased.
package traces

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/parquet/file"
)

// Holds reports whether a file has the text in its name, in its bytes, or in a Parquet page once that is decompressed.
func Holds(t testing.TB, name string, data []byte, text string) bool {
	t.Helper()
	if strings.Contains(name, text) || bytes.Contains(data, []byte(text)) {
		return true
	} else if !bytes.HasSuffix(data, []byte("PAR1")) {
		return false
	}
	parquet, err := file.NewParquetReader(bytes.NewReader(data))
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	for group := range parquet.NumRowGroups() {
		for column := range parquet.RowGroup(group).NumColumns() {
			pages, err := parquet.RowGroup(group).GetColumnPageReader(column)
			for err == nil && pages.Next() {
				if bytes.Contains(pages.Page().Data(), []byte(text)) {
					return true
				}
			}
			if err == nil {
				err = pages.Err()
			}
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
		}
	}
	return false
}

// InFolder lists the files and folders below a local one that hold the text.
func InFolder(t testing.TB, folder, text string) (found []string) {
	t.Helper()
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		var data []byte
		if err == nil && !entry.IsDir() {
			data, err = os.ReadFile(path)
		}
		if name := strings.TrimPrefix(path, folder); err == nil && Holds(t, name, data, text) {
			found = append(found, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

package filesource

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/pushdown"
)

// Matching returns a source whose Scan may leave out files and rows that cannot match a
// predicate, which is nil or is bound to the scan's schema. The reader must still apply it.
func (s *Source) Matching(predicate *expr.Expr) *Source {
	own := *s
	// Where bad rows or files are tolerated, which they are must not depend on the predicate.
	if s.format.Traits().Strict() && !s.skips.Any() {
		own.predicate = predicate
	}
	return &own
}

// where gives the predicate to the format, without the columns that folders may fill.
func (s *Source) where(columns *arrow.Schema, ofFolders []folderColumn) *driver.Where {
	if s.predicate == nil {
		return nil
	}
	w := &driver.Where{Predicate: s.predicate, Conditions: s.predicate.Conditions(), Columns: map[int]arrow.Field{}}
	for _, i := range s.predicate.Columns() {
		if column := columns.Field(i); !slices.ContainsFunc(ofFolders, func(c folderColumn) bool { return c.Name == column.Name }) {
			w.Columns[i] = column
		}
	}
	return w
}

// inMatchingFolders drops the files whose folders' values rule out the predicate.
func (s *Source) inMatchingFolders(f driver.Format, files []driver.File, columns *arrow.Schema) []driver.File {
	folders, ok := f.(*folderFormat)
	if !ok || s.predicate == nil {
		return files
	}
	return slices.DeleteFunc(files, func(file driver.File) bool {
		known := pushdown.File{}
		for _, i := range s.predicate.Columns() {
			if at := folders.find(columns.Field(i).Name); at >= 0 {
				if fill := folders.fillOf(folders.columns[at], file.Location); fill.found && fill.err == nil && fill.conflict != preferFile {
					known[i] = pushdown.Column{Constant: true, Value: fill.value}
				}
			}
		}
		return !s.predicate.MayMatch(known.Bounds(nil))
	})
}

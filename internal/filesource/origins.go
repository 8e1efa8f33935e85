package filesource

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/storage"
)

// Origins says which column of one file [Source.Read] puts into each of columns.
// Those that the file lacks are left out. positions is as in [ReadOptions].
//
// It reads only the file's header, footer or first records, so it misses a key that
// JSON has only further down.
func (s *Source) Origins(ctx context.Context, loc storage.Location, columns *arrow.Schema, positions []string) (map[string]string, error) {
	// A Scope on the file would put its name, which may hold values of its rows, in the audit log.
	name, inside := s.scope.Location().Rel(loc)
	if !inside {
		return nil, fmt.Errorf("%s is not a file of %s", loc, s.scope.Location())
	}
	object, err := s.scope.Stat(ctx, name)
	if err != nil {
		return nil, err
	}
	objects := []storage.Object{object}
	inFolders, err := s.partitionKeys(objects)
	if err != nil {
		return nil, err
	}
	files, err := s.begin(ctx, objects)
	if err != nil {
		return nil, err
	}
	offered, err := firstNames(ctx, s.format, files)
	if err != nil {
		return nil, err
	}
	origins, byKey := map[string]string{}, map[string]string{}
	for _, key := range s.folders.keys(objects) { // unless the file has its own
		byKey[columnKey(key)] = key
	}
	if s.ByPosition() {
		if len(positions) == 0 {
			positions = types.ColumnNames(arrow.NewSchema(slices.DeleteFunc(columns.Fields(), func(f arrow.Field) bool {
				return types.IsComputed(f) || f.Metadata.FindKey(types.FileColumnKey) >= 0 || driver.IndexFold(inFolders, f.Name) >= 0 || f.Name == s.format.Traits().RescuedColumn
			}), nil))
		}
		for i := range min(len(offered), len(positions)) {
			byKey[columnKey(positions[i])] = offered[i]
		}
		offered = nil
	}
	for _, name := range slices.Concat(offered, inFolders) {
		byKey[columnKey(name)] = name
	}
	for _, name := range types.ColumnNames(columns) {
		if from, ok := byKey[columnKey(name)]; ok {
			origins[name] = from
		}
	}
	return origins, nil
}

// firstNames infers no type, since that may take every row.
func firstNames(ctx context.Context, f driver.Format, files []driver.File) ([]string, error) {
	if n, ok := f.(driver.Namer); ok {
		return n.Names(ctx, files)
	}
	columns, err := f.Schema(ctx, files, driver.SampleRows)
	if err != nil {
		return nil, err
	}
	return types.ColumnNames(columns), nil
}

func columnKey(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

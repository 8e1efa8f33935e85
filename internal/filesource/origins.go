package filesource

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/filesource/csvfile/csvhead"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/storage"
)

// Origins says which column of one file [Source.Read] puts into each of columns.
// Those that the file lacks are left out. positions is as in [ReadOptions].
//
// It reads only the file's header, footer or first records, so it misses a key that
// JSON has only further down.
func (s *Source) Origins(ctx context.Context, loc storage.Location, columns *arrow.Schema, positions []string) (map[string]string, error) {
	object, err := s.scope.At(loc).Stat(ctx, "")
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
	for _, key := range s.allKeys(objects) { // unless the file has its own
		byKey[csvhead.Key(key)] = key
	}
	if readsByPosition(s.format) {
		if len(positions) == 0 {
			positions = columnNames(arrow.NewSchema(slices.DeleteFunc(columns.Fields(), func(f arrow.Field) bool {
				return types.IsComputed(f) || indexFold(inFolders, f.Name) >= 0 || f.Name == toleranceOf(s.format).rescuedColumn
			}), nil))
		}
		for i := range min(len(offered), len(positions)) {
			byKey[csvhead.Key(positions[i])] = offered[i]
		}
		offered = nil
	}
	for _, name := range slices.Concat(offered, inFolders) {
		byKey[csvhead.Key(name)] = name
	}
	for _, name := range columnNames(columns) {
		if from, ok := byKey[csvhead.Key(name)]; ok {
			origins[name] = from
		}
	}
	return origins, nil
}

// firstNames infers no type, since that may take every row.
func firstNames(ctx context.Context, f format, files []file) ([]string, error) {
	switch f := f.(type) {
	case *csvFormat:
		return f.names(ctx, files)
	case *jsonFormat:
		fields, _, err := f.sample(ctx, files)
		return columnNames(arrow.NewSchema(fields, nil)), err
	}
	columns, err := f.schema(ctx, files, sampleRows)
	if err != nil {
		return nil, err
	}
	return columnNames(columns), nil
}

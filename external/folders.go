package external

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrays"
	"github.com/levee/levee/internal/schema"
	"github.com/levee/levee/internal/textconv"
	"github.com/levee/levee/storage"
)

// nullFolderValue is how Hive and Spark write a null in a folder's name.
const nullFolderValue = "__HIVE_DEFAULT_PARTITION__"

func isKeyValue(folder string) bool { return strings.IndexByte(folder, '=') > 0 }

// folderPairs returns the keys and values of the key=value folders between root
// and a file. A null is empty.
func folderPairs(root, file storage.Location) (keys, values []string) {
	name, _ := root.Rel(file)
	for folder := range strings.SplitSeq(path.Dir(name), "/") {
		if !isKeyValue(folder) {
			continue
		}
		key, value, _ := strings.Cut(folder, "=")
		if value == nullFolderValue {
			value = ""
		}
		keys, values = append(keys, unescapeFolder(key)), append(values, unescapeFolder(value))
	}
	return keys, values
}

// unescapeFolder leaves text such as "100%" as it is, since no writer escaped it.
func unescapeFolder(text string) string {
	if plain, err := url.PathUnescape(text); err == nil && utf8.ValidString(plain) {
		return plain
	}
	return text
}

// folderKeys returns the columns that the files' folders give, which must be the same for all.
func (s *Source) folderKeys(files []storage.Object) ([]string, error) {
	if s.subfolders == enterSubfolders || len(files) == 0 {
		return nil, nil
	}
	const remedy = "to read the files without such columns, set recursiveFileLookup to true"
	first, _ := folderPairs(s.Location(), files[0].Location)
	for i, key := range first {
		if indexFold(first, key) < i {
			return nil, fmt.Errorf("the folders of %s name the column %q twice; %s", files[0].Location, key, remedy)
		}
	}
	for _, f := range files[1:] {
		if keys, _ := folderPairs(s.Location(), f.Location); !slices.EqualFunc(keys, first, strings.EqualFold) {
			return nil, fmt.Errorf("the key=value folders of %s give the columns %q, but those of %s give %q; %s",
				files[0].Location, first, f.Location, keys, remedy)
		}
	}
	return first, nil
}

func indexFold(names []string, name string) int {
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// folderFields infers the type of each column that the files' folders give.
func (s *Source) folderFields(files []storage.Object) ([]arrow.Field, error) {
	keys, err := s.folderKeys(files)
	fields := make([]arrow.Field, len(keys))
	for i, key := range keys {
		guess := textconv.NewGuess(textconv.Format{})
		for _, f := range files {
			if _, values := folderPairs(s.Location(), f.Location); values[i] != "" {
				guess.Add([]byte(values[i]))
			}
		}
		fields[i] = arrow.Field{Name: key, Type: guess.Type(), Nullable: true}
	}
	return fields, err
}

// withFields returns columns with each of fields in the place of its namesake, or at the end.
func withFields(columns *arrow.Schema, fields []arrow.Field) *arrow.Schema {
	if len(fields) == 0 {
		return columns
	}
	all, names := columns.Fields(), columnNames(columns)
	for _, f := range fields {
		if i := indexFold(names, f.Name); i >= 0 {
			all[i] = f
		} else {
			all = append(all, f)
		}
	}
	return arrow.NewSchema(all, nil)
}

// A positionalFormat may match the fields of a file to columns by their order.
type positionalFormat interface{ byPosition() bool }

func readsByPosition(f format) bool {
	p, ok := f.(positionalFormat)
	return ok && p.byPosition()
}

// A folderFormat fills some columns from the names of folders, and leaves the rest to a format.
type folderFormat struct {
	format
	root   storage.Location
	fields []arrow.Field // in the order of the folders
}

// withFolders returns f itself if the files lie in no key=value folders.
func (s *Source) withFolders(f format, files []storage.Object, columns *arrow.Schema) (format, error) {
	keys, err := s.folderKeys(files)
	if len(keys) == 0 {
		return f, err
	}
	wrapped, names := &folderFormat{format: f, root: s.Location()}, columnNames(columns)
	for _, key := range keys {
		i := indexFold(names, key)
		if i < 0 {
			return nil, fmt.Errorf("the folders of %s give a column %q that the table lacks; add it, or set recursiveFileLookup to true to read the files without it",
				files[0].Location, key)
		}
		wrapped.fields = append(wrapped.fields, columns.Field(i))
	}
	return wrapped, nil
}

// inFiles gives the columns that the files are read with. Some writers keep a
// folder's column in the files too, so a format that goes by name may find it there.
func (f *folderFormat) inFiles(columns *arrow.Schema) *arrow.Schema {
	if readsByPosition(f.format) {
		kept, _ := without(columns, func(_ int, column arrow.Field) bool { return slices.ContainsFunc(f.fields, column.Equal) })
		return kept
	}
	optional := make([]arrow.Field, len(f.fields))
	for i, field := range f.fields {
		optional[i] = arrow.Field{Name: field.Name, Type: field.Type, Nullable: true}
	}
	return withFields(columns, optional)
}

func (f *folderFormat) widen(ctx context.Context, files []file, columns *arrow.Schema) (*arrow.Schema, error) {
	wider, err := f.format.widen(ctx, files, f.inFiles(columns))
	if err != nil {
		return nil, err
	}
	return withFields(wider, f.fields), nil
}

func (f *folderFormat) cut(ctx context.Context, in file, columns *arrow.Schema, offset int64) (int64, error) {
	return f.format.cut(ctx, in, f.inFiles(columns), offset)
}

func (f *folderFormat) newDecoder(columns *arrow.Schema) decoder {
	return &folderDecoder{folderFormat: f, columns: columns, inner: f.format.newDecoder(f.inFiles(columns))}
}

type folderDecoder struct {
	*folderFormat
	columns *arrow.Schema
	inner   decoder
}

func (d *folderDecoder) decode(ctx context.Context, p piece, emit emitFunc) (tally, error) {
	_, texts := folderPairs(d.root, p.Location)
	values := make([]any, len(texts))
	for i, text := range texts {
		var err error
		if values[i], err = folderValue(d.fields[i], text); err != nil {
			return tally{}, &contentError{file: p.Location, reason: err.Error()}
		}
	}
	return d.inner.decode(ctx, p, func(batch arrow.RecordBatch, bytesRead int64) error {
		return emit(d.complete(batch, values), bytesRead)
	})
}

// complete adds the folders' values to a batch, and keeps the order of the columns.
func (d *folderDecoder) complete(batch arrow.RecordBatch, values []any) arrow.RecordBatch {
	var fields []arrow.Field
	var columns []arrow.Array
	for _, f := range d.columns.Fields() {
		if i := slices.IndexFunc(d.fields, f.Equal); i >= 0 {
			fields, columns = append(fields, f), append(columns, arrays.Repeat(f.Type, values[i], int(batch.NumRows())))
		} else if at := batch.Schema().FieldIndices(f.Name); len(at) > 0 {
			fields, columns = append(fields, batch.Schema().Field(at[0])), append(columns, batch.Column(at[0]))
		}
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, batch.NumRows())
}

func folderValue(f arrow.Field, text string) (value any, _ error) {
	if text != "" {
		converter, err := textconv.NewColumn(f.Type, textconv.Format{})
		if err != nil {
			return nil, fmt.Errorf("the column %q cannot come from a folder's name: %w", f.Name, err)
		}
		padded := append([]byte(text), make([]byte, textconv.Padding)...)
		converted, bad := converter.Convert(padded, []textconv.Span{{End: uint32(len(text))}})
		if len(bad) > 0 {
			return nil, fmt.Errorf("its folder gives the column %q the value %.80q, which cannot be read as %s", f.Name, text, schema.TypeName(f.Type))
		}
		value = arrays.Value(converted, 0)
	}
	if value == nil && !f.Nullable {
		return nil, fmt.Errorf("its folder gives a null to the column %q, which allows none", f.Name)
	}
	return value, nil
}

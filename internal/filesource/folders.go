package filesource

import (
	"context"
	"fmt"
	"math"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/internal/types/textconv"
	"github.com/levee/levee/storage"
)

// The key=value folders below the source, or below basePath, are partition
// folders: each key is a column of the source. Any other on a file's path is an
// enclosing folder, which only fills a column that the table has and the file lacks.

// folderRules are the options that say how folders become columns.
type folderRules struct {
	base     storage.Location // zero for the source's own
	conflict conflictRule
	zone     *time.Location // of timestamps; nil for UTC
}

// A conflictRule says which value counts if a file holds a partition folder's column too.
type conflictRule int

const (
	refuseConflicts conflictRule = iota // the user has not said
	preferFolder
	preferFile
)

func (s *Source) folderOptions() []driver.Option {
	return []driver.Option{
		{Names: "preferFolderValues", Set: driver.SetEither(&s.folders.conflict, preferFolder, preferFile)},
		{Names: "basePath", Set: func(value string) (err error) {
			if s.folders.base, err = storage.Parse(value); err == nil && (value == "" || !s.folders.base.Contains(s.Location())) {
				return fmt.Errorf("use a folder that holds the source %s", s.Location())
			}
			return err
		}},
	}
}

// nullFolderValue is how Hive and Spark write a null in a folder's name.
const nullFolderValue = "__HIVE_DEFAULT_PARTITION__"

func isKeyValue(folder string) bool { return strings.IndexByte(folder, '=') > 0 }

// folderPairs returns the keys and values of the key=value folders between root
// and a file, or for a zero root of all on its path. A null is empty.
func folderPairs(root, file storage.Location) (keys, values []string) {
	name := file.Path()
	if !root.IsZero() {
		name, _ = root.Rel(file)
	}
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

// text returns the value of the nearest folder with a key.
func (r folderRules) text(file storage.Location, key string) (value string, found bool) {
	keys, values := folderPairs(r.base, file)
	for i, other := range slices.Backward(keys) {
		if strings.EqualFold(other, key) {
			return values[i], true
		}
	}
	return "", false
}

// partitionKeys returns the columns that the files' partition folders give, which must be the same for all.
func (s *Source) partitionKeys(files []storage.Object) ([]string, error) {
	if s.subfolders == enterSubfolders || len(files) == 0 {
		return nil, nil
	}
	root := s.folders.base
	if root.IsZero() {
		root = s.Location()
	}
	const remedy = "to read the files without such columns, set recursiveFileLookup to true"
	first, _ := folderPairs(root, files[0].Location)
	for i, key := range first {
		if driver.IndexFold(first, key) < i {
			return nil, fmt.Errorf("the folders of %s name the column %q twice; %s", files[0].Location, key, remedy)
		}
	}
	for _, f := range files[1:] {
		if keys, _ := folderPairs(root, f.Location); !slices.EqualFunc(keys, first, strings.EqualFold) {
			return nil, fmt.Errorf("the key=value folders of %s give the columns %q, but those of %s give %q; %s",
				files[0].Location, first, f.Location, keys, remedy)
		}
	}
	return first, nil
}

// FolderKeys gives the keys of the key=value folders anywhere in the paths of files,
// whether or not a source makes columns of them.
func FolderKeys(files []storage.Object) []string { return folderRules{}.keys(files) }

// keys returns those of the files' partition and enclosing folders.
func (r folderRules) keys(files []storage.Object) (all []string) {
	for i, f := range files {
		if i > 0 && f.Location.Parent() == files[i-1].Location.Parent() {
			continue
		}
		keys, _ := folderPairs(r.base, f.Location)
		for _, key := range keys {
			if driver.IndexFold(all, key) < 0 {
				all = append(all, key)
			}
		}
	}
	return all
}

// FolderColumns returns the columns that the key=value folders on the paths of
// files can fill, those above the source too. [Source.Schema] has only the ones
// below the source or its basePath, but a read fills any that its schema has.
func (s *Source) FolderColumns(files []storage.Object) []arrow.Field {
	return s.folderFields(files, s.folders.keys(files))
}

// folderFields infers the type of each key.
func (s *Source) folderFields(files []storage.Object, keys []string) []arrow.Field {
	fields := make([]arrow.Field, len(keys))
	for i, key := range keys {
		texts := map[string]bool{}
		for _, f := range files {
			if text, _ := s.folders.text(f.Location, key); text != "" {
				texts[text] = true
			}
		}
		fields[i] = arrow.Field{Name: key, Type: s.folders.typeOf(texts), Nullable: true}
	}
	return fields
}

// typeOf is string unless another type keeps the texts apart, and numbers as they are spelled.
func (r folderRules) typeOf(texts map[string]bool) arrow.DataType {
	guess := textconv.NewGuess(textconv.Format{Zone: r.zone})
	for text := range texts {
		guess.Add([]byte(text))
	}
	f, seen := arrow.Field{Type: guess.Type()}, map[any]bool{}
	for text := range texts {
		value, err := r.value(f, text)
		if err != nil || seen[value] || respells(f.Type, value, text) {
			return arrow.BinaryTypes.String
		}
		seen[value] = true
	}
	return f.Type
}

// respells reports whether a number would print otherwise than its folder has it, as 1.10, 007 and 1e3 would.
func respells(t arrow.DataType, value any, text string) bool {
	switch n := value.(type) {
	case int64:
		return arrow.IsInteger(t.ID()) && strconv.FormatInt(n, 10) != text
	case float64:
		return strconv.FormatFloat(n, 'f', -1, 64) != text || math.IsNaN(n) || math.IsInf(n, 0)
	}
	return false
}

// withPartitions adds the columns of the partition folders to those of the files.
// One that the files hold too keeps its type, unless their values will not count.
func (s *Source) withPartitions(files []storage.Object, columns *arrow.Schema) (*arrow.Schema, error) {
	keys, err := s.partitionKeys(files)
	if err != nil {
		return nil, err
	}
	names := types.ColumnNames(columns)
	return driver.WithFields(columns, slices.DeleteFunc(s.folderFields(files, keys), func(f arrow.Field) bool {
		i := driver.IndexFold(names, f.Name)
		if i < 0 || s.folders.conflict == preferFolder {
			return false
		}
		own := columns.Field(i).Type.ID()
		alters := own == arrow.FLOAT64 && f.Type.ID() == arrow.STRING && driver.IsTextFormat(s.formatName)
		return own != arrow.NULL && !alters
	})), nil
}

// widenWithFolders widens the columns that the files hold, and leaves those that only folders fill.
func (s *Source) widenWithFolders(ctx context.Context, objects []storage.Object, files []driver.File, columns *arrow.Schema) (*arrow.Schema, error) {
	fromFolders, err := s.folderColumns(objects, columns)
	if err != nil {
		return nil, err
	}
	var stored []string
	if len(fromFolders) > 0 && !s.ByPosition() {
		if stored, err = firstNames(ctx, s.format, files); err != nil {
			return nil, err
		}
	}
	var settled []arrow.Field
	for _, c := range fromFolders {
		if driver.IndexFold(stored, c.Name) < 0 || c.conflict == preferFolder || c.Type.ID() == arrow.STRING {
			settled = append(settled, c.Field)
		}
	}
	f := newFolderFormat(s, fromFolders, driver.Use{})
	wider, err := f.Widen(ctx, files, f.inFiles(columns, false))
	if err != nil || len(fromFolders) == 0 {
		return wider, err
	}
	fields := wider.Fields()
	for _, c := range fromFolders { // take off what inFiles put on
		if i := driver.IndexFold(types.ColumnNames(wider), c.Name); i >= 0 {
			fields[i].Nullable, fields[i].Metadata = c.Nullable, c.Metadata
		}
	}
	return driver.WithFields(arrow.NewSchema(fields, nil), settled), nil
}

func (r folderRules) value(f arrow.Field, text string) (value any, _ error) {
	if text == "" {
		return nil, nil
	}
	converter, err := textconv.NewColumn(f.Type, textconv.Format{Zone: r.zone}.For(f))
	if err != nil {
		return nil, fmt.Errorf("the column %q cannot come from a folder's name: %w", f.Name, err)
	}
	padded := append([]byte(text), make([]byte, textconv.Padding)...)
	converted, bad := converter.Convert(padded, []textconv.Span{{End: uint32(len(text))}})
	var reason string
	switch value = arrays.Value(converted, 0); {
	case len(bad) > 0:
		reason = bad[0].Reason
	case types.IsInferred(f) && respells(f.Type, value, text):
		reason = textconv.ErrAltered.Error()
	default:
		return value, nil
	}
	return nil, fmt.Errorf("its folder gives the column %q the value %.80q, which cannot be read as %s",
		f.Name, text, strings.TrimSuffix(types.TypeName(f.Type)+": "+reason, ": "))
}

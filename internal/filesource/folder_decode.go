package filesource

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/storage"
)

// A positionalFormat may match the fields of a file to columns by their order.
type positionalFormat interface{ byPosition() bool }

func readsByPosition(f format) bool {
	p, ok := f.(positionalFormat)
	return ok && p.byPosition()
}

// A folderColumn is a column that a folder's name may fill.
type folderColumn struct {
	arrow.Field
	conflict  conflictRule
	enclosing bool
}

// folderColumns finds the keys of the files' folders among columns.
func (s *Source) folderColumns(files []storage.Object, columns *arrow.Schema) (found []folderColumn, _ error) {
	partitions, err := s.partitionKeys(files)
	if err != nil {
		return nil, err
	}
	names := columnNames(columns)
	for _, key := range s.allKeys(files) {
		switch i, isPartition := indexFold(names, key), indexFold(partitions, key) >= 0; {
		case i < 0 && isPartition && s.selected.takes(key):
			return nil, fmt.Errorf("the folders of %s give a column %q that the table lacks; add it, or set recursiveFileLookup to true to read the files without it",
				files[0].Location, key)
		case i < 0:
		case isPartition && s.selected.takes(key):
			found = append(found, folderColumn{Field: columns.Field(i), conflict: s.folders.conflict})
		case isPartition:
			found = append(found, folderColumn{Field: columns.Field(i), conflict: preferFolder})
		case !types.IsComputed(columns.Field(i)):
			found = append(found, folderColumn{Field: columns.Field(i), conflict: preferFile, enclosing: true})
		}
	}
	return found, nil
}

// A folderFormat fills some columns from the names of folders, and leaves the rest to a format.
type folderFormat struct {
	format
	rules   folderRules
	columns []folderColumn
	// listed says that the user named the column of each field, and no enclosing folder's.
	listed bool
}

// withFolders returns f itself if folders fill none of the columns.
func (s *Source) withFolders(f format, files []storage.Object, columns *arrow.Schema) (format, error) {
	found, err := s.folderColumns(files, columns)
	if len(found) == 0 {
		return f, err
	}
	return newFolderFormat(s, f, found), nil
}

func newFolderFormat(s *Source, f format, columns []folderColumn) *folderFormat {
	read := s.selected
	for _, c := range columns {
		if c.conflict == preferFolder {
			read.except = append(read.except, c.Name)
		}
	}
	return &folderFormat{format: selecting(f, read), rules: s.folders, columns: columns}
}

// beside returns the columns that f fills when a file's fields go to the named ones.
func (f *folderFormat) beside(positions []string) (filled []arrow.Field) {
	f.listed = !slices.ContainsFunc(f.columns, func(c folderColumn) bool { return c.enclosing && indexFold(positions, c.Name) >= 0 })
	for _, c := range f.columns {
		filled = append(filled, c.Field)
	}
	return filled
}

func (f *folderFormat) find(name string) int {
	return slices.IndexFunc(f.columns, func(c folderColumn) bool { return c.Name == name })
}

// inFiles gives the columns that a file is read with. By position, that leaves
// out the folders' columns, but for those of enclosing folders if the file is wide.
// By name they get a default, so that batches have them only if the file does.
func (f *folderFormat) inFiles(columns *arrow.Schema, wide bool) *arrow.Schema {
	if readsByPosition(f.format) {
		kept, _ := without(columns, func(_ int, column arrow.Field) bool {
			i := f.find(column.Name)
			return i >= 0 && (!wide || !f.columns[i].enclosing)
		})
		return kept
	}
	optional := make([]arrow.Field, len(f.columns))
	for i, c := range f.columns {
		if c.conflict == preferFolder {
			c.Field = anyText(c.Name)
		}
		metadata := c.Metadata.ToMap()
		metadata[types.DefaultKey] = "NULL"
		optional[i] = arrow.Field{Name: c.Name, Type: c.Type, Nullable: c.Nullable || !c.enclosing, Metadata: arrow.MetadataFrom(metadata)}
	}
	return withFields(columns, optional)
}

// isWide reports whether a file without names has fields for the columns of enclosing folders too.
func (f *folderFormat) isWide(ctx context.Context, in file, columns *arrow.Schema) (bool, error) {
	if !readsByPosition(f.format) || f.listed || !slices.ContainsFunc(f.columns, func(c folderColumn) bool { return c.enclosing }) {
		return false, nil
	}
	fields, err := firstNames(ctx, f.format, []file{in})
	if err != nil && ctx.Err() == nil && (inContent(err) || in.Size == 0) { // reading it will say what is wrong
		return true, nil
	}
	narrow := positional(f.inFiles(columns, false))
	if indexFold(columnNames(narrow), toleranceOf(f.format).rescuedColumn) >= 0 {
		return len(fields) >= narrow.NumFields(), err
	}
	return len(fields) > narrow.NumFields(), err
}

func (f *folderFormat) cut(ctx context.Context, in file, columns *arrow.Schema, offset int64) (int64, error) {
	wide, err := f.isWide(ctx, in, columns)
	if err != nil {
		return 0, err
	}
	return f.format.cut(ctx, in, f.inFiles(columns, wide), offset)
}

func (f *folderFormat) newDecoder(columns *arrow.Schema) decoder {
	return &folderDecoder{folderFormat: f, schema: columns, inner: map[bool]decoder{}}
}

type folderDecoder struct {
	*folderFormat
	schema *arrow.Schema
	inner  map[bool]decoder // by whether the file is wide
}

func (d *folderDecoder) decode(ctx context.Context, p piece, emit emitFunc) (tally, error) {
	wide, err := d.isWide(ctx, p.file, d.schema)
	if err != nil {
		return tally{}, err
	}
	if d.inner[wide] == nil {
		d.inner[wide] = d.format.newDecoder(d.inFiles(d.schema, wide))
	}
	fills := make([]fill, len(d.columns))
	for i, c := range d.columns {
		fills[i] = d.fillOf(c, p.Location)
	}
	return d.inner[wide].decode(ctx, p, func(batch arrow.RecordBatch, bytesRead int64) error {
		batch, err := d.complete(batch, fills)
		if err != nil {
			return &contentError{file: p.Location, reason: err.Error()}
		}
		return emit(batch, bytesRead)
	})
}

// A fill is what one file's folders say of a column.
type fill struct {
	folderColumn
	found bool
	text  string
	value any
	err   error // why the column cannot take it
}

func (d *folderDecoder) fillOf(c folderColumn, file storage.Location) fill {
	f := fill{folderColumn: c}
	f.text, f.found = d.rules.text(file, c.Name)
	if f.value, f.err = d.rules.value(c.Field, f.text); f.err == nil && f.value == nil && !c.Nullable {
		f.err = fmt.Errorf("its folder gives a null to the column %q, which allows none", c.Name)
	}
	if f.err != nil && c.enclosing {
		f.err = fmt.Errorf("%w; to pass over the folders above the source, set basePath to the source's own folder", f.err)
	}
	return f
}

// complete adds the folders' values to a batch, and keeps the order of the columns.
func (d *folderDecoder) complete(batch arrow.RecordBatch, fills []fill) (arrow.RecordBatch, error) {
	var fields []arrow.Field
	var columns []arrow.Array
	for _, f := range d.schema.Fields() {
		var values arrow.Array
		if at := batch.Schema().FieldIndices(f.Name); len(at) > 0 {
			values = batch.Column(at[0])
		}
		if i := d.find(f.Name); i >= 0 {
			var err error
			if values, err = fills[i].settle(values, int(batch.NumRows())); err != nil {
				return nil, err
			}
		}
		if values != nil {
			fields, columns = append(fields, f), append(columns, values)
		}
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, batch.NumRows()), nil
}

// settle gives the column's values, or nil to leave them to the table. stored is nil if the file has none.
func (f fill) settle(stored arrow.Array, rows int) (arrow.Array, error) {
	if stored != nil && f.conflict == preferFile || !f.found && types.FillsItself(f.Field) {
		return stored, nil
	}
	compared := stored != nil && f.conflict == refuseConflicts
	var given arrow.Array
	if f.err == nil {
		given = arrays.Repeat(f.Type, f.value, rows)
		compared = compared && !array.Equal(stored, given)
	}
	for row := 0; compared && row < rows; row++ {
		// A null or empty value says nothing, and Hive files both under the null folder.
		if text := stored.ValueStr(row); stored.IsValid(row) && text != "" && (f.value == nil || text != given.ValueStr(row)) {
			return nil, fmt.Errorf("the column %q is %.80q in the file, but %.80q in its folder's name; "+
				"set preferFolderValues to false to keep the file's values, or to true to store the folder's", f.Name, text, f.text)
		}
	}
	return given, f.err
}

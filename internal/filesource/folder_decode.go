package filesource

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/internal/types/textconv"
	"github.com/levee/levee/storage"
)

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
	names := types.ColumnNames(columns)
	for _, key := range s.folders.keys(files) {
		switch i, isPartition := driver.IndexFold(names, key), driver.IndexFold(partitions, key) >= 0; {
		case i < 0 && isPartition && s.selected.Takes(key):
			return nil, fmt.Errorf("the folders of %s give a column %q that the table lacks; add it, or set recursiveFileLookup to true to read the files without it",
				files[0].Location, key)
		case i < 0:
		case isPartition && s.selected.Takes(key):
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
	driver.Format
	rules   folderRules
	columns []folderColumn
	// listed says that the user named the column of each field, and no enclosing folder's.
	listed bool
}

// withFolders returns the format that reads files under columns.
func (s *Source) withFolders(files []storage.Object, columns *arrow.Schema, inferred bool) (driver.Format, error) {
	found, err := s.folderColumns(files, columns)
	f := newFolderFormat(s, found, driver.Use{Inferred: inferred, Where: s.where(columns, found)})
	if len(found) == 0 {
		return f.Format, err
	}
	return f, nil
}

func newFolderFormat(s *Source, columns []folderColumn, use driver.Use) *folderFormat {
	use.Selected = s.selected
	for _, c := range columns {
		if c.conflict == preferFolder {
			use.Selected.Except = append(use.Selected.Except, c.Name)
		}
	}
	return &folderFormat{Format: s.format.For(use), rules: s.folders, columns: columns}
}

// beside returns the columns that f fills when a file's fields go to the named ones.
func (f *folderFormat) beside(positions []string) (filled []arrow.Field) {
	f.listed = !slices.ContainsFunc(f.columns, func(c folderColumn) bool { return c.enclosing && driver.IndexFold(positions, c.Name) >= 0 })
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
	if f.Traits().ByPosition {
		kept, _ := driver.Without(columns, func(_ int, column arrow.Field) bool {
			i := f.find(column.Name)
			return i >= 0 && (!wide || !f.columns[i].enclosing)
		})
		return kept
	}
	optional := make([]arrow.Field, len(f.columns))
	for i, c := range f.columns {
		if c.conflict == preferFolder {
			c.Field = driver.AnyText(c.Name)
		}
		metadata := c.Metadata.ToMap()
		metadata[types.DefaultKey] = "NULL"
		optional[i] = arrow.Field{Name: c.Name, Type: c.Type, Nullable: c.Nullable || !c.enclosing, Metadata: arrow.MetadataFrom(metadata)}
	}
	return driver.WithFields(columns, optional)
}

// isWide reports whether a file without names has fields for the columns of enclosing folders too.
func (f *folderFormat) isWide(ctx context.Context, in driver.File, columns *arrow.Schema) (bool, error) {
	if !f.Traits().ByPosition || f.listed || !slices.ContainsFunc(f.columns, func(c folderColumn) bool { return c.enclosing }) {
		return false, nil
	}
	fields, err := firstNames(ctx, f.Format, []driver.File{in})
	if err != nil && ctx.Err() == nil && (driver.InContent(err) || in.Size == 0) { // reading it will say what is wrong
		return true, nil
	}
	narrow := driver.Positional(f.inFiles(columns, false))
	if driver.IndexFold(types.ColumnNames(narrow), f.Traits().RescuedColumn) >= 0 {
		return len(fields) >= narrow.NumFields(), err
	}
	return len(fields) > narrow.NumFields(), err
}

func (f *folderFormat) Cut(ctx context.Context, in driver.File, columns *arrow.Schema, offset int64) (int64, error) {
	wide, err := f.isWide(ctx, in, columns)
	if err != nil {
		return 0, err
	}
	return f.Format.Cut(ctx, in, f.inFiles(columns, wide), offset)
}

func (f *folderFormat) NewDecoder(columns *arrow.Schema) driver.Decoder {
	return &folderDecoder{folderFormat: f, schema: columns, inner: map[bool]driver.Decoder{}}
}

type folderDecoder struct {
	*folderFormat
	schema *arrow.Schema
	inner  map[bool]driver.Decoder // by whether the file is wide
}

func (d *folderDecoder) Decode(ctx context.Context, p driver.Piece, emit driver.Emit) (driver.Tally, error) {
	wide, err := d.isWide(ctx, p.File, d.schema)
	if err != nil {
		return driver.Tally{}, err
	}
	if d.inner[wide] == nil {
		d.inner[wide] = d.Format.NewDecoder(d.inFiles(d.schema, wide))
	}
	fills := make([]fill, len(d.columns))
	rowBytes := 0
	for i, c := range d.columns {
		fills[i] = d.fillOf(c, p.Location)
		rowBytes += textconv.ValueBytes(c.Type) + len(fills[i].text)
	}
	maxRows := int64(max(exec.BatchBytes/4/max(rowBytes, 1), 1))
	return d.inner[wide].Decode(ctx, p, func(batch arrow.RecordBatch, bytesRead int64) error {
		for from := int64(0); from < batch.NumRows(); from += maxRows {
			part, err := d.complete(batch.NewSlice(from, min(from+maxRows, batch.NumRows())), fills)
			if err != nil {
				return p.Invalid(err.Error())
			}
			if err := emit(part, bytesRead); err != nil {
				return err
			}
		}
		return nil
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

func (f *folderFormat) fillOf(c folderColumn, file storage.Location) fill {
	v := fill{folderColumn: c}
	v.text, v.found = f.rules.text(file, c.Name)
	if v.value, v.err = f.rules.value(c.Field, v.text); v.err == nil && v.value == nil && !c.Nullable {
		v.err = fmt.Errorf("its folder gives a null to the column %q, which allows none", c.Name)
	}
	if v.err != nil && c.enclosing {
		v.err = fmt.Errorf("%w; to pass over the folders above the source, set basePath to the source's own folder", v.err)
	}
	return v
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

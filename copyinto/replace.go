package copyinto

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/copyinto/internal/ledger"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/storage"
)

// The file column gives each row the URL that the ledger knows its file by. It carries a number,
// which the ledger repeats for each file whose rows it names, all of them. So a column that
// was dropped and added again vouches for no earlier file.
const fileColumnName = "_levee_file"

// fileColumnNumber is 0 for any other column.
func fileColumnNumber(f arrow.Field) uint16 {
	text, _ := f.Metadata.GetValue(types.FileColumnKey)
	number, err := strconv.ParseUint(text, 10, 16)
	if err != nil || f.Type.ID() != arrow.STRING {
		return 0
	}
	return uint16(number)
}

func isFileColumn(f arrow.Field) bool { return fileColumnNumber(f) != 0 }

// fileColumnOf gives "" and 0 for a table that has none.
func fileColumnOf(table *arrow.Schema) (name string, number uint16) {
	if i := slices.IndexFunc(table.Fields(), isFileColumn); i >= 0 {
		return table.Field(i).Name, fileColumnNumber(table.Field(i))
	}
	return "", 0
}

func withoutFileColumn(table *arrow.Schema) *arrow.Schema {
	return arrow.NewSchema(slices.DeleteFunc(table.Fields(), isFileColumn), new(table.Metadata()))
}

// keepFileColumn gives a table that has other columns the file column, if the load wants one.
func (a *attempt) keepFileColumn(tx *delta.Tx, p *plan) error {
	table := tx.Schema()
	kept, _ := fileColumnOf(a.tx.Schema()) // which in a trial's table has no mark yet
	if p.fileColumn, _ = fileColumnOf(table); p.fileColumn != "" || kept == "" && a.opts.OnChanged != ReplaceChanged || table.NumFields() == 0 {
		return nil
	}
	column := arrow.Field{Name: cmp.Or(kept, fileColumnName), Type: arrow.BinaryTypes.String, Nullable: true}
	if i := types.FieldIndex(table.Fields(), column.Name); i >= 0 {
		if column = table.Field(i); column.Type.ID() != arrow.STRING || types.IsComputed(column) {
			return lasting{fmt.Errorf("replace names each row's file in the column %s, which must be a plain string; rename the table's own", fileColumnName)}
		}
	} else if err := tx.MergeSchema(arrow.NewSchema([]arrow.Field{column}, nil)); err != nil {
		return err
	} else {
		p.added = append(p.added, column.Name)
	}
	p.fileColumn, a.redefines = column.Name, true
	number := (a.tx.Snapshot().Version()+1)%math.MaxUint16 + 1
	return delta.Internal(nil).Annotate(tx, column.Name, types.FileColumnKey, strconv.FormatInt(number, 10))
}

// missedFileColumn reports whether another load has added the file column since the attempt began.
func (a *attempt) missedFileColumn(ctx context.Context) bool {
	latest, err := a.table.Snapshot(ctx)
	return err == nil && slices.ContainsFunc(latest.Schema().Fields(), isFileColumn) && !slices.ContainsFunc(a.tx.Schema().Fields(), isFileColumn)
}

// isTraced reports whether the file column names all the rows that a file has given.
func (a *attempt) isTraced(r ledger.Record) bool {
	_, number := fileColumnOf(a.tx.Snapshot().Schema())
	return number != 0 && r.Column == number
}

// A fileStamp adds the file column to the batches of one worker.
type fileStamp struct {
	column string
	urls   map[storage.Location]string
	file   storage.Location
	values arrow.Array // of file, for the longest batch so far
}

func (s *fileStamp) on(batch arrow.RecordBatch, file storage.Location) arrow.RecordBatch {
	rows := batch.NumRows()
	if s.values == nil || s.file != file || int64(s.values.Len()) < rows {
		s.file, s.values = file, arrays.Repeat(arrow.BinaryTypes.String, s.urls[file], int(rows))
	}
	fields := append(batch.Schema().Fields(), arrow.Field{Name: s.column, Type: arrow.BinaryTypes.String, Nullable: true})
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), append(slices.Clip(batch.Columns()), array.NewSlice(s.values, 0, rows)), rows)
}

// replacedURLs are those of the files whose earlier rows are to go.
func (a *attempt) replacedURLs() (urls []any) {
	for _, f := range a.result.Files {
		if f.Replaced {
			urls = append(urls, a.found[f.Location].URL)
		}
	}
	return urls
}

// rowsOfFiles is the predicate for the rows that came from some URLs.
func rowsOfFiles(table *arrow.Schema, urls []any) seam.Expression {
	column, _ := fileColumnOf(table)
	return seam.Where(syntax.QuoteName(column)+" IN (?"+strings.Repeat(", ?", len(urls)-1)+")", urls)
}

// admitReplacing asks whoever governs the table, before any file is read.
func (a *attempt) admitReplacing(ctx context.Context) error {
	if admit := a.opts.internal.AdmitReplacing; admit != nil && len(a.replacedURLs()) > 0 {
		return admit(ctx)
	}
	return nil
}

// concealed is for an error that may quote stored rows.
func (a *attempt) concealed(ctx context.Context, err error) error {
	if conceal := a.opts.internal.Conceal; conceal != nil {
		return conceal(ctx, err)
	}
	return err
}

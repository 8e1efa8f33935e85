package delta

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/parquetdir"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/delta/internal/txlog"
	"github.com/levee/levee/internal/types"
)

// ConvertOptions describe the table that Convert makes.
type ConvertOptions struct {
	Options
	// Partitions gives the names and types of the key=value folders, outermost
	// first. If it is nil, each is inferred as bigint, date or string.
	Partitions *arrow.Schema
	Properties map[string]string
	Comment    string
}

// A ConvertResult says what Convert took in. It is not Committed if the folder
// was a table already.
type ConvertResult struct {
	WriteResult
	Table *Table
}

// Convert makes a table of a folder of Parquet files, where they lie. The table
// has the columns of all the files. Any other file that is not hidden is an
// error, since Vacuum would delete it. Nothing may write to the folder meanwhile.
func Convert(ctx context.Context, scope *credentials.Scope, opts *ConvertOptions) (_ *ConvertResult, err error) {
	opts = cmp.Or(opts, &ConvertOptions{})
	t := newTable(scope, &opts.Options)
	ctx, end := opts.Observer.Start(ctx, "convert", scope.String())
	defer func() { end(Observation{}, err) }()
	scope, err = scope.ForOperation("CONVERT").Begin(ctx, credentials.Write)
	if err != nil {
		return nil, t.fail("convert", err)
	}
	existing, err := t.refresh(ctx, scope)
	if errors.Is(err, ErrNoTable) {
		var written WriteResult
		if written, err = t.convert(ctx, scope, opts); err == nil {
			return &ConvertResult{written, t}, nil
		} else if errors.Is(err, txlog.ErrVersionTaken) {
			existing, err = t.refresh(ctx, scope)
		}
	}
	if err != nil {
		return nil, t.fail("convert", err)
	}
	return &ConvertResult{WriteResult{Outcome: Outcome{Version: existing.Version()}}, t}, nil
}

func (t *Table) convert(ctx context.Context, scope *credentials.Scope, opts *ConvertOptions) (WriteResult, error) {
	if strings.Contains(scope.Location().Path()+"/", "/_delta_log/") {
		return WriteResult{}, errors.New("it lies inside the log of another table")
	}
	folder, err := parquetdir.Read(ctx, scope, isHidden, readWorkers(scope))
	if err != nil {
		return WriteResult{}, err
	}
	def, err := defineConverted(folder, opts)
	if err != nil {
		return WriteResult{}, err
	}
	adds, rows, err := folder.Adds(def)
	if err != nil {
		return WriteResult{}, err
	}
	files := strconv.Itoa(len(adds))
	commit := &action.Commit{Protocol: def.Protocol, Metadata: def.Metadata, Adds: adds, Info: t.newCommitInfo("CONVERT", map[string]string{
		"numFiles": files, "partitionedBy": jsonText(def.Metadata.PartitionColumns), "collectStats": "true", "sourceFormat": "parquet",
	})}
	commit.Info.OperationMetrics = map[string]string{"numConvertedFiles": files}
	t.newest = &Snapshot{t, txlog.Empty(), def}
	latest, err := t.refresh(ctx, scope) // reading the footers may have taken long
	if err != nil || latest.Version() >= 0 {
		return WriteResult{}, cmp.Or(err, txlog.ErrVersionTaken)
	}
	if _, err := t.writeFirst(ctx, scope, latest, commit); err != nil {
		return WriteResult{}, err
	}
	totals := txlog.Total(adds)
	return WriteResult{Outcome: Outcome{Committed: true}, Rows: rows, Files: totals.Files, Bytes: totals.Bytes}, nil
}

func defineConverted(folder *parquetdir.Folder, opts *ConvertOptions) (*tabledef.Definition, error) {
	var given types.Fields
	var err error
	if opts.Partitions != nil {
		if given, err = types.FromArrow(opts.Partitions); err != nil {
			return nil, err
		}
	}
	fields, err := folder.Columns(given)
	if err != nil {
		return nil, err
	}
	defineWith := func(fields types.Fields) (*tabledef.Definition, error) {
		draft := &tabledef.Draft{Fields: fields, PartitionBy: folder.Keys, Comment: opts.Comment}
		if err := draft.SetProperties(opts.Properties); err != nil {
			return nil, err
		}
		return draft.Define()
	}
	def, err := defineWith(fields.Clone())
	if err != nil || def.Mapping == tabledef.MappingNone {
		return def, err
	} else if def.Mapping != tabledef.MappingName {
		return nil, fmt.Errorf("column mapping by %s cannot find the columns in existing files; use name", def.Mapping)
	}
	// The files hold the columns by their own names.
	id := 0
	for _, f := range fields.Walk() {
		if f.Named {
			id++
			f.Metadata = f.Metadata.With(types.PhysicalNameKey, f.Name).With(types.ColumnIDKey, id)
		}
	}
	return defineWith(fields)
}

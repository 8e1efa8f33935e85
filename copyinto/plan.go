package copyinto

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/badrow"
	"github.com/levee/levee/internal/filesource"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/storage"
)

// A plan says how the rows of files become those of a table.
type plan struct {
	src       *filesource.Source
	columns   *arrow.Schema // that files are read with
	positions []string
	inferred  bool
	list      *projection // may be nil
	// admit, if set, has the records left out that fail it or the list.
	admit admission
	// fileColumn, unless it is "", is filled from urls.
	fileColumn string
	urls       map[storage.Location]string

	evolution
}

// plan fits the pending files to the table of tx, which it evolves if it may.
func (a *attempt) plan(ctx context.Context, tx *delta.Tx) (*plan, error) {
	p := &plan{src: a.src, inferred: a.sampled || a.widened, urls: map[storage.Location]string{}}
	for _, f := range a.pending {
		p.urls[f.Location] = a.found[f.Location].URL
	}
	if tx.Schema().NumFields() == 0 && !a.opts.MergeSchema {
		return nil, lasting{errors.New("the table has no columns yet; to give it those of the source, set mergeSchema")}
	}
	err := a.keepFileColumn(tx, p)
	if err == nil {
		err = a.fit(ctx, tx, p)
	}
	if err == nil {
		err = a.keepFileColumn(tx, p) // the table may have had no columns until now
	}
	return p, err
}

func (a *attempt) fit(ctx context.Context, tx *delta.Tx, p *plan) (err error) {
	if a.opts.MergeSchema && a.opts.Schema != nil {
		if err := a.evolve(tx, a.opts.Schema, &p.evolution); err != nil {
			return err
		}
	}
	if a.list != nil {
		return a.planSelect(ctx, tx, p)
	}
	if a.opts.MergeSchema {
		if err := a.mergeSource(ctx, tx, &p.evolution); err != nil {
			return err
		}
	}
	p.columns = a.target(tx.Schema())
	p.positions, err = a.positions(tx.Schema())
	return err
}

func (a *attempt) planSelect(ctx context.Context, tx *delta.Tx, p *plan) error {
	source, err := a.sourceSchema(ctx, a.pending)
	known := a.withEarlier()
	if err != nil && len(a.pending) < len(known) {
		// The new files may all be empty, or ones to leave out. If not, reading them says what is wrong.
		source, err = a.src.Schema(ctx, known)
	}
	if err != nil {
		return err
	}
	p.list, err = a.project(source, tx.Schema())
	if err != nil && a.src.Format() == "json" && len(a.pending) < len(known) {
		// A key that the new files lack, or have only nulls for, shows its shape in the earlier ones.
		if all, inferErr := a.sourceSchema(ctx, withBytes(known)); inferErr == nil {
			p.list, err = a.project(all, tx.Schema())
		}
	}
	if err != nil {
		return err
	}
	if a.opts.MergeSchema {
		if err := a.evolve(tx, p.list.offered(a.infers()), &p.evolution); err != nil {
			return err
		}
	}
	if _, err := a.positions(tx.Schema()); err != nil {
		return err
	}
	err = p.list.aim(a.target(tx.Schema()).Fields())
	p.columns = arrow.NewSchema(p.list.source, nil)
	return err
}

// project binds the SELECT list and names its results. The table is nil if there is none yet.
func (j *job) project(source, table *arrow.Schema) (*projection, error) {
	list, err := newProjection(j.src, j.list, j.binder, j.withFolderColumns(source, table))
	if err != nil {
		return nil, fmt.Errorf("the SELECT list: %w", err)
	}
	var names []string
	if len(j.opts.Columns) > 0 {
		names = j.opts.Columns
	} else if j.opts.ByPosition && table != nil {
		names = givenColumns(table)
	}
	return list, list.name(names)
}

// withFolderColumns adds the columns of folders above the source that the SELECT
// list names, or that its * would otherwise leave null in the table.
func (j *job) withFolderColumns(source, table *arrow.Schema) *arrow.Schema {
	wanted, all := columnsRead(j.list)
	has := func(names []string, name string) bool {
		return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
	}
	if all && table != nil && len(j.opts.Columns) == 0 && !j.opts.ByPosition {
		wanted = append(wanted, slices.DeleteFunc(givenColumns(table), func(name string) bool {
			return slices.ContainsFunc(j.list, func(it item) bool { return has(it.names, name) })
		})...)
	}
	fields := source.Fields()
	for _, f := range j.src.FolderColumns(j.files) {
		if has(wanted, f.Name) && types.FieldIndex(fields, f.Name) < 0 {
			fields = append(fields, f)
		}
	}
	return arrow.NewSchema(fields, nil)
}

// positions gives the columns of the column list or of BY POSITION, or nil for neither.
func (j *job) positions(table *arrow.Schema) ([]string, error) {
	if j.opts.ByPosition {
		return givenColumns(table), nil
	}
	var names []string
	fields := table.Fields()
	find := types.FieldFinder(fields)
	for _, name := range j.opts.Columns {
		switch i := find(name); {
		case i < 0:
			return nil, fmt.Errorf("the column list names %q, which the table lacks; to add it, set mergeSchema", name)
		case types.IsComputed(fields[i]) || isFileColumn(fields[i]):
			return nil, fmt.Errorf("the column list names %q, which the table generates", name)
		}
		names = append(names, name)
	}
	return names, nil
}

// givenColumns are those that a table does not compute.
func givenColumns(table *arrow.Schema) (names []string) {
	for _, f := range table.Fields() {
		if !types.IsComputed(f) && !isFileColumn(f) {
			names = append(names, f.Name)
		}
	}
	return names
}

// An inference is the columns of some files, with types that fit every row.
type inference struct {
	files   []storage.Object
	columns *arrow.Schema
}

// sourceSchema reads the files through if their types are inferred, but not twice.
func (j *job) sourceSchema(ctx context.Context, files []storage.Object) (*arrow.Schema, error) {
	if slices.Equal(files, j.inferred.files) {
		return j.inferred.columns, nil
	}
	columns, err := j.src.Schema(ctx, files)
	if err == nil {
		columns, err = j.src.Widen(ctx, files, columns)
	}
	if err != nil {
		return nil, err
	}
	j.inferred = inference{files, columns}
	return columns, nil
}

// offered gives the columns that a load of files has for a table.
func (j *job) offered(ctx context.Context, files []storage.Object) (*arrow.Schema, error) {
	source, err := j.sourceSchema(ctx, files)
	if err != nil {
		return nil, err
	}
	if j.list == nil {
		return j.listed(j.marked(source))
	}
	list, err := j.project(source, nil)
	if err != nil {
		return nil, err
	}
	return list.offered(j.infers()), nil
}

// listed gives the source's first columns the names of the column list.
func (j *job) listed(source *arrow.Schema) (*arrow.Schema, error) {
	fields := source.Fields()
	if len(fields) < len(j.opts.Columns) {
		return nil, fmt.Errorf("the column list has %d names, and the source only %d columns", len(j.opts.Columns), len(fields))
	}
	for i, name := range j.opts.Columns {
		fields[i].Name = name
	}
	return arrow.NewSchema(fields, nil), nil
}

// read gives the rows of files to sinks that take the table's columns.
func (p *plan) read(ctx context.Context, files []storage.Object, newSink func() filesource.Sink, opts filesource.ReadOptions) (*filesource.ReadResult, error) {
	opts.Positions, opts.Inferred = p.positions, p.inferred
	var sinks []*fileSink
	res, err := p.src.Read(ctx, files, p.columns, func() filesource.Sink {
		sinks = append(sinks, &fileSink{Sink: newSink(), list: p.list, stamp: fileStamp{column: p.fileColumn, urls: p.urls}, gained: map[storage.Location]int64{}})
		if p.admit != nil {
			return sieve{sinks[len(sinks)-1], p.admit}
		}
		return sinks[len(sinks)-1]
	}, &opts)
	for i := 0; err == nil && i < len(files); i++ {
		for _, s := range sinks {
			res.Files[i].Rows += s.gained[files[i].Location]
		}
	}
	if _, badRow := badrow.InFile(err); err != nil && !badRow && !errors.Is(err, errOutgrown) && p.unknown != nil && ctx.Err() == nil {
		return nil, p.unknown
	}
	return res, err
}

// A fileSink applies the SELECT list, if any, and names the file that a fault lies in.
type fileSink struct {
	filesource.Sink
	list  *projection
	stamp fileStamp
	from  block
	// gained is how many more rows each file gave than it has, which a generator may make negative.
	gained map[storage.Location]int64
}

func (s *fileSink) BeginFile(file storage.Object, start, length int64) {
	s.from = block{file, start, length}
}

func (s *fileSink) Abort(ctx context.Context) {
	clear(s.gained)
	s.Sink.Abort(ctx)
}

func (s *fileSink) Write(ctx context.Context, batch arrow.RecordBatch) error {
	if s.list == nil {
		return s.write(ctx, batch)
	}
	var refusal error // of the table's sink
	rows := -batch.NumRows()
	err := s.list.apply(batch, s.from, func(results arrow.RecordBatch) error {
		rows, refusal = rows+results.NumRows(), s.write(ctx, results)
		return refusal
	})
	if rows != 0 {
		s.gained[s.from.Location] += rows
	}
	if err != nil && refusal == nil {
		return s.inFile(err)
	}
	return err
}

func (s *fileSink) write(ctx context.Context, batch arrow.RecordBatch) error {
	err := s.Sink.Write(ctx, s.stamped(batch))
	if bad, ok := errors.AsType[*delta.RowError](err); ok && bad.Err != nil { // its number is among a worker's rows, not the file's
		return s.inFile(bad.Err)
	}
	return err
}

func (s *fileSink) stamped(batch arrow.RecordBatch) arrow.RecordBatch {
	if s.stamp.column == "" {
		return batch
	}
	return s.stamp.on(batch, s.from.Location)
}

func (s *fileSink) inFile(err error) error { return rowFault{s.from.Location, err} }

package filesource

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/internal/filesource/parallel"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/storage"
)

// ReadOptions adjust [Source.Read].
type ReadOptions struct {
	// Workers is the most sinks that are written at once. Zero means
	// one for each core, as far as memory allows. A small input uses fewer.
	Workers int
	// Progress is told how many of the files' stored bytes are done. Calls do
	// not overlap and never go back. They hold up the workers, so keep them short.
	Progress func(doneBytes, totalBytes int64)
	// Inferred says that the schema came from [Source.Schema]. A value that its
	// type would take but alter, such as 007 in a bigint, is then a [*badrow.RowError],
	// and notices name the options that might give better types.
	Inferred bool
	// Positions names the column of each field of a CSV file without a header.
	// Batches then lack the other columns, but for those of key=value folders
	// and rescuedDataColumn.
	Positions []string
	// Rejected gets each record that the mode tolerates: once, in the order of
	// the files, and from the goroutine that called Read. An error ends the read.
	Rejected func(driver.BadRecord) error
	// Unlimited lifts the option maxBadRecords.
	Unlimited bool
	// Digests asks for [FileResult.Digest]. It is taken from the bytes as they are
	// decoded, and only those that decoding passes over are read for its sake.
	Digests bool

	runBytes int64 // for tests; see parallel.Options
}

// A ReadResult says what [Source.Read] found.
type ReadResult struct {
	Files   []FileResult // in the order given
	Notices []string     // for the user, such as that a file was empty
}

// A FileResult counts the rows of one file.
type FileResult struct {
	Location storage.Location
	Rows     int64 // given to the sinks
	Dropped  int64 // left out by the mode DROPMALFORMED
	Nulled   int64 // among Rows, those that the mode PERMISSIVE mended
	Blank    int64 // rows of bare separators at the end of the file, left out
	// Skipped is why the options ignoreCorruptFiles or ignoreMissingFiles left out
	// the whole file, or nil. For a missing file it is an [io/fs.ErrNotExist].
	Skipped error
	// Digest is a checksum of the file's stored bytes, if [ReadOptions.Digests] asked and it was not skipped:
	// their CRC-32C in the high half and their CRC-32 in the low, or 1 if both are 0.
	Digest uint64
}

// Read decodes files in parallel into batches of the given schema. A file's
// columns are matched by name if it has a header, else by position. A file that
// has changed since it was listed is a [storage.ErrChanged].
//
// If the schema is a Delta table's, a file's batches come without the columns
// that it lacks and that the table fills in: those with a default, generated ones
// and identities. A file with no header has no field for the last two kinds.
//
// Each worker writes to a sink of its own. Read calls newSink from the calling
// goroutine, and may abort a sink and ask for another. On success the sinks that
// were not aborted are closed and hold every row once; on failure all are
// aborted. The rows, and any [*badrow.RowError], do not depend on the number of workers.
func (s *Source) Read(ctx context.Context, files []storage.Object, schema *arrow.Schema, newSink func() parallel.Sink, opts *ReadOptions) (*ReadResult, error) {
	if err := checkSchema(schema); err != nil {
		return nil, err
	}
	if opts == nil {
		opts = &ReadOptions{}
	}
	if opts.Workers < 0 {
		return nil, errors.New("external: the number of workers is negative")
	}
	in, err := s.begin(ctx, files)
	if err != nil {
		return nil, err
	}
	f, err := s.withFolders(files, schema, opts.Inferred)
	if err != nil {
		return nil, err
	}
	if opts.Positions != nil {
		if schema, err = s.atPositions(f, schema, opts.Positions); err != nil {
			return nil, err
		}
	}
	if opts.Digests {
		driver.StartDigests(in)
	}
	limit := f.Traits().Tolerance
	if opts.Unlimited {
		limit = driver.Tolerance{}
	}
	runs, err := parallel.Read(ctx, f, in, schema, newSink, parallel.Options{
		Workers: opts.Workers, Progress: opts.Progress, Rejected: opts.Rejected, Tolerance: limit, RunBytes: opts.runBytes,
	})
	if err != nil {
		return nil, err
	}
	res := s.summarize(files, runs)
	if opts.Digests {
		if err := driver.FinishDigests(ctx, parallel.FilesRead(runs), false); err != nil {
			for _, r := range runs {
				r.Abort(ctx)
			}
			return nil, err
		}
		for i, f := range in {
			res.Files[i].Digest = f.Checksum()
		}
	}
	return res, nil
}

// atPositions gives the columns that are named, in that order, and then those that f fills without a field.
func (s *Source) atPositions(f driver.Format, columns *arrow.Schema, positions []string) (*arrow.Schema, error) {
	if !s.ByPosition() || len(positions) == 0 {
		return nil, errors.New("columns go by position only in CSV files without a header; for CSV that has one, set enforceSchema to true")
	}
	var fields, others []arrow.Field
	names := types.ColumnNames(columns)
	if folders, ok := f.(*folderFormat); ok {
		others = folders.beside(positions)
	}
	if i := driver.IndexFold(names, s.format.Traits().RescuedColumn); i >= 0 {
		others = append(others, columns.Field(i))
	}
	column, position := types.Finder(names), types.Finder(positions)
	for k, name := range positions {
		i := column(name)
		if i < 0 || position(name) < k {
			return nil, fmt.Errorf("the column %q is not in the table, or is listed twice", name)
		}
		fields = append(fields, columns.Field(i))
	}
	return driver.WithFields(arrow.NewSchema(fields, nil), others), nil
}

// maxNotices keeps a folder of many odd files from flooding the user.
const maxNotices = 20

func (s *Source) summarize(files []storage.Object, runs []*parallel.Run) *ReadResult {
	res := &ReadResult{Files: make([]FileResult, len(files))}
	if s.subfolders == enterSubfolders && slices.ContainsFunc(files, func(obj storage.Object) bool {
		keys, _ := folderPairs(s.Location(), obj.Location)
		return len(keys) > 0
	}) {
		res.Notices = append(res.Notices, "with recursiveFileLookup, folders named key=value do not become columns")
	}
	var rescued int64
	omitted := make([]int64, len(files))
	for _, r := range runs {
		for i, t := range r.Tallies {
			p := r.Pieces[i]
			f := &res.Files[p.Index]
			f.Location, f.Skipped = p.Location, p.Skipped
			if p.Skipped != nil {
				res.Notices = append(res.Notices, fmt.Sprintf("a file was skipped: %v", p.Skipped))
			}
			f.Rows += t.Rows
			f.Dropped += t.Dropped
			f.Nulled += t.Nulled
			f.Blank += t.BareSeparatorRows
			rescued += t.Rescued
			omitted[p.Index] += t.Omitted
			for _, notice := range t.Notices {
				res.Notices = append(res.Notices, fmt.Sprintf("%s: %s", p.Location, notice))
			}
		}
	}
	for i, n := range omitted {
		if n > 0 {
			res.Notices = append(res.Notices, fmt.Sprintf("%s: rows of totals, units or column names were left out (%d)", files[i].Location, n))
		}
	}
	if rescued > 0 {
		res.Notices = append(res.Notices, fmt.Sprintf("%d of the rows have values in the column %q", rescued, s.format.Traits().RescuedColumn))
	}
	res.Notices = slices.Compact(res.Notices) // pieces of one file may say the same
	if more := len(res.Notices) - maxNotices; more > 1 {
		res.Notices = append(res.Notices[:maxNotices], fmt.Sprintf("and %d more notices", more))
	}
	return res
}

// Digests reads files and returns the [FileResult.Digest] of each, or 0 for one
// that the option ignoreMissingFiles leaves out.
func (s *Source) Digests(ctx context.Context, files []storage.Object) ([]uint64, error) {
	in, err := s.begin(ctx, files)
	if err != nil {
		return nil, err
	}
	driver.StartDigests(in)
	err = driver.FinishDigests(ctx, in, true)
	sums := make([]uint64, len(in))
	for i, f := range in {
		sums[i] = f.Checksum()
	}
	return sums, err
}

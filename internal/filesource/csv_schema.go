package filesource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/filesource/csvfile/csvhead"
	"github.com/levee/levee/internal/format/csv/csvread"
	"github.com/levee/levee/internal/types/textconv"
)

const (
	// A sample is sampleBytes of text, shared among the tops of up to sampleFiles files.
	sampleBytes = 128 << 10
	sampleFiles = 4
	// smallBytes is the most input that is read whole instead.
	smallBytes = 512 << 10
	// headerReads is how many headers mergeSchema waits for at once.
	headerReads = 16
)

func (c *csvFormat) schema(ctx context.Context, files []file, from evidence) (*arrow.Schema, error) {
	names, err := c.names(ctx, files)
	if err != nil {
		return nil, err
	}
	if c.rescuedColumn != "" && indexFold(names, c.rescuedColumn) < 0 {
		names = append(names, c.rescuedColumn)
	}
	text := textSchema(names)
	if !c.inferSchema {
		return text, nil
	}
	if from == everyRow || c.mode != csvread.FailFast || c.rescuedColumn != "" || isSmall(files) {
		return c.widen(ctx, files, text)
	}
	guesses := c.newGuesser(len(names))
	d := c.newDecoder(text)
	n := min(len(files), sampleFiles)
	for i := range n {
		top := piece{file: files[i*len(files)/n], limit: int64(sampleBytes / n)}
		_, err := d.decode(ctx, top, func(batch arrow.RecordBatch, _ int64) error { return guesses.Write(ctx, batch) })
		if err != nil {
			return nil, err
		}
	}
	return guesses.apply(text), nil
}

func isSmall(files []file) bool {
	const perFile = 8 << 10 // so that many tiny files are not small
	var total int64
	for _, f := range files {
		total += max(f.Size, perFile)
	}
	return total <= smallBytes
}

func (c *csvFormat) widen(ctx context.Context, files []file, schema *arrow.Schema) (*arrow.Schema, error) {
	if !c.inferSchema {
		return schema, nil
	}
	newSink := func() Sink { return c.newGuesser(schema.NumFields()) }
	runs, err := readFiles(ctx, c, files, textSchema(columnNames(schema)), newSink, ReadOptions{})
	if err != nil {
		return nil, err
	}
	all := c.newGuesser(schema.NumFields())
	for _, r := range runs {
		for i, guess := range r.sink.(guesser) {
			all[i].Merge(guess)
		}
	}
	return all.apply(schema), nil
}

// names returns the columns of the first file that has any, or with mergeSchema those of all.
func (c *csvFormat) names(ctx context.Context, files []file) ([]string, error) {
	if len(files) == 0 {
		return nil, ErrNoFiles
	}
	step := 1
	if c.mergeSchema {
		step = headerReads
	}
	var names []string
	seen := map[string]bool{}
	for some := range slices.Chunk(files, step) {
		found, err := c.namesOfEach(ctx, some)
		if err != nil {
			return nil, err
		}
		for _, name := range slices.Concat(found...) {
			if key := csvhead.Key(name); !seen[key] {
				seen[key] = true
				names = append(names, name)
			}
		}
		if len(names) > 0 && !c.mergeSchema {
			break
		}
	}
	if len(names) > 0 {
		return names, nil
	}
	what := files[0].Location.String()
	if len(files) > 1 {
		what = fmt.Sprintf("each of the %d files, such as %s,", len(files), what)
	}
	return nil, errors.New(what + " " + c.emptiness() + ", so there are no columns to find")
}

// emptiness describes a file that has no record.
func (c *csvFormat) emptiness() string {
	if c.layout.SkipRows > 0 {
		return "is empty after the lines that skipRows skips"
	}
	return "is empty"
}

// namesOfEach reads the files' layouts at once. Its error is that of the first bad file.
func (c *csvFormat) namesOfEach(ctx context.Context, files []file) ([][]string, error) {
	names, errs := make([][]string, len(files)), make([]error, len(files))
	var group sync.WaitGroup
	for i, f := range files {
		group.Go(func() {
			var layout *csvhead.Layout
			if layout, errs[i] = c.readLayout(ctx, f, nil); errs[i] == nil {
				names[i] = layout.Names
			}
		})
	}
	group.Wait()
	return names, cmp.Or(errs...)
}

func textSchema(names []string) *arrow.Schema {
	fields := make([]arrow.Field, len(names))
	for i, name := range names {
		fields[i] = arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true}
	}
	return arrow.NewSchema(fields, nil)
}

// A guesser is a Sink that infers a type for each column of batches of strings.
// Since it sees what the decoder makes of a file, it agrees with the load about
// headers, nulls and quotes.
type guesser []*textconv.Guess

func (c *csvFormat) newGuesser(columns int) guesser {
	g := make(guesser, columns)
	for i := range g {
		g[i] = textconv.NewGuess(c.values)
	}
	return g
}

func (g guesser) Write(_ context.Context, batch arrow.RecordBatch) error {
	for i, guess := range g {
		column := batch.Column(i).(*array.String)
		text, offsets := column.ValueBytes(), column.ValueOffsets()
		for row := range column.Len() {
			if column.IsValid(row) {
				guess.Add(text[offsets[row]-offsets[0] : offsets[row+1]-offsets[0]])
			}
		}
	}
	return nil
}

func (guesser) Close(context.Context) error { return nil }

// Abort has nothing to do: readFiles does not return an aborted run.
func (guesser) Abort(context.Context) {}

// apply returns schema with the inferred types.
func (g guesser) apply(schema *arrow.Schema) *arrow.Schema {
	fields := schema.Fields()
	for i := range fields {
		fields[i].Type = g[i].Type()
	}
	return arrow.NewSchema(fields, nil)
}

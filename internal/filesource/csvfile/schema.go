package csvfile

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/filesource/csvfile/csvhead"
	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/internal/filesource/parallel"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/internal/types/textconv"
)

func (c *format) Schema(ctx context.Context, files []driver.File, from driver.Evidence) (*arrow.Schema, error) {
	names, err := c.Names(ctx, files)
	if err != nil {
		return nil, err
	}
	if c.RescuedColumn != "" && driver.IndexFold(names, c.RescuedColumn) < 0 {
		names = append(names, c.RescuedColumn)
	}
	text := driver.TextSchema(names)
	if !c.inferSchema {
		return text, nil
	}
	if !c.MaySample(files, from) {
		return c.Widen(ctx, files, text)
	}
	guesses := c.newGuesser(len(names))
	d := c.NewDecoder(text)
	for _, top := range driver.Sample(files) {
		_, err := d.Decode(ctx, top, func(batch arrow.RecordBatch, _ int64) error { return guesses.Write(ctx, batch) })
		if err != nil {
			return nil, err
		}
	}
	return guesses.apply(text), nil
}

func (c *format) Widen(ctx context.Context, files []driver.File, schema *arrow.Schema) (*arrow.Schema, error) {
	if !c.inferSchema {
		return schema, nil
	}
	newSink := func() parallel.Sink { return c.newGuesser(schema.NumFields()) }
	runs, err := parallel.Read(ctx, c, files, driver.TextSchema(types.ColumnNames(schema)), newSink, parallel.Options{})
	if err != nil {
		return nil, err
	}
	all := c.newGuesser(schema.NumFields())
	for _, r := range runs {
		for i, guess := range r.Sink.(guesser) {
			all[i].Merge(guess)
		}
	}
	return all.apply(schema), nil
}

// Names returns the columns of the first file that has any, or with mergeSchema those of all.
func (c *format) Names(ctx context.Context, files []driver.File) ([]string, error) {
	step := 1
	if c.mergeSchema {
		step = driver.ReadsAtOnce
	}
	var names []string
	seen := map[string]bool{}
	for some := range slices.Chunk(files, step) {
		heads, errs := driver.ReadEach(some, func(f driver.File) (*csvhead.Head, error) { return c.readHead(ctx, f, nil) })
		if err := cmp.Or(errs...); err != nil {
			return nil, err
		}
		for _, head := range heads {
			for _, name := range head.Names {
				if key := csvhead.Key(name); !seen[key] {
					seen[key] = true
					names = append(names, name)
				}
			}
		}
		if len(names) > 0 && !c.mergeSchema {
			break
		}
	}
	if len(names) > 0 {
		return names, nil
	}
	return nil, driver.NoColumns(files, c.emptiness())
}

// emptiness describes a file that has no record.
func (c *format) emptiness() string {
	if c.head.SkipRows > 0 {
		return "is empty after the lines that skipRows skips"
	}
	return "is empty"
}

// A guesser is a Sink that infers a type for each column of batches of strings.
// Since it sees what the decoder makes of a file, it agrees with the load about
// headers, nulls and quotes.
type guesser []*textconv.Guess

func (c *format) newGuesser(columns int) guesser {
	g := make(guesser, columns)
	for i := range g {
		g[i] = textconv.NewGuess(c.Values)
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

// Abort has nothing to do: Read does not return an aborted run.
func (guesser) Abort(context.Context) {}

// apply returns schema with the inferred types.
func (g guesser) apply(schema *arrow.Schema) *arrow.Schema {
	fields := schema.Fields()
	for i := range fields {
		fields[i].Type = g[i].Type()
	}
	return arrow.NewSchema(fields, nil)
}

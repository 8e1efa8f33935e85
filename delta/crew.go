package delta

import (
	"context"
	"errors"
	"slices"

	"github.com/levee/levee/delta/internal/datafile"
)

// A crew is Writers that work at once, on rows that follow one another. They share
// one operation's memory, and the files for which none has enough rows alone.
type crew struct {
	tx      *Tx
	opts    datafile.Options
	writers []*Writer
}

// Crew returns a crew of as many of the wanted workers as there is memory for.
func (internalTable) Crew(ctx context.Context, tx *Tx, wanted int) (_ *crew, workers int) {
	share := datafile.ShareOf(ctx, tx.def, wanted)
	return &crew{tx: tx, opts: datafile.Options{Share: share.Among(share.Workers), Among: share.Workers}}, share.Workers
}

// NewWriter returns a Writer whose rows take the place of an aborted one's, or else come last.
func (c *crew) NewWriter() *Writer {
	w := c.tx.newWriter(c.opts)
	if i := slices.IndexFunc(c.writers, c.isAborted); i >= 0 {
		c.writers[i] = w
	} else {
		c.writers = append(c.writers, w)
	}
	return w
}

func (c *crew) isAborted(w *Writer) bool {
	c.tx.mu.Lock()
	defer c.tx.mu.Unlock()
	return !slices.Contains(c.tx.writers, w)
}

// Join stores the rows that the Writers left. They must all have been closed, and
// none may be aborted afterwards.
func (c *crew) Join(ctx context.Context) error {
	writers := slices.DeleteFunc(c.writers, c.isAborted)
	outs := make([]*datafile.Writer, len(writers))
	for i, w := range writers {
		if !errors.Is(w.err, errWriterClosed) {
			return errors.New("a Writer was neither closed nor aborted")
		}
		outs[i], w.files = w.out, nil
	}
	if len(writers) == 0 {
		return nil
	}
	var err error
	if writers[0].files, err = datafile.Join(ctx, outs); err != nil {
		writers[0].err = err
	}
	return c.tx.table.fail("write", err)
}

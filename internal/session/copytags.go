package session

import (
	"context"
	"slices"
	"strings"

	"github.com/levee/levee/internal/filesource"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/storage"
)

// A loading is a COPY INTO, whose files may be those of a tagged table.
type loading struct {
	source *filesource.Source
	// path reaches the files, and positions is the load's column list.
	path      *target
	positions []string
}

// heritage adds the tags of the files' columns. Where it cannot tell what goes into a column, that gets them all.
func (l *loading) heritage(ctx context.Context, h heritage, w writing) error {
	table, err := l.path.findTagged(ctx)
	if table == nil || err != nil {
		return err
	}
	tags, err := l.path.fileTags(ctx, table)
	if err != nil {
		return err
	}
	if w.OfRows != nil { // a SELECT list
		h.addInputs(w.OfRows, tags.of)
		return nil
	}
	for _, name := range shapeOf(w.after).RawText(w.columns) {
		h.add(name, tags.all)
	}
	if l.source.ByPosition() {
		h.add(AnyColumn, tags.all)
		return nil
	}
	for _, name := range types.ColumnNames(w.columns) {
		h.add(name, tags.known[strings.ToLower(name)])
	}
	// A file may have other names for the table's columns.
	files, err := l.source.Files(ctx)
	first := slices.IndexFunc(files, func(f storage.Object) bool { return f.Size > 0 })
	if first < 0 || err != nil {
		return err
	}
	origins, err := l.source.Origins(ctx, files[first].Location, w.columns, l.positions)
	if err != nil { // it may be a corrupt one, which the load has passed over
		h.add(AnyColumn, tags.all)
	}
	for to, from := range origins {
		h.add(to, tags.of(from))
	}
	return ctx.Err()
}

package session

import (
	"context"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/google/uuid"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/internal/types"
)

// Tags follow the data. They are stored after a write's last authorization and before its commit: so
// a crash leaves a tag too many, a policy that they switch on does not stop the write, and a reader,
// who asks again once it has chosen a version, never gets the new rows under the old policies.

// A heritage has the tags that a write brings, by column.
type heritage map[string][]metastore.Tag

func (h heritage) add(column string, tags []metastore.Tag) {
	if len(tags) > 0 {
		h[column] = union(h[column], tags)
	}
}

// A writing is what is known of some rows that are about to become readable.
type writing struct {
	seam.Origins
	table   *target
	columns *arrow.Schema // the table's, afterwards
	// before and after are the sides of its commit, if it has one.
	before, after *delta.Snapshot
	load          *loading // nil unless it is COPY INTO
	// noRows is set for a commit to which a job's flow does not apply.
	noRows bool
}

// heritage gathers the tags from all that tells where the rows come from.
func (w writing) heritage(ctx context.Context) (heritage, error) {
	h, find, run := heritage{}, newTagFinder(ctx), w.table.run
	if flow := run.statementFlow(); flow != nil {
		for to, from := range flow.Columns {
			h.add(to, find.inColumns(from))
		}
	} else if run.isJob() && !w.noRows {
		run.declaredHeritage(h, find, w.table.dataset(w.columns, nil))
	}
	if source := seam.SourceOf(w.Rows); source != nil {
		h.addInputs(w.rowInputs(), find.inRows(source))
	}
	for _, rows := range w.Gathered {
		h.addInputs(inputsByName(rows.Columns), find.inRows(rows.Source))
	}
	if source, inputs := w.followed(); source != nil {
		h.addInputs(inputs, find.inVersion(source))
	}
	if len(w.OfTable) > 0 { // no change may store what it sees through a mask of its own table
		raw := *w.table
		raw.rules = nil
		h.addInputs(w.OfTable, find.inVersion(&version{target: &raw, columns: w.before.Schema(), snapshot: w.before}))
	}
	if w.load != nil && find.err == nil {
		find.err = w.load.heritage(ctx, h, w)
	}
	return h.within(w.columns), find.err
}

// AnyColumn stands in a Flow for a column of the target that is not known. Each then gets its tags.
const AnyColumn = ""

// within leaves the tags of some columns, by their own names.
func (h heritage) within(columns *arrow.Schema) heritage {
	if len(h) == 0 {
		return nil
	}
	kept, find := heritage{}, types.FieldFinder(columns.Fields())
	for name, tags := range h {
		if i := find(name); i >= 0 {
			kept.add(columns.Field(i).Name, tags)
		}
	}
	for _, name := range types.ColumnNames(columns) {
		kept.add(name, h[AnyColumn])
	}
	return kept
}

func (h heritage) addInputs(inputs map[string][]string, tagsOf columnTags) {
	for to, columns := range inputs {
		for _, from := range columns {
			h.add(to, tagsOf(from))
		}
	}
}

func (w writing) rowInputs() map[string][]string {
	if w.OfRows != nil {
		return w.OfRows
	}
	return inputsByName(w.Rows.Schema())
}

func inputsByName(columns *arrow.Schema) map[string][]string {
	inputs := map[string][]string{}
	for _, name := range types.ColumnNames(columns) {
		inputs[name] = []string{name}
	}
	return inputs
}

// tagColumns stores the heritage in the table, and reports whether that may have been new to it.
// A path that is no table's has nowhere to keep it.
func (w writing) tagColumns(ctx context.Context) (changed bool, err error) {
	t := w.table
	defer func() {
		if err != nil {
			err = shown{seam.Harmless{Err: fmt.Errorf("nothing was written, as the columns of %s could not be given the tags of their sources: %w", t.name, err)}}
		}
	}()
	h, err := w.heritage(ctx)
	if len(h) == 0 || err != nil {
		return false, err
	}
	if known, err := t.findTagged(ctx); err != nil || known.Has(h, w.before) {
		return false, err
	}
	writer, id := t.lake.metastore.As(t.scope.Principal()), t.id
	if id == "" {
		named, err := metastore.TableAt(ctx, writer, t.scope.Location())
		if named == nil {
			return false, err
		}
		id = named.ID
	}
	return true, metastore.InheritTags(ctx, writer, id, h)
}

// inheritOnCommit has each commit of a handle wait for the tags of its rows. from may be nil.
func (t *target) inheritOnCommit(opts *delta.Options, from *loading) {
	checkCommits(opts, func(ctx context.Context, commit delta.CommitEvent) error {
		_, err := t.committing(commit, from).tagColumns(ctx)
		return err
	})
}

func (t *target) committing(commit delta.CommitEvent, from *loading) writing {
	w := writing{Origins: delta.Internal(nil).Origins(commit), table: t, columns: commit.Schema}
	w.before, w.after = delta.Internal(nil).Sides(commit)
	if _, counted := commit.Metrics["numOutputRows"]; bringsRows(commit) || counted { // a Tx may go by any name
		w.load = from
	} else {
		w.noRows = true
	}
	return w
}

// unborn stands for a table that has yet to get its name.
func (s *Session) unborn(table string) *target {
	return &target{lake: s.lake, run: s.run, id: uuid.NewString(), name: strings.ToLower(table)}
}

// beforeInsert tags the columns of a table that has no commits. That may switch a policy
// on, so it gives the table as the writer then has it.
func (s *Session) beforeInsert(ctx context.Context, t *target, origins seam.Origins) (*target, error) {
	changed, err := writing{Origins: origins, table: t, columns: t.files.Schema}.tagColumns(ctx)
	if !changed || err != nil {
		return t, err
	}
	again, err := s.resolveFor(ctx, t.name, "", t.operation)
	if err == nil && again.id != t.id {
		err = fmt.Errorf("levee: %s was replaced meanwhile; run it again: %w", t.name, delta.ErrConflict)
	}
	return again, err
}

// WillWrite says what the statement is about to write, whose columns then inherit their tags. Until it has,
// any masked column that it reads of a table counts as written back, also one that only chooses rows.
func (st *Statement) WillWrite(flow Flow) { st.session.run.writes.Store(&flow) }

func (r *run) statementFlow() *Flow {
	if r == nil {
		return nil
	}
	return r.writes.Load()
}

// Trace is for the rows of the query that Read was told of, which a program may pass to a write.
func (st *Statement) Trace() seam.Trace {
	if st.result == nil {
		return seam.Trace{}
	}
	return seam.TraceTo(st.result)
}

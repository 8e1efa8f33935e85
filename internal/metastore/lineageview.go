package metastore

import (
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/levee/levee/internal/metastore/lineage"
)

// A viewRead is what a name in a view's SQL stood for when it was last followed.
type viewRead struct {
	Source string `json:"source"`
	// Columns has the view's columns that each of the source's goes into, by its name.
	Columns map[string][]int `json:"columns,omitempty"`
}

// recordReads gives a view that was just stored the lineage that it declares.
func (tx *txn) recordReads(n *node) error {
	e := &lineage.Event{Run: lineage.Run{ID: uuid.NewString()}, Time: tx.event.Time, Target: &lineage.Dataset{ID: n.id, SQL: n.View.SQL}}
	for _, name := range n.View.Reads {
		source, err := tx.lookUp(Table(name))
		if err != nil {
			return err
		}
		e.Add(&lineage.Dataset{ID: source.id, Name: source.fullName()})
	}
	return tx.recordEvent(e)
}

// define replaces all that leads into a view, unless it has other SQL by now.
func (r *recording) define(e *lineage.Event, view *vertex, run *storedRun) error {
	if !view.isDefinedAs(e.Target) {
		return nil
	}
	if err := r.Exec(`DELETE FROM levee_lineage_links WHERE target = $1`, view.id); err != nil {
		return err
	}
	view.Definition, view.Reads = run, map[string]viewRead{}
	to := view.numbersByKey()
	for _, c := range e.Columns {
		if view.Reads[c.Source.Name].Columns == nil {
			view.Reads[c.Source.Name] = viewRead{Columns: map[string][]int{}}
		}
		columns, from := view.Reads[c.Source.Name].Columns, strings.ToLower(c.From)
		columns[from] = append(columns[from], to[strings.ToLower(c.To)])
	}
	return r.follow(view, e.Sources)
}

// follow links a view to what its names stand for now. That is another table once
// one is dropped and made again, and likewise for a column.
func (r *recording) follow(view *vertex, sources []*lineage.Dataset) error {
	if view.Definition == nil {
		return nil
	}
	for _, d := range sources {
		source, read := r.of[d], view.Reads[d.Name]
		if source == nil {
			continue
		}
		if earlier := read.Source; earlier != source.id {
			if read.Source = source.id; view.Reads == nil {
				view.Reads = map[string]viewRead{}
			}
			view.Reads[d.Name] = read
			if !slices.ContainsFunc(slices.Collect(maps.Values(view.Reads)), func(other viewRead) bool { return other.Source == earlier }) {
				if err := r.Often(`DELETE FROM levee_lineage_links WHERE target = $1 AND source = $2`, view.id, earlier); err != nil {
					return err
				}
			}
		}
		var columns pairs
		for name, from := range source.numbers(d) {
			for _, to := range read.Columns[name] {
				columns = append(columns, [2]int{from, to})
			}
		}
		if err := r.relink(source, view, columns.between(source, view)); err != nil {
			return err
		}
	}
	return nil
}

// relink gives the link into a view exactly these columns.
func (r *recording) relink(source, view *vertex, columns pairs) error {
	const where, same = `levee_lineage_links WHERE target = $1 AND source = $2`, ` AND pairs = $3`
	if found, err := r.One(`SELECT id FROM `+where+same, []any{view.id, source.id, columns.text()}, new(int64)); found || err != nil {
		return err
	}
	if err := r.Often(`DELETE FROM `+where, view.id, source.id); err != nil {
		return err
	}
	return r.link(source, view, columns, view.Definition)
}

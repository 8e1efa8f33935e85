package metastore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/storage"
)

// This file has what a session needs to pass tags from the columns that it reads to those that it writes.

// Tagged is a table with column tags, as it was at one moment.
type Tagged struct {
	m *Metastore
	n *node
}

// tagged gives nil for a table with no column tags.
func (m *Metastore) tagged(n *node) *Tagged {
	if len(n.Table.ColumnTags) == 0 {
		return nil
	}
	return &Tagged{m, n}
}

// TaggedAt finds the table that has or had a path, if that has column tags. It checks no
// privilege, and is for a path that the caller has been let into.
func TaggedAt(ctx context.Context, caller *Client, loc storage.Location) (found *Tagged, err error) {
	err = caller.read(ctx, "RESOLVE", Securable{}, func(tx *txn) error {
		over, err := tx.claimsOver(loc)
		found = nil
		for _, n := range over {
			if n.Table == nil {
				continue
			} else if err := tx.attach(n); err != nil {
				return err
			} else if n.state == live {
				found = tx.m.tagged(n)
				break
			} else if found == nil {
				found = tx.m.tagged(n)
			}
		}
		return err
	})
	return found, err
}

// Files gives the table's location and, unless it is Delta, its columns.
func (t *Tagged) Files() (_ storage.Location, columns *arrow.Schema, _ error) {
	if t.n.Table.Format != formatDelta {
		fields, _ := types.ParseJSON(t.n.Table.Schema) // it was stored as such
		columns = fields.Arrow()
	}
	loc, err := t.m.locationOf(t.n)
	return loc, columns, err
}

// Columns gives the tags by the names, in lower case, that the columns have in a version, which is
// nil unless the table is Delta. lost are those of columns that can no longer be told from the others.
func (t *Tagged) Columns(ctx context.Context, version *delta.Snapshot) (tags map[string][]Tag, lost []Tag, err error) {
	if version == nil {
		return t.n.Table.tagsByColumn(), nil, nil
	}
	log := delta.Internal(nil).HandleOf(version)
	present, err := t.m.detailAt(ctx, t.n, log, version)
	if err != nil {
		return nil, nil, err
	}
	for _, column := range present.ColumnTags {
		if column.Lost {
			lost = append(lost, column.Tags...)
		}
	}
	tags, err = tagsAt(ctx, present, log, version)
	return tags, lost, err
}

// All gives the tags of all its columns, and of those that only earlier versions have.
func (t *Tagged) All() []Tag {
	return slices.Concat(slices.Collect(maps.Values(t.n.Table.tagsByColumn()))...)
}

// Has reports whether the table, which may be nil, is known to have some tags on the columns of a version.
func (t *Tagged) Has(tags map[string][]Tag, version *delta.Snapshot) bool {
	if t == nil || version != nil && !t.n.Table.Bound.holds(bindingOf(version)) {
		return false
	}
	added, err := t.n.inheritTagsOnTrial(tags)
	return added == "" && err == nil
}

func (n *node) inheritTagsOnTrial(tags map[string][]Tag) (string, error) {
	trial := *n
	trial.Table = new(*n.Table)
	trial.Table.ColumnTags = maps.Clone(n.Table.ColumnTags)
	return trial.inheritTags(tags)
}

// InheritTags gives the columns of the table with an id the tags of those from which the caller is
// about to fill them. It takes MODIFY. A column may be one that the write is to add.
// If a policy tests a new tag, the Scopes that were resolved before are refused from then on.
func InheritTags(ctx context.Context, writer *Client, id string, tags map[string][]Tag) error {
	table, err := writer.GetByID(ctx, id)
	if err != nil {
		return err
	}
	edit := columnEdit{action: "INHERIT TAGS", find: func(tx *txn) (*node, error) {
		n, err := tx.findTable(table.Name, credentials.Write)
		if err == nil && n.id != id {
			return nil, errOvertaken
		}
		return n, err
	}}
	edit.needless = func(n *node) bool {
		added, err := n.inheritTagsOnTrial(tags)
		return added == "" && err == nil
	}
	return writer.editColumns(ctx, table.Name, edit, func(tx *txn, n *node, _ *survey) (err error) {
		tx.event.Detail, err = n.inheritTags(tags)
		return err
	})
}

// inheritTags says what it added, for the audit log. It takes no tag away, and leaves
// out one that would lift a policy from its column, as one that is tested under NOT can.
func (n *node) inheritTags(tags map[string][]Tag) (added string, err error) {
	var details []string
	for _, column := range slices.Sorted(maps.Keys(tags)) {
		name := strings.ToLower(column)
		tagged := n.Table.ColumnTags[name]
		var fresh []Tag
		for _, tag := range tagsBeyond(tags[column], tagged.Tags) {
			if !slices.ContainsFunc(fresh, tag.is) {
				fresh = append(fresh, Tag{tag.Key, tag.Value, true})
			}
		}
		if fresh = n.withoutLifting(tagged.Tags, fresh); len(fresh) == 0 {
			continue
		}
		details = append(details, fmt.Sprintf("column %q: %s", name, spellTags(fresh)))
		if err := n.putColumnTags(name, taggedColumn{sortTags(append(fresh, tagged.Tags...)), tagged.Lost}); err != nil {
			return "", err
		}
	}
	return strings.Join(details, "; "), nil
}

// withoutLifting leaves out the new tags that keep a column from a match of any policy over its table.
func (n *node) withoutLifting(have, fresh []Tag) []Tag {
	for _, holder := range n.lineOfHolders() {
		for _, p := range holder.Policies {
			for _, match := range p.Match {
				all := slices.Concat(have, fresh)
				positive := slices.DeleteFunc(slices.Clone(fresh), match.Condition.negates)
				if !match.Condition.holds(all) && match.Condition.holds(slices.Concat(have, positive)) {
					return n.withoutLifting(have, positive)
				}
			}
		}
	}
	return fresh
}

// isInherited reports whether the column has a tag that came with its data.
func (c taggedColumn) isInherited() bool {
	return slices.ContainsFunc(c.Tags, func(tag Tag) bool { return tag.Inherited })
}

// inheritanceHint tells a reader to whom a table is closed how the tags that came with its data are cleared.
func (t *tableDetail) inheritanceHint() string {
	columns := slices.DeleteFunc(slices.Sorted(maps.Keys(t.ColumnTags)), func(name string) bool { return !t.ColumnTags[name].isInherited() })
	if len(columns) == 0 {
		return ""
	}
	return fmt.Sprintf("; the columns %q inherited tags with their data, and where one holds nothing of that kind, "+
		"whoever manages the table clears the tag with ALTER TABLE … ALTER COLUMN … UNSET TAGS", columns[:min(len(columns), 20)])
}

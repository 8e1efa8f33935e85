package metastore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/levee/levee/internal/types"
)

// A column's tags follow it as its mask does, and only UnsetColumnTags removes them. Those
// of a column that the table does not have wait under its name: earlier versions may
// hold it, and a later one may bring it.

type taggedColumn struct {
	Tags []Tag `json:"tags"`
	// Lost is as in a storedPolicy. It holds until a manager sets the column's tags again.
	Lost bool `json:"lost,omitempty"`
}

// tagsByColumn gives the caller its own copy.
func (t *tableDetail) tagsByColumn() (tags map[string][]Tag) {
	for column, tagged := range t.ColumnTags {
		if tags == nil {
			tags = map[string][]Tag{}
		}
		tags[column] = slices.Clone(tagged.Tags)
	}
	return tags
}

// movedTags is rebound for the tags of columns.
func movedTags(tags map[string]taggedColumn, moved moves) (followed map[string]taggedColumn, intact bool) {
	if len(tags) == 0 {
		return nil, true
	}
	followed, intact = map[string]taggedColumn{}, true
	for _, name := range slices.Sorted(maps.Keys(tags)) {
		column := tags[name]
		if to, known := moved[name]; known && to == "" {
			column.Lost, intact = true, false
		} else if known {
			name = to
		}
		other := followed[name]
		followed[name] = taggedColumn{sortTags(append(tagsBeyond(column.Tags, other.Tags), other.Tags...)), column.Lost || other.Lost}
	}
	return followed, intact
}

// putColumnTags stops the operations that are running on the table, if a policy goes by what changes.
func (n *node) putColumnTags(name string, now taggedColumn) error {
	t := n.Table
	was := t.ColumnTags[name]
	changed := append(tagsBeyond(was.Tags, now.Tags), tagsBeyond(now.Tags, was.Tags)...)
	if was.Lost != now.Lost || testedKey(n.lineOfHolders(), changed) != "" {
		t.Revision++
	}
	if len(now.Tags) == 0 {
		delete(t.ColumnTags, name)
		return nil
	} else if t.ColumnTags == nil {
		t.ColumnTags = map[string]taggedColumn{}
	}
	t.ColumnTags[name] = now
	total := 0
	for _, column := range t.ColumnTags {
		total += len(column.Tags)
	}
	if len(now.Tags) > len(was.Tags) && (len(now.Tags) > maxTags || total > maxColumnTags) {
		return Invalidf("a column has at most %d tags, and all those of %s at most %d; unset some first", maxTags, n.securable(), maxColumnTags)
	}
	return nil
}

// SetColumnTags is SetTags for a column of a table.
func (c *Client) SetColumnTags(ctx context.Context, table, column string, tags map[string]string) error {
	return c.retagColumn(ctx, table, column, settingTags(tags))
}

// UnsetColumnTags is UnsetTags for a column of a table, which may be one that it no longer has.
func (c *Client) UnsetColumnTags(ctx context.Context, table, column string, keys ...string) error {
	return c.retagColumn(ctx, table, column, unsettingTags(keys))
}

func (c *Client) retagColumn(ctx context.Context, table, column string, change tagChange) error {
	name := strings.ToLower(column)
	edit := columnEdit{action: change.action(), detail: fmt.Sprintf("column %.300q: %s", name, spellTags(change.tags)), blind: change.unset}
	edit.find = func(tx *txn) (*node, error) {
		n, err := tx.findToTag(Table(table), change)
		if err == nil && n.kind != KindTable {
			return nil, Invalidf("the columns of %s take no tags, as no policy applies to a view; tag those of the tables that it reads", n.securable())
		}
		return n, err
	}
	return c.editColumns(ctx, table, edit, func(tx *txn, n *node, s *survey) (err error) {
		tagged, known := n.Table.ColumnTags[name]
		if s != nil && types.ColumnIndex(s.columns, column) < 0 && (!known || !change.unset) {
			return notFound(fmt.Sprintf("the column %.300q of %s", column, n.securable()))
		}
		if tagged.Tags, err = tx.changeTags(n, tagged.Tags, change); err != nil {
			return err
		}
		tagged.Lost = tagged.Lost && (change.unset || !tx.may(Manage, n))
		return n.putColumnTags(name, tagged)
	})
}

// A columnEdit is a change of what the metastore knows of a table's columns.
type columnEdit struct {
	action, detail string
	// find checks the caller's privileges.
	find func(*txn) (*node, error)
	// needless, if set, says that there is nothing to do.
	needless func(*node) bool
	// blind lets it go on with no survey, if the files are out of reach.
	blind bool
}

// editColumns changes a table that has been brought up to the columns in its log.
func (c *Client) editColumns(ctx context.Context, table string, edit columnEdit, do func(*txn, *node, *survey) error) error {
	var surveyed *node
	o, err := c.readObject(ctx, edit.action, Table(table), func(tx *txn) (_ *node, err error) {
		tx.event.Detail = edit.detail
		if surveyed, err = edit.find(tx); err == nil {
			tx.event.Action, tx.event.Detail = "DESCRIBE", "" // the change has its own event
		}
		return surveyed, err
	})
	if err != nil {
		return err
	}
	s, err := c.m.survey(ctx, c.definitionScope(o), surveyed, false)
	if err != nil && !edit.blind {
		return fmt.Errorf("catalog: the columns of %s cannot be read: %w", o.Securable, kindOf(err))
	} else if err != nil {
		s = nil
	}
	if trial := *surveyed; edit.needless != nil && trial.catchUp(surveyed, s) == nil && edit.needless(&trial) {
		return nil
	}
	if s != nil && s.bound != nil && !edit.blind { // a tag may be added, so the order of the rows matters
		if s, err = c.m.survey(ctx, c.definitionScope(o), surveyed, true); err != nil {
			return fmt.Errorf("catalog: the files of %s cannot be read: %w", o.Securable, kindOf(err))
		}
	}
	return c.change(ctx, edit.action, Table(table), func(tx *txn) error {
		tx.event.Detail = edit.detail
		n, err := edit.find(tx)
		if err == nil {
			err = n.catchUp(surveyed, s)
		}
		if err == nil {
			err = tx.withoutNewCycle(n, func() error { return do(tx, n, s) })
		}
		if err != nil {
			return err
		}
		if !edit.blind && s.bound != nil && n.Table.isSortedByTagged(s) {
			n.Table.SortedByTagged = true
		}
		return tx.update(n)
	})
}

package metastore

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Tag labels a catalog, a schema, a table, a view or a table's column. Keys and
// values keep their spelling, and are compared without regard to case.
type Tag struct {
	Key string `json:"key"`
	// Value may be empty.
	Value string `json:"value,omitempty"`
	// Inherited marks a column's tag that came with its data, from another column.
	// Only in that way does a key get several values.
	Inherited bool `json:"inherited,omitempty"`
}

// Tags are stored with their objects, and each access check reads them.
const (
	maxTags       = 50   // of one object or column
	maxColumnTags = 1000 // of all the columns of a table
	maxTagKey     = 255
	maxTagValue   = 1000
)

// sameText ignores case as names do. EqualFold joins more.
func sameText(a, b string) bool { return strings.ToLower(a) == strings.ToLower(b) } //nolint:staticcheck // see above

func (t Tag) is(other Tag) bool { return sameText(t.Key, other.Key) && sameText(t.Value, other.Value) }

func (t Tag) check() error {
	fits := func(text string, most int) bool {
		return isPlainText(text) && text == strings.TrimSpace(text) && utf8.RuneCountInString(text) <= most
	}
	if t.Key == "" || !fits(t.Key, maxTagKey) {
		return Invalidf("%.60q is not a tag's key: it has 1 to %d printable characters, and no space at either end", t.Key, maxTagKey)
	} else if !fits(t.Value, maxTagValue) {
		return Invalidf("the value of the tag %q must have at most %d printable characters, and no space at either end", t.Key, maxTagValue)
	}
	return nil
}

func sortTags(tags []Tag) []Tag {
	slices.SortFunc(tags, func(a, b Tag) int { return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Value, b.Value)) })
	return tags
}

// tagsBeyond gives those of some tags that others lack.
func tagsBeyond(tags, others []Tag) []Tag {
	return slices.DeleteFunc(slices.Clone(tags), func(t Tag) bool { return slices.ContainsFunc(others, t.is) })
}

// spellTags is for the audit log.
func spellTags(tags []Tag) string {
	var spelt []string
	for _, t := range tags[:min(len(tags), maxTags)] {
		text := fmt.Sprintf("%.*q", maxTagKey, t.Key)
		if t.Value != "" {
			text += fmt.Sprintf("=%.*q", maxTagValue, t.Value)
		}
		if t.Inherited {
			text += " (inherited)"
		}
		spelt = append(spelt, text)
	}
	return strings.Join(spelt, ", ")
}

// A tagChange sets some tags, or removes those with their keys.
type tagChange struct {
	tags  []Tag
	unset bool
}

func settingTags(tags map[string]string) (change tagChange) {
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		change.tags = append(change.tags, Tag{Key: key, Value: tags[key]})
	}
	return change
}

func unsettingTags(keys []string) tagChange {
	change := tagChange{unset: true}
	for _, key := range keys {
		change.tags = append(change.tags, Tag{Key: key})
	}
	return change
}

func (c tagChange) action() string {
	if c.unset {
		return "UNSET TAGS"
	}
	return "SET TAGS"
}

// findToTag finds an object on which the caller has MANAGE, or to set tags APPLY TAG.
func (tx *txn) findToTag(s Securable, change tagChange) (*node, error) {
	n, err := tx.lookUp(s)
	switch {
	case err != nil:
		return nil, err
	case !slices.Contains(grantable[s.Kind], ApplyTag):
		return nil, Invalidf("%s takes no tags; catalogs, schemas, tables, views and columns do", s)
	case change.unset || tx.may(Manage, n):
		return tx.find(s, Manage)
	}
	return tx.find(s, ApplyTag)
}

// changeTags gives what a change makes of the tags of an object or of one of its columns.
func (tx *txn) changeTags(n *node, have []Tag, change tagChange) ([]Tag, error) {
	if len(change.tags) > maxTags {
		return nil, Invalidf("at most %d tags can be changed at once", maxTags)
	}
	tags, replaced := slices.Clone(have), []Tag(nil)
	for i, tag := range change.tags {
		hasKey := func(t Tag) bool { return sameText(t.Key, tag.Key) }
		if err := tag.check(); err != nil {
			return nil, err
		} else if !change.unset && slices.ContainsFunc(change.tags[:i], hasKey) {
			return nil, Invalidf("the tag %q is given twice; keys ignore case", tag.Key)
		}
		replaced = append(replaced, slices.DeleteFunc(slices.Clone(tags), func(t Tag) bool { return !hasKey(t) })...)
		if tags = slices.DeleteFunc(tags, hasKey); !change.unset {
			tags = append(tags, tag)
		}
	}
	if len(tags) > maxTags && len(tags) > len(have) {
		return nil, Invalidf("an object or a column has at most %d tags", maxTags)
	}
	if len(replaced) > 0 {
		tx.event.Detail += "; was " + spellTags(replaced)
	}
	return sortTags(tags), tx.requireToRetag(n, have, tags)
}

// requireToRetag lets APPLY TAG do only what cannot change who sees what. A new tag can
// lift a policy, or set one against another, just as the loss of a tag can.
func (tx *txn) requireToRetag(n *node, before, after []Tag) error {
	if tx.may(Manage, n) {
		return nil
	} else if lost := tagsBeyond(before, after); len(lost) > 0 {
		return tx.refuse("it takes MANAGE on %s to change the value of the tag %q; ask its owner", n.securable(), lost[0].Key)
	}
	holders := n.lineOfHolders()
	if _, container := usePrivilege[n.kind]; container {
		below, err := tx.policyHolders(twoLevelsBelow, n.id)
		if holders = append(holders, below...); err != nil {
			return err
		}
	}
	if key := testedKey(holders, tagsBeyond(after, before)); key != "" {
		return tx.refuse("a policy goes by the tag %q, so it takes MANAGE on %s to set it; ask its owner", key, n.securable())
	}
	return nil
}

// SetTags gives a catalog, schema, table or view some tags, by key, and leaves its others.
// It takes MANAGE. APPLY TAG is enough to add a key that no policy over or under the object tests.
func (c *Client) SetTags(ctx context.Context, s Securable, tags map[string]string) error {
	return c.retag(ctx, s, settingTags(tags))
}

// UnsetTags removes the tags with some keys, where the object has them. It takes MANAGE.
func (c *Client) UnsetTags(ctx context.Context, s Securable, keys ...string) error {
	return c.retag(ctx, s, unsettingTags(keys))
}

func (c *Client) retag(ctx context.Context, s Securable, change tagChange) error {
	return c.change(ctx, change.action(), s, func(tx *txn) error {
		tx.event.Detail = spellTags(change.tags)
		n, err := tx.findToTag(s, change)
		if err != nil {
			return err
		}
		if n.Tags, err = tx.changeTags(n, n.Tags, change); err != nil {
			return err
		}
		return tx.update(n)
	})
}

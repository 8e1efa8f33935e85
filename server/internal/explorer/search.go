package explorer

import (
	"slices"
	"strings"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/server/internal/api"
)

const (
	maxMatches    = 100
	maxQueryBytes = 1024
)

type matches struct {
	Items []reference `json:"items"`
	// Truncated says that there are more.
	Truncated bool `json:"truncated"`
}

// search finds catalogs, schemas, tables and views by name, in the order of the tree.
func search(c *api.Call) (any, error) {
	text := c.Query("q")
	words := strings.Fields(strings.ToLower(text))
	if len(words) == 0 || len(text) > maxQueryBytes {
		return nil, api.Invalidf("q must have a word to look for, and at most %d bytes", maxQueryBytes)
	}
	found := &matches{Items: []reference{}}
	return found, found.walk(c, words, "", catalog.KindCatalog, catalog.KindSchema, catalog.KindTable)
}

// walk looks through parent's objects of the first kind, and in each for the next.
func (m *matches) walk(c *api.Call, words []string, parent string, kinds ...catalog.Kind) error {
	for o, err := range c.Session.Objects(c.Context(), kinds[0], parent) {
		if metastore.IsOutOfSight(err) {
			return nil
		} else if err != nil {
			return err
		}
		// What a matching parent holds is found by opening it.
		if holdsAll(o.Name, words) && (!holdsAll(parent, words) || holdsAll(o.Name[len(parent):], words)) {
			if m.Truncated = len(m.Items) == maxMatches; m.Truncated {
				return nil
			}
			m.Items = append(m.Items, reference(o.Securable))
		}
		if len(kinds) > 1 {
			if err := m.walk(c, words, o.Name, kinds[1:]...); err != nil || m.Truncated {
				return err
			}
		}
	}
	return nil
}

func holdsAll(name string, words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(name, word) })
}

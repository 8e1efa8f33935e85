package unity

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/server/internal/api"
)

func makeTable(r *resource, c *api.Call) (*catalog.Object, error) {
	var body struct {
		names
		tableFields
		Comment string `json:"comment"`
	}
	if err := c.Decode(&body); err != nil {
		return nil, err
	}
	name, err := r.fullName("name", body.names)
	if err := cmp.Or(err, body.checkType()); err != nil {
		return nil, err
	}
	fields, partitionBy, err := parseColumns(body.Columns)
	if err != nil {
		return nil, err
	}
	def := catalog.TableDefinition{Schema: fields.Declared(), PartitionBy: partitionBy, Comment: body.Comment, Location: body.Location, Format: body.Format}
	if def.Properties, err = storedProperties(body.Properties); err != nil {
		return nil, err
	}
	if !strings.EqualFold(cmp.Or(body.Format, "delta"), "delta") {
		def.Properties, def.Options = nil, def.Properties
	}
	o, err := c.Session.CreateTable(c.Context(), name, def)
	return o, api.Shown(err)
}

// storedProperties undoes what Spark does: it sends each option twice, with its prefix
// and without, and adds the settings that reach the storage as options.
func storedProperties(sent map[string]string) (map[string]string, error) {
	stored := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(sent)) {
		bare := strings.TrimPrefix(key, optionPrefix)
		_, isOption := sent[optionPrefix+bare]
		if other, twice := stored[bare]; twice && other != sent[key] {
			return nil, api.Invalidf("the properties %.100q and %.100q differ", bare, optionPrefix+bare)
		} else if !steersStorage(bare) {
			stored[bare] = sent[key]
		} else if !isOption {
			return nil, api.Invalidf("the property %.100q is a setting of the client, and is not stored", key)
		}
	}
	return stored, nil
}

func (t tableFields) checkType() error {
	switch t.Type {
	case managedTable:
		if t.Location != "" {
			return api.Invalidf("Levee chooses a managed table's storage_location: leave it out, or make the table EXTERNAL")
		}
	case externalTable:
		if t.Location == "" {
			return api.Invalidf("an external table needs a storage_location")
		}
	case viewTable:
		return unimplemented("creating a view by this route: send CREATE VIEW as a SQL statement")
	case "STREAMING_TABLE", "MATERIALIZED_VIEW", "METRIC_VIEW":
		return unimplemented("the table_type " + t.Type)
	default:
		return api.Invalidf("table_type must be %s or %s", managedTable, externalTable)
	}
	return nil
}

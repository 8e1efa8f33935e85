package unity

import (
	"cmp"
	"maps"
	"slices"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/server/internal/api"
)

var (
	catalogs = &resource{
		path: "/catalogs", kind: catalog.KindCatalog, updatable: true,
		make: makeContainer, describe: describeContainer,
	}
	schemas = &resource{
		path: "/schemas", kind: catalog.KindSchema, parent: catalogs, updatable: true,
		make: makeContainer, describe: describeContainer,
	}
)

// containerInfo is the JSON of a catalog or a schema.
type containerInfo struct {
	objectInfo
	ID          string   `json:"id,omitempty"`
	SchemaID    string   `json:"schema_id,omitempty"`
	StorageRoot string   `json:"storage_root,omitempty"`
	Properties  struct{} `json:"properties"` // Spark needs it, though empty
}

func describeContainer(_ *api.Call, o *catalog.Object) (any, error) {
	info := containerInfo{objectInfo: infoOf(o), ID: o.ID, StorageRoot: urlOf(o.Location)}
	if o.Kind == catalog.KindSchema {
		info.ID, info.SchemaID = "", o.ID
	}
	return info, nil
}

func makeContainer(r *resource, c *api.Call) (*catalog.Object, error) {
	var body struct {
		names
		Comment     string            `json:"comment"`
		StorageRoot string            `json:"storage_root"`
		Properties  map[string]string `json:"properties"`
	}
	if err := c.Decode(&body); err != nil {
		return nil, err
	}
	create := c.Session.CreateCatalog
	if r.kind == catalog.KindSchema {
		// Spark sends a schema's COMMENT as a property, and adds its own login as "owner".
		create, body.Comment = c.Session.CreateSchema, cmp.Or(body.Comment, body.Properties["comment"])
		delete(body.Properties, "comment")
		delete(body.Properties, "owner")
	}
	name, err := r.fullName("name", body.names)
	if err := cmp.Or(err, refuseProperties(body.Properties)); err != nil {
		return nil, err
	}
	return create(c.Context(), name, &catalog.CreateOptions{Comment: body.Comment, ManagedLocation: body.StorageRoot})
}

func refuseProperties(properties map[string]string) error {
	if len(properties) == 0 {
		return nil
	}
	return api.Invalidf("only tables have properties, so %.100q cannot be stored", slices.Min(slices.Collect(maps.Keys(properties))))
}

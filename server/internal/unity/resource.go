package unity

import (
	"cmp"
	"errors"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/server/internal/api"
	"github.com/levee/levee/storage"
)

// A resource is a kind of object, with the routes that all kinds share.
type resource struct {
	// path is such as "/external-locations".
	path string
	kind catalog.Kind
	// parent holds objects of this kind, or is nil for the metastore.
	parent    *resource
	updatable bool

	// make creates what a request's body describes.
	make func(*resource, *api.Call) (*catalog.Object, error)
	// describe gives an object's JSON. If it fails, it still gives what it knows.
	describe func(*api.Call, *catalog.Object) (any, error)
}

// names are the parts of a full name, as the API spells them.
type names struct {
	Name        string `json:"name"`
	CatalogName string `json:"catalog_name,omitempty"`
	SchemaName  string `json:"schema_name,omitempty"`
}

// objectInfo is what the JSON of every object has.
type objectInfo struct {
	names
	FullName  string                `json:"full_name"`
	Comment   string                `json:"comment,omitempty"`
	Owner     credentials.Principal `json:"owner"`
	CreatedAt int64                 `json:"created_at"`
	CreatedBy credentials.Principal `json:"created_by"`
	UpdatedAt int64                 `json:"updated_at"`
	UpdatedBy credentials.Principal `json:"updated_by"`
}

func infoOf(o *catalog.Object) objectInfo {
	parts := strings.Split(o.Name, ".")
	n := names{Name: parts[len(parts)-1]}
	if len(parts) > 1 {
		n.CatalogName = parts[0]
	}
	if len(parts) > 2 {
		n.SchemaName = parts[1]
	}
	return objectInfo{n, o.Name, o.Comment, o.Owner, o.CreatedAt.UnixMilli(), o.CreatedBy, o.UpdatedAt.UnixMilli(), o.UpdatedBy}
}

// urlOf spells a location for Spark, which needs a scheme and decodes no escapes.
// So only a percent sign is escaped.
func urlOf(loc storage.Location) string {
	if loc.Scheme() == "file" {
		return "file://" + strings.ReplaceAll(loc.Path(), "%", "%25")
	}
	return loc.String()
}

// parentName gives the full name of what holds an object, or "" for the metastore.
func (r *resource) parentName(n names) (string, error) {
	if r.parent == nil {
		return "", nil
	} else if err := checkPart("catalog_name", n.CatalogName); err != nil || r.parent.kind == catalog.KindCatalog {
		return n.CatalogName, err
	}
	return n.CatalogName + "." + n.SchemaName, checkPart("schema_name", n.SchemaName)
}

func (r *resource) fullName(field string, n names) (string, error) {
	parent, err := r.parentName(n)
	return strings.TrimPrefix(parent+"."+n.Name, "."), cmp.Or(err, checkPart(field, n.Name))
}

// checkPart keeps one part of a name from becoming two. The catalog checks the rest.
func checkPart(field, part string) error {
	if strings.Contains(part, ".") {
		return api.Invalidf("%s cannot have a dot: %.300q", field, part)
	}
	return required(field, part)
}

func required(field, value string) error {
	if value == "" {
		return api.Invalidf("%s is required", field)
	}
	return nil
}

func (r *resource) named(c *api.Call) catalog.Securable {
	return catalog.Securable{Kind: r.kind, Name: c.Path("name")}
}

// describeAtOnce bounds the Delta logs that one list reads at a time.
const describeAtOnce = 8

func (r *resource) list(c *api.Call) (any, error) {
	parent, nameErr := r.parentName(names{CatalogName: c.Query("catalog_name"), SchemaName: c.Query("schema_name")})
	opts, pageErr := c.Page()
	if err := cmp.Or(nameErr, pageErr); err != nil {
		return nil, err
	}
	page, err := c.Session.List(c.Context(), r.kind, parent, opts)
	if err != nil && r.parent != nil {
		return nil, coded(err, r.parent.kind)
	} else if err != nil {
		return nil, err
	}
	items := make([]any, len(page.Items))
	var group errgroup.Group
	group.SetLimit(describeAtOnce)
	for i, o := range page.Items {
		group.Go(func() error {
			items[i], _ = r.describe(c, o) // one damaged table must not hide the others
			return c.Context().Err()
		})
	}
	reply := map[string]any{strings.ReplaceAll(r.path[1:], "-", "_"): items}
	if page.Next != "" {
		reply["next_page_token"] = page.Next
	}
	return reply, group.Wait()
}

func (r *resource) get(c *api.Call) (any, error) {
	o, err := c.Session.Get(c.Context(), r.named(c))
	if err != nil {
		return nil, coded(err, r.kind)
	}
	return r.describe(c, o)
}

func (r *resource) create(c *api.Call) (any, error) {
	o, err := r.make(r, c)
	if err != nil && r.parent != nil && errors.Is(err, catalog.ErrNotFound) {
		return nil, coded(err, r.parent.kind)
	} else if err != nil {
		return nil, coded(err, r.kind)
	}
	info, _ := r.describe(c, o) // an error would say that it was not made
	return info, nil
}

func (r *resource) drop(c *api.Call) (any, error) {
	force, err := c.Bool("force")
	if err != nil {
		return nil, err
	}
	opts := &catalog.DropOptions{Cascade: force && (r == catalogs || r == schemas), Force: force && (r == locations || r == storageCredentials)}
	return nil, coded(c.Session.Drop(c.Context(), r.named(c), opts), r.kind)
}

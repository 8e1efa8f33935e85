package unity

import (
	"errors"
	"io/fs"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/server/internal/api"
)

var securableTypes = map[string]catalog.Kind{
	"metastore":         catalog.KindMetastore,
	"catalog":           catalog.KindCatalog,
	"schema":            catalog.KindSchema,
	"table":             catalog.KindTable,
	"function":          catalog.KindFunction,
	"credential":        catalog.KindCredential,
	"external_location": catalog.KindLocation,
}

func securableOf(c *api.Call) (catalog.Securable, error) {
	typ, name := strings.ToLower(c.Path("type")), c.Path("name")
	kind, known := securableTypes[typ]
	switch {
	case typ == "volume" || typ == "registered_model":
		return catalog.Securable{}, unimplemented("volumes and models")
	case !known:
		return catalog.Securable{}, api.Invalidf("the securable type must be one of %s", strings.Join(slices.Sorted(maps.Keys(securableTypes)), ", "))
	case kind != catalog.KindMetastore:
		return catalog.Securable{Kind: kind, Name: name}, nil
	}
	metastore, err := c.Session.Get(c.Context(), catalog.TheMetastore())
	if err == nil && name != "metastore" && name != metastore.ID {
		err = api.Errorf(http.StatusNotFound, "NOT_FOUND", `the metastore is named by its id, or "metastore"`)
	}
	return catalog.TheMetastore(), err
}

type assignment struct {
	Principal  credentials.Principal `json:"principal"`
	Privileges []catalog.Privilege   `json:"privileges"`
}

type permissionsList struct {
	Assignments []assignment `json:"privilege_assignments"`
}

// assignments gives what was granted on the object itself, which is what a PATCH can
// change: to one principal, or for "" to all.
func assignments(c *api.Call, on catalog.Securable, principal string) (permissionsList, error) {
	grants, err := c.Session.Grants(c.Context(), on)
	list := []assignment{}
	for _, g := range grants { // sorted by principal
		inherited := g.On.Kind != on.Kind && g.On.Kind != catalog.KindView
		if inherited || principal != "" && !strings.EqualFold(principal, string(g.Principal)) {
			continue
		}
		if len(list) == 0 || list[len(list)-1].Principal != g.Principal {
			list = append(list, assignment{Principal: g.Principal})
		}
		last := &list[len(list)-1]
		last.Privileges = append(last.Privileges, g.Privilege)
	}
	return permissionsList{list}, coded(err, on.Kind)
}

func getPermissions(c *api.Call) (any, error) {
	on, err := securableOf(c)
	if err != nil {
		return nil, err
	}
	return assignments(c, on, c.Query("principal"))
}

func updatePermissions(c *api.Call) (any, error) {
	var body struct {
		Changes []struct {
			Principal   credentials.Principal
			Add, Remove []catalog.Privilege
		}
	}
	on, err := securableOf(c)
	if err == nil {
		err = c.Decode(&body)
	}
	if err != nil {
		return nil, err
	} else if body.Changes == nil {
		return nil, required("changes", "")
	}
	changes := make([]catalog.GrantChange, len(body.Changes))
	for i, change := range body.Changes {
		changes[i] = catalog.GrantChange{Principal: change.Principal, Grant: change.Add, Revoke: change.Remove}
	}
	if err := c.Session.ChangeGrants(c.Context(), on, changes...); err != nil {
		return nil, err
	}
	// The change is made, even if it cost the caller its sight of the object.
	list, err := assignments(c, on, "")
	if errors.Is(err, fs.ErrPermission) {
		return list, nil
	}
	return list, err
}

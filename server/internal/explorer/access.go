package explorer

import (
	"cmp"
	"slices"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/server/internal/api"
)

func me(c *api.Call) (any, error) {
	return map[string]credentials.Principal{"name": c.Session.Principal()}, nil
}

func principals(c *api.Call) (any, error) {
	opts, err := c.Page()
	if err != nil {
		return nil, err
	}
	found, err := c.Session.Principals(c.Context(), opts)
	if err != nil {
		return nil, err
	}
	name := func(p catalog.Principal) credentials.Principal { return p.Name }
	return page[credentials.Principal]{each(found.Items, name), found.Next}, nil
}

// offers are the privileges on an object that decide what its page offers.
var offers = map[catalog.Kind][]catalog.Privilege{
	catalog.KindMetastore: {catalog.CreateCatalog, catalog.CreateExternalLocation},
	catalog.KindCatalog:   {catalog.CreateSchema},
	catalog.KindSchema:    {catalog.CreateTable},
	catalog.KindTable:     {catalog.Select, catalog.Modify},
	catalog.KindView:      {catalog.Select},
}

// abilities says which of the offers the caller has, and whether it may MANAGE
// and RENAME. That only hides buttons: the catalog judges each action itself.
// It asks by Explain, as Check would log each no as a refusal.
func abilities(c *api.Call, object catalog.Securable) (may map[string]bool, failure error) {
	has := func(privilege catalog.Privilege, on catalog.Securable) bool {
		why, err := c.Session.Explain(c.Context(), c.Session.Principal(), privilege, on)
		if !metastore.IsOutOfSight(err) {
			failure = cmp.Or(failure, err)
		}
		return err == nil && why.Allowed
	}
	may = map[string]bool{}
	for _, privilege := range offers[object.Kind] {
		may[string(privilege)] = has(privilege, object)
	}
	if object.Kind == catalog.KindMetastore {
		owner, err := ownsMetastore(c)
		may[string(catalog.Manage)] = owner
		return may, cmp.Or(failure, err)
	}
	may[string(catalog.Manage)] = has(catalog.Manage, object)
	may["RENAME"] = may[string(catalog.Manage)] && has(metastore.PrivilegeToCreate(object.Kind), metastore.ParentOf(object))
	return may, failure
}

// ownsMetastore stands in for MANAGE, which the metastore does not have.
func ownsMetastore(c *api.Call) (bool, error) {
	top, err := c.Session.Get(c.Context(), catalog.TheMetastore())
	if err != nil {
		return false, err
	}
	groups, err := c.Session.Groups(c.Context(), c.Session.Principal())
	return slices.Contains(append(groups, c.Session.Principal()), top.Owner), err
}

type grant struct {
	Principal credentials.Principal `json:"principal"`
	Privilege catalog.Privilege     `json:"privilege"`
	On        reference             `json:"on"`
	Grantor   credentials.Principal `json:"grantor"`
}

// grants has the inherited ones too, which Unity Catalog's route leaves out.
func grants(c *api.Call) (any, error) {
	found, err := c.Session.Grants(c.Context(), named(c))
	return page[grant]{Items: each(found, func(g catalog.Grant) grant {
		return grant{g.Principal, g.Privilege, reference(g.On), g.Grantor}
	})}, err
}

type explanation struct {
	Allowed      bool          `json:"allowed"`
	Requirements []requirement `json:"requirements"`
	Policies     []appliedRule `json:"policies,omitempty"`
}

type requirement struct {
	Privilege catalog.Privilege       `json:"privilege"`
	On        reference               `json:"on"`
	Met       bool                    `json:"met"`
	Holder    credentials.Principal   `json:"holder"`
	Source    reference               `json:"source"`
	Owner     bool                    `json:"owner"`
	Granted   catalog.Privilege       `json:"granted"`
	Groups    []credentials.Principal `json:"groups,omitempty"`
}

func explain(c *api.Call) (any, error) {
	why, err := c.Session.Explain(c.Context(), credentials.Principal(c.Query("principal")), catalog.Privilege(c.Query("privilege")), named(c))
	if err != nil {
		return nil, err
	}
	return explanation{why.Allowed, each(why.Requirements, func(r catalog.Requirement) requirement {
		return requirement{r.Privilege, reference(r.On), r.Met, r.Holder, reference(r.Source), r.Owner, r.Granted, r.Groups}
	}), each(why.Policies, appliedRuleOf)}, nil
}

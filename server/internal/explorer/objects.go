package explorer

import (
	"strings"
	"time"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/server/internal/api"
)

// A reference is a [catalog.Securable] in JSON.
type reference struct {
	Kind catalog.Kind `json:"kind"`
	Name string       `json:"name"`
}

func named(c *api.Call) catalog.Securable {
	return catalog.Securable{Kind: catalog.Kind(c.Query("kind")), Name: c.Query("name")}
}

type page[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next,omitempty"`
}

// each converts a list, and never gives nil, which JSON would spell null.
func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// A summary is what a list shows of an object.
type summary struct {
	reference
	Owner          credentials.Principal      `json:"owner"`
	Comment        string                     `json:"comment"`
	UpdatedAt      time.Time                  `json:"updatedAt"`
	Location       string                     `json:"location,omitempty"`
	ReadOnly       bool                       `json:"readOnly,omitempty"`
	CredentialName string                     `json:"credentialName,omitempty"`
	CredentialType credentials.CredentialType `json:"credentialType,omitempty"`
	Format         string                     `json:"format,omitempty"`
	Managed        bool                       `json:"managed,omitempty"`
}

func summaryOf(o *catalog.Object) summary {
	s := summary{
		reference: reference(o.Securable), Owner: o.Owner, Comment: o.Comment, UpdatedAt: o.UpdatedAt,
		Location: o.Location.String(), ReadOnly: o.ReadOnly, CredentialName: o.CredentialName,
	}
	if o.Table != nil {
		s.Format, s.Managed = o.Table.Format, o.Table.Managed
	}
	if o.Credential != nil {
		s.CredentialType = o.Credential.Type
	}
	return s
}

func list(c *api.Call) (any, error) {
	opts, err := c.Page()
	if err != nil {
		return nil, err
	}
	found, err := c.Session.List(c.Context(), catalog.Kind(c.Query("kind")), c.Query("parent"), opts)
	if err != nil {
		return nil, err
	}
	return page[summary]{each(found.Items, summaryOf), found.Next}, nil
}

type description struct {
	summary
	ID        string                `json:"id"`
	CreatedAt time.Time             `json:"createdAt"`
	CreatedBy credentials.Principal `json:"createdBy"`
	UpdatedBy credentials.Principal `json:"updatedBy"`
	// Options are those of a table's format, or of a credential.
	Options   map[string]string `json:"options,omitempty"`
	RowFilter *rule             `json:"rowFilter,omitempty"`
	Masks     map[string]rule   `json:"masks,omitempty"`
	// Applied has the table's filters and masks that come from tags.
	Applied    []appliedRule               `json:"applied,omitempty"`
	Tags       []catalog.Tag               `json:"tags,omitempty"`
	ColumnTags map[string][]catalog.Tag    `json:"columnTags,omitempty"`
	ViewSQL    string                      `json:"viewSql,omitempty"`
	Function   *catalog.FunctionDefinition `json:"function,omitempty"`
	// SampleSQL reads the first rows. It is quoted here, so that no page builds SQL.
	SampleSQL  string              `json:"sampleSql,omitempty"`
	Privileges []catalog.Privilege `json:"privileges"`
	May        map[string]bool     `json:"may"`
}

// A rule is a [catalog.Policy] in JSON.
type rule struct {
	Function string   `json:"function"`
	Columns  []string `json:"columns,omitempty"`
}

// An appliedRule is a [catalog.AppliedPolicy] in JSON.
type appliedRule struct {
	rule
	Column string    `json:"column,omitempty"`
	Name   string    `json:"name,omitempty"`
	On     reference `json:"on"`
}

func appliedRuleOf(p catalog.AppliedPolicy) appliedRule {
	return appliedRule{rule(p.Policy), p.Column, p.Name, reference(p.On)}
}

func describe(c *api.Call) (any, error) {
	o, err := c.Session.Get(c.Context(), named(c))
	if err != nil {
		return nil, err
	}
	d := description{
		summary: summaryOf(o), ID: o.ID, CreatedAt: o.CreatedAt, CreatedBy: o.CreatedBy, UpdatedBy: o.UpdatedBy,
		Function: o.Function, Tags: o.Tags, Privileges: o.Kind.Privileges(),
	}
	switch {
	case o.Table != nil:
		d.Options, d.RowFilter, d.SampleSQL = o.Table.Options, (*rule)(o.Table.RowFilter), sampleSQL(o.Name)
		d.Applied, d.ColumnTags = each(o.Table.TagPolicies, appliedRuleOf), o.Table.ColumnTags
		d.Masks = make(map[string]rule, len(o.Table.Masks))
		for column, mask := range o.Table.Masks {
			d.Masks[column] = rule(mask)
		}
	case o.View != nil:
		d.ViewSQL, d.SampleSQL = o.View.SQL, sampleSQL(o.Name)
	case o.Credential != nil:
		d.Options = o.Credential.Options
	}
	d.May, err = abilities(c, o.Securable)
	return d, err
}

func sampleSQL(table string) string {
	return "SELECT * FROM " + strings.Join(each(strings.Split(table, "."), syntax.QuoteName), ".") + " LIMIT 100"
}

// alter makes one change, so that a failure leaves none half made.
func alter(c *api.Call) (any, error) {
	var change struct {
		Field string `json:"field"`
		Value string `json:"value"`
	}
	if err := c.Decode(&change); err != nil {
		return nil, err
	}
	switch change.Field {
	case "name":
		return nil, c.Session.Rename(c.Context(), named(c), change.Value)
	case "comment":
		return nil, c.Session.SetComment(c.Context(), named(c), change.Value)
	case "owner":
		return nil, c.Session.SetOwner(c.Context(), named(c), credentials.Principal(change.Value))
	}
	return nil, api.Invalidf("field must be name, comment or owner")
}

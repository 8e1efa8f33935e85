package unity

import (
	"context"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/server/internal/api"
	"github.com/levee/levee/storage"
)

// An update is the body of a PATCH of any kind of object.
type update struct {
	NewName string                `json:"new_name"`
	Comment *string               `json:"comment"`
	Owner   credentials.Principal `json:"owner"`

	// These cannot change, but clients may send them back as they are.
	Properties     map[string]string `json:"properties"`
	URL            string            `json:"url"`
	CredentialName string            `json:"credential_name"`
	Role           *awsRole          `json:"aws_iam_role"`
	ReadOnly       *bool             `json:"read_only"`
}

func (u *update) checkFixed(o *catalog.Object) error {
	if u.URL != "" {
		if loc, err := storage.ParseLiteral(u.URL); err != nil || loc != o.Location {
			return unimplemented("changing a url: drop the location and create it again")
		}
	}
	if u.CredentialName != "" && u.CredentialName != o.CredentialName {
		return unimplemented("changing a credential_name: drop the location and create it again")
	}
	if have := roleOf(o); u.Role != nil && (have == nil || have.ARN != u.Role.ARN) {
		return unimplemented("changing a credential's role")
	}
	if u.ReadOnly != nil && *u.ReadOnly != o.ReadOnly {
		return unimplemented("changing read_only by this route: send a SQL statement")
	}
	return refuseProperties(u.Properties)
}

// update takes several steps, so it first tries what could stop a later one.
func (r *resource) update(c *api.Call) (any, error) {
	var u update
	if err := c.Decode(&u); err != nil {
		return nil, err
	}
	ctx, target := c.Context(), r.named(c)
	if err := c.Session.Check(ctx, catalog.Manage, target); err != nil {
		return nil, coded(err, r.kind)
	}
	o, err := c.Session.Get(ctx, target)
	if err != nil {
		return nil, coded(err, r.kind)
	}
	if err := u.checkFixed(o); err != nil {
		return nil, err
	}
	if u.Owner != "" { // is there such a principal?
		if _, err := c.Session.Explain(ctx, u.Owner, catalog.Manage, target); err != nil {
			return nil, err
		}
	}
	if n := infoOf(o).names; u.NewName != "" && u.NewName != n.Name {
		n.Name = u.NewName
		name, err := r.fullName("new_name", n)
		if err == nil {
			err = c.Session.Rename(ctx, target, name)
		}
		if err != nil {
			return nil, coded(err, r.kind)
		}
		target.Name = name
	}
	if o, err = u.finish(ctx, c.Session, target); err != nil {
		return nil, err
	}
	return r.describe(c, o)
}

// finish sets the owner last, as the caller may then no longer see the object.
func (u *update) finish(ctx context.Context, client *session.Session, target catalog.Securable) (*catalog.Object, error) {
	if u.Comment != nil {
		if err := client.SetComment(ctx, target, *u.Comment); err != nil {
			return nil, err
		}
	}
	o, err := client.Get(ctx, target)
	if err != nil || u.Owner == "" {
		return o, err
	}
	o.Owner = u.Owner
	return o, client.SetOwner(ctx, target, u.Owner)
}

package unity

import (
	"cmp"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/server/internal/api"
)

var (
	storageCredentials = &resource{
		path: "/credentials", kind: catalog.KindCredential, updatable: true,
		make: makeCredential, describe: describeCredential,
	}
	locations = &resource{
		path: "/external-locations", kind: catalog.KindLocation, updatable: true,
		make: makeLocation, describe: describeLocation,
	}
)

type awsRole struct {
	ARN        string `json:"role_arn"`
	ExternalID string `json:"external_id,omitempty"`
}

// roleOf is nil for all but a credential that assumes an AWS role.
func roleOf(o *catalog.Object) *awsRole {
	if o.Credential == nil || o.Credential.Options["role_arn"] == "" {
		return nil
	}
	return &awsRole{o.Credential.Options["role_arn"], o.Credential.Options["external_id"]}
}

func describeCredential(_ *api.Call, o *catalog.Object) (any, error) {
	return struct {
		objectInfo
		ID      string   `json:"id"`
		Purpose string   `json:"purpose"`
		Role    *awsRole `json:"aws_iam_role,omitempty"`
	}{infoOf(o), o.ID, "STORAGE", roleOf(o)}, nil
}

// makeCredential leaves the refusal to the catalog: the server would assume the
// role with its own identity, which no remote caller may borrow.
func makeCredential(r *resource, c *api.Call) (*catalog.Object, error) {
	var body struct {
		names
		Comment string  `json:"comment"`
		Role    awsRole `json:"aws_iam_role"`
	}
	if err := c.Decode(&body); err != nil {
		return nil, err
	}
	name, err := r.fullName("name", body.names)
	if err != nil {
		return nil, err
	}
	credential := credentials.StorageCredential{Type: credentials.TypeAWS, Options: map[string]string{"role_arn": body.Role.ARN}}
	return c.Session.CreateCredential(c.Context(), name, credential, &catalog.CreateOptions{Comment: body.Comment})
}

type locationFields struct {
	URL            string `json:"url"`
	CredentialName string `json:"credential_name,omitempty"`
	ReadOnly       bool   `json:"read_only"`
}

func describeLocation(_ *api.Call, o *catalog.Object) (any, error) {
	return struct {
		objectInfo
		locationFields
		ID string `json:"id"`
	}{infoOf(o), locationFields{urlOf(o.Location), o.CredentialName, o.ReadOnly}, o.ID}, nil
}

func makeLocation(r *resource, c *api.Call) (*catalog.Object, error) {
	var body struct {
		names
		locationFields
		Comment string `json:"comment"`
	}
	if err := c.Decode(&body); err != nil {
		return nil, err
	}
	name, err := r.fullName("name", body.names)
	if err := cmp.Or(err, required("url", body.URL), checkPart("credential_name", body.CredentialName)); err != nil {
		return nil, err
	}
	opts := &catalog.CreateOptions{Comment: body.Comment, ReadOnly: body.ReadOnly}
	return c.Session.CreateLocation(c.Context(), name, body.URL, body.CredentialName, opts)
}

package unity

import (
	"github.com/google/uuid"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/server/internal/api"
)

var (
	tableOperations = map[string]credentials.Action{"READ": credentials.Read, "READ_WRITE": credentials.Write}
	pathOperations  = map[string]catalog.Privilege{
		"PATH_READ":         catalog.ReadFiles,
		"PATH_READ_WRITE":   catalog.WriteFiles,
		"PATH_CREATE_TABLE": catalog.CreateExternalTable,
	}
)

func vendTable(c *api.Call) (any, error) {
	var body struct {
		ID        string `json:"table_id"`
		Operation string `json:"operation"`
	}
	if err := c.Decode(&body); err != nil {
		return nil, err
	}
	action, known := tableOperations[body.Operation]
	if !known {
		return nil, api.Invalidf("operation must be READ or READ_WRITE")
	}
	id, err := uuid.Parse(body.ID) // VendTable would take a name too
	if err != nil {
		return nil, api.Invalidf("table_id must be the UUID of a table")
	}
	lease, err := c.Session.VendTable(c.Context(), id.String(), action)
	if err != nil {
		return nil, coded(err, catalog.KindTable)
	}
	return describeLease(lease)
}

func vendPath(c *api.Call) (any, error) {
	var body struct {
		URL       string `json:"url"`
		Operation string `json:"operation"`
	}
	if err := c.Decode(&body); err != nil {
		return nil, err
	}
	privilege, known := pathOperations[body.Operation]
	if !known {
		return nil, api.Invalidf("operation must be PATH_READ, PATH_READ_WRITE or PATH_CREATE_TABLE")
	}
	if err := required("url", body.URL); err != nil {
		return nil, err
	}
	lease, err := c.Session.VendPath(c.Context(), body.URL, privilege)
	if err != nil {
		return nil, err
	}
	return describeLease(lease)
}

// leaseInfo has only the URL for local files.
type leaseInfo struct {
	URL        string            `json:"url"`
	Expiration int64             `json:"expiration_time,omitempty"`
	AWS        map[string]string `json:"aws_temp_credentials,omitempty"`
	Azure      map[string]string `json:"azure_user_delegation_sas,omitempty"`
}

func describeLease(lease *catalog.Lease) (any, error) {
	info := leaseInfo{URL: urlOf(lease.Location)}
	if lease.Credential == nil {
		return info, nil
	}
	info.Expiration = lease.Credential.Expiry.UnixMilli()
	switch secrets := lease.Credential.Reveal(); {
	case secrets["AWS_ACCESS_KEY_ID"] != "":
		info.AWS = map[string]string{
			"access_key_id":     secrets["AWS_ACCESS_KEY_ID"],
			"secret_access_key": secrets["AWS_SECRET_ACCESS_KEY"],
			"session_token":     secrets["AWS_SESSION_TOKEN"],
		}
	case secrets["AZURE_STORAGE_SAS_TOKEN"] != "":
		info.Azure = map[string]string{"sas_token": secrets["AZURE_STORAGE_SAS_TOKEN"]}
	default:
		return nil, unimplemented("temporary credentials for " + lease.Location.Scheme())
	}
	return info, nil
}

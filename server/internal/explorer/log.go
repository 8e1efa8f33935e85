package explorer

import (
	"math"
	"strconv"
	"time"

	"github.com/levee/levee/server/internal/api"
)

// Versions are sent as strings, since JavaScript would round a number.

type tableDetail struct {
	Version       int64             `json:"version,string"`
	PartitionBy   []string          `json:"partitionBy,omitempty"`
	ClusterBy     []string          `json:"clusterBy,omitempty"`
	Properties    map[string]string `json:"properties,omitempty"`
	ReaderVersion int32             `json:"readerVersion"`
	WriterVersion int32             `json:"writerVersion"`
	Features      []string          `json:"features,omitempty"`
}

func detail(c *api.Call) (any, error) {
	d, err := c.Session.Detail(c.Context(), c.Query("name"))
	if err != nil {
		return nil, api.Shown(err)
	}
	p := d.Protocol
	return tableDetail{d.Version, d.PartitionBy, d.ClusterBy, d.Properties, p.MinReaderVersion, p.MinWriterVersion, p.Features}, nil
}

type commit struct {
	Version    int64             `json:"version,string"`
	Time       time.Time         `json:"time"`
	Operation  string            `json:"operation"`
	User       string            `json:"user"`
	Engine     string            `json:"engine"`
	Parameters map[string]string `json:"parameters,omitempty"`
	Metrics    map[string]string `json:"metrics,omitempty"`
}

const commitsPerPage = 50

// history pages by version, so that a new commit moves no page.
func history(c *api.Call) (any, error) {
	newest := int64(math.MaxInt64)
	if token := c.Query("page_token"); token != "" {
		var err error
		if newest, err = strconv.ParseInt(token, 10, 64); err != nil {
			return nil, api.Invalidf("the page token is not one that this list gave")
		}
	}
	commits := page[commit]{Items: []commit{}}
	for entry, err := range c.Session.History(c.Context(), c.Query("name")) {
		switch {
		case err != nil:
			return nil, api.Shown(err)
		case entry.Version > newest:
		case len(commits.Items) == commitsPerPage:
			commits.Next = strconv.FormatInt(entry.Version, 10)
			return commits, nil
		default:
			commits.Items = append(commits.Items,
				commit{entry.Version, entry.Timestamp, entry.Operation, entry.User, entry.Engine, entry.Parameters, entry.Metrics})
		}
	}
	return commits, nil
}

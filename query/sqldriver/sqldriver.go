// Package sqldriver registers the database/sql driver "levee". Import it for that alone:
//
//	import _ "github.com/levee/levee/query/sqldriver"
//
//	db, err := sql.Open("levee", "lake/metastore?as=analyst&catalog=shop&schema=sales")
//
// The data source name is a metastore's folder or postgres:// URL, and these parameters:
//
//	as               the principal, which is required
//	catalog, schema  complete names
//	job              names the work in lineage
//	memory_limit     bytes for one statement
//	scratch_limit    bytes that one query may spill
//
// A URL's other parameters go to PostgreSQL. The metastore is opened at the first use, and closed
// with the sql.DB. It reaches local storage only, so that no cloud SDK is linked: for S3, Azure
// or hooks, open the Lake yourself and use [query.NewConnector], which also describes the driver.
package sqldriver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/levee/levee"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/query"
)

func init() { sql.Register("levee", leveeDriver{}) }

type leveeDriver struct{}

// Open is not called by database/sql. Its connection would have nobody to close the metastore.
func (leveeDriver) Open(string) (driver.Conn, error) {
	return nil, fmt.Errorf("levee: use sql.Open or OpenConnector: %w", errors.ErrUnsupported)
}

// OpenConnector quotes no value in its errors, since a URL may hold a password.
func (leveeDriver) OpenConnector(dsn string) (driver.Connector, error) {
	address, parameters, _ := strings.Cut(dsn, "?")
	isURL := strings.HasPrefix(address, "postgres://") || strings.HasPrefix(address, "postgresql://")
	if address == "" || !isURL && strings.Contains(address, "://") {
		return nil, errors.New("levee: the data source name must start with a metastore's folder or postgres:// URL")
	}
	c, seen := &connector{address: address}, map[string]bool{}
	var others []string
	for pair := range strings.SplitSeq(parameters, "&") {
		key, value, _ := strings.Cut(pair, "=")
		switch known, err := c.set(key, value); {
		case err != nil:
			return nil, fmt.Errorf("levee: the parameter %s %w", key, err)
		case known && seen[key]:
			return nil, fmt.Errorf("levee: the parameter %s is given twice", key)
		case known || pair == "":
			seen[key] = true
		case isURL:
			others = append(others, pair)
		default:
			return nil, fmt.Errorf("levee: there is no parameter %.40q; there are as, catalog, schema, job, memory_limit and scratch_limit", key)
		}
	}
	if c.principal == "" {
		return nil, errors.New("levee: the data source name must say who acts, as in metastore?as=admin")
	}
	if others != nil {
		c.address += "?" + strings.Join(others, "&")
	}
	return c, nil
}

type connector struct {
	address, principal string
	opts               query.Options

	mu     sync.Mutex
	lake   *levee.Lake // once it is open
	closed bool
}

func (c *connector) set(key, escaped string) (known bool, _ error) {
	text := map[string]*string{"as": &c.principal, "catalog": &c.opts.Catalog, "schema": &c.opts.Schema, "job": &c.opts.Job}[key]
	size := map[string]*int64{"memory_limit": &c.opts.MemoryLimit, "scratch_limit": &c.opts.ScratchLimit}[key]
	value, err := url.PathUnescape(escaped)
	switch {
	case text == nil && size == nil:
		return false, nil
	case err != nil || value == "":
		return true, errors.New("needs a value, in which % is written %25")
	case text != nil:
		*text = value
	default:
		if *size, err = strconv.ParseInt(value, 10, 64); err != nil || *size <= 0 {
			return true, errors.New("is a number of bytes")
		}
	}
	return true, nil
}

func (c *connector) Connect(ctx context.Context) (_ driver.Conn, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, sql.ErrConnDone
	} else if c.lake == nil {
		if c.lake, err = levee.Open(ctx, c.address, nil); err != nil {
			return nil, err
		}
	}
	return query.NewConnector(c.lake.As(credentials.Principal(c.principal)), &c.opts).Connect(ctx)
}

func (c *connector) Driver() driver.Driver { return leveeDriver{} }

// Close is called by that of the sql.DB.
func (c *connector) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed = true; c.lake == nil {
		return nil
	}
	return c.lake.Close()
}

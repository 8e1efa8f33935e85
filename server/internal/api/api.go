// Package api is what the server's routes are written against: a [Route], the
// [Call] that it answers, and the one mapping of errors to replies.
//
// Package server authenticates, limits, logs and audits every route, so a
// handler only translates between JSON and the caller's session.
package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/session"
)

// A Route is one method on one path.
type Route struct {
	// Method and Pattern are those of [http.ServeMux], such as "GET" and
	// "/api/2.1/unity-catalog/tables/{name}".
	Method, Pattern string
	// Handle gives the reply, which is sent as JSON with status 200. Nil is sent
	// as {}. An error is sent as [ErrorOf] describes it.
	Handle func(*Call) (any, error)
	// ReadsRows marks a route that reads tables' rows. It takes one of the places
	// for statements, and has their time limit.
	ReadsRows bool
}

// Limits bound a route that reads rows.
type Limits struct {
	// Rows and Bytes are the most that one reply may hold.
	Rows, Bytes int64
	// Memory and Scratch are the most bytes that one statement may hold, and spill.
	Memory, Scratch int64
}

// A Call is one authenticated request.
type Call struct {
	// ID names the call in the logs and in the header X-Request-Id.
	ID string
	// Request's body has been read into Body.
	Request *http.Request
	Body    []byte
	// Session acts as the caller.
	Session *session.Session
	Limits  Limits
}

// Context ends when the caller leaves or its time is up.
func (c *Call) Context() context.Context { return c.Request.Context() }

// Path gives the value of a wildcard of the route's pattern.
func (c *Call) Path(name string) string { return c.Request.PathValue(name) }

// Query gives a parameter of the URL, or "".
func (c *Call) Query(name string) string { return c.Request.URL.Query().Get(name) }

// Bool gives a parameter of the URL that is true or false. An absent one is false.
func (c *Call) Bool(name string) (bool, error) {
	text := c.Query(name)
	value, err := strconv.ParseBool(text)
	if err != nil && text != "" {
		return false, Invalidf("%s must be true or false", name)
	}
	return value, nil
}

// Page gives the parameters max_results and page_token.
func (c *Call) Page() (*catalog.PageOptions, error) {
	page := &catalog.PageOptions{Token: c.Query("page_token")}
	if text := c.Query("max_results"); text != "" {
		var err error
		if page.Size, err = strconv.Atoi(text); err != nil || page.Size < 0 {
			return nil, Invalidf("max_results must be a whole number, and not negative")
		}
	}
	return page, nil
}

// Decode reads the body, one JSON value, into v. An empty body leaves v as it
// is, and fields that v lacks are ignored.
func (c *Call) Decode(v any) error {
	rest, err := c.DecodeFirst(v)
	if err == nil && len(rest) > 0 {
		return Invalidf("the body goes on after its JSON value")
	}
	return err
}

// DecodeFirst is Decode that returns what follows the value, less white space.
func (c *Call) DecodeFirst(v any) (rest []byte, err error) {
	body := bytes.TrimPrefix(c.Body, []byte("\uFEFF"))
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	err = decoder.Decode(v)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if wrong.Field == "" {
			return nil, Invalidf("the body must be a JSON object")
		}
		return nil, Invalidf("the field %s cannot be this JSON %s", wrong.Field, wrong.Value)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, Invalidf("the body is not valid JSON: %v", err)
	}
	return bytes.TrimSpace(body[decoder.InputOffset():]), nil
}

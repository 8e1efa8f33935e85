package query_test

import (
	"database/sql"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/query"
	"github.com/levee/levee/query/internal/duck"
)

// A client is a connection whose failures fail the test.
type client struct {
	*testing.T
	*site
	conn *query.Conn
}

func newClient(t *testing.T, opts *query.Options) *client {
	t.Helper()
	t.Parallel()
	site := localSite(t)
	return &client{t, site, query.New(site.lake.As(catalog.Admin), opts)}
}

func (c *client) script(script string, args ...any) (err error) {
	for _, err = range c.conn.Script(c.Context(), script, args...) {
	}
	return err
}

func (c *client) do(script string, args ...any) {
	c.Helper()
	succeed(c.T, c.script(script, args...))
}

// rows gives a statement's rows as CSV, without the header.
func (c *client) rows(statement string, args ...any) (string, error) {
	result, err := c.conn.Exec(c.Context(), statement, args...)
	if err != nil {
		return "", err
	}
	defer result.Close()
	if result.Rows == nil {
		return "", nil
	}
	text, err := csvOf(result.Rows)
	_, text, _ = strings.Cut(text, "\n")
	return strings.TrimSuffix(text, "\n"), err
}

func (c *client) want(want, statement string, args ...any) {
	c.Helper()
	if got, err := c.rows(statement, args...); err != nil || got != want {
		c.Errorf("%s gives %q, %v; want %q", statement, got, err, want)
	}
}

func (c *client) fails(want, statement string, args ...any) {
	c.Helper()
	if got, err := c.rows(statement, args...); err == nil || !strings.Contains(err.Error(), want) {
		c.Errorf("%.200s gives %q, %v; want an error with %q", statement, got, err, want)
	}
}

func TestExecTakesOneStatement(t *testing.T) {
	c := newClient(t, nil)
	c.fails("line 2, column 3: a second statement", "CREATE SCHEMA a;\n  CREATE SCHEMA b")
	c.fails("there is no statement", " ; -- nothing")
	c.fails("line 1, column 17: expected", "CREATE SCHEMA a b")
	c.want("", "; CREATE SCHEMA a;; -- none of the above made it")
}

func TestArgumentsMustFitBeforeAnythingRuns(t *testing.T) {
	c := newClient(t, nil)
	c.fails("1 arguments for 0 ? marks", "CREATE SCHEMA a COMMENT '?'", 1)
	c.fails(":x is not used", "CREATE SCHEMA a -- :x", sql.Named("x", 1))
	c.fails(`two arguments are named "x"`, "SELECT :x", sql.Named("x", 1), sql.Named("x", 2))
	c.fails("column 25: an argument cannot be part of a view", "CREATE VIEW v AS SELECT ? AS a", 1)
	c.fails("column 28: an argument cannot be part of a view or a function", "CREATE FUNCTION f() RETURN :x", sql.Named("x", 1))
	if err := c.script("CREATE SCHEMA a", 1); !errors.Is(err, catalog.ErrInvalid) {
		t.Errorf("a script with an argument that has no name gives %v", err)
	}
	c.do("CREATE SCHEMA a")
}

func TestScriptStopsAtARefusalAndKeepsItsCause(t *testing.T) {
	c := newClient(t, nil)
	c.do("CREATE USER analyst; GRANT USE CATALOG, CREATE SCHEMA ON CATALOG main TO analyst")
	const script = "-- é\nCREATE SCHEMA\n  a;;\n/* é */ CREATE SCHEMA b; CREATE CATALOG c;\nCREATE SCHEMA d"
	for name, text := range map[string]string{"clean": script, "as Windows saves it": "\uFEFF" + strings.ReplaceAll(script, "\n", "\r\n")} {
		var done []string
		var last error
		for result, err := range query.New(c.lake.As("analyst"), nil).Script(t.Context(), text) {
			if last = err; err == nil {
				done = append(done, result.Statement)
			}
		}
		placed, _ := errors.AsType[*query.Error](last)
		denied, _ := errors.AsType[*catalog.DeniedError](last)
		if placed == nil || placed.Line != 4 || placed.Column < 26 || denied == nil || denied.Privilege != catalog.CreateCatalog || !errors.Is(last, fs.ErrPermission) {
			t.Errorf("%s: the error is %v", name, last)
		}
		if want := []string{"CREATE SCHEMA\n  a", "CREATE SCHEMA b"}; !slices.Equal(done, want) {
			t.Errorf("%s: it ran %q", name, done)
		}
		c.do("DROP SCHEMA a; DROP SCHEMA b")
	}
	c.do("CREATE SCHEMA d")
}

func TestScriptRunsNoMoreThanIsAskedFor(t *testing.T) {
	c := newClient(t, nil)
	for range c.conn.Script(t.Context(), "CREATE SCHEMA a; CREATE SCHEMA b") {
		break
	}
	c.do("DROP SCHEMA a; CREATE SCHEMA b")
}

func TestOptionsCompleteNames(t *testing.T) {
	c := newClient(t, &query.Options{Catalog: "Shop", Schema: "Sales"})
	c.do("CREATE CATALOG shop; CREATE SCHEMA sales; CREATE VIEW v AS SELECT 1 AS one; USE main.default; DROP VIEW shop.sales.v")
	if catalog, schema := c.conn.Current(); catalog != "main" || schema != "default" {
		t.Errorf("after USE the connection is in %s.%s", catalog, schema)
	}
}

func TestAQuerySaysWhatTheBuildLacks(t *testing.T) {
	if duck.Available {
		t.Skip("this build has DuckDB")
	}
	c := newClient(t, nil)
	c.do("CREATE TABLE t (id int); CREATE VIEW v AS SELECT * FROM t")
	c.want("id,int,", "DESCRIBE QUERY SELECT * FROM v")
	for _, statement := range []string{"SELECT * FROM v ORDER BY id", "CREATE TABLE u AS SELECT DISTINCT * FROM t"} {
		if _, err := c.rows(statement); !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "CGO_ENABLED=1") {
			t.Errorf("%s gives %v", statement, err)
		}
	}
}

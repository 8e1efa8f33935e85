//go:build cgo

package query_test

import (
	"errors"
	"io/fs"
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
)

func TestAMaskedResultIsNotStoredInItsTable(t *testing.T) {
	c := newClient(t, nil)
	c.do("CREATE FUNCTION stars(s STRING) RETURN '***'; CREATE TABLE t (id INT, ssn STRING MASK stars); INSERT INTO t VALUES (1, '111')")
	session := c.lake.As(catalog.Admin)
	for statement, refused := range map[string]bool{"SELECT * FROM t": true, "SELECT id, '' AS ssn FROM t": false} {
		for _, replace := range []bool{false, true} {
			result, err := c.conn.Exec(t.Context(), statement)
			succeed(t, err)
			if replace {
				_, err = session.ReplaceTable(t.Context(), "main.default.t", levee.TableSpec{Rows: result.Rows})
			} else {
				_, err = session.Append(t.Context(), "main.default.t", result.Rows, nil)
			}
			if result.Close(); refused != errors.Is(err, fs.ErrPermission) || !refused && err != nil {
				t.Errorf("%s, replacing %t: %v", statement, replace, err)
			}
		}
	}
}

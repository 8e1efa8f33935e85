package server_test

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
)

const unityAPI = "/api/2.1/unity-catalog"

// A harbor is a served lake with the schema harbor.logs, and an external location.
type harbor struct {
	*fixture
	// quay is the URL of the location of that name.
	quay string
	// These are tokens. etl writes the table calls and creates tables. analyst reads
	// calls, filtered and north. visitor may select from calls, but through Levee only.
	root, etl, analyst, visitor string
}

func startHarbor(t *testing.T) *harbor {
	t.Helper()
	folder, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	disk := credentials.StorageCredential{Type: credentials.TypeLocal, Options: map[string]string{"root": folder}}
	return newHarbor(start(t, nil), disk, "file://"+filepath.ToSlash(folder)+"/quay")
}

func newHarbor(f *fixture, credential credentials.StorageCredential, quay string) *harbor {
	f.t.Helper()
	_, err := f.admin.CreateCredential(f.t.Context(), "keys", credential, nil)
	must(f.t, err)
	_, err = f.admin.CreateLocation(f.t.Context(), "quay", quay, "keys", nil)
	must(f.t, err)
	f.sql(`CREATE USER etl; CREATE USER analyst; CREATE USER visitor;
		CREATE CATALOG harbor; CREATE SCHEMA harbor.logs; USE harbor.logs;
		CREATE TABLE calls (id BIGINT NOT NULL COMMENT 'the call', pier STRING) PARTITIONED BY (pier) TBLPROPERTIES ('team' = 'ops');
		INSERT INTO calls VALUES (1, 'north'), (2, 'south');
		CREATE VIEW north AS SELECT id FROM calls WHERE pier = 'north';
		CREATE FUNCTION is_odd(n BIGINT) RETURNS BOOLEAN RETURN n % 2 = 1;
		CREATE TABLE filtered AS SELECT id FROM calls;
		ALTER TABLE filtered SET ROW FILTER is_odd ON (id);
		GRANT USE CATALOG, USE SCHEMA ON CATALOG harbor TO ` + "`account users`" + `;
		GRANT SELECT, MODIFY ON CATALOG harbor TO admin;
		GRANT EXTERNAL USE SCHEMA, CREATE TABLE ON SCHEMA harbor.logs TO etl;
		GRANT CREATE EXTERNAL TABLE, EXTERNAL USE LOCATION ON EXTERNAL LOCATION quay TO etl;
		GRANT SELECT, MODIFY ON TABLE calls TO etl;
		GRANT EXTERNAL USE SCHEMA ON SCHEMA harbor.logs TO analyst;
		GRANT SELECT ON TABLE calls TO analyst; GRANT SELECT ON TABLE filtered TO analyst; GRANT SELECT ON VIEW north TO analyst;
		GRANT SELECT ON TABLE calls TO visitor`)
	return &harbor{f, quay, f.token(catalog.Admin), f.token("etl"), f.token("analyst"), f.token("visitor")}
}

// unity calls a route such as "GET /catalogs", with a body unless that is empty.
// In the body, $quay stands for the location.
func (h *harbor) unity(token, route, body string) reply {
	h.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	return h.call(token, method, unityAPI+path, strings.ReplaceAll(body, "$quay", h.quay))
}

func (h *harbor) object(table string) *catalog.Object {
	h.t.Helper()
	o, err := h.admin.Get(h.t.Context(), catalog.Table("harbor.logs."+table))
	must(h.t, err)
	return o
}

// hasIDs reads a table through Levee.
func (h *harbor) hasIDs(table string, want ...int64) {
	h.t.Helper()
	type row struct{ ID int64 }
	var got []int64
	for r, err := range levee.ScanRows[row](h.t.Context(), h.admin, "harbor.logs."+table, nil) {
		must(h.t, err)
		got = append(got, r.ID)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		h.t.Errorf("%s has the ids %d, want %d", table, got, want)
	}
}

// includes checks that a call succeeded, and that its reply has these fields, at any
// depth. A null is a field that it must not have.
func (r reply) includes(fields string) {
	r.t.Helper()
	var got, want any
	r.ok().decode(&got)
	must(r.t, json.Unmarshal([]byte(fields), &want))
	if diff := cmp.Diff(want, onlyFieldsOf(want, got)); diff != "" {
		r.t.Errorf("%s\nin %s", diff, r.body)
	}
}

func onlyFieldsOf(model, value any) any {
	switch value := value.(type) {
	case map[string]any:
		if model, ok := model.(map[string]any); ok && len(model) > 0 {
			kept := map[string]any{}
			for key := range model {
				kept[key] = onlyFieldsOf(model[key], value[key])
			}
			return kept
		}
	case []any:
		if model, ok := model.([]any); ok {
			for i := range min(len(model), len(value)) {
				value[i] = onlyFieldsOf(model[i], value[i])
			}
		}
	}
	return value
}

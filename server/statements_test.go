package server_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/levee/levee/server"
)

const statementsPath = "/api/2.0/sql/statements"

type fields = map[string]any

// A statementReply has rows of strings and nils.
type statementReply struct {
	ID       string `json:"statement_id"`
	Status   struct{ State string }
	Manifest struct {
		Schema struct {
			Columns []struct {
				Name     string
				TypeName string `json:"type_name"`
				TypeText string `json:"type_text"`
			}
		}
		Rows      int `json:"total_row_count"`
		Truncated bool
	}
	Result struct {
		Data [][]any `json:"data_array"`
	}
	Notices []string
}

func (f *fixture) statement(token string, request fields) (answer statementReply) {
	f.t.Helper()
	f.call(token, http.MethodPost, statementsPath, request).ok().decode(&answer)
	return answer
}

func wantSame[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestStatementValuesAreExact(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	token := f.token("admin")
	for _, c := range []struct {
		expression, name, text string
		value                  any
	}{
		{"9007199254740993", "LONG", "bigint", "9007199254740993"},
		{"CAST(-7 AS tinyint)", "BYTE", "tinyint", "-7"},
		{"12345678901234567890.10", "DECIMAL", "decimal(22,2)", "12345678901234567890.10"},
		{"CAST('NaN' AS double)", "DOUBLE", "double", "NaN"},
		{`'<b>"é\n'`, "STRING", "string", "<b>\"é\n"},
		{"''", "STRING", "string", ""},
		{"CAST(NULL AS int)", "INT", "int", nil},
		{"NULL", "NULL", "void", nil},
		{"X'00FF'", "BINARY", "binary", "AP8="},
		{"TIMESTAMP '2024-02-29 12:00:00.25'", "TIMESTAMP", "timestamp", "2024-02-29T12:00:00.25Z"},
		{"array(1, NULL)", "ARRAY", "array<int>", "[1,null]"},
	} {
		answer := f.statement(token, fields{"statement": "SELECT " + c.expression + " AS v"})
		column := answer.Manifest.Schema.Columns[0]
		wantSame(t, []string{column.Name, column.TypeName, column.TypeText}, []string{"v", c.name, c.text})
		wantSame(t, answer.Result.Data, [][]any{{c.value}})
	}
}

func TestStatementParameters(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	token := f.token("admin")
	for _, c := range []struct{ kind, value, text, want string }{
		{"", "x'); DROP TABLE t; --", "string", "x'); DROP TABLE t; --"},
		{"BOOLEAN", "TRUE", "boolean", "true"},
		{"TINYINT", "-128", "tinyint", "-128"},
		{"SMALLINT", "300", "smallint", "300"},
		{"INT", "7", "int", "7"},
		{"BIGINT", "9007199254740993", "bigint", "9007199254740993"},
		{"FLOAT", "0.1", "float", "0.1"},
		{"DOUBLE", "1e300", "double", "1e+300"},
		{"DECIMAL(4,2)", "-12.345", "decimal(4,2)", "-12.35"},
		{"DATE", "2024-02-29", "date", "2024-02-29"},
		{"TIMESTAMP", "2024-02-29T13:00:00+01:00", "timestamp", "2024-02-29T12:00:00Z"},
		{"BINARY", "AP8=", "binary", "AP8="},
	} {
		answer := f.statement(token, fields{"statement": "SELECT :p", "parameters": []fields{{"name": "p", "value": c.value, "type": c.kind}}})
		wantSame(t, []any{answer.Manifest.Schema.Columns[0].TypeText, answer.Result.Data[0][0]}, []any{c.text, c.want})
	}
	answer := f.statement(token, fields{"statement": "SELECT ?, ?", "parameters": []fields{{"value": "a"}, {"type": "INT"}}})
	wantSame(t, answer.Result.Data, [][]any{{"a", nil}})
}

func TestStatementRunsAsTheCaller(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	f.sql(`CREATE USER analyst; CREATE CATALOG port; CREATE SCHEMA port.dock;
		CREATE TABLE port.dock.ships (name string, crew string);
		CREATE FUNCTION port.dock.own(crew string) RETURN crew = current_user();
		ALTER TABLE port.dock.ships SET ROW FILTER port.dock.own ON (crew)`)
	admin, analyst := f.token("admin"), f.token("analyst")
	in := func(statement string) fields {
		return fields{"statement": statement, "catalog": "port", "schema": "dock"}
	}

	f.statement(admin, in("INSERT INTO ships VALUES ('tern', 'analyst'), ('skua', 'etl')"))
	f.call(analyst, http.MethodPost, statementsPath, in("SELECT name FROM ships")).fails(http.StatusForbidden, "PERMISSION_DENIED", "USE CATALOG")

	granted := f.statement(admin, in("GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG port TO analyst"))
	wantSame(t, granted.Status.State, "SUCCEEDED")
	wantSame(t, granted.Result.Data, [][]any{})
	wantSame(t, f.statement(analyst, in("SELECT name FROM ships")).Result.Data, [][]any{{"tern"}})

	f.statement(admin, in("GRANT MODIFY ON TABLE ships TO analyst"))
	f.call(analyst, http.MethodPost, statementsPath, in("DELETE FROM ships WHERE CAST(name AS int) = 1")).fails(http.StatusBadRequest, "STATEMENT_FAILED", "tern")
	wantSame(t, f.statement(analyst, in("DELETE FROM ships")).Result.Data, [][]any{{"1"}})

	// Nothing outlasts a call.
	f.statement(admin, in("CREATE TEMPORARY VIEW recent AS SELECT 1 AS n"))
	f.call(admin, http.MethodPost, statementsPath, in("SELECT * FROM recent")).fails(http.StatusNotFound, "NOT_FOUND", "recent")
}

func TestStatementErrors(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	token := f.token("admin")
	type failure struct {
		Code         string `json:"error_code"`
		Line, Column int
	}
	for statement, want := range map[string]failure{
		"SELECT 1,\n  'é', nope":                    {"INVALID_ARGUMENT", 2, 8},
		"SELECT * FROM\n missing":                   {"NOT_FOUND", 2, 2},
		"SELECT 1; SELECT 2":                        {"INVALID_ARGUMENT", 1, 11},
		"CREATE SCHEMA main.default":                {"ALREADY_EXISTS", 1, 15},
		"SELECT 1 DIV (id - 9000) FROM range(9999)": {"INVALID_ARGUMENT", 1, 10},
	} {
		var got failure
		f.call(token, http.MethodPost, statementsPath, fields{"statement": statement}).decode(&got)
		if got != want {
			t.Errorf("%q: got %+v, want %+v", statement, got, want)
		}
	}
	for body, text := range map[string]string{
		``:                             "statement is required",
		`[]`:                           "JSON object",
		`{"statement": "SELE`:          "not valid JSON",
		`{"statement": 1}`:             "statement cannot be this JSON number",
		`{"statement": "SELECT 1"} {}`: "goes on after",
		`{"statement": "SELECT 1", "row_limit": -1}`:                                          "negative",
		`{"statement": "SELECT 1", "wait_timeout": "0s"}`:                                     "wait_timeout",
		`{"statement": "SELECT 1", "format": "CSV"}`:                                          "JSON_ARRAY",
		`{"statement": "SELECT 1", "disposition": "EXTERNAL_LINKS"}`:                          "INLINE",
		`{"statement": "SELECT 1", "parameters": [{"name": "p", "value": ""}]}`:               ":p is not used",
		`{"statement": "SELECT ?", "parameters": [{"value": "128", "type": "TINYINT"}]}`:      "out of range",
		`{"statement": "SELECT ?", "parameters": [{"value": "[]", "type": "ARRAY<STRING>"}]}`: "send a string",
	} {
		f.call(token, http.MethodPost, statementsPath, body).fails(http.StatusBadRequest, "INVALID_ARGUMENT", text)
	}
}

func TestStatementLimits(t *testing.T) {
	t.Parallel()
	f := start(t, &server.Options{MaxRows: 5, MaxResultBytes: 100, StatementMemory: 16 << 20, StatementScratch: 1 << 20})
	token := f.token("admin")
	const endless = "SELECT id FROM range(1000000000000)"
	for _, c := range []struct {
		request   fields
		rows      int
		truncated bool
	}{
		{fields{"statement": "SELECT id FROM range(5)"}, 5, false},
		{fields{"statement": endless, "row_limit": 1000}, 5, true},
		{fields{"statement": endless, "row_limit": 2}, 2, true},
		{fields{"statement": endless, "row_limit": 0}, 0, true},
		{fields{"statement": endless, "byte_limit": len(`[["0"],["1"]]`)}, 2, true},
		{fields{"statement": endless, "byte_limit": len(`[["0"],["1"]]`) - 1}, 1, true},
		{fields{"statement": "SELECT repeat('x', 40) FROM range(3)", "byte_limit": 1000}, 2, true},
	} {
		got := f.statement(token, c.request)
		if len(got.Result.Data) != c.rows || got.Manifest.Rows != c.rows || got.Manifest.Truncated != c.truncated {
			t.Errorf("%v: got %+v", c.request, got)
		}
	}
	for _, large := range []string{"SELECT id FROM range(6)", "SELECT repeat('x', 200)"} {
		f.call(token, http.MethodPost, statementsPath, fields{"statement": large}).fails(http.StatusBadRequest, "RESULT_TOO_LARGE", "row_limit")
	}
	f.call(token, http.MethodPost, statementsPath, fields{"statement": "SELECT count(DISTINCT id) FROM range(50000000)"}).
		fails(http.StatusBadRequest, "RESOURCE_EXHAUSTED", "limit is 16 MiB")

	const slow = "SELECT max(id) FROM range(1000000000000)"
	f.call(token, http.MethodPost, statementsPath, fields{"statement": slow, "wait_timeout": "50ms"}).
		fails(http.StatusGatewayTimeout, "DEADLINE_EXCEEDED", "time limit")
	hasty := serve(t, f.lake, &server.Options{StatementTimeout: 50 * time.Millisecond})
	hasty.call(token, http.MethodPost, statementsPath, fields{"statement": slow, "wait_timeout": "1h"}).
		fails(http.StatusGatewayTimeout, "DEADLINE_EXCEEDED", "time limit")
}

func TestStatementNotices(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	folder := t.TempDir()
	writeFile(t, folder, "tides.csv", "height\n1\nhigh\n")
	f.sql(`CREATE STORAGE CREDENTIAL disk TYPE LOCAL;
		CREATE EXTERNAL LOCATION inbox URL '` + folder + `' WITH (STORAGE CREDENTIAL disk);
		CREATE TABLE tides (height int)`)
	load := fields{"statement": `COPY INTO tides FROM '` + folder + `' FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true', 'mode' = 'DROPMALFORMED') COPY_OPTIONS (onChanged = 'skip')`}
	token := f.token("admin")
	f.statement(token, load)
	writeFile(t, folder, "tides.csv", "height\n2\n")
	if notices := f.statement(token, load).Notices; !strings.Contains(strings.Join(notices, "\n"), "tides.csv") {
		t.Errorf("no notice of the changed file in %q", notices)
	}
}

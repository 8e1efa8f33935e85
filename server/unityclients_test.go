package server_test

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	awscredentials "github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/google/go-cmp/cmp"

	"github.com/levee/levee"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/test/testenv"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/s3store"
)

// startHarborOnS3 has its managed tables and its external location in a new bucket.
func startHarborOnS3(t *testing.T) (h *harbor, endpoint string) {
	t.Helper()
	endpoint = testenv.Require(t, "LEVEE_S3_ENDPOINT")
	keys := awscredentials.NewStaticCredentialsProvider(testenv.Require(t, "LEVEE_S3_ACCESS_KEY"), testenv.Require(t, "LEVEE_S3_SECRET_KEY"), "")
	client := s3.New(s3.Options{BaseEndpoint: &endpoint, UsePathStyle: true, Region: "us-east-1", Credentials: keys})
	bucket := strings.ToLower(rand.Text())
	_, err := client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &bucket})
	must(t, err)
	role := credentials.StorageCredential{Type: credentials.TypeAWS, Options: map[string]string{"role_arn": "arn:aws:iam::123456789012:role/lake"}}
	provider := s3store.NewProvider(&s3store.Options{Endpoint: endpoint, Region: "us-east-1", Credentials: keys})
	lake := openLake(t, "", &levee.Options{StorageRoot: "s3://" + bucket + "/root", RootCredential: &role, Providers: []storage.Provider{provider}})
	return newHarbor(serve(t, lake, nil), role, "s3://"+bucket+"/quay"), endpoint
}

// runClient runs a script of the folder interop, with JSON in and out.
func runClient(t *testing.T, script string, settings, into any) {
	t.Helper()
	encoded, err := json.Marshal(settings)
	must(t, err)
	program := fmt.Sprintf("import sys; sys.dont_write_bytecode = True; sys.path.insert(0, '../interop'); import %s; %[1]s.main()", script)
	out := testenv.Python(t, program, string(encoded))
	if err := json.Unmarshal([]byte(out), into); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

func TestPolarsCatalog(t *testing.T) {
	testenv.Require(t, "LEVEE_PYTHON")
	h, endpoint := startHarborOnS3(t)
	type listing struct {
		Catalogs, Schemas, Tables []string
		Columns                   string
		Before, After             []int
	}
	var seen struct {
		listing
		Refusals map[string]string
	}
	runClient(t, "unity_polars", map[string]string{
		"url": h.url, "endpoint": endpoint, "location": h.quay, "etl": h.etl, "analyst": h.analyst, "visitor": h.visitor,
	}, &seen)

	want := listing{
		Catalogs: []string{"harbor"}, Schemas: []string{"logs"}, Tables: []string{"calls", "filtered", "north"},
		Columns: "{'id': Int64, 'pier': String}", Before: []int{1, 2}, After: []int{1, 2, 3},
	}
	if diff := cmp.Diff(want, seen.listing); diff != "" {
		t.Error(diff)
	}
	// Refused a credential, Polars goes on with its own, which the storage refuses.
	for action, text := range map[string]string{
		"append without MODIFY":            "403 Forbidden",
		"read without EXTERNAL USE SCHEMA": "403 Forbidden",
		"read under a row filter":          "403 Forbidden",
		"read without SELECT":              "PERMISSION_DENIED",
	} {
		if !strings.Contains(seen.Refusals[action], text) {
			t.Errorf("%s: got %q, want %q", action, seen.Refusals[action], text)
		}
	}
	h.hasIDs("calls", 1, 2, 3)
	h.hasIDs("fees", 7)
	h.hasIDs("dues", 7)
}

func TestThePolarsSampleOfTheDocs(t *testing.T) {
	testenv.Require(t, "LEVEE_PYTHON")
	h, endpoint := startHarborOnS3(t)
	h.sql(`CREATE TABLE harbor.logs.archive LIKE harbor.logs.calls; GRANT SELECT, MODIFY ON TABLE harbor.logs.archive TO etl`)
	here := strings.NewReplacer("http://127.0.0.1:8080", h.url, "http://127.0.0.1:9000", endpoint, `"shop", "silver"`, `"harbor", "logs"`, `"orders"`, `"calls"`)
	// With keys of its own, Polars asks no metadata service if it is refused.
	t.Setenv("AWS_ACCESS_KEY_ID", "nobody")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "nothing")
	for _, sample := range testenv.Samples(t, "../docs/spark.md") {
		if sample.Language == "python" {
			testenv.Python(t, "import sys; token = sys.argv[1]\n"+here.Replace(sample.Text), h.etl)
		}
	}
	h.hasIDs("archive", 1, 2)
}

// TestSparkConnector needs the jars of Unity Catalog's connector 0.3.1 in the folder
// LEVEE_UNITY_JARS. It skips without them even under CI, which cannot fetch them, and
// TestSparkRequests stands in. With hadoop-aws and its SDK there too, it runs on S3.
func TestSparkConnector(t *testing.T) {
	jars := os.Getenv("LEVEE_UNITY_JARS")
	if jars == "" {
		t.Skip("LEVEE_UNITY_JARS is not set")
	}
	settings := map[string]string{
		"spark.driver.extraClassPath": filepath.Join(testenv.Require(t, "LEVEE_SPARK_JARS"), "*") + string(os.PathListSeparator) + filepath.Join(jars, "*"),
		"spark.local.dir":             t.TempDir(),
		"spark.sql.warehouse.dir":     t.TempDir(),
		"spark.sql.catalog.harbor":    "io.unitycatalog.spark.UCSingleCatalog",
	}
	var h *harbor
	if found, _ := filepath.Glob(filepath.Join(jars, "hadoop-aws-*.jar")); len(found) == 0 {
		h = startHarbor(t)
	} else {
		h, settings["spark.hadoop.fs.s3a.endpoint"] = startHarborOnS3(t)
		settings["spark.hadoop.fs.s3.impl"] = "org.apache.hadoop.fs.s3a.S3AFileSystem"
		settings["spark.hadoop.fs.s3a.endpoint.region"] = "us-east-1"
		// Vended keys alone: by default it goes on to the machine's metadata service.
		settings["spark.hadoop.fs.s3a.aws.credentials.provider"] = "org.apache.hadoop.fs.s3a.TemporaryAWSCredentialsProvider"
	}
	settings["spark.sql.catalog.harbor.uri"] = h.url
	h.sql(`CREATE TABLE harbor.logs.berths (id BIGINT, fee DECIMAL(9,2), crew ARRAY<STRUCT<` + "`full name`" + `: STRING>>, at TIMESTAMP_NTZ)
		LOCATION '` + h.quay + `/all berths'; GRANT SELECT, MODIFY ON TABLE harbor.logs.berths TO etl;
		CREATE TABLE harbor.logs.notes (id BIGINT, note STRING) USING CSV OPTIONS ('header' = 'true') LOCATION '` + h.quay + `/notes';
		INSERT INTO harbor.logs.notes VALUES (1, 'say "hi",\nthen go'); GRANT SELECT ON TABLE harbor.logs.notes TO etl;
		GRANT CREATE SCHEMA ON CATALOG harbor TO etl`)

	type step struct {
		Token string `json:"token"`
		SQL   string `json:"sql"`
		want  string
	}
	steps := []step{
		{h.analyst, "SHOW SCHEMAS IN harbor", "logs"},
		{h.analyst, "SHOW TABLES IN harbor.logs", "logs calls False; logs filtered False; logs north False"},
		{h.analyst, "SELECT * FROM harbor.logs.calls ORDER BY id", "1 north; 2 south"},
		{h.etl, "INSERT INTO harbor.logs.berths SELECT id + 10, 1.5, array(named_struct('full name', pier)), NULL FROM harbor.logs.calls", ""},
		{h.etl, "INSERT INTO harbor.logs.calls VALUES (3, 'east')", ""},
		{h.etl, "CREATE TABLE harbor.logs.tugs (id BIGINT, pier STRING) USING delta PARTITIONED BY (pier) LOCATION '" + h.quay +
			"/tugs' COMMENT 'small' TBLPROPERTIES ('team' = 'ops', 'delta.appendOnly' = 'true')", ""},
		{h.etl, "INSERT INTO harbor.logs.tugs VALUES (5, 'west')", ""},
		{h.etl, "CREATE TABLE harbor.logs.flat (id BIGINT) USING parquet LOCATION '" + h.quay + "/flat'", ""},
		{h.etl, "INSERT INTO harbor.logs.flat VALUES (6)", ""},
		{h.etl, "SELECT id, note FROM harbor.logs.notes", "1 say \"hi\",\nthen go"},
		{h.etl, "CREATE TABLE harbor.logs.copied USING delta LOCATION '" + h.quay + "/copied' AS SELECT 8L AS id", ""},
		{h.etl, "CREATE TABLE harbor.logs.sorted (id BIGINT) USING delta CLUSTER BY (id) LOCATION '" + h.quay + "/sorted'", ""},
		{h.etl, "UPDATE harbor.logs.berths SET fee = 2 WHERE id = 11", "1"},
		{h.etl, "DROP TABLE harbor.logs.sorted", ""},
		{h.etl, "CREATE SCHEMA harbor.scratch COMMENT 'for now'", ""},
		{h.etl, "DROP SCHEMA harbor.scratch", ""},
		{h.analyst, "SELECT * FROM harbor.logs.berths", "error: lacks SELECT"},
		{h.analyst, "SELECT * FROM harbor.logs.filtered", "error: row filter"},
		{h.visitor, "SELECT * FROM harbor.logs.calls", "error: lacks EXTERNAL USE SCHEMA"},
		{h.etl, "CREATE TABLE harbor.logs.m (id INT) USING delta TBLPROPERTIES ('delta.feature.catalogManaged' = 'supported')", "error: catalog-managed commits"},
	}
	if strings.HasPrefix(h.quay, "s3:") { // nothing stops a write to local files
		steps = append(steps, step{h.analyst, "INSERT INTO harbor.logs.calls VALUES (4, 'west')", "error: 403"})
	}
	var answers []string
	runClient(t, "unity_spark", map[string]any{"settings": settings, "token_setting": "spark.sql.catalog.harbor.token", "steps": steps}, &answers)
	for i, step := range steps {
		text, refused := strings.CutPrefix(step.want, "error: ")
		if got, failed := strings.CutPrefix(answers[i], "error: "); failed != refused || !strings.Contains(got, text) || !failed && got != text {
			t.Errorf("%s: got %.1500q, want %q", step.SQL, answers[i], step.want)
		}
	}
	h.hasIDs("berths", 11, 12)
	h.hasIDs("calls", 1, 2, 3)
	h.hasIDs("tugs", 5)
	h.hasIDs("flat", 6)
	h.hasIDs("copied", 8)
}

// TestSparkRequests replays what the connector 0.3.1 sends in TestSparkConnector. Package
// delta takes Spark's part at the storage, with nothing but what the server gave.
func TestSparkRequests(t *testing.T) {
	h, endpoint := startHarborOnS3(t)
	ctx := t.Context()
	open := func(lease reply, url string) *credentials.Scope {
		var vended struct {
			Keys struct {
				ID     string `json:"access_key_id"`
				Secret string `json:"secret_access_key"`
				Token  string `json:"session_token"`
			} `json:"aws_temp_credentials"`
		}
		lease.ok().decode(&vended)
		keys := awscredentials.NewStaticCredentialsProvider(vended.Keys.ID, vended.Keys.Secret, vended.Keys.Token)
		loc, err := storage.Parse(url)
		must(t, err)
		return credentials.Allow(s3store.New(s3.New(s3.Options{BaseEndpoint: &endpoint, UsePathStyle: true, Region: "us-east-1", Credentials: keys})), loc)
	}
	const flags = "?read_streaming_table_as_managed=true&read_materialized_view_as_managed=true"
	load := func(token, table string) (lease reply, url string) {
		var info struct {
			ID       string `json:"table_id"`
			Location string `json:"storage_location"`
		}
		h.unity(token, "GET /tables/harbor.logs."+table+flags, "").ok().decode(&info)
		for _, operation := range []string{"READ_WRITE", "READ"} {
			if lease = h.unity(token, "POST /temporary-table-credentials", fmt.Sprintf(`{"table_id":%q,"operation":%q}`, info.ID, operation)); lease.status == 200 {
				break
			}
		}
		return lease, info.Location
	}
	type row struct {
		ID   int64  `delta:"id"`
		Pier string `delta:"pier"`
	}
	insert := func(scope *credentials.Scope, id int64) error {
		table, err := delta.Open(ctx, scope, nil)
		must(t, err)
		_, err = delta.AppendRows(ctx, table, delta.RowsOf([]row{{id, "east"}}), nil)
		return err
	}

	h.unity(h.analyst, "GET /schemas?catalog_name=harbor&max_results=0", "").includes(`{"schemas":[{"name":"logs","properties":{}}]}`)
	h.unity(h.analyst, "GET /tables?catalog_name=harbor&schema_name=logs&max_results=0", "").includes(`{"tables":[{"name":"calls"},{"name":"filtered"},{"name":"north"}]}`)
	if err := insert(open(load(h.analyst, "calls")), 3); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("a reader's insert gave %v", err)
	}

	// CREATE TABLE writes the log first, and then registers no columns.
	h.unity(h.etl, "GET /tables/harbor.logs.tugs"+flags, "").fails(404, "TABLE_NOT_FOUND", "")
	columns, err := delta.SchemaOf[row]()
	must(t, err)
	_, err = delta.Create(ctx, open(h.vendPath(h.etl, "$quay/tugs", "PATH_CREATE_TABLE"), h.quay+"/tugs"), columns, nil)
	must(t, err)
	h.unity(h.etl, "POST /tables", `{"name":"tugs","catalog_name":"harbor","schema_name":"logs","table_type":"EXTERNAL","data_source_format":"DELTA",
		"columns":[],"storage_location":"$quay/tugs","comment":"small","properties":{}}`).includes(`{"comment":"small","columns":[{"name":"id"},{"name":"pier"}]}`)
	lease, url := load(h.etl, "tugs")
	must(t, insert(open(lease, url), 5))
	h.hasIDs("tugs", 5)
	if _, err := delta.Open(ctx, open(lease, h.object("calls").Location.String()), nil); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("one table's credential on another gave %v", err)
	}

	// For another format it sends its secrets along, which must not be kept.
	h.unity(h.etl, "POST /tables", `{"name":"flat","catalog_name":"harbor","schema_name":"logs","table_type":"EXTERNAL","data_source_format":"PARQUET",
		"columns":[{"name":"id","type_text":"bigint","type_json":"\"long\"","type_name":"LONG","position":0,"nullable":true}],
		"storage_location":"$quay/flat","properties":{"fs.s3a.secret.key":"secret","option.fs.s3a.secret.key":"secret"}}`).ok()
	if options := h.object("flat").Table.Options; len(options) > 0 {
		t.Errorf("the table has the options %q", options)
	}

	h.sql(`GRANT CREATE SCHEMA ON CATALOG harbor TO etl`)
	h.unity(h.etl, "GET /schemas/harbor.scratch", "").fails(404, "SCHEMA_NOT_FOUND", "")
	h.unity(h.etl, "POST /schemas", `{"name":"scratch","catalog_name":"harbor","properties":{"comment":"for now","owner":"root"}}`).
		includes(`{"comment":"for now","owner":"etl"}`)
	h.unity(h.etl, "DELETE /schemas/harbor.scratch?force=false", "").ok()
	h.unity(h.etl, "POST /staging-tables", `{"name":"m","catalog_name":"harbor","schema_name":"logs"}`).fails(400, "UNIMPLEMENTED", "LOCATION")
}

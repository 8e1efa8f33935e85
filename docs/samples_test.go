//go:build cgo

package docs

import (
	"context"
	"database/sql"
	"errors"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"go.opentelemetry.io/otel"

	"github.com/levee/levee"
	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/external"
	"github.com/levee/levee/query"
	_ "github.com/levee/levee/query/sqldriver"
	"github.com/levee/levee/storage/azstore"
	"github.com/levee/levee/storage/s3store"
	"github.com/levee/levee/telemetry"
)

func TestReadme(t *testing.T) {
	ctx := t.Context()
	inNewFolder(t, "orders.csv")
	must(t, func() error {
		src, err := external.Open(credentials.Local("orders.csv"), "csv", map[string]string{"header": "true", "inferSchema": "true"})
		if err != nil {
			return err
		}
		res, err := copyinto.Load(ctx, credentials.Local("lake/orders"), src, nil)
		must(t, err)
		want(t, "2", res.Rows)
		return nil
	}())
}

func TestTelemetry(t *testing.T) {
	ctx := t.Context()
	t.Chdir(t.TempDir())
	observer, err := telemetry.New(otel.GetTracerProvider(), otel.GetMeterProvider())
	must(t, err)
	lake, err := levee.Open(ctx, "lake", &levee.Options{Observer: observer})
	must(t, err)
	must(t, lake.Close())
}

func TestWatching(t *testing.T) {
	src := ordersSource(t)
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithTimeout(t.Context(), time.Minute)
		defer stop()
		opts := &copyinto.WatchOptions{OnLoad: func(res *copyinto.Result) error {
			log.Printf("version %d: %d rows in, %d out", res.Version, res.Rows, res.RowsRemoved)
			want(t, "2", res.Rows)
			return nil
		}}
		opts.OnChanged = copyinto.ReplaceChanged
		err := copyinto.Watch(ctx, credentials.Local("lake/orders"), src, opts)
		must(t, err)
		_, err = delta.Open(t.Context(), credentials.Local("lake/orders"), nil)
		must(t, err)
	})
}

func TestLibrary(t *testing.T) {
	ctx := t.Context()
	inNewFolder(t, "landing/orders/a.csv")
	setUp(t, "CREATE USER etl; ALTER GROUP admins ADD USER etl; CREATE SCHEMA bronze; GRANT ALL PRIVILEGES ON CATALOG main TO etl")
	type Order struct{ ID int64 }

	lake, err := levee.Open(ctx, "metastore", nil) // a folder, or a postgres:// URL
	must(t, err)
	defer lake.Close() //nolint:errcheck // as the page has it
	etl := lake.As("etl")

	_, err = etl.CopyInto(ctx, "main.bronze.orders", levee.Source{
		Path:    "landing/orders",
		Options: map[string]string{"header": "true", "inferSchema": "true"},
	}, nil)
	must(t, err)

	var found []Order
	opts := &levee.ScanOptions{Where: "total > ?", Args: []any{100}}
	for order, err := range levee.ScanRows[Order](ctx, etl, "main.bronze.orders", opts) {
		must(t, err)
		found = append(found, order)
	}
	want(t, "[{1}]", found)
}

func TestCopyInto(t *testing.T) {
	src := ordersSource(t)
	opts := &copyinto.Options{
		Select: "*, price * ? AS gross, _metadata.file_name AS source",
		Args:   []any{1.2},
	}
	res, err := copyinto.Load(t.Context(), credentials.Local("lake/orders"), src, &copyinto.LoadOptions{Options: *opts})
	must(t, err)
	want(t, "2 [price]", res.Rows, res.Inputs["gross"])
}

func TestStreaming(t *testing.T) {
	ctx := t.Context()
	t.Chdir(t.TempDir())
	etl := setUp(t, "CREATE TABLE clicks (id int)").As("admin")
	type Click struct{ ID int64 }
	type Message struct {
		Partition string
		Offset    int64
		Click     Click
	}
	var heard []any
	acknowledge := func(durable map[string]int64) { heard = append(heard, durable) }
	setAside := func(row any, _ error) error { heard = append(heard, row); return nil }
	consume := func(map[string]int64) func(func(Message) bool) {
		return func(yield func(Message) bool) { yield(Message{"p", 7, Click{1 << 40}}) }
	}

	table, err := etl.Table(ctx, "main.default.clicks") // or delta.Open, by path
	must(t, err)
	stream, err := table.OpenStream(ctx, "clicks", &delta.StreamOptions{
		OnCommit: func(_ delta.WriteResult, durable map[string]int64) { acknowledge(durable) },
		OnBadRow: func(bad delta.BadRow) error { return setAside(bad.Struct, bad.Err) },
	})
	must(t, err)
	for message := range consume(stream.Positions()) {
		at := delta.SourcePosition{Partition: message.Partition, Offset: message.Offset}
		if delta.StreamRows(ctx, stream, []Click{message.Click}, at) != nil {
			break // Close repeats the error
		}
	}
	err = stream.Close(ctx)
	must(t, err)
	want(t, "[{1099511627776} map[p:7]]", heard)
}

func TestQuarantine(t *testing.T) {
	ctx, src := t.Context(), ordersSource(t)
	res, err := copyinto.Load(ctx, credentials.Local("lake/orders"), src, &copyinto.LoadOptions{
		Options: copyinto.Options{Quarantine: credentials.Local("lake/rejected"), Widen: true},
	})
	must(t, err)
	want(t, "2 0", res.Rows, res.RowsQuarantined)
}

func TestErasure(t *testing.T) {
	ctx, email := t.Context(), "ann@example.com"
	t.Chdir(t.TempDir())
	session := setUp(t, "CREATE TABLE customers AS SELECT 'ann@example.com' AS email").As("admin")

	receipt, err := session.Erase(ctx, "main.default.customers", "email = ?", email)
	must(t, err)
	want(t, "1", receipt.Rows)
}

func TestLineage(t *testing.T) {
	ctx := t.Context()
	t.Chdir(t.TempDir())
	etl := setUp(t, `CREATE CATALOG shop; CREATE SCHEMA shop.silver; CREATE SCHEMA shop.gold; CREATE TABLE shop.gold.totals (total bigint);
		CREATE TABLE shop.silver.customers (id int); CREATE TABLE shop.silver.orders (price int, quantity int)`).As("admin")
	rows, err := delta.EncodeRows(delta.RowsOf([]struct{ Total int64 }{{5}}), nil)
	must(t, err)
	defer rows.Release()

	job, err := etl.Job(ctx, "nightly", levee.Flow{
		Target:  "shop.gold.totals",
		Sources: []string{"shop.silver.customers"}, // only joined
		Columns: map[string][]levee.SourceColumn{
			"total": {{Table: "shop.silver.orders", Column: "price"}, {Table: "shop.silver.orders", Column: "quantity"}},
		},
	})
	must(t, err)
	_, err = job.Overwrite(ctx, "shop.gold.totals", rows, nil) // records the flow
	must(t, err)

	lineage, err := etl.Lineage(ctx, "shop.gold.totals", "total")
	must(t, err)
	want(t, "2", len(lineage.Upstreams))
}

func TestMaintenance(t *testing.T) {
	ctx, table, since := t.Context(), ordersTable(t), "2024-01-02"
	must(t, os.CopyFS("lake/events", os.DirFS("lake/orders/day=2024-01-01")))

	optimized, err := table.Optimize(ctx, &delta.OptimizeOptions{Where: "day >= ?", Args: []any{since}, ZOrderBy: []string{"user", "item"}})
	must(t, err)
	unused, err := table.Vacuum(ctx, &delta.VacuumOptions{DryRun: true})
	must(t, err)
	restored, err := table.Restore(ctx, 1) // or RestoreAsOf
	must(t, err)
	converted, err := delta.Convert(ctx, credentials.Local("lake/events"), nil)
	must(t, err)
	want(t, "1 [] 1 1", optimized.Partitions, unused.Files, restored.FilesRestored, converted.Rows)
}

func TestMerge(t *testing.T) {
	ctx, table, since := t.Context(), ordersTable(t), "2024-01-01"
	type change struct {
		ID, User, Total       int64
		Op, Day, Status, Item string
		Price                 float64
	}
	source, err := delta.EncodeRows(delta.RowsOf([]change{{ID: 1, Op: "D"}, {ID: 2, Total: 5}, {ID: 3, Day: since}}), nil)
	must(t, err)
	defer source.Release()

	result, err := table.Merge(ctx, source, "target.id = source.id AND target.day >= ?", []delta.MergeClause{
		delta.WhenMatched().And("source.op = 'D'").Delete(),
		delta.WhenMatched().Update(delta.Set("total", "target.total + source.total")),
		delta.WhenNotMatched().And("op != 'D'").InsertAll(),
	}, &delta.MergeOptions{Args: []any{since}})
	must(t, err)
	want(t, "1 1 1", result.RowsDeleted, result.RowsUpdated, result.RowsInserted)
}

func TestFollowing(t *testing.T) {
	ctx, orders := t.Context(), ordersTable(t)
	columns, err := delta.ParseSchema("id bigint")
	must(t, err)
	large, err := delta.Create(ctx, credentials.Local("lake/large"), columns, nil)
	must(t, err)
	opts := &delta.FollowOptions{Columns: []string{"id"}, Where: "total > 100", StopWhenCaughtUp: true}
	must(t, func() error {
		for step, err := range orders.Follow(ctx, "large-orders", large, opts) {
			if err != nil {
				return err
			}
			if _, err := step.Output.Append(ctx, step.Rows, nil); err != nil {
				return err
			}
		}
		return nil
	}())
	for commit, err := range large.History(ctx) {
		must(t, err)
		want(t, "1", commit.Metrics["numOutputRows"])
		break
	}
}

func TestReading(t *testing.T) {
	ctx, table := t.Context(), ordersTable(t)
	var totals []arrow.Array
	use := func(batch arrow.RecordBatch) { totals = append(totals, batch.Column(1)) }

	snapshot, err := table.Snapshot(ctx)
	must(t, err)
	scan, err := snapshot.Scan(ctx, &delta.ScanOptions{
		Columns: []string{"id", "total"},
		Where:   "day >= ? AND status IN ('paid', 'sent')",
		Args:    []any{"2024-01-01"},
	})
	must(t, err)
	defer scan.Release()
	for scan.Next() {
		use(scan.RecordBatch())
	}
	err = scan.Err()
	must(t, err)
	want(t, "[[150]]", totals)
}

func TestSQL(t *testing.T) {
	ctx, since := t.Context(), "2024-01-02"
	t.Chdir(t.TempDir())
	lake := setUp(t, `CREATE CATALOG shop; CREATE SCHEMA shop.sales; CREATE TABLE shop.sales.orders (day date, item string, price int);
		INSERT INTO shop.sales.orders VALUES ('2024-01-01', 'rope', 5), ('2024-01-02', 'pump', 9);
		CREATE USER analyst; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG shop TO analyst`)
	var sums []string
	use := func(batch arrow.RecordBatch) { sums = append(sums, batch.Column(1).String()) }
	err := func() error {
		conn := query.New(lake.As("analyst"), &query.Options{Catalog: "shop", Schema: "sales"})

		result, err := conn.Exec(ctx, "SELECT item, sum(price) FROM orders WHERE day >= ? GROUP BY item", since)
		if err != nil {
			return err
		}
		defer result.Close()
		for result.Rows.Next() {
			use(result.Rows.RecordBatch())
		}
		return result.Rows.Err()
	}()
	must(t, err)
	want(t, "[[9]]", sums)
}

func TestApplyingChanges(t *testing.T) {
	ctx := t.Context()
	columns, err := delta.ParseSchema("id bigint, name string")
	must(t, err)
	users, err := delta.Create(ctx, credentials.Local(t.TempDir()), columns, nil)
	must(t, err)
	type Change struct {
		ID, Seq  int64
		Name, Op string
	}
	changes := []Change{{1, 2, "Anne", "U"}, {1, 1, "Ann", "I"}, {2, 3, "", "D"}}
	result, err := delta.ApplyRows(ctx, users, delta.RowsOf(changes), delta.ApplyOptions{
		Keys:       []string{"id"},
		SequenceBy: []string{"seq"},
		DeleteWhen: "op = 'D'",
	})
	must(t, err)
	want(t, "3 1", result.SourceRows, result.RowsInserted)
}

func TestStructs(t *testing.T) {
	ctx := t.Context()
	type Order struct {
		ID     int64         `delta:"order_id"`
		Price  delta.Decimal `delta:"price,decimal(9,2)"`
		Coupon *string       // nil is NULL
	}
	orders := []Order{{ID: 1}}

	columns, err := delta.SchemaOf[Order]() // for delta.Create
	must(t, err)
	table, err := delta.Create(ctx, credentials.Local(t.TempDir()), columns, nil)
	must(t, err)
	result, err := delta.AppendRows(ctx, table, delta.RowsOf(orders), nil)
	must(t, err)
	snapshot, err := table.SnapshotAt(ctx, result.Version)
	must(t, err)
	for order, err := range delta.ScanRows[Order](ctx, snapshot, nil) {
		must(t, err)
		orders = append(orders, order)
	}
	want(t, "[{1 0 <nil>} {1 0.00 <nil>}]", orders)
}

func TestS3(t *testing.T) {
	ctx := t.Context()
	emptyBucket := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !r.URL.Query().Has("list-type") {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write([]byte("<ListBucketResult><Name>lake</Name><KeyCount>0</KeyCount><IsTruncated>false</IsTruncated></ListBucketResult>"))
	}))
	defer emptyBucket.Close()
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": emptyBucket.URL, "AWS_ENDPOINT_URL_S3": emptyBucket.URL, "AWS_ACCESS_KEY_ID": "nobody", "AWS_SECRET_ACCESS_KEY": "nothing",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_PROFILE": "", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}

	scope, err := credentials.Ambient("loader", "s3://lake/events", s3store.NewProvider(nil))
	must(t, err)
	table, err := delta.Open(ctx, scope, nil)
	if table != nil || !errors.Is(err, delta.ErrNoTable) {
		t.Errorf("an empty bucket gave %v", err)
	}
}

func TestAzure(t *testing.T) {
	t.Setenv("AZURE_STORAGE_CONNECTION_STRING", "AccountName=acme;AccountKey=bm90aGluZw==;BlobEndpoint=http://127.0.0.1:1/acme")
	scope, err := credentials.Ambient("loader", "az://lake/sales/orders", azstore.NewProvider(nil))
	must(t, err)
	want(t, "abfss://lake@acme.dfs.core.windows.net/sales/orders", scope.Location())
}

func TestDatabaseSQL(t *testing.T) {
	ctx := t.Context()
	t.Chdir(t.TempDir())
	lake := setUp(t, `CREATE TABLE orders (id bigint, total decimal(9,2)); INSERT INTO orders VALUES (1, 2.5);
		CREATE USER analyst; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG main TO analyst`)
	session, orders := lake.As("admin"), []struct{ ID, Total int64 }{{1, 1}, {2, 10}}
	conn := query.New(session, nil)
	{
		db, err := sql.Open("levee", "metastore?as=analyst&catalog=main&schema=default")
		must(t, err)
		rows, err := db.QueryContext(ctx, "SELECT id, total FROM orders")
		must(t, err)
		source, err := delta.SQLRows(rows, nil)
		must(t, err)
		defer source.Release() // closes rows
		_, err = session.Append(ctx, "main.default.orders", source, nil)
		must(t, errors.Join(err, db.Close()))
	}
	{
		err := query.RegisterRows(ctx, conn, "fresh", delta.RowsOf(orders))
		must(t, err)
		result, err := conn.Exec(ctx, "MERGE INTO orders USING fresh ON orders.id = fresh.id WHEN NOT MATCHED THEN INSERT *")
		must(t, err)
		result.Close()
	}
	db := sql.OpenDB(query.NewConnector(lake.As("analyst"), nil))
	defer db.Close() //nolint:errcheck // as the page has it

	var total delta.Decimal
	err := db.QueryRowContext(ctx, "SELECT sum(total) FROM orders WHERE id >= ?", 1).Scan(&total)
	must(t, err)
	want(t, "15.00", total)
}

func TestClone(t *testing.T) {
	ctx := t.Context()
	t.Chdir(t.TempDir())
	session := setUp(t, "CREATE TABLE orders AS SELECT 1 AS id").As("admin")

	done, err := session.CloneTable(ctx, "main.default.archive", "main.default.orders", levee.CloneSpec{Replace: true})
	must(t, err)
	want(t, "1", done.FilesCopied)
}

func TestBackup(t *testing.T) {
	ctx := t.Context()
	t.Chdir(t.TempDir())
	admin := setUp(t, "CREATE TABLE orders AS SELECT 1 AS id").As("admin")

	saved, err := admin.Backup(ctx, "monday")
	must(t, err)
	_, err = levee.Restore(ctx, "monday", "restored", nil)
	must(t, err)
	want(t, "1", saved.Tables)
}

func TestTesting(t *testing.T) {
	ctx := t.Context()
	lake, err := levee.OpenMemory(ctx, nil)
	must(t, err)
	defer lake.Close() //nolint:errcheck // as the page has it
	admin := lake.As("admin")

	landing, err := admin.Path("memory://landing", nil)
	must(t, err)
	err = landing.Put(ctx, "a.csv", []byte("id,total\n1,150\n2,20\n"))
	must(t, err)

	db := sql.OpenDB(query.NewConnector(admin, nil))
	defer db.Close() //nolint:errcheck // as the page has it
	_, err = db.ExecContext(ctx, "CREATE TABLE orders (id bigint, total bigint)")
	must(t, err)
	_, err = db.ExecContext(ctx, "COPY INTO orders FROM 'memory://landing' FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true')")
	must(t, err)
	var total int64
	must(t, db.QueryRowContext(ctx, "SELECT sum(total) FROM orders").Scan(&total))
	want(t, "170", total)
}

package server_test

import (
	"database/sql"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/levee/levee/catalog"
)

// markup would show, or run, if a page took it for more than text.
const markup = `<img src=x onerror="document.title='run'"><b>bold</b>`

// startShop serves a bronze, silver and gold lake. The analyst may read gold under a tag
// policy, and silver.customers under a mask and a filter.
func startShop(t *testing.T) *fixture {
	t.Helper()
	f, folder := start(t, nil), t.TempDir()
	writeFile(t, folder, "orders.csv", `id,customer,placed,amount
1,1,2024-03-01 09:15:00,120.00
2,2,2024-03-01 11:40:00,35.50
9007199254740993,3,2024-03-02 16:05:00,
`)
	f.sql(strings.ReplaceAll(`
		CREATE STORAGE CREDENTIAL disk TYPE LOCAL OPTIONS ('root' = 'FOLDER') COMMENT 'The shared volume';
		CREATE EXTERNAL LOCATION landing URL 'FOLDER' WITH (STORAGE CREDENTIAL disk) COMMENT 'Daily exports';
		CREATE CATALOG payroll;
		CREATE CATALOG shop COMMENT 'Orders and customers';
		USE CATALOG shop;
		CREATE SCHEMA bronze COMMENT 'Files as they came'; CREATE SCHEMA silver COMMENT 'Typed and clean'; CREATE SCHEMA gold COMMENT 'For analysts';
		CREATE TABLE bronze.raw_orders (id string, customer string, placed string, amount string);
		COPY INTO bronze.raw_orders FROM 'FOLDER' FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true');
		CREATE TABLE silver.orders (id bigint NOT NULL COMMENT 'The order number', customer int, placed timestamp, amount decimal(9,2))
			COMMENT 'One row for each order' TBLPROPERTIES ('team' = 'sales');
		INSERT INTO silver.orders SELECT id::bigint, customer::int, placed::timestamp, amount::decimal(9,2) FROM bronze.raw_orders;
		CREATE TABLE silver.customers (id int, email string, country string, note string) PARTITIONED BY (country);
		INSERT INTO silver.customers VALUES (1, 'one@example.com', 'NL', :markup), (2, 'two@example.org', 'US', NULL), (3, 'three@example.com', 'NL', NULL);
		CREATE TABLE gold.revenue COMMENT 'Sales by day and country' AS SELECT o.placed::date AS day, c.country, count(*) AS orders, sum(o.amount) AS total
			FROM silver.orders o JOIN silver.customers c ON o.customer = c.id GROUP BY ALL;
		CREATE VIEW gold.top_countries AS SELECT country, sum(total) AS total FROM gold.revenue GROUP BY country;
		CREATE FUNCTION silver.hide(email string) RETURN CASE WHEN is_member('admins') THEN email ELSE '***' END;
		CREATE FUNCTION silver.local(country string) RETURN is_member('admins') OR country = 'NL';
		ALTER TABLE silver.customers ALTER COLUMN email SET MASK silver.hide;
		ALTER TABLE silver.customers SET ROW FILTER silver.local ON (country);
		CREATE USER analyst; CREATE GROUP analysts WITH USER analyst;
		SET TAG ON TABLE gold.revenue tier = '<b>gold</b>'; SET TAG ON COLUMN gold.revenue.country place;
		CREATE POLICY unnamed_places ON SCHEMA gold COLUMN MASK silver.hide TO analysts FOR TABLES MATCH COLUMNS hasTag('place') c ON COLUMN c;
		GRANT USE CATALOG ON CATALOG shop TO analysts;
		GRANT USE SCHEMA, SELECT ON SCHEMA gold TO analysts;
		GRANT USE SCHEMA ON SCHEMA silver TO analysts;
		GRANT SELECT ON TABLE silver.customers TO analysts`, "FOLDER", folder), sql.Named("markup", markup))
	return f
}

func TestExplorerAsAnAdmin(t *testing.T) {
	f := startShop(t)
	b := f.browse()
	b.open("")
	b.signIn("levee_wrong")
	b.shows("[role=alert]", "token")
	b.picture("sign-in")
	b.signIn(f.token(catalog.Admin))
	b.shows("main", "payroll", "shop", "Orders and customers")
	b.picture("catalogs")

	browseByMouse(b)
	browseByKeyboard(b)
	followLineage(b)
	changeGrants(b, f)
	changeObjects(b, f)
	runStatements(b)

	b.click("Locations")
	b.shows("main", "landing", "Daily exports")
	b.picture("locations")
	b.click("landing")
	b.shows("main", "Credential", "disk")
	b.picture("location")
	b.click("Credentials")
	b.shows("main", "disk", "LOCAL")
	b.picture("credentials")

	b.open("table/shop.gold.revenue?tab=lineage&column=total")
	b.click("Switch between light and dark")
	b.await(`document.documentElement.dataset.theme === 'dark'`)
	b.picture("dark")
	b.do(chromedp.EmulateViewport(420, 820))
	b.await(`document.documentElement.scrollWidth <= innerWidth`)
	b.picture("narrow")

	b.click("Sign out")
	b.shows("h1", "Sign in")
	b.await(`sessionStorage.length === 0 && document.cookie === ''`)
	b.lacks("revenue")
}

func browseByMouse(b *browser) {
	b.click("shop")
	b.shows("main", "bronze", "Typed and clean")
	b.picture("catalog")
	b.click("Details")
	b.shows("main", "Owner", "admin")
	b.click("silver")
	b.shows("main", "customers", "One row for each order")
	b.picture("schema")
	b.click("orders")
	b.shows("main", "decimal(9,2)", "Not null", "The order number")
	b.picture("columns")
	b.click("Sample data")
	b.shows("main", "9007199254740993", "35.50", "null")
	b.picture("sample")
	b.click("Details")
	b.shows("main", "Reader 1, writer 2", "team", "sales")
	b.picture("details")
	b.click("History")
	b.click("Rows written: 3")
	b.shows("main", "CREATE TABLE", "WRITE", "numFiles")
	b.picture("history")

	b.click("customers")
	b.shows("h1", "customers")
	b.click("Sample data")
	b.shows("main", "two@example.org", markup)
	b.await(`!document.querySelector('main img, main b')`)
}

func browseByKeyboard(b *browser) {
	b.press("/top")
	b.shows("[role=tree]", "top_countries")
	b.shows(".tree-status", "1 result")
	b.picture("search")
	b.press(kb.ArrowDown + kb.End + kb.Enter)
	b.shows("h1", "top_countries")
	for range 12 {
		if evaluate[bool](b, `document.activeElement.role === 'tab'`) {
			break
		}
		b.press(kb.Tab)
	}
	b.press(kb.ArrowRight + kb.ArrowRight + kb.Enter)
	b.shows("main", "Definition", "GROUP BY country")
	b.picture("view")
}

func followLineage(b *browser) {
	b.open("table/shop.gold.revenue?tab=lineage")
	b.shows(".canvas", "raw_orders", "customers", "top_countries")
	b.picture("lineage")
	b.click("Follow 1 link upstream of shop.bronze.raw_orders")
	b.await(`document.querySelector('.card.path')`)
	b.click("Fit to width")
	b.click("total")
	b.shows(".of-column", "amount", "raw_orders", "top_countries")
	b.await(`!document.querySelector('.canvas').innerText.includes('customers')`)
	b.picture("column-lineage")
	b.click("1 run")
	b.shows("dialog", "CREATE VIEW")
	b.picture("runs")
	b.press(kb.Escape)
	b.await(`!document.querySelector('dialog')`)
}

func changeGrants(b *browser, f *fixture) {
	mayRead := func() bool {
		return f.lake.As("analyst").Check(b.ctx, catalog.Select, catalog.Table("shop.silver.orders")) == nil
	}
	b.open("table/shop.silver.orders?tab=permissions")
	b.click("Grant")
	b.fill("principal", "analysts")
	b.click("SELECT")
	b.picture("grant")
	b.confirm("Grant")
	b.shows("main", "analysts")
	b.picture("permissions")
	if !mayRead() {
		b.t.Error("the grant had no effect")
	}
	b.click("Explain access")
	b.fill("principal", "analyst")
	b.click("Explain")
	b.shows("dialog", "Allowed: SELECT for analyst", "analyst is in analysts")
	b.picture("explain")
	b.confirm("Close")
	b.click("Revoke SELECT from analysts")
	b.confirm("Revoke")
	if mayRead() {
		b.t.Error("the revoke had no effect")
	}
}

func changeObjects(b *browser, f *fixture) {
	const name = "<i>&'x" // a name has no space or slash
	b.open("")
	b.click("Create catalog")
	b.fill("name", "lab")
	b.confirm("Create")
	b.click("Create schema")
	b.fill("name", name)
	b.fill("comment", markup)
	b.confirm("Create")
	b.shows("main", name, markup)
	b.click("Create table")
	b.fill("name", "trials")
	b.fill("column", "n")
	b.fill("type", "number")
	b.click("Create")
	b.shows("dialog [role=alert]", `column "n"`)
	b.picture("create")
	b.fill("type", "bigint")
	b.confirm("Create")
	b.click("Edit the comment on n")
	b.fill("comment", markup)
	b.confirm("Save")
	b.click("Rename")
	b.fill("name", "runs")
	b.confirm("Rename")
	b.shows("h1", "runs")
	b.shows("main", markup)
	b.shows("[role=tree]", name, "runs")
	b.await(`!document.querySelector('main img, main b, i')`)
	b.click("Sample data")
	b.shows("main", "No rows")

	b.click("Drop")
	b.fill("confirm", "runs")
	b.picture("drop")
	b.confirm("Drop")
	b.shows("main", "No tables")
	if _, err := f.admin.Get(b.ctx, catalog.Table("lab."+name+".runs")); err == nil {
		b.t.Error("the table was not dropped")
	}
}

func runStatements(b *browser) {
	b.open("table/shop.gold.revenue")
	b.click("Query")
	b.await(`document.querySelector('.editor')?.value.includes('LIMIT')`)
	b.press(kb.Enter, chromedp.ModifierCtrl)
	b.shows(".result", "3 rows", "120.00")
	b.picture("sql")
	b.fill("statement", "SELECT day,\n  totl FROM shop.gold.revenue")
	b.click("Run")
	b.shows("[role=alert]", "Line 2, column 3")
	b.shows("mark", "totl")
	b.picture("sql-error")
}

func TestExplorerAsAReader(t *testing.T) {
	f := startShop(t)
	secret, token, err := f.admin.CreateToken(t.Context(), "analyst", nil)
	must(t, err)
	b := f.browse()
	unseen := []string{"payroll", "bronze", "raw_orders", "shop.silver.orders", "landing", "example.", "unnamed_places", "Rename", "Drop", "Create ", "Edit the", "Revoke"}
	for i, page := range []struct {
		place string
		texts []string
	}{
		{"catalog/shop", []string{"gold", "silver"}},
		{"schema/shop.silver", []string{"customers"}},
		{"table/shop.silver.customers", []string{"Masked", "Row filter"}},
		{"table/shop.silver.customers?tab=sample", []string{"2 rows", "***"}},
		{"table/shop.silver.customers?tab=details", []string{"Mask on email"}},
		{"table/shop.gold.revenue", []string{"Masked", "place"}},
		{"table/shop.gold.revenue?tab=details", []string{"tier: <b>gold</b>", "Mask on country"}},
		{"table/shop.gold.revenue?tab=permissions", []string{"analysts", "SELECT"}},
		{"table/shop.gold.revenue?tab=history", []string{"CREATE TABLE"}},
		{"table/shop.gold.revenue?tab=lineage", []string{"1 hidden", "customers", "top_countries"}},
		{"table/shop.gold.revenue?tab=lineage&column=total", []string{"1 hidden column"}},
		{"locations", []string{"No locations"}},
		{"credentials", []string{"No credentials"}},
	} {
		if b.open(page.place); i == 0 {
			b.signIn(secret)
		}
		b.shows("main", page.texts...)
		b.lacks(unseen...)
		b.picture("reader-" + strings.NewReplacer("/", "-", "?", "-", "&", "-").Replace(page.place))
	}

	b.press("/orders")
	b.shows(".tree-status", "Nothing that you may see")
	b.open("table/shop.silver.orders")
	b.shows("main", "No access")
	b.picture("reader-refused")
	b.click("SQL")
	b.fill("statement", "DROP TABLE shop.gold.revenue")
	b.click("Run")
	b.shows("[role=alert]", "permission denied")

	must(t, f.admin.RevokeToken(t.Context(), token.ID))
	b.click("Data")
	b.shows("main", "Sign in", "revoked")
}

func TestExplorerFilesAreConfined(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	policy := f.call("", http.MethodGet, "/", nil).ok().header.Get("Content-Security-Policy")
	if !strings.Contains(policy, "script-src 'self';") || !strings.Contains(policy, "trusted-types 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
	for _, path := range []string{"/explorer.go", "/%2e%2e/explorer.go", "/web/main.js"} {
		if got := f.call("", http.MethodGet, path, nil); got.status != http.StatusNotFound {
			t.Errorf("%s: got %d", path, got.status)
		}
	}
}

package main

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
)

// newGraph makes a metastore with a job for each "source>target" of tables in main.default.
func newGraph(t *testing.T, links ...string) (address string, admin *levee.Session) {
	t.Helper()
	type row struct{ N int64 }
	ctx, address := t.Context(), filepath.Join(t.TempDir(), "metastore")
	lake, err := levee.Open(ctx, address, nil)
	check(t, err)
	t.Cleanup(func() { check(t, lake.Close()) })
	admin = lake.As(catalog.Admin)
	columns, err := delta.ParseSchema("n bigint")
	check(t, err)
	for _, link := range links {
		ends := strings.Split("main.default."+strings.Replace(link, ">", ">main.default.", 1), ">")
		for _, name := range ends {
			_, err := admin.CreateTable(ctx, name, catalog.TableDefinition{Schema: columns, IfNotExists: true})
			check(t, err)
		}
		job, err := admin.Job(ctx, link, levee.Flow{Target: ends[1], Columns: map[string][]levee.SourceColumn{"n": {{Table: ends[0], Column: "n"}}}})
		check(t, err)
		_, err = levee.AppendRows(ctx, job, ends[1], delta.RowsOf([]row{{1}}), nil)
		check(t, err)
	}
	return address, admin
}

func TestLineageTree(t *testing.T) {
	t.Parallel()
	address, admin := newGraph(t, "a>b", "a>c", "b>d", "c>d", "d>a", "d>e")
	ctx, run := t.Context(), func(args ...string) string {
		text := runLevee(t, append([]string{"--metastore", address}, args...)...)
		return regexp.MustCompile(`main\.default\.| at 2\S+`).ReplaceAllString(text, "")
	}
	run("scan", "main.default.e")
	check(t, admin.CreatePrincipal(ctx, catalog.User, "guest"))
	check(t, admin.Grant(ctx, catalog.Catalog("main"), "guest", catalog.UseCatalog, catalog.UseSchema))
	check(t, admin.Grant(ctx, catalog.Table("main.default.d"), "guest", catalog.Select))
	for args, want := range map[string]string{
		"main.default.d": `d
├─ upstream
│  ├─ b  by admin in job b>d
│  │  └─ a  by admin in job a>b
│  │     └─ d (see above)  by admin in job d>a
│  └─ c  by admin in job c>d
│     └─ a (see above)  by admin in job a>c
└─ downstream
   ├─ a  by admin in job d>a
   │  ├─ b  by admin in job a>b
   │  │  └─ d (see above)  by admin in job b>d
   │  └─ c  by admin in job a>c
   │     └─ d (see above)  by admin in job c>d
   └─ e  by admin in job d>e
      └─ read by admin
`,
		"main.default.d --column N --as guest": "d: n\n├─ upstream\n│  └─ (2 hidden)\n└─ downstream\n   └─ (2 hidden)\n",
		"main.default.d --as guest --format csv": "direction,source_type,source,source_column,target_type,target,target_column,principal,job,run_id,statement,depth,time\n" +
			strings.Repeat("upstream,HIDDEN,,,TABLE,d,,,,,,1,\n", 2) + strings.Repeat("downstream,TABLE,d,,HIDDEN,,,,,,,1,\n", 2),
	} {
		if got := run(strings.Fields("lineage " + args)...); got != want {
			t.Errorf("%s gives\n%swant\n%s", args, got, want)
		}
	}
	if p := start(t, "lineage", "some/path"); p.status() != exitUsage {
		t.Errorf("a path without a metastore gives %s", &p.stderr)
	}
}

func TestLineageGivesEachLinkOnce(t *testing.T) {
	t.Parallel()
	var links []string
	for i := range 6 { // diamonds in a row have 64 routes
		links = append(links, strings.Fields(fmt.Sprintf("t%d>l%[1]d t%[1]d>r%[1]d l%[1]d>t%d r%[1]d>t%[2]d", i, i+1))...)
	}
	address, _ := newGraph(t, links...)
	if got := runLevee(t, "lineage", "main.default.t0", "--column", "n", "--metastore", address, "--format", "jsonl"); strings.Count(got, "\n") != len(links) {
		t.Errorf("%d links give\n%s", len(links), got)
	}
}

func TestLineageEscapesControlCharacters(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	source, address := filepath.Join(dir, "in.json"), filepath.Join(dir, "metastore")
	writeFile(t, source, `{"a\u001b[2J\nb": 1}`)
	runLevee(t, "copy", source, "main.default.t", "--metastore", address)
	got := runLevee(t, "lineage", "main.default.t", "--column", "a\x1b[2J\nb", "--metastore", address)
	if !strings.Contains(got, `in.json: a\x1b[2J\nb (path)`) || strings.Contains(got, "\x1b") {
		t.Errorf("got %q", got)
	}
}

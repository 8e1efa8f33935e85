// Protected times one day's read under a row filter, a mask and a view, against the same read
// of an unprotected table, and prints a table in Markdown. It fails on a wrong count of rows.
//
//	protected -folder DIR [-rows N] [-runs N]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/query"
)

var (
	folder = flag.String("folder", "", "a folder for the metastore and the tables; those of an earlier run are used again")
	perDay = flag.Int64("rows", 200_000, "rows in each day, a multiple of 8")
	runs   = flag.Int("runs", 40, "timed rounds")
)

const days, oneDay = 30, "day = DATE '2026-01-15'"

// A source is what is read. The first is the one that the others are compared with.
type source struct {
	label, name     string
	filters, isView bool
}

var sources = []source{
	{label: "unprotected", name: "plain"},
	{label: "row filter", name: "filtered", filters: true},
	{label: "mask", name: "masked"},
	{label: "mask that computes", name: "computed"},
	{label: "filter and mask", name: "guarded", filters: true},
	{label: "view", name: "over_plain", filters: true, isView: true},
	{label: "view, filter and mask", name: "over_guarded", filters: true, isView: true},
}

// A door reads a day, and counts its rows.
type door struct {
	label     string
	readsView bool
	read      func(ctx context.Context, reader *levee.Session, name string) (int64, error)
}

var doors = []door{
	{"Go, all columns", false, func(ctx context.Context, reader *levee.Session, name string) (int64, error) {
		rows, err := reader.Scan(ctx, "main.default."+name, &levee.ScanOptions{Where: oneDay})
		if err != nil {
			return 0, err
		}
		defer rows.Release()
		return count(rows, false)
	}},
	{"SQL, all columns", true, sql("SELECT * FROM %s WHERE "+oneDay, false)},
	{"SQL, GROUP BY", true, sql("SELECT count(*), item, sum(amount), max(card) FROM %s WHERE "+oneDay+" GROUP BY item", true)},
}

func sql(format string, grouped bool) func(context.Context, *levee.Session, string) (int64, error) {
	return func(ctx context.Context, reader *levee.Session, name string) (int64, error) {
		result, err := query.New(reader, nil).Exec(ctx, fmt.Sprintf(format, name))
		if err != nil {
			return 0, err
		}
		defer result.Close()
		return count(result.Rows, grouped)
	}
}

// count takes a grouped result's counts from its first column.
func count(rows array.RecordReader, grouped bool) (n int64, _ error) {
	for rows.Next() {
		if !grouped {
			n += rows.RecordBatch().NumRows()
			continue
		}
		for _, each := range rows.RecordBatch().Column(0).(*array.Int64).Int64Values() {
			n += each
		}
	}
	return n, rows.Err()
}

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	if *folder == "" || *runs < 1 || *perDay < 8 || *perDay%8 != 0 {
		return errors.New("give a -folder, at least one of -runs, and a multiple of 8 for -rows")
	}
	lake, err := levee.Open(ctx, *folder, nil)
	if err != nil {
		return err
	}
	defer func() { _ = lake.Close() }()
	if err := setUp(ctx, lake.As(catalog.Admin)); err != nil {
		return err
	}
	cells := make([][]string, len(sources))
	header := "| read |"
	for _, d := range doors {
		seconds, err := measure(ctx, lake.As("reader"), d)
		if err != nil {
			return err
		}
		header += " " + d.label + " |"
		for i := range sources {
			cells[i] = append(cells[i], describe(seconds[i], seconds[0]))
		}
	}
	fmt.Printf("One day of %d rows: milliseconds, and times the unprotected read. Both are medians of %d rounds.\n\n", *perDay, *runs)
	fmt.Printf("%s\n|%s\n", header, strings.Repeat(" --- |", 1+len(doors)))
	for i, s := range sources {
		fmt.Printf("| %s | %s |\n", s.label, strings.Join(cells[i], " | "))
	}
	return nil
}

func setUp(ctx context.Context, admin *levee.Session) error {
	if _, err := admin.Get(ctx, catalog.View("main.default.over_guarded")); err == nil {
		return nil
	}
	script := `CREATE USER reader; CREATE GROUP auditors; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG main TO reader;
		CREATE FUNCTION in_region(region string) RETURN is_account_group_member('auditors') OR region <> 'r0';
		CREATE FUNCTION stars(card string) RETURN if(is_account_group_member('auditors'), card, '****');
		CREATE FUNCTION last_four(card string) RETURN if(is_account_group_member('auditors'), card, concat('****', right(card, 4)));`
	for _, s := range sources[:5] {
		script += fmt.Sprintf("CREATE TABLE %s (id bigint, day date, region string, item string, amount decimal(12,2), card string);", s.name)
		for day := range days {
			script += fmt.Sprintf(`INSERT INTO %s SELECT id, date_add(DATE '2026-01-01', %d), concat('r', (id + pmod(hash(id div 8), 8)) %% 8),
				concat('item ', pmod(hash(id, 1), 500)), pmod(hash(id, 2), 100000) / 100, string(4000000000000000 + pmod(xxhash64(id), 1000000000000000))
				FROM range(%d, %d);`, s.name, day, int64(day)**perDay, int64(day+1)**perDay)
		}
	}
	script += `ALTER TABLE filtered SET ROW FILTER in_region ON (region); ALTER TABLE masked ALTER COLUMN card SET MASK stars;
		ALTER TABLE computed ALTER COLUMN card SET MASK last_four;
		ALTER TABLE guarded SET ROW FILTER in_region ON (region); ALTER TABLE guarded ALTER COLUMN card SET MASK stars;
		CREATE VIEW over_plain AS SELECT * FROM plain WHERE is_account_group_member('auditors') OR region <> 'r0';
		CREATE VIEW over_guarded AS SELECT * FROM guarded WHERE amount >= 0`
	for _, err := range query.New(admin, nil).Script(ctx, script) {
		if err != nil {
			return err
		}
	}
	return nil
}

// measure gives the seconds of each source in each round, after one that warms the caches.
func measure(ctx context.Context, reader *levee.Session, d door) ([][]float64, error) {
	seconds, order := make([][]float64, len(sources)), rand.New(rand.NewPCG(1, 2))
	for round := range 1 + *runs {
		for _, i := range order.Perm(len(sources)) {
			s, want := sources[i], *perDay
			if s.isView && !d.readsView {
				continue
			} else if s.filters {
				want -= want / 8
			}
			start := time.Now()
			if got, err := d.read(ctx, reader, s.name); err != nil {
				return nil, err
			} else if got != want {
				return nil, fmt.Errorf("%s has %d rows by %s, and should have %d", s.name, got, d.label, want)
			}
			if round > 0 {
				seconds[i] = append(seconds[i], time.Since(start).Seconds())
			}
		}
	}
	return seconds, nil
}

func describe(seconds, base []float64) string {
	if seconds == nil {
		return ""
	}
	ratios := make([]float64, len(seconds))
	for i := range seconds {
		ratios[i] = seconds[i] / base[i]
	}
	return fmt.Sprintf("%.1f (%.2f)", 1000*median(seconds), median(ratios))
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

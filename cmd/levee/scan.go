package main

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/spf13/cobra"

	"github.com/levee/levee"
	"github.com/levee/levee/internal/types/textconv"
)

// unset stands for a number whose flag was not given.
const unset = -1

type scanFlags struct {
	version, limit int64
	columns        []string
	where          string
	timestamp      string
	asOf           *time.Time // timestamp, if it was given
}

func newScanCommand(out *output, gov *governance) *cobra.Command {
	var flags scanFlags
	cmd := &cobra.Command{
		Use:   "scan TABLE",
		Short: "Print the rows of a table",
		Example: `  levee scan lake/orders --limit 10
  levee scan main.sales.orders --as analyst
  levee scan lake/orders --version 3 --columns id,total --format csv > orders.csv
  levee scan lake/orders --timestamp 2024-03-01T12:00:00Z --where "total > 100 AND status = 'paid'"`,
		SuggestFor: []string{"select", "read", "cat"},
		Args:       operands("TABLE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.check(cmd.Flags().Changed); err != nil {
				return err
			}
			return runScan(cmd.Context(), out, gov, args[0], flags)
		},
	}
	f := cmd.Flags()
	f.Int64Var(&flags.version, "version", 0, "read version `N` instead of the latest")
	f.StringVar(&flags.timestamp, "timestamp", "", "read the version that was the latest at `TIME` (UTC unless it has a zone)")
	f.StringVar(&flags.where, "where", "", "print only the rows that match the SQL `PREDICATE`")
	f.StringSliceVar(&flags.columns, "columns", nil, "print only the columns `A,B`, in that order")
	f.Int64Var(&flags.limit, "limit", 0, "print at most `N` rows")
	return cmd
}

// check refuses malformed values, and marks the flags that were not given.
func (f *scanFlags) check(given func(flag string) bool) error {
	switch {
	case f.version < 0 || f.limit < 0:
		return usagef("--version and --limit cannot be negative")
	case given("columns") && len(f.columns) == 0:
		return usagef("--columns is empty")
	case given("where") && strings.TrimSpace(f.where) == "":
		return usagef("--where is empty")
	case given("version") && given("timestamp"):
		return usagef("give --version or --timestamp, not both")
	}
	if !given("version") {
		f.version = unset
	}
	if !given("limit") {
		f.limit = unset
	}
	if given("timestamp") {
		micros, err := textconv.ParseTimestamp(f.timestamp, time.UTC)
		if err != nil {
			return usagef("--timestamp %q is not a time such as 2024-03-01, '2024-03-01 12:00:00' or 2024-03-01T12:00:00+01:00", f.timestamp)
		}
		f.asOf = new(time.UnixMicro(micros))
	}
	return nil
}

func runScan(ctx context.Context, out *output, gov *governance, table string, flags scanFlags) error {
	rows, err := openScan(ctx, gov, table, flags)
	if err != nil {
		return err
	}
	defer rows.Release()
	if flags.limit != 0 {
		return out.writeAll(rows)
	}
	// To a scan, a limit of 0 means no limit. Here it means the columns alone.
	w, err := out.rows(rows.Schema())
	if err != nil {
		return err
	}
	return w.Close()
}

func openScan(ctx context.Context, gov *governance, table string, flags scanFlags) (array.RecordReader, error) {
	session, err := gov.session(ctx, table)
	if err != nil {
		return nil, err
	}
	opts := &levee.ScanOptions{Columns: flags.columns, Where: flags.where, Limit: max(flags.limit, 0), AsOf: flags.asOf}
	if flags.version != unset {
		opts.Version = &flags.version
	}
	if session != nil {
		rows, err := session.Scan(ctx, forSession(table), opts)
		if errors.Is(err, errors.ErrUnsupported) && isView(ctx, session, table) {
			return scanView(ctx, session, table, flags)
		}
		return rows, err
	}
	tbl, err := openTable(ctx, table)
	if err != nil {
		return nil, err
	}
	snap, err := tbl.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return snap.Scan(ctx, opts)
}

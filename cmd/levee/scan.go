package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/levee/levee/delta"
)

// unset stands for a number whose flag was not given.
const unset = -1

type scanFlags struct {
	version, limit int64
	columns        []string
}

func newScanCommand(out *output) *cobra.Command {
	var flags scanFlags
	cmd := &cobra.Command{
		Use:   "scan TABLE",
		Short: "Print the rows of a table",
		Example: `  levee scan lake/orders --limit 10
  levee scan lake/orders --version 3 --columns id,total --format csv > orders.csv`,
		SuggestFor: []string{"select", "read", "cat"},
		Args:       operands("TABLE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if flags.version < 0 || flags.limit < 0 {
				return usagef("--version and --limit cannot be negative")
			}
			if !cmd.Flags().Changed("version") {
				flags.version = unset
			}
			if !cmd.Flags().Changed("limit") {
				flags.limit = unset
			}
			if cmd.Flags().Changed("columns") && len(flags.columns) == 0 {
				return usagef("--columns is empty")
			}
			return runScan(cmd.Context(), out, args[0], flags)
		},
	}
	f := cmd.Flags()
	f.Int64Var(&flags.version, "version", 0, "read version `N` instead of the latest")
	f.StringSliceVar(&flags.columns, "columns", nil, "print only the columns `A,B`, in that order")
	f.Int64Var(&flags.limit, "limit", 0, "print at most `N` rows")
	return cmd
}

func runScan(ctx context.Context, out *output, table string, flags scanFlags) error {
	snap, err := openSnapshot(ctx, table, flags.version)
	if err != nil {
		return err
	}
	scan, err := snap.Scan(ctx, &delta.ScanOptions{Columns: flags.columns, Limit: max(flags.limit, 0)})
	if err != nil {
		return err
	}
	defer scan.Release()
	w, err := out.rows(scan.Schema())
	if err != nil {
		return err
	}
	// To a scan, a limit of 0 means no limit. Here it means the columns alone.
	for flags.limit != 0 && scan.Next() {
		if err := w.Write(scan.RecordBatch()); err != nil {
			return err
		}
	}
	if err := scan.Err(); err != nil {
		return err
	}
	return w.Close()
}

func openSnapshot(ctx context.Context, table string, version int64) (*delta.Snapshot, error) {
	tbl, err := openTable(ctx, table)
	if err != nil {
		return nil, err
	}
	if version == unset {
		return tbl.Snapshot(ctx)
	}
	return tbl.SnapshotAt(ctx, version)
}

package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/format/render"
)

type copyFlags struct {
	schema       string
	sourceFormat string
	options      []string
	partitionBy  []string
	force        bool
	onChanged    string
	movedFrom    []string
	quarantine   string
	widen        bool

	watch            bool
	interval, settle time.Duration

	files, columns          []string
	pattern, selectList     string
	byPosition, mergeSchema bool
	validate                bool
	validateRows            int64
}

func newCopyCommand(out *output, gov *governance) *cobra.Command {
	var flags copyFlags
	cmd := &cobra.Command{
		Use:   "copy SOURCE TABLE",
		Short: "Load a file or a folder into a table, exactly once",
		Long: `Load a file, or the files in a folder, into a table in one atomic commit.

The table remembers which files it has loaded, so running the command again
loads only new ones, and fails if one has changed since. A missing table is
created, from --schema or with types inferred from the data. The format goes by
the files' extension, and the first line of a CSV file is taken as its header.`,
		Example: `  levee copy orders.csv lake/orders
  levee copy incoming/ lake/orders --schema 'id bigint, day date, total decimal(9,2)' --partition-by day
  levee copy export.csv lake/orders --option 'sep=;' --option nullValue=NA --option badRecordsPath=rejected
  levee copy events/ lake/events --pattern '*.json.gz' --merge-schema --validate
  levee copy orders.csv lake/orders --select '*, _metadata.file_name AS source'
  levee copy incoming/ lake/orders --watch --on-changed replace`,
		SuggestFor: []string{"load", "import"},
		Args: func(cmd *cobra.Command, args []string) error {
			err := operands("SOURCE", "TABLE")(cmd, args)
			if len(args) > 2 {
				return usagef("%v; to load several files, give their folder and --pattern 'GLOB' or --files A,B", err)
			}
			return err
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, name := range []string{"schema", "source-format", "select", "pattern", "files", "columns", "moved-from", "quarantine"} {
				if flag := cmd.Flags().Lookup(name); flag.Changed && slices.Contains([]string{"", "[]", `[""]`}, flag.Value.String()) {
					return usagef("--%s is empty", name)
				}
			}
			if len(flags.movedFrom) > 1 {
				return usagef("--moved-from takes one path; for several, run the load with each in turn, and name that one's files with --files")
			}
			if cmd.Flags().Changed("validate-rows") && flags.validateRows < 1 {
				return usagef("--validate-rows must be 1 or more")
			}
			if err := flags.checkWatch(cmd.Flags().Changed); err != nil {
				return err
			}
			return runCopy(cmd.Context(), out, gov, args[0], args[1], flags)
		},
	}
	f := cmd.Flags()
	f.StringVar(&flags.schema, "schema", "", "the `COLUMNS` of a new table, such as 'id bigint, name string'")
	f.StringVar(&flags.sourceFormat, "source-format", "", "the `FORMAT` of the files: csv, json, parquet, avro, text or binaryfile (default by extension, else csv)")
	f.StringArrayVar(&flags.options, "option", nil, "a `KEY=VALUE` option of the source format; may be repeated")
	f.StringSliceVar(&flags.partitionBy, "partition-by", nil, "partition a new table by the columns `A,B`")
	f.BoolVar(&flags.force, "force", false, "load files again even if they were loaded before")
	f.StringVar(&flags.onChanged, "on-changed", "fail", "the `ACTION` for a file that has changed since it was loaded: fail, skip, append all its rows, or replace its earlier ones")
	f.StringArrayVar(&flags.movedFrom, "moved-from", nil, "the `PATH` that the source had when it was loaded before; those files are not loaded again")
	f.BoolVar(&flags.watch, "watch", false, "go on loading files as they arrive, until interrupted")
	f.DurationVar(&flags.interval, "interval", 2*time.Second, "with --watch, the `TIME` between two looks at the source")
	f.DurationVar(&flags.settle, "settle", 5*time.Second, "with --watch, the `TIME` that a file must stay the same before it is loaded")
	f.StringSliceVar(&flags.files, "files", nil, "load only the files `A,B` of the folder")
	f.StringVar(&flags.pattern, "pattern", "", "load only the files that match a `GLOB`")
	f.StringSliceVar(&flags.columns, "columns", nil, "the columns `A,B` of the fields of CSV without a header, or of --select")
	f.BoolVar(&flags.byPosition, "by-position", false, "as --columns with all the table's, in order")
	f.StringVar(&flags.selectList, "select", "", "load the results of a `LIST` of SQL expressions on each row")
	f.BoolVar(&flags.mergeSchema, "merge-schema", false, "add the columns that the table lacks")
	f.BoolVar(&flags.widen, "widen", false, "give an inferred column a wider type if a value needs one")
	f.StringVar(&flags.quarantine, "quarantine", "", "put bad rows into the `TABLE`, which is created if it is missing, and load the others")
	f.BoolVar(&flags.validate, "validate", false, "check the files and show their first rows, and write nothing")
	f.Int64Var(&flags.validateRows, "validate-rows", 0, "as --validate, but check only the first `N` rows")
	complete(cmd, "source-format", "csv", "json", "parquet", "avro", "text", "binaryfile")
	complete(cmd, "on-changed", "fail", "skip", "append", "replace")
	return cmd
}

func runCopy(ctx context.Context, out *output, gov *governance, source, table string, flags copyFlags) error {
	start := time.Now()
	opts, err := flags.loadOptions()
	if err != nil {
		return err
	}
	if flags.watch {
		var stop func()
		ctx, stop = interruptible(ctx)
		defer stop()
		tell("watching", source)
	}
	if flags.sourceFormat == "" {
		governed := gov.address != "" || gov.principal != "" || isTableName(table) || isTableName(flags.quarantine)
		if flags.watch && !governed {
			if err := flags.awaitFile(ctx, source); err != nil || ctx.Err() != nil {
				return err
			}
		}
		flags.sourceFormat = flags.guessFormat(ctx, source, governed)
	}
	src, err := flags.openSource(source)
	if err != nil {
		return err
	}
	into, err := flags.openTarget(ctx, gov, src, table, opts)
	if err != nil {
		return err
	}
	if flags.watch {
		return flags.runWatch(ctx, out, into, table, opts)
	}
	res, err := load(ctx, into, opts)
	if err != nil {
		return err
	}
	tellNotices(res)
	if res.Validation != nil {
		return writeValidation(out, res)
	}
	report := copyReport{res, time.Since(start)}
	if out.format == render.Table {
		return report.writeSummary(out, table)
	}
	return writeBatch(out, report.row())
}

// load runs the load under a progress bar.
func load(ctx context.Context, into copyTarget, opts *copyinto.LoadOptions) (*copyinto.Result, error) {
	ctx, stop := interruptible(ctx)
	defer stop()

	if isTerminal(os.Stderr) {
		bar := &progress{w: os.Stderr}
		defer bar.erase()
		opts.Progress = bar.update
	}
	res, err := into.load(ctx, opts)
	if ctx.Err() != nil && errors.Is(err, context.Canceled) && !errors.Is(err, delta.ErrOutcomeUnknown) {
		return nil, errors.New("interrupted; no rows were loaded")
	}
	return res, err
}

func (f copyFlags) loadOptions() (*copyinto.LoadOptions, error) {
	switch {
	case f.byPosition && f.columns != nil:
		return nil, usagef("--columns cannot be combined with --by-position")
	case f.pattern != "" && f.files != nil:
		return nil, usagef("--files cannot be combined with --pattern")
	}
	opts := &copyinto.LoadOptions{PartitionBy: f.partitionBy, Options: copyinto.Options{
		Force: f.force, MovedFrom: cmp.Or(f.movedFrom...), Files: f.files, ByPosition: f.byPosition, Select: f.selectList, MergeSchema: f.merges(), Widen: f.widen,
	}}
	var err error
	if opts.OnChanged, err = copyinto.ParseOnChanged(f.onChanged); err != nil {
		return nil, usagef("--on-changed: %w", err)
	}
	for _, name := range f.columns {
		opts.Columns = append(opts.Columns, strings.TrimSpace(name))
	}
	if f.validate || f.validateRows > 0 {
		opts.Validate = &copyinto.ValidateOptions{Rows: f.validateRows}
	}
	if f.schema != "" {
		if opts.Schema, err = delta.ParseSchema(f.schema); err != nil {
			return nil, usagef("--schema: %w", err)
		}
	}
	return opts, nil
}

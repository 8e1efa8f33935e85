package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/external"
	"github.com/levee/levee/internal/render"
)

type copyFlags struct {
	schema       string
	sourceFormat string
	options      []string
	partitionBy  []string
	force        bool
}

func newCopyCommand(out *output, gov *governance) *cobra.Command {
	var flags copyFlags
	cmd := &cobra.Command{
		Use:   "copy SOURCE TABLE",
		Short: "Load a file or a folder into a table, exactly once",
		Long: `Load a file, or the files in a folder, into a table in one atomic commit.

The table remembers which files it has loaded, so running the command again
loads only new ones. A missing table is created, from --schema or with types
inferred from the data. The first line of each file is taken as its header.`,
		Example: `  levee copy orders.csv lake/orders
  levee copy incoming/ lake/orders --schema 'id bigint, day date, total decimal(9,2)' --partition-by day
  levee copy export.csv lake/orders --option 'sep=;' --option nullValue=NA --option mode=DROPMALFORMED`,
		SuggestFor: []string{"load", "import"},
		Args:       operands("SOURCE", "TABLE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("schema") && flags.schema == "" {
				return usagef("--schema is empty")
			}
			return runCopy(cmd.Context(), out, gov, args[0], args[1], flags)
		},
	}
	f := cmd.Flags()
	f.StringVar(&flags.schema, "schema", "", "the `COLUMNS` of a new table, such as 'id bigint, name string'")
	f.StringVar(&flags.sourceFormat, "source-format", "csv", "the `FORMAT` of the source files")
	f.StringArrayVar(&flags.options, "option", nil, "a `KEY=VALUE` option of the source format; may be repeated")
	f.StringSliceVar(&flags.partitionBy, "partition-by", nil, "partition a new table by the columns `A,B`")
	f.BoolVar(&flags.force, "force", false, "load files again even if they were loaded before")
	return cmd
}

func runCopy(ctx context.Context, out *output, gov *governance, source, table string, flags copyFlags) error {
	collectEarly()
	start := time.Now()
	opts, err := flags.loadOptions()
	if err != nil {
		return err
	}
	src, err := flags.openSource(ctx, source)
	if err != nil {
		return err
	}
	into, err := flags.openTarget(ctx, gov, src, table)
	if err != nil {
		return err
	}
	res, err := load(ctx, into, opts)
	if err != nil {
		return err
	}
	tellNotices(res)
	report := newCopyReport(res, time.Since(start))
	if out.format == render.Table {
		return report.writeSummary(out, table)
	}
	return report.writeRow(out)
}

// load runs the load under a progress bar. A first interrupt lets it remove
// what it has staged; a second ends the process at once.
func load(ctx context.Context, into loader, opts *copyinto.LoadOptions) (*copyinto.Result, error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)

	if isTerminal(os.Stderr) {
		bar := &progress{w: os.Stderr}
		defer bar.erase()
		opts.Progress = bar.update
	}
	res, err := into(ctx, opts)
	if ctx.Err() != nil && errors.Is(err, context.Canceled) && !errors.Is(err, delta.ErrOutcomeUnknown) {
		return nil, errors.New("interrupted; no rows were loaded")
	}
	return res, err
}

func (f copyFlags) loadOptions() (*copyinto.LoadOptions, error) {
	opts := &copyinto.LoadOptions{Options: copyinto.Options{Force: f.force}, PartitionBy: f.partitionBy}
	if f.schema != "" {
		var err error
		if opts.Schema, err = delta.ParseSchema(f.schema); err != nil {
			return nil, usagef("--schema: %w", err)
		}
	}
	return opts, nil
}

func (f copyFlags) openSource(ctx context.Context, source string) (*external.Source, error) {
	options, err := f.sourceOptions()
	if err != nil {
		return nil, err
	}
	scope, err := ambientScope(source)
	if err != nil {
		return nil, err
	}
	// Open reads nothing, so it can only object to the format or its options.
	src, err := external.Open(scope, f.sourceFormat, options)
	if err != nil {
		return nil, usageError{err}
	}
	return src, nil
}

// sourceOptions adds the command's own defaults to the --option flags, whose
// keys ignore case.
func (f copyFlags) sourceOptions() (map[string]string, error) {
	options := map[string]string{}
	given := map[string]bool{}
	for _, option := range f.options {
		key, value, ok := strings.Cut(option, "=")
		if !ok || key == "" {
			return nil, usagef("--option %q is not of the form KEY=VALUE", option)
		}
		if given[strings.ToLower(key)] {
			return nil, usagef("--option %s is given twice", key)
		}
		options[key], given[strings.ToLower(key)] = value, true
	}
	if !given["header"] {
		options["header"] = "true"
	}
	if !given["inferschema"] && f.schema == "" {
		options["inferSchema"] = "true"
	}
	return options, nil
}

// Levee loads, queries, governs and serves Delta Lake tables.
//
//	levee init
//	levee copy SOURCE TABLE
//	levee scan TABLE
//	levee history TABLE
//	levee sql [STATEMENTS | -f FILE]
//	levee lineage TABLE
//	levee token PRINCIPAL
//	levee serve
//	levee backup FOLDER
//	levee restore FOLDER
//
// Run "levee help" for the flags. Results go to standard output and all else
// to standard error. The exit status is 0, 1 for a failure, or 2 for wrong usage.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"runtime/debug"
	"strings"
	"syscall"
	_ "time/tzdata" // for the option timeZone, on hosts with no zone files

	"github.com/spf13/cobra"

	"github.com/levee/levee/internal/format/render"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

func main() {
	// A write to a closed pipe then fails instead of ending the process.
	signal.Ignore(syscall.SIGPIPE)

	out, gov := &output{format: render.Table}, &governance{}
	cmd, err := newRootCommand(out, gov).ExecuteC()
	out.tellEscaped()
	if errors.Is(err, errReaderGone) { // nothing was left to do but print
		err = nil
	}
	if err = gov.finish(err); err == nil {
		return
	}
	report("levee", err)
	if errors.As(err, new(usageError)) {
		fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
		os.Exit(exitUsage)
	}
	os.Exit(exitFailure)
}

// packagePrefix starts the library's errors, and tells a user nothing.
var packagePrefix = regexp.MustCompile(`^((levee|catalog|delta|external): )+`)

// report writes an error to standard error.
func report(label string, err error) {
	tell(label, secret.ReplaceAllString(packagePrefix.ReplaceAllString(err.Error(), ""), "[redacted]"))
	if placed, ok := errors.AsType[placedError](err); ok {
		fmt.Fprint(os.Stderr, secret.ReplaceAllString(placed.excerpt, "[redacted]"))
	}
}

// interruptible returns a context that a first interrupt cancels, so that the work
// can remove what it has staged. A second ends the process at once.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

func newRootCommand(out *output, gov *governance) *cobra.Command {
	root := &cobra.Command{
		Use:   "levee",
		Short: "Load, query, govern and serve Delta Lake tables",
		Example: `  levee copy orders.csv lake/orders
  levee scan lake/orders --limit 10
  levee history lake/orders
  levee copy orders.csv main.default.orders
  levee sql "SELECT count(*) FROM main.default.orders"
  levee serve`,
		Version:                    version(),
		Args:                       cobra.ArbitraryArgs,
		RunE:                       refuseCommand,
		SuggestionsMinimumDistance: 2,
		SilenceErrors:              true,
		SilenceUsage:               true,
	}
	root.SetVersionTemplate("levee {{.Version}}\n")
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError{err} })
	root.PersistentFlags().Var(out, "format", "how to write results: "+strings.Join(formatNames(), ", "))
	complete(root, "format", formatNames()...)
	root.PersistentFlags().BoolVar(&out.escape, "escape-formulas", true, "in CSV, put an apostrophe before text that a spreadsheet would run")
	root.PersistentFlags().BoolVar(&out.exact, "exact", false, "write CSV for a program: the same as --escape-formulas=false")
	gov.register(root)
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		return gov.check(cmd.Flags().Changed)
	}
	root.AddCommand(newSQLCommand(out, gov), newLineageCommand(out, gov), newTokenCommand(out, gov))
	root.AddCommand(newInitCommand(out, gov), newCopyCommand(out, gov), newScanCommand(out, gov), newHistoryCommand(out, gov))
	root.AddCommand(newServeCommand(gov), newBackupCommand(out, gov), newRestoreCommand(out, gov))
	return root
}

// refuseCommand runs when the arguments name no command.
func refuseCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		fmt.Fprintln(os.Stderr, root.UsageString())
		return usagef("no command given")
	}
	if similar := root.SuggestionsFor(args[0]); len(similar) > 0 {
		return usagef("unknown command %q; did you mean %s?", args[0], strings.Join(similar, " or "))
	}
	return usagef("unknown command %q", args[0])
}

// release is set by scripts/release.
var release string

// version is that of the release, or else the one that the Go toolchain recorded.
func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// Levee loads files into Delta Lake tables and reads them back.
//
//	levee init
//	levee copy SOURCE TABLE
//	levee scan TABLE
//	levee history TABLE
//
// Run "levee help" for the flags. Results go to standard output and all else
// to standard error. The exit status is 0, 1 for a failure, or 2 for wrong usage.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/levee/levee/internal/render"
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
	if err = gov.finish(err); err == nil || out.readerGone {
		return
	}
	tell("levee", secret.ReplaceAllString(strings.TrimPrefix(err.Error(), "levee: "), "[redacted]"))
	if errors.As(err, new(usageError)) {
		fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
		os.Exit(exitUsage)
	}
	os.Exit(exitFailure)
}

func newRootCommand(out *output, gov *governance) *cobra.Command {
	root := &cobra.Command{
		Use:   "levee",
		Short: "Load files into Delta Lake tables and read them back",
		Example: `  levee copy orders.csv lake/orders
  levee scan lake/orders --limit 10
  levee history lake/orders
  levee copy orders.csv main.default.orders`,
		Version:                    version(),
		Args:                       cobra.ArbitraryArgs,
		RunE:                       refuseCommand,
		SuggestionsMinimumDistance: 2,
		SilenceErrors:              true,
		SilenceUsage:               true,
	}
	root.SetVersionTemplate("levee {{.Version}}\n")
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError{err} })
	root.PersistentFlags().Var(out, "format", "how to write results: "+formatNames())
	gov.register(root)
	root.AddCommand(newInitCommand(out, gov), newCopyCommand(out, gov), newScanCommand(out, gov), newHistoryCommand(out, gov))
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

// version is the module version that the Go toolchain recorded in the binary.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/azstore"
	"github.com/levee/levee/storage/s3store"
)

// principal is who a command without a metastore acts as, with the process's own access.
const principal = "admin"

// providers are shared by a command's source and table, so that it signs in once.
// They read no configuration until a URL of theirs is used.
var providers = []storage.Provider{s3store.NewProvider(nil), azstore.NewProvider(nil)}

// usageError is a mistake in the command line itself.
type usageError struct{ error }

func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// operands demands one argument for each name. None may be empty: an unset
// shell variable must not come to mean the current folder.
func operands(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < len(names) {
			return usagef("missing %s", strings.Join(names[len(args):], " and "))
		}
		if len(args) > len(names) {
			return usagef("%s takes %s, but got %d arguments", cmd.Name(), strings.Join(names, " and "), len(args))
		}
		if i := slices.Index(args, ""); i >= 0 {
			return usagef("%s is empty", names[i])
		}
		return nil
	}
}

// complete has the shell offer the values of a flag.
func complete(cmd *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

// ambientScope reaches a path or URL with the process's own access.
func ambientScope(path string) (*credentials.Scope, error) {
	return credentials.Ambient(principal, path, providers...)
}

func openTable(ctx context.Context, table string) (*delta.Table, error) {
	scope, err := ambientScope(table)
	if err != nil {
		return nil, err
	}
	return delta.Open(ctx, scope, nil)
}

package main

import (
	"fmt"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/levee/levee/internal/test/testenv"
)

func TestCommandsAndFlagsStay(t *testing.T) {
	var lines []string
	root := newRootCommand(&output{}, &governance{})
	for _, cmd := range append([]*cobra.Command{root}, root.Commands()...) {
		lines = append(lines, cmd.CommandPath())
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			lines = append(lines, fmt.Sprintf("%s --%s %s", cmd.CommandPath(), f.Name, f.Value.Type()))
			if f.Shorthand != "" {
				lines = append(lines, fmt.Sprintf("%s -%s is --%s", cmd.CommandPath(), f.Shorthand, f.Name))
			}
		})
	}
	testenv.Frozen(t, "../../compat/commands.txt", lines)
}

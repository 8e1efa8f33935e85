package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/format/render"
)

func newInitCommand(out *output, gov *governance) *cobra.Command {
	var root string
	var options []string
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Make a metastore, and say where its managed tables go",
		Long: `Make a metastore with the user admin and the schema main.default.

Other commands make one at first use, with its tables in its own folder. Use
init to keep them elsewhere, or for PostgreSQL. Running it again changes nothing.`,
		Example: `  levee init
  levee init --storage-root s3://lake/managed --credential role_arn=arn:aws:iam::123456789012:role/lake
  levee init --metastore postgres://levee@db/levee --storage-root /mnt/lake`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usagef("init takes no arguments; name the metastore with --metastore")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("storage-root") && root == "" {
				return usagef("--storage-root is empty")
			}
			credential, err := rootCredential(root, options)
			if err != nil {
				return err
			}
			return runInit(cmd.Context(), out, gov, levee.Options{StorageRoot: root, RootCredential: credential})
		},
	}
	f := cmd.Flags()
	f.StringVar(&root, "storage-root", "", "keep managed tables under this path or `URL`")
	f.StringArrayVar(&options, "credential", nil, "a `KEY=VALUE` option of the root's storage credential, never a secret; may be repeated")
	return cmd
}

// rootCredential takes its type from the root. Without options there is none, and
// each process uses its own identity.
func rootCredential(root string, options []string) (*credentials.StorageCredential, error) {
	if len(options) == 0 {
		return nil, nil //nolint:nilnil // nil is how Options says so
	}
	if root == "" {
		return nil, usagef("--credential needs --storage-root")
	}
	scope, err := ambientScope(root)
	if err != nil {
		return nil, err
	}
	credential := &credentials.StorageCredential{Type: credentials.TypeAzure, Options: map[string]string{}}
	switch scope.Location().Scheme() {
	case "file":
		credential.Type = credentials.TypeLocal
	case "s3":
		credential.Type = credentials.TypeAWS
	}
	for _, option := range options {
		key, value, ok := strings.Cut(option, "=")
		if _, repeated := credential.Options[key]; !ok || repeated {
			return nil, usagef("each --credential is of the form KEY=VALUE, with a key of its own")
		}
		credential.Options[key] = value
	}
	if err := credential.Check(providers...); err != nil {
		return nil, usagef("--credential: %w", err)
	}
	return credential, nil
}

func runInit(ctx context.Context, out *output, gov *governance, opts levee.Options) error {
	session, err := gov.open(ctx, opts)
	if err != nil {
		return err
	}
	metastore, err := session.Get(ctx, catalog.TheMetastore())
	if err != nil {
		return err
	}
	row := initReport{metastore.ID, metastore.Location.String()}
	if out.format == render.Table {
		_, err := fmt.Fprintln(out, render.Printable("Metastore "+row.ID+" keeps managed tables under "+row.StorageRoot))
		return err
	}
	return writeStructs(out, []initReport{row})
}

type initReport struct {
	ID          string `delta:"id"`
	StorageRoot string `delta:"storage_root"`
}

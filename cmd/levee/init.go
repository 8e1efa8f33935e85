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
	var root rootFlags
	var takeOver bool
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
			opts, err := root.options(cmd)
			if opts.TakeOver = takeOver; err != nil {
				return err
			}
			return runInit(cmd.Context(), out, gov, opts)
		},
	}
	root.register(cmd)
	cmd.Flags().BoolVar(&takeOver, "take-over", false, "let a copied or moved metastore purge its tables, as the original is gone for good")
	return cmd
}

// rootFlags say where a new metastore keeps its managed tables.
type rootFlags struct {
	root       string
	credential []string
}

func (r *rootFlags) register(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&r.root, "storage-root", "", "keep managed tables under this path or `URL`")
	f.StringArrayVar(&r.credential, "credential", nil, "a `KEY=VALUE` option of the root's storage credential, never a secret; may be repeated")
}

func (r *rootFlags) options(cmd *cobra.Command) (levee.Options, error) {
	if cmd.Flags().Changed("storage-root") && r.root == "" {
		return levee.Options{}, usagef("--storage-root is empty")
	}
	credential, err := rootCredential(r.root, r.credential)
	return levee.Options{StorageRoot: r.root, RootCredential: credential}, err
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

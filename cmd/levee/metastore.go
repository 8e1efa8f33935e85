package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/metastore"
)

const (
	metastoreVariable = "LEVEE_METASTORE"
	defaultMetastore  = "./metastore"
)

// governance is the flags --metastore and --as, which are empty unless given.
type governance struct {
	address, principal string
	lake               *levee.Lake // once it is open
}

func (g *governance) register(root *cobra.Command) {
	// The variable is not the flag's default, since help would print its password.
	f := root.PersistentFlags()
	f.StringVar(&g.address, "metastore", "", "the metastore's `FOLDER` or postgres:// URL (default $"+metastoreVariable+", or "+defaultMetastore+")")
	f.StringVar(&g.principal, "as", "", "act as this `PRINCIPAL` of the metastore (default admin)")
}

// check refuses empty flags: an unset shell variable must not come to mean admin.
func (g *governance) check(given func(flag string) bool) error {
	switch {
	case given("as") && g.principal == "":
		return usagef("--as is empty")
	case given("metastore") && g.address == "":
		return usagef("--metastore is empty")
	}
	g.address = cmp.Or(g.address, os.Getenv(metastoreVariable))
	return checkAddress(g.address)
}

// checkAddress refuses, without quoting it, an address whose password would end
// up in a folder's name or be taken for the name of a host or a database.
func checkAddress(address string) error {
	scheme, rest, _ := strings.Cut(address, "://")
	if scheme != "postgres" && scheme != "postgresql" {
		if secret.MatchString(address) {
			return usagef("the metastore is a folder or a URL that starts with postgres://, and this is neither")
		}
		return nil
	}
	if end := strings.IndexAny(rest, "/?#"); end >= 0 && strings.Contains(rest[end:], "@") {
		return usagef("the PostgreSQL URL is ambiguous; percent-encode any /, ?, # or @ in its values")
	}
	return nil
}

// secret matches what may hold a PostgreSQL password.
var secret = regexp.MustCompile(`(?i)postgres(ql)?:(.*@|/+[^/\s,])\S*|\bpassword\s*=\s*('[^']*'|\S+)`)

// session opens the metastore, and makes it at first use. It returns nil for a
// command that has a path for its table, and neither flag.
func (g *governance) session(ctx context.Context, table string) (*levee.Session, error) {
	if secret.MatchString(table) && strings.Contains(table, "://") {
		return nil, usagef("TABLE is a name or a path; a PostgreSQL URL belongs in --metastore")
	}
	if g.address == "" && g.principal == "" && !isTableName(table) {
		return nil, nil //nolint:nilnil // no metastore is wanted
	}
	return g.open(ctx, levee.Options{})
}

func (g *governance) open(ctx context.Context, opts levee.Options) (_ *levee.Session, err error) {
	opts.Providers = providers
	if g.lake, err = levee.Open(ctx, cmp.Or(g.address, defaultMetastore), &opts); err != nil {
		return nil, err
	}
	return g.lake.As(cmp.Or(credentials.Principal(g.principal), catalog.Admin)), nil
}

// finish closes the metastore after a command that ended with err.
func (g *governance) finish(err error) error {
	if g.lake == nil {
		return err
	}
	return errors.Join(err, g.lake.Close())
}

func isTableName(table string) bool {
	parts := strings.Split(table, ".")
	return len(parts) == 3 && !slices.Contains(parts, "") && !metastore.IsPath(table)
}

// forSession spells a TABLE as a Session takes it, where a path has a slash.
func forSession(table string) string {
	if isTableName(table) || metastore.IsPath(table) {
		return table
	}
	return "./" + table
}

package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/metastore"
)

// Listing and revoking are flags, so that no name of a principal is a subcommand's.
func newTokenCommand(out *output, gov *governance) *cobra.Command {
	var (
		opts   catalog.TokenOptions
		list   bool
		revoke string
	)
	cmd := &cobra.Command{
		Use:   "token {PRINCIPAL | --list [PRINCIPAL] | --revoke ID}",
		Short: "Make, list or revoke the bearer tokens that the server takes",
		Long: `Print a new bearer token for a user or service principal.

The metastore keeps only its hash, so it is never shown again.`,
		Example: `  TOKEN=$(levee token analyst)
  levee token etl --lifetime 12h --comment 'nightly load'
  levee token --list
  levee token --revoke 01956f3a-7c1e-7d52-9a0b-3f6e2c8d41b7`,
		Args: func(cmd *cobra.Command, args []string) error {
			given := cmd.Flags().Changed
			switch {
			case list && given("revoke"), (list || given("revoke")) && (given("lifetime") || given("comment")):
				return usagef("--list and --revoke go neither together nor with --lifetime or --comment")
			case given("revoke") && (revoke == "" || len(args) > 0):
				return usagef("--revoke takes the id of one token, and no PRINCIPAL")
			case given("revoke"), list && len(args) == 0:
				return nil
			}
			return operands("PRINCIPAL")(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, holder := cmd.Context(), credentials.Principal(strings.Join(args, ""))
			session, err := gov.open(ctx, levee.Options{})
			switch {
			case err != nil:
				return err
			case list:
				return listTokens(ctx, out, session, holder)
			case revoke != "":
				return session.RevokeToken(ctx, revoke)
			}
			return makeToken(ctx, out, session, holder, &opts)
		},
	}
	f := cmd.Flags()
	f.Var((*lifetime)(&opts.Lifetime), "lifetime", "how long the token works, such as 45m, 12h or 30d (default 90d)")
	f.StringVar(&opts.Comment, "comment", "", "`TEXT` that says what the token is for")
	f.BoolVar(&list, "list", false, "list the tokens that still work, without their secrets")
	f.StringVar(&revoke, "revoke", "", "end the token with this `ID`")
	return cmd
}

func makeToken(ctx context.Context, out *output, session *levee.Session, holder credentials.Principal, opts *catalog.TokenOptions) error {
	bearer, token, err := session.CreateToken(ctx, holder, opts)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintln(out, bearer); err != nil { // nobody has it
		return errors.Join(errors.New("the token could not be printed: "+err.Error()), session.RevokeToken(ctx, token.ID))
	}
	tell("levee", fmt.Sprintf("token %s of %s expires at %s, and is not shown again", token.ID, token.Principal, token.ExpiresAt.Format(time.RFC3339)))
	return nil
}

type tokenReport struct {
	ID        string    `delta:"id"`
	Principal string    `delta:"principal"`
	Comment   string    `delta:"comment"`
	CreatedAt time.Time `delta:"created_at"`
	CreatedBy string    `delta:"created_by"`
	ExpiresAt time.Time `delta:"expires_at"`
}

func listTokens(ctx context.Context, out *output, session *levee.Session, holder credentials.Principal) error {
	var all []tokenReport
	list := func(ctx context.Context, page *catalog.PageOptions) (*catalog.Page[catalog.Token], error) {
		return session.Tokens(ctx, holder, page)
	}
	for t, err := range metastore.All(ctx, list) {
		if err != nil {
			return err
		}
		all = append(all, tokenReport{t.ID, string(t.Principal), t.Comment, t.CreatedAt, string(t.CreatedBy), t.ExpiresAt})
	}
	return writeStructs(out, all)
}

// A lifetime is a flag's positive duration, which may be given in days.
type lifetime time.Duration

func (l *lifetime) Type() string   { return "TIME" }
func (l *lifetime) String() string { return "" }

func (l *lifetime) Set(text string) error {
	const day = 24 * time.Hour
	d, err := time.ParseDuration(text)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, _ := strconv.ParseInt(number, 10, 64); 0 < days && days <= int64(math.MaxInt64/day) {
			d, err = time.Duration(days)*day, nil
		}
	}
	if err != nil || d <= 0 {
		return errors.New("it is a time above zero, such as 45m, 12h or 30d")
	}
	*l = lifetime(d)
	return nil
}

package metastore

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/metastore/db"
)

const (
	// A secret is the prefix, by which scanners can know it, and random bytes in hex.
	secretPrefix = "levee_"
	secretBytes  = 32

	defaultTokenLifetime = 90 * 24 * time.Hour
	maxTokenComment      = 1000
)

// A Token describes a bearer token. It holds no part of the secret.
type Token struct {
	ID                   string
	Principal            credentials.Principal
	Comment              string
	CreatedAt, ExpiresAt time.Time
	CreatedBy            credentials.Principal
}

// TokenOptions adjust the making of a token.
type TokenOptions struct {
	// Lifetime is how long the token works. Zero means 90 days.
	Lifetime time.Duration
	Comment  string
}

type tokenRow struct {
	id, principalID, comment string
	createdBy                credentials.Principal
	created, expires         int64 // milliseconds
}

const selectTokens = `SELECT id, principal_id, comment, created_by, created_at, expires_at FROM levee_tokens WHERE `

func (t *tokenRow) fields() []any {
	return []any{&t.id, &t.principalID, &t.comment, &t.createdBy, &t.created, &t.expires}
}

func (tx *txn) describeToken(t *tokenRow) Token {
	return Token{t.id, tx.nameOf(t.principalID), t.comment, time.UnixMilli(t.created).UTC(), time.UnixMilli(t.expires).UTC(), t.createdBy}
}

// hashOf needs neither salt nor stretching, as a secret is too random to guess.
func hashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// CreateToken makes a bearer token for a user or service principal. Only its hash is
// stored, so the secret cannot be had again.
//
// Anyone may make one for itself, and the metastore's owner for anyone. A remote
// caller may make none: it would outlast the expiry or revocation of the caller's own.
func (c *Client) CreateToken(ctx context.Context, principal credentials.Principal, opts *TokenOptions) (secret string, token *Token, err error) {
	given := *cmp.Or(opts, &TokenOptions{})
	random := make([]byte, secretBytes)
	_, _ = rand.Read(random) // it never fails
	secret = secretPrefix + hex.EncodeToString(random)
	err = c.change(ctx, "CREATE TOKEN", TheMetastore(), func(tx *txn) error {
		tx.event.Detail = string(principal)
		if err := tx.requireEmbedded("make a token"); err != nil {
			return err
		}
		holder, err := tx.findHolder(principal, "make a token for another principal")
		switch {
		case err != nil:
			return err
		case given.Lifetime < 0:
			return Invalidf("a token cannot have a lifetime of %s", given.Lifetime)
		case !isPlainText(given.Comment) || utf8.RuneCountInString(given.Comment) > maxTokenComment:
			return Invalidf("a token's comment has at most %d characters, all printable", maxTokenComment)
		}
		now, id := time.Now(), uuid.Must(uuid.NewV7()) // which sorts by time
		t := &tokenRow{id.String(), holder.id, given.Comment, tx.me.name, now.UnixMilli(), now.Add(cmp.Or(given.Lifetime, defaultTokenLifetime)).UnixMilli()}
		token = new(tx.describeToken(t))
		tx.event.Detail = fmt.Sprintf("%s for %q until %s", t.id, holder.name, token.ExpiresAt.Format(time.RFC3339))
		return cmp.Or(tx.Exec(`DELETE FROM levee_tokens WHERE principal_id = $1 AND expires_at <= $2`, holder.id, t.created),
			tx.Exec(`INSERT INTO levee_tokens (id, principal_id, comment, created_by, created_at, expires_at, hash) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
				t.id, t.principalID, t.comment, string(t.createdBy), t.created, t.expires, hashOf(secret)))
	})
	if err != nil {
		return "", nil, err
	}
	return secret, token, nil
}

// findHolder finds a principal whose tokens the caller may manage.
func (tx *txn) findHolder(name credentials.Principal, ofAnother string) (*principal, error) {
	if nameKey(name) != nameKey(tx.me.name) {
		if err := tx.requireAdmin(ofAnother); err != nil {
			return nil, err
		}
	}
	holder, err := tx.findPrincipal(name)
	if err == nil && holder.kind == Group {
		return nil, Invalidf("%q is a group; only users and service principals have tokens", holder.name)
	}
	return holder, err
}

// Tokens lists the tokens of a principal that still work, oldest first. With an empty
// principal it lists all that the caller may see: its own, or for the metastore's
// owner everyone's.
func (c *Client) Tokens(ctx context.Context, principal credentials.Principal, opts *PageOptions) (page *Page[Token], err error) {
	err = c.read(ctx, "LIST TOKENS", TheMetastore(), func(tx *txn) error {
		tx.event.Detail = string(principal)
		size, after, err := opts.bounds()
		if err != nil {
			return err
		}
		where, args := `id > $1 AND expires_at > $2`, []any{after, time.Now().UnixMilli(), size + 1}
		if principal != "" || !tx.isAdmin() {
			holder, err := tx.findHolder(cmp.Or(principal, tx.me.name), "list another principal's tokens")
			if err != nil {
				return err
			}
			where, args = where+` AND principal_id = $4`, append(args, holder.id)
		}
		all, err := db.All(tx.Tx, (*tokenRow).fields, selectTokens+where+` ORDER BY id LIMIT $3`, args...)
		page = pageOf(all, size, func(t tokenRow) string { return t.id }, func(t tokenRow) Token { return tx.describeToken(&t) })
		return err
	})
	return orNil(page, err)
}

// RevokeToken ends the token with this ID. That binds the next call in every process,
// also of a Client that it has already authenticated. Anyone may revoke its own, and
// the metastore's owner any; to others it is not found.
func (c *Client) RevokeToken(ctx context.Context, id string) error {
	return c.change(ctx, "REVOKE TOKEN", TheMetastore(), func(tx *txn) error {
		if uuid.Validate(id) != nil { // it may be the secret, so it is neither logged nor quoted
			return Invalidf("a token is revoked by its id, which the list of tokens has")
		}
		tx.event.Detail = id
		t, err := tx.liveToken("id", id)
		if err != nil {
			return err
		} else if t == nil || t.principalID != tx.me.id && !tx.isAdmin() {
			return notFound("the token " + id)
		}
		tx.event.Detail = fmt.Sprintf("%s of %q", id, tx.nameOf(t.principalID))
		return tx.Exec(`DELETE FROM levee_tokens WHERE id = $1`, id)
	})
}

package metastore

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/metastore/db"
)

func (l *lake) token(holder credentials.Principal) (string, *Token) {
	l.Helper()
	secret, token, err := l.admin.CreateToken(l.ctx, holder, nil)
	must(l, err)
	return secret, token
}

func (l *lake) remote(holder credentials.Principal) *Client {
	secret, _ := l.token(holder)
	return must1(l.Authenticate(l.ctx, secret))
}

func (l *lake) events(action string) []AuditEvent {
	return slices.DeleteFunc(must1(l.admin.AuditLog(l.ctx, nil)).Items, func(e AuditEvent) bool { return e.Action != action })
}

func tokenError(_ string, _ *Token, err error) error { return err }

func TestATokenEndsInEveryProcess(t *testing.T) {
	eachLake(t, func(l *lake) {
		other := open(l, l.address, nil)
		unknown := errOf(other.Authenticate(l.ctx, secretPrefix+strings.Repeat("0", 2*secretBytes)))
		for how, end := range map[string]func(*Token){
			"revoked": func(token *Token) { must(l, l.admin.RevokeToken(l.ctx, token.ID)) },
			"expired": func(*Token) { l.exec(`UPDATE levee_tokens SET expires_at = $1`, time.Now().UnixMilli()) },
			"dropped": func(*Token) {
				must(l, l.admin.DropPrincipal(l.ctx, User, "ann"), l.admin.CreatePrincipal(l.ctx, User, "ann"))
			},
		} {
			l.grant(Location("data"), "ann", ReadFiles)
			secret, token := l.token("ANN")
			ann := must1(other.Authenticate(l.ctx, secret))
			scope := must1(ann.Path(l.path("data"), nil))
			if must(l, errOf(scope.Begin(l.ctx, credentials.Read))); ann.Principal() != "ann" {
				l.Errorf("the token is %q's", ann.Principal())
			}
			end(token)
			err := errOf(other.Authenticate(l.ctx, secret))
			fails(l, ErrUnauthenticated, err, errOf(ann.Get(l.ctx, TheMetastore())), errOf(scope.Begin(l.ctx, credentials.Read)),
				ann.SetComment(l.ctx, Catalog("c"), ""))
			if fmt.Sprint(err) != unknown.Error() {
				l.Errorf("%s: got %v, and for an unknown one %v", how, err, unknown)
			}
			if left := must1(l.admin.Tokens(l.ctx, "", nil)).Items; len(left) > 0 {
				l.Errorf("%s: the list has %v", how, left)
			}
		}
	})
}

func TestARememberedTokenExpires(t *testing.T) {
	t.Parallel()
	l := newLake(t, databases["sqlite"](t), Options{})
	secret, token := l.token("ann")
	ann := must1(l.Authenticate(l.ctx, secret))
	must(t, errOf(ann.Get(l.ctx, TheMetastore())))
	if life := token.ExpiresAt.Sub(token.CreatedAt); life != 90*24*time.Hour {
		t.Errorf("it lives for %s", life)
	}
	for _, entry := range l.memo.entries.Range { // as the clock does, with no new generation
		if row, ok := entry.(*tokenRow); ok {
			row.expires = time.Now().UnixMilli()
		}
	}
	fails(t, ErrUnauthenticated, errOf(l.Authenticate(l.ctx, secret)), errOf(ann.Get(l.ctx, TheMetastore())))
}

func TestWhoManagesTokens(t *testing.T) {
	eachLake(t, func(l *lake) {
		ctx := l.ctx
		_, anns, err := l.ann.CreateToken(ctx, "ann", &TokenOptions{Lifetime: time.Hour, Comment: "mine"})
		_, bobs := l.token("bob")
		must(l, err)
		refused(l, tokenError(l.ann.CreateToken(ctx, "bob", nil)), tokenError(l.ann.CreateToken(ctx, "nobody", nil)), errOf(l.ann.Tokens(ctx, "bob", nil)))
		fails(l, ErrNotFound, tokenError(l.admin.CreateToken(ctx, "nobody", nil)), l.ann.RevokeToken(ctx, bobs.ID))
		fails(l, ErrInvalid, tokenError(l.admin.CreateToken(ctx, Admins, nil)),
			tokenError(l.admin.CreateToken(ctx, "ann", &TokenOptions{Lifetime: -1})), tokenError(l.admin.CreateToken(ctx, "ann", &TokenOptions{Comment: "\x1b[2J"})))

		if own := must1(l.ann.Tokens(ctx, "", nil)).Items; len(own) != 1 || own[0] != *anns || anns.ExpiresAt.Sub(anns.CreatedAt) != time.Hour {
			l.Errorf("ann sees %v, and made %v", own, anns)
		}
		first := must1(l.admin.Tokens(ctx, "", &PageOptions{Size: 1}))
		second := must1(l.admin.Tokens(ctx, "", &PageOptions{Size: 1, Token: first.Next}))
		if all := slices.Concat(first.Items, second.Items); !slices.Equal(all, []Token{*anns, *bobs}) || second.Next != "" {
			l.Errorf("admin sees %v", all)
		}

		admin := l.remote(Admin)
		refused(l, tokenError(admin.CreateToken(ctx, Admin, &TokenOptions{Lifetime: time.Second})), tokenError(admin.CreateToken(ctx, "ann", nil)))
		must(l, admin.RevokeToken(ctx, bobs.ID), l.remote("ann").RevokeToken(ctx, anns.ID))
	})
}

func TestNoSecretIsKept(t *testing.T) {
	eachLake(t, func(l *lake) {
		secret, token := l.token("ann")
		ann := must1(l.Authenticate(l.ctx, secret))
		mistake := l.admin.RevokeToken(l.ctx, secret)
		fails(l, ErrInvalid, mistake)
		fails(l, ErrUnauthenticated, errOf(l.Authenticate(l.ctx, secret+"0")), errOf(l.Authenticate(l.ctx, hashOf(secret))))
		must(l, RecordCall(l.ctx, ann, "GET /tables", nil))
		var stored []string
		must(l, l.db.Read(l.ctx, func(tx *db.Tx) (err error) {
			stored, err = db.All(tx, func(s *string) []any { return []any{s} }, `SELECT id || hash || comment FROM levee_tokens`)
			return err
		}))
		if all := fmt.Sprintf("%v %+v %+v %v", mistake, must1(l.admin.AuditLog(l.ctx, nil)), ann, stored); strings.Contains(all, secret[len(secretPrefix):][:16]) {
			l.Errorf("the secret is in %s", all)
		}
		for _, action := range []string{"CREATE TOKEN", "CALL"} {
			if events := l.events(action); len(events) != 1 || !strings.Contains(events[0].Detail, token.ID) {
				l.Errorf("%s: %+v", action, events)
			}
		}
	})
}

func TestStrangersCannotFillTheAuditLog(t *testing.T) {
	t.Parallel()
	l := newLake(t, databases["sqlite"](t), Options{})
	for i := range 100 {
		fails(t, ErrUnauthenticated, errOf(l.Authenticate(l.ctx, fmt.Sprintf("%s%064d", secretPrefix, i))))
	}
	if remembered := l.memo.size.Load(); remembered > 10 {
		t.Errorf("the memo has %d entries", remembered)
	}
	l.failedLogins.spent = l.failedLogins.spent.Add(-quotaInterval)
	fails(t, ErrUnauthenticated, errOf(l.Authenticate(l.ctx, "")), errOf(l.Authenticate(l.ctx, "")))
	if events := l.events("AUTHENTICATE"); len(events) != quotaBurst+1 || events[0].Allowed || !strings.HasPrefix(events[0].Detail, "91 failures") {
		t.Errorf("got %+v", events)
	}
}

func TestConcurrentEventsAreEachStoredOnce(t *testing.T) {
	eachLake(t, func(l *lake) {
		ended, cancel := context.WithCancel(l.ctx)
		cancel()
		const callers, calls = 40, 5
		var group sync.WaitGroup
		for i := range callers {
			group.Go(func() {
				for j := range calls {
					if err := RecordCall(ended, l.ann, fmt.Sprint(i, " ", j), nil); err != nil {
						l.Error(err)
					}
				}
			})
		}
		group.Wait()
		events, distinct := l.events("CALL"), map[string]bool{}
		for _, e := range events {
			distinct[e.Detail] = true
		}
		if len(events) != callers*calls || len(distinct) != len(events) {
			l.Errorf("%d events, %d of them distinct", len(events), len(distinct))
		}
	})
}

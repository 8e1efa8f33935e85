package server

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/levee/levee/credentials"
)

func TestAPoolLeavesSomeForOthers(t *testing.T) {
	for size, want := range map[int64][]int{1: {1, 0}, 2: {1, 1, 0}, 3: {2, 1, 0}, 4: {3, 1, 0}, 64: {48, 12, 3, 1, 0}} {
		p, got := &pool{size: size}, make([]int, len(want))
		var claims []*claim
		for i := range got {
			who := credentials.Principal(rune('a' + i))
			for c := p.try(who, 1); c != nil; c = p.try(who, 1) {
				claims = append(claims, c)
				got[i]++
			}
		}
		for _, c := range claims {
			c.release()
			c.release()
		}
		if !slices.Equal(got, want) || p.used != 0 || len(p.accounts) != 0 {
			t.Errorf("of %d the principals got %v, want %v; %d and %d accounts are left", size, got, want, p.used, len(p.accounts))
		}
	}
}

func TestAPoolServesPrincipalsInTurn(t *testing.T) {
	p := &pool{size: 1}
	var claims []*claim
	for _, who := range "aaaabbc" {
		c, _ := p.ask(credentials.Principal(who), 1)
		claims = append(claims, c)
	}
	for i, want := range []bool{1: false, 4: true, 5: false, 6: true} {
		if i > 0 && claims[i].isOwed() != want {
			t.Errorf("claim %d is owed: got %v", i, !want)
		}
	}
	var order strings.Builder
	for len(claims) > 0 {
		i := slices.IndexFunc(claims, func(c *claim) bool { return c.held })
		order.WriteString(string(claims[i].account.principal))
		claims[i].release()
		claims = slices.Delete(claims, i, i+1)
	}
	if got := order.String(); got != "abcabaa" {
		t.Errorf("served %s", got)
	}
}

func TestAQueueIsBoundedForEachPrincipal(t *testing.T) {
	p := &pool{size: 1}
	for range 1 + maxWaiting {
		if _, err := p.ask("a", 1); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := p.ask("a", 1); !errors.Is(err, errQueueFull) {
		t.Errorf("got %v", err)
	}
	if _, err := p.ask("b", 1); err != nil {
		t.Error(err)
	}
}

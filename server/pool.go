package server

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/levee/levee/credentials"
)

// maxWaiting bounds one principal's queue at a pool.
const maxWaiting = 1024

var errQueueFull = errors.New("the queue is full")

// A pool shares out turns or bytes among principals. Past its first claim, a
// principal gets at most three quarters of what the others leave, so there is
// some for the next one. What comes free goes to whoever holds least, and among
// equals to each in turn.
type pool struct {
	size int64

	mu   sync.Mutex
	used int64
	// accounts are those that hold or wait. The last to give something back is last.
	accounts []*account
}

type account struct {
	principal credentials.Principal
	held      int64
	waiting   []*claim
}

// A claim is an amount of a pool. Nil is none.
type claim struct {
	pool    *pool
	account *account
	amount  int64
	granted chan struct{} // closed once it is
	held    bool
}

// ask queues a claim, which must be released whether or not it is granted.
func (p *pool) ask(who credentials.Principal, amount int64) (*claim, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.accounts, func(a *account) bool { return a.principal == who })
	if i < 0 {
		i, p.accounts = len(p.accounts), append(p.accounts, &account{principal: who})
	}
	a := p.accounts[i]
	if len(a.waiting) == maxWaiting {
		return nil, errQueueFull
	}
	c := &claim{pool: p, account: a, amount: amount, granted: make(chan struct{})}
	a.waiting = append(a.waiting, c)
	p.grant()
	return c, nil
}

// try gives a claim that is granted at once, or nil.
func (p *pool) try(who credentials.Principal, amount int64) *claim {
	c, err := p.ask(who, amount)
	if err != nil {
		return nil
	}
	select {
	case <-c.granted:
		return c
	default:
		c.release()
		return nil
	}
}

// load gives the amount that is held, and the number of claims that wait.
func (p *pool) load() (held, waiting int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, a := range p.accounts {
		waiting += int64(len(a.waiting))
	}
	return p.used, waiting
}

func (p *pool) grant() {
	for {
		var next *account
		for _, a := range p.accounts {
			if len(a.waiting) > 0 && p.admits(a, a.waiting[0].amount) && (next == nil || a.held < next.held) {
				next = a
			}
		}
		if next == nil {
			return
		}
		c := next.waiting[0]
		next.waiting = slices.Delete(next.waiting, 0, 1)
		c.held, next.held, p.used = true, next.held+c.amount, p.used+c.amount
		close(c.granted)
	}
}

func (p *pool) admits(a *account, amount int64) bool {
	left := p.size - p.used - amount
	return left >= 0 && (a.held == 0 || (a.held+amount+2)/3 <= left)
}

func (c *claim) wait(ctx context.Context) error {
	select {
	case <-c.granted:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// isOwed reports whether a claim is the first of a principal that has no turn,
// while another has several, or the only one.
func (c *claim) isOwed() bool {
	p := c.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	return c.held || c.account.held == 0 && c.account.waiting[0] == c &&
		slices.ContainsFunc(p.accounts, func(a *account) bool { return a.held > 1 || a.held == p.size })
}

// release gives a claim back, or takes it out of the queue. It may be called again.
func (c *claim) release() {
	if c == nil || c.account == nil {
		return
	}
	p, a := c.pool, c.account
	p.mu.Lock()
	defer p.mu.Unlock()
	if c.account = nil; c.held {
		a.held, p.used = a.held-c.amount, p.used-c.amount
	} else {
		a.waiting = slices.DeleteFunc(a.waiting, func(other *claim) bool { return other == c })
	}
	idle := a.held == 0 && len(a.waiting) == 0
	if c.held || idle {
		p.accounts = slices.DeleteFunc(p.accounts, func(other *account) bool { return other == a })
		if !idle {
			p.accounts = append(p.accounts, a)
		}
	}
	p.grant()
}

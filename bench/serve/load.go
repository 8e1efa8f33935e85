package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const readers = "readers"

type table struct {
	name, id string
	// phase goes up before a change of the grant is sent, and again when it has returned.
	phase atomic.Int64
}

// The phases repeat.
const (
	granted = iota
	revoking
	revoked
	granting
	phases
)

type load struct {
	api, adminToken string
	tokens          []string
	tables          []*table

	// Calls that succeeded, were refused, and were made while a revoke was sure to hold.
	allowed, refused, afterRevoke atomic.Int64
	changes                       int
}

type figures struct {
	Seconds     float64 `json:"seconds"`
	Allowed     int64   `json:"allowed"`
	Refused     int64   `json:"refused"`
	AfterRevoke int64   `json:"after_revoke"`
	Changes     int     `json:"changes"`
	Median      float64 `json:"median"`
	P99         float64 `json:"p99"`
	Slowest     float64 `json:"slowest"`
	ServerCPU   float64 `json:"server_cpu"`
}

func (l *load) run(ctx context.Context) (*figures, error) {
	started := time.Now()
	group, ctx := errgroup.WithContext(ctx)
	running := func() bool { return ctx.Err() == nil && time.Since(started) < *duration }
	group.Go(func() error { return l.change(ctx, running) })
	times := make([][]time.Duration, len(l.tokens))
	for i, token := range l.tokens {
		group.Go(func() error {
			c, choice := newCaller(token), rand.New(rand.NewPCG(1, uint64(i)))
			for running() {
				took, err := l.resolve(ctx, c, l.tables[choice.IntN(len(l.tables))])
				if err != nil {
					return err
				}
				times[i] = append(times[i], took)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if l.afterRevoke.Load() == 0 {
		return nil, errors.New("no call followed a revoke, so none was checked; run for longer")
	}
	seconds, all := time.Since(started).Seconds(), slices.Concat(times...)
	slices.Sort(all)
	percentile := func(p int) float64 { return all[(len(all)*p+99)/100-1].Seconds() }
	return &figures{
		Seconds: seconds, Allowed: l.allowed.Load(), Refused: l.refused.Load(), AfterRevoke: l.afterRevoke.Load(), Changes: l.changes,
		Median: percentile(50), P99: percentile(99), Slowest: percentile(100),
	}, nil
}

// change takes the tables in turn: it revokes one, and grants again the one that it
// revoked a tenth of the tables before.
func (l *load) change(ctx context.Context, running func() bool) error {
	admin, lag := newCaller(l.adminToken), max(1, len(l.tables)/10)
	for i := 0; running(); i++ {
		err := l.toggle(ctx, admin, l.tables[i%len(l.tables)], "remove")
		if err == nil && i >= lag {
			err = l.toggle(ctx, admin, l.tables[(i-lag)%len(l.tables)], "add")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *load) toggle(ctx context.Context, admin *caller, t *table, verb string) error {
	t.phase.Add(1)
	change := fmt.Sprintf(`{"changes": [{"principal": %q, %q: ["SELECT"]}]}`, readers, verb)
	status, body, err := admin.call(ctx, http.MethodPatch, l.api+"/permissions/table/"+t.name, change)
	if err != nil || status != http.StatusOK {
		return errors.Join(err, fmt.Errorf("%s SELECT on %s: %d %s", verb, t.name, status, body))
	}
	t.phase.Add(1)
	l.changes++
	time.Sleep(*pause)
	return nil
}

// resolve asks for a table. Either answer is right only if a change that allows it
// was under way at some time during the call.
func (l *load) resolve(ctx context.Context, c *caller, t *table) (time.Duration, error) {
	before, started := t.phase.Load(), time.Now()
	status, body, err := c.call(ctx, http.MethodGet, l.api+"/tables/"+t.name, "")
	took, steady := time.Since(started), t.phase.Load() == before
	switch {
	case err != nil:
		return 0, err
	case status == http.StatusOK && steady && before%phases == revoked:
		return 0, fmt.Errorf("%s was resolved by a call that started after its revoke had returned", t.name)
	case status == http.StatusForbidden && steady && before%phases == granted:
		return 0, fmt.Errorf("%s was refused to a call that started after its grant had returned", t.name)
	case status == http.StatusOK && bytes.Contains(body, []byte(t.id)) && bytes.Contains(body, []byte(`"columns":[{`)):
		l.allowed.Add(1)
	case status == http.StatusForbidden:
		if l.refused.Add(1); steady && before%phases == revoked {
			l.afterRevoke.Add(1)
		}
	default:
		return 0, fmt.Errorf("%s: %d %s", t.name, status, body)
	}
	return took, nil
}

// A caller has a connection of its own.
type caller struct {
	client        http.Client
	authorization string
}

func newCaller(token string) *caller {
	return &caller{http.Client{Transport: &http.Transport{}, Timeout: time.Minute}, "Bearer " + token}
}

func (c *caller) call(ctx context.Context, method, url, content string) (status int, body []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(content))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Authorization", c.authorization)
	response, err := c.client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	body, err = io.ReadAll(response.Body)
	return response.StatusCode, body, errors.Join(err, response.Body.Close())
}

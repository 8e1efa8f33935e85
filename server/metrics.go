package server

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/levee/levee/server/internal/api"
)

// An exposition is a reply in Prometheus' text format.
type exposition []byte

const expositionType = "text/plain; version=0.0.4; charset=utf-8"

// durationBounds are the upper bounds of the buckets, in seconds.
var durationBounds = [...]float64{0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300}

// A callKind holds nothing that a caller chose, so there are few.
type callKind struct {
	method, route string
	status        int
}

type callTally struct {
	count   int64
	seconds float64
	within  [len(durationBounds)]int64
}

// callMetrics sum up the calls that a Server has answered.
type callMetrics struct {
	mu      sync.Mutex
	tallies map[callKind]callTally
}

func (m *callMetrics) add(route api.Route, status int, took time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	kind := callKind{route.Method, route.Pattern, status}
	tally := m.tallies[kind]
	tally.count++
	tally.seconds += took.Seconds()
	for i, bound := range durationBounds {
		if took.Seconds() <= bound {
			tally.within[i]++
		}
	}
	m.tallies[kind] = tally
}

func (m *callMetrics) expose() (text exposition) {
	m.mu.Lock()
	defer m.mu.Unlock()
	kinds := slices.SortedFunc(maps.Keys(m.tallies), func(a, b callKind) int {
		return cmp.Or(cmp.Compare(a.route, b.route), cmp.Compare(a.method, b.method), cmp.Compare(a.status, b.status))
	})
	const requests, duration = "levee_http_requests_total", "levee_http_request_duration_seconds"
	text = text.family(requests, "counter", "Calls answered.")
	for _, kind := range kinds {
		text = fmt.Appendf(text, "%s{%s} %d\n", requests, kind.labels(), m.tallies[kind].count)
	}
	text = text.family(duration, "histogram", "Time until the reply was ready.")
	for _, kind := range kinds {
		labels, tally := kind.labels(), m.tallies[kind]
		for i, bound := range durationBounds {
			text = fmt.Appendf(text, "%s_bucket{%s,le=\"%g\"} %d\n", duration, labels, bound, tally.within[i])
		}
		text = fmt.Appendf(text, "%s_bucket{%s,le=\"+Inf\"} %d\n", duration, labels, tally.count)
		text = fmt.Appendf(text, "%s_sum{%s} %g\n", duration, labels, tally.seconds)
		text = fmt.Appendf(text, "%s_count{%s} %d\n", duration, labels, tally.count)
	}
	return text
}

func (k callKind) labels() string {
	return fmt.Sprintf(`method=%q,route=%q,status="%d"`, k.method, k.route, k.status)
}

func (e exposition) family(name, kind, help string) exposition {
	return fmt.Appendf(e, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
}

func (e exposition) gauge(name, help string, value int64) exposition {
	return fmt.Appendf(e.family(name, "gauge", help), "%s %d\n", name, value)
}

func (s *Server) metricsRoute() api.Route {
	return api.Route{Method: http.MethodGet, Pattern: "/metrics", Handle: func(call *api.Call) (any, error) {
		if err := call.Session.AdmitMetrics(call.Context()); err != nil {
			return nil, err
		}
		running, queued := s.statements.load()
		return s.calls.expose().
			gauge("levee_statements_running", "Calls that read rows and have a turn.", running).
			gauge("levee_statements_queued", "Calls that read rows and wait for a turn.", queued), nil
	}}
}

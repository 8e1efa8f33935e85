package testproxy

import (
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
)

// A Fault is what the proxy does to one request.
type Fault string

const (
	Pass       Fault = "passed"
	Busy       Fault = "503"                // the server never sees it
	BusyAfter  Fault = "503 after it acted" // the server's reply is replaced
	DropReply  Fault = "reply dropped"      // the server acts, and the connection closes
	CutRequest Fault = "request cut"        // the connection closes halfway through the request
	CutReply   Fault = "reply cut"          // the connection closes halfway through the reply's body
	Forbidden  Fault = "403"                // the server never sees it; as after a change of keys
)

// Faults lists those that a retry can overcome.
var Faults = []Fault{Busy, BusyAfter, DropReply, CutRequest, CutReply}

// Random fails a share of the requests, in a sequence that the seed fixes.
func Random(seed uint64, share float64) func(*http.Request) Fault {
	rng := rand.New(rand.NewPCG(seed, 0))
	return SparingRetries(func() Fault {
		if rng.Float64() >= share {
			return Pass
		}
		return Faults[rng.IntN(len(Faults))]
	})
}

// SparingRetries asks next, one call at a time, for each request's fault. It
// passes a request that repeats or resumes one that has just failed, so a client
// that retries must get through.
func SparingRetries(next func() Fault) func(*http.Request) Fault {
	var mu sync.Mutex
	failed := map[string]bool{}
	return func(r *http.Request) Fault {
		mu.Lock()
		defer mu.Unlock()
		_, rangeEnd, _ := strings.Cut(r.Header.Get("Range")+r.Header.Get("X-Ms-Range"), "-")
		key := r.Method + " " + r.RequestURI + " " + rangeEnd
		fault := Pass
		if !failed[key] {
			fault = next()
		}
		failed[key] = fault != Pass
		return fault
	}
}

package testproxy

import (
	"math/rand/v2"
	"net/http"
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

// Random fails a share of the requests, in a sequence that the seed fixes. It
// spares any method and URI that it has failed limit times, so a client that
// retries that often must get through.
func Random(seed uint64, share float64, limit int) func(*http.Request) Fault {
	var mu sync.Mutex
	rng := rand.New(rand.NewPCG(seed, 0))
	failed := map[string]int{}
	return func(r *http.Request) Fault {
		mu.Lock()
		defer mu.Unlock()
		key := r.Method + " " + r.RequestURI
		if rng.Float64() >= share || failed[key] == limit {
			return Pass
		}
		failed[key]++
		return Faults[rng.IntN(len(Faults))]
	}
}

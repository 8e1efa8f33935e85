// Package testproxy stands between a client and an HTTP server on this machine,
// to count the requests and to fail chosen ones as networks and busy servers do.
package testproxy

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing/iotest"
)

// A Proxy forwards requests unchanged, Host included, so signatures stay valid.
type Proxy struct {
	// URL stands in for the target's, path and all.
	URL string

	target    *url.URL
	decide    func(*http.Request) Fault
	server    *httptest.Server
	transport *http.Transport

	mu       sync.Mutex
	requests []Request
}

// A Request is one that the proxy has received.
type Request struct {
	Method, URI string
	Fault       Fault
}

func (r Request) String() string { return fmt.Sprintf("%s %s (%s)", r.Method, r.URI, r.Fault) }

// New starts a proxy for a loopback URL. It calls decide, concurrently, before
// it forwards each request; decide may block. Nil passes everything.
func New(target string, decide func(*http.Request) Fault) (*Proxy, error) {
	u, err := url.Parse(target)
	if err != nil {
		return nil, err
	}
	if !net.ParseIP(u.Hostname()).IsLoopback() {
		return nil, fmt.Errorf("testproxy: %s is not a loopback address", target)
	}
	if decide == nil {
		decide = func(*http.Request) Fault { return Pass }
	}
	p := &Proxy{target: u, decide: decide, transport: &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 64}}
	p.server = httptest.NewServer(http.HandlerFunc(p.serve))
	p.URL = p.server.URL + u.Path
	return p, nil
}

// Close waits for the requests under way.
func (p *Proxy) Close() {
	p.server.Close()
	p.transport.CloseIdleConnections()
}

// Take returns the requests that have come since the last call.
func (p *Proxy) Take() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	taken := p.requests
	p.requests = nil
	return taken
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	fault := p.decide(r)
	p.mu.Lock()
	p.requests = append(p.requests, Request{r.Method, r.RequestURI, fault})
	p.mu.Unlock()

	switch fault {
	case Busy:
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(http.StatusServiceUnavailable)
	case Forbidden:
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(http.StatusForbidden)
	case BusyAfter:
		p.forward(httptest.NewRecorder(), r, nil)
		w.WriteHeader(http.StatusServiceUnavailable)
	case DropReply:
		p.forward(httptest.NewRecorder(), r, nil)
		panic(http.ErrAbortHandler)
	case CutRequest:
		if r.ContentLength > 0 {
			r.Body = half(r.Body, r.ContentLength)
			p.forward(httptest.NewRecorder(), r, nil)
		}
		panic(http.ErrAbortHandler)
	case CutReply:
		p.forward(w, r, func(reply *http.Response) error {
			reply.Body = half(reply.Body, reply.ContentLength)
			return nil
		})
	default:
		p.forward(w, r, nil)
	}
}

func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, modify func(*http.Response) error) {
	proxy := httputil.ReverseProxy{
		Rewrite:        func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = p.target.Scheme, p.target.Host },
		Transport:      p.transport,
		ModifyResponse: modify,
		ErrorLog:       log.New(io.Discard, "", 0),
	}
	if modify != nil {
		proxy.FlushInterval = -1 // what comes before a cut must arrive
	}
	proxy.ServeHTTP(w, r)
}

// half fails after half of a body, or after a few bytes if its length is unknown.
func half(body io.ReadCloser, length int64) io.ReadCloser {
	if length < 0 {
		length = 100
	}
	return struct {
		io.Reader
		io.Closer
	}{io.MultiReader(io.LimitReader(body, length/2), iotest.ErrReader(errors.New("cut"))), body}
}

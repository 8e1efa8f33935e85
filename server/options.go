package server

import (
	"crypto/tls"
	"log/slog"
	"runtime"
	"time"
)

// Options configure a Server. A limit that is not above zero has its default.
type Options struct {
	// Logger gets a record for each call, and the causes of internal errors. It
	// gets no token, credential, body or query string. Nil discards it.
	Logger *slog.Logger
	// TLS makes [Server.Serve] speak HTTPS. It must have a certificate.
	TLS *tls.Config

	// MaxBodyBytes bounds a request's body. The default is 1 MiB.
	MaxBodyBytes int64
	// Timeout bounds each step of a call: receiving its headers, receiving its
	// body, its work or its wait for a turn, and sending its reply. The default
	// is 30 seconds.
	Timeout time.Duration
	// ShutdownTimeout is how long [Server.Serve] lets calls finish before it
	// cancels them. The default is 20 seconds.
	ShutdownTimeout time.Duration

	// MaxStatements is how many SQL statements may run at once. One principal
	// gets at most three quarters of the turns that others leave, or one. The
	// default is the number of processors, and at least 4.
	MaxStatements int
	// StatementTimeout bounds a statement's work. The default is a minute.
	StatementTimeout time.Duration
	// StatementMemory is the bytes that a statement may hold, and StatementScratch those
	// that a query may spill to os.TempDir. The defaults are 512 MiB and 8 GiB.
	StatementMemory, StatementScratch int64
	// MaxRows and MaxResultBytes bound the rows in a statement's reply. The
	// defaults are 10,000 and 16 MiB.
	MaxRows, MaxResultBytes int64
}

// DefaultOptions returns the options that nil stands for.
func DefaultOptions() Options { return Options{}.withDefaults() }

func (o Options) withDefaults() Options {
	if o.Logger == nil {
		o.Logger = slog.New(slog.DiscardHandler)
	}
	fill(&o.MaxBodyBytes, 1<<20)
	fill(&o.Timeout, 30*time.Second)
	fill(&o.ShutdownTimeout, 20*time.Second)
	fill(&o.MaxStatements, max(4, runtime.GOMAXPROCS(0)))
	fill(&o.StatementTimeout, time.Minute)
	fill(&o.StatementMemory, 512<<20)
	fill(&o.StatementScratch, 8<<30)
	fill(&o.MaxRows, 10_000)
	fill(&o.MaxResultBytes, 16<<20)
	return o
}

func fill[T ~int | ~int64](limit *T, fallback T) {
	if *limit <= 0 {
		*limit = fallback
	}
}

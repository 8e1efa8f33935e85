package main

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/test/testproxy"
	"github.com/levee/levee/storage"
)

var twoWorkers = map[string]string{"GOMAXPROCS": "2"}

// A faultyLoad is a load that runs behind a proxy, into a table of its own.
type faultyLoad struct {
	*process
	name, table string
	proxy       *testproxy.Proxy
}

// startFaulty does not wait for the load, which spends most of its time between retries.
func (b bucket) startFaulty(t *testing.T, name string, decide func(*http.Request) testproxy.Fault) faultyLoad {
	t.Helper()
	faulty, proxy := b.with(twoWorkers).behind(t, decide)
	table := b.root + strings.ReplaceAll(name, " ", "-")
	return faultyLoad{faulty.start(t, "copy", b.root+"in", table), name, table, proxy}
}

// requests waits for the load to end, and returns its requests and how many of them failed.
func (l faultyLoad) requests() (log string, faults int) {
	l.status()
	for _, r := range l.proxy.Take() {
		log += r.String() + "\n"
		if r.Fault != testproxy.Pass {
			faults++
		}
	}
	return log, faults
}

// checkLandedOnce wants the table's creation, one load, and a ledger that knows it.
func (b bucket) checkLandedOnce(t *testing.T, l faultyLoad, rows int) {
	t.Helper()
	rerun := b.runLevee(t, "copy", b.root+"in", l.table)
	if n := b.countRows(t, l.table); n != rows || !strings.HasPrefix(rerun, "Nothing to load into "+l.table+", version 1;") {
		t.Errorf("%s: %d rows, want %d; a rerun says: %s", l.name, n, rows, rerun)
	}
}

// noisyText is sourceText with notes that do not compress.
func noisyText(rows, noteBytes int) string {
	var b strings.Builder
	b.WriteString("id,part,note\n")
	noise, note := rand.NewChaCha8([32]byte{}), make([]byte, noteBytes)
	for id := range rows {
		_, _ = noise.Read(note) // it cannot fail
		fmt.Fprintf(&b, "%d,0,%s\n", id, base64.StdEncoding.EncodeToString(note))
	}
	return b.String()
}

func TestCloudLoadOutlastsFaults(t *testing.T) {
	// Each of two workers reads several ranges and uploads several parts.
	const seeds, largeRows, smallFiles = 4, 68_000, 3
	large := noisyText(largeRows, 480)
	inEachCloud(t, func(t *testing.T, b bucket) {
		b.put(t, "in/large.csv", large)
		for i := range smallFiles {
			b.put(t, fmt.Sprintf("in/small-%d.csv", i), sourceText(largeRows+i, largeRows+i+1))
		}
		var loads []faultyLoad
		for seed := range uint64(seeds) {
			loads = append(loads, b.startFaulty(t, fmt.Sprint("seed ", seed), testproxy.Random(seed, 0.3)))
		}
		// Chance seldom picks the commit, so each fault also strikes every request.
		for _, fault := range testproxy.Faults {
			loads = append(loads, b.startFaulty(t, string(fault), testproxy.SparingRetries(func() testproxy.Fault { return fault })))
		}
		for _, l := range loads {
			log, faults := l.requests()
			if out := l.stdout.String(); !strings.HasPrefix(out, "Loaded 68,003 rows") || faults == 0 {
				t.Errorf("%s: after %d faults: %s%s%s", l.name, faults, out, &l.stderr, log)
				continue
			}
			if !strings.Contains(log, "partNumber=5") && !strings.Contains(log, "comp=blocklist") {
				t.Errorf("%s: no file was uploaded in parts: %s", l.name, log)
			}
			b.checkLandedOnce(t, l, largeRows+smallFiles)
		}
	})
}

// The load's commit lands, and it is killed while it waits for a reply that never comes.
func TestCloudUnconfirmedCommitIsNotRepeated(t *testing.T) {
	inEachCloud(t, func(t *testing.T, b bucket) {
		b.put(t, "in/a.csv", sourceText(0, 100))
		var committed atomic.Bool
		asksAgain := make(chan struct{}, 1)
		l := b.startFaulty(t, "outage", func(r *http.Request) testproxy.Fault {
			switch {
			case committed.Load():
				select {
				case asksAgain <- struct{}{}:
				default:
				}
				return testproxy.Busy
			case isCommit(r) && strings.HasSuffix(r.URL.Path, "01.json"):
				committed.Store(true)
				return testproxy.DropReply
			}
			return testproxy.Pass
		})
		select {
		case <-asksAgain:
			check(t, l.Process.Kill())
		case <-l.exited:
			t.Fatalf("it did not ask what became of its commit: %s%s", &l.stdout, &l.stderr)
		}
		b.checkLandedOnce(t, l, 100)
	})
}

// The SDK's retry of a commit that has landed is refused. Were that taken for a
// failure, the load would delete the files that its commit names.
func TestCloudCommitThenRefusalKeepsItsFiles(t *testing.T) {
	inEachCloud(t, func(t *testing.T, b bucket) {
		b.put(t, "in/a.csv", sourceText(0, 100))
		for name, readable := range map[string]bool{"puts refused": true, "reads refused too": false} {
			var committed atomic.Bool
			l := b.startFaulty(t, name, func(r *http.Request) testproxy.Fault {
				switch {
				case !strings.HasSuffix(r.URL.Path, "01.json"):
				case isCommit(r) && !committed.Swap(true):
					return testproxy.DropReply
				case isCommit(r) || !readable:
					return testproxy.Forbidden
				}
				return testproxy.Pass
			})
			if readable {
				l.output(t)
			} else if out := l.failure(t); !strings.Contains(out, delta.ErrOutcomeUnknown.Error()) {
				t.Errorf("%s: %s", name, out)
			}
			b.checkLandedOnce(t, l, 100)
		}
	})
}

func TestCloudSourceReplacedMidLoad(t *testing.T) {
	const splitRows = 320_000 // enough for two workers to share
	// The two differ in every row and in nothing else that a reader could notice.
	original := sourceText(0, splitRows)
	replacement := strings.ReplaceAll(original, "number", "NUMBER")
	inEachCloud(t, func(t *testing.T, b bucket) {
		// It is replaced before the first read, then before the second, until a load needs no more.
		for nth := int32(1); ; nth++ {
			b.put(t, "in/a.csv", original)
			var reads atomic.Int32
			l := b.startFaulty(t, fmt.Sprint("read ", nth), func(r *http.Request) testproxy.Fault {
				if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/a.csv") && reads.Add(1) == nth {
					if err := b.upload(t.Context(), "in/a.csv", replacement); err != nil {
						t.Error(err)
					}
				}
				return testproxy.Pass
			})
			if l.status() == 0 && reads.Load() < nth && nth > 2 {
				return
			}
			if out := l.failure(t); !strings.Contains(out, storage.ErrChanged.Error()) || !strings.Contains(out, "a.csv") {
				t.Fatalf("%s: %s", l.name, out)
			}
			if slices.ContainsFunc(l.proxy.Take(), func(r testproxy.Request) bool {
				return r.Method == http.MethodPut && strings.HasSuffix(r.URI, ".json")
			}) {
				t.Fatalf("%s: a failed load made a commit", l.name)
			}
		}
	})
}

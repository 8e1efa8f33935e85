package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
)

// storm is how long the stages run at once, and are killed.
const storm = 14 * time.Second

func TestAPipelineThatIsKilledAtRandomEqualsTheModel(t *testing.T) {
	seed := must(strconv.ParseUint(cmp.Or(os.Getenv("LEVEE_PIPELINE_SEED"), "1"), 10, 64))
	for _, store := range []string{"disk", "minio"} {
		t.Run(store, func(t *testing.T) {
			t.Parallel()
			s := site{Seed: seed, Folder: t.TempDir()}
			if store == "minio" {
				s.Bucket = newBucket(t)
			}
			p := &pipeline{T: t, site: s, admin: s.setUp(t), started: map[string]time.Time{}, unneeded: time.Now().Add(-clockSlack)}
			p.rage()
			p.logHistory()
			p.unneeded = time.Now().Add(time.Hour) // the last VACUUM runs alone, and keeps only what the tables hold
			for _, stage := range stages {
				p.run(t.Context(), order{Stage: stage.name, Finish: true})
			}

			events, people, sums := model(seed)
			wantRows(p, bronze, events)
			wantRows(p, silver, people)
			wantRows(p, gold, sums)
			if links := must(p.admin.Lineage(t.Context(), silver, "")); len(links.Upstreams) != 1 || links.Upstreams[0].Source.Name != bronze ||
				!slices.ContainsFunc(links.Downstreams, func(l catalog.LineageLink) bool { return l.Target.Name == gold }) {
				t.Errorf("silver's lineage is %+v", links)
			}
		})
	}
}

type pipeline struct {
	*testing.T
	site
	admin *levee.Session

	mu       sync.Mutex
	started  map[string]time.Time // each stage's latest process
	unneeded time.Time
	kills    int
}

// rage runs all stages, and starts each again when it is killed: after a random time, or by itself at a commit.
func (p *pipeline) rage() {
	ctx, stop := context.WithTimeout(p.Context(), storm)
	defer stop()
	longestLife := 2500 * time.Millisecond
	if p.Bucket != "" { // a start takes many requests there
		longestLife *= 2
	}
	var running sync.WaitGroup
	for i, stage := range stages {
		random := rand.New(rand.NewPCG(p.Seed, uint64(i)))
		p.noteStart(stage.name)
		running.Go(func() {
			for ctx.Err() == nil && !p.Failed() {
				life, kill := context.WithTimeout(ctx, time.Duration(random.Int64N(int64(longestLife))))
				p.run(life, order{Stage: stage.name, Crashes: random.Uint64()})
				kill()
			}
		})
	}
	running.Go(func() { p.releaseFiles(ctx) })
	running.Wait()
}

func (p *pipeline) noteStart(stage string) (unneeded time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.started[stage] = time.Now()
	return p.unneeded
}

// run fails the test if the process reports an error.
func (p *pipeline) run(ctx context.Context, o order) {
	o.site, o.Unneeded = p.site, p.noteStart(o.Stage)
	cmd := exec.CommandContext(ctx, must(os.Executable()))
	cmd.Env = append(os.Environ(), orderVariable+"="+string(must(json.Marshal(o))))
	output, err := cmd.CombinedOutput()
	// The last request of a killed process may land after the next one has read its position.
	overtaken := !o.Finish && strings.Contains(string(output), delta.ConflictApp.String())
	if len(output) > 0 && !overtaken || o.Finish && err != nil {
		p.Errorf("%s: %v\n%s", o.Stage, err, output)
	} else if err != nil {
		p.mu.Lock()
		p.kills++
		p.mu.Unlock()
	}
}

// clockSlack covers an object store's coarse times, and the way from a vacuum's options to its own look at the clock.
const clockSlack = 2 * time.Second

// releaseFiles gives VACUUM the shortest retention that is safe. No process writes, removes or begins to read a
// file before it has started, so older files are needed only until the followers have the versions of that moment.
func (p *pipeline) releaseFiles(ctx context.Context) {
	open := func(table string) *delta.Table { return must(p.admin.Table(p.Context(), table)) }
	latest := func(table *delta.Table) *delta.Snapshot { return must(table.Snapshot(p.Context())) }
	tables := []*delta.Table{open(bronze), open(silver), open(gold)}
	for {
		p.mu.Lock()
		oldest := slices.MinFunc(slices.Collect(maps.Values(p.started)), time.Time.Compare)
		p.mu.Unlock()
		sources := []*delta.Snapshot{latest(tables[0]), latest(tables[1])}
		for i, app := range []string{"levee.follow/applier/rows/", "levee.follow/summer/feed/"} {
			for done := int64(-1); done < sources[i].Version(); done, _ = latest(tables[i+1]).AppVersion(app + sources[i].ID()) {
				select {
				case <-ctx.Done():
					return
				case <-time.After(200 * time.Millisecond):
				}
			}
		}
		p.mu.Lock()
		p.unneeded = oldest.Add(-clockSlack)
		p.mu.Unlock()
	}
}

// logHistory says how much the storm has tested, which depends on the machine.
func (p *pipeline) logHistory() {
	for _, table := range []string{bronze, silver, gold} {
		operations, deleted := map[string]int{}, 0
		for commit, err := range p.admin.History(p.Context(), table) {
			files, _ := strconv.Atoi(must(commit, err).Metrics["numDeletedFiles"])
			operations[commit.Operation], deleted = operations[commit.Operation]+1, deleted+files
		}
		p.Logf("%s: %v, %d files vacuumed", table, operations, deleted)
	}
	p.Logf("seed %d, %d kills", p.Seed, p.kills)
}

func wantRows[T comparable](p *pipeline, table string, want []T) {
	p.Helper()
	surplus := map[T]int{}
	for row, err := range levee.ScanRows[T](p.Context(), p.admin, table, nil) {
		check(p.T, err)
		surplus[row]++
	}
	for _, row := range want {
		surplus[row]--
	}
	if maps.DeleteFunc(surplus, func(_ T, n int) bool { return n == 0 }); len(surplus) > 0 {
		p.Errorf("%s differs from the model in %d of %d rows: %.1000s", table, len(surplus), len(want), fmt.Sprint(surplus))
	}
}

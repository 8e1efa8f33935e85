package copyinto_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/storage/storagetest"
)

// beforeCommit runs a rival just before the probed load first tries to commit.
func beforeCommit(probe *storagetest.Probe, rival func()) {
	once := sync.OnceFunc(rival)
	probe.Inject(func(c storagetest.Call) storagetest.Fault {
		if c.Op == "PutIfAbsent" && inLog(c) {
			once()
		}
		return storagetest.Pass
	})
}

func TestLosingARace(t *testing.T) {
	for name, c := range map[string]struct {
		rival    string
		force    bool
		statuses string
		ids      []int
		staged   int // data files that the loser wrote, kept or not
	}{
		"disjoint":   {"other", false, "a.csv loaded, b.csv loaded", []int{1, 2, 3}, 1},
		"overlap":    {"in/a.csv", false, "a.csv already loaded, b.csv loaded", []int{1, 2}, 2},
		"same files": {"in", false, "a.csv already loaded, b.csv already loaded", []int{1, 2}, 1},
		"forced":     {"in/a.csv", true, "a.csv loaded, b.csv loaded", []int{1, 1, 2}, 1},
	} {
		for _, existing := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, table exists %v", name, existing), func(t *testing.T) {
				l, probed, probe := newLake(t)
				l.put("in/a.csv", 1)
				l.put("in/b.csv", 2)
				l.put("other/c.csv", 3)
				ids := c.ids
				if existing {
					l.put("first.csv", 0)
					l.load("first.csv", nil)
					ids = append([]int{0}, ids...)
				}
				oneWorker := &copyinto.LoadOptions{Options: copyinto.Options{Workers: 1}}
				beforeCommit(probe, func() { l.load(c.rival, oneWorker) })
				res := probed.load("in", &copyinto.LoadOptions{Options: copyinto.Options{Workers: 1, Force: c.force}})

				same(t, "statuses", statuses(res), c.statuses)
				same(t, "created", res.Created, false)
				l.holds(ids...)
				same(t, "data files staged", created(probe), c.staged)
				loads := int(l.snapshot().Version())
				same(t, "version", int(res.Version), loads)
				for _, suffix := range []string{".parquet", ".manifest", ".segment"} {
					same(t, suffix+" files", len(l.stored(suffix)), loads)
				}
				for _, source := range []string{"in", c.rival} {
					same(t, "a rerun commits", l.load(source, nil).Committed, false)
				}
			})
		}
	}
}

func created(probe *storagetest.Probe) (dataFiles int) {
	for _, c := range probe.Calls() {
		if c.Op == "Create" && c.Location.Parent().Base() == "t" {
			dataFiles++
		}
	}
	return dataFiles
}

// The rival strikes before each storage call in turn, up to the first commit.
func TestRacerCreatesADifferentTable(t *testing.T) {
	for _, ownSchema := range []bool{false, true} {
		for call, last := 0, false; !last; call++ {
			l, probed, probe := newLake(t)
			l.put("in/a.csv", 1)
			l.put("in/b.csv", 2)
			var rival sync.Once
			probe.Inject(func(c storagetest.Call) storagetest.Fault {
				if commits := c.Op == "PutIfAbsent" && inLog(c); commits || c.Index == call {
					rival.Do(func() {
						last = commits
						l.load("in/a.csv", &copyinto.LoadOptions{Schema: columns(t, "id string, name string"), PartitionBy: []string{"name"}})
					})
				}
				return storagetest.Pass
			})
			if ownSchema {
				_, err := probed.try(t.Context(), "in", &copyinto.LoadOptions{Schema: columns(t, "id int, name string")})
				mentions(t, err, `column "id" is string, not int`)
				l.holds(1)
			} else {
				same(t, "statuses", statuses(probed.load("in", nil)), "a.csv already loaded, b.csv loaded")
				l.holds(1, 2)
			}
			same(t, "data files", len(l.stored(".parquet")), len(l.ids()))
			same(t, "manifests", len(l.stored(".manifest")), len(l.ids()))
		}
	}
}

func TestRacingLoaders(t *testing.T) {
	const loaders = 6
	for name, source := range map[string]func(loader int) string{
		"one folder":  func(int) string { return "in" },
		"disjoint":    func(i int) string { return fmt.Sprintf("in/%d", i) },
		"overlapping": func(i int) string { return []string{"in/0", "in/0/a.csv", "in", "in/1", "in/1/b.csv", "in/2"}[i] },
	} {
		t.Run(name, func(t *testing.T) {
			for round := range 10 {
				l, _, _ := newLake(t)
				if round == 0 {
					l.root = credentials.Local(t.TempDir())
				}
				var ids []int
				for i := range loaders {
					l.put(fmt.Sprintf("in/%d/a.csv", i), 2*i)
					l.put(fmt.Sprintf("in/%d/b.csv", i), 2*i+1)
					ids = append(ids, 2*i, 2*i+1)
				}
				results, errs := make([]*copyinto.Result, loaders), make([]error, loaders)
				var racers sync.WaitGroup
				for i := range loaders {
					racers.Go(func() { results[i], errs[i] = l.try(t.Context(), source(i), nil, "recursiveFileLookup=true") })
				}
				racers.Wait()

				var rows, files, creators int
				for i, res := range results {
					check(t, errs[i])
					rows, files = rows+int(res.Rows), files+int(res.FilesWritten)
					if res.Created {
						creators++
					}
				}
				l.holds(ids...)
				same(t, "rows reported", rows, len(ids))
				same(t, "data files", len(l.stored(".parquet")), files)
				if creators > 1 {
					t.Fatalf("%d loaders say that they created the table", creators)
				}
			}
		})
	}
}

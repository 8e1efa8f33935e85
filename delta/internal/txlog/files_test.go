package txlog

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/levee/levee/delta/internal/action"
)

func withVector(path, vector string) *action.Add {
	add := file(path)
	add.DeletionVector = &action.DeletionVector{StorageType: "u", PathOrInlineDV: vector, Offset: new(int32(1)), SizeInBytes: 34, Cardinality: 3}
	return add
}

func TestOrderInACommitMeansNothing(t *testing.T) {
	const vector = `"deletionVector":{"storageType":"u","pathOrInlineDv":"%s","offset":1,"sizeInBytes":34,"cardinality":3}`
	add := fmt.Sprintf(`{"add":{"path":"f","partitionValues":{},"size":1,"dataChange":true,`+vector+"}}\n", "dv2")
	remove := fmt.Sprintf(`{"remove":{"path":"f","dataChange":true,`+vector+"}}\n", "dv1")
	for _, lines := range []string{add + remove, remove + add, add} {
		tbl := newTable(t).grow(0)
		tbl.commit(&action.Commit{Adds: []*action.Add{withVector("f", "dv1")}})
		tbl.put(commitName(2), lines)
		want := []*action.Add{withVector("f", "dv2")}
		same(t, collect(t, tbl.latest().Files(t.Context(), tbl.scope)), want)
		same(t, collect(t, tbl.checkpoint().latest().Files(t.Context(), tbl.scope)), want)
	}
}

func TestRemoveMatchesTheDecodedPath(t *testing.T) {
	tbl := newTable(t).grow(0)
	tbl.commit(adding("p%3D1/a", "/data/b", "c%2520d"))
	tbl.checkpoint().commit(&action.Commit{Removes: []*action.Remove{{Path: "p=1/a"}, {Path: "file:///data/b"}, {Path: "c%20d"}}})
	same(t, tbl.paths(tbl.latest()), "c%2520d")
}

func TestFilesStopsWhenAsked(t *testing.T) {
	tbl := newTable(t).grow(2).checkpoint().grow(4)
	for limit := 1; limit <= 4; limit++ {
		seen := 0
		for _, err := range tbl.state.Files(t.Context(), tbl.scope) {
			check(t, err)
			if seen++; seen == limit {
				break
			}
		}
		same(t, seen, limit)
	}
}

func TestFilesOutlivesItsCheckpoint(t *testing.T) {
	tbl := newTable(t).grow(1).inflate().checkpoint().grow(3)
	s := tbl.latest()
	want := tbl.paths(s)

	tbl.put(classicName(2), tbl.get(classicName(2)))
	same(t, tbl.paths(s), want)

	tbl.checkpoint().cleanUp(3)
	same(t, tbl.paths(s), want)

	tbl.grow(4).checkpoint().cleanUp(4)
	_, err := tryCollect(s.Files(t.Context(), tbl.scope))
	got, _ := errors.AsType[*VersionError](err)
	same(t, got, &VersionError{Version: 3, Earliest: 4, Latest: 4})

	tbl.cleanUp(5)
	tbl.state = Empty()
	tbl.grow(2).checkpoint().grow(3)
	_, err = tryCollect(s.Files(t.Context(), tbl.scope))
	wantError(t, err, ErrReplaced)
}

// model is a table's files, kept the plainest way.
type model struct {
	*rand.Rand
	live       map[string]*action.Add
	tombstones map[action.Key]bool
}

func maybe[T any](r *rand.Rand, value T) (none T) {
	if r.IntN(2) == 0 {
		return value
	}
	return none
}

func (m *model) text(prefix string, n int) string { return fmt.Sprint(prefix, m.IntN(n)) }

func (m *model) randomAdd(path string) *action.Add {
	add := &action.Add{
		Path: path, Size: m.Int64(), ModificationTime: m.Int64(), DataChange: maybe(m.Rand, true),
		PartitionValues: maybe(m.Rand, action.PartitionValues{"p": maybe(m.Rand, m.text("é", 3)), "q": m.text("", 2)}),
		Stats:           maybe(m.Rand, m.text(`{"numRecords":`, 99)+"}"), Tags: maybe(m.Rand, map[string]string{"t": maybe(m.Rand, "v")}),
		BaseRowID: maybe(m.Rand, new(m.Int64N(3))), DefaultRowCommitVersion: maybe(m.Rand, new(m.Int64N(3))),
		ClusteringProvider: maybe(m.Rand, "liquid"), DeletionVector: maybe(m.Rand, withVector(path, m.text("dv", 2)).DeletionVector),
	}
	if add.DeletionVector != nil {
		add.DeletionVector.Offset = maybe(m.Rand, new(m.Int32N(2)))
	}
	return add
}

func (m *model) randomCommit() *action.Commit {
	c := &action.Commit{
		Txns:    maybe(m.Rand, []*action.Txn{{AppID: m.text("app", 3), Version: m.Int64N(9), LastUpdated: maybe(m.Rand, new(m.Int64()))}}),
		Domains: maybe(m.Rand, []*action.DomainMetadata{{Domain: m.text("d", 3), Configuration: maybe(m.Rand, "{}"), Removed: maybe(m.Rand, true)}}),
		CDCs:    maybe(m.Rand, []*action.CDC{{Path: "changes"}}),
	}
	if m.IntN(8) == 0 {
		c.Protocol = &action.Protocol{MinReaderVersion: 3, MinWriterVersion: 7, ReaderFeatures: maybe(m.Rand, []string{"x"}), WriterFeatures: []string{"x", "y"}}
		c.Metadata = &action.Metadata{ID: "id", Name: maybe(m.Rand, "n"), Description: maybe(m.Rand, "d"), SchemaString: testSchema,
			PartitionColumns: maybe(m.Rand, []string{"q", "p"}), Configuration: maybe(m.Rand, map[string]string{"k": "", "l": "v"}), CreatedTime: maybe(m.Rand, new(m.Int64()))}
	}
	for _, n := range m.Perm(8)[:m.IntN(4)] {
		path := fmt.Sprint("f", n)
		old, add := m.live[path], maybe(m.Rand, m.randomAdd(path))
		if old != nil && (add == nil || add.Key() != old.Key()) {
			c.Removes = append(c.Removes, old.Remove(m.Int64(), true))
			m.tombstones[old.Key()] = true
			delete(m.live, path)
		}
		if add != nil {
			c.Adds = append(c.Adds, add)
			m.live[path] = add
			delete(m.tombstones, add.Key())
		}
	}
	return c
}

func (m *model) check(t *testing.T, got content) {
	t.Helper()
	byPath := slices.SortedFunc(slices.Values(got.Files), func(a, b *action.Add) int { return slices.Compare([]byte(a.Path), []byte(b.Path)) })
	var want []*action.Add
	for _, path := range slices.Sorted(maps.Keys(m.live)) {
		want = append(want, m.live[path])
	}
	same(t, byPath, want)
	same(t, len(got.Tombstones), len(m.tombstones))
	for _, remove := range got.Tombstones {
		same(t, m.tombstones[remove.Key()], true)
	}
}

func TestCheckpointsNeverChangeTheState(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := model{rand.New(rand.NewPCG(seed, 0)), map[string]*action.Add{}, map[action.Key]bool{}}
			plain, checkpointed, first := newTable(t), newTable(t), creation()
			first.Metadata.ID = "id"
			plain.commit(new(*first))
			checkpointed.commit(first)
			follower := Empty()
			for range 30 {
				c := m.randomCommit()
				plain.commit(new(*c))
				checkpointed.commit(c)
				if m.IntN(4) == 0 {
					checkpointed.state = must(checkpointed.state.WriteCheckpoint(t.Context(), checkpointed.scope, CheckpointOptions{V2: seed%2 == 0}))
					checkpointed.cleanUp(checkpointed.state.Version())
				}
				if m.IntN(3) == 0 {
					continue // so that the follower falls behind
				}
				want := contentOf(t, plain.scope, plain.latest())
				m.check(t, want)
				follower = checkpointed.refresh(follower)
				for _, s := range []*State{checkpointed.state, checkpointed.latest(), follower} {
					same(t, contentOf(t, checkpointed.scope, s), want)
					same(t, reflect.DeepEqual([]any{s.Protocol(), s.Metadata()}, []any{want.Protocol, want.Metadata}), true)
					for _, txn := range want.Txns {
						same(t, s.Txn(txn.AppID), txn)
					}
				}
			}
		})
	}
}

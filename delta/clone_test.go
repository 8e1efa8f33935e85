package delta_test

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

type parcel struct {
	ID   int64
	City string
}

// cloneBench is a partitioned table with deletion vectors and other features, in a folder with room for its clones.
type cloneBench struct {
	*testing.T
	root   string
	source *delta.Table
}

func newCloneBench(t *testing.T, properties map[string]string) *cloneBench {
	b := &cloneBench{T: t, root: t.TempDir()}
	columns, err := delta.ParseSchema("id bigint, city string")
	b.ok(nil, err)
	properties = maps.Clone(properties)
	properties["delta.enableDeletionVectors"] = "true"
	b.source, err = delta.Create(t.Context(), b.at("source"), columns, &delta.CreateOptions{PartitionBy: []string{"city"}, Properties: properties, Comment: "parcels"})
	b.ok(nil, err)
	b.add(b.source.Once("job", 7), parcel{1, "a b"}, parcel{2, "a b"}, parcel{3, "50%"})
	b.ok(b.source.Delete(t.Context(), "id = 2"))
	return b
}

func (b *cloneBench) ok(_ any, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *cloneBench) at(name string) *credentials.Scope {
	scope, err := credentials.Local(b.root).Sub(name)
	b.ok(nil, err)
	return scope
}

func (b *cloneBench) add(table *delta.Table, rows ...parcel) {
	b.ok(delta.AppendRows(b.Context(), table, delta.RowsOf(rows), nil))
}

func (b *cloneBench) clone(name string, opts delta.CloneOptions) (*delta.CloneResult, error) {
	latest, err := b.source.Snapshot(b.Context())
	b.ok(nil, err)
	return delta.Clone(b.Context(), latest, b.at(name), &opts)
}

func (b *cloneBench) want(name string, want ...int64) (*delta.Table, *delta.Snapshot) {
	b.Helper()
	table, err := delta.Open(b.Context(), b.at(name), nil)
	b.ok(nil, err)
	latest, err := table.Snapshot(b.Context())
	b.ok(nil, err)
	var ids []int64
	for row, err := range delta.ScanRows[struct{ ID int64 }](b.Context(), latest, nil) {
		b.ok(nil, err)
		ids = append(ids, row.ID)
	}
	if slices.Sort(ids); !slices.Equal(ids, want) {
		b.Errorf("%s has %v, want %v", name, ids, want)
	}
	return table, latest
}

func TestACloneGoesItsOwnWay(t *testing.T) {
	features := map[string]string{"delta.columnMapping.mode": "id", "delta.enableRowTracking": "true", "delta.enableInCommitTimestamps": "true"}
	for _, shallow := range []bool{false, true} {
		for _, properties := range []map[string]string{{}, features} {
			b := newCloneBench(t, properties)
			b.ok(b.clone("clone", delta.CloneOptions{Shallow: shallow, Properties: map[string]string{"team": "post"}}))
			b.add(b.source, parcel{4, "x"})
			clone, made := b.want("clone", 1, 3)
			_, source := b.want("source", 1, 3, 4)
			const rowIDs = "delta.rowTracking.materializedRowIdColumnName"
			if _, has := made.AppVersion("job"); has == shallow || made.Version() != 0 || made.ID() == source.ID() || made.Comment() != "" ||
				made.Properties()["team"] != "post" || len(properties) > 0 && made.Properties()[rowIDs] == source.Properties()[rowIDs] {
				t.Errorf("shallow %v: the clone has the job: %v, and %v", shallow, has, made.Properties())
			}
			b.add(clone, parcel{5, "a b"})
			b.ok(clone.Delete(t.Context(), "id = 3"))
			b.ok(clone.Optimize(t.Context(), nil))
			b.want("clone", 1, 5)
			b.want("source", 1, 3, 4)
			if _, err := b.clone("clone", delta.CloneOptions{}); !errors.Is(err, delta.ErrTableExists) {
				t.Errorf("a second clone gives %v", err)
			}
			b.ok(b.clone("clone", delta.CloneOptions{IfNotExists: true}))
			b.want("clone", 1, 5)
			b.ok(b.clone("clone", delta.CloneOptions{Shallow: shallow, Replace: true}))
			b.ok(b.source.Delete(t.Context(), "id = 4"))
			b.ok(b.clone("clone", delta.CloneOptions{Shallow: shallow, Replace: true}))
			b.want("clone", 1, 3)
		}
	}
}

func TestADeepCloneCopiesOnlyWhatIsNew(t *testing.T) {
	b := newCloneBench(t, map[string]string{})
	b.add(b.source, parcel{4, "x"}, parcel{5, "x"})
	b.ok(b.clone("clone", delta.CloneOptions{}))
	b.add(b.source, parcel{6, "y"})
	b.ok(b.source.Delete(t.Context(), "id = 4"))
	done, err := b.clone("clone", delta.CloneOptions{Replace: true})
	if b.ok(nil, err); done.FilesCopied != 1 || done.SourceFiles != 4 {
		t.Errorf("the second clone did %+v", done)
	}
	b.ok(nil, os.RemoveAll(b.root+"/source"))
	b.want("clone", 1, 3, 5, 6)
}

func TestACloneThatFailsLeavesNothing(t *testing.T) {
	b := newCloneBench(t, map[string]string{})
	for name, want := range map[string]string{"source": "its own clone", "source/inner": "inside one another"} {
		if _, err := b.clone(name, delta.CloneOptions{Replace: true}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("a clone into %s gives %v", name, err)
		}
	}
	b.ok(nil, os.RemoveAll(b.root+"/source/city=a b"))
	for _, shallow := range []bool{false, true} {
		_, err := b.clone("clone", delta.CloneOptions{Shallow: shallow})
		if left, _ := filepath.Glob(b.root + "/clone/*/*"); !errors.Is(err, fs.ErrNotExist) || len(left) > 0 {
			t.Errorf("got %v, and the files %v", err, left)
		}
	}
}

func TestACloneRemembersAppliedDeletes(t *testing.T) {
	type change struct {
		ID, Seq int64
		Gone    bool
	}
	b := &cloneBench{T: t, root: t.TempDir()}
	columns, err := delta.ParseSchema("id bigint, seq bigint, gone boolean")
	b.ok(nil, err)
	b.source, err = delta.Create(t.Context(), b.at("source"), columns, nil)
	b.ok(nil, err)
	apply := func(table *delta.Table, changes ...change) {
		b.ok(delta.ApplyRows(t.Context(), table, delta.RowsOf(changes), delta.ApplyOptions{Keys: []string{"id"}, SequenceBy: []string{"seq"}, DeleteWhen: "gone", Columns: []string{"id", "seq", "gone"}}))
	}
	apply(b.source, change{1, 5, true})
	for name, shallow := range map[string]bool{"deep": false, "shallow": true} {
		b.ok(b.clone(name, delta.CloneOptions{Shallow: shallow}))
		clone, _ := b.want(name)
		apply(clone, change{1, 4, false})
		b.want(name)
	}
}

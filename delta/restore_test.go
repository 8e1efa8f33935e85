package delta_test

import (
	"errors"
	"io/fs"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/delta/internal/action"
)

func TestRestoreGoesBackAndForth(t *testing.T) {
	eachWayToChange(t, "id bigint", func(t *testing.T, table *delta.Table, _ bool) {
		appendRows(t, table, `{"id":1},{"id":2},{"id":3}`)
		ok(table.Delete(t.Context(), "id = 1"))(t)
		ok(table.Delete(t.Context(), "id = 2"))(t)
		appendRows(t, table.Once("job", 7), `{"id":4}`)
		for _, step := range []struct {
			version int64
			rows    string
		}{{2, `{"id":2},{"id":3}`}, {0, ""}, {4, `{"id":3},{"id":4}`}, {1, `{"id":1},{"id":2},{"id":3}`}, {1, `{"id":1},{"id":2},{"id":3}`}} {
			result := ok(table.Restore(t.Context(), step.version))(t)
			ok(table.Checkpoint(t.Context()))(t)
			wantRows(t, latest(t, table), nil, step.rows)
			if version, _ := latest(t, table).AppVersion("job"); version != 7 || readCommit(t, table, result.Version).Info.Operation != "RESTORE" {
				t.Errorf("got %+v and the application's version %d", result, version)
			}
			wantChecksumsTrue(t, table)
		}
		if _, isRange := errors.AsType[*delta.VersionError](errorOf(table.Restore(t.Context(), 99))); !isRange {
			t.Error("version 99 gave no VersionError")
		}
	})
}

func TestRestoreLowersNoMark(t *testing.T) {
	scope, _ := memoryScope(t)
	table := create(t, scope, "id bigint", &delta.CreateOptions{Properties: map[string]string{"delta.columnMapping.mode": "name"}})
	appendRows(t, table, `{"id":1}`)
	ok(table.AddColumns(t.Context(), ok(delta.ParseSchema("later timestamp_ntz"))(t), nil))(t)
	ok(table.SetProperties(t.Context(), map[string]string{"delta.enableInCommitTimestamps": "true", "mine": "x"}))(t)
	want := latest(t, table).Properties()
	delete(want, "mine")
	commit := readCommit(t, table, ok(table.Restore(t.Context(), 1))(t).Version)
	if got := latest(t, table); !reflect.DeepEqual(got.Properties(), want) || got.Schema().NumFields() != 1 || commit.Protocol != nil || commit.Info.InCommitTimestamp == nil {
		t.Errorf("got %v, %v and %+v", got.Properties(), got.Schema(), commit)
	}
}

func TestRestoreKeepsTheIdentityMark(t *testing.T) {
	h := newHandLog(t, "id bigint, x int", nil)
	plain := h.metadata.SchemaString
	for _, mark := range []string{"-3", "-9007199254740993"} {
		m := h.changed()
		m.SchemaString = strings.Replace(plain, `"metadata":{}`, `"metadata":{"delta.identity.start":0,"delta.identity.step":-1,`+
			`"delta.identity.allowExplicitInsert":false,"delta.identity.highWaterMark":`+mark+"}", 1)
		m.Description = mark
		h.commit(action.Commit{Protocol: protocolWith("identityColumns"), Metadata: m})
	}
	table := h.open()
	if m := readCommit(t, table, ok(table.Restore(t.Context(), 1))(t).Version).Metadata; m.Description != "-3" || !strings.Contains(m.SchemaString, "-9007199254740993") {
		t.Errorf("got %+v", m)
	}
}

func TestRestoreByTimeAndItsRefusals(t *testing.T) {
	h := newHandLog(t, "id bigint", nil)
	file := h.file(`{"id":1},{"id":2}`)
	thinned := h.without(file, 0)
	h.add(thinned)
	backdate(t, h.dir, 2*time.Hour)
	h.commit(action.Commit{Removes: []*action.Remove{removedAgo(thinned, 0)}, Adds: []*action.Add{file}})
	table := h.open()
	ok(table.RestoreAsOf(t.Context(), time.Now().Add(-time.Hour)))(t)
	wantRows(t, latest(t, table), nil, `{"id":2}`)
	ok(table.Restore(t.Context(), 2))(t)
	must(t, os.Remove(h.vectorPath(thinned)))
	if _, err := table.Restore(t.Context(), 1); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("with its vector gone: %v", err)
	}
	ok(table.SetProperties(t.Context(), map[string]string{"delta.appendOnly": "true"}))(t)
	if _, err := table.Restore(t.Context(), 0); !errors.Is(err, delta.ErrAppendOnly) {
		t.Errorf("on an append-only table: %v", err)
	}
	wantRows(t, latest(t, table), nil, `{"id":1},{"id":2}`)
}

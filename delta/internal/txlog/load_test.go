package txlog

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/storage/storagetest"
)

const someUUID = "80a083e8-7026-4e79-81be-64bd76c43a11"

func partName(version, part, parts int64) string {
	return fmt.Sprintf("%s/%020d.checkpoint.%010d.%010d.parquet", logDir, version, part, parts)
}

func compactionName(first, last int64) string {
	return fmt.Sprintf("%s/%020d.%020d.compacted.json", logDir, first, last)
}

func (t *table) tableActions(more ...action.Action) []action.Action {
	return append([]action.Action{{Protocol: t.state.Protocol()}, {Metadata: t.state.Metadata()}}, more...)
}

func TestNoTable(t *testing.T) {
	tbl := newTable(t)
	tbl.put(logDir+"/notes.txt", "x")
	_, err := Latest(t.Context(), tbl.scope)
	wantError(t, err, ErrNoTable, "memory://lake/t")
	same(t, must(Empty().Refresh(t.Context(), tbl.scope)).Version(), -1)

	tbl.put(hintName, `{"version":10,"size":3}`)
	_, err = Latest(t.Context(), tbl.scope)
	wantError(t, err, ErrCorrupt, "_last_checkpoint")
}

func TestStrayFilesAreIgnored(t *testing.T) {
	onBothStores(t, func(t *testing.T, tbl *table) {
		tbl.grow(2)
		nine := versionPrefix(9)
		for _, name := range []string{
			nine + ".crc", "." + nine + ".json.crc", nine + ".json.tmp", "9.json", "+" + nine[1:] + ".json", nine + ".json/x",
			"_staged_commits/" + nine + "." + someUUID + ".json", nine + "." + someUUID + ".json", nine + ".checkpoint.json",
			nine + ".checkpoint.x.parquet", nine + ".checkpoint.0000000002.0000000001.parquet", "99999999999999999999.json",
			nine + "." + nine + ".compacted.json",
		} {
			tbl.put(logDir+"/"+name, "junk")
		}
		same(t, tbl.paths(tbl.latest()), "f1 f2")
	})
}

func TestHintIsOnlyAHint(t *testing.T) {
	tbl := newTable(t).grow(10).checkpoint().grow(20).checkpoint().grow(31)
	tbl.putParquet(partName(30, 1, 2), tbl.tableActions()...)
	for _, content := range []string{`{"version":10}`, `{"version":15}`, `{"version":30,"parts":2}`, `{"version":99}`, `{"version":-4}`, `{"vers`, `[]`, ``} {
		tbl.put(hintName, content)
		s := tbl.latest()
		same(t, []int64{s.CheckpointVersion(), s.Version()}, []int64{20, 31})
		same(t, tbl.paths(s), tbl.paths(tbl.state))
	}
	tbl.remove(hintName)
	same(t, tbl.latest().CheckpointVersion(), 20)
}

func TestOpenReadsOnlyTheEndOfTheLog(t *testing.T) {
	tbl := newTable(t).grow(10).checkpoint().grow(11)
	same(t, tbl.calls(func() { tbl.paths(tbl.latest()) }),
		[]string{"Get 10.checkpoint.parquet", "Get 11.json", "Get _last_checkpoint", "List _delta_log"})
}

func TestCheckpointForms(t *testing.T) {
	f1, f2 := action.Action{Add: file("f1")}, action.Action{Add: file("f2")}
	v2 := action.Action{Checkpoint: &action.CheckpointMetadata{Version: 2}}
	sidecars := func(tbl *table) []action.Action {
		tbl.putParquet(sidecarDir+"/a b.parquet", f1)
		tbl.putParquet(sidecarDir+"/c.parquet", f2)
		return tbl.tableActions(v2, action.Action{Sidecar: &action.Sidecar{Path: "a%20b.parquet"}},
			action.Action{Sidecar: &action.Sidecar{Path: "s3://moved/t/_delta_log/_sidecars/c.parquet"}})
	}
	uuidName := logDir + "/" + versionPrefix(2) + ".checkpoint." + someUUID
	asJSON := func(actions []action.Action) (text string) {
		for _, a := range actions {
			text += string(must(json.Marshal(a))) + "\n"
		}
		return text
	}
	forms := map[string]func(*table){
		"multi-part, beside an incomplete set": func(tbl *table) {
			tbl.putParquet(partName(2, 1, 2), f1)
			tbl.putParquet(partName(2, 2, 2), tbl.tableActions(f2)...)
			tbl.putParquet(partName(2, 1, 3), tbl.tableActions()...)
			tbl.putParquet(partName(2, 3, 3), f2)
		},
		"V2 Parquet with sidecars": func(tbl *table) { tbl.putParquet(uuidName+".parquet", sidecars(tbl)...) },
		"V2 classic with sidecars": func(tbl *table) { tbl.putParquet(classicName(2), sidecars(tbl)...) },
		"V2 JSON with sidecars":    func(tbl *table) { tbl.put(uuidName+".json", asJSON(sidecars(tbl))) },
		"V2 JSON by itself":        func(tbl *table) { tbl.put(uuidName+".json", asJSON(tbl.tableActions(v2, f1, f2))) },
		"a sound one beside a cut one": func(tbl *table) {
			tbl.put(classicName(2), "PAR1")
			tbl.putParquet(uuidName+".parquet", sidecars(tbl)...)
		},
	}
	for name, write := range forms {
		t.Run(name, func(t *testing.T) {
			tbl := newTable(t).grow(3)
			write(tbl)
			for v := range int64(3) {
				tbl.remove(commitName(v))
			}
			same(t, tbl.paths(tbl.latest()), "f1 f2 f3")
			same(t, must(Earliest(t.Context(), tbl.scope)), 2)
		})
	}
}

func TestDamageNamesTheFile(t *testing.T) {
	onlyCheckpoint := func(actions ...action.Action) func(*table) {
		return func(tbl *table) {
			tbl.cleanUp(2)
			tbl.putParquet(classicName(2), tbl.tableActions(actions...)...)
		}
	}
	cases := map[string]struct {
		damage   func(*table)
		mentions []string
	}{
		"gap":          {func(tbl *table) { tbl.remove(commitName(2)) }, []string{commitName(2), "missing"}},
		"no start":     {func(tbl *table) { tbl.remove(commitName(0)) }, []string{commitName(0), "missing"}},
		"cut commit":   {func(tbl *table) { tbl.put(commitName(3), tbl.get(commitName(3))[:80]) }, []string{commitName(3), "line 2"}},
		"empty commit": {func(tbl *table) { tbl.put(commitName(3), "") }, []string{commitName(3), "empty"}},
		"no protocol":  {func(tbl *table) { tbl.put(commitName(0), `{"metaData":{"id":"x"}}`) }, []string{"no protocol"}},
		"cut checkpoint": {
			func(tbl *table) { tbl.cleanUp(2); tbl.put(classicName(2), "PAR1") }, []string{classicName(2)}},
		"checkpoint without metadata": {
			func(tbl *table) { tbl.putParquet(classicName(2), tbl.tableActions()[0]) }, []string{classicName(2), "no metaData"}},
		"missing sidecar": {
			onlyCheckpoint(action.Action{Sidecar: &action.Sidecar{Path: "a.parquet"}}), []string{sidecarDir + "/a.parquet", "missing"}},
		"repeated sidecar": {func(tbl *table) {
			sidecar := action.Action{Sidecar: &action.Sidecar{Path: "a.parquet"}}
			tbl.putParquet(sidecarDir+"/a.parquet", action.Action{Add: file("f1")})
			onlyCheckpoint(sidecar, sidecar)(tbl)
		}, []string{"a.parquet", "twice"}},
		"checkpoint of another version": {
			onlyCheckpoint(action.Action{Checkpoint: &action.CheckpointMetadata{Version: 1}}), []string{classicName(2), "version 1"}},
		"add without a path": {onlyCheckpoint(action.Action{Add: file("")}), []string{classicName(2), "row 3", "no path"}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			tbl := newTable(t).grow(3)
			c.damage(tbl)
			s, err := Latest(t.Context(), tbl.scope)
			if err == nil {
				_, err = tryCollect(s.Files(t.Context(), tbl.scope))
			}
			wantError(t, err, ErrCorrupt, c.mentions...)
			if errors.Is(err, fs.ErrNotExist) {
				t.Errorf("damage looks like absence: %v", err)
			}
		})
	}
}

func TestWholeLogStandsInForADamagedCheckpoint(t *testing.T) {
	tbl := newTable(t).grow(1).checkpoint().grow(2).checkpoint().grow(3)
	tbl.put(classicName(2), tbl.get(classicName(2))[:100])
	same(t, tbl.latest().CheckpointVersion(), 1)
	same(t, tbl.paths(tbl.latest()), "f1 f2 f3")

	tbl.putParquet(classicName(2), tbl.tableActions(action.Action{Add: file("")})...)
	same(t, tbl.paths(tbl.latest()), "f1 f2 f3")
}

func TestCompactionBridgesMissingCommits(t *testing.T) {
	tbl := newTable(t).grow(5)
	tbl.put(compactionName(2, 4), string(must(adding("f2", "f3", "f4").Encode())))
	_, whole := tbl.latest().Since(1)
	same(t, whole, true)

	tbl.remove(commitName(3))
	s := tbl.latest()
	same(t, tbl.paths(s), "f1 f2 f3 f4 f5")
	for version, want := range map[int64]bool{1: false, 3: false, 4: true} {
		_, ok := s.Since(version)
		same(t, ok, want)
	}
	_, err := At(t.Context(), tbl.scope, 3)
	wantError(t, err, ErrCorrupt, commitName(3))
}

func TestVersionsOutOfRange(t *testing.T) {
	tbl := newTable(t).grow(2).checkpoint().grow(4).checkpoint().grow(5)
	tbl.cleanUp(2)
	same(t, tbl.paths(must(At(t.Context(), tbl.scope, 3))), "f1 f2 f3")
	same(t, len(must(Commits(t.Context(), tbl.scope))), 4)
	for _, version := range []int64{-1, 1, 6} {
		_, atErr := At(t.Context(), tbl.scope, version)
		_, readErr := Read(t.Context(), tbl.scope, version)
		_, infoErr := ReadInfo(t.Context(), tbl.scope, version)
		for _, err := range []error{atErr, readErr, infoErr} {
			got, _ := errors.AsType[*VersionError](err)
			same(t, got, &VersionError{Version: version, Earliest: 2, Latest: 5})
		}
	}
}

func TestReadInfoFindsItAnywhere(t *testing.T) {
	tbl := newTable(t).grow(0)
	tbl.put(commitName(1), `{"txn":{"appId":"a","version":1}}`+"\n"+`{"commitInfo":{"operation":"WRITE"}}`)
	tbl.put(commitName(2), `{"txn":{"appId":"a","version":2}}`)
	same(t, must(ReadInfo(t.Context(), tbl.scope, 1)).Operation, "WRITE")
	same(t, must(ReadInfo(t.Context(), tbl.scope, 2)), nil)
}

func TestStorageFailureIsNotDamage(t *testing.T) {
	tbl := newTable(t).grow(1).inflate().checkpoint().grow(4)
	read := func() error {
		s, err := Latest(t.Context(), tbl.scope)
		if err == nil {
			_, err = tryCollect(s.Files(t.Context(), tbl.scope))
		}
		return err
	}
	for i := range tbl.calls(func() { check(t, read()) }) {
		tbl.store.FailAt(i, storagetest.FailBefore)
		if err := read(); !errors.Is(err, storagetest.ErrInjected) || errors.Is(err, ErrCorrupt) {
			t.Errorf("call %d failed, and the error is %v", i, err)
		}
	}
}

func TestLoadOutrunsACleanup(t *testing.T) {
	tbl := newTable(t).grow(3)
	tbl.store.Inject(func(c storagetest.Call) storagetest.Fault {
		if c.Op == "Get" && strings.HasSuffix(c.Location.Path(), commitName(0)) {
			tbl.store.Inject(nil)
			tbl.checkpoint().cleanUp(3)
		}
		return storagetest.Pass
	})
	s := tbl.latest()
	same(t, s.CheckpointVersion(), 3)
	same(t, tbl.paths(s), "f1 f2 f3")
}

func TestListingThatMissesANewCommit(t *testing.T) {
	tbl := newTable(t).grow(3)
	second, lists := tbl.get(commitName(2)), 0
	tbl.remove(commitName(2))
	tbl.store.Inject(func(c storagetest.Call) storagetest.Fault {
		if c.Op == "List" {
			if lists++; lists == 2 {
				tbl.put(commitName(2), second)
				tbl.put(commitName(5), second) // and the next listing misses 4
			}
		}
		return storagetest.Pass
	})
	l := must(list(t.Context(), tbl.scope, 0))
	same(t, l.latest, 3)
	same(t, slices.ContainsFunc(l.commits, func(s span) bool { return s.first == 2 }), true)
}

func FuzzParseName(f *testing.F) {
	for _, name := range []string{commitName(1), classicName(2), partName(3, 1, 2), compactionName(4, 6)} {
		f.Add(strings.TrimPrefix(name, logDir+"/"))
	}
	f.Fuzz(func(t *testing.T, base string) {
		switch n := parseName(base); {
		case n.kind == commitFile:
			same(t, logDir+"/"+base, commitName(n.version))
		case n.kind == compactionFile:
			same(t, logDir+"/"+base, compactionName(n.version, n.last))
		case n.parts > 1:
			same(t, logDir+"/"+base, partName(n.version, n.part, n.parts))
		}
	})
}

package txlog

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/internal/test/testenv"
)

type conformanceRead struct {
	Version *int64
	Rows    int64
	Error   string
}

// logFailure gives the error for the faults that lie in the log. The others
// are in features and data files, so their logs load.
func logFailure(reason string) func(error) bool {
	is := func(target error) func(error) bool { return func(err error) bool { return errors.Is(err, target) } }
	switch {
	case strings.Contains(reason, "no longer reaches"), strings.Contains(reason, "table ends at"):
		return func(err error) bool { return errors.As(err, new(*VersionError)) }
	case strings.Contains(reason, "no _delta_log"):
		return is(ErrNoTable)
	case strings.HasPrefix(reason, "commit "), strings.Contains(reason, " action"), strings.Contains(reason, "sidecar"):
		return is(ErrCorrupt)
	}
	return nil
}

func TestTablesOfOtherEngines(t *testing.T) {
	cases := must(filepath.Glob(filepath.Join(testenv.Data(t, "conformance"), "tables", "*", "case.json")))
	if len(cases) == 0 {
		t.Fatal("no tables")
	}
	for _, path := range cases {
		dir := filepath.Dir(path)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			var c struct{ Reads []conformanceRead }
			check(t, json.Unmarshal(must(os.ReadFile(path)), &c))
			for _, read := range c.Reads {
				checkRead(t, credentials.Local(filepath.Join(dir, "table")), read)
			}
		})
	}
}

func checkRead(t *testing.T, scope *credentials.Scope, read conformanceRead) {
	s, err := Latest(t.Context(), scope)
	if read.Version != nil {
		s, err = At(t.Context(), scope, *read.Version)
	}
	if expected := logFailure(read.Error); expected != nil {
		if !expected(err) {
			t.Errorf("got %v, want %s", err, read.Error)
		}
		return
	}
	check(t, err)
	files := collect(t, s.Files(t.Context(), scope))
	if rows, known := countRows(t, files); known && read.Error == "" && rows != read.Rows {
		t.Errorf("version %d: the statistics add up to %d rows, want %d", s.Version(), rows, read.Rows)
	}
	checkRewrite(t, scope, s)
}

func countRows(t *testing.T, files []*action.Add) (rows int64, known bool) {
	for _, add := range files {
		var stats struct{ NumRecords *int64 }
		if add.Stats != "" {
			check(t, json.Unmarshal([]byte(add.Stats), &stats))
		}
		if stats.NumRecords == nil {
			return 0, false
		}
		rows += *stats.NumRecords
		if add.DeletionVector != nil {
			rows -= add.DeletionVector.Cardinality
		}
	}
	return rows, true
}

// checkRewrite checks that our checkpoint of a state keeps all of it.
func checkRewrite(t *testing.T, scope *credentials.Scope, s *State) {
	copied := newTable(t)
	file := must(copied.scope.Create(t.Context(), classicName(s.Version())))
	check(t, s.encodeCheckpoint(t.Context(), scope, file, CheckpointOptions{}))
	check(t, file.Close())
	same(t, contentOf(t, copied.scope, copied.latest()), contentOf(t, scope, s))
}

func TestStatisticsSurviveFromStructs(t *testing.T) {
	tables := filepath.Join(testenv.Data(t, "conformance"), "tables")
	for _, name := range []string{"deltars-delta-1.2.1-only-struct-stats", "kernelrs-v1-multi-part-struct-stats-only", "kernelrs-v2-json-sidecars-struct-stats-only"} {
		scope := credentials.Local(filepath.Join(tables, name, "table"))
		s := must(Latest(t.Context(), scope))
		if s.CheckpointVersion() < 0 {
			t.Fatalf("%s: no checkpoint was used", name)
		}
		for _, add := range collect(t, s.Files(t.Context(), scope)) {
			if !json.Valid([]byte(add.Stats)) || !strings.Contains(add.Stats, `"minValues":{"`) {
				t.Errorf("%s: %s has the statistics %q", name, add.Path, add.Stats)
			}
		}
	}
}

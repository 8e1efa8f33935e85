package interop

import (
	"encoding/base64"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var record = flag.Bool("record", false, "write Spark's answers into query/testdata/spark")

// Package query holds Levee to these answers.
func TestRecordedAnswersAreSparks(t *testing.T) {
	paths := ok(filepath.Glob("../query/testdata/spark/*.sql"))(t)
	if len(paths) == 0 {
		t.Fatal("there are no recorded answers")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			f := newFixture(t)
			f.dir = path
			answered := string(ok(base64.StdEncoding.DecodeString(f.ask(spark, "answers", "").rows[0]["text"]))(t))
			if *record {
				must(t, os.WriteFile(path, []byte(answered), 0o666))
			} else if diff := cmp.Diff(string(ok(os.ReadFile(path))(t)), answered); diff != "" {
				t.Errorf("%s (-recorded +Spark):\n%s", path, diff)
			}
		})
	}
}

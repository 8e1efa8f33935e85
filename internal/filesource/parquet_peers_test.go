package filesource_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/external"
	"github.com/levee/levee/internal/test/testenv"
)

// sameAsPyarrow prints the name of each saved table whose rows differ from its source's.
const sameAsPyarrow = `
import pathlib, sys
import pyarrow as pa, pyarrow.parquet as pq

for path in pathlib.Path(sys.argv[2]).iterdir():
    ours = pa.ipc.open_stream(path).read_all()
    theirs = pq.ParquetFile(f"{sys.argv[1]}/{path.name}", coerce_int96_timestamp_unit="us").read().cast(ours.schema)
    if not ours.equals(theirs) and repr(ours.to_pylist()) != repr(theirs.to_pylist()):  # NaN equals nothing
        print(path.name)
`

func TestPublicParquetFilesLoadWithPyarrowsRows(t *testing.T) {
	folder, saved := testenv.Data(t, "parquet"), t.TempDir()
	paths, err := filepath.Glob(filepath.Join(folder, "*.parquet"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no files in %s: %v", folder, err)
	}
	refusals := map[string]string{"int96_from_spark.parquet": "INT96"}
	for _, path := range paths {
		name := filepath.Base(path)
		err := loadAndSave(t, path, filepath.Join(saved, name))
		if want := refusals[name]; (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error = %v, want %q", name, err, want)
		}
	}
	if differ := testenv.Python(t, sameAsPyarrow, folder, saved); differ != "" {
		t.Errorf("rows differ from pyarrow's in:\n%s", differ)
	}
}

// loadAndSave loads a file into a new table, and saves the table's rows as an Arrow stream.
func loadAndSave(t *testing.T, from, to string) error {
	ctx, scope := t.Context(), credentials.Local(t.TempDir())
	src, err := external.Open(credentials.Local(from), "parquet", nil)
	if err != nil {
		return err
	}
	if _, err := copyinto.Load(ctx, scope, src, nil); err != nil {
		return err
	}
	table, err := delta.Open(ctx, scope, nil)
	if err != nil {
		return err
	}
	snapshot, err := table.Snapshot(ctx)
	if err != nil {
		return err
	}
	rows, err := snapshot.Scan(ctx, nil)
	if err != nil {
		return err
	}
	defer rows.Release()
	var stream strings.Builder
	w := ipc.NewWriter(&stream, ipc.WithSchema(rows.Schema()))
	for rows.Next() {
		if err := w.Write(rows.RecordBatch()); err != nil {
			return err
		}
	}
	return errors.Join(rows.Err(), w.Close(), os.WriteFile(to, []byte(stream.String()), 0o600))
}

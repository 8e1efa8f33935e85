package interop

import (
	"path/filepath"
	"testing"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

func TestOthersReadAClone(t *testing.T) {
	for name, shallow := range map[string]bool{"deep": false, "shallow": true} {
		t.Run(name, func(t *testing.T) {
			const columns = "id bigint, part string"
			f := newFixture(t)
			f.create(columns, &delta.CreateOptions{PartitionBy: []string{"part"}, Properties: map[string]string{
				"delta.enableDeletionVectors": "true", "delta.enableRowTracking": "true",
			}})
			f.append(columns, "1 50%, 2 50%, 3 b")
			f.did(f.table.Delete(f.Context(), "id = 2"))
			root := filepath.Dir(f.dir)
			f.dir = filepath.Join(root, "clone")
			scope := ok(credentials.Local(root).Sub("clone"))(t)
			f.did(delta.Clone(f.Context(), f.snapshot(), scope, &delta.CloneOptions{Shallow: shallow}))
			f.table = ok(delta.Open(f.Context(), scope, nil))(t)
			f.allRead("1 50%, 3 b")
			f.sparkVerifies()
			f.equal("distinct row ids", f.sql("SELECT count(DISTINCT _metadata.row_id) FROM $table").text(), "2")
		})
	}
}

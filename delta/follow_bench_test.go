package delta_test

import (
	"fmt"
	"testing"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

// BenchmarkFollow copies a backlog to a new table on disk, beside the same by hand with Changes and Once.
func BenchmarkFollow(b *testing.B) {
	type row struct {
		N    int64
		Text string
	}
	ctx, columns := b.Context(), []string{"N", "Text"}
	for _, size := range []struct{ versions, rows, perStep int64 }{{200, 10, 1}, {1000, 10, 1000}, {20, 250_000, 1000}} {
		source := create(b, credentials.Local(b.TempDir()), "N bigint, Text string", &delta.CreateOptions{Properties: feedOn})
		rows := make([]row, size.rows)
		for i := range rows {
			rows[i] = row{int64(i), fmt.Sprint("row ", i)}
		}
		for range size.versions {
			ok(delta.AppendRows(ctx, source, delta.RowsOf(rows), nil))(b)
		}
		run := func(way string, copyTo func(*testing.B, *delta.Table)) {
			b.Run(fmt.Sprintf("%dx%d/step=%d/%s", size.versions, size.rows, size.perStep, way), func(b *testing.B) {
				for b.Loop() {
					copyTo(b, create(b, credentials.Local(b.TempDir()), "N bigint, Text string", nil))
				}
			})
		}
		run("follow", func(b *testing.B, output *delta.Table) {
			opts := &delta.FollowOptions{From: new(int64(1)), Columns: columns, MaxVersions: size.perStep, StopWhenCaughtUp: true}
			for step, err := range source.Follow(ctx, "copy", output, opts) {
				ok(ok(step, err)(b).Output.Append(ctx, step.Rows, nil))(b)
			}
		})
		run("by hand", func(b *testing.B, output *delta.Table) {
			for from := int64(1); from <= size.versions; from += size.perStep {
				to := min(from+size.perStep-1, size.versions)
				changes := ok(source.Changes(ctx, from, to, &delta.ScanOptions{Columns: columns}))(b)
				ok(output.Once("copy", to).Append(ctx, changes, nil))(b)
				changes.Release()
			}
		})
	}
}

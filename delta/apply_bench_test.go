package delta_test

import (
	"fmt"
	"iter"
	"testing"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

// BenchmarkApplyChanges updates scattered keys of a million. "merge" is a plain upsert of the same rows,
// which knows nothing of duplicates, order or earlier deletes.
func BenchmarkApplyChanges(b *testing.B) {
	const keys = 1_000_000
	type change struct {
		ID, Seq int64
		Name    string
	}
	changes := func(n, seq int64) iter.Seq2[change, error] {
		return func(yield func(change, error) bool) {
			for i := int64(0); i < n && yield(change{i * (keys / n), seq, "a name of some length"}, nil); i++ {
			}
		}
	}
	for _, c := range []struct{ name, more string }{
		{"merge", ", seq bigint"}, {"type1", ", seq bigint"}, {"type1-without-sequence", ""}, {"type2", ", __START_AT bigint, __END_AT bigint"},
	} {
		b.Run(c.name, func(b *testing.B) {
			table := create(b, credentials.Local(b.TempDir()), "id bigint, name string"+c.more,
				&delta.CreateOptions{Properties: map[string]string{"delta.enableDeletionVectors": "true"}})
			opts, seq := delta.ApplyOptions{Keys: []string{"id"}, SequenceBy: []string{"seq"}, History: c.name == "type2"}, int64(0)
			apply := func(b *testing.B, n int64) {
				seq++
				source := ok(delta.EncodeRows(changes(n, seq), nil))(b)
				defer source.Release()
				if c.name == "merge" {
					ok(table.Merge(b.Context(), source, "target.id = source.id", []delta.MergeClause{delta.WhenMatched().UpdateAll(), delta.WhenNotMatched().InsertAll()}, nil))(b)
				} else {
					ok(table.ApplyChanges(b.Context(), source, opts))(b)
				}
			}
			apply(b, keys)
			for _, n := range []int64{1000, keys} {
				b.Run(fmt.Sprint(n), func(b *testing.B) {
					for b.Loop() {
						apply(b, n)
					}
				})
			}
		})
	}
}

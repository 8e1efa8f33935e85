package filesource

import (
	"fmt"
	"testing"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/filesource/parallel"
)

func BenchmarkSchema(b *testing.B) {
	dir := onDisk(b, map[string]string{"a.csv": numbered(1_000_000)})
	src := must(Open(credentials.Local(dir), "csv", settings{"header": "true", "inferSchema": "true"}))
	for b.Loop() {
		must(src.Schema(b.Context(), must(src.Files(b.Context()))))
	}
}

func BenchmarkRead(b *testing.B) {
	for _, c := range []struct{ files, rows int }{{1, 3_000_000}, {2000, 50}} {
		b.Run(fmt.Sprintf("files=%d", c.files), func(b *testing.B) {
			text, texts := numbered(c.rows), map[string]string{}
			for i := range c.files {
				texts[fmt.Sprint(i)] = text
			}
			src := must(Open(credentials.Local(onDisk(b, texts)), "csv", withHeader))
			files, columns := must(src.Files(b.Context())), columnsOf(idName)
			b.SetBytes(int64(c.files * len(text)))
			b.ReportAllocs()
			for b.Loop() {
				must(src.Read(b.Context(), files, columns, parallel.Discard, nil))
			}
		})
	}
}

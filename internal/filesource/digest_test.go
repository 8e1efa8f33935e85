package filesource

import (
	"bytes"
	"hash/crc32"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/filesource/parallel"
	"github.com/levee/levee/storage"
)

func digestOf(data []byte) uint64 {
	return uint64(crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)))<<32 | uint64(crc32.ChecksumIEEE(data))
}

func TestReadGivesTheDigestOfTheStoredBytes(t *testing.T) {
	ok := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	columns := arrow.NewSchema([]arrow.Field{{Name: "value", Type: arrow.BinaryTypes.String, Nullable: true}}, nil)
	for format, line := range map[string]string{"csv": "\"a\nb\"\n", "json": "{\"value\":\"a\"}\n", "text": "a line\n"} {
		for _, size := range []int{100, 1 << 20} {
			data := bytes.Repeat([]byte(line), size/len(line))
			folder, err := storage.Parse("memory://lake/in")
			ok(err)
			scope := credentials.Allow(storage.NewMemory(), folder)
			ok(scope.Put(t.Context(), "a", data))
			src, err := Open(scope, format, nil)
			ok(err)
			files, err := src.Files(t.Context())
			ok(err)
			res, err := src.Read(t.Context(), files, columns, parallel.Discard, &ReadOptions{Workers: 5, runBytes: 64 << 10, Digests: true})
			ok(err)
			alone, err := src.Digests(t.Context(), files)
			ok(err)
			if want := digestOf(data); res.Files[0].Digest != want || alone[0] != want {
				t.Errorf("%s of %d bytes: %x when decoded and %x alone, want %x", format, size, res.Files[0].Digest, alone[0], want)
			}
		}
	}
}

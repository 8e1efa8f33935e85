package filesource

import (
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func TestJSONIsNotReadAsCSV(t *testing.T) {
	for _, text := range []string{"{\"id\":1}\n{\"id\":2}\n", "\uFEFF[\r\n {\r\n  \"id\": 1\r\n }\r\n]"} {
		scope, _ := inMemory(t, map[string]string{"a": text})
		_, err := new(loader).load(t.Context(), t, must(Open(scope, "csv", settings{"header": "true"})), "")
		wantError(t, err, "looks like JSON", "sep")
	}
	scope, _ := inMemory(t, map[string]string{"a": "{\"id\":1}\t7\n"})
	rows := must(new(loader).load(t.Context(), t, must(Open(scope, "csv", settings{"sep": "\t"})), "doc string, n int"))
	if want := []string{`"{\"id\":1}" 7`}; !slices.Equal(rows, want) {
		t.Errorf("with a stated separator, got %q", rows)
	}
}

func TestCompressedJSONAndText(t *testing.T) {
	const lines = "{\"id\":1}\n{\"id\":2}\n"
	for name, packed := range map[string]string{
		"a.zst": string(must(zstd.NewWriter(nil)).EncodeAll([]byte(lines), nil)),
		"a.bz2": "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x32\x98\x4d\xda\x00\x00\x07\x59\x80\x00\x10\x10\x00\x30\x10\x04\x20\x00" +
			"\x0a\x20\x00\x21\x28\x04\xfd\x50\x83\x26\x21\x38\x4f\x1a\x24\x9c\x2f\xc5\xdc\x91\x4e\x14\x24\x0c\xa6\x13\x76\x80",
	} {
		for format, want := range map[string][]string{"json": {"1", "2"}, "text": {`"{\"id\":1}"`, `"{\"id\":2}"`}} {
			scope, _ := inMemory(t, map[string]string{name: packed})
			if rows, err := new(loader).load(t.Context(), t, must(Open(scope, format, nil)), ""); err != nil || !slices.Equal(rows, want) {
				t.Errorf("%s as %s: got %q, %v", name, format, rows, err)
			}
			scope, _ = inMemory(t, map[string]string{name: packed[:len(packed)-6]})
			_, err := new(loader).load(t.Context(), t, must(Open(scope, format, nil)), "")
			wantError(t, err, "cut short")
		}
	}
}

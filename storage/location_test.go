package storage_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/levee/levee/storage"
)

func ExampleLocation_Contains() {
	data, _ := storage.Parse("s3://bucket/data/")
	file, _ := data.Join("2024/a b.csv")
	sibling, _ := storage.Parse("s3://bucket/data2")
	fmt.Println(file.URL(), data.Contains(file), data.Contains(sibling))
	// Output: s3://bucket/data/2024/a%20b.csv true false
}

func TestParseLiteralLooksAtNoFile(t *testing.T) {
	dir := parse(t, t.TempDir())
	link, _ := dir.Join("link")
	must(t, os.Symlink(dir.Parent().String(), link.String()))
	for _, spelling := range []string{link.String(), link.URL() + "/", dir.String() + "/.//link"} {
		if got, err := storage.ParseLiteral(spelling); got != link {
			t.Errorf("%s is %s, %v", spelling, got, err)
		}
	}
	for _, bad := range []string{"", "link", "./link", link.String() + "/..", link.URL() + "/%2e%2e", link.URL() + "%00"} {
		if got, err := storage.ParseLiteral(bad); err == nil {
			t.Errorf("%q is %s", bad, got)
		}
	}
}

func TestSpellingsOfOnePath(t *testing.T) {
	dir := t.TempDir()
	must(t, os.MkdirAll(filepath.Join(dir, "real", "a b"), 0o755))
	must(t, os.Symlink(filepath.Join(dir, "real", "a b"), filepath.Join(dir, "link")))
	t.Chdir(dir)
	want := parse(t, filepath.Join(dir, "real", "a b", "new"))
	for _, spelling := range []string{
		"real/a b/new", "./real//a b/new/", "link/new", "link/../a b/new", "missing/../link/new",
		want.URL(), want.String(), strings.Replace(want.URL(), "file://", "file:", 1),
		strings.Replace(want.URL(), "file://", "FILE://localhost", 1),
	} {
		if got := parse(t, spelling); got != want {
			t.Errorf("Parse(%q) = %s, want %s", spelling, got, want)
		}
	}
}

func TestURLs(t *testing.T) {
	for input, want := range map[string]string{
		"S3://Bucket//a///b/":              "s3://bucket/a/b",
		"s3a://b/k":                        "s3://b/k",
		"az://c@a.blob.core.windows.net/k": "abfss://c@a.dfs.core.windows.net/k",
		"s3://b":                           "s3://b/",
		"s3://b/a%2520b/x?y#z":             "s3://b/a%2520b/x%3Fy%23z",
		"s3://b/a+b c":                     "s3://b/a+b%20c",
	} {
		if got := parse(t, input).URL(); got != want {
			t.Errorf("Parse(%q) = %s, want %s", input, got, want)
		}
	}
}

func TestRefusedLocations(t *testing.T) {
	for input, cause := range map[string]string{
		"":                          "empty",
		"s3:///key":                 "no bucket",
		"s3://b/a/../c":             "not a plain name",
		"s3://b/a/%2e%2e/c":         "not a plain name",
		"s3://b/a%2F..%2Fc":         "not a plain name",
		"s3://b/100%":               "%25",
		"file://relative/path":      "three slashes",
		"s3://id:hunter2@b/key":     "password",
		"s3://id:hunter2/+x@b/key":  "password",
		"az://c/t?sv=1&sig=hunter2": "SAS",
		"az://c?SIG=hunter2%":       "SAS",
		"https://b/k?X-Amz-Security-Token=hunter2&X-Amz-Signature=1": "signature",
		"a\x00b": "NUL",
	} {
		_, err := storage.Parse(input)
		if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Parse(%q): %v, want an error about %q", input, err, cause)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"s3://b/a%20b/", "abfss://c@a.dfs.core.windows.net/p", "memory://m/%25/..", "s3://b/a%3Fsig=1", "ab://c/\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		loc, err := storage.Parse(input)
		if err != nil {
			return
		}
		for _, spelling := range []string{loc.String(), loc.URL()} {
			if again := parse(t, spelling); again != loc {
				t.Errorf("%q is %#v, but its spelling %q is %#v", input, loc, spelling, again)
			}
		}
		if child, err := loc.Parent().Join(loc.Base()); err != nil || child != loc {
			t.Errorf("%#v rejoined is %#v, %v", loc, child, err)
		}
	})
}

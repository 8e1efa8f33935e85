package action

import "testing"

func TestPartitionValueIsEscapedTwice(t *testing.T) {
	for _, c := range []struct{ value, dir, path string }{
		{"a b:c%", "p=a b%3Ac%25", "p=a%20b%253Ac%2525"},
		{"1+é", "p=1+é", "p=1+%C3%A9"},
		{"../x=y", "p=..%2Fx%3Dy", "p=..%252Fx%253Dy"},
		{"", "p=__HIVE_DEFAULT_PARTITION__", "p=__HIVE_DEFAULT_PARTITION__"},
	} {
		dir := PartitionDir("p", c.value)
		if path := EncodePath(dir); dir != c.dir || path != c.path {
			t.Errorf("%q: got %s and %s, want %s and %s", c.value, dir, path, c.dir, c.path)
		}
	}
}

func TestIsAbsolute(t *testing.T) {
	for uri, want := range map[string]bool{
		"/a": true, "file:/a": true, "s3a://b/a": true,
		"a": false, "a/b": false, "a:b": false, "t=10:30/f": false, "t=10:/f": false, "s3%3A//b": false,
	} {
		if IsAbsolute(uri) != want {
			t.Errorf("%s: want %v", uri, want)
		}
	}
}

func TestKeys(t *testing.T) {
	vector := &DeletionVector{StorageType: "u", PathOrInlineDV: "ab", Offset: new(int32(4))}
	for uri, want := range map[string]string{
		"a%2520+b": "a%20+b", "100%": "100%", "file:/a": "/a", "file:///a": "/a", "file://host/a": "file://host/a",
	} {
		if got := (&Add{Path: uri, DeletionVector: vector}).Key(); got != (Key{want, "uab@4"}) {
			t.Errorf("%s: got %v, want %s", uri, got, want)
		}
	}
}

func FuzzPath(f *testing.F) {
	f.Add("s3://a b/c%+?#é\xff")
	f.Fuzz(func(t *testing.T, name string) {
		uri := EncodePath("x" + name)
		if got, err := DecodePath(uri); err != nil || got != "x"+name || IsAbsolute(uri) {
			t.Errorf("%q became %q, then %q, %v", name, uri, got, err)
		}
	})
}

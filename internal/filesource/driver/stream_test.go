package driver

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/storage"
)

func TestStreamGoesOnPastItsLikelyEnd(t *testing.T) {
	const text = "0123456789"
	scope := credentials.Allow(storage.NewMemory(), must(storage.Parse("memory://test/in")))
	if err := scope.Put(t.Context(), "f", []byte(text)); err != nil {
		t.Fatal(err)
	}
	f := File{Object: must(scope.Stat(t.Context(), "f")), scope: scope}
	for offset := range int64(len(text)) {
		for end := range int64(len(text)) + 2 {
			s := must(f.UpTo(end).Open(t.Context(), offset))
			if got := string(must(io.ReadAll(s))); got != text[offset:] {
				t.Errorf("from %d, likely to %d: %q", offset, end, got)
			}
			s.Close()
		}
	}
}

func TestAFailureOfStorageIsNotCorruption(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	for i := range 1000 {
		must(fmt.Fprintf(w, "%d,name %d\n", i, i))
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	whole := packed.String()
	for _, failure := range []error{io.ErrUnexpectedEOF, errors.New("connection reset"), io.EOF} {
		s := &Stream{stored: storedBytes{ctx: t.Context(), length: int64(len(whole)),
			body: io.NopCloser(io.MultiReader(strings.NewReader(whole[:500]), iotest.ErrReader(failure)))}}
		s.content = must(decompressors[".gz"](&s.stored))
		if _, err := io.ReadAll(s); err == nil || isCorrupt(err) {
			t.Errorf("after %v from storage: error = %v, corrupt = %v", failure, err, isCorrupt(err))
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

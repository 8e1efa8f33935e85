package filesource

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/klauspost/compress/gzip"
)

// A large compressed file passes through up to three goroutines, which must all have ended when Read has.
func TestACompressedFileIsReadAhead(t *testing.T) {
	const rows = 100_000
	pack := func(text string) string {
		var packed bytes.Buffer
		w := must(gzip.NewWriterLevel(&packed, gzip.NoCompression))
		must(w.Write([]byte(text)))
		must(0, w.Close())
		return packed.String()
	}
	text, errSink := numbered(rows), errors.New("the sink is full")
	whole := pack(text)
	want := must(new(loader).load(t.Context(), t, oneFile(t, text, withHeader), idName))
	for name, c := range map[string]struct {
		stored, fault string
		onWrite       func(context.CancelFunc) error
	}{
		"whole":     {stored: whole},
		"cut short": {stored: whole[:len(whole)-20], fault: "cut short"},
		"damaged":   {stored: strings.Replace(whole, "\n99999,", "\n99990,", 1), fault: "checksum"},
		"bad row":   {stored: pack(text + "x,y\n" + text[len("id,name\n"):]), fault: "line 100002"},
		"sink":      {stored: whole, fault: errSink.Error(), onWrite: func(context.CancelFunc) error { return errSink }},
		"canceled":  {stored: whole, fault: context.Canceled.Error(), onWrite: func(cancel context.CancelFunc) error { cancel(); return nil }},
	} {
		for _, workers := range []int{1, 3} {
			t.Run(name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					ctx, cancel := context.WithCancel(t.Context())
					defer cancel()
					l := loader{ReadOptions: ReadOptions{Workers: workers}}
					if c.onWrite != nil {
						l.onWrite = func(context.Context, *testSink) error { return c.onWrite(cancel) }
					}
					scope, _ := inMemory(t, map[string]string{"a.csv.gz": c.stored})
					got, err := l.load(ctx, t, must(Open(scope, "csv", withHeader)), idName)
					if c.fault != "" {
						wantError(t, err, c.fault)
					} else if err != nil || !slices.Equal(got, want) {
						t.Errorf("got %d rows and %v", len(got), err)
					}
				})
			})
		}
	}
}

package transfer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"testing"
	"testing/iotest"

	"github.com/levee/levee/storage"
)

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve cuts every body after so many bytes.
func serve(data []byte, cutAfter int64) Fetch {
	return func(_ context.Context, _ string, offset, length int64) (Reply, error) {
		reply := Reply{ETag: "v1", Size: int64(len(data))}
		if offset < reply.Size {
			body := io.NewSectionReader(bytes.NewReader(data), offset, min(length, cutAfter))
			reply.Body = io.NopCloser(io.MultiReader(body, iotest.ErrReader(io.ErrUnexpectedEOF)))
		}
		return reply, nil
	}
}

func readAll(ctx context.Context, fetch Fetch, offset, length int64) ([]byte, error) {
	r, err := Read(ctx, fetch, storage.Object{}, offset, length)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(r)
	return data, errors.Join(err, r.Close())
}

func TestRangesAcrossChunksAndCuts(t *testing.T) {
	data := noise(2*chunkSize + 3)
	size := int64(len(data))
	for _, offset := range []int64{0, 3, chunkSize, size, size + 1} {
		for _, length := range []int64{-1, 0, 1, chunkSize, chunkSize + 1, size, 1<<63 - 1} {
			want := data[min(offset, size):]
			if length >= 0 {
				want = want[:min(length, int64(len(want)))]
			}
			if got, err := readAll(t.Context(), serve(data, 1_000_003), offset, length); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%d bytes from %d: got %d, %v; want %d", length, offset, len(got), err, len(want))
			}
		}
	}
}

func TestReadAheadRampsUp(t *testing.T) {
	body, err := Read(t.Context(), serve(noise(9*chunkSize), chunkSize), storage.Object{}, 0, -1)
	must(t, err)
	r := body.(*reader)
	for _, step := range []struct{ upTo, chunksAsked int64 }{{64 << 10, 1}, {1 << 20, 3}, {chunkSize + 1, 5}, {3*chunkSize + 1, 7}} {
		_, err := io.CopyN(io.Discard, r, step.upTo-r.given)
		must(t, err)
		if asked := r.next / chunkSize; asked != step.chunksAsked {
			t.Errorf("after %d bytes, %d chunks were asked for, want %d", step.upTo, asked, step.chunksAsked)
		}
	}
	must(t, r.Close())
}

func TestAFailedLaterRequestIsNotTheEnd(t *testing.T) {
	for _, cutAfter := range []int64{10, chunkSize} {
		good := serve(noise(chunkSize+1), cutAfter)
		for _, c := range []struct {
			reply   Reply
			err     error
			changed bool
		}{
			{err: io.EOF},
			{err: fmt.Errorf("connection: %w", io.EOF)},
			{err: fs.ErrNotExist, changed: true},
			{reply: Reply{ETag: "v1"}, changed: true},
			{reply: Reply{Body: io.NopCloser(bytes.NewReader(noise(9))), ETag: "v2"}, changed: true},
		} {
			_, err := readAll(t.Context(), func(ctx context.Context, etag string, offset, length int64) (Reply, error) {
				if offset > 0 {
					return c.reply, c.err
				}
				return good(ctx, etag, offset, length)
			}, 0, -1)
			if err == nil || errors.Is(err, io.EOF) || errors.Is(err, storage.ErrChanged) != c.changed {
				t.Errorf("%+v: got %v", c, err)
			}
		}
	}
}

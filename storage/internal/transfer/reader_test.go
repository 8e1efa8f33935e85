package transfer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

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

// A slowBody brings so many bytes a second.
type slowBody struct {
	io.ReadCloser
	rate time.Duration
}

func (b slowBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p[:min(len(p), 1<<20)])
	time.Sleep(time.Duration(n) * time.Second / b.rate)
	return n, err
}

func TestOnlyASlowReplyIsHelpedByChunks(t *testing.T) {
	data := noise(9 * chunkSize)
	for rate, want := range map[time.Duration]int64{2 * streamRate: 1, streamRate / 4: 9} {
		synctest.Test(t, func(t *testing.T) {
			var requests atomic.Int64
			got, err := readAll(t.Context(), func(ctx context.Context, etag string, offset, length int64) (Reply, error) {
				requests.Add(1)
				reply, err := serve(data, length)(ctx, etag, offset, length)
				reply.Body = slowBody{reply.Body, rate}
				return reply, err
			}, 0, int64(len(data)))
			if err != nil || !bytes.Equal(got, data) || requests.Load() != want {
				t.Errorf("at %d bytes a second: %d bytes in %d requests, want %d; %v", rate, len(got), requests.Load(), want, err)
			}
		})
	}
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

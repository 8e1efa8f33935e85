package filesource

import (
	"context"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/storage"
)

// askedStore adds up the lengths of the ranges that it is asked for.
type askedStore struct {
	storage.Store
	bytes atomic.Int64
}

func (s *askedStore) Get(ctx context.Context, obj storage.Object, offset, length int64) (io.ReadCloser, error) {
	s.bytes.Add(length)
	return s.Store.Get(ctx, obj, offset, length)
}

func TestWorkersAskForLittleMoreThanTheirShare(t *testing.T) {
	const workers, rows = 4, 16_000
	store := &askedStore{Store: storage.NewMemory()}
	scope := credentials.Allow(store, must(storage.Parse("memory://test/in.csv")))
	text := strings.Repeat("1,"+strings.Repeat("x", 1000)+"\n", rows)
	if err := scope.Put(t.Context(), "", []byte(text)); err != nil {
		t.Fatal(err)
	}
	src := must(Open(scope, "csv", nil))
	res := must(src.Read(t.Context(), must(src.Files(t.Context())), columnsOf("id int, note string"),
		func() Sink { return &testSink{} }, &ReadOptions{Workers: workers, runBytes: 1 << 20}))
	if asked := store.bytes.Load(); res.Files[0].Rows != rows || asked > int64(len(text))*13/10 {
		t.Errorf("read %d rows, and asked for %d bytes of %d", res.Files[0].Rows, asked, len(text))
	}
}

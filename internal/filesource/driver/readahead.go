package driver

import (
	"bytes"
	"context"
	"iter"
	"sync"
)

// An object store takes far longer to answer than a small file takes to decode,
// so each worker asks for the next few small files while it decodes one.
const (
	aheadFiles     = 16
	aheadFileBytes = 512 << 10
)

// ReadAhead yields pieces in order, the small remote ones with their bytes fetched.
func ReadAhead(ctx context.Context, pieces []Piece) iter.Seq2[Piece, error] {
	return func(yield func(Piece, error) bool) {
		type result struct {
			Piece
			err error
		}
		var fetches sync.WaitGroup
		defer fetches.Wait()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()

		var queue []chan result
		for i := range pieces {
			for _, p := range pieces[i+len(queue) : min(i+aheadFiles, len(pieces))] {
				ready := make(chan result, 1)
				queue = append(queue, ready)
				if p.Size > aheadFileBytes || p.Size == 0 || p.Skipped != nil || p.Location.Scheme() == "file" {
					ready <- result{Piece: p}
					continue
				}
				fetches.Go(func() {
					err := p.fetch(ctx)
					ready <- result{p, err}
				})
			}
			next := <-queue[0]
			queue = queue[1:]
			if !yield(next.Piece, next.err) {
				return
			}
		}
	}
}

func (f *File) fetch(ctx context.Context) error {
	body, err := f.storedFrom(ctx, 0)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	// Reading on to the end lets the store report a change, and reuse its connection.
	stored := bytes.NewBuffer(make([]byte, 0, f.Size+bytes.MinRead))
	if _, err := stored.ReadFrom(&storedBytes{ctx: ctx, body: body, length: f.Size}); err != nil {
		return f.Failed(err)
	}
	f.Fetched = stored.Bytes()
	return nil
}

package s3store

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io/fs"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/levee/levee/storage"
)

const (
	// partSize is the least that S3 takes. R2 wants all parts alike.
	partSize      = 5 << 20
	maxParts      = 10_000
	partsInFlight = 4
)

func (s *store) Create(ctx context.Context, loc storage.Location) (storage.Writer, error) {
	if err := ctx.Err(); err != nil {
		return nil, pathError("write", loc, err)
	}
	w := &writer{store: s, loc: loc, caller: ctx, filling: &part{}}
	w.ctx, w.fail = context.WithCancelCause(ctx)
	return w, nil
}

// A writer sends an object of up to one part in a single request at Close. A
// longer one goes part by part, while the caller produces the next.
type writer struct {
	store  *store
	loc    storage.Location
	caller context.Context
	// The first failure ends ctx, and is its cause: a file with a hole is never completed.
	ctx  context.Context
	fail context.CancelCauseFunc

	filling *part // nil after Close or Abort
	upload  *upload
}

// An upload is a multipart upload that has been, or is being, started.
type upload struct {
	writeID string
	id      func() (*string, error) // starts it when first called
	parts   []*types.CompletedPart
	slots   chan struct{}
	sending sync.WaitGroup
}

func (w *writer) Write(data []byte) (n int, err error) {
	if w.filling == nil {
		return 0, pathError("write", w.loc, fs.ErrClosed)
	}
	for n < len(data) && w.ctx.Err() == nil {
		if w.filling.size == partSize {
			w.sendPart()
			continue
		}
		piece := data[n:min(len(data), n+int(partSize-w.filling.size))]
		if err := w.filling.append(piece); err != nil {
			w.fail(err)
			break
		}
		n += len(piece)
	}
	return n, pathError("write", w.loc, w.failure())
}

func (w *writer) failure() error { return cmp.Or(w.caller.Err(), context.Cause(w.ctx)) }

// sendPart starts on the part being filled, once there is room for another request.
func (w *writer) sendPart() {
	if w.upload == nil {
		w.upload = &upload{writeID: rand.Text(), id: sync.OnceValues(w.start), slots: make(chan struct{}, partsInFlight)}
	}
	u, p := w.upload, w.filling
	if len(u.parts) == maxParts {
		w.fail(fmt.Errorf("a file on S3 can be at most %d GiB long", maxParts*partSize>>30))
		return
	}
	u.slots <- struct{}{}
	done := &types.CompletedPart{PartNumber: new(int32(len(u.parts) + 1)), ChecksumCRC32: w.store.checksum(p.payload())}
	u.parts, w.filling = append(u.parts, done), &part{}
	u.sending.Go(func() {
		if err := w.putPart(p.payload(), done); err != nil {
			w.fail(err)
		}
		p.release()
		<-u.slots
	})
}

// start is not cut short by the writer's context, for an upload whose id never
// arrived could not be aborted.
func (w *writer) start() (*string, error) {
	ctx, cancel := outlast(w.ctx)
	defer cancel()
	in := &s3.CreateMultipartUploadInput{Metadata: map[string]string{writeIDKey: w.upload.writeID}}
	in.Bucket, in.Key = address(w.loc)
	if w.store.checksums {
		in.ChecksumAlgorithm = types.ChecksumAlgorithmCrc32
	}
	out, err := send(w.store, w.loc, func(o option) (*s3.CreateMultipartUploadOutput, error) {
		return w.store.client.CreateMultipartUpload(ctx, in, o)
	})
	if err != nil {
		return nil, err
	}
	return out.UploadId, nil
}

func (w *writer) putPart(p payload, done *types.CompletedPart) error {
	id, err := w.upload.id()
	if err != nil {
		return err
	}
	in := &s3.UploadPartInput{UploadId: id, PartNumber: done.PartNumber, ContentLength: &p.size, ChecksumCRC32: done.ChecksumCRC32}
	in.Bucket, in.Key = address(w.loc)
	out, err := send(w.store, w.loc, func(o option) (*s3.UploadPartOutput, error) {
		in.Body = p.body()
		return w.store.client.UploadPart(w.ctx, in, o, w.store.skipHash)
	})
	if err == nil {
		done.ETag = out.ETag
	}
	return err
}

func (w *writer) Close() error {
	if w.filling == nil {
		return pathError("write", w.loc, fs.ErrClosed)
	}
	defer w.Abort()
	return pathError("write", w.loc, w.finish())
}

func (w *writer) finish() error {
	if err := w.failure(); err != nil {
		return err
	}
	if w.upload == nil {
		return w.store.put(w.ctx, w.loc, w.filling.payload(), s3.PutObjectInput{})
	}
	w.sendPart()
	w.upload.sending.Wait()
	if err := w.failure(); err != nil {
		return err
	}
	if err := w.complete(); err != nil {
		// A repeat of a request whose reply was lost finds no upload.
		if ours, _ := w.store.wrote(w.ctx, w.loc, w.upload.writeID); !ours {
			return err
		}
	}
	w.upload = nil
	return nil
}

func (w *writer) complete() error {
	id, _ := w.upload.id()
	in := &s3.CompleteMultipartUploadInput{UploadId: id, MultipartUpload: &types.CompletedMultipartUpload{}}
	in.Bucket, in.Key = address(w.loc)
	for _, p := range w.upload.parts {
		in.MultipartUpload.Parts = append(in.MultipartUpload.Parts, *p)
	}
	_, err := send(w.store, w.loc, func(o option) (*s3.CompleteMultipartUploadOutput, error) {
		return w.store.client.CompleteMultipartUpload(w.ctx, in, o)
	})
	return err
}

func (w *writer) Abort() {
	if w.filling == nil {
		return
	}
	w.fail(fs.ErrClosed)
	w.filling.release()
	w.filling = nil
	if w.upload == nil {
		return
	}
	w.upload.sending.Wait()
	id, err := w.upload.id()
	if err != nil {
		return
	}
	ctx, cancel := outlast(w.ctx)
	defer cancel()
	in := &s3.AbortMultipartUploadInput{UploadId: id}
	in.Bucket, in.Key = address(w.loc)
	// If this fails too, the parts are left to the bucket's lifecycle rule.
	_, _ = send(w.store, w.loc, func(o option) (*s3.AbortMultipartUploadOutput, error) {
		return w.store.client.AbortMultipartUpload(ctx, in, o)
	})
}

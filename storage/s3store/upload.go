package s3store

import (
	"context"
	"crypto/rand"
	"hash/crc32"
	"io"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/internal/transfer"
)

const maxParts = 10_000

func (s *store) Create(ctx context.Context, loc storage.Location) (storage.Writer, error) {
	if err := ctx.Err(); err != nil {
		return nil, pathError("write", loc, err)
	}
	u := &upload{store: s, loc: loc, writeID: rand.Text()}
	u.id = sync.OnceValues(func() (*string, error) { return u.start(ctx) })
	return transfer.Create(ctx, loc, u, maxParts), nil
}

// An upload is the requests that write one object, whole or in parts.
type upload struct {
	store   *store
	loc     storage.Location
	writeID string
	id      func() (*string, error) // starts a multipart upload when first called
	parts   sync.Map                // of index to types.CompletedPart
}

func summed(body *io.SectionReader) (payload, error) {
	sum := crc32.NewIEEE()
	_, err := io.Copy(sum, body)
	return payload{body, body.Size(), sum.Sum32()}, err
}

func (u *upload) Put(ctx context.Context, body *io.SectionReader) error {
	p, err := summed(body)
	if err != nil {
		return err
	}
	if err := u.store.put(ctx, u.loc, p, s3.PutObjectInput{}); err != nil {
		return translate(err)
	}
	return nil
}

// start is not cut short by the writer's context, for an upload whose id never
// arrived could not be aborted.
func (u *upload) start(ctx context.Context) (*string, error) {
	ctx, cancel := outlast(ctx)
	defer cancel()
	in := &s3.CreateMultipartUploadInput{Metadata: map[string]string{writeIDKey: u.writeID}}
	in.Bucket, in.Key = address(u.loc)
	if u.store.checksums {
		in.ChecksumAlgorithm = types.ChecksumAlgorithmCrc32
	}
	out, err := send(u.store, u.loc, func(o option) (*s3.CreateMultipartUploadOutput, error) {
		return u.store.client.CreateMultipartUpload(ctx, in, o)
	})
	if err != nil {
		return nil, translate(err)
	}
	return out.UploadId, nil
}

func (u *upload) Part(ctx context.Context, index int, body *io.SectionReader) error {
	id, err := u.id()
	if err != nil {
		return err
	}
	p, err := summed(body)
	if err != nil {
		return err
	}
	in := &s3.UploadPartInput{UploadId: id, PartNumber: new(int32(index + 1)), ContentLength: &p.size, ChecksumCRC32: u.store.checksum(p)}
	in.Bucket, in.Key = address(u.loc)
	out, err := send(u.store, u.loc, func(o option) (*s3.UploadPartOutput, error) {
		in.Body = p.body()
		return u.store.client.UploadPart(ctx, in, o, u.store.skipHash)
	})
	if err != nil {
		return translate(err)
	}
	u.parts.Store(index, types.CompletedPart{PartNumber: in.PartNumber, ChecksumCRC32: in.ChecksumCRC32, ETag: out.ETag})
	return nil
}

func (u *upload) Complete(ctx context.Context, parts int) error {
	id, _ := u.id()
	in := &s3.CompleteMultipartUploadInput{UploadId: id, MultipartUpload: &types.CompletedMultipartUpload{}}
	in.Bucket, in.Key = address(u.loc)
	for index := range parts {
		part, _ := u.parts.Load(index)
		in.MultipartUpload.Parts = append(in.MultipartUpload.Parts, part.(types.CompletedPart))
	}
	_, err := send(u.store, u.loc, func(o option) (*s3.CompleteMultipartUploadOutput, error) {
		return u.store.client.CompleteMultipartUpload(ctx, in, o)
	})
	if err != nil {
		// A repeat of a request whose reply was lost finds no upload.
		if ours, _ := u.store.wrote(ctx, u.loc, u.writeID); !ours {
			return translate(err)
		}
	}
	return nil
}

func (u *upload) Abort(ctx context.Context) {
	id, err := u.id()
	if err != nil {
		return
	}
	ctx, cancel := outlast(ctx)
	defer cancel()
	in := &s3.AbortMultipartUploadInput{UploadId: id}
	in.Bucket, in.Key = address(u.loc)
	// If this fails too, the parts are left to the bucket's lifecycle rule.
	_, _ = send(u.store, u.loc, func(o option) (*s3.AbortMultipartUploadOutput, error) {
		return u.store.client.AbortMultipartUpload(ctx, in, o)
	})
}

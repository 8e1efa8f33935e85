package s3store

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"net/http"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/levee/levee/storage"
)

// writeIDKey names the metadata by which a write knows its own object, when the
// reply to it is lost and the SDK's next attempt is refused.
const writeIDKey = "levee-write"

// A payload is the body of a request, which may have to be sent several times.
type payload struct {
	data io.ReaderAt
	size int64
	crc  uint32
}

func payloadOf(data []byte) payload {
	return payload{bytes.NewReader(data), int64(len(data)), crc32.ChecksumIEEE(data)}
}

func (p payload) body() io.Reader { return io.NewSectionReader(p.data, 0, p.size) }

// checksum is nil if the configuration asks for none.
func (e *endpoint) checksum(p payload) *string {
	if !e.checksums {
		return nil
	}
	return new(base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint32(nil, p.crc)))
}

// skipHash spares both ends a SHA-256 of a body that has a signed checksum.
func (e *endpoint) skipHash(o *s3.Options) {
	if e.checksums {
		o.APIOptions = append(o.APIOptions, v4.SwapComputePayloadSHA256ForUnsignedPayloadMiddleware)
	}
}

func (s *store) Put(ctx context.Context, loc storage.Location, data []byte) error {
	return pathError("write", loc, s.put(ctx, loc, payloadOf(data), s3.PutObjectInput{}))
}

func (s *store) put(ctx context.Context, loc storage.Location, p payload, in s3.PutObjectInput, opts ...option) error {
	in.Bucket, in.Key = address(loc)
	in.ContentLength, in.ChecksumCRC32 = &p.size, s.checksum(p)
	_, err := send(s, loc, func(o option) (*s3.PutObjectOutput, error) {
		in.Body = p.body()
		return s.client.PutObject(ctx, &in, append(opts, o, s.skipHash)...)
	})
	return err
}

func (s *store) PutIfAbsent(ctx context.Context, loc storage.Location, data []byte) error {
	if err := s.PreparePutIfAbsent(ctx, loc); err != nil {
		return pathError("write", loc, err)
	}
	id, attempts := rand.Text(), 0
	count := func(o *s3.Options) {
		client := o.HTTPClient
		o.HTTPClient = smithyhttp.ClientDoFunc(func(req *http.Request) (*http.Response, error) {
			attempts++
			return client.Do(req)
		})
	}
	in := s3.PutObjectInput{IfNoneMatch: new("*"), Metadata: map[string]string{writeIDKey: id}}
	err := s.put(ctx, loc, payloadOf(data), in, retryConflicts, count)
	if err == nil || attempts <= 1 {
		return pathError("write", loc, existsIfRefused(err))
	}
	// An earlier attempt may have landed, or may yet. So neither "exists" nor
	// "forbidden" can be passed on unchecked: callers take them for "not written".
	ours, headErr := s.wrote(ctx, loc, id)
	switch {
	case ours:
		return nil
	case headErr == nil:
		return pathError("write", loc, fs.ErrExist)
	case ctx.Err() != nil:
		return pathError("write", loc, ctx.Err())
	}
	return pathError("write", loc, errors.New(translate(err).Error()))
}

func existsIfRefused(err error) error {
	if statusOf(err) == http.StatusPreconditionFailed {
		return fs.ErrExist
	}
	return err
}

// retryConflicts covers Amazon's 409, which says that another write to the key
// was under way, and not that it succeeded.
func retryConflicts(o *s3.Options) {
	o.Retryer = retry.AddWithErrorCodes(o.Retryer, "ConditionalRequestConflict")
}

// wrote reports whether the object at loc is that of the write with this id.
func (s *store) wrote(ctx context.Context, loc storage.Location, id string) (bool, error) {
	out, err := s.head(ctx, loc)
	return err == nil && out.Metadata[writeIDKey] == id, err
}

// It matches fs.ErrPermission, which tells a committer that nothing was written.
var errUnconditional = &requestError{
	errors.Join(errors.ErrUnsupported, fs.ErrPermission),
	"this S3 endpoint does not honour If-None-Match, so writers could overwrite each other's commits",
}

// PreparePutIfAbsent makes sure, once for each bucket, that a second put-if-absent
// of one name is refused. The name is hidden, is nobody else's, and lies beside
// loc, where a confined credential may write.
func (s *store) PreparePutIfAbsent(ctx context.Context, loc storage.Location) error {
	b := s.bucket(loc)
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case b.checking <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	unlock := sync.OnceFunc(func() { <-b.checking })
	defer unlock()
	if b.conditional {
		return nil
	}
	folder := loc.Parent()
	if loc == s.root {
		folder = loc
	}
	probe, err := folder.Join(".levee-" + rand.Text())
	if err != nil {
		return err
	}
	err = s.putTwice(ctx, probe)
	b.conditional = err == nil
	if unlock(); statusOf(err) != http.StatusForbidden {
		ctx, cancel := outlast(ctx)
		defer cancel()
		_ = s.deleteOne(ctx, probe) // if it stays, it is empty and hidden
	}
	return err
}

func (s *store) putTwice(ctx context.Context, probe storage.Location) error {
	for range 2 {
		err := s.put(ctx, probe, payloadOf(nil), s3.PutObjectInput{IfNoneMatch: new("*")}, retryConflicts)
		switch status := statusOf(err); {
		case status == http.StatusPreconditionFailed: // the first time too, if a reply was lost
			return nil
		case status == http.StatusNotImplemented:
			return errUnconditional
		case err != nil:
			return err
		}
	}
	return errUnconditional
}

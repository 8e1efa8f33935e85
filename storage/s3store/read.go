package s3store

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/internal/transfer"
)

func (s *store) Get(ctx context.Context, obj storage.Object, offset, length int64) (io.ReadCloser, error) {
	return transfer.Read(ctx, func(ctx context.Context, etag string, offset, length int64) (transfer.Reply, error) {
		reply, err := s.fetch(ctx, obj.Location, etag, offset, length)
		if err != nil {
			return reply, translate(s.explainRefusal(ctx, obj.Location, err))
		}
		return reply, nil
	}, obj, offset, length)
}

func (s *store) fetch(ctx context.Context, loc storage.Location, etag string, offset, length int64) (transfer.Reply, error) {
	if keyOf(loc) == "" {
		return transfer.Reply{}, errNotAFile
	}
	in := &s3.GetObjectInput{Range: new(fmt.Sprintf("bytes=%d-%d", offset, offset+length-1))}
	in.Bucket, in.Key = address(loc)
	if etag != "" {
		in.IfMatch = new(`"` + etag + `"`)
	}
	out, err := send(s, loc, func(o option) (*s3.GetObjectOutput, error) { return s.client.GetObject(ctx, in, o) })
	switch status := statusOf(err); {
	case status == http.StatusPreconditionFailed:
		return transfer.Reply{}, storage.ErrChanged
	case status == http.StatusRequestedRangeNotSatisfiable:
		return s.pastTheEnd(ctx, loc, etag)
	case err != nil:
		return transfer.Reply{}, err
	}
	size, err := transfer.WholeSize(out.ContentRange, out.ContentLength, offset)
	if err != nil {
		_ = out.Body.Close()
		return transfer.Reply{}, err
	}
	return transfer.Reply{Body: out.Body, ETag: unquote(out.ETag), Size: size}, nil
}

// pastTheEnd allows for servers that look at the range before the ETag.
func (s *store) pastTheEnd(ctx context.Context, loc storage.Location, etag string) (transfer.Reply, error) {
	if etag == "" {
		return transfer.Reply{}, nil
	}
	out, err := s.head(ctx, loc)
	if err != nil {
		return transfer.Reply{}, err
	}
	return transfer.Reply{ETag: unquote(out.ETag), Size: aws.ToInt64(out.ContentLength)}, nil
}

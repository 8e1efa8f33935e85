package azstore

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"

	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/internal/transfer"
)

func (s *store) Get(ctx context.Context, obj storage.Object, offset, length int64) (io.ReadCloser, error) {
	return transfer.Read(ctx, func(ctx context.Context, etag string, offset, length int64) (transfer.Reply, error) {
		reply, err := s.fetch(ctx, obj.Location, etag, blob.HTTPRange{Offset: offset, Count: length})
		return reply, translate(err)
	}, obj, offset, length)
}

func (s *store) fetch(ctx context.Context, loc storage.Location, etag string, part blob.HTTPRange) (transfer.Reply, error) {
	b, err := s.blob(ctx, loc, toRead)
	if err != nil {
		return transfer.Reply{}, err
	}
	opts := &blob.DownloadStreamOptions{Range: part}
	if etag != "" {
		opts.AccessConditions = conditions(blob.ModifiedAccessConditions{IfMatch: new(azcore.ETag(`"` + etag + `"`))})
	}
	got, err := b.DownloadStream(ctx, opts)
	switch status := refused(err).status; {
	case status == http.StatusPreconditionFailed:
		return transfer.Reply{}, storage.ErrChanged
	case status == http.StatusRequestedRangeNotSatisfiable:
		return s.pastTheEnd(ctx, loc, part.Offset)
	case err != nil:
		return transfer.Reply{}, err
	case got.Body == nil:
		return transfer.Reply{}, errors.New("the reply has no body")
	}
	size, err := transfer.WholeSize(got.ContentRange, got.ContentLength, part.Offset)
	if isDirectory(got.Metadata) {
		err = fs.ErrNotExist
	}
	if err != nil {
		return transfer.Reply{}, errors.Join(err, got.Body.Close())
	}
	return transfer.Reply{Body: got.Body, ETag: bare(got.ETag), Size: size}, nil
}

// pastTheEnd tells an empty range from a directory, which is refused alike.
func (s *store) pastTheEnd(ctx context.Context, loc storage.Location, offset int64) (transfer.Reply, error) {
	obj, err := s.stat(ctx, loc)
	if err == nil && obj.Size > offset {
		err = storage.ErrChanged
	}
	return transfer.Reply{ETag: obj.ETag, Size: obj.Size}, err
}

func conditions(c blob.ModifiedAccessConditions) *blob.AccessConditions {
	return &blob.AccessConditions{ModifiedAccessConditions: &c}
}

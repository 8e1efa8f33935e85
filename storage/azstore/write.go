package azstore

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"

	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/internal/transfer"
)

const (
	maxBlocks = 50_000
	// writerField is the metadata by which PutIfAbsent knows its own blob.
	writerField = "leveewrite"
)

func (s *store) Put(ctx context.Context, loc storage.Location, data []byte) error {
	return opError("write", loc, s.put(ctx, loc, bytes.NewReader(data), nil))
}

func (s *store) put(ctx context.Context, loc storage.Location, body io.ReadSeeker, opts *blockblob.UploadOptions) error {
	b, err := s.blob(ctx, loc, toWrite)
	if err == nil {
		_, err = b.Upload(ctx, streaming.NopCloser(body), opts)
	}
	return translate(err)
}

func (s *store) PutIfAbsent(ctx context.Context, loc storage.Location, data []byte) error {
	mark, tries := rand.Text(), 0
	err := s.put(context.WithValue(ctx, tryCounter{}, &tries), loc, bytes.NewReader(data), &blockblob.UploadOptions{
		AccessConditions: conditions(blob.ModifiedAccessConditions{IfNoneMatch: new(azcore.ETagAny)}),
		Metadata:         map[string]*string{writerField: &mark},
	})
	switch {
	case err != nil && tries > 1:
		err = s.settle(ctx, loc, mark, err)
	case refused(err).code == "ConditionNotMet":
		err = fs.ErrExist
	}
	return opError("write", loc, err)
}

// settle finds out what came of a put that failed after several tries. An
// earlier one may have landed, so neither "exists" nor "forbidden" can be passed
// on unchecked: callers take them for "not written".
func (s *store) settle(ctx context.Context, loc storage.Location, mark string, putErr error) error {
	var props blob.GetPropertiesResponse
	b, err := s.blob(ctx, loc, toRead)
	if err == nil {
		props, err = b.GetProperties(ctx, nil)
	}
	switch {
	case err != nil:
		return cmp.Or(ctx.Err(), errors.New(putErr.Error()))
	case lookUp(props.Metadata, writerField) != mark:
		return fs.ErrExist
	}
	return nil
}

// tryCounter is the policy that counts the tries of a Put Blob, and the context
// key of the count.
type tryCounter struct{}

func (tryCounter) Do(req *policy.Request) (*http.Response, error) {
	if tries, ok := req.Raw().Context().Value(tryCounter{}).(*int); ok && req.Raw().Method == http.MethodPut {
		*tries++
	}
	return req.Next()
}

func (s *store) Create(ctx context.Context, loc storage.Location) (storage.Writer, error) {
	if err := s.check(ctx, loc, toWrite); err != nil {
		return nil, opError("write", loc, err)
	}
	return transfer.Create(ctx, loc, &blockUpload{s, loc, rand.Text()}, maxBlocks), nil
}

// A blockUpload stages blocks, which nobody sees until their list is committed.
type blockUpload struct {
	store *store
	loc   storage.Location
	id    string // keeps its blocks apart from those of others who write that name
}

func (u *blockUpload) blockID(index int) string {
	return base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%s%07d", u.id, index))
}

func (u *blockUpload) Put(ctx context.Context, body *io.SectionReader) error {
	return u.store.put(ctx, u.loc, body, nil)
}

func (u *blockUpload) Part(ctx context.Context, index int, body *io.SectionReader) error {
	b, err := u.store.blob(ctx, u.loc, toWrite)
	if err == nil {
		_, err = b.StageBlock(ctx, u.blockID(index), streaming.NopCloser(body), nil)
	}
	return translate(err)
}

func (u *blockUpload) Complete(ctx context.Context, parts int) error {
	ids := make([]string, parts)
	for i := range ids {
		ids[i] = u.blockID(i)
	}
	b, err := u.store.blob(ctx, u.loc, toWrite)
	if err == nil {
		_, err = b.CommitBlockList(ctx, ids, nil)
	}
	return translate(err)
}

// Abort has no request to make: Azure drops uncommitted blocks after a week.
func (*blockUpload) Abort(context.Context) {}

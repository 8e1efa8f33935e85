package azstore

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"

	"github.com/levee/levee/storage"
)

const (
	// minBlock is the size down to which blocks shrink when many files are open.
	minBlock = 512 << 10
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
	mark := rand.Text()
	err := s.put(ctx, loc, bytes.NewReader(data), &blockblob.UploadOptions{
		AccessConditions: conditions(blob.ModifiedAccessConditions{IfNoneMatch: new(azcore.ETagAny)}),
		Metadata:         map[string]*string{writerField: &mark},
	})
	if errors.Is(err, fs.ErrExist) || refused(err).status == http.StatusPreconditionFailed {
		err = s.settleConflict(ctx, loc, mark)
	}
	return opError("write", loc, err)
}

// settleConflict finds out who won. When a reply is lost, the SDK's retry loses
// to its own first try, and a caller told so would commit the same thing again.
func (s *store) settleConflict(ctx context.Context, loc storage.Location, mark string) error {
	b, err := s.blob(ctx, loc, toRead)
	if err != nil {
		return err
	}
	props, err := b.GetProperties(ctx, nil)
	if err != nil {
		return fmt.Errorf("the name was taken, and it is not known by whom: %v", translate(err))
	}
	if lookUp(props.Metadata, writerField) != mark {
		return fs.ErrExist
	}
	return nil
}

func (s *store) Create(ctx context.Context, loc storage.Location) (storage.Writer, error) {
	if err := s.check(ctx, loc, toWrite); err != nil {
		return nil, opError("write", loc, err)
	}
	return s.uploader.Create(ctx, loc, &blockUpload{s, loc, rand.Text()}), nil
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

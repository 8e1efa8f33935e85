package azstore

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/levee/levee/storage"
)

// A store reaches what lies at and below root.
type store struct {
	address
	account *account
	root    storage.Location
	write   bool
}

// The intents with which a location is reached.
const (
	toRead  = false
	toWrite = true
)

func (s *store) check(ctx context.Context, loc storage.Location, write bool) error {
	switch {
	case !s.root.Contains(loc):
		return fmt.Errorf("outside the store at %s: %w", s.root, fs.ErrPermission)
	case write && !s.write:
		return fmt.Errorf("the store at %s is read-only: %w", s.root, fs.ErrPermission)
	}
	return cmp.Or(checkName(loc), ctx.Err())
}

// client is good for one request, as its SAS will expire.
func (s *store) client(ctx context.Context, rootAsFile bool) (*container.Client, error) {
	p, err := s.pass(ctx, rootAsFile)
	if err != nil {
		return nil, err
	}
	return s.account.container(s.container, p)
}

// blob is good for one request too.
func (s *store) blob(ctx context.Context, loc storage.Location, write bool) (*blockblob.Client, error) {
	if err := s.check(ctx, loc, write); err != nil {
		return nil, err
	}
	if blobName(loc) == "" {
		return nil, fmt.Errorf("a container is not a file: %w", fs.ErrNotExist)
	}
	c, err := s.client(ctx, loc == s.root)
	if err != nil {
		return nil, err
	}
	return c.NewBlockBlobClient(blobName(loc)), nil
}

func (s *store) Stat(ctx context.Context, loc storage.Location) (storage.Object, error) {
	obj, err := s.stat(ctx, loc)
	return obj, opError("stat", loc, err)
}

func (s *store) stat(ctx context.Context, loc storage.Location) (storage.Object, error) {
	b, err := s.blob(ctx, loc, toRead)
	if err != nil {
		return storage.Object{}, err
	}
	props, err := b.GetProperties(ctx, nil)
	if err != nil {
		return storage.Object{}, translate(err)
	}
	if isDirectory(props.Metadata) {
		return storage.Object{}, fs.ErrNotExist
	}
	return storage.Object{Location: loc, Size: value(props.ContentLength), ModTime: value(props.LastModified), ETag: bare(props.ETag)}, nil
}

// isDirectory recognises the empty blob as which the blob service shows a directory.
func isDirectory(metadata map[string]*string) bool {
	return strings.EqualFold(lookUp(metadata, "hdi_isfolder"), "true")
}

// lookUp ignores case, which names lose on their way through headers.
func lookUp(metadata map[string]*string, name string) string {
	for key, v := range metadata {
		if strings.EqualFold(key, name) {
			return value(v)
		}
	}
	return ""
}

// bare drops the quotes that an ETag has in a header but not in a listing.
func bare(etag *azcore.ETag) string { return strings.Trim(string(value(etag)), `"`) }

package s3store

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/levee/levee/storage"
)

// An entry is a key, or a folder's key with its slash, and all but its Location.
type entry struct {
	key string
	storage.Object
}

func (s *store) List(ctx context.Context, folder storage.Location, opts storage.ListOptions) iter.Seq2[storage.Object, error] {
	return func(yield func(storage.Object, error) bool) {
		if err := s.list(ctx, folder, opts, yield); err != nil {
			yield(storage.Object{}, pathError("list", folder, err))
		}
	}
}

func (s *store) list(ctx context.Context, folder storage.Location, opts storage.ListOptions, yield func(storage.Object, error) bool) error {
	prefix := strings.TrimPrefix(keyOf(folder)+"/", "/")
	in := s3.ListObjectsV2Input{Prefix: &prefix}
	if opts.After != "" {
		in.StartAfter = new(prefix + opts.After)
	}
	if !opts.Recursive {
		in.Delimiter = new("/")
	}
	var last string
	for {
		entries, next, err := s.page(ctx, folder, in)
		if err != nil {
			return err
		}
		for _, e := range entries {
			if e.key < last {
				return fmt.Errorf("the server lists %q after %q, out of byte order", e.key, last)
			}
			// A folder comes again if a page, or After, ends inside it.
			seen := e.key == last || in.StartAfter != nil && e.key <= *in.StartAfter
			if last = e.key; seen || e.isMarker() {
				continue
			}
			if e.Location, err = e.locate(folder, prefix); err != nil {
				return err
			}
			if !yield(e.Object, nil) {
				return nil
			}
		}
		if in.ContinuationToken = next; next == nil {
			return nil
		}
	}
}

// isMarker knows the empty objects that consoles and Hadoop leave for folders.
func (e entry) isMarker() bool {
	return !e.Folder && e.Size == 0 && (strings.HasSuffix(e.key, "/") || strings.HasSuffix(e.key, "_$folder$"))
}

// locate refuses a key such as "a//b" or "a/../b". Read as a path it would name
// another object, and to pass over it could lose rows.
func (e entry) locate(folder storage.Location, prefix string) (storage.Location, error) {
	key := e.key
	if e.Folder {
		key = strings.TrimSuffix(key, "/")
	}
	loc, err := folder.Join(strings.TrimPrefix(key, prefix))
	if err != nil || keyOf(loc) != key || len(key) <= len(prefix) {
		return loc, fmt.Errorf(`the key %q is not a path, as a segment of it is empty, "." or ".."; rename or remove it`, e.key)
	}
	return loc, nil
}

// page returns sorted entries, and the token for the next page if there is one.
func (s *store) page(ctx context.Context, loc storage.Location, in s3.ListObjectsV2Input) (entries []entry, next *string, err error) {
	in.Bucket, in.EncodingType = new(loc.Host()), types.EncodingTypeUrl // XML cannot carry every key
	out, err := send(s, loc, func(o option) (*s3.ListObjectsV2Output, error) { return s.client.ListObjectsV2(ctx, &in, o) })
	if err != nil {
		return nil, nil, translate(err)
	}
	for _, obj := range out.Contents {
		entries = append(entries, entry{aws.ToString(obj.Key), storage.Object{Size: aws.ToInt64(obj.Size), ModTime: aws.ToTime(obj.LastModified), ETag: unquote(obj.ETag)}})
	}
	for _, folder := range out.CommonPrefixes {
		entries = append(entries, entry{aws.ToString(folder.Prefix), storage.Object{Folder: true}})
	}
	if out.EncodingType == types.EncodingTypeUrl {
		for i := range entries {
			if entries[i].key, err = url.QueryUnescape(entries[i].key); err != nil {
				return nil, nil, err
			}
		}
	}
	for i, e := range entries { // some servers give a subfolder's marker as a file
		if in.Delimiter != nil && e.Size == 0 && e.key != *in.Prefix && strings.HasSuffix(e.key, "/") {
			entries[i].Object = storage.Object{Folder: true}
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	// The SDK reads an empty body as a listing of nothing.
	if out.IsTruncated == nil {
		return nil, nil, errors.New("the reply is not a listing")
	}
	if !*out.IsTruncated {
		return entries, nil, nil
	}
	if token := aws.ToString(out.NextContinuationToken); token == "" || token == aws.ToString(in.ContinuationToken) {
		return nil, nil, errors.New("the server cut the listing short, and gave no way to go on")
	}
	return entries, out.NextContinuationToken, nil
}

// firstKey gives the least key in loc's bucket that starts with prefix, or "".
func (s *store) firstKey(ctx context.Context, loc storage.Location, prefix string) (string, error) {
	in := s3.ListObjectsV2Input{Prefix: &prefix, MaxKeys: new(int32(1))}
	for {
		entries, next, err := s.page(ctx, loc, in)
		if len(entries) > 0 {
			return entries[0].key, nil
		}
		if in.ContinuationToken = next; next == nil {
			return "", err
		}
	}
}

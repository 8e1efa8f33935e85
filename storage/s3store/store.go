package s3store

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/levee/levee/storage"
)

const (
	regionHeader = "X-Amz-Bucket-Region"
	// cleanupTimeout bounds the requests that go on after their context has ended.
	cleanupTimeout = 30 * time.Second
)

// New returns a store for all that client can reach, with the client's own
// credentials and retries.
func New(client *s3.Client) storage.Store { return &store{endpoint: newEndpoint(client)} }

// An endpoint is a client and what has been learnt through it.
type endpoint struct {
	client    *s3.Client
	checksums bool
	buckets   cache[string, *bucket]
}

type bucket struct {
	region      atomic.Pointer[string] // nil until a reply names it
	checking    chan struct{}          // a lock on conditional
	conditional bool                   // put-if-absent has been seen to work
}

func newEndpoint(client *s3.Client) *endpoint {
	return &endpoint{client: client, checksums: client.Options().RequestChecksumCalculation != aws.RequestChecksumCalculationWhenRequired}
}

func (e *endpoint) bucket(loc storage.Location) *bucket {
	b, _ := e.buckets.get(loc.Host(), func() (*bucket, error) { return &bucket{checking: make(chan struct{}, 1)}, nil })
	return b
}

type store struct {
	*endpoint
	root    storage.Location // what the store was opened for; zero after New
	session *session         // nil to use the client's credentials
}

type option = func(*s3.Options)

func keyOf(loc storage.Location) string { return loc.Path()[1:] }

// address gives the Bucket and Key of a request.
func address(loc storage.Location) (bucket, key *string) { return new(loc.Host()), new(keyOf(loc)) }

// send makes a request about loc, and makes it again if the bucket turns out to
// be in another region. The SDK does all other retrying.
func send[Out any](s *store, loc storage.Location, request func(option) (*Out, error)) (*Out, error) {
	if err := checkLocation(loc); err != nil {
		return nil, err
	}
	b := s.bucket(loc)
	var used string
	configure := func(o *s3.Options) {
		if region := b.region.Load(); region != nil {
			o.Region = *region
		}
		used = o.Region
		// Some servers send the whole object's checksum with a range of it.
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		if s.session != nil {
			o.Credentials = s.session
			o.APIOptions = append(o.APIOptions, s.session.renewOnRejection)
		}
	}
	out, err := request(configure)
	if reply := replyOf(err); reply != nil {
		if region := reply.Header.Get(regionHeader); regionName.MatchString(region) {
			b.region.Store(&region)
			if region != used {
				return request(configure)
			}
		}
	}
	return out, err
}

// findRegion gives the bucket's region, or the configured one if it cannot tell.
func (s *store) findRegion(ctx context.Context, loc storage.Location) string {
	b, opts := s.bucket(loc), s.client.Options()
	if b.region.Load() == nil && isAmazon(opts.BaseEndpoint) {
		// Amazon names the region even as it refuses this request, and send takes note.
		out, err := send(s, loc, func(o option) (*s3.HeadBucketOutput, error) {
			return s.client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: new(loc.Host())}, o)
		})
		if err == nil {
			b.region.CompareAndSwap(nil, out.BucketRegion)
		}
	}
	if region := b.region.Load(); region != nil {
		return *region
	}
	return opts.Region
}

func (s *store) Stat(ctx context.Context, loc storage.Location) (storage.Object, error) {
	out, err := s.head(ctx, loc)
	if err != nil {
		return storage.Object{}, pathError("stat", loc, s.explainRefusal(ctx, loc, err))
	}
	return storage.Object{Location: loc, Size: aws.ToInt64(out.ContentLength), ModTime: aws.ToTime(out.LastModified), ETag: unquote(out.ETag)}, nil
}

var errNotAFile = &requestError{fs.ErrNotExist, "there is no such file"}

func (s *store) head(ctx context.Context, loc storage.Location) (*s3.HeadObjectOutput, error) {
	return send(s, loc, func(o option) (*s3.HeadObjectOutput, error) {
		bucket, key := address(loc)
		if *key == "" {
			return nil, errNotAFile
		}
		return s.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: bucket, Key: key}, o)
	})
}

// explainRefusal tells a missing file from a forbidden one. S3 answers 403 for
// both to those who may list only a prefix, and for the name of that prefix.
func (s *store) explainRefusal(ctx context.Context, loc storage.Location, refusal error) error {
	if statusOf(refusal) != http.StatusForbidden {
		return refusal
	}
	first, err := s.firstKey(ctx, loc, keyOf(loc))
	if err == nil && first != keyOf(loc) {
		return errNotAFile
	}
	if errors.Is(err, fs.ErrPermission) {
		if first, err = s.firstKey(ctx, loc, keyOf(loc)+"/"); err == nil && first != "" {
			return errNotAFile
		}
	}
	return refusal
}

// unquote gives the one spelling of an ETag, which servers quote or not.
func unquote(etag *string) string { return strings.Trim(aws.ToString(etag), `"`) }

// outlast returns a context for tidying up after ctx, which may have ended.
func outlast(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
}

package s3store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/levee/levee/storage"
)

// A span streams the bytes of an object from pos up to end. When a body is cut,
// which the SDK does not retry, it asks for the rest.
type span struct {
	ctx      context.Context
	store    *store
	loc      storage.Location
	etag     string // from the first reply, if the caller gave none
	pos, end int64
	body     io.ReadCloser
}

// open sends a request, and returns the size of the whole object.
func (sp *span) open() (size int64, err error) {
	in := &s3.GetObjectInput{Range: new(fmt.Sprintf("bytes=%d-%d", sp.pos, sp.end-1))}
	in.Bucket, in.Key = address(sp.loc)
	if sp.etag != "" {
		in.IfMatch = new(`"` + sp.etag + `"`)
	}
	out, err := send(sp.store, sp.loc, func(o option) (*s3.GetObjectOutput, error) {
		return sp.store.client.GetObject(sp.ctx, in, o)
	})
	if statusOf(err) == http.StatusPreconditionFailed {
		return 0, storage.ErrChanged
	} else if err != nil {
		return 0, err
	}
	if size, err = sp.check(out); err != nil {
		_ = out.Body.Close()
		return 0, err
	}
	sp.etag, sp.body = unquote(out.ETag), out.Body
	return size, nil
}

// check does not count on the server to have heeded If-Match or Range.
func (sp *span) check(out *s3.GetObjectOutput) (size int64, err error) {
	var first, last int64
	switch etag := unquote(out.ETag); {
	case etag == "":
		return 0, errors.New("the reply has no ETag")
	case sp.etag != "" && etag != sp.etag:
		return 0, storage.ErrChanged
	case out.ContentRange != nil:
		_, err = fmt.Sscanf(*out.ContentRange, "bytes %d-%d/%d", &first, &last, &size)
	case out.ContentLength != nil:
		size = *out.ContentLength
	default:
		return 0, errors.New("the reply has no length")
	}
	if err != nil || first != sp.pos && size != 0 {
		return 0, fmt.Errorf("asked for the bytes from %d on, the server gave the range %q", sp.pos, aws.ToString(out.ContentRange))
	}
	return size, nil
}

// reopen is open for an object that has been seen already.
func (sp *span) reopen() error {
	_, err := sp.open()
	if err != nil && (statusOf(err) == http.StatusRequestedRangeNotSatisfiable || errors.Is(translate(err), fs.ErrNotExist)) {
		return storage.ErrChanged
	}
	return err
}

func (sp *span) Read(p []byte) (int, error) {
	if sp.pos >= sp.end {
		return 0, io.EOF
	}
	p = p[:min(int64(len(p)), sp.end-sp.pos)]
	for attempt := 1; ; attempt++ {
		if sp.body == nil {
			if err := sp.reopen(); err != nil {
				return 0, err
			}
		}
		n, err := sp.body.Read(p)
		if sp.pos += int64(n); err != nil || sp.pos == sp.end {
			sp.close()
		}
		if n > 0 || err == nil {
			return n, nil
		}
		if attempt == maxAttempts {
			return 0, &requestError{text: fmt.Sprintf("%d replies in a row were cut at byte %d: %v", attempt, sp.pos, err)}
		}
		select {
		case <-time.After(backoff(attempt - 1)):
		case <-sp.ctx.Done():
			return 0, sp.ctx.Err()
		}
	}
}

func (sp *span) close() {
	if sp.body != nil {
		_ = sp.body.Close()
		sp.body = nil
	}
}

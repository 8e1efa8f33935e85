package s3store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/levee/levee/storage"
)

// A requestError stands in for an error of the SDK, and does not wrap it. That
// one holds the signed request, and may match io.EOF, which to a reader would
// mean that the file had ended.
type requestError struct {
	kind error // a sentinel, or nil
	text string
}

func (e *requestError) Error() string { return e.text }
func (e *requestError) Unwrap() error { return e.kind }

// RetryableError keeps S3's client from repeating what STS's has given up on.
func (*requestError) RetryableError() bool { return false }

// pathError is how every failure leaves a store.
func pathError(op string, loc storage.Location, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: loc.String(), Err: translate(err)}
}

// translate returns a new error, which the caller may change.
func translate(err error) *requestError {
	if own, ok := errors.AsType[*requestError](err); ok {
		return new(*own)
	}
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok { // it quotes the output
		return &requestError{text: "the profile's credential_process failed or gave no usable keys"}
	}
	e, reply := &requestError{text: err.Error()}, replyOf(err)
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		e.kind = kindOf(api.ErrorCode(), statusOf(err))
		e.text = strings.TrimSuffix(api.ErrorCode()+": "+api.ErrorMessage(), ": ")
		if reply != nil {
			e.text += fmt.Sprintf(" (HTTP %d)", reply.StatusCode)
		}
	}
	for _, kind := range []error{context.Canceled, context.DeadlineExceeded, storage.ErrChanged, fs.ErrExist, fs.ErrClosed, errors.ErrUnsupported} {
		if errors.Is(err, kind) {
			e.kind = kind
		}
	}
	if reply != nil && reply.Request != nil && reply.Request.Header.Get(tokenHeader) != "" {
		e.text = strings.ReplaceAll(e.text, reply.Request.Header.Get(tokenHeader), "***")
	}
	return e
}

// kindOf leaves out 412, whose meaning depends on the condition. A missing
// bucket is not a missing file, or a typing error would pass for an empty table.
func kindOf(code string, status int) error {
	switch {
	case code == "NoSuchKey" || code == "NotFound":
		return fs.ErrNotExist
	case code == "AccessDenied" || status == http.StatusForbidden:
		return fs.ErrPermission
	}
	return nil
}

func replyOf(err error) *http.Response {
	if e, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && e.Response != nil {
		return e.Response.Response
	}
	return nil
}

func statusOf(err error) int {
	if reply := replyOf(err); reply != nil {
		return reply.StatusCode
	}
	return 0
}

// isExpired reports whether new temporary keys might cure err. MinIO forgets
// expired keys, and so calls them unknown.
func isExpired(err error, req *http.Request) bool {
	api, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		return false
	}
	code := api.ErrorCode()
	if reply := replyOf(err); reply != nil && req.Method == http.MethodHead { // no body, and so no code
		if code = reply.Header.Get("X-Minio-Error-Code"); code == "" {
			region := reply.Header.Get(regionHeader) // a wrong one is a 400 too
			return reply.StatusCode == http.StatusBadRequest && (region == "" || strings.Contains(req.Header.Get("Authorization"), "/"+region+"/"))
		}
	}
	return slices.Contains([]string{"ExpiredToken", "TokenRefreshRequired", "InvalidToken", "InvalidTokenId", "InvalidAccessKeyId"}, code)
}

package azstore

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/levee/levee/storage"
)

// A refusal is what is kept of an error reply. The SDK's own error holds the
// request and the reply's text, and either may show a signature.
type refusal struct {
	status int
	code   string
}

func (r *refusal) Error() string {
	return strings.TrimSpace(fmt.Sprintf("Azure answered %d %s %s", r.status, http.StatusText(r.status), r.code))
}

func (r *refusal) Is(target error) bool {
	switch target {
	case fs.ErrNotExist:
		// A missing container is a mistake to report, not an empty folder.
		return r.status == http.StatusNotFound && r.code != "ContainerNotFound" && r.code != "FilesystemNotFound"
	case fs.ErrExist:
		return r.code == "BlobAlreadyExists" || r.code == "PathAlreadyExists"
	case fs.ErrPermission:
		return r.status == http.StatusUnauthorized || r.status == http.StatusForbidden
	}
	return false
}

// A signInError says nothing about the object that was asked for, so it never
// matches fs.ErrNotExist.
type signInError struct {
	who   string
	cause error
}

func (e *signInError) Error() string {
	return fmt.Sprintf("get a user delegation key for %s: %v", e.who, e.cause)
}

func (e *signInError) Is(target error) bool {
	return target != fs.ErrNotExist && errors.Is(e.cause, target)
}

var (
	signaturePattern = regexp.MustCompile(`(?i)\bsig=[^&\s"]+`)
	entraCodePattern = regexp.MustCompile(`AADSTS\d+`)
)

// translate is the one way out for an error of the SDK.
func translate(err error) error {
	if reply, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return &refusal{reply.StatusCode, reply.ErrorCode}
	}
	if failed, ok := errors.AsType[*azidentity.AuthenticationFailedError](err); ok && failed.RawResponse != nil {
		code := entraCodePattern.FindString(failed.Error())
		return fmt.Errorf("%w: %v", fs.ErrPermission, &refusal{failed.RawResponse.StatusCode, code})
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	// A failure of the network must not pass for the end of a file, or a missing one.
	_, network := errors.AsType[*net.OpError](err)
	if network || errors.Is(err, io.EOF) || err != nil && signaturePattern.MatchString(err.Error()) {
		return errors.New(signaturePattern.ReplaceAllString(err.Error(), "(signature)"))
	}
	return err
}

// refused gives the reply behind an error, or the zero refusal.
func refused(err error) refusal {
	if r, ok := errors.AsType[*refusal](translate(err)); ok {
		return *r
	}
	return refusal{}
}

func opError(op string, loc storage.Location, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: loc.String(), Err: translate(err)}
}

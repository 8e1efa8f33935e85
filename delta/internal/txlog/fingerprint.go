package txlog

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
)

// headBytes reaches well past the times, ids and random file names with which
// every commit starts.
const headBytes = 4096

// fingerprint recognizes the commit file of a state's version, and so tells the log
// that the state came from apart from another in the same place.
type fingerprint struct {
	head []byte // how the file starts; empty if unknown
	etag string // empty if unknown
}

// ownFingerprint recognizes a commit by its first line, which holds its txnId.
func ownFingerprint(c *action.Commit) fingerprint {
	if c.Info == nil {
		return fingerprint{}
	}
	line, err := (&action.Commit{Info: c.Info}).Encode()
	if err != nil {
		return fingerprint{}
	}
	return fingerprint{head: line}
}

// readHead returns up to n bytes from the start of a file.
func readHead(ctx context.Context, scope *credentials.Scope, name string, n int) ([]byte, error) {
	body, err := scope.Get(ctx, name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	return io.ReadAll(io.LimitReader(body, int64(n)))
}

// isStillInLog reports whether the state's own commit file is still in the log.
// Another file in its place is ErrReplaced.
func (s *State) isStillInLog(ctx context.Context, scope *credentials.Scope) (bool, error) {
	if len(s.fingerprint.head) == 0 {
		return false, nil
	}
	head, err := readHead(ctx, scope, commitName(s.version), len(s.fingerprint.head))
	switch {
	case errors.Is(err, fs.ErrNotExist), isStub(head):
		return false, nil
	case err != nil:
		return false, err
	case !bytes.Equal(head, s.fingerprint.head):
		return false, replaced(scope)
	}
	return true, nil
}

// headWriter keeps the first headBytes that are written to it.
type headWriter []byte

func (h *headWriter) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), headBytes-len(*h))]...)
	return len(p), nil
}

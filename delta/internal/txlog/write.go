package txlog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
)

const (
	writeAttempts   = 4
	firstBackoff    = 25 * time.Millisecond
	readBackTimeout = 30 * time.Second
)

// Write stores a commit as the given version, if that is still free. The
// version must follow a state that was just loaded or refreshed, and the
// commit's Info must have a TxnID that no other commit has.
//
// The error is ErrVersionTaken if another writer won, and ErrOutcomeUnknown if
// the commit may have landed. After any other, it surely has not.
func Write(ctx context.Context, scope *credentials.Scope, version int64, c *action.Commit) error {
	if err := write(ctx, scope, version, c); err != nil {
		return fmt.Errorf("commit %d: %w", version, err)
	}
	return nil
}

// PrepareWrite does early what the store would do at the start of a Write, which reports any failure.
func PrepareWrite(ctx context.Context, scope *credentials.Scope, version int64) {
	_ = scope.PreparePutIfAbsent(ctx, commitName(version))
}

func write(ctx context.Context, scope *credentials.Scope, version int64, c *action.Commit) error {
	switch {
	case version < 0:
		return errors.New("versions start at 0")
	case c.Info == nil || c.Info.TxnID == "":
		return errors.New("commitInfo has no txnId")
	}
	data, err := c.Encode()
	if err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		putErr := scope.PutIfAbsent(ctx, commitName(version), data)
		if putErr == nil {
			return nil
		}
		// A refusal says nothing of an earlier put, which may still be on its way.
		if attempt == 1 && errors.Is(putErr, fs.ErrPermission) {
			return settleRefusal(ctx, scope, version, c.Info.TxnID, putErr)
		}
		readErr := readBack(ctx, scope, version, c.Info.TxnID)
		if readErr == nil && isLocal(scope) { // no reply was lost: the sync failed, and a crash may undo it
			return unknownOutcome(putErr)
		}
		if readErr == nil || errors.Is(readErr, ErrVersionTaken) {
			return readErr
		}
		if errors.Is(readErr, errMissing) && isLocal(scope) {
			return localFailure(putErr)
		}
		// The version is absent or cannot be read. Putting it again is safe:
		// whichever of our puts lands, the content is the same.
		if attempt == writeAttempts || !pause(ctx, firstBackoff<<attempt) {
			return unknownOutcome(putErr)
		}
	}
}

// settleRefusal allows for a store that retries by itself: what the server
// refused may have been the repeat of a put that landed and lost its reply.
func settleRefusal(ctx context.Context, scope *credentials.Scope, version int64, txnID string, refusal error) error {
	if _, unsent := errors.AsType[*credentials.DeniedError](refusal); unsent || isLocal(scope) {
		return refusal
	}
	switch err := readBack(ctx, scope, version, txnID); {
	case err == nil:
		return nil
	case errors.Is(err, errMissing) || errors.Is(err, ErrVersionTaken):
		return refusal
	}
	return unknownOutcome(refusal)
}

// readBack returns nil if the version holds our commit. It outlasts the
// caller's context, whose end may be why the put failed.
func readBack(ctx context.Context, scope *credentials.Scope, version int64, txnID string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readBackTimeout)
	defer cancel()
	info, err := readInfo(ctx, scope, version)
	if _, garbled := errors.AsType[*action.LineError](err); garbled {
		return ErrVersionTaken // puts are atomic, and ours is well formed
	}
	if err == nil && (info == nil || info.TxnID != txnID) {
		return ErrVersionTaken
	}
	return err
}

// localFailure explains a put that left nothing: a local one has no request
// still on its way.
func localFailure(putErr error) error {
	if errors.Is(putErr, fs.ErrExist) {
		return fmt.Errorf("its name is taken by something that is not a commit file: %w", putErr)
	}
	return putErr
}

// unknownOutcome keeps the cause as text only, lest a caller take a cancelled
// context or a refusal in it for a sure failure.
func unknownOutcome(cause error) error {
	return fmt.Errorf("%w: %s", ErrOutcomeUnknown, cause.Error())
}

// pause waits, and reports false if the context ends first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

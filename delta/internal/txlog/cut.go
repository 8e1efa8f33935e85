package txlog

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/levee/levee/credentials"
)

// An erasure gives up all versions before one commit, the cut. A checkpoint of the cut
// stands in for them, and [Scrub] puts a stub in the place of each of their commits.

// CutApp is the application whose version is that of the latest cut. As a txn action it
// reaches every later state, through the checkpoints of any engine.
const CutApp = "levee.erasure.cut"

// Cut returns the version before which an erasure has given up the history, or 0.
func (s *State) Cut() int64 {
	if txn := s.Txn(CutApp); txn != nil && 0 < txn.Version && txn.Version <= s.version {
		return txn.Version
	}
	return 0
}

// errErased is the fate of a commit that has become a stub. To a reader it is as good as missing.
var errErased = fmt.Errorf("%w: an erasure has emptied it", errMissing)

// isStub goes by the first bytes of a commit file.
func isStub(head []byte) bool {
	return bytes.HasPrefix(head, []byte(`{"commitInfo":{"leveeErased":true`))
}

// explainCut gives the failure to read a version in the light of the latest cut.
func explainCut(ctx context.Context, scope *credentials.Scope, version int64, err error) error {
	missing, outOfRange := errors.AsType[*VersionError](err)
	if !outOfRange && !errors.Is(err, errMissing) {
		return err
	}
	latest, latestErr := Latest(ctx, scope)
	if latestErr != nil || latest.Cut() == 0 {
		return err
	}
	explained := VersionError{Version: version, Latest: latest.version}
	if outOfRange {
		explained = *missing
	}
	explained.Earliest, explained.Erased = max(explained.Earliest, latest.Cut()), 0 <= version && version < latest.Cut()
	if outOfRange || explained.Erased {
		return &explained
	}
	return err
}

package txlog

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/storage"
)

// maxHintBytes leaves room for the schemas that Spark embeds.
const maxHintBytes = 16 << 20

// hadoopHintChecksum is what Spark leaves beside its _last_checkpoint on a local disk.
const hadoopHintChecksum = logDir + "/._last_checkpoint.crc"

// hint is the content of _last_checkpoint.
type hint struct {
	Version     int64 `json:"version"`
	Size        int64 `json:"size"`
	SizeInBytes int64 `json:"sizeInBytes"`
}

// readHint returns the version that _last_checkpoint names, or -1 if the file
// is missing or makes no sense. Only a listing shows whether it is right.
func readHint(ctx context.Context, scope *credentials.Scope) (int64, error) {
	data, err := readSideFile(ctx, scope, hintName)
	if err != nil {
		return 0, err
	}
	h := struct{ Version int64 }{-1}
	if json.Unmarshal(data, &h) == nil {
		return max(h.Version, -1), nil
	}
	return -1, nil
}

// readSideFile reads a file that the log can do without. It gives no bytes for one
// that is missing or being replaced.
func readSideFile(ctx context.Context, scope *credentials.Scope, name string) (data []byte, err error) {
	data, err = readHead(ctx, scope, name, maxHintBytes)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, storage.ErrChanged) {
		return nil, nil
	}
	return data, err
}

// advanceHint points _last_checkpoint at a checkpoint, unless it names a later
// one. A racer can still slip in between, which only makes a listing longer.
func advanceHint(ctx context.Context, scope *credentials.Scope, c *checkpoint) error {
	current, err := readHint(ctx, scope)
	if err != nil || current > c.version {
		return err
	}
	data, err := json.Marshal(hint{Version: c.version, Size: c.rows, SizeInBytes: c.parts[0].Size})
	if err != nil {
		return err
	}
	if isLocal(scope) {
		// If it stays, Spark takes the new hint for damaged, waits, and lists the log.
		_ = scope.Delete(ctx, hadoopHintChecksum)
	}
	return scope.Put(ctx, hintName, data)
}

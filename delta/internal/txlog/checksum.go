package txlog

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
)

const checksumSuffix = ".crc"

// Totals sum up files.
type Totals struct {
	Bytes int64 `json:"tableSizeBytes"`
	Files int64 `json:"numFiles"`
}

// Count adds one file.
func (t *Totals) Count(size int64) { t.Files, t.Bytes = t.Files+1, t.Bytes+size }

// Total sums up a list of files.
func Total(files []*action.Add) (t Totals) {
	for _, f := range files {
		t.Count(f.Size)
	}
	return t
}

// A Tally is what a checksum says of the live files.
type Tally struct {
	Totals
	Vectors, DeletedRows int64
	// VectorsUnknown is set if it follows from a checksum that did not count them.
	VectorsUnknown bool
}

func (t *Tally) add(files, size int64, vector *action.DeletionVector) {
	if t.Files, t.Bytes = t.Files+files, t.Bytes+files*size; vector != nil {
		t.Vectors, t.DeletedRows = t.Vectors+files, t.DeletedRows+files*vector.Cardinality
	}
}

// After gives the tally after a commit that removes only live files, with their
// sizes, and adds none that stays live.
func (t Tally) After(c *action.Commit) Tally {
	for _, add := range c.Adds {
		t.add(1, add.Size, add.DeletionVector)
	}
	for _, remove := range c.Removes {
		t.add(-1, *remove.Size, remove.DeletionVector)
	}
	return t
}

// Tally reads all the live files.
func (s *State) Tally(ctx context.Context, scope *credentials.Scope) (t Tally, err error) {
	for add, err := range s.Files(ctx, scope) {
		if err != nil {
			return Tally{}, err
		}
		t.add(1, add.Size, add.DeletionVector)
	}
	return t, nil
}

// checksum is the content of a version checksum file. It leaves out the
// transactions, since readers would trust a list that checkpoints may thin out.
type checksum struct {
	TxnID string `json:"txnId,omitempty"`
	Totals
	Vectors           *int64           `json:"numDeletionVectorsOpt,omitempty"`
	DeletedRows       *int64           `json:"numDeletedRecordsOpt,omitempty"`
	NumMetadata       int64            `json:"numMetadata"`
	NumProtocol       int64            `json:"numProtocol"`
	InCommitTimestamp *int64           `json:"inCommitTimestampOpt,omitempty"`
	Metadata          *action.Metadata `json:"metadata"`
	Protocol          *action.Protocol `json:"protocol"`
}

func checksumName(version int64) string {
	return logDir + "/" + versionPrefix(version) + checksumSuffix
}

// WriteChecksum stores the checksum file of a committed state, unless there is one.
func (s *State) WriteChecksum(ctx context.Context, scope *credentials.Scope, info *action.CommitInfo, t Tally) error {
	c := checksum{TxnID: info.TxnID, Totals: t.Totals, NumMetadata: 1, NumProtocol: 1, InCommitTimestamp: info.InCommitTimestamp, Metadata: s.metadata, Protocol: s.protocol}
	if allowsVectors(s.protocol) && !t.VectorsUnknown {
		c.Vectors, c.DeletedRows = &t.Vectors, &t.DeletedRows
	}
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	if err := scope.PutIfAbsent(ctx, checksumName(s.version), append(data, '\n')); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func allowsVectors(p *action.Protocol) bool {
	return slices.Contains(p.ReaderFeatures, "deletionVectors")
}

// ReadTally returns what the checksum file of a version says, if it has one that
// is whole and of this table.
func (s *State) ReadTally(ctx context.Context, scope *credentials.Scope, version int64) (Tally, bool) {
	c, _ := s.readChecksum(ctx, scope, version)
	switch {
	case c == nil || c.Metadata == nil || c.Protocol == nil:
		return Tally{}, false
	case c.Vectors != nil && c.DeletedRows != nil:
		return Tally{Totals: c.Totals, Vectors: *c.Vectors, DeletedRows: *c.DeletedRows}, true
	}
	return Tally{Totals: c.Totals, VectorsUnknown: allowsVectors(c.Protocol)}, true
}

func (s *State) readChecksum(ctx context.Context, scope *credentials.Scope, version int64) (*checksum, error) {
	if known := s.pendingCheck; known != nil && known.state.version == version {
		return known.sum, nil
	}
	data, err := readSideFile(ctx, scope, checksumName(version))
	return s.parseChecksum(data), err
}

// parseChecksum returns nil for a file that is missing, makes no sense or was left
// by another table in the same place. Those say nothing of the log.
func (s *State) parseChecksum(data []byte) *checksum {
	c := &checksum{Totals: Totals{-1, -1}}
	if json.Unmarshal(data, c) != nil || c.Files < 0 || c.Bytes < 0 || c.Metadata != nil && c.Metadata.ID != s.metadata.ID {
		return nil
	}
	return c
}

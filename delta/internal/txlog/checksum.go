package txlog

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/action"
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

// Totals reads all the live files.
func (s *State) Totals(ctx context.Context, scope *credentials.Scope) (t Totals, err error) {
	for add, err := range s.Files(ctx, scope) {
		if err != nil {
			return Totals{}, err
		}
		t.Count(add.Size)
	}
	return t, nil
}

// checksum is the content of a version checksum file. It leaves out the
// transactions, since readers would trust a list that checkpoints may thin out.
type checksum struct {
	TxnID string `json:"txnId,omitempty"`
	Totals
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
func (s *State) WriteChecksum(ctx context.Context, scope *credentials.Scope, info *action.CommitInfo, totals Totals) error {
	data, err := json.Marshal(checksum{info.TxnID, totals, 1, 1, info.InCommitTimestamp, s.metadata, s.protocol})
	if err != nil {
		return err
	}
	if err := scope.PutIfAbsent(ctx, checksumName(s.version), append(data, '\n')); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// ReadTotals returns what the checksum file of a version says, if it has one
// that is whole and of this table.
func (s *State) ReadTotals(ctx context.Context, scope *credentials.Scope, version int64) (Totals, bool) {
	body, err := scope.Get(ctx, checksumName(version))
	if err != nil {
		return Totals{}, false
	}
	defer func() { _ = body.Close() }()
	c := checksum{Totals: Totals{-1, -1}}
	err = json.NewDecoder(io.LimitReader(body, maxHintBytes)).Decode(&c)
	return c.Totals, err == nil && c.Files >= 0 && c.Bytes >= 0 && c.Metadata != nil && c.Metadata.ID == s.metadata.ID
}

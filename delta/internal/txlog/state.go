// Package txlog reads and writes the _delta_log folder of a Delta table.
//
// [Latest] and [At] load a [State]. To commit, [State.Refresh] it, [Write] the
// next version, and [State.Apply] what was written. Every scope is that of the
// table, not of the log folder.
//
// The package knows the log's structure, not its features: callers must check
// the protocol before they rely on a State.
package txlog

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/levee/levee/delta/internal/action"
)

// State is a table at one version: a checkpoint, whose file actions stay in
// storage, and the commits after it, in memory. It is immutable and safe for
// concurrent use, and the actions that it returns must not be changed.
type State struct {
	version      int64
	protocol     *action.Protocol
	metadata     *action.Metadata
	checkpoint   *checkpoint // nil if the commits start at version 0
	tail         *entry      // the newest commit after the checkpoint
	fingerprint  fingerprint
	pendingCheck *pendingCheck // of a version on the same checkpoint; may be nil
	listed       time.Time     // when a listing last showed the end of the log
}

// entry is a link in a list of commits that later states share.
type entry struct {
	*action.Commit
	first, last int64 // they differ for a compaction file
	previous    *entry
}

// Empty returns the state before a table's first commit, at version -1.
func Empty() *State { return &State{version: -1} }

// Version returns the version of the table.
func (s *State) Version() int64 { return s.version }

// Protocol returns the table's protocol, which is nil only before version 0.
func (s *State) Protocol() *action.Protocol { return s.protocol }

// Metadata returns the table's metadata, which is nil only before version 0.
func (s *State) Metadata() *action.Metadata { return s.metadata }

// CheckpointVersion returns the version of the checkpoint that the state rests on, or -1.
func (s *State) CheckpointVersion() int64 {
	if s.checkpoint == nil {
		return -1
	}
	return s.checkpoint.version
}

// CheckpointRows returns the number of actions in that checkpoint. Those in
// sidecars are estimated from their size.
func (s *State) CheckpointRows() int64 {
	if s.checkpoint == nil {
		return 0
	}
	return s.checkpoint.rows
}

// Txn returns an application's latest transaction, or nil.
func (s *State) Txn(appID string) *action.Txn {
	for e := s.tail; e != nil; e = e.previous {
		for _, txn := range slices.Backward(e.Txns) {
			if txn.AppID == appID {
				return txn
			}
		}
	}
	if s.checkpoint == nil {
		return nil
	}
	return s.checkpoint.txns[appID]
}

// Txns returns the latest transaction of every application, sorted by its id.
func (s *State) Txns() []*action.Txn {
	txns := map[string]*action.Txn{}
	if s.checkpoint != nil {
		maps.Copy(txns, s.checkpoint.txns)
	}
	for c := range s.commits() {
		for _, txn := range c.Txns {
			txns[txn.AppID] = txn
		}
	}
	return slices.SortedFunc(maps.Values(txns), func(a, b *action.Txn) int { return strings.Compare(a.AppID, b.AppID) })
}

// Domains returns the metadata domains that are not removed, sorted by name.
func (s *State) Domains() []*action.DomainMetadata {
	domains := map[string]*action.DomainMetadata{}
	if s.checkpoint != nil {
		maps.Copy(domains, s.checkpoint.domains)
	}
	for c := range s.commits() {
		for _, domain := range c.Domains {
			domains[domain.Domain] = domain
		}
	}
	maps.DeleteFunc(domains, func(_ string, d *action.DomainMetadata) bool { return d.Removed })
	return slices.SortedFunc(maps.Values(domains), func(a, b *action.DomainMetadata) int {
		return strings.Compare(a.Domain, b.Domain)
	})
}

// Since returns the commits after a version, oldest first. It reports false if
// they are not all in memory; [Read] fetches them then.
func (s *State) Since(version int64) ([]*action.Commit, bool) {
	var commits []*action.Commit
	for e := s.tail; e != nil && e.last > version && e.first == e.last; e = e.previous {
		commits = append(commits, e.Commit)
	}
	if int64(len(commits)) != s.version-version {
		return nil, false
	}
	slices.Reverse(commits)
	return commits, true
}

// Apply returns the state after a commit that [Write] stored as the next
// version. The commit must not be changed afterwards.
func (s *State) Apply(c *action.Commit) *State {
	return s.extend(c, s.version+1, ownFingerprint(c))
}

// extend returns the state after c, which leads up to the given version.
func (s *State) extend(c *action.Commit, version int64, a fingerprint) *State {
	next := *s
	next.version, next.fingerprint = version, a
	next.tail = &entry{Commit: c, first: s.version + 1, last: version, previous: s.tail}
	next.define(c)
	return &next
}

// define takes the protocol and metadata of c into a new state. Their normal
// forms are deeply equal whether they came from Apply, JSON or a checkpoint.
func (s *State) define(c *action.Commit) {
	if c.Metadata != nil {
		s.metadata = c.Metadata.Normal()
	}
	if p := c.Protocol; p != nil {
		s.protocol = p.Normal()
		if !slices.Equal(s.protocol.ReaderFeatures, p.ReaderFeatures) || !slices.Equal(s.protocol.WriterFeatures, p.WriterFeatures) {
			s.protocol = p // features listed at too low a version are for the caller to judge
		}
	}
}

// commits yields the commits after the checkpoint, oldest first.
func (s *State) commits() iter.Seq[*action.Commit] {
	var commits []*action.Commit
	for e := s.tail; e != nil; e = e.previous {
		commits = append(commits, e.Commit)
	}
	slices.Reverse(commits)
	return slices.Values(commits)
}

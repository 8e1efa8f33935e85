package delta

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/filter"
	"github.com/levee/levee/delta/internal/txlog"
	"github.com/levee/levee/internal/sql/expr"
)

// ErrConflict matches every *ConflictError.
var ErrConflict = errors.New("conflict with a concurrent commit")

// A ConflictKind says what a concurrent commit did.
type ConflictKind int

const (
	// ConflictProtocol is a change of the table's protocol.
	ConflictProtocol ConflictKind = iota + 1
	// ConflictMetadata is a change of the schema or properties, or the creation
	// or replacement of the table.
	ConflictMetadata
	// ConflictApp is a commit under the same application id.
	ConflictApp
	// ConflictAppend is a new file with rows that the operation might have read.
	ConflictAppend
	// ConflictDeleteRead is the removal or change of a file that the operation read.
	ConflictDeleteRead
	// ConflictDeleteDelete is the removal or change of a file that the operation
	// removes or changes too.
	ConflictDeleteDelete
	// ConflictDomain is a change of the same metadata domain.
	ConflictDomain
	// ConflictErasure is an erasure, which gave up the version that the operation read,
	// or found rows to erase in the files that it was writing.
	ConflictErasure
)

var conflictText = map[ConflictKind]string{
	ConflictProtocol:     "changed the table's protocol",
	ConflictMetadata:     "changed the table's schema or properties",
	ConflictApp:          "has the same application id",
	ConflictAppend:       "added rows where this operation read",
	ConflictDeleteRead:   "removed or changed a file that this operation read",
	ConflictDeleteDelete: "removed or changed a file that this operation changes too",
	ConflictDomain:       "changed the same metadata domain",
	ConflictErasure:      "erased rows that this operation may have read or written",
}

func (k ConflictKind) String() string {
	if text, ok := conflictText[k]; ok {
		return text
	}
	return fmt.Sprintf("ConflictKind(%d)", int(k))
}

// A ConflictError means that a concurrent commit won, and that this one cannot
// follow it as it stands. Nothing was committed; the operation can be run again.
type ConflictError struct {
	Kind ConflictKind
	// Version is the winner's if Operation is set, and otherwise no earlier than it.
	Version int64
	// Operation is the winner's, if known.
	Operation string
	// Subject is the file, application id or domain in question, if any.
	Subject string

	ofCompaction bool // no winner in the way has changed a row
}

func (e *ConflictError) Error() string {
	text := fmt.Sprintf("a concurrent commit, at version %d or before, %s", e.Version, e.Kind)
	if e.Operation != "" {
		text = fmt.Sprintf("a concurrent %s, version %d, %s", e.Operation, e.Version, e.Kind)
	}
	if e.Subject != "" {
		text += ": " + e.Subject
	}
	return text
}

func (e *ConflictError) Unwrap() error { return ErrConflict }

// A readSet is what a transaction's result depends on. An append has none.
type readSet struct {
	filters []*filter.Filter
	files   map[string]*action.Add // by decoded path
	// whole says that the caller read the table itself, so any row may matter.
	whole bool
}

func (r readSet) isEmpty() bool { return len(r.filters) == 0 && !r.whole }

// dependOn has the transaction conflict with every change of rows after a version.
func (tx *Tx) dependOn(ctx context.Context, version *int64) error {
	if version == nil {
		return nil
	}
	if *version < 0 || *version > tx.base.Version() {
		return &ConflictError{Kind: ConflictMetadata, Version: tx.base.Version()}
	}
	tx.reads.whole = true
	return tx.checkFiles(ctx, tx.scope, *version, tx.base)
}

// candidates lists the base's files that may match a predicate, or all for nil.
// The commit then conflicts with any other that changes what matches.
func (tx *Tx) candidates(ctx context.Context, predicate *expr.Expr) ([]*action.Add, error) {
	f := filter.New(tx.def, predicate)
	if tx.reads.filters = append(tx.reads.filters, f); tx.reads.files == nil {
		tx.reads.files = map[string]*action.Add{}
	}
	var files []*action.Add
	for add, err := range tx.base.state.Files(ctx, tx.scope) {
		if err != nil {
			return nil, err
		}
		verdict, err := f.Judge(add)
		if err != nil {
			return nil, err
		}
		if verdict == filter.MayMatch {
			files, tx.reads.files[add.Key().Path] = append(files, add), add
		}
	}
	return files, nil
}

func (r readSet) mayHold(add *action.Add) bool {
	return slices.ContainsFunc(r.filters, func(f *filter.Filter) bool {
		verdict, _ := f.Judge(add) // an error leaves it at MayMatch
		return verdict == filter.MayMatch
	})
}

func sameDefinition(a, b *Snapshot) bool {
	return reflect.DeepEqual(a.def.Metadata, b.def.Metadata) && reflect.DeepEqual(a.def.Protocol, b.def.Protocol)
}

// checkState finds the conflicts that show in the latest state alone.
func (tx *Tx) checkState(latest *Snapshot, commit *action.Commit) error {
	conflict := &ConflictError{Version: latest.Version()}
	was, now := tx.base.def, latest.def
	switch {
	case tx.base.Version() < 0 && (commit.Metadata == nil || latest.ID() == tx.base.ID()) &&
		now.TakesFilesOf(was) && maps.Equal(latest.Properties(), tx.base.Properties()):
		if err := now.CheckWritable(); err != nil { // a racer's table, but as good as ours
			return err
		}
	case tx.rearranging && !tx.redefined && latest.Version() > tx.base.Version() && now.OnlyMovesIdentitiesOf(was):
	case !reflect.DeepEqual(now.Metadata, was.Metadata) || latest.Version() < tx.base.Version():
		conflict.Kind = ConflictMetadata
		return conflict
	case !reflect.DeepEqual(now.Protocol, was.Protocol):
		conflict.Kind = ConflictProtocol
		return conflict
	}
	for _, txn := range commit.Txns {
		if !reflect.DeepEqual(latest.state.Txn(txn.AppID), tx.base.state.Txn(txn.AppID)) {
			conflict.Kind, conflict.Subject = ConflictApp, txn.AppID
			return conflict
		}
	}
	for _, d := range tx.domains {
		if latest.domain(d.Domain) != tx.base.domain(d.Domain) {
			conflict.Kind, conflict.Subject = ConflictDomain, d.Domain
			return conflict
		}
	}
	return nil
}

// checkFiles finds the conflicts with the commits after a version, up to latest.
func (tx *Tx) checkFiles(ctx context.Context, scope *credentials.Scope, after int64, latest *Snapshot) error {
	if after == latest.Version() || tx.isBlind() {
		return nil
	}
	if cut := latest.state.Cut(); cut > max(after, 0) { // a prepared table is at -1
		return &ConflictError{Kind: ConflictErasure, Version: cut, Operation: erasureCut}
	}
	removing := make(map[string]bool, len(tx.removed))
	for _, f := range tx.removed {
		removing[f.Key().Path] = true
	}
	var compaction error // counts only if there is no other conflict
	inMemory, whole := latest.state.Since(after)
	for version := after + 1; version <= latest.Version(); version++ {
		var winner *action.Commit
		if whole {
			winner = inMemory[version-after-1]
		} else if read, err := txlog.Read(ctx, scope, version); isErased(err) { // since latest was seen
			return &ConflictError{Kind: ConflictErasure, Version: latest.Version()}
		} else if err != nil {
			return fmt.Errorf("check version %d for conflicts: %w", version, err)
		} else {
			winner = read
		}
		if kind, path := tx.clash(ctx, winner, removing); kind != 0 {
			conflict := &ConflictError{Kind: kind, Version: version, Subject: path}
			if winner.Info != nil {
				conflict.Operation = winner.Info.Operation
			}
			if conflict.ofCompaction = changesNoRow(winner); !conflict.ofCompaction {
				return conflict
			} else if compaction == nil {
				compaction = conflict
			}
		}
	}
	return compaction
}

func (tx *Tx) isBlind() bool { return tx.reads.isEmpty() && len(tx.removed) == 0 && !tx.rearranging }

func (tx *Tx) clash(ctx context.Context, winner *action.Commit, removing map[string]bool) (ConflictKind, string) {
	// These name no file: its path may hold values that the caller may not see.
	if tx.reads.whole && slices.ContainsFunc(winner.Removes, func(r *action.Remove) bool { return r.DataChange }) {
		return ConflictDeleteRead, ""
	}
	if tx.reads.whole && slices.ContainsFunc(winner.Adds, func(a *action.Add) bool { return a.DataChange }) {
		return ConflictAppend, ""
	}
	if tx.reviving && winner.Info != nil && winner.Info.Operation == vacuumStart {
		return ConflictDeleteRead, ""
	}
	for _, kind := range []ConflictKind{ConflictDeleteDelete, ConflictDeleteRead} {
		for _, r := range winner.Removes {
			path := r.Key().Path
			if read := tx.reads.files[path]; kind == ConflictDeleteDelete && removing[path] || kind == ConflictDeleteRead && read != nil && tx.dependsOn(ctx, read) {
				return kind, path
			}
		}
	}
	// Under WriteSerializable, a blind append counts as having come after us.
	blind := winner.Info != nil && winner.Info.IsBlindAppend != nil && *winner.Info.IsBlindAppend
	for _, add := range winner.Adds {
		if removing[add.Key().Path] { // added again with new facts, such as row ids
			return ConflictDeleteDelete, add.Key().Path
		}
		if add.DataChange && (!blind || tx.isolation() != writeSerializable) && tx.reads.mayHold(add) && tx.dependsOn(ctx, add) {
			return ConflictAppend, add.Key().Path
		}
	}
	return 0, ""
}

const writeSerializable = "WriteSerializable"

// isolation is Serializable for a change of definition, which has checked every
// row that there is and can let no other slip in before it.
func (tx *Tx) isolation() string {
	switch {
	case tx.rearranging:
		return "SnapshotIsolation"
	case tx.base.def.WriteSerializable() && !tx.redefined:
		return writeSerializable
	}
	return "Serializable"
}

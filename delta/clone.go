package delta

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/applied"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/delta/internal/txlog"
	"github.com/levee/levee/internal/format/manifest"
	"github.com/levee/levee/internal/table/seam"
)

// CloneOptions adjust Clone.
type CloneOptions struct {
	Options
	// Shallow copies no data file: the clone's log names those of the source. Whoever reads it
	// needs a Scope that reaches both, and fails once the source has deleted one.
	Shallow bool
	// Properties are set over those of the source.
	Properties map[string]string
	// Comment is the clone's. That of the source is not copied.
	Comment string
	// Replace makes the clone a new version of a table that is there, and IfNotExists leaves that as it is.
	Replace, IfNotExists bool
	// App is recorded with the clone.
	App *AppVersion
}

// A CloneResult says what Clone did.
type CloneResult struct {
	Outcome
	// SourceFiles and SourceBytes measure the version that was cloned.
	SourceFiles, SourceBytes int64
	// FilesCopied leaves out those that the table had from an earlier clone.
	FilesCopied, BytesCopied int64
	// FilesRemoved counts those of a table that was replaced.
	FilesRemoved, BytesRemoved int64
}

// Clone makes a table with the rows, columns, layout, constraints and properties of one version
// of another, in one commit, or fails with ErrTableExists. From then on, a change to one
// does not change the other. The clone has its own history and row ids.
//
// A deep clone, the default, copies the data files as they are. It also gets the applications'
// versions and the ledger of COPY INTO, so a job can go on with it where it left the source.
//
// The table of a Session is cloned with Session.CloneTable, which keeps its policies.
func Clone(ctx context.Context, source *Snapshot, target *credentials.Scope, opts *CloneOptions) (*CloneResult, error) {
	c := &cloner{source: source, CloneOptions: *cmp.Or(opts, &CloneOptions{})}
	t := newTable(target, &c.Options)
	if err := c.check(target); err != nil {
		return nil, t.fail(opClone.Verb, err)
	}
	def, err := source.def.Cloned(nil, c.Properties, c.Comment)
	if err == nil {
		c.from, err = source.table.scope.Begin(ctx, credentials.Read)
	}
	if err != nil {
		return nil, t.fail(opClone.Verb, err)
	}
	t.newest, t.firstDomains = &Snapshot{t, txlog.Empty(), def}, c.domains(def, nil)
	result, err := operate(ctx, t, opClone, &c.result, func(tx *Tx) (summary, error) { return c.fill(ctx, tx) })
	if errors.Is(err, ErrConflict) && !c.Replace {
		err = t.fail(opClone.Verb, ErrTableExists)
	}
	if errors.Is(err, ErrTableExists) && c.IfNotExists {
		return &CloneResult{Outcome: Outcome{Version: t.lastSeen().Version()}}, nil
	}
	return result, err
}

var opClone = onFiles("clone into", "CLONE")

type cloner struct {
	CloneOptions
	source *Snapshot
	from   *credentials.Scope
	result CloneResult
}

func (c *cloner) check(target *credentials.Scope) error {
	switch {
	case c.source == nil || c.source.Version() < 0:
		return fmt.Errorf("the source: %w", ErrNoTable)
	case c.Replace && c.IfNotExists:
		return errors.New("the options Replace and IfNotExists contradict each other")
	case c.source.table.guard != nil:
		return fmt.Errorf("%w: a Session's table is cloned with Session.CloneTable, which keeps its policies, tags and lineage", errors.ErrUnsupported)
	}
	// Two stores may have the same names, so it is for the log to say whether the source is the target.
	from, to := c.source.table.scope.Location(), target.Location()
	if from != to && (from.Contains(to) || to.Contains(from)) {
		return errors.New("a table and its clone cannot lie inside one another")
	}
	return nil
}

func (c *cloner) fill(ctx context.Context, tx *Tx) (s summary, err error) {
	if tx.creating = tx.base.Version() < 0; !tx.creating {
		if err := c.redefine(tx); err != nil {
			return s, err
		}
	}
	if err := c.takeFiles(ctx, tx); err != nil {
		return s, err
	}
	if err := c.takeApps(ctx, tx); err != nil {
		return s, err
	}
	r := c.result
	return summary{
		operation: seam.Clone, app: c.App, evenIfEmpty: true,
		parameters: map[string]string{
			"source": c.from.String(), "sourceVersion": strconv.FormatInt(c.source.Version(), 10), "isShallow": strconv.FormatBool(c.Shallow),
		},
		metrics: map[string]int64{
			"sourceNumOfFiles": r.SourceFiles, "sourceTableSize": r.SourceBytes, "numCopiedFiles": r.FilesCopied, "copiedFilesSize": r.BytesCopied,
			"numRemovedFiles": r.FilesRemoved, "removedFilesSize": r.BytesRemoved,
		},
	}, nil
}

func (c *cloner) redefine(tx *Tx) error {
	if !c.Replace {
		return ErrTableExists
	} else if tx.base.ID() == c.source.ID() && tx.scope.Location() == c.from.Location() {
		return errors.New("a table cannot be its own clone; to go back to an earlier version, use RESTORE")
	}
	def, err := c.source.def.Cloned(tx.def, c.Properties, c.Comment)
	if err != nil {
		return err
	}
	tx.redefine(def)
	tx.domains = c.domains(def, tx.base)
	return tx.checkRemovable()
}

// domains gives the clone the source's clustering. replaced is nil for a new table.
func (c *cloner) domains(def *tabledef.Definition, replaced *Snapshot) []*action.DomainMetadata {
	clustering := c.source.domain(clusteringDomain)
	if !def.Supports(tabledef.Clustering) || replaced != nil && replaced.domain(clusteringDomain) == clustering {
		return nil
	}
	return []*action.DomainMetadata{{Domain: clusteringDomain, Configuration: cmp.Or(clustering, `{"clusteringColumns":[]}`)}}
}

// takeApps gives a deep clone the source's applications, but for those that speak of its own versions and files.
// Either kind remembers the deletes that were applied. The ledgers of a table that is replaced go with its rows.
func (c *cloner) takeApps(ctx context.Context, tx *Tx) error {
	if _, loaded := tx.base.AppVersion(manifest.AppID); loaded && (c.Shallow || c.source.state.Txn(manifest.AppID) == nil) {
		tx.marks = append(tx.marks, (&AppVersion{ID: manifest.AppID, Version: manifest.Empty, NeverExpires: true}).action())
	}
	if id := c.source.ledgerID(); id != tx.base.ledgerID() {
		tx.pointAtLedger(id)
	}
	if err := copyApplied(ctx, c.source.state, c.from, tx.scope); err != nil || c.Shallow {
		return err
	}
	leftOut := []string{erasureApp, seam.CreationApp, applied.AppID, manifest.QuarantineApp}
	for _, txn := range c.source.state.Txns() {
		if !slices.ContainsFunc(leftOut, func(prefix string) bool { return strings.HasPrefix(txn.AppID, prefix) }) && (c.App == nil || txn.AppID != c.App.ID) {
			tx.marks = append(tx.marks, txn)
		}
	}
	return copyLedger(ctx, c.source.state, c.from, tx.scope)
}

// CheckClone finds the faults of a clone's properties, and reads nothing.
func (internalTable) CheckClone(source *Snapshot, properties map[string]string) error {
	_, err := source.def.Cloned(nil, properties, "")
	return err
}

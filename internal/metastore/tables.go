package metastore

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/google/uuid"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/metastore/db"
	"github.com/levee/levee/managed"
	"github.com/levee/levee/storage"
)

const (
	formatDelta = "delta"
	// stagingLife is how long a creation may take before a purge takes it for crashed.
	stagingLife = 24 * time.Hour
	// rerunLife is how long the files of a crashed creation at a path are known as its own.
	rerunLife = 366 * 24 * time.Hour
)

// A TableDefinition describes a new table.
type TableDefinition struct {
	// Schema may be nil for files that exist: a Delta log has its own, and other
	// formats are inferred. Given for an existing log, it must agree with it, and
	// so must the next four, which are those of [delta.CreateOptions].
	Schema                  *arrow.Schema
	PartitionBy, ClusterBy  []string
	Properties, Constraints map[string]string
	Comment                 string
	// RowFilter and Masks, by column, protect the table from its first moment. They
	// take EXECUTE on their functions.
	RowFilter *Policy
	Masks     map[string]Policy
	// IfNotExists is as in CreateOptions.
	IfNotExists bool

	// Location makes the table external: a path or URL in an external location on
	// which the caller has CREATE EXTERNAL TABLE. Without it, the table is managed.
	Location string
	// Credential is as in PathOptions.
	Credential string
	// Format defaults to "delta", which a managed table must be. Options are
	// those of another format's reader.
	Format  string
	Options map[string]string
}

// check refuses what would otherwise be passed over in silence.
func (def TableDefinition) check() error {
	switch {
	case def.Location == "" && def.Format != formatDelta:
		return Invalidf("a managed table is always Delta; give a %q table a location", def.Format)
	case def.Location == "" && def.Credential != "":
		return Invalidf("a managed table takes no credential")
	}
	return CheckFormat(def)
}

// CheckFormat refuses the parts of a definition that its format does not have.
func CheckFormat(def TableDefinition) error {
	switch isDelta := strings.EqualFold(cmp.Or(def.Format, formatDelta), formatDelta); {
	case isDelta && len(def.Options) > 0:
		return Invalidf("a Delta table has properties, and no options")
	case !isDelta && len(def.Properties) > 0:
		return Invalidf("only a Delta table has properties")
	case !isDelta && len(def.ClusterBy)+len(def.Constraints) > 0:
		return Invalidf("only a Delta table has constraints or clustering")
	case !isDelta && len(def.PartitionBy) > 0:
		return Invalidf("only a Delta table names its partition columns; others take them from key=value folders")
	}
	return nil
}

// CreateTable makes a managed table or registers an external one. It takes
// CREATE TABLE on the schema. No table overlaps another, or managed storage.
func (c *Client) CreateTable(ctx context.Context, name string, def TableDefinition) (*Object, error) {
	return CreateFilled(ctx, c, name, def, Fill{})
}

// A Creation is one principal's tries to make one external table with rows. The files
// that it writes bear its ID, by which a rerun knows them from anyone else's.
type Creation struct {
	ID string `json:"id"`
	// Attempt counts from 1. Only the latest can write, or give the table its name.
	Attempt int64 `json:"attempt"`
}

// A Fill writes the first files of a table. Its name appears only if that succeeds.
type Fill struct {
	// Write gets a Creation if the Fill is Resumable. It must then put its rows in place
	// of any that an earlier attempt left, and if it fails leave no more than it found,
	// but for ErrOutcomeUnknown.
	Write func(context.Context, *credentials.Scope, *Creation) error
	// Resumable keeps an external table's claim on its path through a crash.
	Resumable bool
	// Inherited, if set, is asked after Write for the tags that the columns take from their sources, as in [InheritTags].
	Inherited func(context.Context) (map[string][]Tag, error)
	// Original, if set, is what Write clones. The table gets its policies and tags.
	Original *Original
}

// CreateFilled is CreateTable with a Fill. What that writes must agree with the definition.
func CreateFilled(ctx context.Context, c *Client, name string, def TableDefinition, fill Fill) (*Object, error) {
	if def.Format = strings.ToLower(cmp.Or(def.Format, formatDelta)); def.Schema != nil && def.Schema.NumFields() == 0 {
		def.Schema = nil
	}
	var table *node
	o, err := c.changeObject(ctx, "CREATE", Table(name), func(tx *txn) (n *node, err error) {
		if n, err = tx.stageTable(name, def, fill); err == nil && n != nil && n.state == staged {
			table, tx.event.Action = n, "STAGE"
		}
		return n, err
	})
	if table == nil || err != nil {
		return o, err
	}
	scope, tries := c.scopeWhile(table.id, staged, o.Location).ForTable(o.Name), table.Table.Creation
	surveyed := &survey{}
	var failure error
	if fill.Resumable {
		failure = fill.Write(ctx, scope, tries)
	} else if fill.Write != nil {
		failure = fill.Write(ctx, scope, nil)
	}
	wrote := failure == nil || errors.Is(failure, delta.ErrOutcomeUnknown)
	if failure == nil {
		failure = prepareFiles(ctx, scope, table.Table, def)
	}
	var tags map[string][]Tag
	if failure == nil && fill.Inherited != nil {
		tags, failure = fill.Inherited(ctx)
	}
	if failure == nil && (def.RowFilter != nil || len(def.Masks)+len(tags) > 0 || fill.Original != nil) {
		if surveyed, failure = c.m.survey(ctx, scope, table, len(def.Masks) > 0); failure == nil {
			table.Table.Bound = surveyed.bound
		}
	}
	// Its claim stays if there may be files to finish. A log that disagrees with it is another's.
	unfinished := tries != nil && (tries.Attempt > 1 || wrote && !errors.Is(failure, ErrInvalid))
	published := false
	o, err = c.changeObject(ctx, "CREATE", Table(name), func(tx *txn) (*node, error) {
		place, err := tx.placeFor(Table(name))
		switch {
		case err != nil:
			return nil, err
		case place.exists(): // a racer won
			return tx.keepExisting(place, def.IfNotExists)
		}
		stored, err := tx.byID(table.id)
		switch {
		case err != nil:
			return nil, err
		case stored == nil || stored.state != staged || stored.parentID != place.parent.id:
			return nil, errOvertaken // which may be the cause of a failure
		case failure != nil:
			return nil, unloggable{failure, "its files or its first rows failed"}
		}
		if err := tx.setPolicies(table, surveyed, policyChange{filter: def.RowFilter, masks: def.Masks}); err != nil {
			return nil, err
		}
		if stored.Table = table.Table; fill.Original != nil {
			if err := cmp.Or(tx.carry(fill.Original, stored), tx.lend(fill.Original, stored)); err != nil {
				return nil, err
			}
		}
		if added, err := stored.inheritTags(tags); err != nil {
			return nil, err
		} else if added != "" {
			inherited := tx.event
			inherited.Action, inherited.ObjectID, inherited.Detail = "INHERIT TAGS", stored.id, added
			tx.earlier = append(tx.earlier, inherited)
		}
		published = true
		return tx.publishTable(stored, def)
	})
	if (err != nil || !published) && !unfinished {
		// What this fails to remove is left to the next purge.
		_ = c.m.abandon(context.WithoutCancel(ctx), table.id)
	}
	return o, err
}

// stageTable claims a new table's storage, before anything is written there.
func (tx *txn) stageTable(name string, def TableDefinition, fill Fill) (*node, error) {
	if err := def.check(); err != nil {
		return nil, err
	}
	place, err := tx.placeFor(Table(name))
	if err != nil {
		return nil, err
	} else if place.exists() {
		return tx.keepExisting(place, def.IfNotExists)
	}
	n := tx.newNode(KindTable, place.parent, place.name)
	n.state, n.expires, n.Comment = staged, time.Now().Add(stagingLife).UnixMilli(), def.Comment
	n.Table = &tableDetail{Managed: def.Location == "", Format: def.Format, Options: def.Options}
	if fill.Write != nil && def.Schema != nil {
		// Rows at a location would stay there unprotected, if the policies were refused only afterwards.
		trial := &node{kind: KindTable, name: n.name, parent: n.parent, detail: detail{Table: &tableDetail{}}}
		if err := tx.setPolicies(trial, &survey{columns: def.Schema}, policyChange{filter: def.RowFilter, masks: def.Masks}); err != nil {
			return nil, err
		}
	}
	if fill.Original != nil {
		if err := tx.carryOnTrial(fill.Original, n); err != nil {
			return nil, err
		}
	}
	if n.Table.Managed {
		err = cmp.Or(tx.placeManaged(n), tx.markOwn(n))
	} else {
		err = tx.placeExternal(n, def, fill.Resumable)
	}
	if err != nil {
		return nil, err
	}
	return n, tx.insert(n)
}

// placeManaged takes the schema's storage, else the catalog's, else the metastore's.
func (tx *txn) placeManaged(n *node) error {
	holder := n.parent
	for holder.path == "" {
		if holder = holder.parent; holder == nil {
			return nil
		}
	}
	root, err := tx.m.locationOf(holder)
	if err != nil {
		return err
	}
	folder, err := managed.Folder(root, tx.m.id, n.id)
	if err != nil {
		return err
	}
	n.path = pathKey(folder)
	if _, err = tx.m.locationOf(n); err == nil {
		_, err = tx.tableCredential(n, folder, credentials.Write)
	}
	return err
}

func (tx *txn) placeExternal(n *node, def TableDefinition, resumable bool) error {
	loc, err := tx.locate(def.Location)
	if err != nil {
		return err
	}
	// The same principal trying again, after a crash, takes over its own claim.
	earlier, err := tx.first(`state = 'staged' AND path = $1 AND owner_id = $2 AND parent_id = $3 AND name = $4`, pathKey(loc), n.ownerID, n.parentID, n.name)
	if err != nil {
		return err
	}
	if earlier != nil {
		if err := tx.erase(earlier); err != nil {
			return err
		}
		n.Table.Creation = earlier.Table.Creation
	}
	if resumable && n.Table.Creation == nil {
		n.Table.Creation = &Creation{ID: uuid.Must(uuid.NewV7()).String()}
	}
	if n.Table.Creation != nil {
		n.Table.Creation.Attempt++
		n.expires = time.Now().Add(rerunLife).UnixMilli()
	}
	return tx.claimExternal(n, loc, def.Credential)
}

// claimExternal gives a table a path at which the caller may register one.
func (tx *txn) claimExternal(n *node, loc storage.Location, credential string) error {
	authority, err := tx.authority(loc, CreateExternalTable, credential)
	if err != nil {
		return err
	}
	n.path, n.CredentialID, n.Table.Ambient = pathKey(loc), "", authority == nil
	if authority != nil && authority.kind == KindCredential {
		n.CredentialID = authority.id
	}
	return tx.checkFree(n, loc)
}

// publishTable checks the claim again, as anything may have changed meanwhile.
func (tx *txn) publishTable(stored *node, def TableDefinition) (*node, error) {
	stored.state, stored.expires = live, 0
	if !stored.Table.Managed {
		loc, err := tx.m.locationOf(stored)
		if err == nil {
			tx.event.Detail, err = loc.String(), tx.claimExternal(stored, loc, def.Credential)
		}
		if err != nil {
			return nil, err
		}
		// What any other creation left at the path is this table's from here on.
		if err := tx.Exec(`UPDATE levee_objects SET state = 'purging', expires_at = 0 WHERE state = 'staged' AND path = $1`, stored.path); err != nil {
			return nil, err
		}
	}
	stored.Table.Creation = nil
	return stored, tx.update(stored)
}

var errOvertaken error = &kindError{errors.Join(ErrInUse, delta.ErrConflict), "another change overtook the work on the table"}

// abandon gives up a staged table. If it became live after all, it stays.
func (m *Metastore) abandon(ctx context.Context, id string) error {
	err := m.db.Write(ctx, func(tx *db.Tx) error {
		return tx.Exec(`UPDATE levee_objects SET state = 'purging', expires_at = 0 WHERE id = $1 AND state = 'staged'`, id)
	})
	if err == nil {
		_, err = m.purgeTable(ctx, id)
	}
	return err
}

// scopeWhile reaches a table's files for work that was decided on before, while
// the table stays in one state.
func (c *Client) scopeWhile(id, state string, loc storage.Location) *credentials.Scope {
	return c.scope(loc, func(tx *txn, req credentials.Request) (permit, error) {
		n, err := tx.byID(id)
		if tx.event.ObjectID = id; err != nil {
			return permit{}, err
		} else if n == nil || n.state != state {
			return permit{}, errOvertaken
		}
		return tx.permitTable(n, req)
	})
}

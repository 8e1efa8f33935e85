package metastore

import (
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage"
)

// An Erasure is what the metastore does for the erasure of a Delta table's rows.
type Erasure struct {
	caller   *Client
	table    Securable // zero for a path that is no table's
	id       string
	location storage.Location
}

// ErasureOf takes a table by its id, or if that is empty by its path.
func ErasureOf(ctx context.Context, caller *Client, id, name string, location storage.Location) (*Erasure, error) {
	if id != "" {
		return &Erasure{caller, Table(name), id, location}, nil
	}
	o, err := TableAt(ctx, caller, location)
	if o == nil {
		return &Erasure{caller: caller, location: location}, err
	}
	return &Erasure{caller, o.Securable, o.ID, location}, nil
}

// require gives the table, or nil for a path. Whoever may write to that may delete its files anyway.
func (e *Erasure) require(tx *txn) (*node, error) {
	if tx.event.ObjectID, tx.event.Detail = e.id, e.location.String(); e.id == "" {
		return nil, nil
	}
	n, err := tx.byID(e.id)
	if err != nil {
		return nil, err
	} else if n == nil || n.state != live || !tx.sees(n) {
		return nil, tx.refuse("%s has been dropped or renamed", e.table)
	}
	return n, tx.require(n, Manage)
}

// Start takes MANAGE, and returns once the audit log has the erasure on disk.
func (e *Erasure) Start(ctx context.Context) error {
	return e.caller.change(ctx, "ERASE START", e.table, func(tx *txn) error {
		_, err := e.require(tx)
		return err
	})
}

// BeforeCommit takes MANAGE again. If log is not nil, the table's history is about to go, so it
// stores what that says of the columns of policies and tags: a loss too, which nobody can now undo.
func (e *Erasure) BeforeCommit(ctx context.Context, log *delta.Table) error {
	var n *node
	err := e.caller.read(ctx, "ERASE", e.table, func(tx *txn) (err error) {
		n, err = e.require(tx)
		return err
	})
	if err != nil || log == nil || n == nil || !n.Table.followsColumns() {
		return err
	}
	latest, err := log.Snapshot(ctx)
	if err != nil {
		return kindOf(err)
	}
	now := bindingOf(latest)
	moved, err := e.caller.m.follow(ctx, n, log, now)
	if err != nil {
		return kindOf(err)
	}
	followed, _ := n.Table.rebound(now, moved)
	return e.caller.m.saveFollowed(ctx, n, followed)
}

// Receipt adds to a result what lineage says, and puts it in the audit log. The rows are gone
// by now, so it takes no privilege.
func (e *Erasure) Receipt(ctx context.Context, r *delta.EraseResult) error {
	return e.caller.change(ctx, "ERASE RECEIPT", e.table, func(tx *txn) (err error) {
		g, start, hidden := tx.newGraph(), e.id, map[string]bool{}
		if tx.event.ObjectID = e.id; start == "" {
			start = digest(e.location.URL())
		}
		if r.Upstream, err = g.holders(start, targetSide, hidden); err != nil {
			return err
		}
		if r.Downstream, err = g.holders(start, sourceSide, hidden); err != nil {
			return err
		}
		r.Hidden = int64(len(hidden))
		for _, detail := range receiptDetails(r) {
			tx.event.Detail = detail
			tx.earlier = append(tx.earlier, tx.event)
		}
		tx.earlier = tx.earlier[:len(tx.earlier)-1]
		return nil
	})
}

// partitionFolders is the part of a path from its first key=value on.
var partitionFolders = regexp.MustCompile(`/[^/]*(=|%3[dD]).*`)

// holders names the tables and paths that links lead to, when they are taken from the given side.
// It goes on through views, which hold no rows, and through what is hidden, which it adds to that set.
func (g *graph) holders(start string, side int, hidden map[string]bool) ([]string, error) {
	names, seen := map[string]bool{}, map[string]bool{start: true, "": true}
	for queue := []string{start}; len(queue) > 0; queue = queue[1:] {
		links, err := g.links([]string{`source = $1`, `target = $1`}[side], queue[0])
		if err != nil {
			return nil, err
		}
		for _, link := range links {
			id := []string{link.target, link.source}[side]
			if seen[id] {
				continue
			}
			far, err := g.end(id)
			if err != nil {
				return nil, err
			}
			switch seen[id], queue = true, append(queue, id); far.node.Kind {
			case LineageTable:
				names[far.node.Name] = true
			case LineagePath:
				names[partitionFolders.ReplaceAllString(far.node.Location.String(), "")] = true
			case LineageHidden:
				hidden[id] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names)), nil
}

// receiptDetails gives a receipt as JSON. Names that do not fit one event follow in more, under the same id.
func receiptDetails(r *delta.EraseResult) (details []string) {
	fields := map[string]any{
		"id": r.ID, "resumed": r.Resumed, "rows": r.Rows, "filesDeleted": r.FilesDeleted, "bytesDeleted": r.BytesDeleted,
		"earliestVersion": r.EarliestVersion, "logEntries": r.LogEntries,
		"filesLeft": r.FilesLeft, "filesOutside": r.FilesOutside, "filesLoaded": r.FilesLoaded, "hidden": r.Hidden,
	}
	encoded := func(value any) string {
		text, _ := json.Marshal(value) // of numbers and strings
		return string(text)
	}
	for i, names := range [][]string{r.Upstream, r.Downstream} {
		key := []string{"upstream", "downstream"}[i]
		for _, name := range names {
			if full := encoded(fields); len(full)+len(encoded(map[string][]string{key: {name}})) > maxEventText {
				details, fields = append(details, full), map[string]any{"id": r.ID}
			}
			listed, _ := fields[key].([]string)
			fields[key] = append(listed, name)
		}
	}
	return append(details, encoded(fields))
}

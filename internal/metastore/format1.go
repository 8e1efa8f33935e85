package metastore

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/metastore/db"
)

// This file completes what format 1 stored, where a migration in SQL cannot.

// A callee is a function as a view of format 1 was stored with it.
type callee struct {
	ID      string `json:"id"`
	OwnerID string `json:"ownerId"`
}

// pinOldViews completes the migration from format 1, which left each view a pin with no name.
func (m *Metastore) pinOldViews(ctx context.Context) error {
	var views []*node
	find := func(tx *txn) (err error) {
		views, err = tx.nodes(`id IN (SELECT view_id FROM levee_view_names WHERE name = '')`)
		return err
	}
	if err := m.db.Read(ctx, m.unaudited(find)); err != nil || len(views) == 0 {
		return err
	}
	return m.db.Write(ctx, m.unaudited(func(tx *txn) error {
		err := find(tx)
		for i := 0; err == nil && i < len(views); i++ {
			err = tx.pinNames(views[i], func(n *node) (bool, error) { return tx.wasAccepted(views[i], n) })
		}
		return err
	}))
}

// wasAccepted judges what has a name in a view of format 1, by what that recorded.
func (tx *txn) wasAccepted(in, n *node) (bool, error) {
	if was, known := in.Callees[n.fullName()]; known && n.kind == KindFunction {
		return n.id == was.ID || n.ownerID == was.OwnerID || n.ownerID == in.ownerID, nil
	}
	defined := in.UpdatedAt * 1000
	if x, err := tx.loadVertex(in.id, ""); err != nil {
		return false, err
	} else if x != nil && x.Definition != nil {
		defined = x.Definition.Micros
	}
	maker, err := tx.identify(n.CreatedBy)
	if err != nil {
		return false, err
	}
	top, err := tx.top()
	if err != nil || maker != nil && (maker.is(in.ownerID) || maker.is(top.ownerID)) {
		return true, err
	}
	// Someone else made it. That must be who had made the one that the view was defined on.
	var earlier string
	_, err = tx.One(`SELECT principal FROM levee_audit WHERE lower(object) = $1 AND action = 'CREATE' AND allowed = 1 AND detail <> 'it exists' AND at <= $2
		ORDER BY id DESC LIMIT 1`, []any{n.fullName(), defined}, &earlier)
	return cmp.Or(earlier, string(n.CreatedBy)) == string(n.CreatedBy), err
}

// traceUnbound serves the policies that format 1 stored, which have only names. They
// keep the columns of those names, unless the log shows that one had another before.
func (m *Metastore) traceUnbound(ctx context.Context, n *node, table *delta.Table, now *binding) (moves, error) {
	moved := moves{}
	for _, name := range n.Table.policyColumns() {
		if !slices.ContainsFunc(now.Columns, func(c boundColumn) bool { return c.Name == name }) {
			moved[name] = ""
		}
	}
	for c, err := range table.History(ctx) {
		if err != nil || c.Timestamp.UnixMilli() < n.CreatedAt {
			return moved, err
		} else if c.Operation != "RENAME COLUMN" && c.Operation != "DROP COLUMNS" {
			continue
		}
		before, err := columnsAt(ctx, table, c.Version-1)
		if errors.As(err, new(*delta.VersionError)) {
			break
		} else if err != nil {
			return nil, err
		}
		after, err := columnsAt(ctx, table, c.Version)
		if err != nil {
			return nil, err
		}
		inUse, err := m.columnsInUseAt(ctx, n, c.Timestamp)
		if err != nil {
			return nil, err
		}
		for _, column := range before {
			if !slices.Contains(after, column) && slices.Contains(inUse, column.Name) {
				moved[column.Name] = ""
			}
		}
	}
	return moved, nil
}

// columnsInUseAt gives the columns of those policies that the audit log does not show to be younger than a time.
func (m *Metastore) columnsInUseAt(ctx context.Context, n *node, when time.Time) ([]string, error) {
	older := tableDetail{RowFilter: n.Table.RowFilter, Masks: maps.Clone(n.Table.Masks)}
	err := m.db.Read(ctx, func(tx *db.Tx) error {
		later, err := db.All(tx, func(e *AuditEvent) []any { return []any{&e.Action, &e.Detail} },
			`SELECT action, detail FROM levee_audit WHERE object_id = $1 AND allowed = 1 AND at > $2 AND action IN ('SET MASK', 'SET ROW FILTER')`, n.id, when.UnixMicro())
		for _, e := range later {
			if e.Action == "SET ROW FILTER" {
				older.RowFilter = nil
			} else {
				maps.DeleteFunc(older.Masks, func(column string, _ storedPolicy) bool { return strings.HasPrefix(e.Detail, column+" ") })
			}
		}
		return err
	})
	return older.policyColumns(), err
}

// policyColumns names the columns that a table's policies use, in lower case.
func (t *tableDetail) policyColumns() (names []string) {
	if t.RowFilter != nil {
		names = slices.Clone(t.RowFilter.Columns)
	}
	for column, mask := range t.Masks {
		names = append(append(names, column), mask.Columns...)
	}
	for i, name := range names {
		names[i] = strings.ToLower(name)
	}
	return names
}

package metastore

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/types"
)

// Policies name columns, and another engine can give those names to others. So a
// protected Delta table keeps the columns as its policies know them, and each read
// traces them to the ones that the log has now.

// A binding is the columns that the names in a table's policies stand for.
type binding struct {
	LogID   string        `json:"logId"`
	Version int64         `json:"version"`
	Columns []boundColumn `json:"columns"`
	// Types has those of the columns in SQL, by name.
	Types map[string]string `json:"types,omitempty"`
	// Since is the version at which the policies were last changed. Nothing is known to
	// have been checked of the versions before.
	Since int64 `json:"since,omitempty"`
	// Next are the columns that a commit is about to give the table. They have its policies by name.
	Next []boundColumn `json:"next,omitempty"`
}

type boundColumn struct {
	Name   string `json:"name"` // in lower case
	Stored string `json:"stored"`
}

func boundColumns(declared *arrow.Schema) []boundColumn {
	columns := make([]boundColumn, declared.NumFields())
	for i, stored := range types.StoredNames(declared) {
		columns[i] = boundColumn{strings.ToLower(declared.Field(i).Name), stored}
	}
	return columns
}

func bindingOf(log *delta.Snapshot) *binding {
	return &binding{LogID: log.ID(), Version: log.Version(), Columns: boundColumns(log.Schema()), Types: typesOf(log.Schema()), Since: log.Version()}
}

// holds reports whether the table's columns are the ones that are bound.
func (b *binding) holds(now *binding) bool {
	return b != nil && b.LogID == now.LogID && slices.Equal(b.Columns, now.Columns)
}

// moves has the names that columns go by now, or "" for one that is lost. A name that
// it lacks stays: that of a column that was masked before it was added.
type moves map[string]string

func stay(columns []boundColumn) moves {
	m := moves{}
	for _, c := range columns {
		m[c.Name] = c.Name
	}
	return m
}

// altered follows a change of the definition alone, which leaves each column its stored name.
func (m moves) altered(from, to []boundColumn) {
	stored, names := map[string]string{}, map[string]string{}
	for _, c := range from {
		stored[c.Name] = c.Stored
	}
	for _, c := range to {
		names[c.Stored] = c.Name
	}
	for first, name := range m {
		if name != "" {
			m[first] = names[stored[name]]
		}
	}
}

func (m moves) lose() moves {
	for name := range m {
		m[name] = ""
	}
	return m
}

func sameNames(a, b []boundColumn) bool {
	return slices.EqualFunc(a, b, func(a, b boundColumn) bool { return a.Name == b.Name })
}

func hasStored(columns []boundColumn, c boundColumn) bool {
	return slices.ContainsFunc(columns, func(other boundColumn) bool { return other.Stored == c.Stored })
}

func hasAllStored(columns, wanted []boundColumn) bool {
	return !slices.ContainsFunc(wanted, func(c boundColumn) bool { return !hasStored(columns, c) })
}

func sharesStored(a, b []boundColumn) bool {
	return slices.ContainsFunc(a, func(c boundColumn) bool { return hasStored(b, c) })
}

// A rewrite is the columns on each side of a commit that may have put others in their place.
type rewrite struct {
	before, after []boundColumn
	restores      bool
}

func (r rewrite) renames() bool {
	return slices.ContainsFunc(r.before, func(c boundColumn) bool { return hasStored(r.after, c) && !slices.Contains(r.after, c) })
}

// rewritten follows a rewrite, unless it cannot be followed. Nothing ties new columns to
// the old ones, so they count as those only if all the names are as they were. A new column may
// hold the values of any other, so only the rows from before can be followed past one.
func (m moves) rewritten(r rewrite, forOldRows bool) (ok bool) {
	was, now := stay(r.before), stay(r.after)
	within := func(columns []boundColumn, names moves) bool {
		return !slices.ContainsFunc(columns, func(c boundColumn) bool { return names[c.Name] == "" })
	}
	switch {
	case r.restores && (hasAllStored(r.before, r.after) || forOldRows && sharesStored(r.before, r.after)):
		m.altered(r.before, r.after)
	case r.renames():
		return false
	case sameNames(r.before, r.after), forOldRows && (within(r.before, now) || within(r.after, was)):
		for first, name := range m {
			m[first] = now[name]
		}
	default:
		return false
	}
	return true
}

func restores(c delta.Commit) bool { return c.Operation == "RESTORE" }

// rewrites reports whether a commit may have put other columns in the place of all.
func rewrites(c delta.Commit) bool {
	return c.Operation == "" || strings.EqualFold(c.Parameters["mode"], "overwrite") && c.Engine != "Levee" || // whose overwrite only adds columns
		slices.ContainsFunc([]string{"REPLACE", "RESTORE", "CLONE", "REMOVE COLUMN MAPPING"}, func(word string) bool { return strings.Contains(c.Operation, word) })
}

func columnsAt(ctx context.Context, table *delta.Table, version int64) ([]boundColumn, error) {
	log, err := table.SnapshotAt(ctx, version)
	if err != nil {
		return nil, err
	}
	return boundColumns(log.Schema()), nil
}

// trace follows the bound columns to those of now.
func (b *binding) trace(ctx context.Context, table *delta.Table, now *binding) (moves, error) {
	m := stay(b.Columns)
	switch {
	case slices.Equal(b.Columns, now.Columns), b.Next != nil && slices.Equal(b.Next, now.Columns), !sharesStored(b.Columns, now.Columns) && sameNames(b.Columns, now.Columns):
		return m, nil
	case b.LogID != now.LogID:
		return m.lose(), nil
	}
	start, steps, err := b.rewritesUntil(ctx, table, now.Version)
	if errors.Is(err, errUntraceable) {
		return m.lose(), nil
	} else if err != nil {
		return nil, err
	}
	m = stay(start)
	for _, step := range slices.Backward(steps) {
		if m.altered(start, step.before); !m.rewritten(step, false) {
			return stay(b.Columns).lose(), nil
		}
		start = step.after
	}
	m.altered(start, now.Columns)
	return m, nil
}

var errUntraceable = errors.New("its columns cannot be traced to the present ones")

// rewritesUntil lists, latest first, the rewrites since the table last had the bound
// columns or the next ones, and gives those too.
func (b *binding) rewritesUntil(ctx context.Context, table *delta.Table, version int64) (start []boundColumn, steps []rewrite, err error) {
	isKnown := func(columns []boundColumn) bool {
		return slices.Equal(columns, b.Columns) || b.Next != nil && slices.Equal(columns, b.Next)
	}
	oldest := version + 1
	for c, err := range table.History(ctx) {
		if err != nil {
			return nil, nil, err
		} else if c.Erased {
			break
		} else if oldest = min(oldest, c.Version); c.Version <= b.Version {
			break
		} else if c.Version > version || !rewrites(c) {
			continue
		}
		step := rewrite{restores: restores(c)}
		if step.after, err = columnsAt(ctx, table, c.Version); err != nil || isKnown(step.after) {
			return step.after, steps, untraceableIfGone(err)
		}
		if step.before, err = columnsAt(ctx, table, c.Version-1); err != nil {
			return nil, nil, untraceableIfGone(err)
		}
		steps = append(steps, step)
	}
	if oldest <= b.Version+1 {
		return b.Columns, steps, nil
	}
	// The log has been cleaned or erased, and the change may lie in the part that is gone.
	if start, err = columnsAt(ctx, table, oldest); err == nil && !isKnown(start) {
		err = errUntraceable
	}
	return start, steps, untraceableIfGone(err)
}

func untraceableIfGone(err error) error {
	if errors.As(err, new(*delta.VersionError)) {
		return errUntraceable
	}
	return err
}

// rebound gives a copy whose policies know their columns as the table now does.
// intact is false if one has lost a column by that.
func (t tableDetail) rebound(now *binding, moved moves) (_ *tableDetail, intact bool) {
	t.ColumnTags, intact = movedTags(t.ColumnTags, moved)
	follow := func(name string, p *storedPolicy) string {
		switch to, known := moved[strings.ToLower(name)]; {
		case known && to == "":
			p.Lost, intact = true, false
		case known && to != strings.ToLower(name):
			return to
		}
		return name
	}
	followAll := func(p storedPolicy) *storedPolicy {
		p.Columns = slices.Clone(p.Columns)
		for i, name := range p.Columns {
			p.Columns[i] = follow(name, &p)
		}
		return &p
	}
	if t.RowFilter != nil {
		t.RowFilter = followAll(*t.RowFilter)
	}
	masks := map[string]storedPolicy{}
	for _, column := range slices.Sorted(maps.Keys(t.Masks)) {
		mask := followAll(t.Masks[column])
		column = follow(column, mask)
		if _, taken := masks[column]; taken {
			mask.Lost, intact = true, false
		}
		masks[column] = *mask
	}
	switch t.Masks = masks; {
	case t.Bound == nil || t.Bound.LogID != now.LogID:
		t.Bound = now
	case !t.Bound.holds(now) || !maps.Equal(t.Bound.Types, now.Types):
		t.Bound = &binding{LogID: now.LogID, Version: now.Version, Columns: now.Columns, Types: now.Types, Since: t.Bound.Since}
	}
	return &t, intact
}

// follow traces the columns of a table's policies to those of one version of its log.
func (m *Metastore) follow(ctx context.Context, n *node, table *delta.Table, now *binding) (moves, error) {
	switch {
	case !n.Table.followsColumns() || n.Table.Bound.holds(now):
		return nil, nil
	case n.Table.Bound == nil:
		return m.traceUnbound(ctx, n, table, now)
	}
	return n.Table.Bound.trace(ctx, table, now)
}

// saveFollowed stores what follow found for a reader, so that the next need not look,
// and the log may be cleaned. It does nothing if the table has changed meanwhile.
func (m *Metastore) saveFollowed(ctx context.Context, read *node, followed *tableDetail) error {
	was, now := read.Table.Bound, followed.Bound
	if was == now || was != nil && was.LogID == now.LogID && was.Version > now.Version {
		return nil
	}
	return (&Client{m: m, unnamed: true}).change(ctx, "FOLLOW COLUMNS", read.securable(), func(tx *txn) error {
		n, err := tx.byID(read.id)
		if tx.event.ObjectID = read.id; n == nil || !reflect.DeepEqual(n.Table, read.Table) {
			return err
		}
		n.Table = followed
		return tx.saveDetail(n)
	})
}

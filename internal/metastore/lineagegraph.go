package metastore

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/metastore/db"
	"github.com/levee/levee/storage"
)

// A graph is the stored lineage as one caller may see it.
type graph struct {
	*txn
	ends map[string]*end
}

// An end is a vertex, and what the caller is told of it.
type end struct {
	*vertex
	node LineageNode
}

func (e *end) isShown() bool { return e.node.Kind != "" && e.node.Kind != LineageHidden }

func (tx *txn) newGraph() *graph { return &graph{tx, map[string]*end{"": {vertex: &vertex{}}}} }

func (g *graph) end(id string) (*end, error) {
	if known := g.ends[id]; known != nil {
		return known, nil
	}
	x, err := g.loadVertex(id, "")
	if err != nil {
		return nil, err
	}
	e := &end{vertex: cmp.Or(x, &vertex{id: id}), node: LineageNode{Kind: LineageHidden}}
	if g.ends[id] = e; e.path != "" {
		return e, g.describePath(e)
	}
	n, err := g.byID(id)
	if err != nil || n == nil || !g.seesLineage(n) {
		return e, err
	}
	e.object, e.node = n, LineageNode{Kind: LineageKind(n.kind), ID: n.id, Name: n.fullName(), Dropped: n.state != live}
	if e.node.Location, _ = g.m.locationOf(n); e.node.Dropped {
		e.node.Name = n.Table.DroppedAs
	}
	columns, known, err := n.storedColumns()
	if known {
		e.setColumns(columns)
	}
	return e, err
}

func (g *graph) findTable(s Securable) (*end, error) {
	n, err := g.find(s)
	if err != nil {
		return nil, err
	} else if !g.seesLineage(n) {
		return nil, g.require(n, Select)
	}
	return g.end(n.id)
}

// findPath gives the external table at a path, if there is one.
func (g *graph) findPath(path string) (*end, error) {
	loc, err := g.locate(path)
	if err != nil {
		return nil, err
	}
	if err := g.requirePath(loc); err != nil {
		return nil, err
	}
	table, err := g.tableAt(loc)
	if err != nil {
		return nil, err
	} else if table != nil {
		return g.end(table.id)
	}
	e, err := g.end(digest(loc.URL()))
	if err == nil {
		e.node = LineageNode{Kind: LineagePath, Location: loc}
	}
	return e, err
}

func (g *graph) requirePath(loc storage.Location) error {
	if g.isAdmin() {
		return nil
	}
	event := g.event
	defer func() { g.event = event }()
	_, err := g.permitPath(credentials.Request{Action: credentials.Read, Location: loc}, "")
	return err
}

func (tx *txn) seesLineage(n *node) bool {
	if n.state != live { // its schema may be gone
		return tx.isAdmin() || tx.may(Manage, n)
	}
	return tx.may(Select, n) || tx.may(Manage, n) || tx.may(Browse, n.parent.parent)
}

func (g *graph) describePath(e *end) error {
	var loc storage.Location
	if loc.UnmarshalText([]byte(e.path)) != nil {
		return nil // one broken path must not fail a list
	}
	if err := g.requirePath(loc); errors.Is(err, fs.ErrPermission) {
		return nil
	} else if err != nil {
		return err
	}
	e.node = LineageNode{Kind: LineagePath, Location: loc}
	return nil
}

type storedLink struct {
	id             int64
	source, target string
	pairs          pairs
}

func (g *graph) links(where string, args ...any) ([]storedLink, error) {
	return db.All(g.Tx, func(l *storedLink) []any { return []any{&l.id, &l.source, &l.target, &l.pairs} },
		`SELECT id, source, target, pairs FROM levee_lineage_links WHERE `+where, args...)
}

// show gives what the caller may see of a link: itself, or one for each pair of
// its columns. All the columns of a hidden end count as one.
func (g *graph) show(link storedLink, columns bool) (shown []LineageLink, err error) {
	source, err := g.end(link.source)
	if err != nil {
		return nil, err
	}
	target, err := g.end(link.target)
	if err != nil || !source.isShown() && !target.isShown() || columns && len(link.pairs) == 0 {
		return nil, err
	}
	var runs []linkRun
	if source.node.Kind != LineageHidden && target.node.Kind != LineageHidden {
		if runs, err = g.runs(link.id); err != nil {
			return nil, err
		}
	}
	if !columns {
		return []LineageLink{{source.node, target.node, runsWith(runs, nil)}}, nil
	}
	from, to, seen := source.names(), target.names(), map[[2]string]bool{}
	for _, pair := range link.pairs.between(source.vertex, target.vertex) {
		item := LineageLink{source.node, target.node, runsWith(runs, &pair)}
		if source.isShown() {
			item.Source.Column = from[pair[sourceSide]]
		}
		if target.isShown() {
			item.Target.Column = to[pair[targetSide]]
		}
		if names := [2]string{item.Source.Column, item.Target.Column}; !seen[names] {
			shown, seen[names] = append(shown, item), true
		}
	}
	return shown, nil
}

type linkRun struct {
	LineageRun
	micros int64
	pairs  pairs
}

func (g *graph) runs(linkID int64) ([]linkRun, error) {
	author := `$2`
	if g.isAdmin() {
		author = `$2, principal_id`
	}
	return db.All(g.Tx, func(r *linkRun) []any { return []any{&r.ID, &r.Principal, &r.micros, &r.Job, &r.pairs, &r.Statement} },
		`SELECT id, principal, at, job, pairs, CASE WHEN principal_id IN (`+author+`) THEN statement ELSE '' END
		FROM levee_lineage_runs WHERE link_id = $1 ORDER BY at DESC`, linkID, g.me.id)
}

// runsWith gives the runs that had a pair of columns, or for nil all, each once.
func runsWith(runs []linkRun, pair *[2]int) (with []LineageRun) {
	seen := map[string]bool{}
	for _, run := range runs {
		has := pair == nil
		if !has {
			_, has = slices.BinarySearchFunc(run.pairs, *pair, comparePairs)
		}
		if has && !seen[run.ID] {
			run.Time = time.UnixMicro(run.micros).UTC()
			with, seen[run.ID] = append(with, run.LineageRun), true
		}
	}
	return with
}

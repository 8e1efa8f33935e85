package metastore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/metastore/lineage"
	"github.com/levee/levee/storage"
)

// A LineageKind says what stands at an end of a link.
type LineageKind string

// The kinds of ends. A link that records a mere read has no target, and one for
// rows that came from no table has no source; the kind is empty there.
const (
	LineageTable LineageKind = "TABLE"
	LineageView  LineageKind = "VIEW"
	LineagePath  LineageKind = "PATH"
	// LineageHidden is one that the caller may not see. Nothing else of it is set.
	LineageHidden LineageKind = "HIDDEN"
)

// A LineageNode is a table, a view or a path, or a column of one, as it is named now.
type LineageNode struct {
	Kind LineageKind
	// ID and the full Name are those of a table or a view.
	ID, Name string
	// Location is a path, or a table's files.
	Location storage.Location
	// Column is empty in the lineage of tables.
	Column string
	// Dropped marks a table that can still be brought back.
	Dropped bool
}

// A LineageRun is a query or a job that read or wrote.
type LineageRun struct {
	ID        string
	Principal credentials.Principal
	Time      time.Time
	// Job is the name that a program gave its work, if any.
	Job string
	// Statement is the start of the SQL, if any, without its literals and comments. It
	// may name hidden objects, so only its principal and the metastore's owner get it.
	Statement string
}

// A LineageLink says that data went from one node to another.
type LineageLink struct {
	Source, Target LineageNode
	// Runs are the latest that took this way, newest first. A run that is repeated
	// takes the place of the earlier one. A link with a hidden end has none.
	Runs []LineageRun
}

// Lineage is what lies one step from a table, a view or a column.
type Lineage struct {
	Node LineageNode
	// Upstreams have Node as their target, and Downstreams as their source.
	Upstreams, Downstreams []LineageLink
}

// Lineage gives the links of a table, a view or, if it has a slash, a path; or
// those of its column unless that is "". It takes SELECT or MANAGE, or BROWSE on
// the catalog, and for a path READ FILES. So does seeing the other end of a link.
func (c *Client) Lineage(ctx context.Context, table, column string) (*Lineage, error) {
	result, unsure, err := c.lineage(ctx, table, column)
	if unsure == nil {
		return result, err
	}
	// The column may have no lineage yet, or another engine may have renamed it.
	log, logErr := c.readLog(ctx, unsure)
	if logErr != nil {
		return nil, fmt.Errorf("catalog: the log of %s cannot be read: %w", unsure.Securable, kindOf(logErr))
	}
	seen := &lineage.Dataset{ID: unsure.ID, Columns: lineage.ColumnsOf(log.Schema()), Log: &lineage.Log{ID: log.ID(), Version: log.Version()}}
	if err := c.learn(ctx, seen, true); err != nil {
		return nil, fmt.Errorf("catalog: %w", err)
	}
	result, _, err = c.lineage(ctx, table, column)
	return result, err
}

// lineage gives the table as unsure if only its log can tell whether it has the column.
func (c *Client) lineage(ctx context.Context, table, column string) (_ *Lineage, unsure *Object, err error) {
	result, named := &Lineage{}, Table(table)
	if IsPath(table) {
		named = Securable{}
	}
	err = c.read(ctx, "READ LINEAGE", named, func(tx *txn) (err error) {
		g := tx.newGraph()
		var center *end
		if tx.event.Detail = column; named.Kind == "" {
			center, err = g.findPath(table)
		} else {
			center, err = g.findTable(named)
		}
		if err != nil {
			return err
		}
		var number int
		if result.Node = center.node; column != "" {
			i := slices.IndexFunc(center.Columns, func(c vertexColumn) bool { return strings.EqualFold(c.Name, column) })
			if n := center.object; i < 0 {
				if n != nil && n.Table != nil && n.Table.Format == formatDelta {
					unsure = tx.describe(n)
				}
				return notFound(fmt.Sprintf("the column %q of %s", column, cmp.Or(center.node.Name, center.node.Location.String())))
			}
			number, result.Node.Column = center.Columns[i].ID, center.Columns[i].Name
		}
		if result.Upstreams, err = g.neighbours(center.id, number, targetSide); err == nil {
			result.Downstreams, err = g.neighbours(center.id, number, sourceSide)
		}
		return err
	})
	result, err = orNil(result, err)
	return result, unsure, err
}

// The places of a link's ends in a pair.
const (
	sourceSide = iota
	targetSide
)

// neighbours lists the links that have a vertex on one side, or those of its
// column unless that is 0. They come by the name of the other side.
func (g *graph) neighbours(id string, column, side int) (all []LineageLink, err error) {
	stored, err := g.links([]string{`source = $1`, `target = $1`}[side], id)
	if err != nil {
		return nil, err
	}
	for _, link := range stored {
		link.pairs = slices.DeleteFunc(link.pairs, func(pair [2]int) bool { return pair[side] != column })
		shown, err := g.show(link, column != 0)
		if err != nil {
			return nil, err
		}
		all = append(all, shown...)
	}
	rank := map[LineageKind]int{LineagePath: 1, LineageHidden: 2, "": 3}
	slices.SortStableFunc(all, func(a, b LineageLink) int {
		x, y := a.Source, b.Source
		if side == sourceSide {
			x, y = a.Target, b.Target
		}
		return cmp.Or(cmp.Compare(rank[x.Kind], rank[y.Kind]), cmp.Compare(x.Name, y.Name), cmp.Compare(x.Location.URL(), y.Location.URL()))
	})
	return all, nil
}

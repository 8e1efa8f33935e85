package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/format/render"
	"github.com/levee/levee/internal/metastore"
)

func newLineageCommand(out *output, gov *governance) *cobra.Command {
	var column string
	cmd := &cobra.Command{
		Use:   "lineage TABLE",
		Short: "Show where a table's data came from and where it goes",
		Example: `  levee lineage main.default.orders
  levee lineage main.default.orders --column total
  levee lineage main.default.orders --format jsonl`,
		Args: operands("TABLE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("column") && column == "" {
				return usagef("--column is empty")
			}
			return runLineage(cmd.Context(), out, gov, args[0], column)
		},
	}
	cmd.Flags().StringVar(&column, "column", "", "follow one `COLUMN`")
	return cmd
}

func runLineage(ctx context.Context, out *output, gov *governance, table, column string) error {
	session, err := gov.session(ctx, table)
	if err != nil {
		return err
	} else if session == nil {
		return usagef("a metastore keeps lineage: give a name such as main.default.orders, or a path with --metastore")
	}
	start, err := session.Lineage(ctx, forSession(table), column)
	if err != nil {
		return err
	}
	var sides [2]side
	for i, direction := range []direction{upstream, downstream} {
		w := &lineageWalk{session, direction, map[catalog.LineageNode]bool{start.Node: true}}
		sides[i].direction = direction
		if sides[i].branches, err = w.branches(ctx, start); err != nil {
			return err
		}
	}
	if out.format == render.Table {
		return writeLineageTree(out, start.Node, sides)
	}
	return writeLineageRows(out, sides)
}

type direction string

const (
	upstream   direction = "upstream"
	downstream direction = "downstream"
)

// A side is all that lies in one direction.
type side struct {
	direction direction
	branches  []*branch
}

// A branch is a link, and what lies beyond its far end.
type branch struct {
	catalog.LineageLink
	far catalog.LineageNode
	// repeated marks an end that an earlier branch has followed.
	repeated bool
	beyond   []*branch
}

// A lineageWalk follows each node once, so that it gives each link once, whatever
// cycles and diamonds the graph has.
type lineageWalk struct {
	session   *levee.Session
	direction direction
	followed  map[catalog.LineageNode]bool
}

func (w *lineageWalk) branches(ctx context.Context, from *catalog.Lineage) (all []*branch, err error) {
	links := from.Upstreams
	if w.direction == downstream {
		links = from.Downstreams
	}
	for _, link := range links {
		b := &branch{LineageLink: link, far: link.Source}
		if w.direction == downstream {
			b.far = link.Target
		}
		if b.far.Kind != "" && b.far.Kind != catalog.LineageHidden && !b.far.Dropped {
			if err := w.follow(ctx, b); err != nil {
				return nil, err
			}
		}
		all = append(all, b)
	}
	return all, nil
}

func (w *lineageWalk) follow(ctx context.Context, b *branch) error {
	if b.repeated = w.followed[b.far]; b.repeated {
		return nil
	}
	w.followed[b.far] = true
	next, err := w.session.Lineage(ctx, cmp.Or(b.far.Name, b.far.Location.URL()), b.far.Column)
	switch {
	case metastore.IsOutOfSight(err):
		return nil // it was dropped, renamed or hidden during the walk
	case err == nil && next.Node.ID == b.far.ID: // else a table has taken the name or the path
		b.beyond, err = w.branches(ctx, next)
	}
	return err
}

func nodeName(n catalog.LineageNode) string { return cmp.Or(n.Name, n.Location.String()) }

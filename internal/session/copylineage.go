package session

import (
	"context"
	"maps"
	"slices"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/filesource"
	"github.com/levee/levee/internal/metastore/lineage"
)

// A finishedLoad has made at least one commit, of which commit is the last.
type finishedLoad struct {
	source *filesource.Source
	opts   *copyinto.Options
	result *copyinto.Result
	commit delta.CommitEvent
}

func (s *Session) recordLoad(ctx context.Context, t *target, load finishedLoad) {
	if load.result.Count(copyinto.Loaded) == 0 {
		return
	}
	inputs, err := load.inputs(ctx)
	if err != nil { // the link from the path to the table is still known
		s.lake.lost(ctx, err)
	}
	path := &lineage.Dataset{Name: load.source.Location().URL()}
	e := &lineage.Event{Target: t.afterCommit(load.commit), Sources: []*lineage.Dataset{path}}
	for _, to := range slices.Sorted(maps.Keys(inputs)) {
		for _, from := range inputs[to] {
			path.Columns = append(path.Columns, lineage.Named(from))
			e.Columns = append(e.Columns, lineage.Derivation{Source: path, From: from, To: to})
		}
	}
	s.lake.record(ctx, s.Principal(), s.run, e)
}

// inputs gives the source's columns that went into each of the table's. Without a
// SELECT list the first file with rows stands for all, as opening each again would
// slow the load.
func (l finishedLoad) inputs(ctx context.Context) (map[string][]string, error) {
	i := slices.IndexFunc(l.result.Files, func(f copyinto.FileResult) bool { return f.Status == copyinto.Loaded && f.Rows > 0 })
	if l.result.Inputs != nil || i < 0 {
		return l.result.Inputs, nil
	}
	origins, err := l.source.Origins(ctx, l.result.Files[i].Location, l.commit.Schema, l.opts.Columns)
	inputs := make(map[string][]string, len(origins))
	for to, from := range origins {
		inputs[to] = []string{from}
	}
	return inputs, err
}

package metastore

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/filesource"
	"github.com/levee/levee/internal/metastore/policy"
	"github.com/levee/levee/internal/types"
)

// A survey is what a change of a table's policies must know of its files.
type survey struct {
	columns *arrow.Schema
	shape   policy.Shape
	// For a Delta table, bound has its columns, and moved what became of those that its policies knew.
	bound *binding
	moved moves
}

// survey looks for the order of rows only if there are masks to check.
func (m *Metastore) survey(ctx context.Context, scope *credentials.Scope, n *node, forMasks bool) (s *survey, err error) {
	s = &survey{}
	if n.Table.Format != formatDelta {
		fields, err := types.ParseJSON(n.Table.Schema)
		if s.columns = fields.Arrow(); err == nil && forMasks {
			s.shape, err = shapeOfFiles(ctx, scope, n.Table)
		}
		return s, err
	}
	table, err := delta.Open(ctx, scope, nil)
	if err != nil {
		return nil, err
	}
	log, err := table.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	s.columns, s.shape, s.bound = log.Schema(), shapeOfLog(log), bindingOf(log)
	if s.moved, err = m.follow(ctx, n, table, s.bound); err == nil && forMasks {
		err = addSorting(ctx, &s.shape, table, span{log, log})
	}
	return s, err
}

func shapeOfLog(log *delta.Snapshot) policy.Shape {
	return policy.ShapeOf(log.PartitionColumns(), log.ClusteringColumns(), log.Properties())
}

func shapeOfFiles(ctx context.Context, scope *credentials.Scope, t *tableDetail) (policy.Shape, error) {
	shape := policy.Shape{Derived: map[string][]string{}}
	source, err := filesource.Open(scope, t.Format, t.Options)
	if err != nil {
		return shape, err
	}
	for _, column := range source.RawColumns() {
		shape.Derived[column] = []string{types.AnyColumn}
	}
	files, err := source.Files(ctx)
	if errors.Is(err, filesource.ErrNoFiles) {
		err = nil
	}
	shape.Arrange("kept in folders", filesource.FolderKeys(files)...)
	return shape, err
}

// AddFileSorting adds the columns by which a version's files say that they are sorted.
func AddFileSorting(ctx context.Context, shape *policy.Shape, log *delta.Snapshot) error {
	for f, err := range log.Files(ctx) {
		if err != nil {
			return err
		}
		for _, path := range f.SortedBy() {
			shape.Arrange("sorted", policy.TopColumn(path))
		}
	}
	return nil
}

// addSorting adds the columns by which OPTIMIZE has sorted rows that are there in some versions.
// The files say so only until they are compacted, and the history only until it is cleaned.
func addSorting(ctx context.Context, shape *policy.Shape, table *delta.Table, s span) error {
	var tagged policy.Shape
	if err := AddFileSorting(ctx, &tagged, s.last); err != nil {
		return err
	}
	// Going back in time, renamed has the present names of columns by their earlier ones.
	renamed, superseded := map[string]string{}, false
	sorted := func(path string) {
		column := strings.ToLower(policy.TopColumn(path))
		if shape.Arrange("sorted", column); renamed[column] != "" {
			shape.Arrange("sorted", renamed[column])
		}
	}
	for c, err := range table.History(ctx) {
		isBefore := c.Version <= s.first.Version()
		if err != nil {
			return err
		} else if c.Version > s.last.Version() {
			continue
		} else if isBefore && (strings.Contains(c.Operation, "REPLACE") || c.Operation == "TRUNCATE" || overwritesAll(c)) {
			break
		}
		if from, to := c.Parameters["oldColumnPath"], c.Parameters["newColumnPath"]; from != "" && !strings.Contains(from, ".") {
			to = strings.ToLower(policy.TopColumn(to))
			renamed[strings.ToLower(policy.TopColumn(from))] = cmp.Or(renamed[to], to)
		}
		var paths []string
		if json.Unmarshal([]byte(c.Parameters["zOrderBy"]), &paths) == nil && len(paths) > 0 && !superseded {
			for _, path := range paths {
				sorted(path)
			}
			superseded = isBefore && isUnconditional(c)
		}
	}
	for column := range tagged.Arranged {
		sorted(types.QuoteName(column))
	}
	for _, c := range boundColumns(s.last.Schema()) { // Spark's tags have stored names
		if tagged.Arranged[strings.ToLower(c.Stored)] != "" {
			sorted(types.QuoteName(c.Name))
		}
	}
	return nil
}

func isUnconditional(c delta.Commit) bool {
	return c.Parameters["predicate"] == "" || c.Parameters["predicate"] == "[]"
}

func overwritesAll(c delta.Commit) bool {
	return strings.EqualFold(c.Parameters["mode"], "overwrite") && isUnconditional(c)
}

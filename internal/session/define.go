package session

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/metastore/lineage"
	"github.com/levee/levee/internal/metastore/policy"
)

// A TableSpec is what [Session.DefineTable] and [Session.ReplaceTable] make.
type TableSpec struct {
	// A Delta table without a Schema takes that of the log at its Location, and otherwise
	// has no columns yet.
	metastore.TableDefinition
	// Rows, if set, are the first ones, and Schema defaults to theirs. They are not released.
	Rows array.RecordReader
	// ReadVersion is that of [delta.WriteOptions], for Rows from the table that is replaced.
	ReadVersion *int64
}

func (spec TableSpec) isDelta() bool { return strings.EqualFold(cmp.Or(spec.Format, "delta"), "delta") }

func (spec TableSpec) columns() *arrow.Schema {
	if spec.Schema == nil && spec.Rows != nil {
		return spec.Rows.Schema()
	}
	return cmp.Or(spec.Schema, arrow.NewSchema(nil, nil))
}

func (spec TableSpec) check(table string) error {
	switch err := metastore.CheckFormat(spec.TableDefinition); {
	case err != nil:
		return err
	case isPath(table) && (!spec.isDelta() || spec.Location != ""):
		return metastore.Invalidf("a table that is named by its path is Delta, and has no other location")
	case isPath(table) && (spec.RowFilter != nil || len(spec.Masks) > 0):
		return metastore.Invalidf("a row filter or a mask needs a table with a name")
	}
	return spec.checkMasks(table, slices.Collect(maps.Keys(spec.Masks)))
}

// checkMasks refuses, before any file is written, masks that the spec's layout would give away.
func (spec TableSpec) checkMasks(table string, masked []string) error {
	if err := policy.ShapeOf(spec.PartitionBy, spec.ClusterBy, spec.Properties).CheckMasks(spec.columns(), masked); err != nil {
		return metastore.Invalidf("%s cannot have both its masks and its layout: %v", table, err)
	}
	return nil
}

func (spec TableSpec) createOptions(hooks delta.Options) *delta.CreateOptions {
	opts := metastore.DeltaOptions(spec.TableDefinition)
	opts.Options = hooks
	return opts
}

func (s *Session) DefineTable(ctx context.Context, table string, spec TableSpec) (*delta.WriteResult, error) {
	if err := spec.check(table); err != nil {
		return nil, err
	}
	return s.define(ctx, table, spec, spec.Rows != nil)
}

// define takes a checked spec. If it supersedes, it puts its own definition and rows in
// place of those that an earlier attempt left at its location.
func (s *Session) define(ctx context.Context, table string, spec TableSpec, supersedes bool) (*delta.WriteResult, error) {
	if isPath(table) {
		return s.defineAtPath(ctx, table, spec)
	}
	def := spec.TableDefinition
	def.Schema, def.IfNotExists = spec.columns(), false
	// AfterCommit hears of the rows only if the table gets its name.
	var commits []delta.CommitEvent
	hooks := delta.Options{Logger: s.lake.tables.Logger}
	if spec.RowFilter != nil || len(spec.Masks) > 0 {
		hooks.Logger = s.lake.discreet
	}
	if spec.Rows != nil {
		if err := s.run.checkColumns(&lineage.Dataset{Name: strings.ToLower(table), Columns: lineage.ColumnsOf(spec.columns())}); err != nil {
			return nil, err
		}
		hooks.BeforeCommit = s.lake.tables.BeforeCommit
		hooks.AfterCommit = func(_ context.Context, commit delta.CommitEvent) { commits = append(commits, commit) }
	}
	var result *delta.WriteResult
	made, err := metastore.CreateFilled(ctx, s.client, table, def, metastore.Fill{
		Resumable: spec.Location != "" && supersedes,
		Write: func(ctx context.Context, scope *credentials.Scope, c *metastore.Creation) (err error) {
			switch {
			case !spec.isDelta():
				result, err = fillFolder(ctx, scope, c, spec)
			case c != nil:
				result, err = resumeLog(ctx, scope, c, spec, hooks)
			default:
				result, err = fillLog(ctx, scope, spec, spec.createOptions(hooks))
			}
			return err
		},
	})
	if err != nil {
		return keptIf(spec.IfNotExists && errors.Is(err, metastore.ErrExists), err)
	}
	if !spec.isDelta() && result.Files > 0 {
		s.lake.recordJobWrite(ctx, s.client.Principal(), s.run, (&target{id: made.ID, name: made.Name}).dataset(made.Table.Schema, nil))
	}
	for _, commit := range commits {
		s.lake.recordJobWrite(ctx, s.client.Principal(), s.run, (&target{id: made.ID, name: made.Name}).afterCommit(commit))
		if hook := s.lake.tables.AfterCommit; hook != nil {
			hook(ctx, commit)
		}
	}
	return result, nil
}

func keptIf(exists bool, err error) (*delta.WriteResult, error) {
	if exists {
		return &delta.WriteResult{Outcome: delta.Outcome{Version: -1}}, nil
	}
	return nil, err
}

func (s *Session) defineAtPath(ctx context.Context, path string, spec TableSpec) (*delta.WriteResult, error) {
	scope, err := s.client.Path(path, &metastore.PathOptions{Credential: spec.Credential})
	if err != nil {
		return nil, err
	}
	if around, err := metastore.TableAt(ctx, s.client, scope.Location()); err != nil {
		return nil, err
	} else if around != nil && around.Location.URL() != scope.Location().URL() {
		return nil, metastore.Invalidf("%s lies inside the table %s, and no table may hold another", path, around.Name)
	}
	result := &delta.WriteResult{Outcome: delta.Outcome{Committed: true}}
	t := &target{lake: s.lake, run: s.run, name: path, scope: scope}
	if opts := spec.createOptions(*t.withLineage(s.lake.tables)); spec.Rows == nil {
		_, err = delta.Create(ctx, scope, spec.columns(), opts)
	} else {
		result, err = delta.CreateAs(ctx, scope, spec.columns(), spec.Rows, opts)
	}
	if err != nil {
		return keptIf(spec.IfNotExists && errors.Is(err, delta.ErrTableExists), err)
	}
	return result, nil
}

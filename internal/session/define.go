package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/filesource"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/metastore/lineage"
	"github.com/levee/levee/internal/metastore/policy"
)

// A TableSpec is what [Session.DefineTable] and [Session.ReplaceTable] make.
type TableSpec struct {
	// TableDefinition must have no Fill. A Delta table without a Schema takes that
	// of the log at its Location, and otherwise has no columns yet.
	metastore.TableDefinition
	// ClusterBy and Constraints are those of [delta.CreateOptions].
	ClusterBy   []string
	Constraints map[string]string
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
	switch {
	case spec.Fill != nil:
		return errors.New("levee: a TableSpec has Rows in place of Fill")
	case !spec.isDelta() && len(spec.ClusterBy)+len(spec.Constraints) > 0:
		return invalidSpec("only a Delta table has constraints or clustering")
	case spec.isDelta() && len(spec.Options) > 0:
		return invalidSpec("a Delta table has properties, and no options")
	case isPath(table) && (!spec.isDelta() || spec.Location != ""):
		return invalidSpec("a table that is named by its path is Delta, and has no other location")
	case isPath(table) && (spec.RowFilter != nil || len(spec.Masks) > 0):
		return invalidSpec("a row filter or a mask needs a table with a name")
	}
	return spec.checkMasks(table, slices.Collect(maps.Keys(spec.Masks)))
}

// checkMasks refuses, before any file is written, masks that the spec's layout would give away.
func (spec TableSpec) checkMasks(table string, masked []string) error {
	if err := policy.ShapeOf(spec.PartitionBy, spec.ClusterBy, spec.Properties).CheckMasks(spec.columns(), masked); err != nil {
		return invalidSpec("%s cannot have both its masks and its layout: %v", table, err)
	}
	return nil
}

// A specError matches metastore.ErrInvalid without repeating its words.
type specError string

func (e specError) Error() string { return string(e) }
func (e specError) Unwrap() error { return metastore.ErrInvalid }

func invalidSpec(format string, args ...any) error { return specError(fmt.Sprintf(format, args...)) }

func (spec TableSpec) createOptions(hooks delta.Options) *delta.CreateOptions {
	return &delta.CreateOptions{
		Options: hooks, PartitionBy: spec.PartitionBy, ClusterBy: spec.ClusterBy,
		Constraints: spec.Constraints, Properties: spec.Properties, Comment: spec.Comment,
	}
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
	switch {
	case isPath(table):
		return s.defineAtPath(ctx, table, spec)
	case spec.Location != "" && spec.Rows != nil:
		if err := s.tryPolicies(ctx, spec); err != nil {
			return nil, err
		}
	}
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
	if !spec.isDelta() {
		return s.defineOverFiles(ctx, table, spec)
	}
	var result *delta.WriteResult
	def := spec.TableDefinition
	def.IfNotExists = false
	var made *metastore.Object
	var err error
	if spec.Location != "" && supersedes {
		made, err = metastore.CreateFilled(ctx, s.client, table, def, func(ctx context.Context, scope *credentials.Scope, c metastore.Creation) (err error) {
			result, err = fillLog(ctx, scope, c, spec, hooks)
			return err
		})
	} else {
		def.Fill = func(ctx context.Context, scope *credentials.Scope) (err error) {
			if spec.Rows == nil {
				result, err = adoptOrCreate(ctx, scope, spec, spec.createOptions(hooks))
			} else {
				result, err = delta.CreateAs(ctx, scope, spec.columns(), spec.Rows, spec.createOptions(hooks))
			}
			return err
		}
		made, err = s.client.CreateTable(ctx, table, def)
	}
	if err != nil {
		return keptIf(spec.IfNotExists && errors.Is(err, metastore.ErrExists), err)
	}
	for _, commit := range commits {
		s.lake.recordJobWrite(ctx, s.client.Principal(), s.run, (&target{id: made.ID, name: made.Name}).afterCommit(commit))
		if hook := s.lake.tables.AfterCommit; hook != nil {
			hook(ctx, commit)
		}
	}
	return result, nil
}

// tryPolicies fails before rows are written where they would stay, unprotected, if
// the metastore then refused the table its policies.
func (s *Session) tryPolicies(ctx context.Context, spec TableSpec) error {
	rules := &policy.Rules{Masks: map[string]policy.Call{}}
	call := func(p metastore.Policy) (policy.Call, error) {
		function, err := metastore.ResolveFunction(ctx, s.client, nil, p.Function)
		if err != nil {
			return policy.Call{}, err
		}
		return policy.Call{Function: *function, Columns: p.Columns}, nil
	}
	var err error
	for column, mask := range spec.Masks {
		if rules.Masks[strings.ToLower(column)], err = call(mask); err != nil {
			return err
		}
	}
	if spec.RowFilter != nil {
		rules.Filter = new(policy.Call)
		if *rules.Filter, err = call(*spec.RowFilter); err != nil {
			return err
		}
	}
	if _, err := rules.Compile(spec.columns()); err != nil {
		return invalidSpec("the row filter or a mask does not fit the columns: %v", err)
	}
	return nil
}

func keptIf(exists bool, err error) (*delta.WriteResult, error) {
	if exists {
		return &delta.WriteResult{Outcome: delta.Outcome{Version: -1}}, nil
	}
	return nil, err
}

// adoptOrCreate takes a log that is there already if it has the spec's constraints
// and clustering. The metastore compares the rest.
func adoptOrCreate(ctx context.Context, scope *credentials.Scope, spec TableSpec, opts *delta.CreateOptions) (*delta.WriteResult, error) {
	table, err := delta.Open(ctx, scope, &opts.Options)
	if errors.Is(err, delta.ErrNoTable) {
		opts.IfNotExists = true
		table, err = delta.Create(ctx, scope, spec.columns(), opts)
	}
	if err != nil {
		return nil, err
	}
	log, err := table.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	bare := func(path string) string { return strings.ToLower(strings.ReplaceAll(path, "`", "")) }
	if have := log.ClusteringColumns(); len(spec.ClusterBy) > 0 && !slices.EqualFunc(have, spec.ClusterBy, func(a, b string) bool { return bare(a) == bare(b) }) {
		return nil, invalidSpec("the Delta log is clustered by %q, and the definition by %q", have, spec.ClusterBy)
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Constraints)) {
		if log.Properties()["delta.constraints."+strings.ToLower(name)] != spec.Constraints[name] {
			return nil, invalidSpec("the Delta log lacks the constraint %s (%s); add it once the table is registered", name, spec.Constraints[name])
		}
	}
	return &delta.WriteResult{Outcome: delta.Outcome{Version: log.Version(), Committed: true}}, nil
}

func (s *Session) defineAtPath(ctx context.Context, path string, spec TableSpec) (*delta.WriteResult, error) {
	scope, err := s.client.Path(path, &metastore.PathOptions{Credential: spec.Credential})
	if err != nil {
		return nil, err
	}
	if around, err := metastore.TableAt(ctx, s.client, scope.Location()); err != nil {
		return nil, err
	} else if around != nil && around.Location.URL() != scope.Location().URL() {
		return nil, invalidSpec("%s lies inside the table %s, and no table may hold another", path, around.Name)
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

func (s *Session) defineOverFiles(ctx context.Context, table string, spec TableSpec) (_ *delta.WriteResult, err error) {
	def := spec.TableDefinition
	def.Schema, def.IfNotExists = spec.columns(), false
	var made *metastore.Object
	added := &filesource.InsertResult{}
	if spec.Rows == nil {
		made, err = s.client.CreateTable(ctx, table, def)
	} else {
		made, err = metastore.CreateFilled(ctx, s.client, table, def, func(ctx context.Context, scope *credentials.Scope, c metastore.Creation) (err error) {
			added, err = fillFolder(ctx, scope, c, spec)
			return err
		})
	}
	if err != nil {
		return keptIf(spec.IfNotExists && errors.Is(err, metastore.ErrExists), err)
	}
	if added.Files > 0 {
		s.lake.recordJobWrite(ctx, s.client.Principal(), s.run, (&target{id: made.ID, name: made.Name}).dataset(made.Table.Schema, nil))
	}
	return &delta.WriteResult{Outcome: delta.Outcome{Version: -1, Committed: true}, Rows: added.Rows, Files: added.Files, Bytes: added.Bytes}, nil
}

package levee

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

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/lineage"
	"github.com/levee/levee/internal/policy"
)

// A TableSpec is what [Session.DefineTable] and [Session.ReplaceTable] make.
type TableSpec struct {
	// TableDefinition must have no Fill. A Delta table without a Schema takes that
	// of the log at its Location, and otherwise has no columns yet.
	catalog.TableDefinition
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
	return nil
}

// A specError matches catalog.ErrInvalid without repeating its words.
type specError string

func (e specError) Error() string { return string(e) }
func (e specError) Unwrap() error { return catalog.ErrInvalid }

func invalidSpec(format string, args ...any) error { return specError(fmt.Sprintf(format, args...)) }

func (spec TableSpec) createOptions(hooks delta.Options) *delta.CreateOptions {
	return &delta.CreateOptions{
		Options: hooks, PartitionBy: spec.PartitionBy, ClusterBy: spec.ClusterBy,
		Constraints: spec.Constraints, Properties: spec.Properties, Comment: spec.Comment,
	}
}

// DefineTable is [catalog.Client.CreateTable] with first rows, constraints and
// clustering, and for a path too. If the rows fail there is no table. The outcome
// is Committed unless IfNotExists left a table as it was.
func (s *Session) DefineTable(ctx context.Context, table string, spec TableSpec) (*delta.WriteResult, error) {
	if err := spec.check(table); err != nil {
		return nil, err
	}
	switch {
	case isPath(table):
		return s.defineAtPath(ctx, table, spec)
	case !spec.isDelta():
		return s.defineOverFiles(ctx, table, spec)
	}
	if spec.Location != "" && spec.Rows != nil {
		if err := s.tryPolicies(ctx, spec); err != nil {
			return nil, err
		}
	}
	// AfterCommit hears of the rows only if the table gets its name.
	var commits []delta.CommitEvent
	hooks := delta.Options{Logger: s.lake.tables.Logger}
	if spec.Rows != nil {
		if err := s.run.checkColumns(&lineage.Dataset{Name: strings.ToLower(table), Columns: lineage.ColumnsOf(spec.columns())}); err != nil {
			return nil, err
		}
		hooks.BeforeCommit = s.lake.tables.BeforeCommit
		hooks.AfterCommit = func(_ context.Context, commit delta.CommitEvent) { commits = append(commits, commit) }
	}
	result, def := &delta.WriteResult{Outcome: delta.Outcome{Committed: true}}, spec.TableDefinition
	def.IfNotExists = false
	def.Fill = func(ctx context.Context, scope *credentials.Scope) (err error) {
		if spec.Rows == nil {
			result.Version, err = adoptOrCreate(ctx, scope, spec, hooks)
		} else {
			result, err = delta.CreateAs(ctx, scope, spec.columns(), spec.Rows, spec.createOptions(hooks))
		}
		return err
	}
	made, err := s.client.CreateTable(ctx, table, def)
	if err != nil {
		return keptIf(spec.IfNotExists && errors.Is(err, catalog.ErrExists), err)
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
	call := func(p catalog.Policy) (policy.Call, error) {
		function, err := s.lake.door.Function(ctx, s.client, nil, p.Function)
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
func adoptOrCreate(ctx context.Context, scope *credentials.Scope, spec TableSpec, hooks delta.Options) (version int64, err error) {
	table, err := delta.Open(ctx, scope, &hooks)
	if errors.Is(err, delta.ErrNoTable) {
		opts := spec.createOptions(hooks)
		opts.IfNotExists = true
		table, err = delta.Create(ctx, scope, spec.columns(), opts)
	}
	if err != nil {
		return 0, err
	}
	log, err := table.Snapshot(ctx)
	if err != nil {
		return 0, err
	}
	bare := func(path string) string { return strings.ToLower(strings.ReplaceAll(path, "`", "")) }
	if have := log.ClusteringColumns(); len(spec.ClusterBy) > 0 && !slices.EqualFunc(have, spec.ClusterBy, func(a, b string) bool { return bare(a) == bare(b) }) {
		return 0, invalidSpec("the Delta log is clustered by %q, and the definition by %q", have, spec.ClusterBy)
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Constraints)) {
		if log.Properties()["delta.constraints."+strings.ToLower(name)] != spec.Constraints[name] {
			return 0, invalidSpec("the Delta log lacks the constraint %s (%s); add it once the table is registered", name, spec.Constraints[name])
		}
	}
	return log.Version(), nil
}

func (s *Session) defineAtPath(ctx context.Context, path string, spec TableSpec) (*delta.WriteResult, error) {
	scope, err := s.client.Path(path, &catalog.PathOptions{Credential: spec.Credential})
	if err != nil {
		return nil, err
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

// defineOverFiles has no log to hold the rows back, so the table comes first, and
// is dropped if they fail.
func (s *Session) defineOverFiles(ctx context.Context, table string, spec TableSpec) (*delta.WriteResult, error) {
	def := spec.TableDefinition
	def.Schema, def.IfNotExists = spec.columns(), false
	made, err := s.client.CreateTable(ctx, table, def)
	if err != nil {
		return keptIf(spec.IfNotExists && errors.Is(err, catalog.ErrExists), err)
	}
	result := &delta.WriteResult{Outcome: delta.Outcome{Version: -1}}
	if spec.Rows != nil {
		if result, err = s.fillFolder(ctx, made.Name, spec.Rows); err != nil {
			return nil, errors.Join(err, s.client.Drop(context.WithoutCancel(ctx), made.Securable, nil))
		}
	}
	result.Committed = true
	return result, nil
}

func (s *Session) fillFolder(ctx context.Context, table string, rows array.RecordReader) (*delta.WriteResult, error) {
	t, err := s.resolve(ctx, table, credentials.Write)
	if err != nil {
		return nil, err
	}
	folder, err := t.openFiles()
	if err != nil {
		return nil, err
	}
	if files, _ := folder.Files(ctx); len(files) > 0 { // the insert meets any failure again
		return nil, invalidSpec("a table with first rows needs an empty folder, and %s holds files", t.scope.Location())
	}
	return t.insert(ctx, rows, nil)
}

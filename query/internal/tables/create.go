package tables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/stmt"
	"github.com/levee/levee/query/internal/tables/ast"
)

type create struct{ *ast.Create }

func (c create) run(ctx context.Context, s *state) (*stmt.Result, error) {
	table, err := c.tableName(s)
	if err != nil {
		return nil, err
	}
	var old *target
	if c.Replace || c.IfNotExists {
		old, err = c.existing(ctx, s, table)
		if err != nil && (c.MustExist || !hidesNoTable(err)) {
			return nil, stmt.At(c.Table.Start, err)
		} else if c.IfNotExists && old != nil {
			return nil, nil
		}
	}
	if c.Clone != nil {
		return c.clone(ctx, s, table)
	}
	spec, notices, err := c.spec(ctx, s)
	if err != nil {
		return nil, err
	}
	define := s.Session.DefineTable
	if c.Replace {
		define = s.Session.ReplaceTable
	}
	if c.Query == nil {
		done, err := define(ctx, table, *spec)
		if err != nil || !done.Committed {
			return nil, s.inStored(err, c.storedSpans()...)
		}
		return &stmt.Result{Notices: append(notices, c.notices(ctx, s, table)...)}, nil
	}
	for {
		// A replacement that lost a race runs its query again, unless that read the table.
		err := c.fill(ctx, s, table, old, spec, define)
		if !c.Replace || spec.ReadVersion != nil || !errors.Is(err, delta.ErrConflict) {
			return nil, err
		}
	}
}

// storedSpans has the places of the defaults, the generating expressions and the checks.
func (c create) storedSpans() (spans []syntax.Span) {
	for _, column := range c.Columns {
		spans = append(spans, column.Rule)
	}
	for _, con := range c.Constraints {
		spans = append(spans, con.Check.Span)
	}
	return spans
}

// fill defines the table with the query's columns and rows.
func (c create) fill(ctx context.Context, s *state, table string, old *target, spec *session.TableSpec,
	define func(context.Context, string, session.TableSpec) (*delta.WriteResult, error),
) error {
	rows, err := s.Query(ctx, c.Query, nil)
	if err != nil {
		return err
	}
	defer rows.Release()
	columns, err := storable(rows.Schema())
	if err != nil {
		return stmt.At(c.Query.Start, err)
	}
	if spec.Schema, spec.Rows = columns, rows.RecordReader; old != nil {
		spec.ReadVersion = old.readVersion(&rows.Origin)
		if err := old.checkCopies(ctx, s, spec, &rows.Origin); err != nil {
			return err
		}
	}
	if err := c.checkPartitioning(spec); err != nil {
		return err
	}
	flow := rows.Flow(types.ColumnNames(spec.Schema))
	flow.Credential = c.Credential
	s.Governed.WillWrite(flow)
	done, err := define(ctx, table, *spec)
	if err != nil {
		return readErr(rows, err)
	}
	if done.Committed {
		s.Governed.Wrote(ctx, table, flow)
	}
	return nil
}

// storable gives the columns of a table for a query's result.
func storable(result *arrow.Schema) (*arrow.Schema, error) {
	columns, err := types.FromArrow(plainSchema(result.Fields()))
	if err != nil {
		return nil, stmt.Invalidf("a table cannot hold the query's result: %v", err)
	}
	for _, f := range columns.Walk() { // an outer join makes structs null, whatever their fields say
		f.Nullable = f.Nullable || f.Named
	}
	return columns.Arrow(), nil
}

// tableName is State.TableName, but a temporary view does not stand in the way.
func (c create) tableName(s *state) (string, error) {
	if isPath(c.Table) {
		return s.TableName(c.Table)
	}
	table, err := s.ObjectName(c.Table.Name)
	return table, stmt.At(c.Table.Start, err)
}

// hidesNoTable reports whether an error means that there is no table which the
// statement's query could read. Whatever else is wrong comes out when it is made.
func hidesNoTable(err error) bool {
	kinds := []error{catalog.ErrNotFound, delta.ErrNoTable, fs.ErrPermission, errors.ErrUnsupported}
	return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}

// existing finds the table before a query begins.
func (c create) existing(ctx context.Context, s *state, table string) (*target, error) {
	if !isPath(c.Table) && (c.IfNotExists || c.Query == nil) {
		if _, err := s.Session.Get(ctx, catalog.Table(table)); err != nil {
			return nil, err
		}
		return &target{}, nil
	}
	detail, err := s.Session.Detail(ctx, table)
	if err != nil {
		return nil, err
	}
	return &target{TableDetail: detail, ref: c.Table}, nil
}

func (c create) spec(ctx context.Context, s *state) (spec *session.TableSpec, notices []string, err error) {
	spec = &session.TableSpec{TableDefinition: catalog.TableDefinition{Constraints: map[string]string{}}}
	spec.IfNotExists, spec.Location, spec.Credential = c.IfNotExists, c.Location, c.Credential
	spec.Format, spec.Properties = cmp.Or(c.Format, "delta"), map[string]string{}
	if c.Like != nil {
		if err := c.copyDefinition(ctx, s, spec); err != nil {
			return nil, nil, err
		}
		notices = dropUnknown(spec.Properties)
	}
	if c.Comment != nil {
		spec.Comment = *c.Comment
	}
	if c.Partitions != nil || c.Clusters != nil {
		spec.PartitionBy, spec.ClusterBy = ast.LastParts(c.Partitions), quotePaths(c.Clusters)
	}
	for _, fill := range []func() error{
		func() error { return c.addColumns(spec) },
		func() error { return c.addConstraints(s, spec) },
		func() error { return c.addOptions(spec) },
		func() error { return c.addPolicies(s, spec) },
		func() error { return c.checkPartitioning(spec) },
	} {
		if err := fill(); err != nil {
			return nil, nil, err
		}
	}
	return spec, notices, nil
}

func (c create) addColumns(spec *session.TableSpec) error {
	if len(c.Columns) == 0 {
		return nil
	}
	if c.Like != nil {
		return stmt.At(c.Columns[0].Path.At, stmt.Invalidf("LIKE gives the table its columns, so PARTITIONED BY takes only names"))
	}
	fields, indexes := make(types.Fields, len(c.Columns)), map[string]int{}
	for i, column := range c.Columns {
		f := column.Field
		key := strings.ToLower(f.Name)
		_, taken := indexes[key]
		switch {
		case taken:
			return stmt.At(column.Path.At, stmt.Invalidf("there are two columns called %s", f.Name))
		case spec.Format != "delta" && column.HasRule():
			return stmt.At(column.Path.At, stmt.Unsupportedf("only a Delta table has defaults, generated columns and identities"))
		}
		fields[i], indexes[key] = f, i
	}
	for _, key := range c.Constraints {
		for _, n := range key.Columns {
			i, ok := indexes[strings.ToLower(n.Last())]
			if !ok {
				return stmt.At(n.At, stmt.Invalidf("there is no column %s", n.Last()))
			}
			fields[i].Nullable = fields[i].Nullable && !key.Primary
		}
	}
	spec.Schema = fields.Unsized().Declared()
	return nil
}

func (c create) addConstraints(s *state, spec *session.TableSpec) error {
	primary := false
	for _, con := range c.Constraints {
		name, err := constraintName(con, func(name string) bool { return spec.Constraints[name] != "" || spec.Properties[keyPrefix+name] != "" })
		switch {
		case err != nil:
			return err
		case spec.Format != "delta":
			return stmt.At(con.At, stmt.Unsupportedf("only a Delta table has constraints"))
		case primary && con.Primary:
			return stmt.At(con.At, stmt.Invalidf("a table has one PRIMARY KEY"))
		case con.Key != "":
			spec.Properties[keyPrefix+name], primary = con.Key, primary || con.Primary
		default:
			spec.Constraints[name] = s.text(con.Check.Span)
		}
	}
	return nil
}

// addOptions takes a Delta table's OPTIONS for properties, if they are Delta's own.
func (c create) addOptions(spec *session.TableSpec) error {
	if spec.Format != "delta" {
		spec.Options = ast.OptionMap(c.Options)
	} else if i := slices.IndexFunc(c.Options, func(o ast.Option) bool { return !strings.HasPrefix(strings.ToLower(o.Key), "delta.") }); i >= 0 {
		return stmt.At(c.Options[i].At, stmt.Invalidf("a Delta table has no option %.60q; name a format with USING, or use TBLPROPERTIES", c.Options[i].Key))
	} else {
		maps.Copy(spec.Properties, ast.OptionMap(c.Options))
	}
	maps.Copy(spec.Properties, ast.OptionMap(c.Properties))
	return nil
}

func (c create) addPolicies(s *state, spec *session.TableSpec) (err error) {
	spec.Masks = map[string]catalog.Policy{}
	for _, column := range c.Columns {
		if column.Mask == nil {
			continue
		}
		if spec.Masks[column.Path.Last()], err = s.policy(column.Mask); err != nil {
			return err
		}
	}
	if c.Filter != nil {
		spec.RowFilter = new(catalog.Policy)
		*spec.RowFilter, err = s.policy(c.Filter)
	}
	return err
}

// checkPartitioning places an unknown partition column, once the columns are known.
// Other formats than Delta take their partitions from key=value folders.
func (c create) checkPartitioning(spec *session.TableSpec) error {
	for _, n := range slices.Concat(c.Partitions, c.Clusters) {
		if spec.Schema != nil && types.ColumnIndex(spec.Schema, n.Parts[0]) < 0 {
			return stmt.At(n.At, stmt.Invalidf("there is no column %s", n.Parts[0]))
		}
	}
	if spec.Format == "delta" {
		return nil
	}
	if c.Query != nil && c.Partitions != nil {
		return stmt.At(c.Partitions[0].At, stmt.Unsupportedf("only a Delta table is written in partitions"))
	}
	spec.PartitionBy = nil
	return nil
}

// copyDefinition is LIKE. The policies stay behind with the rows.
func (c create) copyDefinition(ctx context.Context, s *state, spec *session.TableSpec) error {
	model, err := openTarget(ctx, s, c.Like)
	if err != nil {
		return err
	}
	if spec.Schema = model.Schema; spec.Format != "delta" {
		spec.Schema = plainSchema(model.Schema.Fields())
		return nil
	}
	spec.PartitionBy, spec.ClusterBy, spec.Comment = model.PartitionBy, model.ClusterBy, model.Comment
	spec.Properties, spec.Constraints = splitProperties(model.Properties)
	return nil
}

// dropUnknown leaves out of a copied definition the properties that only another engine
// knows. To copy one would promise readers something that no write here sees to.
func dropUnknown(properties map[string]string) (notices []string) {
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		if delta.IsUnknownProperty(key) {
			delete(properties, key)
			notices = append(notices, fmt.Sprintf("the property %q is not copied, as only another engine knows it", key))
		}
	}
	return notices
}

const constraintPrefix = "delta.constraints."

// bookkeeping starts the properties that a table sets for itself.
var bookkeeping = []string{
	"delta.columnmapping.maxcolumnid", "delta.incommittimestampenablement", "delta.rowtracking.materialized",
	"delta.rowtrackingsuspended", "delta.requirecheckpointprotection", "delta.workloadbasedcolumns.", "delta.lastupdateversion", "delta.lastcommittimestamp",
}

// splitProperties gives what defines a table like one with these properties.
func splitProperties(stored map[string]string) (properties, constraints map[string]string) {
	properties, constraints = map[string]string{}, map[string]string{}
	for key, value := range stored {
		folded := strings.ToLower(key)
		if name, ok := strings.CutPrefix(folded, constraintPrefix); ok {
			constraints[name] = value
		} else if !slices.ContainsFunc(bookkeeping, func(prefix string) bool { return strings.HasPrefix(folded, prefix) }) {
			properties[key] = value
		}
	}
	return properties, constraints
}

func (c create) notices(ctx context.Context, s *state, table string) (notices []string) {
	for _, con := range c.Constraints {
		notices = append(notices, keyNotices(con)...)
	}
	if c.Location != "" && c.Columns == nil && c.Like == nil {
		if made, err := s.Session.Detail(ctx, table); err == nil && made.Schema.NumFields() == 0 {
			notices = append(notices, "the location held no Delta table, so "+table+" has no columns yet")
		}
	}
	return notices
}

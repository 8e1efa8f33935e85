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

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/stmt"
)

func (c *create) Run(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
	table, err := c.tableName(s)
	if err != nil {
		return nil, err
	}
	var old *target
	if c.replace || c.ifNotExists {
		old, err = c.existing(ctx, s, table)
		if err != nil && (c.mustExist || !hidesNoTable(err)) {
			return nil, stmt.At(c.table.Start, err)
		} else if c.ifNotExists && old != nil {
			return nil, nil
		}
	}
	var ps places
	spec, notices, err := c.spec(ctx, s, &ps)
	if err != nil {
		return nil, err
	}
	define := s.Session.DefineTable
	if c.replace {
		define = s.Session.ReplaceTable
	}
	if c.query == nil {
		done, err := define(ctx, table, *spec)
		if err != nil || !done.Committed {
			return nil, ps.place(err)
		}
		return &stmt.Result{Notices: append(notices, c.notices(ctx, s, table)...)}, nil
	}
	for {
		// A replacement that lost a race runs its query again, unless that read the table.
		err := c.fill(ctx, s, table, old, spec, define)
		if !c.replace || spec.ReadVersion != nil || !errors.Is(err, delta.ErrConflict) {
			return nil, ps.place(err)
		}
	}
}

// fill defines the table with the query's columns and rows.
func (c *create) fill(ctx context.Context, s *stmt.State, table string, old *target, spec *session.TableSpec,
	define func(context.Context, string, session.TableSpec) (*delta.WriteResult, error),
) error {
	rows, err := s.Query(ctx, c.query, nil)
	if err != nil {
		return err
	}
	defer rows.Release()
	columns, err := types.FromArrow(plainSchema(rows.Schema().Fields()))
	if err != nil {
		return stmt.At(c.query.Start, stmt.Invalidf("a table cannot hold the query's result: %v", err))
	}
	for _, f := range columns.Walk() { // an outer join makes structs null, whatever their fields say
		f.Nullable = f.Nullable || f.Named
	}
	if spec.Schema, spec.Rows = columns.Arrow(), rows; old != nil {
		spec.ReadVersion = old.readVersion(&rows.Origin)
		if err := old.checkCopies(ctx, s, spec, &rows.Origin); err != nil {
			return err
		}
	}
	if err := c.checkLayout(spec); err != nil {
		return err
	}
	done, err := define(ctx, table, *spec)
	if err != nil {
		return readErr(rows, err)
	}
	if done.Committed {
		flow := rows.Flow(types.ColumnNames(spec.Schema))
		flow.Credential = c.credential
		s.Governed.Wrote(ctx, table, flow)
	}
	return nil
}

// tableName is State.TableName, but a temporary view does not stand in the way.
func (c *create) tableName(s *stmt.State) (string, error) {
	if isPath(c.table) {
		return s.TableName(c.table)
	}
	table, err := s.ObjectName(c.table.Name)
	return table, stmt.At(c.table.Start, err)
}

// hidesNoTable reports whether an error means that there is no table which the
// statement's query could read. Whatever else is wrong comes out when it is made.
func hidesNoTable(err error) bool {
	kinds := []error{catalog.ErrNotFound, delta.ErrNoTable, fs.ErrPermission, errors.ErrUnsupported}
	return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}

// existing finds the table before a query begins.
func (c *create) existing(ctx context.Context, s *stmt.State, table string) (*target, error) {
	if !isPath(c.table) && (c.ifNotExists || c.query == nil) {
		if _, err := s.Session.Get(ctx, catalog.Table(table)); err != nil {
			return nil, err
		}
		return &target{}, nil
	}
	detail, err := s.Session.Detail(ctx, table)
	if err != nil {
		return nil, err
	}
	return &target{detail, c.table}, nil
}

func (c *create) spec(ctx context.Context, s *stmt.State, ps *places) (spec *session.TableSpec, notices []string, err error) {
	spec = &session.TableSpec{TableDefinition: catalog.TableDefinition{Constraints: map[string]string{}}}
	spec.IfNotExists, spec.Location, spec.Credential = c.ifNotExists, c.location, c.credential
	spec.Format, spec.Properties = cmp.Or(c.format, "delta"), map[string]string{}
	if c.like != nil {
		if err := c.copyDefinition(ctx, s, spec); err != nil {
			return nil, nil, err
		}
		notices = dropUnknown(spec.Properties)
	}
	if c.comment != nil {
		spec.Comment = *c.comment
	}
	if c.partitions != nil || c.clusters != nil {
		spec.PartitionBy, spec.ClusterBy = lastParts(c.partitions), quotePaths(c.clusters)
	}
	for _, fill := range []func() error{
		func() error { return c.addColumns(s, ps, spec) },
		func() error { return c.addConstraints(s, ps, spec) },
		func() error { return c.addOptions(spec) },
		func() error { return c.addPolicies(s, spec) },
		func() error { return c.checkLayout(spec) },
	} {
		if err := fill(); err != nil {
			return nil, nil, err
		}
	}
	return spec, notices, nil
}

func (c *create) addColumns(s *stmt.State, ps *places, spec *session.TableSpec) error {
	if len(c.columns) == 0 {
		return nil
	}
	if c.like != nil {
		return stmt.At(c.columns[0].name.at, stmt.Invalidf("LIKE gives the table its columns, so PARTITIONED BY takes only names"))
	}
	fields, indexes := make(types.Fields, len(c.columns)), map[string]int{}
	for i, column := range c.columns {
		f := column.Field
		ps.cut(s, expression{Span: column.Rule})
		key := strings.ToLower(f.Name)
		_, taken := indexes[key]
		switch {
		case taken:
			return stmt.At(column.name.at, stmt.Invalidf("there are two columns called %s", f.Name))
		case spec.Format != "delta" && column.HasRule():
			return stmt.At(column.name.at, stmt.Unsupportedf("only a Delta table has defaults, generated columns and identities"))
		}
		fields[i], indexes[key] = f, i
	}
	for _, key := range c.constraints {
		for _, n := range key.columns {
			i, ok := indexes[strings.ToLower(n.last())]
			if !ok {
				return stmt.At(n.at, stmt.Invalidf("there is no column %s", n.last()))
			}
			fields[i].Nullable = fields[i].Nullable && !key.primary
		}
	}
	spec.Schema = fields.Unsized().Declared()
	return nil
}

func (c *create) addConstraints(s *stmt.State, ps *places, spec *session.TableSpec) error {
	primary := false
	for _, con := range c.constraints {
		name, err := con.nameAmong(func(name string) bool { return spec.Constraints[name] != "" || spec.Properties[keyPrefix+name] != "" })
		switch {
		case err != nil:
			return err
		case spec.Format != "delta":
			return stmt.At(con.at, stmt.Unsupportedf("only a Delta table has constraints"))
		case primary && con.primary:
			return stmt.At(con.at, stmt.Invalidf("a table has one PRIMARY KEY"))
		case con.key != "":
			spec.Properties[keyPrefix+name], primary = con.key, primary || con.primary
		default:
			spec.Constraints[name] = ps.cut(s, con.check)
		}
	}
	return nil
}

// addOptions takes a Delta table's OPTIONS for properties, if they are Delta's own.
func (c *create) addOptions(spec *session.TableSpec) error {
	if spec.Format != "delta" {
		spec.Options = optionMap(c.options)
	} else if i := slices.IndexFunc(c.options, func(o option) bool { return !strings.HasPrefix(strings.ToLower(o.key), "delta.") }); i >= 0 {
		return stmt.At(c.options[i].at, stmt.Invalidf("a Delta table has no option %.60q; name a format with USING, or use TBLPROPERTIES", c.options[i].key))
	} else {
		maps.Copy(spec.Properties, optionMap(c.options))
	}
	maps.Copy(spec.Properties, optionMap(c.properties))
	return nil
}

func (c *create) addPolicies(s *stmt.State, spec *session.TableSpec) (err error) {
	spec.Masks = map[string]catalog.Policy{}
	for _, column := range c.columns {
		if column.mask == nil {
			continue
		}
		if spec.Masks[column.name.last()], err = column.mask.policy(s); err != nil {
			return err
		}
	}
	if c.filter != nil {
		spec.RowFilter = new(catalog.Policy)
		*spec.RowFilter, err = c.filter.policy(s)
	}
	return err
}

// checkLayout places an unknown partition column, once the columns are known.
// Other formats than Delta take their partitions from key=value folders.
func (c *create) checkLayout(spec *session.TableSpec) error {
	for _, n := range slices.Concat(c.partitions, c.clusters) {
		if spec.Schema != nil && types.ColumnIndex(spec.Schema, n.parts[0]) < 0 {
			return stmt.At(n.at, stmt.Invalidf("there is no column %s", n.parts[0]))
		}
	}
	if spec.Format == "delta" {
		return nil
	}
	if c.query != nil && c.partitions != nil {
		return stmt.At(c.partitions[0].at, stmt.Unsupportedf("only a Delta table is written in partitions"))
	}
	spec.PartitionBy = nil
	return nil
}

// copyDefinition is LIKE. The policies stay behind with the rows.
func (c *create) copyDefinition(ctx context.Context, s *stmt.State, spec *session.TableSpec) error {
	model, err := openTarget(ctx, s, c.like)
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

func (c *create) notices(ctx context.Context, s *stmt.State, table string) (notices []string) {
	for _, con := range c.constraints {
		notices = append(notices, con.notices()...)
	}
	if c.location != "" && c.columns == nil && c.like == nil {
		if made, err := s.Session.Detail(ctx, table); err == nil && made.Schema.NumFields() == 0 {
			notices = append(notices, "the location held no Delta table, so "+table+" has no columns yet")
		}
	}
	return notices
}

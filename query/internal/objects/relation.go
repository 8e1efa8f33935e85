package objects

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/infoschema"
	"github.com/levee/levee/query/internal/stmt"
)

// A relation is anything with columns: a table, a path, a view of either kind or a
// built-in table.
type relation struct {
	*session.Description
	// details are what DESCRIBE EXTENDED adds.
	details facts
	masks   map[string]catalog.Policy
	// columnTags and tagPolicies are sections of their own.
	columnTags, tagPolicies facts
}

func (t target) relation(ctx context.Context, s *stmt.State) (*relation, error) {
	if view := s.TempView(t.name); view != nil {
		return relationOf(catalog.TableSchema{Schema: view.Schema}, facts{{"Table", view.Name}, {"Type", "TEMPORARY VIEW"}, {"View Text", view.SQL}}, view.Comment)
	}
	if path, err := t.path(s); err != nil {
		return nil, err
	} else if path != "" {
		d, err := s.Session.Detail(ctx, path)
		if err != nil {
			return nil, err
		}
		table := catalog.TableSchema{Schema: d.Schema, PartitionBy: d.PartitionBy, Properties: d.Properties}
		return relationOf(table, facts{{"Location", d.Location.String()}, {"Provider", d.Format}}, d.Comment)
	}
	name, err := t.complete(s.Namespace)
	if err != nil {
		return nil, err
	}
	parts := partsOf(name)
	details := facts{{"Catalog", parts[0]}, {"Database", parts[1]}, {"Table", parts[2]}}
	if builtIn, err := infoschema.Find(ctx, s.Session, parts); err != nil {
		return nil, err
	} else if builtIn != nil {
		details.add("Type", "SYSTEM")
		return relationOf(catalog.TableSchema{Schema: builtIn.Schema}, details, builtIn.Comment)
	}
	o, err := s.Session.Get(ctx, name)
	if err != nil {
		return nil, err
	}
	r := &relation{details: details}
	r.addDetails(o)
	r.Description, err = s.Session.Describe(ctx, o)
	return r, err
}

func relationOf(table catalog.TableSchema, details facts, comment string) (*relation, error) {
	details.add("Comment", comment)
	d, err := session.DescriptionOf(table)
	return &relation{Description: d, details: details}, err
}

func (r *relation) addDetails(o *catalog.Object) {
	f := &r.details
	f.add("Created Time", spellTime(o.CreatedAt))
	f.add("Created By", string(o.CreatedBy))
	f.add("Type", infoschema.TableType(o))
	f.add("Comment", o.Comment)
	f.add("Location", o.Location.String())
	if o.View != nil {
		f.add("View Text", o.View.SQL)
	} else {
		f.add("Provider", o.Table.Format)
		if len(o.Table.Options) > 0 {
			f.add("Storage Properties", "["+infoschema.Pairs(o.Table.Options)+"]")
		}
		if filter := o.Table.RowFilter; filter != nil {
			f.add("Row Filter", spellPolicy(*filter, "ON"))
		}
		r.masks = o.Table.Masks
		for _, column := range slices.Sorted(maps.Keys(o.Table.ColumnTags)) {
			r.columnTags.add(column, spellTags(o.Table.ColumnTags[column]))
		}
		for _, applied := range o.Table.TagPolicies {
			r.tagPolicies.add(describeApplied(applied))
		}
	}
	f.add("Tags", spellTags(o.Tags))
	f.add("Owner", string(o.Owner))
}

func spellPolicy(policy catalog.Policy, keyword string) string {
	function := "(a function that is hidden or dropped)"
	if policy.Function != "" {
		function = stmt.QuotePath(strings.Split(policy.Function, "."))
	}
	if len(policy.Columns) == 0 {
		return function
	}
	columns := make([]string, len(policy.Columns))
	for i, column := range policy.Columns {
		columns[i] = syntax.QuoteName(column)
	}
	return fmt.Sprintf("%s %s (%s)", function, keyword, strings.Join(columns, ", "))
}

// read makes a statement that shows something of a relation.
func (t target) read(show func(*relation) (*stmt.Result, error)) stmt.Func {
	return func(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
		r, err := t.relation(ctx, s)
		if err != nil {
			return nil, stmt.At(t.offset, err)
		}
		return show(r)
	}
}

func parseDescribeRelation(p *syntax.Parser, t target, extended bool) stmt.Func {
	refuse(p, "a partition cannot be described: see SHOW PARTITIONS", "partition (")
	if !p.AtName() {
		return t.read(func(r *relation) (*stmt.Result, error) { return r.describe(extended), nil })
	}
	offset := p.Peek().Start
	path := p.Path()
	return t.read(func(r *relation) (*stmt.Result, error) {
		field := types.Field{Type: types.Type{Name: types.Struct, Fields: r.Columns}}
		for _, name := range path {
			i := field.Type.Fields.Index(name)
			if i < 0 {
				return nil, stmt.At(offset, fmt.Errorf("the column %s %w", stmt.QuotePath(path), catalog.ErrNotFound))
			}
			field = field.Type.Fields[i]
		}
		row := columnRow(field)
		return stmt.Table(stmt.Columns(infoColumns), []any{"col_name", row[0]}, []any{"data_type", row[1]}, []any{"comment", row[2]}), nil
	})
}

func columnRow(f types.Field) []any {
	comment, _ := f.Metadata.Text(types.CommentKey)
	return []any{f.Name, f.Type.String(), arrays.OrNull(comment)}
}

func (r *relation) describe(extended bool) *stmt.Result {
	var rows [][]any
	for _, f := range r.Columns {
		rows = append(rows, columnRow(f))
	}
	if len(r.PartitionBy) > 0 {
		rows = append(rows, []any{"# Partition Information", "", ""}, []any{"# col_name", "data_type", "comment"})
	}
	for _, name := range r.PartitionBy {
		if i := r.Columns.Index(name); i >= 0 {
			rows = append(rows, columnRow(r.Columns[i]))
		}
	}
	section := func(title string, f facts) {
		if extended && len(f) > 0 {
			rows = append(rows, []any{"", "", ""}, []any{title, "", ""})
			for _, fact := range f {
				rows = append(rows, []any{fact[0], fact[1], ""})
			}
		}
	}
	var defaults, masks facts
	for _, f := range r.Columns {
		value, _ := f.Metadata.Text(types.DefaultKey)
		defaults.add(f.Name, value)
	}
	for _, column := range slices.Sorted(maps.Keys(r.masks)) {
		masks.add(column, spellPolicy(r.masks[column], "USING COLUMNS"))
	}
	if len(r.Properties) > 0 {
		r.details.add("Table Properties", "["+infoschema.Pairs(r.Properties)+"]")
	}
	section("# Detailed Table Information", r.details)
	section("# Column Default Values", defaults)
	section("# Column Masks", masks)
	section("# Column Tags", r.columnTags)
	section("# Tag Policies", r.tagPolicies)
	return stmt.Table(stmt.Columns("col_name string, data_type string, comment string"), rows...)
}

func parseShowColumns(p *syntax.Parser) stmt.Func {
	if !p.AcceptAny("from", "in") {
		p.Want("FROM or IN")
	}
	t := parseTarget(p, catalog.KindTable)
	if in := parseContainer(p, catalog.KindSchema); in.name != nil && len(t.name) > 1 {
		p.Fail(in.offset, "the table's name has a schema already")
	} else {
		t.name = slices.Concat(in.name, t.name)
	}
	matches := parsePattern(p)
	return t.read(func(r *relation) (*stmt.Result, error) {
		var rows [][]any
		for _, f := range r.Columns {
			if matches(f.Name) {
				rows = append(rows, []any{f.Name})
			}
		}
		return stmt.Table(stmt.Columns("col_name string"), rows...), nil
	})
}

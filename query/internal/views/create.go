package views

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/stmt"
)

type createView struct {
	creation
	temporary bool
	columns   []catalog.Column // as listed, without types
	query     *syntax.Query
}

func parseCreateView(p *syntax.Parser, head creation, temporary bool) stmt.Statement {
	c := &createView{creation: head, temporary: temporary}
	if p.At("(") {
		c.columns = syntax.Bracketed(p, func(p *syntax.Parser) catalog.Column { return catalog.Column{Name: p.Name(), Comment: parseComment(p)} })
	}
	// COMPENSATION, the default, is how every view here meets a changed table.
	p.Accept("with", "schema", "compensation")
	c.comment = parseComment(p)
	p.Accept("with", "schema", "compensation")
	if p.At("tblproperties") || p.At("with", "schema") {
		p.Fail(p.Peek().Start, "a view has no properties, and no schema mode but COMPENSATION")
	}
	p.Expect("as")
	c.query = p.Query()
	return c
}

func (c *createView) Run(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
	complete := c.name.whole
	if c.temporary {
		complete = c.name.local
	}
	name, err := complete(s)
	if err != nil {
		return nil, err
	}
	if err := refuseArgs(s); err != nil {
		return nil, err
	}
	d, err := s.Define(ctx, c.query)
	if err != nil {
		return nil, err
	}
	if c.orReplace && slices.Contains(d.Views, name) {
		return nil, stmt.At(c.name.at, stmt.Invalidf("%s would read itself", catalog.View(name)))
	}
	columns, err := c.declare(d.Schema)
	if err != nil {
		return nil, stmt.At(c.name.at, err)
	}
	if c.temporary {
		return nil, stmt.At(c.name.at, c.keep(s, name, columns, d))
	}
	if d.Unstorable != nil {
		return nil, d.Unstorable
	}
	return nil, stmt.At(c.name.at, c.store(ctx, s, name, columns, d))
}

// declare gives the view's columns: those of its query, as the list renames them.
func (c *createView) declare(output *arrow.Schema) (*arrow.Schema, error) {
	if c.columns != nil && len(c.columns) != output.NumFields() {
		return nil, stmt.Invalidf("the view lists %d columns, and its query has %d", len(c.columns), output.NumFields())
	}
	fields, taken := make([]arrow.Field, output.NumFields()), map[string]bool{}
	for i, f := range output.Fields() {
		fields[i] = arrow.Field{Name: f.Name, Type: f.Type, Nullable: true}
		if c.columns != nil {
			if fields[i].Name = c.columns[i].Name; c.columns[i].Comment != "" {
				fields[i].Metadata = arrow.MetadataFrom(map[string]string{types.CommentKey: c.columns[i].Comment})
			}
		}
		key := strings.ToLower(fields[i].Name)
		if taken[key] || key == "" {
			return nil, stmt.Invalidf("column %d of the view, %q, needs a name of its own", i+1, fields[i].Name)
		}
		taken[key] = true
	}
	return arrow.NewSchema(fields, nil), nil
}

func (c *createView) keep(s *stmt.State, name string, columns *arrow.Schema, d *stmt.Definition) error {
	if s.TempViews[name] != nil && !c.orReplace {
		if c.ifNotExists {
			return nil
		}
		return fmt.Errorf("temporary %s %w", catalog.View(name), catalog.ErrExists)
	}
	s.TempViews[name] = &stmt.TempView{
		Name: name, Comment: c.comment, SQL: strings.Clone(c.query.String()), Namespace: s.Namespace,
		Schema: columns, Seen: d.Seen, TempViews: d.TempViews,
	}
	return nil
}

func (c *createView) store(ctx context.Context, s *stmt.State, name string, columns *arrow.Schema, d *stmt.Definition) error {
	definition := catalog.ViewDefinition{
		SQL: c.query.String(), Catalog: s.Catalog, Schema: s.Schema,
		Columns: spell(columns), Calls: d.Functions, Seen: map[string][]catalog.Column{},
	}
	for table, columns := range d.Seen {
		definition.Seen[table] = spell(columns)
	}
	for _, source := range d.Sources {
		if !strings.Contains(source.Name, "/") {
			definition.Reads = append(definition.Reads, source.Name)
		}
	}
	definition.Reads = slices.Compact(slices.Sorted(slices.Values(definition.Reads)))
	stored, err := s.Session.CreateView(ctx, name, definition, c.options())
	if err != nil || stored == nil || stored.View == nil {
		return err
	}
	// IF NOT EXISTS may have left another view in place.
	if v := stored.View; v.SQL == definition.SQL && v.Catalog == s.Catalog && v.Schema == s.Schema {
		s.Governed.Defined(ctx, name, definition.SQL, d.Flow(types.ColumnNames(columns)))
	}
	return nil
}

func spell(columns *arrow.Schema) []catalog.Column {
	spelt := make([]catalog.Column, columns.NumFields())
	for i, f := range columns.Fields() {
		comment, _ := f.Metadata.GetValue(types.CommentKey)
		spelt[i] = catalog.Column{Name: f.Name, Type: types.TypeName(f.Type), Comment: comment}
	}
	return spelt
}

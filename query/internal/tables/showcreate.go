package tables

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/stmt"
	"github.com/levee/levee/query/internal/tables/ast"
)

var createColumn = stmt.Columns("createtab_stmt string")

func showCreate(ctx context.Context, s *state, ref *syntax.TableRef) (string, error) {
	table, err := s.TableName(ref)
	if err != nil {
		return "", err
	}
	var o *catalog.Object
	if !isPath(ref) {
		if o, err = s.Session.Get(ctx, catalog.Table(table)); err != nil {
			return "", stmt.At(ref.Start, err)
		} else if o.View != nil {
			return createView(o), stmt.At(ref.Start, s.Session.Check(ctx, catalog.Select, o.Securable))
		}
	}
	t, err := openTarget(ctx, s, ref)
	if err != nil {
		return "", err
	}
	if o == nil {
		return t.createTable(stmt.QuotePath(ref.Name), t.Comment, &catalog.TableInfo{Managed: true})
	}
	return t.createTable(quoteFull(o.Name), o.Comment, o.Table)
}

func quoteFull(name string) string { return stmt.QuotePath(strings.Split(name, ".")) }

func commentClause(comment string) string {
	if comment == "" {
		return ""
	}
	return "COMMENT " + syntax.QuoteString(comment)
}

// joined leaves out the parts that are empty.
func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// block puts each line of a list, if it has any, below its keyword.
func block(keyword string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return keyword + "(\n  " + strings.Join(lines, ",\n  ") + ")"
}

func createView(o *catalog.Object) string {
	var columns []string
	for _, c := range o.View.Columns {
		columns = append(columns, joined(" ", syntax.QuoteName(c.Name), commentClause(c.Comment)))
	}
	return joined("\n", "CREATE VIEW "+quoteFull(o.Name)+block(" ", columns), commentClause(o.Comment), "AS "+o.View.SQL)
}

// createTable gives a statement that makes the table again, without its rows.
func (t *target) createTable(name, comment string, info *catalog.TableInfo) (string, error) {
	fields, err := types.FromDeclared(t.Schema)
	if err != nil {
		return "", err
	}
	var elements []string
	for _, f := range syntax.Sized(fields) {
		element := columnDefinition(f)
		if mask, ok := info.Masks[strings.ToLower(f.Name)]; ok {
			element += " MASK " + policyFunction(mask) + listIfAny(" USING COLUMNS", ast.QuoteNames(mask.Columns))
		}
		elements = append(elements, element)
	}
	properties, constraints := splitProperties(t.Properties)
	for _, name := range slices.Sorted(maps.Keys(constraints)) {
		elements = append(elements, fmt.Sprintf("CONSTRAINT %s CHECK (%s)", syntax.QuoteName(name), constraints[name]))
	}
	var location, filter string
	if !info.Managed {
		location = "LOCATION " + syntax.QuoteString(t.Location.String())
	}
	if f := info.RowFilter; f != nil {
		filter = fmt.Sprintf("WITH ROW FILTER %s ON (%s)", policyFunction(*f), ast.QuoteNames(f.Columns))
	}
	return joined("\n", "CREATE TABLE "+name+block(" ", elements), "USING "+t.Format, block("OPTIONS ", pairs(info.Options)),
		listIfAny("PARTITIONED BY", ast.QuoteNames(t.PartitionBy)), listIfAny("CLUSTER BY", strings.Join(t.ClusterBy, ", ")),
		commentClause(comment), location, filter, block("TBLPROPERTIES ", pairs(properties))), nil
}

func listIfAny(keyword, list string) string {
	if list == "" {
		return ""
	}
	return keyword + " (" + list + ")"
}

// policyFunction does not parse if the function is hidden, so the statement makes no unprotected table.
func policyFunction(p catalog.Policy) string {
	if p.Function == "" {
		return "<hidden>"
	}
	return quoteFull(p.Function)
}

func pairs(values map[string]string) (lines []string) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		lines = append(lines, syntax.QuoteString(key)+" = "+syntax.QuoteString(values[key]))
	}
	return lines
}

func columnDefinition(f types.Field) string {
	var notNull, rule string
	if !f.Nullable {
		notNull = "NOT NULL"
	}
	if value, ok := f.Metadata.Text(types.DefaultKey); ok {
		rule = "DEFAULT " + value
	} else if formula, ok := f.Metadata.Text(types.GenerationKey); ok {
		rule = "GENERATED ALWAYS AS (" + formula + ")"
	} else if start, ok := f.Metadata.Int(types.IdentityStartKey); ok {
		step, _ := f.Metadata.Int(types.IdentityStepKey)
		when := map[bool]string{true: "BY DEFAULT", false: "ALWAYS"}[string(f.Metadata[types.IdentityExplicitKey]) == "true"]
		rule = fmt.Sprintf("GENERATED %s AS IDENTITY (START WITH %d INCREMENT BY %d)", when, start, step)
	}
	comment, _ := f.Metadata.Text(types.CommentKey)
	return joined(" ", syntax.QuoteName(f.Name), typeDefinition(f.Type), notNull, rule, commentClause(comment))
}

// typeDefinition is Type.String with the NOT NULL and COMMENT of fields.
func typeDefinition(t types.Type) string {
	if len(t.Fields) == 0 {
		return strings.ToUpper(t.String())
	}
	parts := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		if parts[i] = typeDefinition(f.Type); t.Name == types.Struct {
			parts[i] = columnDefinition(f)
		}
	}
	return strings.ToUpper(t.Name) + "<" + strings.Join(parts, ", ") + ">"
}

package objects

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/dialect"
	"github.com/levee/levee/query/internal/infoschema"
	"github.com/levee/levee/query/internal/stmt"
)

func parseShow(p *syntax.Parser) stmt.Func {
	switch {
	case p.Accept("catalogs"):
		return parseShowCatalogs(p)
	case p.AcceptAny("schemas", "databases", "namespaces"):
		return parseShowSchemas(p)
	case p.Accept("tables", "dropped"):
		return parseShowDropped(p)
	case p.Accept("tables"):
		return parseShowRelations(p, catalog.KindTable, "database string, tableName string, isTemporary boolean")
	case p.Accept("views"):
		return parseShowRelations(p, catalog.KindView, "namespace string, viewName string, isTemporary boolean")
	case p.Accept("columns"):
		return parseShowColumns(p)
	case p.AcceptAny("functions", "all functions"):
		return parseShowFunctions(p, true, true)
	case p.Accept("user", "functions"):
		return parseShowFunctions(p, true, false)
	case p.Accept("system", "functions"):
		return parseShowFunctions(p, false, true)
	case p.Accept("users"):
		return parseShowPrincipals(p, catalog.User)
	case p.Accept("service", "principals"):
		return parseShowPrincipals(p, catalog.ServicePrincipal)
	case p.Accept("groups"):
		return parseShowPrincipals(p, catalog.Group)
	case p.Accept("external", "locations"):
		return parseShowStorage(p, catalog.KindLocation, "name string, url string, comment string",
			func(o *catalog.Object) []any { return []any{o.Name, o.Location.String(), arrays.OrNull(o.Comment)} })
	case p.AcceptAny("storage credentials", "credentials"):
		return parseShowStorage(p, catalog.KindCredential, "name string, comment string",
			func(o *catalog.Object) []any { return []any{o.Name, arrays.OrNull(o.Comment)} })
	case p.Accept("policies"):
		return parseShowPolicies(p, false)
	case p.Accept("effective", "policies"):
		return parseShowPolicies(p, true)
	case p.AcceptAny("grants", "grant"):
		return parseShowGrants(p)
	case p.AcceptAny("current schema", "current database", "current namespace", "current catalog"):
		return func(_ context.Context, s *stmt.State) (*stmt.Result, error) {
			return stmt.Table(stmt.Columns("catalog string, namespace string"), []any{s.Catalog, s.Schema}), nil
		}
	}
	return want(p, "CATALOGS, SCHEMAS, TABLES, VIEWS, COLUMNS, FUNCTIONS, GRANTS, POLICIES, USERS, GROUPS, SERVICE PRINCIPALS, "+
		"EXTERNAL LOCATIONS, STORAGE CREDENTIALS, TBLPROPERTIES, PARTITIONS or CREATE TABLE")
}

// parseContainer takes FROM or IN and a name, if they come next.
func parseContainer(p *syntax.Parser, kind catalog.Kind) target {
	if p.AcceptAny("from", "in") {
		return parseTarget(p, kind)
	}
	return target{kind: kind}
}

// parsePattern takes [LIKE] 'pattern', if it comes next. As in Spark it is a
// regular expression for the whole name, in any case, except that * is any text.
func parsePattern(p *syntax.Parser) func(name string) bool {
	if !p.Accept("like") && !p.AtText() {
		return func(string) bool { return true }
	}
	start := p.Peek().Start
	source := strings.ReplaceAll(strings.TrimSpace(p.Text()), "*", ".*")
	pattern, err := regexp.Compile("(?i)" + source)
	if err != nil {
		p.Fail(start, "the pattern is not valid: %v", err)
		return nil
	}
	pattern.Longest()
	return func(name string) bool { return pattern.FindString(name) == name }
}

// namesIn gives the last part of the name of each object of a kind in a container.
func namesIn(ctx context.Context, s *stmt.State, kind catalog.Kind, in catalog.Securable) (names []string, err error) {
	if parts := partsOf(in); isBuiltIn(in) && kind == catalog.KindTable {
		return infoschema.TablesOf(ctx, s.Session, parts[0], parts[1])
	} else if isBuiltIn(in) {
		return nil, nil
	}
	for o, err := range s.Session.Objects(ctx, kind, in.Name) {
		if err != nil {
			return nil, err
		}
		names = append(names, o.Name[strings.LastIndex(o.Name, ".")+1:])
	}
	return names, nil
}

// list is namesIn for the container that a statement names.
func (t target) list(ctx context.Context, s *stmt.State, kind catalog.Kind) (in catalog.Securable, names []string, err error) {
	if in, err = t.complete(s.Namespace); err == nil && isBuiltIn(in) {
		_, err = t.get(ctx, s)
	}
	if err == nil {
		names, err = namesIn(ctx, s, kind, in)
	}
	return in, names, stmt.At(t.offset, err)
}

// nameTable makes a result of one column, in order.
func nameTable(column string, names []string, matches func(string) bool) *stmt.Result {
	var rows [][]any
	for _, name := range slices.Sorted(slices.Values(names)) {
		if matches(name) {
			rows = append(rows, []any{name})
		}
	}
	return stmt.Table(stmt.Columns(column+" string"), rows...)
}

func parseShowCatalogs(p *syntax.Parser) stmt.Func {
	matches := parsePattern(p)
	return func(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
		names, err := namesIn(ctx, s, catalog.KindCatalog, catalog.TheMetastore())
		if err != nil {
			return nil, err
		}
		return nameTable("catalog", append(names, infoschema.System), matches), nil
	}
}

func parseShowSchemas(p *syntax.Parser) stmt.Func {
	t := parseContainer(p, catalog.KindCatalog)
	matches := parsePattern(p)
	return func(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
		in, names, err := t.list(ctx, s, catalog.KindSchema)
		if err != nil {
			return nil, err
		}
		return nameTable("databaseName", append(names, infoschema.SchemasOf(in.Name)...), matches), nil
	}
}

func parseShowRelations(p *syntax.Parser, kind catalog.Kind, columns string) stmt.Func {
	t := parseContainer(p, catalog.KindSchema)
	matches := parsePattern(p)
	return func(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
		in, names, err := t.list(ctx, s, kind)
		if err != nil {
			return nil, err
		}
		var rows [][]any
		for _, name := range names {
			if matches(name) {
				rows = append(rows, []any{partsOf(in)[1], name, false})
			}
		}
		for _, name := range slices.Sorted(maps.Keys(s.TempViews)) {
			if matches(name) {
				rows = append(rows, []any{"", name, true})
			}
		}
		return stmt.Table(stmt.Columns(columns), rows...), nil
	}
}

func parseShowFunctions(p *syntax.Parser, stored, builtIn bool) stmt.Func {
	t := parseContainer(p, catalog.KindSchema)
	var matches func(string) bool
	if acceptBeforeName(p, "like") || p.AtName() && !p.At("like") {
		wanted := p.Name()
		matches = func(name string) bool { return strings.EqualFold(name, wanted) }
	} else {
		matches = parsePattern(p)
	}
	return func(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
		var all []string
		if builtIn {
			all = dialect.Builtins()
		}
		if stored {
			in, names, err := t.list(ctx, s, catalog.KindFunction)
			// The built-in ones can be called whether or not the current schema can be used.
			if optional := builtIn && t.name == nil; err != nil && (!optional || !metastore.IsOutOfSight(err)) {
				return nil, err
			}
			for i, name := range names {
				names[i] = in.Name + "." + name
			}
			all = slices.Concat(all, names)
		}
		return nameTable("function", all, func(name string) bool { return matches(name[strings.LastIndex(name, ".")+1:]) }), nil
	}
}

func parseShowStorage(p *syntax.Parser, kind catalog.Kind, columns string, row func(*catalog.Object) []any) stmt.Func {
	matches := parsePattern(p)
	return func(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
		var rows [][]any
		for o, err := range s.Session.Objects(ctx, kind, "") {
			if err != nil {
				return nil, err
			}
			if matches(o.Name) {
				rows = append(rows, row(o))
			}
		}
		return stmt.Table(stmt.Columns(columns), rows...), nil
	}
}

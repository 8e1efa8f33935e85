package objects

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/dialect"
	"github.com/levee/levee/query/internal/infoschema"
	"github.com/levee/levee/query/internal/stmt"
)

var describers = map[catalog.Kind]func(o *catalog.Object, extended bool) *stmt.Result{
	catalog.KindMetastore:  describeMetastore,
	catalog.KindCatalog:    describeCatalog,
	catalog.KindSchema:     describeSchema,
	catalog.KindFunction:   describeFunction,
	catalog.KindLocation:   describeLocation,
	catalog.KindCredential: describeCredential,
}

func parseDescribe(p *syntax.Parser) stmt.Func {
	if acceptBeforeName(p, "group") {
		return describeGroup(parsePrincipal(p))
	} else if atPolicy(*p) {
		return parseDescribePolicy(p)
	}
	extended := acceptBeforeName(p, "extended", "formatted")
	kind, ahead := catalog.KindTable, *p
	if named := acceptKind(&ahead); named != "" && (ahead.AtName() || named == catalog.KindMetastore && ahead.AtEnd()) {
		kind = acceptKind(p)
	}
	extended = extended || acceptBeforeName(p, "extended", "formatted") || kind == catalog.KindMetastore && p.Accept("extended")
	t := parseTarget(p, kind)
	if t.isRelation() {
		return parseDescribeRelation(p, t, extended)
	}
	return func(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
		if kind == catalog.KindFunction && len(t.name) == 1 && dialect.IsBuiltin(strings.ToLower(t.name[0])) {
			return lines("function_desc", facts{{"Function", strings.ToLower(t.name[0])}, {"Type", "BUILT-IN"}}), nil
		}
		o, err := t.get(ctx, s)
		if err != nil {
			return nil, err
		}
		return describers[kind](o, extended), nil
	}
}

// facts are names with their values.
type facts [][2]string

// add passes over an empty value.
func (f *facts) add(name, value string) {
	if value != "" {
		*f = append(*f, [2]string{name, value})
	}
}

func (f *facts) addStamps(o *catalog.Object) {
	f.add("Created By", string(o.CreatedBy))
	f.add("Created At", spellTime(o.CreatedAt))
	f.add("Updated By", string(o.UpdatedBy))
	f.add("Updated At", spellTime(o.UpdatedAt))
}

func spellTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format("2006-01-02T15:04:05.000Z07:00")
}

const infoColumns = "info_name string, info_value string"

func (f facts) table(columns string) *stmt.Result {
	rows := make([][]any, len(f))
	for i, fact := range f {
		rows[i] = []any{fact[0], fact[1]}
	}
	return stmt.Table(stmt.Columns(columns), rows...)
}

// lines gives facts as one column of aligned text. A fact without a name goes on
// from the one before.
func lines(column string, f facts) *stmt.Result {
	width := 0
	for _, fact := range f {
		width = max(width, len(fact[0])+1)
	}
	rows := make([][]any, len(f))
	for i, fact := range f {
		if fact[0] != "" {
			fact[0] += ":"
		}
		rows[i] = []any{fmt.Sprintf("%-*s %s", width, fact[0], fact[1])}
	}
	return stmt.Table(stmt.Columns(column+" string"), rows...)
}

func describeMetastore(o *catalog.Object, extended bool) *stmt.Result {
	f := facts{{"Metastore Id", o.ID}, {"Comment", o.Comment}, {"Owner", string(o.Owner)}}
	f.add("Storage Root", o.Location.String())
	if o.AuditRetention > 0 {
		f.add("Audit Retention", fmt.Sprintf("%.4g days", o.AuditRetention.Hours()/24))
	}
	if extended {
		f.addStamps(o)
	}
	return f.table(infoColumns)
}

func describeCatalog(o *catalog.Object, extended bool) *stmt.Result {
	kind := "Regular"
	if isBuiltIn(o.Securable) {
		kind = "System"
	}
	f := facts{{"Catalog Name", o.Name}, {"Comment", o.Comment}, {"Owner", string(o.Owner)}, {"Catalog Type", kind}}
	if extended {
		f.addStamps(o)
		f.add("Storage Root", o.Location.String())
		f.add("Tags", spellTags(o.Tags))
	}
	return f.table(infoColumns)
}

func describeSchema(o *catalog.Object, extended bool) *stmt.Result {
	parts := partsOf(o.Securable)
	f := facts{{"Catalog Name", parts[0]}, {"Namespace Name", parts[1]}, {"Comment", o.Comment}, {"Location", o.Location.String()}, {"Owner", string(o.Owner)}}
	if extended {
		f.addStamps(o)
		f.add("Tags", spellTags(o.Tags))
	}
	return f.table("database_description_item string, database_description_value string")
}

func describeFunction(o *catalog.Object, extended bool) *stmt.Result {
	f := facts{{"Function", o.Name}, {"Type", "SCALAR"}}
	label := "Input"
	for _, p := range o.Function.Parameters {
		parameter := syntax.QuoteName(p.Name) + " " + p.Type
		if extended && p.Comment != "" {
			parameter += " " + syntax.QuoteString(p.Comment)
		}
		f.add(label, parameter)
		label = ""
	}
	if label != "" {
		f.add(label, "()")
	}
	f.add("Returns", o.Function.Returns)
	if extended {
		f.add("Comment", o.Comment)
		f.add("Owner", string(o.Owner))
		f.add("Create Time", spellTime(o.CreatedAt))
		f.add("Body", o.Function.Body)
	}
	return lines("function_desc", f)
}

func describeLocation(o *catalog.Object, _ bool) *stmt.Result {
	return stmt.Table(
		stmt.Columns("name string, url string, credential_name string, owner string, created_by string, created_at timestamp, comment string, read_only boolean"),
		[]any{o.Name, o.Location.String(), arrays.OrNull(o.CredentialName), o.Owner, o.CreatedBy, o.CreatedAt, arrays.OrNull(o.Comment), o.ReadOnly})
}

func describeCredential(o *catalog.Object, _ bool) *stmt.Result {
	return stmt.Table(
		stmt.Columns("name string, owner string, created_at timestamp, created_by string, type string, credential string, comment string, read_only boolean"),
		[]any{o.Name, o.Owner, o.CreatedAt, o.CreatedBy, o.Credential.Type, arrays.OrNull(infoschema.Pairs(o.Credential.Options)), arrays.OrNull(o.Comment), o.ReadOnly})
}

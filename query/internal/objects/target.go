package objects

import (
	"context"
	"strings"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/infoschema"
	"github.com/levee/levee/query/internal/stmt"
)

// spellings has the keywords of each kind of object.
var spellings = map[catalog.Kind][]string{
	catalog.KindMetastore:  {"metastore"},
	catalog.KindCatalog:    {"catalog"},
	catalog.KindSchema:     {"schema", "database", "namespace"},
	catalog.KindTable:      {"table"},
	catalog.KindView:       {"view"},
	catalog.KindFunction:   {"function"},
	catalog.KindLocation:   {"external location"},
	catalog.KindCredential: {"storage credential", "credential"},
}

// acceptKind takes the keywords of a kind, or returns "".
func acceptKind(p *syntax.Parser) catalog.Kind {
	for kind, phrases := range spellings {
		if p.AcceptAny(phrases...) {
			return kind
		}
	}
	return ""
}

// A target is an object as a statement names it.
type target struct {
	kind catalog.Kind
	// name is nil for the metastore, and for the current catalog or schema.
	name   []string
	offset int
}

func parseTarget(p *syntax.Parser, kind catalog.Kind) target {
	t := target{kind: kind, offset: p.Peek().Start}
	if kind == catalog.KindMetastore {
		return t
	}
	refuse(p, "IDENTIFIER(…) is not supported", "identifier (")
	if t.name = p.Path(); p.At("-") && p.Peek().Start == p.Offset() {
		p.Fail(t.offset, "a name with a hyphen needs backticks")
	}
	return t
}

func (t target) isRelation() bool { return t.kind == catalog.KindTable || t.kind == catalog.KindView }

// path gives what a session takes for delta.`path`, or "" for another name.
func (t target) path(s *stmt.State) (string, error) {
	ref := &syntax.TableRef{Span: syntax.Span{Start: t.offset}, Name: t.name}
	if _, _, isPath := ref.Path(); !isPath || t.kind != catalog.KindTable {
		return "", nil
	}
	return s.TableName(ref)
}

// complete gives the whole name, which may be a built-in one.
func (t target) complete(in stmt.Namespace) (object catalog.Securable, err error) {
	switch object.Kind = t.kind; {
	case t.kind == catalog.KindMetastore:
	case t.kind == catalog.KindCatalog && t.name == nil:
		object.Name, err = in.CatalogName([]string{in.Catalog})
	case t.kind == catalog.KindSchema && t.name == nil:
		object.Name, err = in.SchemaName([]string{in.Schema})
	case t.kind == catalog.KindSchema:
		object.Name, err = in.SchemaName(t.name)
	case t.isRelation() || t.kind == catalog.KindFunction:
		object.Name, err = in.ObjectName(t.name)
	default:
		object.Name, err = in.CatalogName(t.name)
	}
	return object, stmt.At(t.offset, err)
}

func partsOf(object catalog.Securable) []string { return strings.Split(object.Name, ".") }

func isBuiltIn(object catalog.Securable) bool {
	return object.Kind != catalog.KindLocation && object.Kind != catalog.KindCredential && infoschema.IsReserved(partsOf(object))
}

// stored gives the whole name of something that the metastore holds, or could.
func (t target) stored(s *stmt.State) (catalog.Securable, error) {
	path, err := t.path(s)
	switch {
	case err != nil:
		return catalog.Securable{}, err
	case path != "":
		return catalog.Securable{}, stmt.At(t.offset, stmt.Invalidf("this takes the name of a table in the metastore, not a path"))
	case t.isRelation() && s.TempView(t.name) != nil:
		return catalog.Securable{}, stmt.At(t.offset, stmt.Invalidf("%s is a temporary view, which is not in the metastore", stmt.QuotePath(t.name)))
	}
	object, err := t.complete(s.Namespace)
	if err == nil && isBuiltIn(object) {
		err = stmt.At(t.offset, stmt.Invalidf("%s has a reserved name: what is built in cannot be changed, and needs no grant", object))
	}
	return object, err
}

// apply makes a statement that does something to a stored object. Its errors are
// at the object's name.
func (t target) apply(do func(context.Context, *stmt.State, catalog.Securable) error) stmt.Func {
	return t.report(func(ctx context.Context, s *stmt.State, object catalog.Securable) (*stmt.Result, error) {
		return nil, do(ctx, s, object)
	})
}

// report is apply for a statement with a result.
func (t target) report(do func(context.Context, *stmt.State, catalog.Securable) (*stmt.Result, error)) stmt.Func {
	return func(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
		object, err := t.stored(s)
		if err != nil {
			return nil, err
		}
		result, err := do(ctx, s, object)
		return result, stmt.At(t.offset, err)
	}
}

// get describes a stored object, or a built-in catalog or schema.
func (t target) get(ctx context.Context, s *stmt.State) (o *catalog.Object, err error) {
	object, err := t.complete(s.Namespace)
	if err != nil {
		return nil, err
	}
	if !isBuiltIn(object) || t.kind != catalog.KindCatalog && t.kind != catalog.KindSchema {
		o, err = s.Session.Get(ctx, object)
		return o, stmt.At(t.offset, err)
	}
	parts := append(partsOf(object), infoschema.Information)
	if _, err := infoschema.TablesOf(ctx, s.Session, parts[0], parts[1]); err != nil {
		return nil, stmt.At(t.offset, err)
	}
	return &catalog.Object{Securable: object, Owner: "System user"}, nil
}

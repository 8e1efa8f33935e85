package objects

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/stmt"
)

func parseCreate(p *syntax.Parser) stmt.Func {
	if kind := acceptPrincipalKind(p); kind != "" {
		return parseCreatePrincipal(p, kind)
	}
	if orReplace := p.At("or"); p.AcceptAny("policy", "or replace policy") {
		return parseCreatePolicy(p, orReplace)
	}
	refuse(p, "only a table, a view, a function or a policy can be replaced", "or replace")
	switch {
	case p.AcceptAny(spellings[catalog.KindCatalog]...):
		return parseCreateContainer(p, catalog.KindCatalog)
	case p.AcceptAny(spellings[catalog.KindSchema]...):
		return parseCreateContainer(p, catalog.KindSchema)
	case p.AcceptAny(spellings[catalog.KindLocation]...):
		return discreetly(p, parseCreateLocation)
	case p.AcceptAny(spellings[catalog.KindCredential]...):
		return discreetly(p, parseCreateCredential)
	}
	return want(p, "CATALOG, SCHEMA, TABLE, VIEW, FUNCTION, POLICY, EXTERNAL LOCATION, STORAGE CREDENTIAL, USER, SERVICE PRINCIPAL or GROUP")
}

// parsePath takes a path or URL. An empty one would pass for none.
func parsePath(p *syntax.Parser) string {
	start := p.Peek().Start
	path := p.Text()
	if path == "" {
		p.Fail(start, "the path is empty")
	}
	return path
}

func parseCreateContainer(p *syntax.Parser, kind catalog.Kind) stmt.Func {
	ifNotExists := p.Accept("if", "not", "exists")
	t := parseTarget(p, kind)
	var opts catalog.CreateOptions
	var period *time.Duration
	p.Clauses(map[string]func(int){
		"comment":          func(int) { opts.Comment = p.Text() },
		"managed location": func(int) { opts.ManagedLocation = parsePath(p) },
		"retain dropped":   func(int) { period = new(parsePeriod(p)) },
	})
	refuse(p, "a catalog or schema takes MANAGED LOCATION, not LOCATION", "location")
	refuse(p, "a catalog or schema has no properties", "with dbproperties", "with properties", "options")
	// A period must not reach an object that was there before, so then it has to be told.
	opts.IfNotExists = ifNotExists && period == nil
	return t.apply(func(ctx context.Context, s *stmt.State, object catalog.Securable) error {
		create := s.Session.CreateSchema
		if kind == catalog.KindCatalog {
			create = s.Session.CreateCatalog
		}
		switch _, err := create(ctx, object.Name, &opts); {
		case ifNotExists && errors.Is(err, catalog.ErrExists):
			return nil
		case err != nil || period == nil:
			return err
		}
		return s.Session.SetRecoveryPeriod(ctx, object, *period)
	})
}

func storageClauses(p *syntax.Parser, opts *catalog.CreateOptions) map[string]func(int) {
	return map[string]func(int){
		"comment":   func(int) { opts.Comment = p.Text() },
		"read only": func(int) { opts.ReadOnly = true },
	}
}

func parseCreateLocation(p *syntax.Parser) stmt.Func {
	opts := catalog.CreateOptions{IfNotExists: p.Accept("if", "not", "exists")}
	t := parseTarget(p, catalog.KindLocation)
	p.Expect("url")
	url := parsePath(p)
	p.Expect("with", "(")
	if !p.AcceptAny(spellings[catalog.KindCredential]...) {
		p.Want("STORAGE CREDENTIAL")
	}
	if !p.AtName() {
		p.Want("the name of a storage credential (SQL takes no secrets)")
	}
	with := parseTarget(p, catalog.KindCredential)
	p.Expect(")")
	p.Clauses(storageClauses(p, &opts))
	return t.apply(func(ctx context.Context, s *stmt.State, object catalog.Securable) error {
		credential, err := with.stored(s)
		if err == nil {
			_, err = s.Session.CreateLocation(ctx, object.Name, url, credential.Name, &opts)
		}
		return err
	})
}

func parseCreateCredential(p *syntax.Parser) stmt.Func {
	opts := catalog.CreateOptions{IfNotExists: p.Accept("if", "not", "exists")}
	t := parseTarget(p, catalog.KindCredential)
	p.Expect("type")
	credential := credentials.StorageCredential{Type: credentials.CredentialType(strings.ToUpper(p.Peek().Text))}
	if !slices.Contains([]credentials.CredentialType{credentials.TypeAWS, credentials.TypeAzure, credentials.TypeLocal}, credential.Type) {
		p.Want("AWS, AZURE or LOCAL")
	}
	p.Next()
	known := storageClauses(p, &opts)
	known["options"] = func(int) { credential.Options = parseCredentialOptions(p) }
	p.Clauses(known)
	return t.apply(func(ctx context.Context, s *stmt.State, object catalog.Securable) error {
		_, err := s.Session.CreateCredential(ctx, object.Name, credential, &opts)
		return err
	})
}

// optionName keeps a secret that stands in a name's place out of the error about
// an unknown option, and so out of the audit log.
var optionName = regexp.MustCompile(`^[a-z_.]{1,40}$`)

func parseCredentialOptions(p *syntax.Parser) map[string]string {
	options := map[string]string{}
	p.Expect("(")
	for more := !p.At(")"); more; more = p.Accept(",") {
		key := p.Peek()
		name := strings.ToLower(key.Text)
		if !optionName.MatchString(name) {
			p.Want("the name of an option")
		} else if _, given := options[name]; given {
			p.Fail(key.Start, "this option is given twice")
		}
		p.Next()
		p.Accept("=")
		if p.At("true") || p.At("false") {
			options[name] = strings.ToLower(p.Next().Text)
		} else {
			options[name] = p.Text()
		}
	}
	p.Expect(")")
	return options
}

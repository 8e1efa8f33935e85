package objects

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/stmt"
)

// A principal is one as a statement names it.
type principal struct {
	name credentials.Principal
	// kind is what the statement takes it for, if it says.
	kind   catalog.PrincipalKind
	offset int
}

func acceptPrincipalKind(p *syntax.Parser) catalog.PrincipalKind {
	for _, kind := range []catalog.PrincipalKind{catalog.User, catalog.ServicePrincipal, catalog.Group} {
		if p.AcceptAny(strings.ToLower(string(kind))) {
			return kind
		}
	}
	return ""
}

func parsePrincipal(p *syntax.Parser) principal {
	if !p.AtName() && !p.AtText() {
		p.Want("a user, a service principal or a group")
	}
	token := p.Next()
	if p.At("@") || p.At(".") || p.At("-") || token.Is("account") && p.At("users") {
		p.Fail(token.Start, "a name with a space, a dot, a hyphen or an @ needs backticks")
	}
	return principal{name: credentials.Principal(token.Text), offset: token.Start}
}

// parseMembers takes kinds, each with a list of names.
func parseMembers(p *syntax.Parser) (members []principal) {
	for kind := acceptPrincipalKind(p); kind != ""; kind = acceptPrincipalKind(p) {
		for more := true; more; more = p.Accept(",") {
			member := parsePrincipal(p)
			member.kind = kind
			members = append(members, member)
		}
	}
	if members == nil {
		p.Want("USER, SERVICE PRINCIPAL or GROUP")
	}
	return members
}

func sameName(a, b credentials.Principal) bool { return strings.EqualFold(string(a), string(b)) }

// checkPrincipals fails unless each exists and is of its kind. USER stands for a
// service principal too.
func checkPrincipals(ctx context.Context, session *session.Session, wanted ...principal) error {
	for _, who := range wanted {
		found, err := session.FindPrincipal(ctx, who.name)
		switch kind := found.Kind; {
		case err != nil:
			return stmt.At(who.offset, err)
		case who.kind != "" && kind != who.kind && (who.kind != catalog.User || kind != catalog.ServicePrincipal):
			return stmt.At(who.offset, stmt.Invalidf("%q is a %s", who.name, strings.ToLower(string(kind))))
		}
	}
	return nil
}

type memberChange func(ctx context.Context, group, member credentials.Principal) error

func changeMembers(ctx context.Context, change memberChange, group principal, members []principal) error {
	for _, member := range members {
		if err := change(ctx, group.name, member.name); err != nil {
			return stmt.At(member.offset, err)
		}
	}
	return nil
}

func parseCreatePrincipal(p *syntax.Parser, kind catalog.PrincipalKind) stmt.Func {
	ifNotExists := p.Accept("if", "not", "exists")
	who := parsePrincipal(p)
	who.kind = kind
	var members []principal
	if kind == catalog.Group && p.Accept("with") {
		members = parseMembers(p)
	}
	refuse(p, "a principal has no password: SQL takes no secrets", "password", "with password", "identified")
	return action(func(ctx context.Context, s *stmt.State) error {
		if err := checkPrincipals(ctx, s.Session, members...); err != nil {
			return err
		}
		switch err := s.Session.CreatePrincipal(ctx, kind, who.name); {
		case ifNotExists && errors.Is(err, catalog.ErrExists):
			return checkPrincipals(ctx, s.Session, who)
		case err != nil:
			return stmt.At(who.offset, err)
		}
		if err := changeMembers(ctx, s.Session.AddMember, who, members); err != nil {
			return errors.Join(err, s.Session.DropPrincipal(context.WithoutCancel(ctx), kind, who.name))
		}
		return nil
	})
}

func parseDropPrincipal(p *syntax.Parser, kind catalog.PrincipalKind) stmt.Func {
	ifExists := p.Accept("if", "exists")
	who := parsePrincipal(p)
	return action(func(ctx context.Context, s *stmt.State) error {
		err := s.Session.DropPrincipal(ctx, kind, who.name)
		if ifExists && errors.Is(err, catalog.ErrNotFound) {
			return nil
		}
		return stmt.At(who.offset, err)
	})
}

func parseAlterGroup(p *syntax.Parser) stmt.Func {
	group := parsePrincipal(p)
	group.kind = catalog.Group
	add := p.Accept("add")
	if !add && !p.AcceptAny("drop", "remove") {
		p.Want("ADD or DROP")
	}
	members := parseMembers(p)
	return action(func(ctx context.Context, s *stmt.State) error {
		if err := checkPrincipals(ctx, s.Session, append([]principal{group}, members...)...); err != nil {
			return err
		}
		if add {
			return changeMembers(ctx, s.Session.AddMember, group, members)
		}
		return changeMembers(ctx, s.Session.RemoveMember, group, members)
	})
}

func parseShowPrincipals(p *syntax.Parser, kind catalog.PrincipalKind) stmt.Func {
	if kind == catalog.Group && p.Accept("with") {
		return parseShowGroupsOf(p)
	}
	matches := parsePattern(p)
	return func(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
		var rows [][]any
		for found, err := range metastore.All(ctx, s.Session.Principals) {
			if err != nil {
				return nil, err
			}
			if found.Kind == kind && matches(string(found.Name)) {
				rows = append(rows, []any{found.Name})
			}
		}
		return stmt.Table(stmt.Columns("name string"), rows...), nil
	}
}

func parseShowGroupsOf(p *syntax.Parser) stmt.Func {
	kind := acceptPrincipalKind(p)
	if kind == "" {
		p.Want("USER, SERVICE PRINCIPAL or GROUP")
	}
	who := parsePrincipal(p)
	who.kind = kind
	matches := parsePattern(p)
	return func(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
		groups, err := s.Session.Groups(ctx, who.name)
		if err == nil {
			err = checkPrincipals(ctx, s.Session, who)
		}
		if err != nil {
			return nil, stmt.At(who.offset, err)
		}
		slices.Sort(groups)
		var rows [][]any
		seesMembers := true
		for _, group := range slices.DeleteFunc(groups, func(group credentials.Principal) bool { return !matches(string(group)) }) {
			var direct any
			if group == catalog.AccountUsers {
				direct = true
			} else if seesMembers {
				members, err := s.Session.Members(ctx, group)
				if seesMembers = err == nil; seesMembers {
					direct = slices.ContainsFunc(members, func(m catalog.Principal) bool { return sameName(m.Name, who.name) })
				} else if !errors.Is(err, fs.ErrPermission) {
					return nil, err
				}
			}
			rows = append(rows, []any{group, direct})
		}
		return stmt.Table(stmt.Columns("name string, directGroup boolean"), rows...), nil
	}
}

func describeGroup(group principal) stmt.Func {
	return func(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
		members, err := s.Session.Members(ctx, group.name)
		if err != nil {
			return nil, stmt.At(group.offset, err)
		}
		var rows [][]any
		for _, member := range members {
			rows = append(rows, []any{member.Name, member.Kind})
		}
		return stmt.Table(stmt.Columns("member string, kind string"), rows...), nil
	}
}

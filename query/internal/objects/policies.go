package objects

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/stmt"
)

// parsePolicyHolder takes ON, and the object that a policy is on.
func parsePolicyHolder(p *syntax.Parser) target {
	p.Expect("on")
	kind := acceptKind(p)
	if kind == "" {
		p.Want("CATALOG, SCHEMA or TABLE")
	}
	return parseTarget(p, kind)
}

func parseCreatePolicy(p *syntax.Parser, orReplace bool) stmt.Func {
	opts := catalog.CreateOptions{OrReplace: orReplace, IfNotExists: !orReplace && p.Accept("if", "not", "exists")}
	name := p.Name()
	on := parsePolicyHolder(p)
	if p.Accept("comment") {
		opts.Comment = p.Text()
	}
	isMask := p.Accept("column", "mask")
	if !isMask && !p.Accept("row", "filter") {
		return want(p, "COLUMN MASK or ROW FILTER")
	}
	function := parseTarget(p, catalog.KindFunction)
	policy := parsePolicyBody(p, isMask)
	return on.apply(func(ctx context.Context, s *stmt.State, object catalog.Securable) error {
		called, err := function.complete(s.Namespace)
		if err != nil {
			return err
		}
		policy := policy
		policy.Function = called.Name
		return s.Session.CreatePolicy(ctx, object, name, policy, &opts)
	})
}

// parsePolicyBody takes what follows the function.
func parsePolicyBody(p *syntax.Parser, isMask bool) (policy catalog.TagPolicy) {
	p.Expect("to")
	if policy.To = parsePrincipalNames(p); p.Accept("except") {
		policy.Except = parsePrincipalNames(p)
	}
	if p.Expect("for", "tables"); p.Accept("when") {
		policy.When = metastore.TakeCondition(p)
	}
	for more := p.Accept("match", "columns"); more; more = p.Accept(",") {
		match := catalog.ColumnMatch{Condition: metastore.TakeCondition(p)}
		if p.Accept("as") || p.AtName() && !p.At("on", "column") && !p.At("using", "columns") {
			match.Alias = parseAlias(p)
		}
		policy.Match = append(policy.Match, match)
	}
	if isMask {
		p.Expect("on", "column")
		policy.OnColumn = parseAlias(p)
	}
	refuse(p, "a row filter has no ON COLUMN; give it its columns with USING COLUMNS", "on column")
	if p.Accept("using", "columns") && !p.Accept("(", ")") {
		policy.Using = syntax.Bracketed(p, metastore.TakeArgument)
	}
	return policy
}

// parseAlias refuses an empty one, which would pass for none.
func parseAlias(p *syntax.Parser) string {
	start := p.Peek().Start
	alias := p.Name()
	if alias == "" {
		p.Fail(start, "the alias is empty")
	}
	return alias
}

func parsePrincipalNames(p *syntax.Parser) (names []credentials.Principal) {
	for more := true; more; more = p.Accept(",") {
		names = append(names, parsePrincipal(p).name)
	}
	return names
}

func parseDropPolicy(p *syntax.Parser) stmt.Func {
	opts := catalog.DropOptions{IfExists: p.Accept("if", "exists")}
	name := p.Name()
	return parsePolicyHolder(p).apply(func(ctx context.Context, s *stmt.State, object catalog.Securable) error {
		return s.Session.DropPolicy(ctx, object, name, &opts)
	})
}

func policyType(isMask bool) string {
	if isMask {
		return "COLUMN_MASK"
	}
	return "ROW_FILTER"
}

func parseShowPolicies(p *syntax.Parser, effective bool) stmt.Func {
	return parsePolicyHolder(p).report(func(ctx context.Context, s *stmt.State, object catalog.Securable) (*stmt.Result, error) {
		policies, err := s.Session.Policies(ctx, object)
		if err != nil {
			return nil, err
		}
		var rows [][]any
		for _, policy := range policies {
			if parts := append(partsOf(policy.On), "", ""); effective || policy.On.Kind == object.Kind {
				rows = append(rows, []any{policy.Name, policyType(policy.OnColumn != ""), parts[0], arrays.OrNull(parts[1]), arrays.OrNull(parts[2]), arrays.OrNull(policy.Comment)})
			}
		}
		return stmt.Table(stmt.Columns("`Policy Name` string, `Policy Type` string, Catalog string, Schema string, Table string, Comment string"), rows...), nil
	})
}

// atPolicy tells DESCRIBE POLICY from the description of a column of a table named policy.
func atPolicy(ahead syntax.Parser) bool {
	if !ahead.Accept("policy") || !ahead.AtName() {
		return false
	}
	ahead.Next()
	return ahead.At("on")
}

func parseDescribePolicy(p *syntax.Parser) stmt.Func {
	p.Expect("policy")
	name := strings.ToLower(p.Name())
	return parsePolicyHolder(p).report(func(ctx context.Context, s *stmt.State, object catalog.Securable) (*stmt.Result, error) {
		policies, err := s.Session.Policies(ctx, object)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(policies, func(policy catalog.PolicyInfo) bool { return policy.Name == name && policy.On.Kind == object.Kind })
		if i < 0 {
			return nil, fmt.Errorf("policy %s on %s %w", syntax.QuoteName(name), object, catalog.ErrNotFound)
		}
		return describePolicy(policies[i]), nil
	})
}

func describePolicy(p catalog.PolicyInfo) *stmt.Result {
	f := facts{{"Name", p.Name}, {"On Securable Type", string(p.On.Kind)}, {"On Securable", p.On.Name}, {"Policy Type", policyType(p.OnColumn != "")}}
	f.add("Function Name", spellPolicy(catalog.Policy{Function: p.Function}, ""))
	f.add("To Principals", metastore.QuoteNames(p.To))
	f.add("Except Principals", metastore.QuoteNames(p.Except))
	f.add("When Condition", p.When)
	for _, match := range p.Match {
		f.add("Match Columns", match.String())
	}
	f.add("On Column", p.OnColumn)
	f.add("Using Columns", strings.Join(p.Using, ", "))
	f.add("Comment", p.Comment)
	f.addStamps(&catalog.Object{CreatedAt: p.CreatedAt, CreatedBy: p.CreatedBy, UpdatedAt: p.UpdatedAt, UpdatedBy: p.UpdatedBy})
	return f.table(infoColumns)
}

// describeApplied gives what a tag policy does to a table as a fact.
func describeApplied(p catalog.AppliedPolicy) (name, value string) {
	name, value = "Row Filter", spellPolicy(p.Policy, "ON")
	if p.Column != "" {
		name, value = "Mask on "+p.Column, spellPolicy(p.Policy, "USING COLUMNS")
	}
	if p.Name != "" {
		value += fmt.Sprintf(", by policy %s on %s", syntax.QuoteName(p.Name), p.On)
	}
	return name, value
}

package metastore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// A TagPolicy is a row filter or a column mask for each table, in a catalog or a schema
// or alone, whose tags meet its conditions. Those are SQL, made of hasTag('key'),
// hasTagValue('key', 'value'), AND, OR and NOT.
type TagPolicy struct {
	// Function is its full name. It is empty in a PolicyInfo once it is dropped.
	Function string
	// The policy binds the principals in To, and the members of those that are groups,
	// but for those that Except has in the same way.
	To, Except []credentials.Principal
	// When, if set, is a condition on the tags of a table, its schema and its catalog together.
	When string
	// Match finds columns by their own tags. The policy applies only to a table in which each finds any.
	Match []ColumnMatch
	// OnColumn is the alias of the columns to mask. Without it the policy is a row filter.
	OnColumn string
	// Using has the function's arguments, after the masked column. Each is SQL: an alias, which must
	// find just one column, or a constant.
	Using []string
}

// A ColumnMatch gives the columns that meet a condition an alias, which may be empty.
type ColumnMatch struct{ Condition, Alias string }

// String gives the match as MATCH COLUMNS takes it.
func (m ColumnMatch) String() string {
	if m.Alias == "" {
		return m.Condition
	}
	return m.Condition + " AS " + syntax.QuoteName(m.Alias)
}

// PolicyInfo describes a stored TagPolicy.
type PolicyInfo struct {
	// Name is in lower case, and unique among the policies of On.
	Name string
	On   Securable
	TagPolicy
	Comment              string
	CreatedAt, UpdatedAt time.Time
	CreatedBy, UpdatedBy credentials.Principal
}

type storedTagPolicy struct {
	Name string `json:"name"`
	tagRule
	// To and Except are ids.
	To     []string   `json:"to"`
	Except []string   `json:"except,omitempty"`
	When   *condition `json:"when,omitempty"`

	Comment   string                `json:"comment,omitempty"`
	CreatedAt int64                 `json:"createdAt"`
	CreatedBy credentials.Principal `json:"createdBy"`
	UpdatedAt int64                 `json:"updatedAt"`
	UpdatedBy credentials.Principal `json:"updatedBy"`
}

// A tagRule is what a policy does, to a table and a reader that it binds. Aliases are in lower case.
type tagRule struct {
	FunctionID string        `json:"functionId"`
	Match      []storedMatch `json:"match,omitempty"`
	OnColumn   string        `json:"onColumn,omitempty"`
	Using      []argument    `json:"using,omitempty"`
}

type storedMatch struct {
	Condition condition `json:"condition"`
	Alias     string    `json:"alias,omitempty"`
}

// Policies are stored with their objects, and each access check reads them.
const (
	maxPolicies         = 100 // of one object
	maxPolicyPrincipals = 100
	maxPolicyMatches    = 20
)

func (n *node) policyIndex(name string) int {
	return slices.IndexFunc(n.Policies, func(p storedTagPolicy) bool { return p.Name == strings.ToLower(name) })
}

func (n *node) addPolicy(p storedTagPolicy) {
	n.Policies = append(n.Policies, p)
	slices.SortFunc(n.Policies, func(a, b storedTagPolicy) int { return cmp.Compare(a.Name, b.Name) })
}

// policyHolders lists the objects, in any state and without their parents, that have tag policies.
func (tx *txn) policyHolders(where string, args ...any) ([]*node, error) {
	return tx.nodes(where+` AND detail LIKE '%"policies":%'`, args...)
}

func (tx *txn) findPolicyHolder(on Securable) (*node, error) {
	if on.Kind != KindCatalog && on.Kind != KindSchema && on.Kind != KindTable {
		return nil, Invalidf("a policy is on a catalog, a schema or a table, and not on %s", on.Kind.withArticle())
	}
	n, err := tx.find(on, Manage)
	if err == nil && n.kind == KindView {
		return nil, Invalidf("%s can have no policy; those of the tables that it reads bind its readers", n.securable())
	}
	return n, err
}

// CreatePolicy stores a policy on a catalog, a schema or a table. It takes MANAGE on that, and
// EXECUTE on the function. Of the options, Comment, OrReplace and IfNotExists apply.
func (c *Client) CreatePolicy(ctx context.Context, on Securable, name string, p TagPolicy, opts *CreateOptions) error {
	opts = cmp.Or(opts, &CreateOptions{})
	return c.change(ctx, "CREATE POLICY", on, func(tx *txn) error {
		tx.event.Detail = fmt.Sprintf("%.300q", name)
		n, err := tx.findPolicyHolder(on)
		if err != nil {
			return err
		} else if err := opts.check(KindFunction); err != nil {
			return Invalidf("a policy takes only the options Comment, and OrReplace or IfNotExists")
		}
		stored, err := tx.storedForm(name, p)
		if err != nil {
			return err
		}
		stored.Comment, stored.UpdatedAt, stored.UpdatedBy = opts.Comment, time.Now().UnixMilli(), tx.me.name
		stored.CreatedAt, stored.CreatedBy = stored.UpdatedAt, stored.UpdatedBy
		switch i := n.policyIndex(name); {
		case i < 0 && len(n.Policies) >= maxPolicies:
			return Invalidf("%s has %d policies, which is the most", n.securable(), maxPolicies)
		case i < 0:
			n.addPolicy(stored)
		case opts.OrReplace:
			stored.CreatedAt, stored.CreatedBy = n.Policies[i].CreatedAt, n.Policies[i].CreatedBy
			n.Policies[i], tx.event.Action = stored, "REPLACE POLICY"
		case opts.IfNotExists:
			tx.event.Detail += ": it exists"
			return nil
		default:
			return exists(n.policyLabel(stored.Name))
		}
		tx.event.Detail += ": " + tx.policyInfo(n, stored).clauses()
		if err := tx.update(n); err != nil {
			return err
		}
		function, err := tx.byID(stored.FunctionID)
		if err != nil {
			return err
		}
		return tx.checkStoredDependencies(function)
	})
}

func (n *node) policyLabel(name string) string {
	return fmt.Sprintf("policy %s on %s", syntax.QuoteName(name), n.securable())
}

func isShortName(name string) bool {
	return name != "" && isPlainText(name) && utf8.RuneCountInString(name) <= maxNameLength
}

func (tx *txn) storedForm(name string, p TagPolicy) (stored storedTagPolicy, err error) {
	if stored.Name = strings.ToLower(name); !isShortName(name) {
		return stored, Invalidf("%.300q is not a policy's name: it has 1 to %d printable characters", name, maxNameLength)
	} else if len(p.To) == 0 || len(p.To)+len(p.Except) > maxPolicyPrincipals {
		return stored, Invalidf("a policy is to at least one principal, such as %q, and names at most %d", AccountUsers, maxPolicyPrincipals)
	}
	if stored.To, err = tx.idsOf(p.To); err != nil {
		return stored, err
	}
	if stored.Except, err = tx.idsOf(p.Except); err != nil {
		return stored, err
	}
	if p.When != "" {
		if stored.When, err = parseCondition(p.When); err != nil {
			return stored, err
		}
	}
	if stored.tagRule, err = ruleOf(p); err != nil {
		return stored, err
	}
	function, err := tx.find(Function(p.Function), Execute)
	if err != nil {
		return stored, err
	}
	stored.FunctionID = function.id
	return stored, tx.checkFunction(stored.tagRule, function)
}

func (tx *txn) idsOf(names []credentials.Principal) (ids []string, err error) {
	for _, name := range names {
		p, err := tx.findPrincipal(name)
		if err != nil {
			return nil, err
		} else if !slices.Contains(ids, p.id) {
			ids = append(ids, p.id)
		}
	}
	return ids, nil
}

// ruleOf leaves the function to the caller.
func ruleOf(p TagPolicy) (rule tagRule, err error) {
	if len(p.Match) > maxPolicyMatches {
		return rule, Invalidf("a policy matches columns by at most %d conditions", maxPolicyMatches)
	}
	known := map[string]bool{}
	for _, match := range p.Match {
		c, err := parseCondition(match.Condition)
		if err != nil {
			return rule, err
		}
		alias := strings.ToLower(match.Alias)
		if alias != "" && (known[alias] || !isShortName(alias)) {
			return rule, Invalidf("the alias %.300q is given twice, or is not 1 to %d printable characters", match.Alias, maxNameLength)
		}
		known[alias], rule.Match = alias != "", append(rule.Match, storedMatch{*c, alias})
	}
	rule.OnColumn = strings.ToLower(p.OnColumn)
	for _, text := range p.Using {
		a, err := parseWhole("argument", text, takeArgument)
		if rule.Using = append(rule.Using, a); err != nil {
			return rule, err
		}
	}
	for _, a := range rule.arguments() {
		if a.Constant == "" && !known[a.Alias] {
			return rule, Invalidf("%.300q is not an alias of MATCH COLUMNS; a policy finds its columns by their tags", a.Alias)
		}
	}
	return rule, nil
}

// checkFunction refuses one that would fit no table.
func (tx *txn) checkFunction(r tagRule, function *node) error {
	f := function.Function
	if given := len(r.arguments()); given != len(f.Parameters) {
		return Invalidf("%s takes %d arguments, and the policy gives it %d", function.securable(), len(f.Parameters), given)
	}
	if t, err := syntax.ParseType(f.Returns); r.OnColumn == "" && (err != nil || t.Name != "boolean") {
		return Invalidf("a row filter returns a boolean, and %s returns %s", function.securable(), f.Returns)
	}
	if constants := r.constants(); len(constants) > 0 {
		called, err := tx.compiled(function, true)
		if err = cmp.Or(err, called.Closed); err != nil {
			return err
		}
		if _, err := withConstants(called, constants).Check(); err != nil { // the cause may quote the body
			return Invalidf("%s does not take those constants; check their types against its parameters", function.securable())
		}
	}
	return nil
}

// DropPolicy removes a policy. It takes MANAGE on the object that the policy is on. Of the options, IfExists applies.
func (c *Client) DropPolicy(ctx context.Context, on Securable, name string, opts *DropOptions) error {
	return c.change(ctx, "DROP POLICY", on, func(tx *txn) error {
		tx.event.Detail = fmt.Sprintf("%.300q", name)
		n, err := tx.findPolicyHolder(on)
		if err != nil {
			return err
		}
		i := n.policyIndex(name)
		if i < 0 && opts != nil && opts.IfExists {
			tx.event.Detail += ": it does not exist"
			return nil
		} else if i < 0 {
			return notFound(n.policyLabel(name))
		}
		tx.event.Detail += ": " + tx.policyInfo(n, n.Policies[i]).clauses()
		n.Policies = slices.Delete(n.Policies, i, i+1)
		return tx.update(n)
	})
}

// Policies lists by name the policies on a catalog, a schema or a table, and then those on
// what holds it, whether or not its tags meet their conditions. It takes MANAGE on the object.
func (c *Client) Policies(ctx context.Context, on Securable) (policies []PolicyInfo, err error) {
	err = c.read(ctx, "SHOW POLICIES", on, func(tx *txn) error {
		n, err := tx.findPolicyHolder(on)
		for _, holder := range n.lineOfHolders() {
			for _, p := range holder.Policies {
				policies = append(policies, tx.policyInfo(holder, p))
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return policies, nil
}

func (tx *txn) policyInfo(holder *node, p storedTagPolicy) PolicyInfo {
	info := PolicyInfo{
		Name: p.Name, On: holder.securable(), Comment: p.Comment, CreatedBy: p.CreatedBy, UpdatedBy: p.UpdatedBy,
		CreatedAt: time.UnixMilli(p.CreatedAt).UTC(), UpdatedAt: time.UnixMilli(p.UpdatedAt).UTC(),
		TagPolicy: TagPolicy{To: tx.namesOf(p.To), Except: tx.namesOf(p.Except), OnColumn: p.OnColumn},
	}
	function, err := tx.byID(p.FunctionID)
	if tx.err = cmp.Or(tx.err, err); function != nil && function.state == live {
		info.Function = function.fullName()
	}
	for _, a := range p.Using {
		info.Using = append(info.Using, a.String())
	}
	if p.When != nil {
		info.When = p.When.String()
	}
	for _, match := range p.Match {
		info.Match = append(info.Match, ColumnMatch{match.Condition.String(), match.Alias})
	}
	return info
}

// namesOf passes over the principals that have been dropped.
func (tx *txn) namesOf(ids []string) (names []credentials.Principal) {
	for _, id := range ids {
		p, err := tx.principalWhere("id", id)
		if tx.err = cmp.Or(tx.err, err); p != nil {
			names = append(names, p.name)
		}
	}
	return names
}

// clauses gives what follows the name and the object in CREATE POLICY.
func (p TagPolicy) clauses() string {
	kind := "COLUMN MASK "
	if p.OnColumn == "" {
		kind = "ROW FILTER "
	}
	text := kind + types.JoinNames(strings.Split(p.Function, "."), ".", syntax.QuoteName)
	clause := func(keyword, rest string) {
		if rest != "" {
			text += " " + keyword + " " + rest
		}
	}
	var matches []string
	for _, match := range p.Match {
		matches = append(matches, match.String())
	}
	clause("TO", QuoteNames(p.To))
	clause("EXCEPT", QuoteNames(p.Except))
	clause("FOR", "TABLES")
	clause("WHEN", p.When)
	clause("MATCH COLUMNS", strings.Join(matches, ", "))
	if p.OnColumn != "" {
		clause("ON COLUMN", syntax.QuoteName(p.OnColumn))
	}
	if len(p.Using) > 0 {
		clause("USING COLUMNS", "("+strings.Join(p.Using, ", ")+")")
	}
	return text
}

// QuoteNames lists principals in SQL.
func QuoteNames(names []credentials.Principal) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = syntax.QuoteName(string(name))
	}
	return strings.Join(quoted, ", ")
}

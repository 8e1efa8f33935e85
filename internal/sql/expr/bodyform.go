package expr

import (
	"slices"
	"strconv"

	"github.com/levee/levee/internal/sql/syntax"
)

// checkForm refuses what a function's body cannot have, and notes the names in it.
// aggregates says whether n is the value of a subquery, and outside any aggregate.
func (f *Function) checkForm(n *syntax.Node, aggregates bool) error {
	alone := *n
	alone.Args = nil
	_, what := alone.QueryOnly()
	switch {
	case n.Query != nil:
		if err := f.checkSubquery(n); err != nil {
			return err
		}
	case what != "":
		return syntax.ErrorAt(f.Text, n.Offset, what+" is not supported here")
	case isAggregate(n) && (!aggregates || len(n.Args) != 1):
		return syntax.ErrorAt(f.Text, n.Offset, n.Text+" takes one argument, and stands only in the value of a subquery, as in (SELECT "+n.Text+"(x) FROM t)")
	case countsRows(n):
		return nil
	case isAggregate(n):
		aggregates = false
	case n.Kind == syntax.Call && !IsFunction(n.Text) && !DescribesCaller(n.Text) && n.Path != nil:
		f.mentions.Functions = append(f.mentions.Functions, n.Path)
	}
	for _, arg := range n.Args {
		if err := f.checkForm(arg, aggregates); err != nil {
			return err
		}
	}
	return nil
}

func isAggregate(n *syntax.Node) bool {
	return n.Kind == syntax.Call && (n.Text == "count" || n.Text == "min" || n.Text == "max")
}

func countsRows(n *syntax.Node) bool {
	return n.Kind == syntax.Call && n.Text == "count" && isStar(n.Args[0]) && n.Args[0].Path == nil
}

func isStar(n *syntax.Node) bool { return n.Kind == syntax.Star && n.Args == nil }

func (f *Function) checkSubquery(n *syntax.Node) error {
	s, fault := selectOf(n)
	if fault != "" {
		return syntax.ErrorAt(f.Text, n.Query.Start, "a subquery in a function "+fault)
	}
	if s.From != nil {
		f.mentions.Tables = append(f.mentions.Tables, s.From.(*syntax.TableRef).Name)
	}
	for _, item := range s.Items {
		if n.Kind == syntax.Exists && isStar(item.Expr) {
			continue
		}
		if err := f.checkForm(item.Expr, n.Kind == syntax.Subquery && s.From != nil); err != nil {
			return err
		}
	}
	if s.Where == nil {
		return nil
	}
	return f.checkForm(s.Where, false)
}

// selectOf gives the SELECT of a subquery, or else what is wrong with it.
func selectOf(n *syntax.Node) (_ *syntax.Select, fault string) {
	var body syntax.Body = n.Query
	for q, ok := n.Query, true; ok; q, ok = body.(*syntax.Query) {
		switch body = q.Body; {
		case q.With != nil:
			return nil, "cannot have WITH; name the table itself"
		case q.OrderBy != nil || q.Offset != nil || q.Limit != nil && (n.Kind != syntax.Exists || !isPositive(q.Limit)):
			return nil, "cannot have ORDER BY, LIMIT or OFFSET; pick a value with min or max"
		}
	}
	s, ok := body.(*syntax.Select)
	if !ok {
		return nil, "is one SELECT; in place of UNION, write a subquery for each table, with OR between them"
	}
	columns := max(len(n.Args), 1)
	switch {
	case s.GroupBy != nil || s.Having != nil || s.Qualify != nil:
		return nil, "cannot have GROUP BY, HAVING or QUALIFY; store that result in a table, and read that"
	case n.Kind != syntax.Exists && slices.ContainsFunc(s.Items, func(item *syntax.SelectItem) bool { return isStar(item.Expr) }):
		return nil, "must name its columns, unless it follows EXISTS"
	case n.Kind != syntax.Exists && len(s.Items) != columns:
		return nil, "must give as many columns as there are values to compare or return, which is " + strconv.Itoa(columns)
	case s.From == nil && (n.Kind != syntax.Subquery || s.Where != nil):
		return nil, "needs FROM and a table, unless it only selects a value"
	case s.From == nil:
		return s, ""
	case n.Kind == syntax.Subquery && s.Distinct:
		return nil, "cannot pick its value with DISTINCT; use min or max"
	}
	return s, tableFault(s.From)
}

func isPositive(n *syntax.Node) bool {
	value, err := strconv.Atoi(n.Text)
	return n.Kind == syntax.Number && err == nil && value > 0
}

func tableFault(from syntax.Relation) string {
	table, ok := from.(*syntax.TableRef)
	if !ok {
		return "reads one table; in place of a join, put a second subquery in its WHERE"
	}
	switch _, _, isPath := table.Path(); {
	case isPath:
		return "cannot read a path; register it as a table"
	case table.Version != nil || table.Timestamp != nil:
		return "reads the latest version of its table; leave out AS OF"
	case table.Alias.Columns != nil:
		return "cannot rename its table's columns"
	}
	return ""
}

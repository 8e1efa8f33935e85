package copyinto

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/levee/levee/internal/sql/syntax"
)

// An item is one entry of a SELECT list.
type item struct {
	text   string   // the expression, the argument of generator, or the struct before .*
	star   bool     // it is * or struct.*
	names  []string // of its results, or nil if it has none
	column string   // the expression's one name, if it is no more than that
	// picks says that the expression only picks values out of the source's columns.
	picks     bool
	generator string   // the function that makes rows, if any
	reads     []string // the source's columns that it names
}

func parseSelect(text string) ([]item, error) {
	if text == "" {
		return nil, nil
	}
	if err := checkRowByRow(text); err != nil {
		return nil, err
	}
	p := syntax.NewParser(text)
	list := []item{parseItem(p, text)}
	for p.Accept(",") {
		list = append(list, parseItem(p, text))
	}
	if p.Peek().Kind != syntax.EndToken {
		p.Want("a comma or the end of the list")
	}
	if p.Err() != nil {
		return nil, p.Err()
	}
	isGenerator := func(it item) bool { return it.generator != "" }
	if i := slices.IndexFunc(list, isGenerator); i >= 0 && slices.ContainsFunc(list[i+1:], isGenerator) {
		return nil, errors.New("it may have only one of explode, posexplode and inline")
	}
	return list, nil
}

func parseItem(p *syntax.Parser, text string) item {
	entry := p.SelectItem()
	if p.Err() != nil {
		return item{}
	}
	node, it := entry.Expr, item{names: entry.Aliases}
	if entry.Alias != "" {
		it.names = []string{entry.Alias}
	}
	node.Walk(func(n *syntax.Node) {
		if (n.Kind == syntax.Column || n.Kind == syntax.Star) && len(n.Path) > 0 {
			it.reads = append(it.reads, n.Path[0])
		}
	})
	switch {
	case node.Kind == syntax.Star && len(node.Args) > 0:
		p.Fail(entry.Start, "EXCEPT is not supported")
		return item{}
	case node.Kind == syntax.Star:
		return item{star: true, picks: true, reads: it.reads, text: strings.TrimSuffix(strings.TrimSuffix(node.String(), "*"), ".")}
	case node.IsExplode():
		it.generator, node = node.Text, node.Args[0]
		it.text = node.String()
	case len(it.names) > 1:
		p.Fail(entry.Start, "only explode, posexplode and inline take several names")
	default:
		alone := syntax.NewParser(text[entry.Start:])
		alone.Expr()
		it.text = text[entry.Start:][:alone.Offset()]
		if name := implicitName(node); it.names == nil && name != "" {
			it.names = []string{name}
		}
		if node.Kind == syntax.Column && len(node.Path) == 1 {
			it.column = node.Path[0]
		}
	}
	node.Walk(func(n *syntax.Node) {
		if n.Kind == syntax.Call && syntax.IsGenerator(n.Text) {
			p.Fail(n.Offset, "%s is not allowed here; explode, posexplode or inline of one argument may be a whole entry of the list", n.Text)
		}
	})
	it.picks = picks(node)
	return it
}

// columnsRead gives the source's columns that a list names, and whether its * reads all the others too.
func columnsRead(list []item) (named []string, all bool) {
	for _, it := range list {
		named, all = append(named, it.reads...), all || it.star && it.text == ""
	}
	return named, all
}

func picks(node *syntax.Node) bool {
	if node.Kind == syntax.Field || node.Kind == syntax.Subscript {
		return picks(node.Args[0])
	}
	return node.Kind == syntax.Column
}

func implicitName(node *syntax.Node) string {
	switch node.Kind {
	case syntax.Column:
		return node.Path[len(node.Path)-1]
	case syntax.Field:
		return node.Text
	case syntax.Cast:
		return implicitName(node.Args[0])
	}
	return ""
}

var manyRowFunctions = strings.Fields(`any any_value approx_count_distinct array_agg avg bool_and bool_or collect_list collect_set
	corr count count_if cume_dist dense_rank every first first_value lag last last_value lead listagg max max_by mean median min min_by
	mode nth_value ntile percent_rank percentile rank row_number some stddev stddev_pop stddev_samp string_agg sum var_pop var_samp variance`)

// checkRowByRow looks at tokens, since count(*) and OVER would not even parse.
func checkRowByRow(text string) error {
	t := syntax.Scan(text, 0)
	for t.Kind != syntax.EndToken && t.Kind != syntax.InvalidToken {
		next := syntax.Scan(text, t.End)
		if next.Is("(") && (t.Is("over") || slices.ContainsFunc(manyRowFunctions, t.Is)) {
			return syntax.ErrorAt(text, t.Start, t.Text+" needs many rows; a load takes row expressions, not aggregates or windows")
		}
		t = next
	}
	return nil
}

func checkDistinct(what string, names []string) error {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		key := strings.ToLower(name)
		if seen[key] {
			return fmt.Errorf("%s names the column %q twice", what, name)
		}
		seen[key] = true
	}
	return nil
}

package copyinto

import (
	"fmt"
	"slices"
	"strings"

	"github.com/levee/levee/internal/sqlsyntax"
)

// An item is one entry of a SELECT list.
type item struct {
	text   string // the expression, or "" for *
	name   string // of the result, or "" if it has none
	column string // the expression's one name, if it is no more than that
}

func parseSelect(text string) ([]item, error) {
	if text == "" {
		return nil, nil
	}
	if err := checkRowByRow(text); err != nil {
		return nil, err
	}
	p := sqlsyntax.NewParser(text)
	list := []item{parseItem(p, text)}
	for p.Accept(",") {
		list = append(list, parseItem(p, text))
	}
	if p.Peek().Kind != sqlsyntax.EndToken {
		p.Want("a comma or the end of the list")
	}
	return list, p.Err()
}

func parseItem(p *sqlsyntax.Parser, text string) item {
	if p.Accept("*") {
		return item{}
	}
	start := p.Peek().Start
	node := p.Expr()
	if p.Err() != nil {
		return item{}
	}
	it := item{text: text[start:p.Offset()], name: implicitName(node)}
	if node.Kind == sqlsyntax.Column && len(node.Path) == 1 {
		it.column = node.Path[0]
	}
	if kind := p.Peek().Kind; p.Accept("as") || kind == sqlsyntax.WordToken || kind == sqlsyntax.NameToken {
		it.name = p.Name()
	}
	return it
}

func implicitName(node *sqlsyntax.Node) string {
	switch node.Kind {
	case sqlsyntax.Column:
		return node.Path[len(node.Path)-1]
	case sqlsyntax.Field:
		return node.Text
	case sqlsyntax.Cast:
		return implicitName(node.Args[0])
	}
	return ""
}

var manyRowFunctions = strings.Fields(`any any_value approx_count_distinct array_agg avg bool_and bool_or collect_list collect_set
	corr count count_if cume_dist dense_rank every first first_value lag last last_value lead listagg max max_by mean median min min_by
	mode nth_value ntile percent_rank percentile rank row_number some stddev stddev_pop stddev_samp string_agg sum var_pop var_samp variance`)

// checkRowByRow looks at tokens, since count(*) and OVER would not even parse.
func checkRowByRow(text string) error {
	t := sqlsyntax.Scan(text, 0)
	for t.Kind != sqlsyntax.EndToken && t.Kind != sqlsyntax.InvalidToken {
		next := sqlsyntax.Scan(text, t.End)
		if next.Is("(") && (t.Is("over") || slices.ContainsFunc(manyRowFunctions, t.Is)) {
			return sqlsyntax.ErrorAt(text, t.Start, t.Text+" needs many rows; a load takes row expressions, not aggregates or windows")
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

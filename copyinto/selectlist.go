package copyinto

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/table/seam"
)

// An item is one entry of a SELECT list.
type item struct {
	node      *syntax.Node // the expression, the argument of generator, the struct before .*, or nil for *
	star      bool         // it is * or struct.*
	names     []string     // of its results, or nil if it has none
	column    string       // the expression's one name, if it is no more than that
	generator string       // the function that makes rows, if any
}

// selectList gives the options' list, which is nil if they have none, and what binds it.
func (o *Options) selectList(ctx context.Context) (list []item, _ *expr.Binder, err error) {
	parsed := o.internal.List
	if o.Select != "" {
		if parsed, err = parseSelect(ctx, o.Select, o.Args); err != nil {
			return nil, nil, err
		}
	}
	for _, entry := range parsed.Items {
		it, err := newItem(entry, parsed.Binder)
		if err != nil {
			return nil, nil, err
		}
		if it.generator != "" && slices.ContainsFunc(list, func(it item) bool { return it.generator != "" }) {
			return nil, nil, errors.New("it may have only one of explode, posexplode and inline")
		}
		list = append(list, it)
	}
	return list, parsed.Binder, nil
}

func parseSelect(ctx context.Context, text string, args []any) (list seam.SelectList, err error) {
	p := syntax.NewParser(text)
	var trees []*syntax.Node
	for more := true; more; more = p.Accept(",") {
		entry := p.SelectItem()
		list.Items, trees = append(list.Items, entry), append(trees, entry.Expr)
	}
	if p.Peek().Kind != syntax.EndToken {
		p.Want("a comma or the end of the list")
	}
	if p.Err() != nil {
		return list, p.Err()
	}
	if list.Binder, err = expr.NewBinder(text, &expr.Options{Context: ctx, Args: args}); err != nil {
		return list, err
	}
	return list, list.Binder.CheckArgsUsed(trees...)
}

func newItem(entry *syntax.SelectItem, binder *expr.Binder) (it item, err error) {
	n := entry.Expr
	if it = (item{node: n, names: entry.Aliases}); entry.Alias != "" {
		it.names = []string{entry.Alias}
	}
	switch {
	case n.Kind == syntax.Star && len(n.Args) > 0:
		return it, binder.Errorf(entry.Start, "EXCEPT is not supported")
	case n.Kind == syntax.Star && len(n.Path) == 0:
		return item{star: true}, nil
	case n.Kind == syntax.Star:
		return item{star: true, node: &syntax.Node{Kind: syntax.Column, Offset: n.Offset, Path: n.Path}}, nil
	case n.IsExplode():
		it.generator, it.node = n.Text, n.Args[0]
	case len(it.names) > 1:
		return it, binder.Errorf(entry.Start, "only explode, posexplode and inline take several names")
	default:
		if name := implicitName(n); it.names == nil && name != "" {
			it.names = []string{name}
		}
		if n.Kind == syntax.Column && len(n.Path) == 1 {
			it.column = n.Path[0]
		}
	}
	it.node.Walk(func(n *syntax.Node) {
		switch {
		case err != nil || n.Kind != syntax.Call || len(n.Path) > 1:
		case slices.Contains(manyRowFunctions, n.Text):
			err = binder.Errorf(n.Offset, needsManyRows, cmp.Or(strings.Join(n.Path, "."), n.Text))
		case n.Over != nil:
			err = binder.Errorf(n.Over.Offset, needsManyRows, "OVER")
		case syntax.IsGenerator(n.Text):
			err = binder.Errorf(n.Offset, "%s is not allowed here; explode, posexplode or inline of one argument may be a whole entry of the list", n.Text)
		}
	})
	return it, err
}

// columnsRead gives the source's columns that a list names, and whether its * reads all the others too.
func columnsRead(list []item) (named []string, all bool) {
	for _, it := range list {
		if it.node == nil {
			all = true
			continue
		}
		it.node.Walk(func(n *syntax.Node) {
			if n.Kind == syntax.Column {
				named = append(named, n.Path[0])
			}
		})
	}
	return named, all
}

// picks reports whether an expression only picks values out of the source's columns.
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

const needsManyRows = "%s needs many rows; a load takes row expressions, not aggregates or windows"

var manyRowFunctions = strings.Fields(`any any_value approx_count_distinct array_agg avg bool_and bool_or collect_list collect_set
	corr count count_if cume_dist dense_rank every first first_value lag last last_value lead listagg max max_by mean median min min_by
	mode nth_value ntile percent_rank percentile rank row_number some stddev stddev_pop stddev_samp string_agg sum var_pop var_samp variance`)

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

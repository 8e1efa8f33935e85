package syntax

import (
	"math/bits"
	"slices"
)

// maxGroupingSets is as many as a CUBE of twelve keys has.
const maxGroupingSets = 1 << 12

// groupBy takes a GROUP BY clause, or returns nil.
func (p *Parser) groupBy() *GroupBy {
	g := &GroupBy{Span: Span{Start: p.token.Start}}
	if !p.Accept("group") {
		return nil
	}
	p.Expect("by")
	if g.All = p.acceptLoneAll(); !g.All {
		p.groupingItems(g)
	}
	g.End = p.taken
	return g
}

func (p *Parser) groupingItems(g *GroupBy) {
	sets, plain := [][]int{{}}, true
	var common [][]int // the keys outside ROLLUP, CUBE and GROUPING SETS
	for more := true; more; more = p.Accept(",") {
		if item := p.groupingSets(g); item != nil {
			sets, plain = p.product(sets, item), false
		} else {
			common = append(common, g.add(p.Expr()))
		}
	}
	switch {
	case p.At("grouping", "sets"):
		p.Fail(p.token.Start, "GROUPING SETS after a list of keys is not supported; write GROUP BY GROUPING SETS (…)")
	case !plain:
		g.Sets = p.product([][]int{slices.Concat(common...)}, sets)
	case p.Accept("with", "rollup"):
		g.Sets = p.rollup(common)
	case p.Accept("with", "cube"):
		g.Sets = p.cube(common)
	}
}

func (g *GroupBy) add(keys ...*Node) []int {
	indexes := make([]int, len(keys))
	for i := range keys {
		indexes[i] = len(g.Keys) + i
	}
	g.Keys = append(g.Keys, keys...)
	return indexes
}

// groupingSets takes a ROLLUP, CUBE or GROUPING SETS, or returns nil.
func (p *Parser) groupingSets(g *GroupBy) (sets [][]int) {
	set := func(*Parser) []int {
		if p.Accept("(", ")") {
			return []int{}
		}
		key := p.Expr()
		if p.err == nil && p.text[key.Offset] == '(' {
			return g.add(key.members()...)
		}
		return g.add(key)
	}
	switch {
	case p.Accept("rollup", "("):
		sets = p.rollup(Separated(p, set))
	case p.Accept("cube", "("):
		sets = p.cube(Separated(p, set))
	case p.Accept("grouping", "sets", "("):
		outer := p.enter()
		for more := true; more && p.allowSets(len(sets)); more = p.Accept(",") {
			inner := p.groupingSets(g)
			if inner == nil {
				inner = [][]int{set(p)}
			}
			sets = append(sets, inner...)
		}
		p.leave(outer)
	default:
		return nil
	}
	p.Expect(")")
	return sets
}

func (p *Parser) allowSets(count int) bool {
	if count > maxGroupingSets {
		p.Fail(p.taken, "GROUP BY has more than %d grouping sets", maxGroupingSets)
	}
	return p.err == nil
}

// union makes one set of several.
func (p *Parser) union(sets ...[]int) []int {
	set := []int{}
	for _, part := range sets {
		if p.repeat(p.taken, len(part)+1) {
			set = append(set, part...)
		}
	}
	return set
}

func (p *Parser) rollup(parts [][]int) (sets [][]int) {
	for n := len(parts); n >= 0 && p.allowSets(len(parts)+1); n-- {
		sets = append(sets, p.union(parts[:n]...))
	}
	return sets
}

func (p *Parser) cube(parts [][]int) [][]int {
	sets := [][]int{{}}
	if p.allowSets(1 << min(len(parts), bits.Len(maxGroupingSets))) {
		for _, part := range parts {
			sets = p.product(sets, [][]int{part, {}})
		}
	}
	return sets
}

func (p *Parser) product(left, right [][]int) (sets [][]int) {
	if !p.allowSets(len(left) * len(right)) {
		return nil
	}
	for _, a := range left {
		for _, b := range right {
			sets = append(sets, p.union(a, b))
		}
	}
	return sets
}

package syntax

import "fmt"

// What is here keeps a tree shallow and about as large as its text, so that
// those who recurse over it need no limits of their own.

// maxRepeats bounds the nodes that shorthand, such as CUBE, may stand for.
const maxRepeats = 1 << 20

var queryTooDeep = fmt.Sprintf("the query is nested more than %d deep, counting each join, set operation and WITH entry", MaxDepth)

// A level is the part of a query being read: a SELECT, or what is in parentheses.
type level struct {
	tallest int // the height of the tallest tree in it
	links   int // joins and the like, which each make it one taller
	windows []windowUse
}

// enter starts a level. The result is for leave.
func (p *Parser) enter() level {
	outer := p.level
	p.level = level{}
	if p.nesting++; p.nesting > MaxDepth {
		p.Fail(p.token.Start, "%s", queryTooDeep)
	}
	return outer
}

// leave ends a level, and gives its height.
func (p *Parser) leave(outer level) int {
	p.link()
	height := p.level.tallest + p.level.links
	outer.tallest = max(outer.tallest, height)
	outer.windows = append(outer.windows, p.level.windows...)
	p.level = outer
	if p.nesting--; p.nesting == 0 {
		p.resolveWindows(nil)
		p.level = level{}
	}
	return height
}

func (p *Parser) link() {
	if p.level.links++; p.level.tallest+p.level.links > MaxDepth {
		p.Fail(p.token.Start, "%s", queryTooDeep)
	}
}

// raise makes a node taller than its children.
func (p *Parser) raise(n *Node, children ...*Node) {
	for _, child := range children {
		n.height = max(n.height, child.height+1)
	}
	if n.height >= MaxDepth {
		p.Fail(n.Offset, "%s", tooDeep)
	}
	p.level.tallest = max(p.level.tallest, n.height)
}

// repeat accounts for nodes that the tree has more often than the text.
func (p *Parser) repeat(at, count int) bool {
	if p.repeats += count; p.repeats > maxRepeats {
		p.Fail(at, "the query is too complex")
	}
	return p.err == nil
}

// share reports whether trees may be used in so many more places.
func (p *Parser) share(at int, what string, times int, trees ...*Node) bool {
	size := 0
	for _, tree := range trees {
		tree.Walk(func(n *Node) {
			if size += 1 + len(n.Text)/64; n.Query != nil {
				p.Fail(n.Offset, "a subquery is not supported in %s", what)
			}
		})
	}
	return p.repeat(at, min(size, maxRepeats)*min(times, maxRepeats))
}

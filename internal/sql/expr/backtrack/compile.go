// Package backtrack matches everyday regular expressions several times as fast as package
// regexp, with its results and without allocating. It gives up on a text that takes it more
// than linear time, which is then left to regexp.
package backtrack

import (
	"math"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

type kind uint8

const (
	accept    kind = iota
	literal        // text
	repeat         // from least to most characters of a class
	choice         // next, or failing that other
	save           // the offset, in a slot
	assertion      // holds
)

// A state is a step of a match, and all that must follow it.
type state struct {
	kind        kind
	next, other *state
	text        string
	class       *class
	least, most int
	lazy        bool
	slot        int
	holds       syntax.EmptyOp
	starts      *starts
}

// starts has each byte that may come next in a match, and at atEnd the end of the text.
type starts [atEnd + 1]bool

const atEnd = 256

// A class is a set of characters.
type class struct {
	ascii  [256]bool // false for the bytes of other characters
	ranges []rune    // in pairs, ascending
}

// A Program is a compiled pattern. It is safe for concurrent use.
type Program struct {
	start    *state
	anchored bool
	prefix   string // of every match
	// leading, if set, is an unbounded repeat that every match starts with. Where a match
	// fails, so does one from any later character of the same run.
	leading *class
}

const maxStates = 1000

type compiler struct {
	states  []*state
	refused bool
}

// Compile gives nil for a pattern that is not valid, is large, or repeats what may be empty.
func Compile(pattern string) *Program {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil
	}
	var c compiler
	p := &Program{start: c.compile(tree, c.add(state{kind: accept}))}
	if c.refused {
		return nil
	}
	for _, s := range c.states {
		s.findStarts()
	}
	first := p.start
	for first.kind == save {
		first = first.next
	}
	p.anchored, p.prefix = first.holds == syntax.EmptyBeginText, first.text
	if first.kind == repeat && first.most == math.MaxInt {
		p.leading = first.class
	}
	return p
}

func (c *compiler) add(s state) *state {
	c.states, c.refused = append(c.states, &s), c.refused || len(c.states) == maxStates
	return &s
}

var assertions = map[syntax.Op]syntax.EmptyOp{
	syntax.OpBeginLine: syntax.EmptyBeginLine, syntax.OpEndLine: syntax.EmptyEndLine,
	syntax.OpBeginText: syntax.EmptyBeginText, syntax.OpEndText: syntax.EmptyEndText,
	syntax.OpWordBoundary: syntax.EmptyWordBoundary, syntax.OpNoWordBoundary: syntax.EmptyNoWordBoundary,
}

// compile gives the state that matches a tree and goes on to next.
func (c *compiler) compile(tree *syntax.Regexp, next *state) *state {
	if c.refused {
		return next
	}
	if one := classOf(tree); one != nil && (tree.Op != syntax.OpLiteral || !isPlain(tree)) {
		return c.add(state{kind: repeat, class: one, least: 1, most: 1, next: next})
	}
	switch tree.Op {
	case syntax.OpEmptyMatch:
	case syntax.OpLiteral:
		if isPlain(tree) {
			return c.add(state{kind: literal, text: string(tree.Rune), next: next})
		}
		for _, r := range slices.Backward(tree.Rune) {
			next = c.compile(&syntax.Regexp{Op: syntax.OpLiteral, Flags: tree.Flags, Rune: []rune{r}}, next)
		}
	case syntax.OpConcat:
		for _, part := range slices.Backward(tree.Sub) {
			next = c.compile(part, next)
		}
	case syntax.OpAlternate:
		rest := c.compile(tree.Sub[len(tree.Sub)-1], next)
		for _, part := range slices.Backward(tree.Sub[:len(tree.Sub)-1]) {
			rest = c.add(state{kind: choice, next: c.compile(part, next), other: rest})
		}
		return rest
	case syntax.OpCapture:
		inner := c.compile(tree.Sub[0], c.add(state{kind: save, slot: 2*tree.Cap + 1, next: next}))
		return c.add(state{kind: save, slot: 2 * tree.Cap, next: inner})
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat:
		return c.repetition(tree, next)
	default:
		holds, known := assertions[tree.Op]
		c.refused = !known
		return c.add(state{kind: assertion, holds: holds, next: next})
	}
	return next
}

func (c *compiler) repetition(tree *syntax.Regexp, next *state) *state {
	body, least, most, lazy := tree.Sub[0], tree.Min, tree.Max, tree.Flags&syntax.NonGreedy != 0
	switch tree.Op {
	case syntax.OpStar:
		least, most = 0, -1
	case syntax.OpPlus:
		least, most = 1, -1
	case syntax.OpQuest:
		least, most = 0, 1
	}
	if most < 0 {
		most = math.MaxInt
	}
	if one := classOf(body); one != nil {
		return c.add(state{kind: repeat, class: one, least: least, most: most, lazy: lazy, next: next})
	}
	if c.refused = most > 1 && mayBeEmpty(body); c.refused {
		return next
	}
	optional := func(fork, again *state) *state {
		if fork.next, fork.other = c.compile(body, again), next; lazy {
			fork.next, fork.other = fork.other, fork.next
		}
		return fork
	}
	rest := next
	if most == math.MaxInt {
		loop := c.add(state{kind: choice})
		rest, most = optional(loop, loop), least
	}
	for range most - least {
		rest = optional(c.add(state{kind: choice}), rest)
	}
	for range least {
		rest = c.compile(body, rest)
	}
	return rest
}

// isPlain reports whether a literal matches its own bytes alone. U+FFFD also stands for bad UTF-8.
func isPlain(literal *syntax.Regexp) bool {
	return literal.Flags&syntax.FoldCase == 0 && !strings.ContainsRune(string(literal.Rune), utf8.RuneError)
}

func mayBeEmpty(tree *syntax.Regexp) bool {
	switch tree.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return false
	case syntax.OpAlternate, syntax.OpCapture, syntax.OpPlus:
		return slices.ContainsFunc(tree.Sub, mayBeEmpty)
	case syntax.OpRepeat:
		return tree.Min == 0 || mayBeEmpty(tree.Sub[0])
	case syntax.OpConcat:
		return !slices.ContainsFunc(tree.Sub, func(part *syntax.Regexp) bool { return !mayBeEmpty(part) })
	}
	return true
}

// classOf gives nil unless a tree matches exactly one character.
func classOf(tree *syntax.Regexp) *class {
	one := &class{}
	switch {
	case tree.Op == syntax.OpCharClass:
		one.ranges = tree.Rune
	case tree.Op == syntax.OpAnyChar:
		one.ranges = []rune{0, unicode.MaxRune}
	case tree.Op == syntax.OpAnyCharNotNL:
		one.ranges = []rune{0, '\n' - 1, '\n' + 1, unicode.MaxRune}
	case tree.Op == syntax.OpLiteral && len(tree.Rune) == 1:
		first := tree.Rune[0]
		one.ranges = []rune{first, first}
		for r := unicode.SimpleFold(first); r != first && tree.Flags&syntax.FoldCase != 0; r = unicode.SimpleFold(r) {
			one.ranges = append(one.ranges, r, r)
		}
		slices.Sort(one.ranges)
	default:
		return nil
	}
	for pair := range slices.Chunk(one.ranges, 2) {
		for r := pair[0]; r <= pair[1] && r < utf8.RuneSelf; r++ {
			one.ascii[r] = true
		}
	}
	return one
}

// findStarts ends, as every loop takes a character.
func (s *state) findStarts() *starts {
	if s.starts != nil {
		return s.starts
	}
	var set starts
	include := func(other *state) {
		for i, may := range other.findStarts() {
			set[i] = set[i] || may
		}
	}
	switch {
	case s.kind == accept:
		for i := range set {
			set[i] = true
		}
	case s.kind == literal:
		set[s.text[0]] = true
	case s.kind == repeat:
		copy(set[:], s.class.ascii[:])
		wide := slices.ContainsFunc(s.class.ranges, func(r rune) bool { return r >= utf8.RuneSelf })
		for i := utf8.RuneSelf; i < atEnd; i++ {
			set[i] = wide
		}
		if s.least == 0 {
			include(s.next)
		}
	case s.kind == choice:
		include(s.next)
		include(s.other)
	case s.holds == syntax.EmptyEndText:
		set[atEnd] = true
	default:
		include(s.next)
	}
	s.starts = &set
	return s.starts
}

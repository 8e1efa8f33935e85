package expr

import (
	"fmt"
	"slices"

	"github.com/levee/levee/internal/sql/syntax"
)

// A Tree is an expression that has been parsed, with the arguments and the options of
// its statement. It may be bound any number of times.
type Tree struct {
	Node   *syntax.Node
	binder *Binder
	whole  bool // it is all of the binder's text
	quoted bool // it is one of several texts, so an error must say which
}

// Tree takes a node that was parsed from the Binder's text, or made with offsets in it.
func (x *Binder) Tree(n *syntax.Node) *Tree { return &Tree{Node: n, binder: x} }

// ColumnTree is a name, which no text has.
func ColumnTree(path ...string) *Tree {
	n := &syntax.Node{Kind: syntax.Column, Path: path}
	return (&Binder{&environment{}, n.String()}).Tree(n)
}

// Parse reads texts that share their arguments and their current time. Each ? is
// numbered across the texts. An argument that none of them uses is an error.
func Parse(texts []string, opts *Options) ([]*Tree, error) {
	env, err := newEnvironment(opts)
	if err != nil {
		return nil, err
	}
	trees, nodes, marks := make([]*Tree, len(texts)), make([]*syntax.Node, len(texts)), int64(0)
	for i, text := range texts {
		trees[i] = &Tree{binder: &Binder{env, text}, whole: true, quoted: len(texts) > 1}
		if nodes[i], err = syntax.Parse(text); err != nil {
			return nil, trees[i].explain(err, nil)
		}
		own, _ := marksIn(nodes[i])
		for mark := range own {
			mark.Count += marks
		}
		trees[i].Node, marks = nodes[i], marks+int64(len(own))
	}
	return trees, env.CheckArgsUsed(nodes...)
}

// String gives the expression as it was written: with the marks of its arguments and the
// calls of its functions, and never their values or their bodies.
func (t *Tree) String() string {
	if t.whole {
		return t.binder.text
	}
	return t.Node.String()
}

// Bind binds the tree to the columns of the inputs, which are numbered across them in order.
func (t *Tree) Bind(inputs ...Input) (*Expr, error) {
	if found, what := t.Node.QueryOnly(); found != nil {
		return nil, t.binder.Errorf(found.Offset, "%s is not supported here", what)
	}
	b := t.binder.start(t.Node, inputs)
	e, err := b.finish(b.result(b.bind(t.Node)))
	if err != nil {
		return nil, t.explain(err, inputs)
	}
	return e, nil
}

func (t *Tree) explain(err error, inputs []Input) error {
	visible := slices.DeleteFunc(slices.Clone(inputs), func(in Input) bool { return in.Hidden })
	switch {
	case len(visible) == 1 && len(inputs) > 1:
		return fmt.Errorf("in %.60q, which sees only the columns of %s: %w", t, visible[0].Qualifier, err)
	case t.quoted:
		return fmt.Errorf("in %.60q: %w", t, err)
	}
	return err
}

package tables

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/stmt"
)

// places remembers the texts that a statement hands to the layers below, so that
// an error in one can be shown where the user wrote it.
type places struct{ texts []handedText }

type handedText struct {
	text string
	// tree is what the text was written from. If it is nil, the text is a part of
	// the statement, from start on.
	tree  *syntax.Node
	start int
}

// write gives a tree as text.
func (ps *places) write(tree *syntax.Node) string {
	text := tree.String()
	ps.texts = append(ps.texts, handedText{text: text, tree: tree, start: tree.Offset})
	return text
}

// cut gives an expression as it was written.
func (ps *places) cut(s *stmt.State, e expression) string {
	text := s.Text[e.Start:e.End]
	ps.texts = append(ps.texts, handedText{text: text, start: e.Start})
	return text
}

// place moves an error about one of the texts to the statement. One about another
// text, such as a stored constraint, loses its line and column.
func (ps *places) place(err error) error {
	if _, placed := errors.AsType[*stmt.PlacedError](err); placed {
		return err
	}
	fault, ok := errors.AsType[*syntax.Error](err)
	if !ok {
		return err
	}
	i := slices.IndexFunc(ps.texts, func(h handedText) bool { return h.text == fault.Source })
	if i < 0 {
		return stmt.Unplaced(err)
	}
	unplaced := stmt.Unplaced(err)
	message := strings.Replace(unplaced.Error(), fmt.Sprintf("in %.60q: ", fault.Source), "", 1)
	return stmt.At(ps.texts[i].origin(fault.Offset), &reworded{message, unplaced})
}

// origin relies on a tree's text parsing to a tree of the same shape.
func (h handedText) origin(offset int) int {
	if h.tree == nil {
		return h.start + offset
	}
	parsed, err := syntax.Parse(h.text)
	if err != nil {
		return h.start
	}
	written, read := offsets(h.tree), offsets(parsed)
	if i := slices.Index(read, offset); i >= 0 && len(read) == len(written) {
		return written[i]
	}
	return h.start
}

func offsets(tree *syntax.Node) (all []int) {
	tree.Walk(func(n *syntax.Node) { all = append(all, n.Offset) })
	return all
}

// A reworded error has another message than its cause.
type reworded struct {
	message string
	cause   error
}

func (e *reworded) Error() string { return e.message }
func (e *reworded) Unwrap() error { return e.cause }

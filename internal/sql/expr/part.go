package expr

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/sql/syntax"
)

// A Digest stands for what a Part computes or a constant holds, wherever it was written.
type Digest [sha256.Size]byte

// A recipe tells kernels apart, which as closures cannot be compared. Binding
// one operation to the same types and constants makes the same nodes in the same order.
type recipe struct {
	operation Digest
	step      int
}

func newRecipe(what string, at *syntax.Node, args []*node) recipe {
	h := new(bytes.Buffer)
	if what == "combine" {
		fmt.Fprintf(h, "%d %q %v", at.Kind, at.Text, at.Type)
	}
	fmt.Fprint(h, what)
	for _, arg := range args {
		fmt.Fprintf(h, ",%q%d", arg.typ, arg.chars)
		if arg.op == opConstant {
			writeValue(h, arg.constant, 0)
		}
	}
	return recipe{operation: sha256.Sum256(h.Bytes())}
}

// writeValue writes different values of one type differently.
func writeValue(w *bytes.Buffer, arr arrow.Array, row int) {
	if isNull(arr.DataType()) || arr.IsNull(row) {
		fmt.Fprint(w, "null;")
		return
	}
	if w.Len() > 1<<16 { // a digest stands for all so far, so a long array needs no long text
		sum := sha256.Sum256(w.Bytes())
		w.Reset()
		w.Write(sum[:])
	}
	switch arr := arr.(type) {
	case *array.Struct:
		fmt.Fprint(w, "{")
		for i := range arr.NumField() {
			writeValue(w, arr.Field(i), row)
		}
	case array.ListLike:
		start, end := arr.ValueOffsets(row)
		fmt.Fprint(w, "[", end-start, ":")
		for i := start; i < end; i++ {
			writeValue(w, arr.ListValues(), int(i))
		}
	case *array.String, *array.Binary:
		if s := textsOf(arr).at(row); len(s) <= sha256.Size {
			fmt.Fprintf(w, "%q;", s)
		} else {
			fmt.Fprintf(w, "%x;", sha256.Sum256(asBytes(s)))
		}
	default:
		fmt.Fprintf(w, "%#v;", valueAt(arr, row))
	}
}

// DigestOf stands for the type and the first value of an array.
func DigestOf(arr arrow.Array) Digest {
	h := new(bytes.Buffer)
	fmt.Fprintf(h, "%q", arr.DataType())
	writeValue(h, arr, 0)
	return sha256.Sum256(h.Bytes())
}

// DigestOfRow stands for the values of a row, among rows of the same types.
func DigestOfRow(columns []arrow.Array, row int) Digest {
	h := new(bytes.Buffer)
	for _, column := range columns {
		writeValue(h, column, row)
	}
	return sha256.Sum256(h.Bytes())
}

// A Part is the top of a term, cut off from the terms that are its inputs.
type Part struct {
	Inputs []*Term
	// Digest is equal for parts that compute the same of the same input types.
	Digest Digest

	expr *Expr
}

// Cut takes a term down to its leaves, and to the terms below it that isInput
// chooses. Leaves with one handle are one input, and constants are none.
func (x *Binder) Cut(t *Term, isInput func(*Term) bool) *Part {
	p, h := &Part{}, new(bytes.Buffer)
	copies, numbers := map[any]*node{}, map[*node]int{}
	var cut func(n *node) *node
	cut = func(n *node) *node {
		key := n.leaf
		if key == nil {
			key = n
		}
		if known := copies[key]; known != nil {
			fmt.Fprint(h, "#", numbers[known], ";")
			return known
		}
		copied := *n
		copies[key], numbers[&copied] = &copied, len(numbers)
		switch {
		case n.op == opConstant:
			fmt.Fprint(h, "constant", DigestOf(n.constant))
		case n.leaf != nil || n != (*node)(t) && isInput((*Term)(n)):
			fmt.Fprintf(h, "input%q", n.typ)
			copied = node{op: opColumn, typ: n.typ, column: &Column{Index: len(p.Inputs)}, syntax: n.syntax}
			p.Inputs = append(p.Inputs, (*Term)(n))
		default:
			fmt.Fprintf(h, "%v%q%d(", n.recipe, n.typ, len(n.args))
			copied.args = make([]*node, len(n.args))
			for i, arg := range n.args {
				copied.args[i] = cut(arg)
			}
		}
		return &copied
	}
	p.expr = (&source{Binder: x}).expr(cut((*node)(t)))
	p.expr.columns = nil // its inputs may be intervals, which no column is
	p.Digest = sha256.Sum256(h.Bytes())
	return p
}

// Eval gives a value for each row of the inputs. It is safe for concurrent use.
func (p *Part) Eval(inputs []arrow.Array, rows int) (arrow.Array, error) {
	return p.expr.Eval(inputs, rows)
}

// WithContext is [Expr.WithContext].
func (p *Part) WithContext(ctx context.Context) *Part {
	return &Part{p.Inputs, p.Digest, p.expr.WithContext(ctx)}
}

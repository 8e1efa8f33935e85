package expr

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/arrays"
)

func (b *binder) concat(args []*node) *node {
	if slices.ContainsFunc(args, func(n *node) bool { return isList(n.typ) }) {
		return b.concatLists(args)
	}
	t := stringType
	if len(args) > 0 && !slices.ContainsFunc(args, func(n *node) bool { return !isBinary(n.typ) }) {
		t = binaryType
	}
	for i, arg := range args {
		args[i] = b.coerce(arg, t)
	}
	return b.apply(t, func(c *call) (arrow.Array, error) { return join(c, c.args, nil) }, args...)
}

func (b *binder) concatWith(args []*node) *node {
	for i, arg := range args {
		if i > 0 && isList(arg.typ) { // its elements that are not null, or else nothing
			arg = b.arrayJoin([]*node{arg, args[0]}, errNull)
		}
		args[i] = b.coerce(arg, stringType)
	}
	return b.add(&node{op: opCallOnNull, typ: stringType, args: args, kernel: func(c *call) (arrow.Array, error) {
		c.valid.and(validity(c.args[0], c.rows))
		return join(c, c.args[1:], c.args[0])
	}})
}

// A piece is a vector that join copies from.
type piece struct {
	spans
	source []byte
	valid  bitmap // nil if none is null
}

func pieceOf(arr arrow.Array, rows int) (p piece, bytes int64) {
	values := textsOf(arr)
	if p.spans, p.source = values.spans, values.padded(); arr.NullN() > 0 {
		p.valid = validity(arr, rows)
	}
	return p, int64(len(values.all())) * int64(rows/arr.Len())
}

// join joins the values of each row that are not null, with a separator if there is one.
func join(c *call, args []arrow.Array, separators arrow.Array) (arrow.Array, error) {
	var separator piece
	var most, each int64
	if separators != nil {
		separator, each = pieceOf(separators, c.rows)
	}
	pieces := make([]piece, len(args))
	for i, arg := range args {
		var size int64
		pieces[i], size = pieceOf(arg, c.rows)
		most = min(most+size+each*int64(min(i, 1)), maxBytes+1)
	}
	if err := c.charge(most); err != nil {
		return nil, err
	}
	offsets, data := make([]int32, c.rows+1), make([]byte, most)
	for row := range c.rows {
		if offsets[row+1] = offsets[row]; c.valid.has(row) {
			offsets[row+1] = int32(joinRow(data, int(offsets[row]), pieces, &separator, row))
		}
	}
	return assemble(c.typ, c.rows, c.valid, [][]byte{arrow.GetBytes(offsets), data[:offsets[c.rows]]}), nil
}

// joinRow writes at an offset, and gives the one after.
func joinRow(data []byte, at int, pieces []piece, separator *piece, row int) int {
	var between, size int32 // of the separator, which the first piece goes without
	if separator.source != nil {
		between, size = separator.span(row)
		size -= between
	}
	pending := 0
	for i := range pieces {
		p := &pieces[i]
		if p.valid != nil && !p.valid.has(row) {
			continue
		}
		if pending == 1 {
			data[at] = separator.source[between]
		} else if pending > 0 {
			arrays.CopyText(data, at, separator.source, int(between), pending)
		}
		start, end := p.span(row)
		arrays.CopyText(data, at+pending, p.source, int(start), int(end-start))
		at, pending = at+pending+int(end-start), int(size)
	}
	return at
}

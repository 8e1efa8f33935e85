package pqwrite

import (
	"bytes"

	"github.com/apache/arrow-go/v18/arrow"
)

// boolEncoder leaves a byte for each value in the page, to be packed when it ends.
type boolEncoder struct{ hasFalse, hasTrue bool }

func (e *boolEncoder) weigh(_ arrow.ArrayData, from, to int) int { return to - from }

func (e *boolEncoder) dictionary() dictionary { return nil }

func (e *boolEncoder) add(p *page, sel selection, s *scratch) error {
	values := resize(&s.converted, sel.to-sel.from)
	expandBits(values, sel.data.Buffers()[1].Bytes(), sel.data.Offset()+sel.from)
	values = gather(&s.dense, values, sel)
	e.hasFalse = e.hasFalse || bytes.IndexByte(values, 0) >= 0
	e.hasTrue = e.hasTrue || bytes.IndexByte(values, 1) >= 0
	p.plain = append(p.plain, values...)
	return nil
}

func (e *boolEncoder) takeBounds() (b bounds) {
	if e.hasFalse || e.hasTrue {
		lowest, utmost := !e.hasFalse, e.hasTrue
		b = bounds{min: lowest, max: utmost, plainMin: cast[byte]([]bool{lowest}), plainMax: cast[byte]([]bool{utmost})}
	}
	*e = boolEncoder{}
	return b
}

package external

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/external/internal/csvlayout"
	"github.com/levee/levee/internal/textconv"
)

// A suspect is a column that was inferred to be text, though its first values are numbers or dates.
type suspect struct {
	name  string
	first []string
	guess *textconv.Guess
}

// findSuspects judges by the first rows of a file. It never returns nil.
func (d *csvDecoder) findSuspects(l *csvlayout.Layout) []suspect {
	suspects := []suspect{}
	for i, target := range l.Targets {
		if !d.isText(target) {
			continue
		}
		s := suspect{d.schema.Field(target).Name, d.fieldValues(l.Rows, i), textconv.NewGuess(d.values)}
		for _, value := range s.first {
			s.guess.Add([]byte(value))
		}
		if s.guess.Type().ID() != arrow.STRING {
			suspects = append(suspects, s)
		}
	}
	return suspects
}

// convict names the value that made a suspect text, if it is in the batch, and stops watching that column.
func (d *csvDecoder) convict(batch arrow.RecordBatch) (notices []string) {
	d.suspects = slices.DeleteFunc(d.suspects, func(s suspect) bool {
		at := batch.Schema().FieldIndices(s.name)
		if len(at) == 0 {
			return false
		}
		column := batch.Column(at[0]).(*array.String)
		for row := range column.Len() {
			if s.guess.Add([]byte(column.Value(row))); s.guess.Type().ID() != arrow.STRING {
				continue
			}
			if why := d.whyText(append(s.first, strings.TrimSpace(column.Value(row)))); why != "" {
				notices = append(notices, fmt.Sprintf("the column %q %s", s.name, why))
			}
			return true
		}
		return false
	})
	return notices
}

// summedBytes is the largest file whose columns are added up. People put totals under small tables.
const summedBytes = 1 << 20

// A totalsWatch tells whether the last row of a file looks like totals.
type totalsWatch struct {
	sums     []columnSum // nil if the file is not summed
	labelled bool
	hasGap   bool // the last row lacks a value
}

type columnSum struct {
	above, last float64
	terms       int // values above the last that are not zero
}

func newTotalsWatch(p piece, fields int) *totalsWatch {
	if p.start == 0 && p.limit == toEnd && p.Size <= summedBytes && p.decompressor() == nil {
		return &totalsWatch{sums: make([]columnSum, fields)}
	}
	return &totalsWatch{}
}

func (w *totalsWatch) add(batch arrow.RecordBatch, targets []int) {
	w.labelled, w.hasGap = endsWithTotals(batch, targets), false
	for i := range w.sums {
		if targets[i] < 0 {
			continue
		}
		column := batch.Column(targets[i])
		w.hasGap = w.hasGap || column.IsNull(column.Len()-1)
		switch column := column.(type) {
		case *array.Int32:
			addValues(&w.sums[i], column, column.Int32Values())
		case *array.Int64:
			addValues(&w.sums[i], column, column.Int64Values())
		case *array.Float64:
			addValues(&w.sums[i], column, column.Float64Values())
		case *array.Decimal128:
			unscaled := make([]int64, column.Len())
			for row, value := range column.Values()[:column.Len()] {
				unscaled[row] = int64(value.LowBits())
			}
			addValues(&w.sums[i], column, unscaled)
		}
	}
}

func addValues[T int32 | int64 | float64](sum *columnSum, column arrow.Array, values []T) {
	s, hasNulls := *sum, column.NullN() > 0
	for row, value := range values {
		if s.last != 0 {
			s.above, s.terms = s.above+s.last, s.terms+1
		}
		if s.last = float64(value); hasNulls && column.IsNull(row) {
			s.last = 0
		}
	}
	*sum = s
}

// found reports a label, or a sum too unlikely to be chance: 1, 2, 3 is not one.
func (w *totalsWatch) found() bool {
	return w.labelled || slices.ContainsFunc(w.sums, func(s columnSum) bool {
		return (s.terms > 2 || s.terms == 2 && w.hasGap && s.last != 3) && math.Abs(s.above-s.last) < 1e-9*math.Abs(s.last)
	})
}

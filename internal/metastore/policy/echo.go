package policy

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/expr"
)

// An echo is a value for a masked column that is just what the writer is shown in its place.
// It may be a mask's output on its way back, or chance: a birthday on the 1st of January
// under a mask that keeps the year. So a change is refused on two of three signs: the echo is
// text, most of the column's new values are echoes, and the writer has read masked values.
//
// No stored value has a say in this but through its mask, so the verdict tells the writer nothing.

// sampledRows is how many of the rows that an overwrite removes are compared with its new ones.
const sampledRows = 1 << 16

// Echoes counts those of one change. It is safe for concurrent use.
type Echoes struct {
	enforcer     *Enforcer
	hasReadMasks func() bool

	mu      sync.Mutex
	columns map[int]*echoCount
	sampled int
}

type echoCount struct {
	written, echoes int
	ofText          bool
	// replaced has what is shown of the sampled rows. It is complete before a row is inserted.
	replaced map[echoKey]bool
}

type echoKey struct {
	text string
	null bool
}

func keyAt(values arrow.Array, row int) echoKey {
	if arrays.IsNull(values, row) {
		return echoKey{null: true}
	}
	return echoKey{text: strings.TrimRight(values.ValueStr(row), " ")} // a char is padded
}

// Echoes starts the count for one change.
func (e *Enforcer) Echoes(hasReadMasks func() bool) *Echoes {
	w := &Echoes{enforcer: e, hasReadMasks: hasReadMasks, columns: map[int]*echoCount{}}
	for column := range e.hidden {
		if e.derived[column].formula == nil { // the table computes the others
			w.columns[column] = &echoCount{replaced: map[echoKey]bool{}}
		}
	}
	return w
}

// Updated takes visible rows as they are stored, and new values for them by column.
func (w *Echoes) Updated(ctx context.Context, stored []arrow.Array, rows int, values map[int]arrow.Array) error {
	for _, column := range slices.Sorted(maps.Keys(values)) {
		if w.columns[column] == nil {
			continue
		}
		var echoes []echoKey
		err := w.eachStandIn(ctx, column, stored, rows, func(row int, shown echoKey) {
			if shown == keyAt(values[column], row) {
				echoes = append(echoes, shown)
			}
		})
		if err != nil {
			return err
		}
		w.count(column, rows, echoes)
	}
	return nil
}

// Replaced takes visible rows that an overwrite removes, from one goroutine, for as long as it asks for more.
func (w *Echoes) Replaced(ctx context.Context, stored []arrow.Array, rows int) (more bool, err error) {
	for _, column := range slices.Sorted(maps.Keys(w.columns)) {
		err := w.eachStandIn(ctx, column, stored, rows, func(row int, shown echoKey) {
			if w.sampled+row < sampledRows {
				w.columns[column].replaced[echoKey{strings.Clone(shown.text), shown.null}] = true
			}
		})
		if err != nil {
			return false, err
		}
	}
	w.sampled += rows
	return w.sampled < sampledRows, nil
}

// Inserted takes the rows that the overwrite adds.
func (w *Echoes) Inserted(columns []arrow.Array) {
	for column, c := range w.columns {
		var echoes []echoKey
		for row := 0; row < columns[column].Len() && len(c.replaced) > 0; row++ {
			if key := keyAt(columns[column], row); c.replaced[key] {
				echoes = append(echoes, key)
			}
		}
		w.count(column, columns[column].Len(), echoes)
	}
}

func (w *Echoes) count(column, written int, echoes []echoKey) {
	w.mu.Lock()
	defer w.mu.Unlock()
	c := w.columns[column]
	c.written, c.echoes = c.written+written, c.echoes+len(echoes)
	if arrow.IsBaseBinary(w.enforcer.table.Field(column).Type.ID()) {
		c.ofText = c.ofText || slices.ContainsFunc(echoes, func(echo echoKey) bool { return echo.text != "" })
	}
}

// Verdict fails a change that has written back what a mask shows.
func (w *Echoes) Verdict() error {
	for _, column := range slices.Sorted(maps.Keys(w.columns)) {
		c := w.columns[column]
		if most := 2*c.echoes > c.written; c.ofText && most || (c.ofText || most) && w.hasReadMasks() {
			return fmt.Errorf("storing in %q what its mask shows, as that would lose or falsify what is hidden; "+
				"update the other columns by name, or give this one real values", w.enforcer.table.Field(column).Name)
		}
	}
	return nil
}

// eachStandIn visits what is shown of a column, in the rows where that may not be what is stored.
// It tells them by what the mask makes of another value: a mask that lets that through is taken
// to hide nothing in the row, and one that keeps it from being null to show only a null as null.
func (w *Echoes) eachStandIn(ctx context.Context, column int, stored []arrow.Array, rows int, visit func(row int, shown echoKey)) error {
	mask, shown := w.enforcer.masks[column], []int{column}
	if mask != nil {
		shown = append(shown, mask.body.Columns()...)
	}
	visible, err := w.enforcer.Mask(ctx, stored, rows, shown)
	if err != nil {
		return err
	}
	values, probe := visible[column], probeOf(w.enforcer.table.Field(column).Type)
	var probed arrow.Array
	var passed echoKey
	if mask != nil && probe != nil {
		visible[column], passed = arrays.Take(probe, make([]int32, rows)), keyAt(probe, 0)
		if probed, err = mask.eval(ctx, visible, rows); expr.Stopped(err) {
			return err
		}
	}
	for row := range rows {
		key := keyAt(values, row)
		if probed != nil {
			if other := keyAt(probed, row); other == passed || key.null && !other.null {
				continue
			}
		}
		visit(row, key)
	}
	return nil
}

// probeOf gives one value of a type that few masks would leave as it is, or nil.
func probeOf(t arrow.DataType) arrow.Array {
	for _, text := range []string{"Probe 4815162342@example.com", "1987-06-23 04:05:06", "77.7", "77", "true"} {
		if value, err := expr.Cast(arrays.Repeat(arrow.BinaryTypes.String, text, 1), t, false); err == nil {
			return value
		}
	}
	return nil
}

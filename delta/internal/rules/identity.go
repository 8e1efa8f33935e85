package rules

import (
	"fmt"
	"math/big"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/internal/types"
)

// An identity column takes the values start + k*step, for k from 0.
type identity struct {
	column      int
	name        string
	start, step int64
	explicit    bool     // users may give values too
	used        *big.Int // how many k the table's high-water mark covers
}

func newIdentity(column int, f types.Field) (identity, error) {
	id := identity{column: column, name: f.Name, explicit: string(f.Metadata[types.IdentityExplicitKey]) == "true", used: new(big.Int)}
	var hasStart bool
	id.start, hasStart = f.Metadata.Int(types.IdentityStartKey)
	id.step, _ = f.Metadata.Int(types.IdentityStepKey)
	mark, marked := f.Metadata.Int(types.IdentityMarkKey)
	if f.Type.Name != "long" || !hasStart || id.step == 0 || !marked && f.Metadata[types.IdentityMarkKey] != nil {
		return id, fmt.Errorf("identity column %s: it must be a bigint, with whole numbers for its start and a step that is not 0", f.Name)
	}
	if marked {
		id.used = id.upTo(mark)
	}
	return id, nil
}

// upTo counts the column's values that do not lie past value.
func (id identity) upTo(value int64) *big.Int {
	distance := new(big.Int).Sub(big.NewInt(value), big.NewInt(id.start))
	if distance.Sign() != 0 && (distance.Sign() < 0) != (id.step < 0) {
		return new(big.Int)
	}
	return distance.Add(distance.Quo(distance, big.NewInt(id.step)), big.NewInt(1))
}

// last gives the last of the first n values.
func (id identity) last(n *big.Int) *big.Int {
	value := new(big.Int).Sub(n, big.NewInt(1))
	return value.Add(value.Mul(value, big.NewInt(id.step)), big.NewInt(id.start))
}

// counters hand out identity values to all the writers of a transaction.
type counters struct {
	mu    sync.Mutex
	marks map[string]int64 // by column name, for those that have moved
}

// used counts the values that are taken. The caller holds the lock.
func (c *counters) used(id identity) *big.Int {
	if mark, moved := c.marks[id.name]; moved {
		return id.upTo(mark)
	}
	return id.used
}

func (c *counters) move(id identity, mark int64) {
	if c.marks == nil {
		c.marks = map[string]int64{}
	}
	c.marks[id.name] = mark
}

func (c *counters) reserve(id identity, rows int) (last int64, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	end := id.last(new(big.Int).Add(c.used(id), big.NewInt(int64(rows))))
	if !end.IsInt64() {
		return 0, fmt.Errorf("identity column %q has run out of values: %s overflows a bigint", id.name, end)
	}
	c.move(id, end.Int64())
	return end.Int64(), nil
}

func (c *counters) take(id identity, rows int) (arrow.Array, error) {
	values := make([]int64, rows)
	if rows > 0 {
		value, err := c.reserve(id, rows)
		if err != nil {
			return nil, err
		}
		for i := rows - 1; i >= 0; i-- {
			values[i], value = value, value-id.step
		}
	}
	b := array.NewInt64Builder(memory.DefaultAllocator)
	b.AppendValues(values, nil)
	return b.NewArray(), nil
}

// accept takes a user's own values, and moves the mark so that no later
// generated value repeats one of them.
func (c *counters) accept(id identity, values *array.Int64) error {
	if !id.explicit {
		return fmt.Errorf("column %q is GENERATED ALWAYS AS IDENTITY, so rows must come without it", id.name)
	}
	furthest, found := int64(0), false
	for row, value := range values.Values() {
		if values.IsValid(row) && (!found || (value > furthest) == (id.step > 0)) {
			furthest, found = value, true
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if n := id.upTo(furthest); found && n.Cmp(c.used(id)) > 0 {
		c.move(id, id.last(n).Int64())
	}
	return nil
}

// Marked returns m, the table's metadata, with the high-water marks of the
// identity values that were used, or nil if none has moved.
func (r *Rules) Marked(m action.Metadata) *action.Metadata {
	r.counters.mu.Lock()
	defer r.counters.mu.Unlock()
	if len(r.counters.marks) == 0 {
		return nil
	}
	fields := r.def.Fields.Clone()
	for i, f := range fields {
		if mark, moved := r.counters.marks[f.Name]; moved {
			fields[i].Metadata = f.Metadata.With(types.IdentityMarkKey, mark)
		}
	}
	m.SchemaString = fields.JSON()
	return &m
}

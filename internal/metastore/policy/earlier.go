package policy

import (
	"fmt"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// A Past is an earlier version of a table.
type Past struct {
	Columns *arrow.Schema
	Shape   Shape
	// Names has the present name of each column, or "" for one that is gone, all in lower case.
	Names map[string]string
}

// Earlier restates for an earlier version the rules of the one with the present columns.
// A column that is gone is withheld, as its mask would have gone with it.
func (r *Rules) Earlier(present *arrow.Schema, past Past) (*Rules, error) {
	if _, err := r.Compile(present); err != nil {
		return nil, err
	}
	then := *r
	then.Masks, then.Shape = map[string]Call{}, Shape{Derived: map[string][]string{}, Arranged: past.Shape.Arranged}
	maps.Copy(then.Derived, past.Shape.Derived)
	was := map[string]string{}
	for name, now := range past.Names {
		if now == "" {
			then.Withheld = append(then.Withheld, name)
		} else {
			was[now] = name
		}
	}
	var missing error
	restate := func(what string, c Call) Call {
		c.Columns = slices.Clone(c.Columns)
		for i, name := range c.Columns {
			if c.Columns[i] = was[nameKey(name)]; c.Columns[i] == "" && missing == nil {
				missing = fmt.Errorf("%s needs the column %q, which the table did not have then", what, name)
			}
		}
		return c
	}
	if r.Filter != nil {
		then.Filter = new(restate("the row filter", *r.Filter))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Masks)) {
		if was[name] != "" {
			then.Masks[was[name]] = restate(fmt.Sprintf("the mask of %q", name), r.Masks[name])
		}
		// What the mask covers now, it covers then.
		had := past.Shape.Covered(past.Columns, []string{was[name]})
		for column := range r.Covered(present, []string{name}) {
			now := nameKey(present.Field(column).Name)
			switch _, hasOwn := r.Masks[now]; {
			case was[now] == "" || hasOwn || had[columnIndex(past.Columns, was[now])]:
			case was[name] == "":
				then.Withheld = append(then.Withheld, was[now])
			default:
				then.Derived[was[now]] = append(slices.Clip(then.Derived[was[now]]), was[name])
			}
		}
	}
	return &then, missing
}

// Masked marks the columns that are masked or withheld, and all that is derived from them.
func (r *Rules) Masked(table *arrow.Schema) map[int]bool {
	return r.Covered(table, slices.AppendSeq(slices.Clone(r.Withheld), maps.Keys(r.Masks)))
}

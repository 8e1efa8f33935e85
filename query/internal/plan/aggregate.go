package plan

import "slices"

// An aggregate gives a row for each group: its keys, and results over its rows.
type aggregate struct {
	input   operator
	keys    []*column
	sets    [][]*column // nil for one set of all the keys
	results []*column
}

func (a *aggregate) require() {
	a.input.require()
	requireAll(a.keys)
}

func (a *aggregate) push(r request) {
	if len(a.keys) == 0 || a.sets != nil {
		r = request{}
	} else if slices.ContainsFunc(a.results, mayFail) {
		r = r.unlinked()
	}
	a.input.push(r.unlimited().through(a.keys, a.keys))
}

func (a *aggregate) write(out *output) {
	out.subselect(func() {
		out.print("SELECT ", nameList(a.keys))
		results := neededOf(a.results)
		if len(a.keys) > 0 && len(results) > 0 {
			out.print(", ")
		}
		out.definitions(results)
		if len(a.keys) == 0 { // without an aggregate left, there would be a row for each of the input's
			out.print(separator(len(results), ""), "count(*) AS ", out.spareName())
		}
		out.from(a.input)
		for i, set := range a.sets {
			out.print(separator(i, " GROUP BY GROUPING SETS ("), "(", nameList(set), ")")
		}
		if a.sets != nil {
			out.print(") HAVING count(*) > 0") // Spark has no grand total of no rows
		} else if len(a.keys) > 0 {
			out.print(" GROUP BY ", nameList(a.keys))
		}
	})
}

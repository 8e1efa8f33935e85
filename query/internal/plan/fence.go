package plan

import "strings"

// maxSubstituted bounds what a column's SQL may gain from those of the columns below it.
//
// DuckDB moves a filter below a SELECT by putting each column's expression in its place. Through
// a chain of SELECTs that each name a column twice, that takes exponential time.
const maxSubstituted = 4 << 10

// fenced gives the SQL of a computed column. Past the bound it is volatile, which no filter passes.
func (c *column) fenced() string {
	if c.substituted(); c.isFence {
		return "CASE WHEN random() >= 0 THEN " + c.sql + " END"
	}
	return c.sql
}

// substituted is the length of what DuckDB may put in the column's place.
func (c *column) substituted() int {
	if c.size > 0 {
		return c.size
	}
	c.size = 1 // also while a recursive CTE's column reads itself
	sizes := map[string]int{}
	for _, read := range c.reads {
		if sizes[read.name()] = read.substituted(); c.sql == "" {
			c.size = max(c.size, read.size)
		}
	}
	if !c.isProjected {
		return c.size
	}
	gain := 0
	for word := range strings.FieldsFuncSeq(c.sql, func(r rune) bool { return strings.ContainsRune(" ,()", r) }) {
		gain += sizes[word]
	}
	if c.isFence = gain > max(maxSubstituted, len(c.sql)); !c.isFence {
		c.size = len(c.sql) + gain
	}
	return c.size
}

package query

// UseOnlyDuckDB leaves to DuckDB even the queries that need none.
func (c *Conn) UseOnlyDuckDB(only bool) { c.state.OnlyDuckDB = only }

// Package tables parses and runs the statements on tables and their rows.
//
// Each is carried out by a session.Session. Expressions over one row go to it as
// text, and so need no DuckDB; only what holds a query runs one.
package tables

import (
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/stmt"
)

// Parse takes a statement on a table, or returns nil having taken nothing.
func Parse(p *syntax.Parser) stmt.Statement {
	switch {
	case p.Accept("create", "table"):
		return parseCreate(p, &create{})
	case p.Accept("create", "external", "table"):
		return parseCreate(p, &create{external: true})
	case p.Accept("create", "or", "replace", "table"):
		return parseCreate(p, &create{replace: true})
	case p.Accept("create", "or", "replace", "external", "table"):
		return parseCreate(p, &create{replace: true, external: true})
	case p.Accept("replace", "table"):
		return parseCreate(p, &create{replace: true, mustExist: true})
	case acceptAlter(p):
		return parseAlter(p)
	case p.Accept("truncate"):
		return parseTruncate(p)
	case p.Accept("copy"):
		return parseCopy(p)
	case p.Accept("optimize"):
		return parseOptimize(p)
	case p.Accept("vacuum"):
		return parseVacuum(p)
	case p.Accept("restore"):
		return parseRestore(p)
	case p.Accept("convert"):
		return parseConvert(p)
	case acceptDescribe(p, "history"):
		return parseHistory(p)
	case acceptDescribe(p, "detail"):
		return parseDetail(p)
	case p.Accept("show", "tblproperties"):
		return parseShowProperties(p)
	case p.Accept("show", "partitions"):
		return parseShowPartitions(p)
	case p.Accept("show", "create", "table"):
		return parseShowCreate(p)
	}
	return parseRowChange(p)
}

// acceptDescribe leaves DESCRIBE history and DESCRIBE history.t, which are about tables so named.
func acceptDescribe(p *syntax.Parser, word string) bool {
	ahead := *p
	if !ahead.Accept("describe", word) && !ahead.Accept("desc", word) || !atName(&ahead) && !atText(&ahead) {
		return false
	}
	p.Next()
	p.Next()
	return true
}

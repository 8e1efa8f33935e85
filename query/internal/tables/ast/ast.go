// Package ast parses the statements on tables and their rows into plain structs. It looks
// up no name, and knows no session.
package ast

import "github.com/levee/levee/internal/sql/syntax"

// A Statement is a pointer to one of this package's structs, such as [Insert].
type Statement any

// Parse takes a statement on a table, or returns nil having taken nothing.
func Parse(p *syntax.Parser) Statement {
	switch {
	case p.Accept("create", "table"):
		return parseCreate(p, &Create{})
	case p.Accept("create", "external", "table"):
		return parseCreate(p, &Create{External: true})
	case p.Accept("create", "or", "replace", "table"):
		return parseCreate(p, &Create{Replace: true})
	case p.Accept("create", "or", "replace", "external", "table"):
		return parseCreate(p, &Create{Replace: true, External: true})
	case p.Accept("replace", "table"):
		return parseCreate(p, &Create{Replace: true, MustExist: true})
	case acceptAlter(p):
		return parseAlter(p)
	case p.Accept("truncate"):
		p.Accept("table")
		return &Truncate{parseTarget(p), parsePartition(p, false)}
	case p.Accept("copy"):
		return parseCopy(p)
	case p.Accept("erase"):
		return parseErase(p)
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
		return &Detail{parseTargetOrPath(p)}
	case p.Accept("show", "tblproperties"):
		return parseShowProperties(p)
	case p.Accept("show", "partitions"):
		return &ShowPartitions{parseTarget(p), parsePartition(p, true)}
	case p.Accept("show", "create", "table"):
		return &ShowCreate{parseTarget(p)}
	}
	return parseRowChange(p)
}

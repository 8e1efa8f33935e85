package ast

import (
	"math"

	"github.com/levee/levee/internal/sql/syntax"
)

// The statements that describe a table.
type (
	// A History is DESCRIBE HISTORY.
	History struct {
		Table *syntax.TableRef
		Limit int64
	}
	// A Detail is DESCRIBE DETAIL.
	Detail struct{ Table *syntax.TableRef }
	// A ShowCreate is SHOW CREATE TABLE.
	ShowCreate struct{ Table *syntax.TableRef }
	// A ShowProperties is SHOW TBLPROPERTIES, of all or of one.
	ShowProperties struct {
		Table *syntax.TableRef
		Only  *Option
	}
	// A ShowPartitions is SHOW PARTITIONS.
	ShowPartitions struct {
		Table     *syntax.TableRef
		Partition []Assignment
	}
)

// acceptDescribe leaves DESCRIBE history and DESCRIBE history.t, which are about tables so named.
func acceptDescribe(p *syntax.Parser, word string) bool {
	ahead := *p
	if !ahead.Accept("describe", word) && !ahead.Accept("desc", word) || !ahead.AtName() && !ahead.AtText() {
		return false
	}
	p.Next()
	p.Next()
	return true
}

func parseHistory(p *syntax.Parser) Statement {
	h := &History{parseTargetOrPath(p), math.MaxInt64}
	if p.Accept("limit") {
		h.Limit = p.Count(math.MaxInt64)
	}
	return h
}

func parseShowProperties(p *syntax.Parser) Statement {
	show := &ShowProperties{Table: parseTarget(p)}
	if p.Accept("(") {
		show.Only = new(parseKey(p))
		p.Expect(")")
	}
	return show
}

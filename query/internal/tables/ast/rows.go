package ast

import "github.com/levee/levee/internal/sql/syntax"

// An Insert is INSERT INTO or INSERT OVERWRITE.
type Insert struct {
	Table     *syntax.TableRef
	Overwrite bool
	Partition []Assignment
	Columns   []Name
	ByName    bool
	Replace   Expression // REPLACE WHERE
	Query     *syntax.Query
}

func parseInsert(p *syntax.Parser, w With) Statement {
	in := &Insert{Overwrite: p.Accept("overwrite")}
	if !in.Overwrite {
		p.Expect("into")
	}
	if ahead := *p; ahead.Accept("local", "directory") || ahead.Accept("directory") && ahead.AtText() {
		p.Fail(p.Peek().Start, "INSERT OVERWRITE DIRECTORY is not supported; use CREATE TABLE … LOCATION … AS")
	}
	p.Accept("table")
	in.Table = parseTarget(p)
	in.Partition = parsePartition(p, true)
	if p.At("(") && !p.AtQuery() {
		in.Columns = syntax.Bracketed(p, parseName)
	} else {
		in.ByName = p.Accept("by", "name")
	}
	if at := p.Peek().Start; p.Accept("replace", "where") {
		if in.Overwrite || in.Partition != nil {
			p.Fail(at, "REPLACE WHERE goes with neither OVERWRITE nor PARTITION")
		}
		in.Replace = parseExpression(p)
	}
	p.Refuse("REPLACE USING", "REPLACE ON", "IF NOT EXISTS")
	if in.Query = p.Query(); w != nil {
		in.Query = w.Around(in.Query)
	}
	return in
}

// A Change is an UPDATE or, if it sets nothing, a DELETE.
type Change struct {
	Verb  string
	With  With
	Table *syntax.TableRef
	Set   []Assignment
	Where Expression
}

// An Assignment is column = value. In PARTITION the value may be missing.
type Assignment struct {
	Column Name
	Value  Expression
}

func parseUpdate(p *syntax.Parser, w With) Statement {
	c := &Change{Verb: "UPDATE", With: w, Table: parseAliased(p, "set")}
	w.checkTarget(p, c.Table)
	p.Expect("set")
	c.Set = syntax.Separated(p, parseAssignment)
	if p.At("from") {
		p.Fail(p.Peek().Start, "UPDATE has no FROM; use MERGE, or a subquery")
	}
	c.Where = parseWhere(p)
	return c
}

func parseAssignment(p *syntax.Parser) Assignment {
	column := parsePath(p)
	p.Expect("=")
	return Assignment{column, parseExpression(p)}
}

func parseDelete(p *syntax.Parser, w With) Statement {
	p.Expect("from")
	c := &Change{Verb: "DELETE", With: w, Table: parseAliased(p, "where", "using", "limit")}
	w.checkTarget(p, c.Table)
	c.Where = parseWhere(p)
	return c
}

// An Erase is ERASE FROM.
type Erase struct {
	Table *syntax.TableRef
	Where Expression
}

func parseErase(p *syntax.Parser) Statement {
	p.Expect("from")
	e := &Erase{Table: parseAliased(p, "where")}
	if e.Where = parseWhere(p); e.Where.Node == nil {
		p.Want("WHERE")
	}
	return e
}

// parsePartition takes PARTITION (column = value, …), if it comes next. With
// dynamic, a column may come without a value.
func parsePartition(p *syntax.Parser, dynamic bool) []Assignment {
	if !p.Accept("partition") {
		return nil
	}
	return syntax.Bracketed(p, func(p *syntax.Parser) Assignment {
		a := Assignment{Column: parseName(p)}
		if !dynamic || p.At("=") {
			p.Expect("=")
			a.Value = parseExpression(p)
		}
		return a
	})
}

// A Truncate is TRUNCATE TABLE.
type Truncate struct {
	Table     *syntax.TableRef
	Partition []Assignment
}

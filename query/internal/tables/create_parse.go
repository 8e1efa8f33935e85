package tables

import (
	"strings"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/stmt"
)

type create struct {
	replace, mustExist, external, ifNotExists bool

	table       *syntax.TableRef
	like        *syntax.TableRef
	columns     []*column
	constraints []*constraint
	query       *syntax.Query

	format               string
	options, properties  []option
	partitions, clusters []name
	location, credential string
	comment              *string
	filter               *policyCall
}

func parseCreate(p *syntax.Parser, c *create) stmt.Statement {
	at := p.Peek().Start
	if c.ifNotExists = p.Accept("if", "not", "exists"); c.ifNotExists && c.replace {
		p.Fail(at, "IF NOT EXISTS and REPLACE contradict each other")
	}
	c.table = parseTarget(p)
	refuseAny(p, "CLONE", "SHALLOW CLONE", "DEEP CLONE")
	if p.Accept("like") {
		c.like = parseTarget(p)
	} else if p.At("(") && !atBracketedQuery(p) {
		bracketed(p, c.parseElement)
	}
	for seen := map[string]bool{}; p.Err() == nil; {
		at := p.Peek().Start
		clause := c.parseClause(p)
		if clause == "" {
			break
		} else if seen[clause] {
			p.Fail(at, "%s is given twice", clause)
		}
		seen[clause] = true
	}
	if at := p.Peek().Start; p.Accept("as") || p.AtQuery() {
		if c.query = p.Query(); len(c.columns)+len(c.constraints) > 0 || c.like != nil {
			p.Fail(at, "the query gives the table its columns, so it takes no list of them, no types in PARTITIONED BY and no LIKE")
		}
	}
	if c.external && c.location == "" {
		p.Fail(c.table.Start, "an EXTERNAL table needs a LOCATION")
	}
	return c
}

// atBracketedQuery does not take a first column called values, table or from for a query.
func atBracketedQuery(p *syntax.Parser) bool {
	return p.At("(", "select") || p.At("(", "with") || p.At("(", "(")
}

func (c *create) parseElement(p *syntax.Parser) struct{} {
	if atConstraint(p) {
		c.constraints = append(c.constraints, parseConstraint(p, nil))
	} else {
		c.columns = append(c.columns, parseColumn(p, parseName(p), &c.constraints))
	}
	return struct{}{}
}

// parseClause takes one clause and names it, or returns "".
func (c *create) parseClause(p *syntax.Parser) string {
	switch at := p.Peek().Start; {
	case p.Accept("using"):
		c.format = strings.ToLower(p.Name())
		return "USING"
	case p.Accept("options"):
		for _, o := range parseOptions(p) {
			if strings.EqualFold(o.key, "path") {
				c.setLocation(p, o.at, o.value)
			} else {
				c.options = append(c.options, o)
			}
		}
		return "OPTIONS"
	case p.Accept("location"):
		c.setLocation(p, at, p.Text())
		c.credential = parseCredential(p)
		return "LOCATION"
	case p.Accept("partitioned", "by"):
		c.partitions = bracketed(p, c.parsePartitionColumn)
		return "PARTITIONED BY"
	case p.Accept("cluster", "by"):
		c.clusters = parseClustering(p)
		return "CLUSTER BY"
	case p.Accept("comment"):
		c.comment = new(p.Text())
		return "COMMENT"
	case p.Accept("tblproperties"):
		c.properties = parseOptions(p)
		return "TBLPROPERTIES"
	case p.Accept("with", "row", "filter"):
		c.filter = parseRowFilter(p)
		return "WITH ROW FILTER"
	case p.At("with", "("):
		c.credential = parseCredential(p)
		return "WITH (CREDENTIAL)"
	}
	refuseAny(p, "CLUSTERED BY", "STORED AS", "STORED BY", "ROW FORMAT", "DEFAULT COLLATION")
	return ""
}

func (c *create) setLocation(p *syntax.Parser, at int, location string) {
	if location == "" {
		p.Fail(at, "the location is empty")
	} else if c.location != "" && c.location != location {
		p.Fail(at, "LOCATION and the option path name different places")
	}
	c.location = location
}

// parsePartitionColumn takes a name. With a type it also defines a column, behind the others.
func (c *create) parsePartitionColumn(p *syntax.Parser) name {
	n := parseName(p)
	if p.At("(") {
		p.Fail(n.at, "a table is partitioned by columns; for an expression, add a generated column")
	} else if atName(p) {
		c.columns = append(c.columns, parseColumn(p, n, nil))
	}
	return n
}

func parseClustering(p *syntax.Parser) []name {
	if refuseAny(p, "AUTO"); p.Accept("none") {
		return nil
	}
	return bracketed(p, parsePath)
}

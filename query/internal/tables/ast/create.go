package ast

import (
	"maps"
	"slices"
	"strings"

	"github.com/levee/levee/internal/sql/syntax"
)

// A Create is CREATE TABLE or REPLACE TABLE.
type Create struct {
	Replace, MustExist, External, IfNotExists, Shallow bool

	Table       *syntax.TableRef
	Like, Clone *syntax.TableRef
	Columns     []*Column
	Constraints []*Constraint
	Query       *syntax.Query

	Format               string
	Options, Properties  []Option
	Partitions, Clusters []Name
	Location, Credential string
	Comment              *string
	Filter               *PolicyCall
}

func parseCreate(p *syntax.Parser, c *Create) Statement {
	at := p.Peek().Start
	if c.IfNotExists = p.Accept("if", "not", "exists"); c.IfNotExists && c.Replace {
		p.Fail(at, "IF NOT EXISTS and REPLACE contradict each other")
	}
	c.Table = parseTarget(p)
	if c.Shallow = p.Accept("shallow", "clone"); c.Shallow || p.Accept("deep", "clone") || p.Accept("clone") {
		c.Clone = p.TableRef()
		c.parseClauses(p, "location", "comment", "tblproperties", "with (")
	} else {
		c.parseDefinition(p)
	}
	if c.External && c.Location == "" {
		p.Fail(c.Table.Start, "an EXTERNAL table needs a LOCATION")
	}
	return c
}

func (c *Create) parseDefinition(p *syntax.Parser) {
	if p.Accept("like") {
		c.Like = parseTarget(p)
	} else if p.At("(") && !atBracketedQuery(p) {
		syntax.Bracketed(p, c.parseElement)
	}
	c.parseClauses(p)
	if at := p.Peek().Start; p.Accept("as") || p.AtQuery() {
		if c.Query = p.Query(); len(c.Columns)+len(c.Constraints) > 0 || c.Like != nil {
			p.Fail(at, "the query gives the table its columns, so it takes no list of them, no types in PARTITIONED BY and no LIKE")
		}
	}
}

// atBracketedQuery does not take a first column called values, table or from for a query.
func atBracketedQuery(p *syntax.Parser) bool {
	return p.At("(", "select") || p.At("(", "with") || p.At("(", "(")
}

func (c *Create) parseElement(p *syntax.Parser) struct{} {
	if atConstraint(p) {
		c.Constraints = append(c.Constraints, parseConstraint(p, nil))
	} else {
		c.Columns = append(c.Columns, parseColumn(p, parseName(p), &c.Constraints))
	}
	return struct{}{}
}

// parseClauses takes only the given ones, if there are any.
func (c *Create) parseClauses(p *syntax.Parser, only ...string) {
	clauses := map[string]func(int){
		"using": func(int) { c.Format = strings.ToLower(p.Name()) },
		"options": func(int) {
			for _, o := range parseOptions(p) {
				if strings.EqualFold(o.Key, "path") {
					c.setLocation(p, o.At, o.Value)
				} else {
					c.Options = append(c.Options, o)
				}
			}
		},
		"location": func(at int) {
			c.setLocation(p, at, p.Text())
			c.Credential = parseCredential(p)
		},
		"partitioned by":  func(int) { c.Partitions = syntax.Bracketed(p, c.parsePartitionColumn) },
		"cluster by":      func(int) { c.Clusters = parseClustering(p) },
		"comment":         func(int) { c.Comment = new(p.Text()) },
		"tblproperties":   func(int) { c.Properties = parseOptions(p) },
		"with row filter": func(int) { c.Filter = parseRowFilter(p) },
		"with (":          func(int) { c.Credential = finishCredential(p, true) },
	}
	maps.DeleteFunc(clauses, func(name string, _ func(int)) bool { return only != nil && !slices.Contains(only, name) })
	p.Clauses(clauses)
	p.Refuse("CLUSTERED BY", "STORED AS", "STORED BY", "ROW FORMAT", "DEFAULT COLLATION")
}

func (c *Create) setLocation(p *syntax.Parser, at int, location string) {
	if location == "" {
		p.Fail(at, "the location is empty")
	} else if c.Location != "" && c.Location != location {
		p.Fail(at, "LOCATION and the option path name different places")
	}
	c.Location = location
}

// parsePartitionColumn takes a name. With a type it also defines a column, behind the others.
func (c *Create) parsePartitionColumn(p *syntax.Parser) Name {
	n := parseName(p)
	if p.At("(") {
		p.Fail(n.At, "a table is partitioned by columns; for an expression, add a generated column")
	} else if p.AtName() {
		c.Columns = append(c.Columns, parseColumn(p, n, nil))
	}
	return n
}

func parseClustering(p *syntax.Parser) []Name {
	if p.Refuse("AUTO"); p.Accept("none") {
		return nil
	}
	return syntax.Bracketed(p, parsePath)
}

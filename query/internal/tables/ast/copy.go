package ast

import (
	"math"
	"strings"

	"github.com/levee/levee/internal/sql/syntax"
)

// A Copy is COPY INTO.
type Copy struct {
	Table           *syntax.TableRef
	TableCredential string
	Columns         []string
	ByPosition      bool
	Items           []*syntax.SelectItem

	Path               *syntax.Node // a string or a parameter
	Credential, Format string
	Files              []string
	Pattern            *Option
	Options            map[string]string // FORMAT_OPTIONS

	Validate           *int64 // how many rows, or 0 for all
	Force, MergeSchema bool
	OnChanged          *Option
	MovedFrom          string
	Widen              bool
	Quarantine         *Option
}

func parseCopy(p *syntax.Parser) Statement {
	p.Expect("into")
	c := &Copy{Table: parseTarget(p)}
	at := p.Peek().Start
	_, _, isPath := c.Table.Path()
	if c.TableCredential = parseCredential(p); c.TableCredential != "" && !isPath {
		p.Fail(at, "a table that has a name brings its own credential")
	}
	if p.At("(") {
		c.Columns = p.Names()
	} else {
		c.ByPosition = p.Accept("by", "position")
	}
	p.Expect("from")
	if p.Accept("(") {
		p.Expect("select")
		p.Refuse("DISTINCT")
		c.Items = syntax.Separated(p, parseCopyItem)
		p.Expect("from")
		c.parseSource(p)
		p.Refuse("WHERE", "GROUP BY", "JOIN", "LIMIT")
		p.Expect(")")
	} else {
		c.parseSource(p)
	}
	c.parseClauses(p)
	return c
}

func parseCopyItem(p *syntax.Parser) *syntax.SelectItem {
	item := p.SelectItem()
	if p.Err() == nil && item.Expr.Kind == syntax.Star && len(item.Expr.Args) > 0 {
		p.Fail(item.Start, "EXCEPT is not supported")
	}
	return item
}

func (c *Copy) parseSource(p *syntax.Parser) {
	if p.At("?") || p.At(":") {
		c.Path = p.Expr()
	} else {
		c.Path = &syntax.Node{Kind: syntax.String, Offset: p.Peek().Start}
		c.Path.Text = p.Text()
	}
	c.Credential = parseCredential(p)
}

func (c *Copy) parseClauses(p *syntax.Parser) {
	pickFiles := func(at int) {
		if p.Accept("="); c.Files != nil || c.Pattern != nil {
			p.Fail(at, "FILES and PATTERN cannot be combined")
		}
	}
	seen := p.Clauses(map[string]func(int){
		"fileformat": func(int) {
			if p.Accept("="); p.AtText() {
				c.Format = strings.ToLower(p.Text())
			} else {
				c.Format = strings.ToLower(p.Name())
			}
		},
		"validate": func(at int) {
			if c.Validate = new(int64); !p.Accept("all") && p.Peek().Kind == syntax.NumberToken {
				if *c.Validate = p.Count(math.MaxInt64); *c.Validate == 0 {
					p.Fail(at, "VALIDATE needs at least one row")
				}
				p.Expect("rows")
			}
		},
		"files": func(at int) {
			pickFiles(at)
			c.Files = syntax.Bracketed(p, (*syntax.Parser).Text)
		},
		"pattern": func(at int) {
			pickFiles(at)
			c.Pattern = &Option{"pathGlobFilter", p.Text(), at}
		},
		"format_options": func(int) { c.Options = OptionMap(parseOptions(p)) },
		"copy_options": func(int) {
			for _, o := range parseOptions(p) {
				c.setCopyOption(p, o)
			}
		},
	})
	if at := p.Peek().Start; parseCredential(p) != "" {
		p.Fail(at, "WITH (CREDENTIAL name) goes right after the path that it is for")
	}
	if !seen["fileformat"] {
		p.Want("FILEFORMAT = CSV, JSON, PARQUET, AVRO, ORC, TEXT or BINARYFILE")
	}
}

func (c *Copy) setCopyOption(p *syntax.Parser, o Option) {
	flag := map[string]*bool{"force": &c.Force, "mergeschema": &c.MergeSchema, "widen": &c.Widen}[strings.ToLower(o.Key)]
	switch value := strings.ToLower(o.Value); {
	case strings.EqualFold(o.Key, "onChanged"):
		c.OnChanged = &o
	case strings.EqualFold(o.Key, "quarantine"):
		c.Quarantine = &o
	case strings.EqualFold(o.Key, "movedFrom"):
		if c.MovedFrom = o.Value; o.Value == "" {
			p.Fail(o.At, "the option %s is empty", o.Key)
		}
	case flag == nil:
		p.Fail(o.At, "COPY_OPTIONS are force, onChanged, movedFrom, mergeSchema, widen and quarantine, not %.60q; those of the files go in FORMAT_OPTIONS", o.Key)
	case value != "true" && value != "false":
		p.Fail(o.At, "the option %s is true or false", o.Key)
	default:
		*flag = value == "true"
	}
}

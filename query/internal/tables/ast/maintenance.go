package ast

import (
	"math"
	"strconv"
	"time"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// An Optimize is OPTIMIZE.
type Optimize struct {
	Table    *syntax.TableRef
	Where    Expression
	ZOrderBy []Name
}

func parseOptimize(p *syntax.Parser) Statement {
	o := &Optimize{Table: parseTargetOrPath(p)}
	p.Refuse("FULL")
	if o.Where = parseWhere(p); p.Accept("zorder", "by") {
		o.ZOrderBy = listed(p, parsePath)
	}
	return o
}

// A Vacuum is VACUUM.
type Vacuum struct {
	Table     *syntax.TableRef
	Retention *time.Duration
	DryRun    bool
}

func parseVacuum(p *syntax.Parser) Statement {
	v := &Vacuum{Table: parseTargetOrPath(p)}
	for more := true; more; {
		switch {
		case v.Retention == nil && p.Accept("retain"):
			v.Retention = new(parseHours(p))
		case !v.DryRun && p.Accept("dry", "run"):
			v.DryRun = true
		default:
			p.Refuse("LITE", "USING INVENTORY")
			more = p.Accept("full")
		}
	}
	return v
}

func parseHours(p *syntax.Parser) time.Duration {
	hours, err := strconv.ParseFloat(p.Peek().Text, 64)
	if p.Peek().Kind != syntax.NumberToken || err != nil || hours >= math.MaxInt64/float64(time.Hour) {
		p.Want("a number of hours")
	}
	p.Next()
	p.Expect("hours")
	return time.Duration(hours * float64(time.Hour))
}

// A Restore is RESTORE. Its table has a version or a timestamp.
type Restore struct{ Table *syntax.TableRef }

func parseRestore(p *syntax.Parser) Statement {
	p.Accept("table")
	ref := p.TableRef()
	if ref.Version == nil && ref.Timestamp == nil {
		switch {
		case p.Accept("to", "version", "as", "of"):
			ref.Version = p.Expr()
		case p.Accept("to", "timestamp", "as", "of"):
			ref.Timestamp = p.Expr()
		default:
			p.Want("TO VERSION AS OF or TO TIMESTAMP AS OF")
		}
	}
	return &Restore{ref}
}

// A Convert is CONVERT TO DELTA.
type Convert struct {
	Table      *syntax.TableRef
	Partitions types.Fields
}

func parseConvert(p *syntax.Parser) Statement {
	p.Expect("to", "delta")
	c := &Convert{Table: parseTarget(p)}
	if p.Refuse("NO STATISTICS"); p.Accept("partitioned", "by") {
		c.Partitions = syntax.Bracketed(p, func(p *syntax.Parser) types.Field { return parseTyped(p, parseName(p)).Field })
	}
	return c
}

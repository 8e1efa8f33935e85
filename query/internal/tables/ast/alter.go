package ast

import "github.com/levee/levee/internal/sql/syntax"

// An AlterAction says which fields of an [Alter] are in use.
type AlterAction int

// The forms of ALTER TABLE.
const (
	SetRowFilter AlterAction = iota // Policy
	DropRowFilter
	SetProperties   // Properties
	UnsetProperties // the keys of Properties, IfExists
	ClusterBy       // Columns
	AddConstraint   // Constraint
	DropConstraint  // Name, which has no parts for the primary key; IfExists
	AddColumns      // Added
	DropColumns     // Columns, IfExists

	// The rest are about the column Name.

	RenameColumn // to Text
	SetMask      // Policy
	DropMask
	SetComment // Text
	SetNotNull
	DropNotNull
	SetDefault // Span
	DropDefault
	SetType    // Span
	MoveColumn // after Text, or to the front
)

// An Alter is ALTER TABLE.
type Alter struct {
	Table      *syntax.TableRef
	Action     AlterAction
	IfExists   bool
	Name       Name
	Text       string
	Span       syntax.Span
	Columns    []Name
	Added      []AddedColumn
	Properties []Option
	Constraint *Constraint
	Policy     *PolicyCall
}

// An AddedColumn goes first, after another, or else last.
type AddedColumn struct {
	*Column
	First bool
	After string
}

// acceptAlter leaves a new name or owner to the grammar of all objects.
func acceptAlter(p *syntax.Parser) bool {
	ahead := *p
	if !ahead.Accept("alter", "table") {
		return false
	}
	ahead.Path()
	return !ahead.At("rename", "to") && !ahead.At("owner") && !ahead.At("set", "owner") && p.Accept("alter", "table")
}

func parseAlter(p *syntax.Parser) Statement {
	a := &Alter{Table: parseTarget(p)}
	p.Refuse("SET LOCATION", "SET SERDE", "PARTITION", "ADD PARTITION", "DROP PARTITION",
		"RECOVER PARTITIONS", "REPLACE COLUMNS", "DROP FEATURE")
	switch {
	case p.Accept("set", "row", "filter"):
		a.Action, a.Policy = SetRowFilter, parseRowFilter(p)
	case p.Accept("drop", "row", "filter"):
		a.Action = DropRowFilter
	case p.Accept("set", "tblproperties"):
		a.Action, a.Properties = SetProperties, parseOptions(p)
	case p.Accept("unset", "tblproperties"):
		a.Action, a.IfExists, a.Properties = UnsetProperties, p.Accept("if", "exists"), syntax.Bracketed(p, parseKey)
	case p.Accept("cluster", "by"):
		a.Action, a.Columns = ClusterBy, parseClustering(p)
	case p.Accept("drop", "constraint"):
		a.Action, a.IfExists, a.Name = DropConstraint, p.Accept("if", "exists"), parseName(p)
	case p.Accept("drop", "primary", "key"):
		a.Action, a.IfExists, a.Name.At = DropConstraint, p.Accept("if", "exists"), p.Offset()
	case p.Accept("add"):
		if atConstraint(p) {
			a.Action, a.Constraint = AddConstraint, parseConstraint(p, nil)
			break
		}
		acceptColumns(p)
		a.Action, a.Added = AddColumns, listed(p, parseAddedColumn)
	case p.Accept("rename", "column"):
		a.Action, a.Name = RenameColumn, parsePath(p)
		p.Expect("to")
		a.Text = p.Name()
	case p.Accept("drop"):
		acceptColumns(p)
		a.Action, a.IfExists, a.Columns = DropColumns, p.Accept("if", "exists"), listed(p, parsePath)
	case p.Accept("alter") || p.Accept("change"):
		a.parseColumnChange(p)
	default:
		p.Want("ADD, ALTER, DROP, RENAME, SET, UNSET, CLUSTER BY or OWNER TO")
	}
	if a.Action == DropConstraint && !p.Accept("restrict") {
		p.Accept("cascade") // no key depends on another
	}
	return a
}

func acceptColumns(p *syntax.Parser) bool { return p.Accept("column") || p.Accept("columns") }

func parseAddedColumn(p *syntax.Parser) AddedColumn {
	c := AddedColumn{Column: parseColumn(p, parsePath(p), nil), First: p.Accept("first")}
	if !c.First && p.Accept("after") {
		c.After = p.Name()
	}
	if c.Mask != nil && len(c.Path.Parts) > 1 {
		p.Fail(c.Path.At, "only a top-level column can have a mask")
	}
	return c
}

func (a *Alter) parseColumnChange(p *syntax.Parser) {
	p.Accept("column")
	a.Name = parsePath(p)
	p.Refuse("SYNC IDENTITY")
	if (p.At("set", "mask") || p.At("drop", "mask")) && (len(a.Name.Parts) > 1 || a.Name.Last() == "") {
		p.Fail(a.Name.At, "only a top-level column can have a mask")
	}
	switch {
	case p.Accept("set", "mask"):
		a.Action, a.Policy = SetMask, parseMask(p)
	case p.Accept("drop", "mask"):
		a.Action = DropMask
	case p.Accept("comment"):
		a.Action, a.Text = SetComment, p.Text()
	case p.Accept("set", "not", "null"):
		a.Action = SetNotNull
	case p.Accept("drop", "not", "null"):
		a.Action = DropNotNull
	case p.Accept("drop", "default"):
		a.Action = DropDefault
	case p.Accept("set", "default"):
		a.Action, a.Span = SetDefault, parseStored(p).Span
	case p.Accept("type") || p.Accept("set", "data", "type"):
		a.Action, a.Span.Start = SetType, p.Peek().Start
		p.Type()
		a.Span.End = p.Offset()
	case p.Accept("after"):
		a.Action, a.Text = MoveColumn, p.Name()
	case p.Accept("first"):
		a.Action = MoveColumn
	default:
		p.Want("COMMENT, TYPE, FIRST, AFTER, or SET or DROP with NOT NULL, DEFAULT or MASK")
	}
}

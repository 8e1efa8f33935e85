package plan

import (
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
)

// maxRecursion is how many steps a recursive CTE may take, as in Spark.
const maxRecursion = 100

// A cte is resolved and written once, however often it is named.
type cte struct {
	name   string
	id     int
	before *cte // the next one out in sight
	// body is the query, or the anchor of a recursive one.
	body *table
	// columns stand for the body's, and the step's.
	columns    []*column
	references []*cteReference
	used       bool
	joins      int // in its body, and in the CTEs that are inlined there
	inlined    int // joins and subqueries that its reader gains, once it is written

	// step is the recursive part, which reads the last step's rows through self.
	step *table
	self *cteReference
}

// A cteReference reads a CTE under columns of its own.
type cteReference struct {
	cte     *cte
	columns []*column
	level   *column // counts a recursive CTE's steps
	request request // on the columns of the CTE's body
}

// A with makes CTEs known to its body.
type with struct {
	ctes []*cte
	body operator
}

// withClause gives the scope in which a query's CTEs are in sight.
func (s *scope) withClause(q *syntax.Query) (_ *scope, ctes []*cte) {
	for _, written := range q.With {
		c := &cte{name: fold(written.Name), id: s.nextID(), before: s.with}
		after := s.over(nil, "")
		after.with = c
		joinsBefore := s.joins
		if q.Recursive {
			after.recursiveCTE(c, written)
		} else {
			s.setBody(c, s.query(written.Query), written)
		}
		c.joins, s.joins = s.joins-joinsBefore, joinsBefore
		s, ctes, s.ctes = after, append(ctes, c), append(s.ctes, c)
	}
	return s, ctes
}

func (s *scope) setBody(c *cte, body *table, written *syntax.CTE) {
	c.body, c.columns = s.renamed(body, written.Columns, written.Start), nil
	for _, source := range c.body.columns() {
		column := s.passOn(source)
		c.columns = append(c.columns, column)
	}
}

// recursiveCTE resolves an entry of WITH RECURSIVE, which need not name itself.
func (s *scope) recursiveCTE(c *cte, written *syntax.CTE) {
	q := written.Query
	union, ok := q.Body.(*syntax.SetOperation)
	if !ok || union.Operator != "union" || !union.All || q.With != nil || q.OrderBy != nil || q.Limit != nil || q.Offset != nil {
		s.setBody(c, s.query(q), written)
		return
	}
	anchor := s.body(union.Left)
	s.setBody(c, anchor, written)
	step := s.body(union.Right)
	if len(c.references) == 0 {
		s.setBody(c, s.combine(union, anchor, step), written)
		return
	}
	at := union.Right.Place().Start
	if c.self = c.references[0]; len(c.references) > 1 || !passesOn(step.op, c.self) {
		s.fail(at, "the recursive part must read %s once, and not through a subquery, an aggregate, a window, a limit or the optional side of a join", quote(written.Name))
	}
	if len(step.fields) != len(c.columns) {
		s.fail(union.Offset, "UNION ALL has %s on its left and %d on its right", count(len(c.columns), "column"), len(step.fields))
	}
	types := make([]arrow.DataType, len(c.columns))
	for i, column := range c.columns {
		types[i] = column.typ
		if t := step.fields[i].column.typ; !arrow.TypeEqual(s.commonType(column.typ, t, at, "column %d of UNION ALL", i+1), column.typ) {
			s.fail(at, "column %d starts as %s and goes on as %s: cast one of them", i+1, expr.TypeName(column.typ), expr.TypeName(t))
		}
	}
	c.step, c.self.level = s.widen(step, types, at), s.newColumn(nil)
	for i, column := range c.columns {
		column.reads, column.copies = append(column.reads, c.step.fields[i].column), nil
	}
}

// passesOn reports whether each of an operator's rows comes from one of a reference's.
func passesOn(op operator, self *cteReference) bool {
	switch op := op.(type) {
	case *cteReference:
		return op == self
	case *filter:
		return passesOn(op.input, self)
	case *generate:
		return passesOn(op.input, self)
	case *compute:
		return !slices.ContainsFunc(op.columns, isWindowColumn) && passesOn(op.input, self)
	case *join:
		return op.kind.keepsLeft && passesOn(op.left, self) || op.kind.keepsRight && !op.lateral && passesOn(op.right, self)
	}
	return false
}

// cteNamed resolves a table's name if it is a CTE's, and else gives nil.
func (s *scope) cteNamed(ref *syntax.TableRef) *table {
	if len(ref.Name) != 1 {
		return nil
	}
	c, name := s.with, fold(ref.Name[0])
	for ; c != nil && c.name != name; c = c.before {
		s.spend(1, ref.Start)
	}
	switch {
	case c == nil:
		return nil
	case c.body == nil:
		s.fail(ref.Start, "%s can name itself only on the right of a UNION ALL that is its whole query", quote(ref.Name...))
	case ref.Version != nil || ref.Timestamp != nil:
		s.fail(ref.Start, "%s is a CTE, which has no versions", quote(ref.Name...))
	}
	if c.joins < maxOrderedJoins {
		s.joins += c.joins
	}
	op := &cteReference{cte: c}
	c.references = append(c.references, op)
	t := &table{op: op}
	for i, source := range c.columns {
		column := s.passOn(source)
		op.columns = append(op.columns, column)
		t.fields = append(t.fields, field{name: c.body.fields[i].name, column: column})
	}
	return t
}

// isShared reports whether the CTE's rows must serve more than one reader.
func (c *cte) isShared() bool { return len(c.references) != 1 || c.step != nil }

func (c *cte) tableName() string { return "w" + strconv.Itoa(c.id) }

func (c *cte) write(out *output) {
	out.print(c.tableName(), " AS ")
	if c.step == nil {
		materialized := c.isShared() || c.joins >= maxOrderedJoins
		if materialized {
			out.print("MATERIALIZED ")
		}
		joins := out.apart(func() { out.parenthesized(func() { out.query(c.body.op, beside(c.columns, c.body.columns())) }) })
		if !materialized {
			c.inlined = joins
		}
		return
	}
	out.parenthesized(func() {
		out.print("SELECT ", nameList(c.body.columns()), ", 0")
		out.from(c.body.op)
		level, most := c.self.level.name(), strconv.Itoa(maxRecursion)
		out.print(" UNION ALL SELECT ", nameList(c.step.columns()), ", CASE WHEN ", level, " + 1 < ", most, " THEN ", level,
			" + 1 ELSE error('a recursive CTE has more than ", most, " levels') END")
		out.from(c.step.op)
	})
}

func (r *cteReference) require() {
	c := r.cte
	if c.used {
		return
	}
	c.used = true
	if c.body.op.require(); c.step != nil {
		c.step.op.require()
		requireAll(c.columns)
	}
}

func (r *cteReference) push(req request) { r.request = req.through(r.columns, r.cte.body.columns()) }

// push asks the body for the rows that any of its references wants. They have all been pushed.
func (c *cte) push() {
	var r request
	switch {
	case c.step != nil:
		c.step.op.push(request{})
	case len(c.references) == 1:
		r = c.references[0].request
	case len(c.references) > 1:
		var wanted []*predicate
		for _, reference := range c.references {
			wanted = append(wanted, connect("and", reference.request.predicates))
		}
		if either := connect("or", wanted); either != nil && either.fits(maxSharedNodes) {
			r.predicates = []*predicate{either}
		}
	}
	c.body.op.push(r)
}

func (r *cteReference) write(out *output) {
	out.countJoins(r.cte.inlined)
	columns := beside(r.cte.columns, r.columns)
	if r.level != nil {
		columns = append(columns, r.level)
	}
	out.subselect(func() { // a recursive CTE has one more column than its other readers name
		out.print("SELECT ", nameList(columns))
		if len(columns) == 0 {
			out.print("1 AS ", out.spareName())
		}
		out.print(" FROM ", r.cte.tableName())
		out.renaming(columns)
	})
}

func (w *with) require() { w.body.require() }

func (w *with) push(r request) { w.body.push(r) }

func (w *with) write(out *output) {
	out.subselect(func() {
		w.writeClause(out)
		out.print("SELECT *")
		out.from(w.body)
	})
}

func (w *with) writeClause(out *output) {
	used := slices.DeleteFunc(slices.Clone(w.ctes), func(c *cte) bool { return !c.used })
	keyword := "WITH "
	if slices.ContainsFunc(used, func(c *cte) bool { return c.step != nil }) {
		keyword = "WITH RECURSIVE "
	}
	for i, c := range used {
		out.print(separator(i, keyword))
		c.write(out)
	}
	if len(used) > 0 {
		out.print(" ")
	}
}

package plan

import (
	"slices"
	"strings"

	"github.com/levee/levee/internal/sql/syntax"
)

// A joinKind says how a join treats its sides.
type joinKind struct {
	keyword string
	// keepsLeft says that each row of the result has the columns of a row of the
	// left side, and never nulls in their place. Likewise keepsRight.
	keepsLeft, keepsRight bool
	// matchesLeft says that a row of the left side that matches nothing has no
	// effect. Likewise matchesRight.
	matchesLeft, matchesRight bool
}

var joinKinds = map[string]joinKind{
	"inner": {keyword: "JOIN", keepsLeft: true, keepsRight: true, matchesLeft: true, matchesRight: true},
	"cross": {keyword: "JOIN", keepsLeft: true, keepsRight: true, matchesLeft: true, matchesRight: true},
	"left":  {keyword: "LEFT JOIN", keepsLeft: true, matchesRight: true},
	"right": {keyword: "RIGHT JOIN", keepsRight: true, matchesLeft: true},
	"full":  {keyword: "FULL JOIN"},
	"semi":  {keyword: "SEMI JOIN", keepsLeft: true, matchesLeft: true, matchesRight: true},
	"anti":  {keyword: "ANTI JOIN", keepsLeft: true, matchesRight: true},
}

// maxOrderedJoins is how many joins of a chain DuckDB may reorder together, which takes cubic time.
const maxOrderedJoins = 32

type join struct {
	kind        joinKind
	left, right operator
	lateral     bool
	castsKeys   bool      // for USING, in a way that can fail
	on          condition // without SQL if every pair matches
	// leftColumns and rightColumns are those that each side makes.
	leftColumns, rightColumns idRange
}

// An idRange has the columns that were made after one id was given, and up to another.
type idRange struct{ after, last int }

func (r idRange) has(c *column) bool { return r.after < c.id && c.id <= r.last }

func isLateral(r syntax.Relation) bool {
	switch r := r.(type) {
	case *syntax.Derived:
		return r.Lateral
	case *syntax.TableFunction:
		return isGenerator(r.Call) && r.Lateral
	}
	return false
}

func (s *scope) join(q *syntax.Join) *table {
	op := &join{kind: joinKinds[q.Kind], lateral: isLateral(q.Right)}
	op.leftColumns.after = s.lastID
	s.joins++
	left, rightScope := s.from(q.Left), s
	op.leftColumns.last = s.lastID
	if op.lateral {
		if q.Kind != "inner" && q.Kind != "cross" && q.Kind != "left" {
			s.fail(q.Offset, "a LATERAL join must be inner, cross or left")
		}
		rightScope = s.over(left, "").nested()
	}
	right := rightScope.from(q.Right)
	op.left, op.right, op.rightColumns = left.op, right.op, idRange{op.leftColumns.last, s.lastID}

	t := &table{op: op, fields: slices.Concat(left.fields, right.fields), hidden: slices.Concat(left.hidden, right.hidden)}
	s.checkWidth(len(t.fields), q.Offset)
	s.spend(len(t.fields)/16, q.Offset)
	switch {
	case q.Natural:
		t = s.using(q, op, left, right, sharedNames(left, right))
	case q.Using != nil:
		t = s.using(q, op, left, right, q.Using)
	case q.On != nil:
		var filtered []operator
		if op.kind.matchesLeft {
			filtered = append(filtered, op.left)
		}
		if op.kind.matchesRight {
			filtered = append(filtered, op.right)
		}
		op.on = s.over(t, "ON").condition(q.On, filtered...)
	}
	if q.Kind == "semi" || q.Kind == "anti" {
		return &table{op: op, fields: t.fields[:len(left.fields)], hidden: left.hidden}
	}
	return t
}

func sharedNames(left, right *table) (names []string) {
	others := fieldIndex{}.add(right.fields...)
	for _, f := range left.fields {
		if others[fold(f.name)] != nil {
			names = append(names, f.name)
			delete(others, fold(f.name))
		}
	}
	return names
}

// using joins on equal columns. Each pair shows once, ahead of the other columns.
func (s *scope) using(q *syntax.Join, op *join, left, right *table, names []string) *table {
	t := &table{hidden: slices.Concat(left.hidden, right.hidden)}
	var tests []string
	var merged []*column
	var equalities []*predicate
	leftRest, rightRest := slices.Clone(left.fields), slices.Clone(right.fields)
	for i, name := range names {
		if slices.ContainsFunc(names[:i], func(other string) bool { return sameName(name, other) }) {
			s.fail(q.Offset, "USING names %s twice", quote(name))
		}
		s.spend(len(leftRest)/16, q.Offset)
		l, r := s.takeKey(&leftRest, name, "left", q.Offset), s.takeKey(&rightRest, name, "right", q.Offset)
		a, b := l.column.value().Expr, r.column.value().Expr
		test := must(s.w.Operator("=", q.Offset, a, b))
		tests, op.castsKeys = append(tests, test.SQL), op.castsKeys || test.Fallible()
		op.on.reads = append(op.on.reads, l.column, r.column)
		equalities = append(equalities, equality(l.column, r.column), among(l.column, r.column), among(r.column, l.column))
		switch q.Kind {
		case "right":
			t.fields, t.hidden = append(t.fields, r), append(t.hidden, l)
		case "full":
			c := s.derive(must(s.w.Call("coalesce", q.Offset, a, b)), l.column, r.column)
			merged = append(merged, c)
			t.fields, t.hidden = append(t.fields, field{name: l.name, column: c}), append(t.hidden, l, r)
		default:
			t.fields, t.hidden = append(t.fields, l), append(t.hidden, r)
		}
	}
	op.on.SQL, op.on.implied = strings.Join(tests, " AND "), connect("and", equalities)
	t.op, t.fields = computed(op, merged...), slices.Concat(t.fields, leftRest, rightRest)
	return t
}

// takeKey removes the field that USING names from those of one side.
func (s *scope) takeKey(fields *[]field, name, side string, at int) field {
	isKey := func(f field) bool { return sameName(f.name, name) }
	i := slices.IndexFunc(*fields, isKey)
	if i < 0 {
		s.fail(at, "the %s side of the join has no column %s", side, quote(name))
	}
	key := (*fields)[i]
	if *fields = slices.Delete(*fields, i, i+1); slices.ContainsFunc(*fields, isKey) {
		s.fail(at, "%s is ambiguous: the %s side of the join has it twice", quote(name), side)
	}
	return key
}

func (j *join) require() {
	j.left.require()
	j.right.require()
	j.on.require()
}

// dropNullRows stops an outer join from making rows of nulls that its reader would drop.
func (j *join) dropNullRows(r request) {
	if j.kind != joinKinds["left"] && j.kind != joinKinds["right"] && j.kind != joinKinds["full"] {
		return
	}
	keepsLeft, keepsRight := j.kind.keepsLeft, j.kind.keepsRight
	for _, test := range r.tests() {
		keepsLeft, keepsRight = keepsLeft || test.rejectsNull(j.leftColumns), keepsRight || test.rejectsNull(j.rightColumns)
	}
	switch {
	case keepsLeft && keepsRight:
		j.kind = joinKinds["inner"]
	case keepsLeft:
		j.kind = joinKinds["left"]
	case keepsRight:
		j.kind = joinKinds["right"]
	}
}

// across restates a request on the keys of the other side as one on those of this side.
func (j *join) across(r request, other, this idRange) request {
	var from, to []*column
	for _, test := range j.on.implied.conjuncts() {
		for i, operand := range test.parts {
			if test.equates && other.has(operand.column) && this.has(test.parts[1-i].column) {
				from, to = append(from, operand.column), append(to, test.parts[1-i].column)
			}
		}
	}
	return r.unlimited().through(from, to)
}

func (j *join) push(r request) {
	j.dropNullRows(r)
	side := func(keeps, matches bool, this, other idRange) (below request) {
		if keeps {
			below = r.unlimited()
		} else if matches {
			below = j.across(r, other, this)
		}
		if matches {
			below = below.and(j.on)
		}
		return below
	}
	left := side(j.kind.keepsLeft, j.kind.matchesLeft, j.leftColumns, j.rightColumns)
	if j.kind == joinKinds["left"] && len(r.predicates) == 0 { // each left row gives at least one
		left.limit = r.limit
	}
	j.left.push(left)
	j.right.push(side(j.kind.keepsRight, j.kind.matchesRight, j.rightColumns, j.leftColumns))
}

// chained counts the joins down an operator's left side. It gives 0 if one has no condition
// of its own, as that may wait for one from a WHERE.
func chained(op operator) (joins int) {
	for j, ok := op.(*join); ok; j, ok = j.left.(*join) {
		if joins++; j.on.SQL == "" {
			return 0
		}
	}
	return joins
}

func (j *join) write(out *output) {
	if below := chained(j.left); below > 0 && below%maxOrderedJoins == 0 {
		out.subselect(func() {
			out.print("SELECT *")
			out.apart(func() { out.from(j.left) })
			out.print(" OFFSET 0") // which DuckDB moves nothing across
		})
	} else {
		j.left.write(out)
	}
	out.countJoins(1)
	out.print(" ", j.kind.keyword, " ")
	if j.lateral {
		out.print("LATERAL ")
	}
	out.subselect(func() {
		out.print("SELECT *")
		out.from(j.right)
	})
	out.print(" ON ")
	if out.expression(j.on.SQL); j.on.SQL == "" {
		out.print("true")
	}
}

package syntax

// A Span is the text at the byte offsets [Start, End).
type Span struct{ Start, End int }

// Place gives the span of the tree that embeds it.
func (s Span) Place() Span { return s }

// A Query is a body with the clauses that apply to all its rows.
type Query struct {
	Span
	With      []*CTE
	Recursive bool // WITH RECURSIVE
	Body      Body
	OrderBy   []*SortItem // ORDER BY ALL is one item whose Expr is a Star
	Limit     *Node       // nil without LIMIT, and for LIMIT ALL
	Offset    *Node

	outer  Span // with its parentheses
	text   string
	height int
}

// String gives the query as it was written.
func (q *Query) String() string { return q.text }

// A CTE is one entry of a WITH clause.
type CTE struct {
	Span
	Name    string
	Columns []string // or nil
	Query   *Query
}

// A Body is a [*Select], [*Values], [*SetOperation], or a [*Query] in parentheses.
// TABLE t is read as SELECT * FROM t.
type Body interface {
	Place() Span
	body()
}

func (*Select) body()       {}
func (*Values) body()       {}
func (*SetOperation) body() {}
func (*Query) body()        {}

// A Select is SELECT with its clauses up to QUALIFY. Any but Items may be nil.
type Select struct {
	Span
	Distinct bool
	Items    []*SelectItem
	From     Relation
	Where    *Node
	GroupBy  *GroupBy
	Having   *Node
	Qualify  *Node
}

// A SelectItem is an expression or a Star in a SELECT list.
type SelectItem struct {
	Span
	Expr    *Node
	Alias   string   // or ""
	Aliases []string // AS (a, b), for a generator of several columns
}

// A GroupBy has its ROLLUP, CUBE and GROUPING SETS spelt out as Sets.
type GroupBy struct {
	Span
	All bool // GROUP BY ALL
	// Keys are the expressions in the order written. The same one may come twice.
	Keys []*Node
	// Sets lists each grouping set as indexes into Keys. It is nil for a plain GROUP BY.
	Sets [][]int
}

// Values is a VALUES list. The parser sees to it that the rows are equally long.
type Values struct {
	Span
	Rows    [][]*Node
	Columns []string // from an alias, VALUES … AS t(a, b); or nil
}

// A SetOperation combines two bodies. A chain of UNIONs of one kind nests to the left.
type SetOperation struct {
	Span
	Offset      int    // of the operator
	Operator    string // "union", "intersect" or "except"
	All         bool
	Left, Right Body
}

// A Relation is a [*TableRef], [*Derived], [*TableFunction], [*Join] or [*LateralView].
type Relation interface {
	Place() Span
	relation()
}

func (*TableRef) relation()      {}
func (*Derived) relation()       {}
func (*TableFunction) relation() {}
func (*Join) relation()          {}
func (*LateralView) relation()   {}

// An Alias names a relation, and perhaps its columns. Name is "" if there is none.
type Alias struct {
	Offset  int
	Name    string
	Columns []string
}

// A TableRef names a table, a view or a CTE.
//
// The parser does not tell delta.`path` from a table in a schema called delta:
// see [TableRef.Path].
type TableRef struct {
	Span
	Name      []string
	Version   *Node // VERSION AS OF or @v: a Number, String or Parameter
	Timestamp *Node // TIMESTAMP AS OF, or @yyyyMMddHHmmssSSS as a Typed
	Alias     Alias
}

// A Derived is a query in FROM. VALUES there is one too, and so is a join in
// parentheses with an alias, as SELECT * from it.
type Derived struct {
	Span
	Query   *Query
	Lateral bool
	Alias   Alias
}

// A TableFunction is a call in FROM, such as range(10).
type TableFunction struct {
	Span
	Call    *Node
	Lateral bool
	Alias   Alias
}

// A Join pairs the rows of two relations. It may have neither On nor Using.
type Join struct {
	Span
	Offset      int    // of the keyword or comma
	Kind        string // "inner", "left", "right", "full", "cross" (a comma too), "semi" or "anti"
	Natural     bool
	Left, Right Relation
	On          *Node
	Using       []string
}

// A LateralView is Input LATERAL VIEW [OUTER] Call name AS columns.
type LateralView struct {
	Span
	Input Relation // nil if the SELECT has no FROM
	Outer bool
	Call  *Node
	Alias Alias
}

package plan

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/dialect"
)

// Stars, CTEs and functions can make a short text stand for a huge query. These
// bound what it may grow to.
const (
	maxColumns = 1 << 15
	maxSQL     = 64 << 20
	// baseBudget is in steps: a node resolved, a column made, or bytesPerStep written.
	baseBudget   = 1 << 20
	bytesPerStep = 64
)

// A planner holds one query's text, and what planning it has made so far.
type planner struct {
	ctx   context.Context
	text  string
	w     *dialect.Writer
	names *Names

	lastID     int
	budget     int
	held       int64 // of the context's memory budget
	joins      int   // that DuckDB would order together
	scans      []*scan
	ctes       []*cte
	subqueries []*subquery
	// marker stands in an expression's SQL for a subquery, which cannot be written
	// before its inputs are pruned. It is random, so no user's text can spell it.
	marker string
	// stored has the types that the rows of an INSERT … VALUES are stored as.
	stored map[*syntax.Values][]arrow.DataType
	// starred has the meaning of each node that a star was expanded to.
	starred map[*syntax.Node]reference
	senses  map[*syntax.Node]sense
	// resolved has what each node with a query last became.
	resolved map[*syntax.Node]*subquery
}

func (s *planner) nextID() int {
	s.lastID++
	return s.lastID
}

// A failure carries an error up through the resolver's recursion, to attempt.
type failure struct{ err error }

// attempt runs work, and returns the error that stopped it.
func attempt(work func()) (err error) {
	defer func() {
		switch stop := recover().(type) {
		case nil:
		case failure:
			err = stop.err
		default:
			panic(stop)
		}
	}()
	work()
	return nil
}

func must[T any](result T, err error) T {
	if err != nil {
		panic(failure{err})
	}
	return result
}

func (s *planner) fail(at int, format string, args ...any) {
	panic(failure{syntax.ErrorAt(s.text, at, fmt.Sprintf(format, args...))})
}

// checkLookup stops at an error that Names gave.
func checkLookup(err error, at int) {
	if err != nil {
		panic(failure{&Error{Offset: at, Err: err}})
	}
}

func (s *planner) spend(steps, at int) {
	if s.ctx.Err() != nil {
		panic(failure{context.Cause(s.ctx)})
	}
	if s.budget -= steps; s.budget < 0 {
		s.fail(at, "the query is too large once its stars, aliases and functions are expanded")
	}
}

// hold charges the statement's memory for one more bound node, until planning ends.
func (s *planner) hold(at int) {
	if err := exec.BudgetOf(s.ctx).Reserve(expr.TermBytes); err != nil {
		panic(failure{&Error{Offset: at, Err: fmt.Errorf("the query is too long to plan: %w", err)}})
	}
	s.held += expr.TermBytes
}

// walk visits a node, and those below it if visit says so. It does not enter subqueries.
func (s *planner) walk(n *syntax.Node, visit func(*syntax.Node) bool) {
	s.spend(1, n.Offset)
	if visit(n) {
		for _, child := range n.Children() {
			s.walk(child, visit)
		}
	}
}

func (s *planner) contains(n *syntax.Node, test func(*syntax.Node) bool) (found bool) {
	s.walk(n, func(n *syntax.Node) bool {
		found = found || test(n)
		return !found
	})
	return found
}

func fold(name string) string { return strings.ToLower(name) }

func sameName(a, b string) bool { return fold(a) == fold(b) }

// quote spells a dotted name for a message.
func quote(path ...string) string { return types.JoinNames(path, ".", types.InBackticks) }

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

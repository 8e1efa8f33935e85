package plan

import (
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/syntax"
)

// from resolves a relation, which is nil for a SELECT without FROM.
func (s *scope) from(relation syntax.Relation) *table {
	switch r := relation.(type) {
	case nil:
		return &table{op: oneRow{}}
	case *syntax.TableRef:
		if t := s.cteNamed(r); t != nil {
			return s.named(t, r.Alias, r.Name)
		}
		found, err := s.names.Table(r)
		checkLookup(err, r.Start)
		return s.named(s.scan(found), r.Alias, found.Name)
	case *syntax.Derived:
		return s.named(s.over(nil, "").query(r.Query), r.Alias, nil)
	case *syntax.TableFunction:
		return s.named(s.tableFunction(r.Call), r.Alias, nil)
	case *syntax.Join:
		return s.join(r)
	case *syntax.LateralView:
		return s.lateralView(r)
	}
	s.fail(relation.Place().Start, "this kind of relation is not supported")
	return nil
}

func (s *scope) tableFunction(call *syntax.Node) *table {
	s.checkPlainCall(call)
	switch {
	case isGenerator(call):
		g := s.over(nil, call.Text).generator(call, false)
		return &table{op: g.over(oneRow{}), fields: g.fields}
	case isBuiltinCall(call) && call.Text == "range":
		return s.numbers(call)
	case isBuiltinCall(call) && call.Text == "table_changes" && s.names.Changes != nil:
		return s.changes(call)
	}
	s.fail(call.Offset, "there is no table function %s", quote(callPath(call)...))
	return nil
}

// A numbers is range(…).
type numbers struct {
	start, end, step int64
	column           *column
}

func (s *scope) numbers(call *syntax.Node) *table {
	var args []int64
	for _, arg := range call.Args {
		args = append(args, s.integer(arg, "range"))
	}
	op := &numbers{step: 1, column: s.newColumn(arrow.PrimitiveTypes.Int64)}
	switch len(args) {
	case 1:
		op.end = args[0]
	case 2:
		op.start, op.end = args[0], args[1]
	case 3, 4: // the fourth is a number of partitions
		op.start, op.end, op.step = args[0], args[1], args[2]
	default:
		s.fail(call.Offset, "range takes an end, or a start, an end and perhaps a step")
	}
	if op.step == 0 {
		s.fail(call.Args[2].Offset, "the step of range cannot be 0")
	}
	return &table{op: op, fields: []field{{name: "id", column: op.column}}}
}

func (n *numbers) require() {}

func (n *numbers) push(request) {}

func (n *numbers) write(out *output) {
	out.print(fmt.Sprintf("range(%d, %d, %d)", n.start, n.end, n.step))
	out.renaming([]*column{n.column})
}

// changes resolves table_changes(name, from [, to]).
func (s *scope) changes(call *syntax.Node) *table {
	if len(call.Args) < 2 || len(call.Args) > 3 {
		s.fail(call.Offset, "table_changes takes a table's name, a first version or timestamp, and perhaps a last")
	}
	var args [3]any
	for i, arg := range call.Args {
		v := s.over(nil, call.Text).translate(arg)
		constant, _ := v.Constant()
		number, isNumber := constant.(int64)
		switch id := v.Type.ID(); {
		case id == arrow.STRING && constant != nil, i > 0 && isNumber && arrow.IsInteger(id):
			args[i] = constant
		case i > 0 && isNumber && id == arrow.TIMESTAMP:
			args[i] = time.UnixMicro(number).UTC()
		case i > 0 && isNumber && id == arrow.DATE32:
			args[i] = arrow.Date32(number).ToTime()
		case i == 0:
			s.fail(arg.Offset, "table_changes takes the table's name as constant text")
		default:
			s.fail(arg.Offset, "table_changes takes a constant version or timestamp")
		}
	}
	_, fromVersion := args[1].(int64)
	if _, toVersion := args[2].(int64); args[2] != nil && fromVersion != toVersion {
		s.fail(call.Args[2].Offset, "table_changes takes two versions or two timestamps")
	}
	name, _ := args[0].(string)
	found, err := s.names.Changes(name, args[1], args[2])
	checkLookup(err, call.Offset)
	return s.scan(found)
}

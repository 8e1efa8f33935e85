package stmt

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/infoschema"
)

// TableName gives what a Session takes for a stored table: its whole name, or
// the path of delta.`path`. It refuses a temporary view, which hides a table of
// its name, and does not look at the version. Its error has its place.
func (s *State) TableName(ref *syntax.TableRef) (string, error) {
	if s.TempView(ref.Name) != nil {
		return "", At(ref.Start, Invalidf("%s is a temporary view, not a table", QuotePath(ref.Name)))
	}
	format, path, isPath := ref.Path()
	if !isPath {
		name, err := s.ObjectName(ref.Name)
		if err == nil && infoschema.IsReserved(strings.Split(name, ".")) {
			err = Invalidf("%s has a reserved name: what is built in can only be queried and described", name)
		}
		return name, At(ref.Start, err)
	}
	if format != "delta" {
		return "", At(ref.Start, Unsupportedf("%s.`path` can only be queried; this needs a table or delta.`path`", format))
	}
	name, err := PathName(path)
	return name, At(ref.Start, err)
}

// Travel gives the version or the time that a reference asks for, if either.
// Its error has its place.
func (s *State) Travel(ref *syntax.TableRef) (version *int64, asOf *time.Time, err error) {
	switch {
	case ref.Version != nil:
		n, err := s.Version(ref.Version)
		return &n, nil, err
	case ref.Timestamp != nil:
		t, err := s.Time(ref.Timestamp)
		return nil, &t, err
	}
	return nil, nil, nil
}

// Version evaluates a table's version: a whole number, or a string that spells one.
func (s *State) Version(n *syntax.Node) (int64, error) {
	text, err := s.Constant(n, arrow.BinaryTypes.String)
	if err != nil {
		return 0, err
	}
	version, err := strconv.ParseUint(text.(string), 10, 64)
	if err != nil || version > math.MaxInt64 {
		return 0, At(n.Offset, Invalidf("%.40q is not a version: versions are whole numbers from 0", text))
	}
	return int64(version), nil
}

// Time evaluates a timestamp.
func (s *State) Time(n *syntax.Node) (time.Time, error) {
	micros, err := s.Constant(n, arrow.FixedWidthTypes.Timestamp_us)
	if err != nil {
		return time.Time{}, err
	}
	return time.UnixMicro(micros.(int64)).UTC(), nil
}

// Constant evaluates an expression without columns, and casts it. The value is
// one of [arrays.Value], and never nil. The error has its place.
func (s *State) Constant(n *syntax.Node, to arrow.DataType) (any, error) {
	binder, err := expr.NewBinder(s.Text, &expr.Options{Args: s.Args, Now: s.Now, Place: At})
	if err != nil {
		return nil, err
	}
	compiled, err := binder.Tree(n).Bind()
	if err != nil {
		return nil, At(n.Offset, err)
	}
	value, err := compiled.Eval(nil, 1)
	if err == nil {
		value, err = expr.Cast(value, to, false)
	}
	if err == nil && value.IsNull(0) {
		err = Invalidf("this must not be NULL")
	}
	if err != nil {
		return nil, At(n.Offset, err)
	}
	return arrays.Value(value, 0), nil
}

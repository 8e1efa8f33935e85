package expr

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/syntax"
)

// arguments are the values of Options.Args.
type arguments struct {
	positional []any
	named      map[string]any
}

func newArguments(args []any) (arguments, error) {
	a := arguments{named: map[string]any{}}
	for _, arg := range args {
		named, ok := arg.(sql.NamedArg)
		if !ok {
			a.positional = append(a.positional, arg)
			continue
		}
		if _, repeated := a.named[named.Name]; repeated {
			return a, fmt.Errorf("two arguments are named %q", named.Name)
		}
		a.named[named.Name] = named.Value
	}
	return a, nil
}

// Argument gives the value for a ? or a :name.
func (a arguments) Argument(mark *syntax.Node) (any, error) {
	if value, ok := a.named[mark.Text]; ok && mark.Text != "" {
		return value, nil
	} else if mark.Text == "" && mark.Count < int64(len(a.positional)) {
		return a.positional[mark.Count], nil
	}
	return nil, fmt.Errorf("there is no argument for this %s", mark)
}

// marksIn finds each ? and each :name once, though a tree may share a node.
func marksIn(trees ...*syntax.Node) (positional map[*syntax.Node]bool, named map[string]bool) {
	positional, named = map[*syntax.Node]bool{}, map[string]bool{}
	for _, tree := range trees {
		tree.Walk(func(n *syntax.Node) {
			if n.Kind == syntax.Parameter && n.Text == "" {
				positional[n] = true
			} else if n.Kind == syntax.Parameter {
				named[n.Text] = true
			}
		})
	}
	return positional, named
}

// CheckArgsUsed refuses an argument that none of the trees has a mark for.
func (a arguments) CheckArgsUsed(trees ...*syntax.Node) error {
	positional, named := marksIn(trees...)
	if len(positional) < len(a.positional) {
		return fmt.Errorf("there are %d arguments for %d ? marks", len(a.positional), len(positional))
	}
	for _, name := range slices.Sorted(maps.Keys(a.named)) {
		if !named[name] {
			return fmt.Errorf("the argument :%s is not used", name)
		}
	}
	return nil
}

func (b *binder) parameter(tree *syntax.Node) *node {
	arg, err := b.Argument(tree)
	if err != nil {
		return b.fail("%w", err)
	}
	t, value, err := fromGo(arg, 0)
	if err != nil {
		return b.fail("the argument for this %s: %v", tree, err)
	}
	b.source.arguments[tree] = b.constant(t, value)
	return b.source.arguments[tree]
}

// decomposer is how decimal packages offer their values to database/sql.
type decomposer interface {
	Decompose(buffer []byte) (form byte, negative bool, coefficient []byte, exponent int32)
}

// A decimalNumber is a decimal, such as delta.Decimal, whose text keeps its scale.
type decimalNumber interface {
	Rat() *big.Rat
	String() string
}

// fromGo gives the SQL type and value of an argument, following pointers and Valuers.
func fromGo(arg any, hops int) (arrow.DataType, any, error) {
	v := reflect.ValueOf(arg)
	if !v.IsValid() || (v.Kind() == reflect.Pointer || v.Kind() == reflect.Slice) && v.IsNil() {
		return nullType, nil, nil
	}
	if hops > 8 {
		return nil, nil, errors.New("it never leads to a value")
	}
	if held, ok := heldByNull(reflect.Indirect(v)); ok {
		return fromGo(held, hops+1)
	}
	switch arg := arg.(type) {
	case *Term: // a constant of another text, which is not nested
		return arg.typ, arg.value, nil
	case time.Time:
		if arg.Year() < -maxYear || arg.Year() > maxYear {
			return nil, nil, errRange
		}
		return timestampType, arg.UnixMicro(), nil
	case time.Duration:
		return microsType, arg.Microseconds(), nil
	case arrow.Date32:
		return dateType, int64(arg), nil
	case json.Number:
		return parseExact(string(arg))
	case *big.Int:
		return parseExact(arg.String())
	case *big.Rat:
		if digits, exact := arg.FloatPrec(); exact {
			return parseExact(arg.FloatString(digits))
		}
		return nil, nil, errors.New("it has no exact decimal form")
	case decomposer:
		return fromDecomposer(arg)
	case decimalNumber:
		return parseExact(arg.String())
	case driver.Valuer:
		value, err := arg.Value()
		if err != nil {
			return nil, nil, err
		}
		return fromGo(value, hops+1)
	}
	if v.Kind() == reflect.Pointer {
		return fromGo(v.Elem().Interface(), hops+1)
	}
	return fromKind(v)
}

// heldByNull opens an sql.Null. Its own Value would make a date a number, and a
// decimal text, which is compared with a decimal column as a double.
func heldByNull(v reflect.Value) (held any, ok bool) {
	if t := v.Type(); t.PkgPath() != "database/sql" || !strings.HasPrefix(t.Name(), "Null[") {
		return nil, false
	}
	if !v.FieldByName("Valid").Bool() {
		return nil, true
	}
	return v.FieldByName("V").Interface(), true
}

func fromDecomposer(d decomposer) (arrow.DataType, any, error) {
	form, negative, coefficient, exponent := d.Decompose(nil)
	if form != 0 {
		return nil, nil, errors.New("a decimal must be finite")
	}
	unscaled := new(big.Int).SetBytes(coefficient)
	if negative {
		unscaled.Neg(unscaled)
	}
	return parseExact(fmt.Sprintf("%dE%d", unscaled, exponent))
}

var kindTypes = map[reflect.Kind]arrow.DataType{
	reflect.Int8: tinyintType, reflect.Int16: smallintType, reflect.Int32: intType, reflect.Int64: bigintType, reflect.Int: bigintType,
	reflect.Uint8: smallintType, reflect.Uint16: intType, reflect.Uint32: bigintType, reflect.Uint64: bigintType, reflect.Uint: bigintType,
	reflect.Uintptr: bigintType, reflect.Float32: floatType, reflect.Float64: doubleType,
}

func fromKind(v reflect.Value) (arrow.DataType, any, error) {
	switch t := kindTypes[v.Kind()]; {
	case v.CanInt():
		return t, v.Int(), nil
	case v.CanUint() && int64(v.Uint()) < 0:
		return parseExact(strconv.FormatUint(v.Uint(), 10))
	case v.CanUint():
		return t, int64(v.Uint()), nil
	case v.CanFloat():
		return t, v.Float(), nil
	case v.Kind() == reflect.Bool:
		return booleanType, v.Bool(), nil
	case v.Kind() == reflect.String && !utf8.ValidString(v.String()):
		return nil, nil, errors.New("it is not valid UTF-8; pass bytes as []byte")
	case v.Kind() == reflect.String:
		return stringType, v.String(), nil
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return binaryType, string(v.Bytes()), nil
	case v.Type() == reflect.TypeFor[decimal]():
		return nil, nil, errors.New("a decimal128.Num has no scale; pass a *big.Rat or a json.Number")
	}
	return nil, nil, fmt.Errorf("the Go type %s has no SQL type", v.Type())
}

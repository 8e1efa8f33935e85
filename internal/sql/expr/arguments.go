package expr

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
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

// arguments hands out the values of Options.Args, and notes which were used.
type arguments struct {
	positional []any
	taken      int
	numbered   bool // a ? may be bound out of turn, or twice
	named      map[string]any
	unused     []string
}

// A Wording, among the arguments, binds nothing. It says that a Text was made from one
// that was Written otherwise, by putting in the bodies of its functions.
type Wording struct{ Text, Written string }

// AsWritten gives what may be recorded of a text that has these arguments.
func AsWritten(text string, args []any) string {
	for _, arg := range args {
		if wording, ok := arg.(Wording); ok && wording.Text == text {
			return wording.Written
		}
	}
	return text
}

func newArguments(args []any) (*arguments, error) {
	a := &arguments{named: map[string]any{}}
	for _, arg := range args {
		if _, ok := arg.(Wording); ok {
			continue
		}
		named, ok := arg.(sql.NamedArg)
		if !ok {
			a.positional = append(a.positional, arg)
			continue
		}
		if _, repeated := a.named[named.Name]; repeated {
			return nil, fmt.Errorf("two arguments are named %q", named.Name)
		}
		a.named[named.Name], a.unused = named.Value, append(a.unused, named.Name)
	}
	return a, nil
}

// take gives the named argument or, for "", the next positional one.
func (a *arguments) take(name string) (value any, ok bool) {
	if name != "" {
		a.unused = slices.DeleteFunc(a.unused, func(unused string) bool { return unused == name })
		value, ok = a.named[name]
		return value, ok
	}
	if a.taken == len(a.positional) {
		return nil, false
	}
	a.taken++
	return a.positional[a.taken-1], true
}

func (a *arguments) checkUsed() error {
	if a.taken < len(a.positional) {
		return fmt.Errorf("there are %d arguments for %d ? marks", len(a.positional), a.taken)
	}
	if len(a.unused) > 0 {
		return fmt.Errorf("the argument :%s is not used", a.unused[0])
	}
	return nil
}

func (b *binder) parameter(tree *syntax.Node) *node {
	if b.arguments.numbered {
		b.arguments.taken = min(int(tree.Count), len(b.arguments.positional))
	}
	arg, ok := b.arguments.take(tree.Text)
	if !ok {
		return b.fail("there is no argument for this %s", tree)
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

package dialect

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/duck/wire"
)

// A form is DuckDB's way to compute a term with Spark's type and value. Its
// format has one verb for each argument. The zero form says that there is none.
type form struct {
	format   string
	fallible bool
	repeats  bool // an argument, which therefore may not be volatile
}

// sameInDuckDB has the functions that agree for all their argument types.
var sameInDuckDB = map[string]string{
	"not": "(NOT %s)", "is null": "(%s IS NULL)",
	"=": "(%s = %s)", "<>": "(%s <> %s)", "<=>": "(%s IS NOT DISTINCT FROM %s)",
	"contains": "contains(%s, %s)", "startswith": "starts_with(%s, %s)", "endswith": "ends_with(%s, %s)",
}

const (
	// maxCopied bounds the characters that a native function may copy for a row. DuckDB's memory
	// limit does not cover its functions, so those whose results have any size are left to kernels.
	maxCopied = 256
	// maxPattern bounds a native LIKE, which may try the whole pattern at each byte and cannot be interrupted.
	maxPattern = 64
)

func nativeForm(term *expr.Term) form {
	operation, typ := term.Operation(), term.Type()
	if format, ok := sameInDuckDB[operation]; ok {
		return form{format: format}
	}
	args := term.Args()
	if len(args) == 0 {
		return form{}
	}
	first := args[0].Type()
	if part, ok := calendarParts[operation]; ok && first.ID() == part.of {
		return finiteForm("CAST("+operation+"(%[1]s) AS INTEGER)", part.latest, part.earliest)
	}
	switch operation {
	case "<", "<=", ">", ">=":
		return onlyIf(!isNested(first), "(%s "+operation+" %s)") // DuckDB puts the nulls within them last
	case "greatest", "least": // and copies texts, and loses the sign of -0.0
		return onlyIf(!isNested(first) && !wire.Varies(first) && !arrow.IsFloating(first.ID()), operation+"("+verbs(len(args), ", ")+")")
	case "negative": // which of an integer is a subtraction from zero
		return onlyIf(len(args) == 1, "(- %s)")
	case "like":
		pattern, constant := args[1].Value().(string)
		return onlyIf(constant && len(pattern) <= maxPattern, "(%s LIKE %s)")
	case "in": // DuckDB is slow to bind many constants, and a term lists only few
		return onlyIf(len(args) > 1, "(%s IN ("+verbs(len(args)-1, ", ")+"))")
	case "+", "-", "*", "/", "%", "div":
		return arithmeticForm(operation, typ, args[0], args[1])
	case "cast":
		return castForm(first, typ)
	case "length":
		return onlyIf(isString(first), "CAST(length(%s) AS INTEGER)")
	case "substring":
		return onlyIf(isString(typ) && atLeast(args[1], 1) && atLeast(args[2], 0) && !atLeast(args[2], maxCopied+1), "substring(%s, %s, %s)")
	case "field":
		return form{format: "struct_extract(%s, '" + wire.FieldName(term.Field()) + "')"}
	case "struct", "named_struct":
		return form{format: structFormat(len(args))}
	case "array":
		return onlyIf(!wire.Varies(first), "list_value("+verbs(len(args), ", ")+")")
	}
	return form{}
}

// calendarParts have the values of the latest date or timestamp, which is the largest
// integer of its width, and of its negative.
var calendarParts = map[string]struct {
	of               arrow.Type
	latest, earliest string
}{
	"year": {arrow.DATE32, "5881580", "-5877641"}, "quarter": {arrow.DATE32, "3", "2"},
	"month": {arrow.DATE32, "7", "6"}, "day": {arrow.DATE32, "11", "24"},
	"hour": {arrow.TIMESTAMP, "4", "19"}, "minute": {arrow.TIMESTAMP, "0", "59"},
}

// finiteForm supplies the results for those two values. DuckDB takes them for
// infinities, for which format must give NULL. Other values are computed only once.
func finiteForm(format, latest, earliest string) form {
	rest := "CASE WHEN %[1]s > 'epoch' THEN " + latest + " WHEN %[1]s < 'epoch' THEN " + earliest + " END"
	return form{format: "coalesce(" + format + ", " + rest + ")", repeats: true}
}

func onlyIf(agrees bool, format string) form {
	if !agrees {
		return form{}
	}
	return form{format: format}
}

func atLeast(term *expr.Term, least int64) bool {
	value, ok := term.Value().(int64)
	return ok && value >= least
}

func structFormat(fields int) string {
	parts := make([]string, fields)
	for i := range parts {
		parts[i] = wire.FieldName(i) + " := %s"
	}
	return "struct_pack(" + strings.Join(parts, ", ") + ")"
}

func castFormat(format string, to arrow.DataType) string {
	return "CAST(" + format + " AS " + DuckType(to) + ")"
}

// arithmeticForm leaves to kernels what may divide by zero, which DuckDB answers with infinity.
func arithmeticForm(operator string, result arrow.DataType, x, y *expr.Term) form {
	if decimal, ok := x.Type().(*arrow.Decimal128Type); ok {
		return decimalForm(operator, result, decimal, y.Type().(*arrow.Decimal128Type))
	}
	switch operator {
	case "/":
		divisor, _ := y.Value().(float64)
		return onlyIf(divisor != 0, "(%s / %s)")
	case "%":
		return onlyIf(atLeast(y, 1), "(%s %% %s)")
	case "div":
		return onlyIf(atLeast(y, 1), "(%s // %s)")
	}
	return form{format: operatorFunctions[operator] + "(%s, %s)", fallible: isInteger(result)}
}

// operatorFunctions go by name because DuckDB rewrites x + 1 > 5 as x > 4, which hides an overflow.
var operatorFunctions = map[string]string{"+": "add", "-": "subtract", "*": "multiply"}

const (
	maxPrecision = 38
	// narrowPrecision is the most digits that DuckDB keeps in 64 bits. It will
	// not widen a product of two such numbers, but fails if it does not fit.
	narrowPrecision = 18
	// doublePrecision is the most digits that convert to double with one rounding.
	doublePrecision = 15
)

// decimalForm leaves to kernels the results that Spark rounds.
func decimalForm(operator string, result arrow.DataType, x, y *arrow.Decimal128Type) form {
	t, _ := result.(*arrow.Decimal128Type)
	var format string
	switch {
	case (operator == "+" || operator == "-") && t.Scale == max(x.Scale, y.Scale):
		format = "%s " + operator + " %s"
	case operator == "*" && t.Scale == x.Scale+y.Scale && x.Precision+y.Precision > narrowPrecision:
		format = castFormat("%s", decimalType(max(x.Precision, narrowPrecision+1), x.Scale)) + " * %s"
	case operator == "*" && t.Scale == x.Scale+y.Scale:
		format = "%s * %s"
	default:
		return form{}
	}
	return form{format: castFormat(format, t), fallible: t.Precision == maxPrecision}
}

// castForm has the casts that neither round nor fail.
func castForm(from, to arrow.DataType) form {
	exact := false
	switch {
	case from.ID() == arrow.NULL:
		exact = !isNested(to) && (types.IsNumber(to) || isString(to))
	case isInteger(from) && isInteger(to):
		exact = from.(arrow.FixedWidthDataType).Bytes() <= to.(arrow.FixedWidthDataType).Bytes()
	case to.ID() == arrow.FLOAT64:
		exact = isInteger(from) || from.ID() == arrow.FLOAT32 || isDecimal(from) && from.(*arrow.Decimal128Type).Precision <= doublePrecision
	case isDecimal(to) && (isDecimal(from) || isInteger(from)):
		exact = arrow.TypeEqual(expr.CommonType(from, to), to) && scaleOf(to) >= scaleOf(from)
	case isString(to):
		exact = isInteger(from)
	case from.ID() == arrow.TIMESTAMP && to.ID() == arrow.DATE32:
		const days = "CAST(date_diff('day', DATE 'epoch', CAST(%[1]s AS DATE)) AS INTEGER)"
		return finiteForm("DATE 'epoch' + "+days, "DATE 'epoch' + 106751991", "DATE 'epoch' - 106751992")
	case from.ID() == arrow.TIMESTAMP:
		exact = to.ID() == arrow.TIMESTAMP
	}
	return onlyIf(exact, castFormat("%s", to))
}

// sortKey gives a term that DuckDB orders as Spark orders the given one, by
// putting before each part of a nested value whether it is there.
func (t *translation) sortKey(term *expr.Term) *expr.Term {
	if !expr.Orderable(term.Type()) {
		return t.fail("%s has no order", expr.TypeName(term.Type()))
	}
	if !isNested(term.Type()) {
		return term
	}
	format := keyFormat("%[1]s", term.Type(), 0)
	if strings.Contains(format, fmt.Sprint("lambda k", maxLambdaDepth, ":")) {
		return t.fail("arrays that are nested more than %d deep cannot be ordered", maxLambdaDepth)
	}
	return t.sql(term.Type(), format, term)
}

func keyFormat(value string, typ arrow.DataType, depth int) string {
	switch typ := typ.(type) {
	case *arrow.ListType:
		element := fmt.Sprint("k", depth)
		return fmt.Sprintf("list_transform(%s, lambda %s: row(%[2]s IS NOT NULL, %s))", value, element, keyFormat(element, typ.Elem(), depth+1))
	case *arrow.StructType:
		parts := []string{"true"}
		for i, field := range typ.Fields() {
			part := "struct_extract(" + value + ", '" + wire.FieldName(i) + "')"
			parts = append(parts, part+" IS NOT NULL", keyFormat(part, field.Type, depth))
		}
		return "CASE WHEN " + value + " IS NOT NULL THEN row(" + strings.Join(parts, ", ") + ") END"
	}
	return value
}

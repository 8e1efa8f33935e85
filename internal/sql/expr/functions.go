package expr

import (
	"errors"
	"maps"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
)

// A function binds a call that has an allowed number of arguments.
type function struct {
	least, most int
	bind        func(b *binder, args []*node) *node
}

const many = math.MaxInt

// functions is every built-in function by name. To add one, put it in the
// table of its kind; a name has the meaning that Spark gives it.
var functions = map[string]function{}

func init() { // the tables refer to the binder, which refers to functions
	for _, table := range []map[string]function{
		nullFunctions(), textFunctions(), codeFunctions(), formatFunctions(), regexpFunctions(), hashFunctions(), digestFunctions(), jsonFunctions(),
		dateFunctions(), calendarFunctions(), mathFunctions(), collectionFunctions(), arrayFunctions(), mapFunctions(),
	} {
		maps.Copy(functions, table)
	}
	for alias, name := range aliases {
		functions[alias] = functions[name]
	}
}

var aliases = map[string]string{
	"ifnull": "nvl", "lcase": "lower", "ucase": "upper", "substr": "substring", "len": "length", "char_length": "length",
	"character_length": "length", "regexp_like": "rlike", "regexp": "rlike", "sha": "sha1", "now": "current_timestamp",
	"curdate": "current_date", "dayofmonth": "day", "date_diff": "datediff", "dateadd": "date_add", "datepart": "date_part",
	"power": "pow", "ceiling": "ceil", "sign": "signum", "cardinality": "size", "array_size": "size", "iff": "if",
	"char": "chr", "printf": "format_string", "to_varchar": "to_char", "getdate": "current_timestamp", "timediff": "timestampdiff",
	"to_unix_timestamp": "unix_timestamp", "to_timestamp_ltz": "to_timestamp",
}

func (env *environment) builtin(name string) function {
	if f, ok := callerFunctions[name]; ok && env.opts.Caller != nil {
		return f
	}
	if f, ok := namespaceFunctions[name]; ok && env.opts.Namespace != nil {
		return f
	}
	return functions[name]
}

// Knows reports whether a name in lower case is a built-in function, given the options.
func (env *environment) Knows(name string) bool { return env.builtin(name).bind != nil }

func (b *binder) call(name string, args []*node) *node {
	f := b.builtin(name)
	switch {
	case b.err != nil:
		return b.constant(nullType, nil)
	case len(args) < f.least || len(args) > f.most:
		return b.fail("%s cannot take %d arguments", name, len(args))
	}
	n := f.bind(b, args)
	if n.name == "" && n.syntax == b.at { // made for this call, not passed on
		n.name = OwnName(name)
	}
	return n
}

func (b *binder) volatile(t arrow.DataType, value any) *node {
	n := b.constant(t, value)
	n.volatile = true
	return n
}

// clock gives a reading of the current time.
func (b *binder) clock(t arrow.DataType, value any) *node {
	now := b.volatile(t, value)
	if !b.opts.Timeless {
		return now
	}
	return &node{op: opCall, typ: t, syntax: b.at, volatile: true, kernel: func(*call) (arrow.Array, error) { return now.constant, nil }}
}

// plain is a function of fixed types that is null where an argument is.
func plain(result arrow.DataType, k kernel, parameters ...arrow.DataType) function {
	return function{len(parameters), len(parameters), func(b *binder, args []*node) *node {
		coerced := make([]*node, len(args))
		for i, arg := range args {
			coerced[i] = b.coerce(arg, parameters[i])
		}
		return b.apply(result, k, coerced...)
	}}
}

// orElse makes the last parameter optional. Its default is a string or an int.
func (f function) orElse(value any) function {
	return function{f.least - 1, f.most, func(b *binder, args []*node) *node {
		if n, ok := value.(int); ok && len(args) < f.least {
			args = append(args, b.constant(intType, int64(n)))
		} else if len(args) < f.least {
			args = append(args, b.constant(stringType, value))
		}
		return f.bind(b, args)
	}}
}

// tried makes a function whose own failures are null.
func tried(f function) function {
	return function{f.least, f.most, func(b *binder, args []*node) *node {
		n := f.bind(b, args)
		if n.op != opCall {
			return n
		}
		return b.add(&node{op: opCall, typ: n.typ, args: n.args, kernel: n.kernel, try: true})
	}}
}

func infix(operator string) function {
	return function{2, 2, func(b *binder, args []*node) *node { return b.arithmetic(operator, args[0], args[1]) }}
}

func casts(to arrow.DataType) function {
	return function{1, 1, func(b *binder, args []*node) *node { return b.cast(args[0], to, castStrict) }}
}

// constantText gives an argument that must be a string known when compiling.
func (b *binder) constantText(n *node, what string) string {
	text, ok := n.value.(string)
	if !ok {
		b.fail("the %s of %s must be a constant string", what, b.at.Text)
	}
	return text
}

func nullFunctions() map[string]function {
	return map[string]function{
		"coalesce":  {1, many, (*binder).coalesce},
		"nvl":       {2, 2, (*binder).coalesce},
		"if":        {3, 3, (*binder).cases},
		"isnull":    {1, 1, func(b *binder, args []*node) *node { return b.isNull(args[0]) }},
		"isnotnull": {1, 1, func(b *binder, args []*node) *node { return b.not(b.isNull(args[0])) }},
		"nvl2": {3, 3, func(b *binder, args []*node) *node {
			return b.cases([]*node{b.isNull(args[0]), args[2], args[1]})
		}},
		"nullif": {2, 2, func(b *binder, args []*node) *node {
			return b.cases([]*node{b.compare(equal, args[0], args[1]), b.constant(nullType, nil), args[0]})
		}},
		"zeroifnull": {1, 1, func(b *binder, args []*node) *node { return b.coalesce(append(args, b.constant(intType, int64(0)))) }},
		"nullifzero": {1, 1, func(b *binder, args []*node) *node {
			return b.call("nullif", append(args, b.constant(intType, int64(0))))
		}},
		"raise_error": {1, 1, func(b *binder, args []*node) *node { return b.raise(args[0]) }},
		"assert_true": function{2, 2, func(b *binder, args []*node) *node {
			return b.cases([]*node{args[0], b.constant(nullType, nil), b.raise(args[1])})
		}}.orElse("an assertion is not true"),
		"equal_null": {2, 2, func(b *binder, args []*node) *node { return b.same(args[0], args[1]) }},
		"greatest":   extreme(greater),
		"least":      extreme(less),
		"typeof":     {1, 1, func(b *binder, args []*node) *node { return b.constant(stringType, typeName(args[0].typ)) }},

		"boolean": casts(booleanType), "tinyint": casts(tinyintType), "smallint": casts(smallintType), "int": casts(intType),
		"bigint": casts(bigintType), "float": casts(floatType), "double": casts(doubleType), "string": casts(stringType),
		"binary": casts(binaryType), "date": casts(dateType), "timestamp": casts(timestampType),
	}
}

// raise fails with a message on every row that reaches it.
func (b *binder) raise(message *node) *node {
	message = b.coalesce([]*node{b.coerce(message, stringType), b.constant(stringType, "an error was raised")})
	return b.apply(nullType, func(c *call) (arrow.Array, error) {
		return nil, errors.New(textsOf(c.args[0]).at(int(c.valid.rows()[0])))
	}, message)
}

// extreme is greatest or least, which skip nulls.
func extreme(wins ordering) function {
	k := func(c *call) (arrow.Array, error) {
		best := c.args[0]
		for _, next := range c.args[1:] {
			better, kept := validity(next, c.rows), validity(best, c.rows)
			if better.count() > 0 && kept.count() > 0 {
				kept.andNot(compareVectors(wins, next, best, c.rows).and(better))
			}
			var err error
			if best, err = c.stitch(c.typ, c.rows, []patch{{best, kept}, {next, better.andNot(kept)}}); err != nil {
				return nil, err
			}
		}
		return best, nil
	}
	return function{2, many, func(b *binder, args []*node) *node {
		args = b.comparable(args...)
		return b.add(&node{op: opCallOnNull, typ: args[0].typ, args: args, kernel: k})
	}}
}

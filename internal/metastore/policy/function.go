package policy

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// A Function is a SQL expression over parameters, with all that it uses. Types are in SQL.
type Function struct {
	ID         string
	Parameters []Parameter
	// Returns is empty for the type of the body.
	Returns, Body string
	// MadeAs is the full name under which the body was written, which may qualify its parameters.
	MadeAs []string
	// Calls and Reads say what the names in the body mean, by their [expr.NameKey].
	Calls map[string]*Function
	Reads map[string]Mapping
	// Name and Owner are set if it has Reads.
	Name, Owner string
	// Borrowed is set, outside a policy, if the reader lacks a right on anything that it uses, at any depth.
	Borrowed bool
	// Closed, if set, tells the reader why it cannot be evaluated.
	Closed error
}

// A Parameter is an input of a Function, or a column of a Mapping.
type Parameter struct{ Name, Type string }

// A Mapping is a table that a function reads.
type Mapping struct {
	Name    []string // in full
	Columns []Parameter
	// Protected is set if it has a filter or a mask of its own.
	Protected bool
}

// An Opener opens one of a function's Reads, with the rights of the function's owner.
type Opener func(ctx context.Context, f *Function, table Mapping) (*arrow.Schema, expr.TableScan, error)

// Functions parses those of one operation of one reader, so that each reads its tables
// once. It is safe for concurrent use. The zero value reads none.
type Functions struct {
	Open Opener

	mu     sync.Mutex
	parsed map[string]parsedFunction // by id
}

type parsedFunction struct {
	from *Function
	*expr.Function
}

// Parse reads a function's types and its body, and those of the functions that it calls.
func (all *Functions) Parse(f *Function) (*expr.Function, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.parsed == nil {
		all.parsed = map[string]parsedFunction{}
	}
	return all.parse(f)
}

func (all *Functions) parse(f *Function) (*expr.Function, error) {
	if known := all.parsed[f.ID]; known.from == f || reflect.DeepEqual(known.from, f) {
		return known.Function, nil
	} else if f.Closed != nil {
		return nil, f.Closed
	}
	parameters, err := schemaOf(f.Parameters)
	if err != nil {
		return nil, err
	}
	var returns arrow.DataType
	if f.Returns != "" {
		t, err := syntax.ParseType(f.Returns)
		if err != nil {
			return nil, fmt.Errorf("its result: %v", err)
		}
		returns = t.Arrow()
	}
	parsed, err := expr.ParseFunction(f.MadeAs, parameters, returns, f.Body)
	if err != nil {
		return nil, err
	}
	parsed.Functions, parsed.Tables = map[string]*expr.Function{}, map[string]expr.Table{}
	for name, callee := range f.Calls {
		if parsed.Functions[name], err = all.parse(callee); err != nil {
			return nil, err
		}
	}
	for name, mapping := range f.Reads {
		table := expr.Table{Name: mapping.Name}
		if table.Columns, err = schemaOf(mapping.Columns); err != nil {
			return nil, err
		} else if all.Open != nil {
			table.Open = func(ctx context.Context) (*arrow.Schema, expr.TableScan, error) { return all.Open(ctx, f, mapping) }
		}
		parsed.Tables[name] = table
	}
	all.parsed[f.ID] = parsedFunction{f, parsed}
	return parsed, nil
}

func schemaOf(parameters []Parameter) (*arrow.Schema, error) {
	fields := make([]arrow.Field, len(parameters))
	for i, p := range parameters {
		t, err := syntax.ParseType(p.Type)
		if err != nil {
			return nil, fmt.Errorf("parameter %q: %v", p.Name, err)
		}
		fields[i] = arrow.Field{Name: p.Name, Type: t.Arrow(), Nullable: true}
	}
	schema := arrow.NewSchema(fields, nil)
	_, err := types.FromArrow(schema)
	return schema, err
}

// Check refuses a function that cannot be evaluated, and gives the type of its result.
// A fault in the body is a [*syntax.Error].
func (f Function) Check() (returns string, _ error) {
	body, _, err := f.compile(&Rules{})
	if err != nil {
		return "", err
	}
	return types.TypeName(body.Type()), nil
}

// any reports whether a test holds for the function, or for one that it calls at any depth.
func (f *Function) any(test func(*Function) bool, seen map[*Function]bool) bool {
	if seen[f] {
		return false
	} else if seen[f] = true; test(f) {
		return true
	}
	for _, callee := range f.Calls {
		if callee.any(test, seen) {
			return true
		}
	}
	return false
}

// ReadsTables reports whether it, or a function that it calls, reads a table.
func (f *Function) ReadsTables() bool {
	return f.any(func(f *Function) bool { return len(f.Reads) > 0 }, map[*Function]bool{})
}

// DependsOnReader reports whether two readers may get different results.
func (f *Function) DependsOnReader() bool {
	return f.any(func(f *Function) bool {
		inputs := map[string]*arrow.Schema{}
		for name, mapping := range f.Reads {
			if mapping.Protected {
				return true
			} else if columns, err := schemaOf(mapping.Columns); err == nil {
				inputs[name] = columns
			}
		}
		return AsksWhoReads(f.Body, inputs)
	}, map[*Function]bool{})
}

type reading struct {
	ctx       context.Context
	functions *Functions
}

// Reading gives rules that read their functions' tables as they are compiled. Without
// that they can be judged, but a row that gets to a subquery fails.
func (r *Rules) Reading(ctx context.Context, functions *Functions) *Rules {
	rules := *r
	rules.reading = &reading{ctx, functions}
	return &rules
}

func (f Function) compile(reader *Rules) (*expr.Expr, *arrow.Schema, error) {
	functions, opts := new(Functions), &expr.Options{Caller: reader.Caller, Timeless: reader.timeless}
	if reader.reading != nil && !reader.timeless && f.ReadsTables() {
		functions, opts.Context = reader.reading.functions, reader.reading.ctx
	}
	parsed, err := functions.Parse(&f)
	if err != nil {
		return nil, nil, err
	}
	body, err := parsed.Compile(opts)
	return body, parsed.Parameters, err
}

// withhold gives what a reader is told of a policy's function that does not compile. The
// cause may quote its body or its tables, which the reader may not see.
func (f Function) withhold(err error) error {
	for _, kind := range []error{f.Closed, exec.ErrOutOfMemory, context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, kind) {
			return kind
		}
	}
	return errors.New("its function fails for this reader; whoever manages the function must mend it")
}

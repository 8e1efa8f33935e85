package session

import (
	"context"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/metastore/policy"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/scan"
)

// A mapping table is one that a function reads. It is opened like any other, with its own policies,
// but by the rights of the function's owner. No lineage is recorded, and no error is passed on as it is.

// policyFunctions gives what reads the mapping tables for the policies of one operation.
// A statement is one operation, however many scans it has.
func (s *Session) policyFunctions() *policy.Functions {
	if s.statement == nil {
		s = s.Begin("").session
	}
	return &s.statement.policies
}

// maxMappingDepth is beyond what the metastore allows. It sees each table at another moment, though.
const maxMappingDepth = 64

type mappingDepthKey struct{}

// mappingOpener tells reads of the scans that hide something, and result, which may be nil, of the tables.
func (st *Statement) mappingOpener(reads *partialReads, result *functionResult) policy.Opener {
	return func(ctx context.Context, f *policy.Function, table policy.Mapping) (*arrow.Schema, expr.TableScan, error) {
		depth, _ := ctx.Value(mappingDepthKey{}).(int)
		if depth >= maxMappingDepth {
			return nil, nil, metastore.Invalidf("mapping tables are nested more than %d deep", maxMappingDepth)
		}
		v, err := st.openMapping(ctx, f, table)
		if err != nil {
			return nil, nil, st.mappingFailed(ctx, f, err)
		}
		if v.reads = reads; result != nil {
			result.opened(f, v)
		}
		return v.columns, func(ctx context.Context, columns []string, where *expr.Expr, limit int64) (array.RecordReader, error) {
			opts := &ScanOptions{Columns: columns, Limit: limit}
			if where != nil {
				opts = scan.Where(opts, boundPredicate{where})
			}
			rows, err := v.scan(context.WithValue(ctx, mappingDepthKey{}, depth+1), opts)
			return rows, st.mappingFailed(ctx, f, err)
		}, nil
	}
}

func (st *Statement) openMapping(ctx context.Context, f *policy.Function, table policy.Mapping) (*version, error) {
	found, err := metastore.ResolveMapping(ctx, st.session.client, f, table)
	if err != nil {
		return nil, err
	}
	t := st.session.targetOf(found)
	t.inView = true
	st.mu.Lock()
	defer st.mu.Unlock()
	return st.pin(ctx, t, Ref{})
}

// mappingFailed tells the host what the reader will not be told.
func (st *Statement) mappingFailed(ctx context.Context, f *policy.Function, err error) error {
	if err != nil {
		st.session.lake.discreet.WarnContext(ctx, "a table that a function reads failed", "function", f.Name, "principal", st.session.Principal(), "error", err)
	}
	return err
}

// A boundPredicate is a seam.Expression that has been bound to the version that is scanned.
type boundPredicate struct{ *expr.Expr }

func (p boundPredicate) Bind(...expr.Input) (*expr.Expr, error) { return p.Expr, nil }

// Function finds a function by its full name. It takes EXECUTE, of the owner of in if that is
// not nil. The result serves this statement, and its errors are fit for the reader.
func (st *Statement) Function(ctx context.Context, name string, in *Relation) (*expr.Function, error) {
	stored, err := metastore.ResolveFunction(ctx, st.session.client, viewsTo(in), name)
	if err != nil {
		return nil, err
	}
	if in != nil && stored.DependsOnReader() {
		in.personal.Store(true)
	}
	result := &functionResult{}
	f, err := (&policy.Functions{Open: st.mappingOpener(st.session.partial, result)}).Parse(stored)
	if err != nil {
		return nil, err
	}
	if stored.ReadsTables() {
		st.results.Store(f, &Relation{upstream: result.upstream})
	}
	switch f.Name = strings.Split(name, "."); {
	case stored.Borrowed:
		f.Withhold = func(err error) error {
			return fmt.Errorf("%w (it runs with the rights of its owner, so the details are withheld)", kindOr(err, "the function failed"))
		}
	case stored.ReadsTables(): // so that no row of them is written into a query's text
		f.Withhold = func(err error) error { return err }
	}
	return f, nil
}

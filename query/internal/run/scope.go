package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/plan"
	"github.com/levee/levee/query/internal/stmt"
)

// maxViewRuns bounds the views that one query evaluates, counting each reference.
// Without it, a few views that each name the next twice would never finish.
const maxViewRuns = 200

var errTooManyViews = stmt.Invalidf("the query reads views more than %d times", maxViewRuns)

// A scope gives meaning to the names in one text: the statement's, or a view's.
type scope struct {
	*runner
	namespace stmt.Namespace
	args      []any

	// For a view, the scope that names it, one of the next two, and what it saw.
	outer     *scope
	stored    *session.Relation
	temporary *stmt.TempView
	seen      map[string]*arrow.Schema

	// A view is planned more than once, and its names must keep their meaning.
	sources   map[string]*source
	functions map[string]*expr.Function

	viewRuns   int   // of the plan being built
	borrowed   bool  // it names something that the reader may have no right to
	unstorable error // as in stmt.Definition
}

// build plans a query. Its error has a place in text.
func (s *scope) build(ctx context.Context, text string, q *syntax.Query, opts *plan.Options) (p *plan.Plan, err error) {
	if s.reader == nil {
		if s.reader, err = s.state.Reader(ctx); err != nil {
			return nil, err
		}
	}
	if s.viewRuns = 0; s.sources == nil {
		s.sources, s.functions = map[string]*source{}, map[string]*expr.Function{}
	}
	p, err = plan.Build(ctx, text, q, &plan.Env{
		Names: plan.Names{
			Table:    func(ref *syntax.TableRef) (*plan.Relation, error) { return s.table(ctx, ref) },
			Changes:  func(table string, from, to any) (*plan.Relation, error) { return s.changes(ctx, table, from, to) },
			Function: func(name []string) (*expr.Function, error) { return s.function(ctx, name) },
		},
		Options: expr.Options{Context: ctx, Args: s.args, Now: s.state.Now, Caller: s.reader.Caller, Namespace: []string{s.state.Catalog, s.state.Schema}},
	}, opts)
	if placed, ok := errors.AsType[*plan.Error](err); ok {
		return nil, stmt.At(placed.Offset, placed.Err)
	}
	return p, err
}

// tempView returns the temporary view that a name means here, or nil.
func (s *scope) tempView(name []string) (*stmt.TempView, error) {
	view := s.state.TempView(name)
	switch {
	case s.outer == nil:
		return view, nil
	case s.temporary == nil || len(name) != 1 || !s.temporary.TempViews[strings.ToLower(name[0])]:
		return nil, nil
	case view == nil:
		return nil, fmt.Errorf("temporary view %s %w", stmt.QuotePath(name), catalog.ErrNotFound)
	}
	return view, nil
}

func (s *scope) table(ctx context.Context, written *syntax.TableRef) (*plan.Relation, error) {
	ref, temporary, err := s.reference(written)
	if err != nil {
		return nil, err
	}
	key := fmt.Sprintf("%s %q %v", ref.Format, ref.Table, ref.AsOf)
	if ref.Version != nil {
		key += fmt.Sprint(*ref.Version)
	}
	found := s.sources[key]
	if found == nil {
		if found, err = s.open(ctx, ref, temporary); err != nil {
			return nil, err
		}
		s.sources[key] = found
	}
	if s.viewRuns += len(found.views); s.viewRuns > maxViewRuns {
		return nil, errTooManyViews
	}
	name := strings.Split(ref.Table, ".")
	if ref.Format != "" || temporary != nil {
		name = written.Name
	}
	canFail := func(columns []string) bool { return found.canFail(ctx, columns) }
	return &plan.Relation{Name: name, Schema: narrowSchema(found.schema, s.seen[found.key]), Filters: found.table != nil, CanFail: canFail, Handle: found}, nil
}

// reference completes a name, and evaluates its version. Only a path has a Format.
func (s *scope) reference(written *syntax.TableRef) (ref session.Ref, temporary *stmt.TempView, err error) {
	constants := stmt.State{Args: s.args, Now: s.state.Now}
	if ref.Version, ref.AsOf, err = constants.Travel(written); err != nil {
		return ref, nil, err
	}
	if format, path, ok := written.Path(); ok {
		ref.Format = format
		if ref.Table, err = stmt.PathName(path); err == nil && !strings.Contains(path, ":/") && !filepath.IsAbs(path) {
			err = s.cannotStore(written.Start, "a relative path")
		}
		return ref, nil, err
	}
	if temporary, err = s.tempView(written.Name); temporary != nil {
		err = s.cannotStore(written.Start, "a temporary view")
		ref.Table = strings.ToLower(written.Name[0])
	} else if err == nil {
		ref.Table, err = s.namespace.ObjectName(written.Name)
	}
	return ref, temporary, err
}

// cannotStore fails in a stored view, and elsewhere notes why the text cannot become one.
func (s *scope) cannotStore(offset int, what string) error {
	err := stmt.At(offset, stmt.Invalidf("a stored view cannot read %s", what))
	if s.stored != nil {
		return err
	}
	s.unstorable = cmp.Or(s.unstorable, err)
	return nil
}

package session

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/filesource"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/metastore/policy"
)

// A Session acts for one principal.
type Session struct {
	*client
	lake    *Lake
	run     *run // nil outside a job or a statement
	partial *partialReads
}

// client lends a Session its methods under an unexported field, so that nobody can
// assign to it. levee.Session has the same fields: export none.
type client = metastore.Client

// A target is a table that a principal may act on. The scope of one with rules
// reaches the stored rows, and must never leave this package.
type target struct {
	lake  *Lake
	run   *run   // as in a Session
	id    string // empty for a path
	name  string // or path
	scope *credentials.Scope
	rules *policy.Rules        // nil unless it is protected
	files *metastore.TableInfo // nil for Delta
	// follow brings the rules up to a version, and reads hears of the scans that they narrow.
	follow func(context.Context, *delta.Table, *delta.Snapshot) (*policy.Rules, error)
	reads  *partialReads
	// inView is set if it is reached by the rights of a view's owner.
	inView bool
}

func isPath(table string) bool { return strings.Contains(filepath.ToSlash(table), "/") }

func (s *Session) resolve(ctx context.Context, table string, action credentials.Action) (*target, error) {
	if isPath(table) {
		scope, err := s.client.Path(table, nil)
		return &target{lake: s.lake, run: s.run, name: table, scope: scope}, err
	}
	found, err := metastore.ResolveTable(ctx, s.client, table, action)
	if errors.Is(err, metastore.ErrInvalid) && action == credentials.Read {
		if o, _ := s.client.Get(ctx, metastore.Table(table)); o != nil && o.Kind == metastore.KindView {
			return nil, fmt.Errorf("levee: %s is a view, which is read with SQL, through package query: %w", o.Name, errors.ErrUnsupported)
		}
	}
	if err != nil {
		return nil, err
	}
	return s.targetOf(found), nil
}

func (s *Session) targetOf(found *metastore.Resolved) *target {
	t := &target{lake: s.lake, run: s.run, id: found.ID, name: found.Name, scope: found.Scope, rules: found.Rules, follow: found.Follow, reads: s.partial}
	if found.Table.Format != "delta" {
		t.files = found.Table
	}
	return t
}

// reader describes the principal to current_user and its like.
func (t *target) reader(ctx context.Context) (*policy.Rules, error) {
	principal := t.scope.Principal()
	groups, err := t.lake.metastore.As(principal).Groups(ctx, principal)
	if err != nil {
		return nil, err
	}
	reader := &policy.Rules{User: string(principal)}
	for _, group := range groups {
		reader.Groups = append(reader.Groups, string(group))
	}
	return reader, nil
}

// openDelta gives a handle with no guard, which must never leave this package.
func (t *target) openDelta(ctx context.Context, opts *delta.Options) (*delta.Table, error) {
	table, err := delta.Open(ctx, t.scope, t.withLineage(*opts))
	return table, t.conceal(ctx, err)
}

func (t *target) needsDelta(feature string) error {
	return fmt.Errorf("levee: %s is a %s table, and %s needs Delta: %w", t.name, t.files.Format, feature, errors.ErrUnsupported)
}

func (t *target) openFiles() (*filesource.Source, error) {
	return filesource.Open(t.scope, t.files.Format, t.files.Options)
}

func (s *Session) Columns(ctx context.Context, table string) (*arrow.Schema, error) {
	v, err := s.openVersion(ctx, table, &ScanOptions{})
	if err != nil {
		return nil, err
	}
	return v.columns, nil
}

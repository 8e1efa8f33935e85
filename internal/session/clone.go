package session

import (
	"context"
	"errors"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/metastore/lineage"
	"github.com/levee/levee/internal/table/seam"
)

// A CloneSpec is what [Session.CloneTable] makes.
type CloneSpec struct {
	// Shallow, Properties, Comment, Replace and IfNotExists are those of [delta.CloneOptions].
	Shallow              bool
	Properties           map[string]string
	Comment              string
	Replace, IfNotExists bool
	// Version or AsOf picks a version of the source, as in a scan. The default is the latest.
	Version *int64
	AsOf    *time.Time
	// Location makes the clone an external table, and Credential is the one that reaches it or its path.
	Location, Credential string
}

// A cloning is one call of CloneTable.
type cloning struct {
	CloneSpec
	session *Session
	source  *version
	// original is nil if the source is a path that is no table's.
	original *metastore.Original
}

func (s *Session) CloneTable(ctx context.Context, table, source string, spec CloneSpec) (*delta.CloneResult, error) {
	switch {
	case spec.Replace && spec.IfNotExists:
		return nil, metastore.Invalidf("IF NOT EXISTS and REPLACE contradict each other")
	case spec.Version != nil && spec.AsOf != nil:
		return nil, metastore.Invalidf("give Version or AsOf, not both")
	case metastore.IsPath(table) && spec.Location != "":
		return nil, metastore.Invalidf("a table that is named by its path has no other location")
	}
	c := &cloning{CloneSpec: spec, session: s}
	if err := c.openSource(ctx, source); err != nil {
		return nil, err
	}
	table, err := s.nameAt(ctx, table, spec.Credential, credentials.Write)
	if err != nil {
		return nil, err
	}
	result, err := c.into(ctx, table)
	if err == nil && c.source.rules != nil {
		result = &delta.CloneResult{Outcome: result.Outcome}
	}
	return result, err
}

// nameAt gives the name of the table whose folder a path is, so that no path gets around its policies. All else stays as it is.
func (s *Session) nameAt(ctx context.Context, table, credential string, action credentials.Action) (string, error) {
	if !metastore.IsPath(table) {
		return table, nil
	}
	t, err := s.atPath(table, credential)
	if err != nil {
		return "", err
	}
	named, err := metastore.TableAt(ctx, s.client, t.scope.Location())
	if named == nil {
		return table, err
	} else if named.Location.URL() != t.scope.Location().URL() {
		return "", metastore.Invalidf("%s lies inside the table %s, and no table may hold another", table, named.Name)
	}
	_, err = t.scope.ForOperation(seam.Clone).Begin(ctx, action) // the path must be open to the caller
	return named.Name, err
}

func (c *cloning) openSource(ctx context.Context, source string) error {
	s := c.session
	source, err := s.nameAt(ctx, source, "", credentials.Read)
	if err != nil {
		return err
	}
	t, err := s.resolve(ctx, source, credentials.Read)
	if err != nil {
		return err
	} else if t.files != nil {
		return t.needsDelta(seam.Clone)
	}
	table, err := t.openDelta(ctx, &s.lake.tables)
	if err != nil {
		return err
	}
	log, err := delta.Internal(table).At(ctx, &ScanOptions{Version: c.Version, AsOf: c.AsOf}, delta.Internal(table).Newest())
	if err != nil {
		return t.conceal(ctx, err)
	}
	if c.source = (&version{t, log.Schema(), log}); t.id != "" {
		if c.original, err = metastore.FindOriginal(ctx, s.client, t.id, t.name, log, c.Shallow); err != nil {
			return err
		}
	}
	// Faults of the properties come out here, where they need not be concealed.
	if err := delta.Internal(nil).CheckClone(log, c.Properties); err != nil {
		return metastore.Invalidf("a clone of %s: %v", t.name, err)
	}
	return nil
}

func (c *cloning) into(ctx context.Context, table string) (*delta.CloneResult, error) {
	if metastore.IsPath(table) {
		return c.atPath(ctx, table)
	} else if c.Shallow && c.original == nil {
		return nil, metastore.Invalidf("a shallow clone with a name reads its source by that one's name; register %s as a table, or make a deep clone", c.source.name)
	}
	if c.Replace {
		old, err := c.session.Get(ctx, metastore.Table(table))
		if err == nil {
			return c.replace(ctx, old)
		} else if !mayBeMissing(err) {
			return nil, err
		}
	}
	return c.create(ctx, table)
}

func (c *cloning) options(hooks delta.Options) *delta.CloneOptions {
	if c.source.protected {
		hooks.Logger = c.session.lake.discreet
	}
	return &delta.CloneOptions{Options: hooks, Shallow: c.Shallow, Properties: c.Properties, Comment: c.Comment}
}

// write conceals what may name a file of the source.
func (c *cloning) write(ctx context.Context, scope *credentials.Scope, opts *delta.CloneOptions) (*delta.CloneResult, error) {
	result, err := delta.Clone(ctx, c.source.snapshot, scope, opts)
	if errors.Is(err, delta.ErrTableExists) {
		return nil, err
	}
	return result, c.source.concealAfter(ctx, seam.ChangesRows, err)
}

func (c *cloning) atPath(ctx context.Context, path string) (*delta.CloneResult, error) {
	if c.original != nil {
		if err := c.original.CheckForPath(ctx, c.Shallow); err != nil {
			return nil, err
		}
	}
	t, err := c.session.resolveFor(ctx, path, c.Credential, seam.Clone)
	if err != nil {
		return nil, err
	}
	opts := c.options(c.session.lake.tables)
	opts.Replace, opts.IfNotExists = c.Replace, c.IfNotExists
	result, err := c.write(ctx, t.scope, opts)
	if err == nil && result.Committed {
		c.record(ctx, t, result)
	}
	return result, err
}

func (c *cloning) create(ctx context.Context, table string) (result *delta.CloneResult, _ error) {
	lake := c.session.lake
	var commit delta.CommitEvent // AfterCommit hears of it only if the table gets its name
	opts := c.options(delta.Options{Logger: lake.tables.Logger, BeforeCommit: lake.tables.BeforeCommit, Observer: lake.tables.Observer})
	opts.AfterCommit = func(_ context.Context, landed delta.CommitEvent) { commit = landed }
	def := metastore.TableDefinition{Comment: c.Comment, Location: c.Location, Credential: c.Credential}
	made, err := metastore.CreateFilled(ctx, c.session.client, table, def, metastore.Fill{
		Original: c.original, Resumable: c.Location != "",
		Write: func(ctx context.Context, scope *credentials.Scope, attempt *metastore.Creation) (err error) {
			if scope = scope.ForOperation(seam.Clone); attempt != nil { // it takes the place of what a crash has left
				opts.App = creationMark(attempt)
				_, left, err := leftBy(ctx, scope, opts.App.ID, delta.Options{})
				if opts.Replace = left != nil; err != nil {
					return err
				}
			}
			result, err = c.write(ctx, scope, opts)
			return err
		},
	})
	if c.IfNotExists && errors.Is(err, metastore.ErrExists) {
		return &delta.CloneResult{Outcome: delta.Outcome{Version: -1}}, nil
	} else if err != nil {
		return nil, err
	}
	if c.record(ctx, &target{id: made.ID, name: made.Name}, result); lake.tables.AfterCommit != nil {
		lake.tables.AfterCommit(ctx, commit)
	}
	return result, nil
}

// replace gives the table the source's policies and tags first, so a failure leaves too many and never too few.
func (c *cloning) replace(ctx context.Context, old *metastore.Object) (*delta.CloneResult, error) {
	s := c.session
	err := s.checkReplace(ctx, old, TableSpec{TableDefinition: metastore.TableDefinition{Location: c.Location}})
	if err == nil && c.original != nil {
		err = c.original.CarryTo(ctx, old.Name)
	}
	if err != nil {
		return nil, err
	}
	t, err := s.resolveFor(ctx, old.Name, "", seam.Clone)
	if err != nil {
		return nil, err
	} else if t.id != old.ID {
		return nil, &delta.ConflictError{Kind: delta.ConflictMetadata}
	}
	hooks := t.withLineage(s.lake.tables)
	t.guardPolicies(hooks)
	opts := c.options(*hooks)
	opts.Replace = true
	result, err := c.write(ctx, t.scope, opts)
	if err != nil {
		return nil, t.concealAfter(ctx, seam.ChangesRows, err)
	}
	if c.record(ctx, t, result); t.rules != nil {
		result.FilesRemoved, result.BytesRemoved = 0, 0
	}
	if old.Comment != c.Comment {
		err = s.SetComment(ctx, old.Securable, c.Comment)
	}
	return result, err
}

func (c *cloning) record(ctx context.Context, clone *target, result *delta.CloneResult) {
	source := c.source.dataset()
	e := &lineage.Event{Sources: []*lineage.Dataset{source}, Target: clone.dataset(c.source.columns, &lineage.Log{Version: result.Version})}
	for _, column := range source.Columns {
		e.Columns = append(e.Columns, lineage.Derivation{Source: source, From: column.Name, To: column.Name})
	}
	c.session.lake.record(ctx, c.session.Principal(), c.session.run, e)
}

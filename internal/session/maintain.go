package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/storage"
)

// A TableDetail is a table's definition, which says nothing of its rows.
type TableDetail struct {
	// Name is the full name, or the path.
	Name     string
	Location storage.Location
	Format   string
	// Protected is set if the table has a row filter or a mask.
	Protected bool
	// Schema has the columns' rules, as [delta.Snapshot.Schema] has.
	Schema *arrow.Schema

	// The rest is from the log, and zero for another format than Delta.
	Version                int64
	ID, Comment            string
	CreatedAt              time.Time
	PartitionBy, ClusterBy []string
	Properties             map[string]string
	Protocol               delta.Protocol
}

func (s *Session) Detail(ctx context.Context, table string) (*TableDetail, error) {
	t, err := s.resolve(ctx, table, credentials.Read)
	if err != nil {
		return nil, err
	}
	d := &TableDetail{Name: t.name, Location: t.scope.Location(), Format: "delta", Protected: t.rules != nil}
	if t.files != nil {
		d.Format, d.Schema = t.files.Format, t.files.Schema
		return d, nil
	}
	log, err := t.latest(ctx)
	if err != nil {
		return nil, err
	}
	d.Schema, d.Version, d.ID, d.Comment, d.CreatedAt = log.Schema(), log.Version(), log.ID(), log.Comment(), log.CreatedAt()
	d.PartitionBy, d.ClusterBy, d.Properties, d.Protocol = log.PartitionColumns(), log.ClusteringColumns(), log.Properties(), log.Protocol()
	return d, nil
}

// openToMaintain is for work that shows no row and changes none.
func (s *Session) openToMaintain(ctx context.Context, table, feature string) (*target, *delta.Table, error) {
	t, err := s.resolve(ctx, table, credentials.Write)
	if err != nil {
		return nil, nil, err
	}
	if t.files != nil {
		return nil, nil, t.needsDelta(feature)
	}
	log, err := t.openDelta(ctx, &t.lake.tables)
	return t, log, err
}

// concealStored is conceal for work that reads stored rows but judges only new ones.
func (t *target) concealStored(ctx context.Context, err error) error {
	if conflict, ok := errors.AsType[*delta.ConflictError](err); ok && t.rules != nil {
		return &delta.ConflictError{Kind: conflict.Kind, Version: conflict.Version, Operation: conflict.Operation}
	}
	if errors.Is(err, delta.ErrAppendOnly) || errors.Is(err, delta.ErrConstraint) || errors.Is(err, delta.ErrShortRetention) {
		return err
	}
	return t.conceal(ctx, err)
}

func (s *Session) AddColumns(ctx context.Context, table string, columns *arrow.Schema, opts *delta.AddColumnsOptions) (*delta.AlterResult, error) {
	t, log, err := s.openToMaintain(ctx, table, "adding a column")
	if err != nil {
		return nil, err
	}
	if t.rules != nil && opts != nil && slices.ContainsFunc(opts.Places, func(p delta.ColumnPlace) bool { return p.Parent != "" }) {
		return nil, t.refuse(ctx, credentials.Write, "adding a field to a struct")
	}
	result, err := log.AddColumns(ctx, columns, opts)
	if err == nil {
		t.bindNewColumns(ctx)
	}
	return result, t.concealDamage(ctx, err)
}

func (s *Session) SetColumnComment(ctx context.Context, table, column, comment string) (*delta.AlterResult, error) {
	t, log, err := s.openToMaintain(ctx, table, "changing a column")
	if err != nil {
		return nil, err
	}
	result, err := log.SetColumnComment(ctx, column, comment)
	return result, t.concealDamage(ctx, err)
}

func (s *Session) SetProperties(ctx context.Context, table string, properties map[string]string) (*delta.AlterResult, error) {
	t, log, err := s.openToMaintain(ctx, table, "a property")
	if err != nil {
		return nil, err
	}
	// Row tracking reads every file once, and what fails in that may name one.
	if t.rules != nil && slices.ContainsFunc(slices.Collect(maps.Keys(properties)), func(key string) bool { return strings.Contains(strings.ToLower(key), "rowtracking") }) {
		return nil, t.refuse(ctx, credentials.Write, "turning row tracking on or off")
	}
	if err := s.checkDerivations(ctx, t, slices.Collect(maps.Keys(properties))); err != nil {
		return nil, err
	}
	result, err := log.SetProperties(ctx, properties)
	return result, t.concealDamage(ctx, err)
}

func (s *Session) UnsetProperties(ctx context.Context, table string, keys []string) (*delta.AlterResult, error) {
	t, log, err := s.openToMaintain(ctx, table, "a property")
	if err != nil {
		return nil, err
	}
	if err := s.checkDerivations(ctx, t, keys); err != nil {
		return nil, err
	}
	result, err := log.UnsetProperties(ctx, keys)
	return result, t.concealDamage(ctx, err)
}

// checkDerivations leaves the properties that say what a mask covers to the table's managers.
func (s *Session) checkDerivations(ctx context.Context, t *target, keys []string) error {
	if t.rules == nil || !slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(strings.ToLower(key), types.DerivedPrefix) }) {
		return nil
	}
	return s.client.Check(ctx, metastore.Manage, metastore.Table(t.name))
}

func (s *Session) Optimize(ctx context.Context, table string, opts *delta.OptimizeOptions) (*delta.OptimizeResult, error) {
	t, log, err := s.openToMaintain(ctx, table, "OPTIMIZE")
	if err != nil {
		return nil, err
	}
	if t.rules != nil {
		if err := s.checkOptimize(ctx, t, opts); err != nil {
			return nil, err
		}
	}
	result, err := log.Optimize(ctx, opts)
	if err == nil && t.rules != nil {
		result = &delta.OptimizeResult{Outcome: result.Outcome}
	}
	return result, t.concealStored(ctx, err)
}

// checkOptimize keeps a writer from testing guesses against a protected table, by
// adding rows and seeing what OPTIMIZE makes of them.
func (s *Session) checkOptimize(ctx context.Context, t *target, opts *delta.OptimizeOptions) error {
	if opts != nil && (opts.Where != "" || len(opts.ZOrderBy) > 0) {
		return t.refuse(ctx, credentials.Write, "OPTIMIZE with WHERE or ZORDER BY")
	}
	latest, err := t.latest(ctx)
	if err != nil {
		return err
	}
	// The guesses would end up next to the rows whose values they equal, or lie nearest to.
	if err := t.rules.CheckMasks(latest.Schema(), slices.Collect(maps.Keys(t.rules.Masks))); err != nil {
		return t.refuse(ctx, credentials.Write, fmt.Sprintf("OPTIMIZE: %v", err))
	}
	// Whether there is anything to commit would tell if a guessed partition has hidden rows.
	if t.rules.Filter != nil && len(latest.PartitionColumns()) > 0 {
		if err := s.client.Check(ctx, metastore.Manage, metastore.Table(t.name)); err != nil {
			return fmt.Errorf("levee: OPTIMIZE of a partitioned table with a row filter: %w", err)
		}
	}
	return nil
}

func (s *Session) Vacuum(ctx context.Context, table string, opts *delta.VacuumOptions) (*delta.VacuumResult, error) {
	t, log, err := s.openToMaintain(ctx, table, "VACUUM")
	if err != nil {
		return nil, err
	}
	if t.rules != nil && opts != nil && opts.DryRun {
		return nil, t.refuse(ctx, credentials.Write, "a list of its files")
	}
	result, err := log.Vacuum(ctx, opts)
	if err == nil && t.rules != nil {
		result = &delta.VacuumResult{Outcome: result.Outcome}
	}
	return result, t.concealStored(ctx, err)
}

func (s *Session) Convert(ctx context.Context, path string, opts *delta.ConvertOptions) (*delta.ConvertResult, error) {
	scope, err := s.client.Path(path, nil)
	if err != nil {
		return nil, err
	}
	convert := *cmp.Or(opts, &delta.ConvertOptions{})
	convert.Options = s.lake.tables
	return delta.Convert(ctx, scope, &convert)
}

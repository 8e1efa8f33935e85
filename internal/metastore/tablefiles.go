package metastore

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/filesource"
	"github.com/levee/levee/internal/types"
)

// prepareFiles makes or checks the files of a staged table, and completes its detail.
func prepareFiles(ctx context.Context, scope *credentials.Scope, t *tableDetail, def TableDefinition) error {
	if t.Format != formatDelta {
		return describeFiles(ctx, scope, t, def)
	}
	log, err := OpenOrCreateLog(ctx, scope, def.Schema, DeltaOptions(def))
	if errors.Is(err, delta.ErrNoTable) {
		return Invalidf("the table needs a schema, as there is no Delta log at %s", scope.Location())
	} else if err != nil {
		return err
	}
	return checkAgrees(log, def)
}

// DeltaOptions gives what a definition puts in a Delta log, beside its columns.
func DeltaOptions(def TableDefinition) *delta.CreateOptions {
	return &delta.CreateOptions{
		PartitionBy: def.PartitionBy, ClusterBy: def.ClusterBy, Constraints: def.Constraints, Properties: def.Properties, Comment: def.Comment,
	}
}

// OpenOrCreateLog gives the latest version of the log at a scope. It makes a missing
// log, unless columns is nil.
func OpenOrCreateLog(ctx context.Context, scope *credentials.Scope, columns *arrow.Schema, opts *delta.CreateOptions) (*delta.Snapshot, error) {
	table, err := delta.Open(ctx, scope, &opts.Options)
	if errors.Is(err, delta.ErrNoTable) && columns != nil {
		opts.IfNotExists = true
		table, err = delta.Create(ctx, scope, columns, opts)
	}
	if err != nil {
		return nil, err
	}
	return table.Snapshot(ctx)
}

func checkAgrees(log *delta.Snapshot, def TableDefinition) error {
	if def.Schema != nil {
		have, haveErr := types.FromArrow(log.Schema())
		want, wantErr := types.FromArrow(def.Schema)
		if err := errors.Join(haveErr, wantErr); err != nil {
			return err
		}
		if !slices.EqualFunc(have, want, func(h, w types.Field) bool {
			return strings.EqualFold(h.Name, w.Name) && strings.EqualFold(h.Type.String(), w.Type.String()) && (w.Nullable || !h.Nullable)
		}) {
			return Invalidf("the Delta log has the columns %s, and the definition has %s", have.DDL(), want.DDL())
		}
	}
	if have := log.PartitionColumns(); len(def.PartitionBy) > 0 && !slices.EqualFunc(have, def.PartitionBy, strings.EqualFold) {
		return Invalidf("the Delta log is partitioned by %q, and the definition by %q", have, def.PartitionBy)
	}
	bare := func(path string) string { return strings.ToLower(strings.ReplaceAll(path, "`", "")) }
	if have := log.ClusteringColumns(); len(def.ClusterBy) > 0 && !slices.EqualFunc(have, def.ClusterBy, func(a, b string) bool { return bare(a) == bare(b) }) {
		return Invalidf("the Delta log is clustered by %q, and the definition by %q", have, def.ClusterBy)
	}
	for _, name := range slices.Sorted(maps.Keys(def.Constraints)) {
		if log.Properties()["delta.constraints."+strings.ToLower(name)] != def.Constraints[name] {
			return Invalidf("the Delta log lacks the constraint %s (%s); add it once the table is registered", name, def.Constraints[name])
		}
	}
	have := map[string]string{}
	for key, value := range log.Properties() {
		have[strings.ToLower(key)] = value
	}
	for _, key := range slices.Sorted(maps.Keys(def.Properties)) {
		if folded := strings.ToLower(key); def.Location != "" && !strings.EqualFold(have[folded], def.Properties[key]) && !isProtocolProperty(folded) {
			return Invalidf("the Delta log has %s = %q, and the definition has %q", key, have[folded], def.Properties[key])
		}
	}
	return nil
}

// isProtocolProperty marks what goes into the log's protocol, and not its properties.
func isProtocolProperty(folded string) bool {
	return strings.HasPrefix(folded, "delta.feature.") || folded == "delta.minreaderversion" || folded == "delta.minwriterversion"
}

func describeFiles(ctx context.Context, scope *credentials.Scope, t *tableDetail, def TableDefinition) error {
	source, err := filesource.Open(scope, t.Format, t.Options)
	if err != nil {
		return err
	}
	_, err = scope.Stat(ctx, "")
	if t.SingleFile = err == nil; err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	columns := def.Schema
	files, err := source.Files(ctx)
	if columns == nil && err == nil {
		columns, err = source.Schema(ctx, files)
	}
	if err != nil && (columns == nil || !errors.Is(err, filesource.ErrNoFiles)) {
		return err
	}
	fields, err := types.FromArrow(columns)
	t.Schema = fields.JSON()
	return err
}

package metastore

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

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
	if def.Fill != nil {
		if err := def.Fill(ctx, scope); err != nil {
			return err
		}
	}
	table, err := delta.Open(ctx, scope, nil)
	if errors.Is(err, delta.ErrNoTable) && def.Schema != nil {
		opts := &delta.CreateOptions{PartitionBy: def.PartitionBy, Properties: def.Properties, Comment: def.Comment, IfNotExists: true}
		table, err = delta.Create(ctx, scope, def.Schema, opts)
	}
	if errors.Is(err, delta.ErrNoTable) {
		return Invalidf("the table needs a schema, as there is no Delta log at %s", scope.Location())
	} else if err != nil {
		return err
	}
	snapshot, err := table.Snapshot(ctx)
	if err != nil {
		return err
	}
	return checkAgrees(snapshot, def)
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

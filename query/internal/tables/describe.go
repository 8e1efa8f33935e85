package tables

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/table/scan"
	"github.com/levee/levee/query/internal/stmt"
	"github.com/levee/levee/query/internal/tables/ast"
)

var (
	historyColumns = stmt.Columns(`version bigint, timestamp timestamp, userId string, userName string, operation string,
		operationParameters map<string,string>, job string, notebook string, clusterId string, readVersion bigint, isolationLevel string,
		isBlindAppend boolean, operationMetrics map<string,string>, userMetadata string, engineInfo string`)
	detailColumns = stmt.Columns(`format string, id string, name string, description string, location string, createdAt timestamp,
		lastModified timestamp, partitionColumns array<string>, clusteringColumns array<string>, numFiles bigint, sizeInBytes bigint,
		properties map<string,string>, minReaderVersion int, minWriterVersion int, tableFeatures array<string>`)
	propertyColumns = stmt.Columns("key string, value string")
)

// listedFeaturesVersion is the writer version from which a protocol lists its features.
const listedFeaturesVersion = 7

// orNull gives NULL for a zero value.
func orNull[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}

func pointee[T any](value *T) any {
	if value == nil {
		return nil
	}
	return *value
}

func history(ctx context.Context, s *state, ref *syntax.TableRef, limit int64) (*stmt.Result, error) {
	t, err := openDelta(ctx, s, ref, "a history")
	if err != nil {
		return nil, err
	}
	var rows [][]any
	for c, err := range s.Session.History(ctx, t.Name) {
		if err != nil {
			return nil, err
		}
		if rows = append(rows, t.historyRow(c)); int64(len(rows)) >= limit {
			rows = rows[:limit]
			break
		}
	}
	return stmt.Table(historyColumns, rows...), nil
}

func (t *target) historyRow(c delta.Commit) []any {
	var parameters, metrics any
	if !t.isRestricted() {
		parameters, metrics = c.Parameters, c.Metrics
	}
	return []any{
		c.Version, c.Timestamp, nil, orNull(c.User), orNull(c.Operation), parameters, nil, nil, nil,
		pointee(c.ReadVersion), orNull(c.IsolationLevel), pointee(c.BlindAppend), metrics, orNull(c.Metadata), orNull(c.Engine),
	}
}

func detail(ctx context.Context, s *state, ref *syntax.TableRef) (*stmt.Result, error) {
	t, err := openTarget(ctx, s, ref)
	if err != nil {
		return nil, err
	}
	row, err := t.detailRow(ctx, s)
	if err != nil {
		return nil, err
	}
	return stmt.Table(detailColumns, row), nil
}

// object is what the metastore knows of the table, or nil for a path.
func (t *target) object(ctx context.Context, s *state) (*catalog.Object, error) {
	if isPath(t.ref) {
		return nil, nil
	}
	return s.Session.Get(ctx, catalog.Table(t.Name))
}

// detailRow leaves out the size of a protected table, which tells of hidden rows.
func (t *target) detailRow(ctx context.Context, s *state) ([]any, error) {
	o, err := t.object(ctx, s)
	if err != nil {
		return nil, err
	}
	var name, modified, files, bytes any
	comment := t.Comment
	if o != nil {
		name, comment = o.Name, o.Comment
	}
	if t.Format != "delta" {
		return []any{t.Format, nil, name, orNull(comment), t.Location.String(), o.CreatedAt, nil, nil, nil, nil, nil, o.Table.Options, nil, nil, nil}, nil
	}
	for c, err := range s.Session.History(ctx, t.Name) {
		if err != nil {
			return nil, err
		} else if c.Version <= t.Version {
			modified = c.Timestamp
			break
		}
	}
	if !t.isRestricted() {
		table, err := s.Session.Table(ctx, t.Name)
		if err == nil {
			files, bytes, err = measure(ctx, table, t.Version)
		}
		if err != nil {
			return nil, err
		}
	}
	return []any{
		t.Format, t.ID, name, orNull(comment), t.Location.String(), orNull(t.CreatedAt), modified, t.PartitionBy, t.ClusterBy, files, bytes,
		t.Properties, int(t.Protocol.MinReaderVersion), int(t.Protocol.MinWriterVersion), t.Protocol.Features,
	}, nil
}

func showProperties(ctx context.Context, s *state, ref *syntax.TableRef, only *ast.Option) (*stmt.Result, error) {
	t, err := openTarget(ctx, s, ref)
	if err != nil {
		return nil, err
	}
	if t.Format == "delta" {
		t.Properties["delta.minReaderVersion"] = strconv.Itoa(int(t.Protocol.MinReaderVersion))
		t.Properties["delta.minWriterVersion"] = strconv.Itoa(int(t.Protocol.MinWriterVersion))
	}
	for _, feature := range t.Protocol.Features {
		if t.Protocol.MinWriterVersion >= listedFeaturesVersion {
			t.Properties["delta.feature."+feature] = "supported"
		}
	}
	keys := slices.Sorted(maps.Keys(t.Properties))
	if only != nil {
		key, ok := t.property(only.Key)
		if keys = []string{key}; !ok {
			return stmt.Table(propertyColumns, []any{key, nil}), nil
		}
	}
	rows := make([][]any, len(keys))
	for i, key := range keys {
		rows[i] = []any{key, t.Properties[key]}
	}
	return stmt.Table(propertyColumns, rows...), nil
}

// showPartitions scans rows in place of listing files, so that a row filter and masks apply.
func showPartitions(ctx context.Context, s *state, x *ast.ShowPartitions) (*stmt.Result, error) {
	t, err := openDelta(ctx, s, x.Table, "SHOW PARTITIONS")
	if err != nil {
		return nil, err
	} else if len(t.PartitionBy) == 0 {
		return nil, stmt.At(x.Table.Start, stmt.Invalidf("%s is not partitioned", t.Name))
	}
	where, err := t.partitionPredicate(ctx, s, x.Partition)
	if err != nil {
		return nil, err
	}
	relation, err := s.Governed.Open(ctx, session.Ref{Table: t.Name}, nil)
	if err != nil {
		return nil, err
	}
	batches, err := relation.Scan(ctx, scan.Where(&session.ScanOptions{Columns: t.PartitionBy}, where))
	if err != nil {
		return nil, err
	}
	defer batches.Release()
	distinct, last, row := map[string][]any{}, []any(nil), make([]any, len(t.PartitionBy))
	for batches.Next() {
		columns := batches.RecordBatch().Columns()
		for i := range columns[0].Len() {
			for j, column := range columns {
				row[j] = arrays.Value(column, i)
			}
			if !slices.Equal(row, last) {
				last = slices.Clone(row)
				distinct[fmt.Sprintf("%#v", row)] = last
			}
		}
	}
	if err := batches.Err(); err != nil {
		return nil, err
	}
	rows := slices.SortedFunc(maps.Values(distinct), func(a, b []any) int { return slices.CompareFunc(a, b, arrays.Compare) })
	return stmt.Table(plainSchema(batches.Schema().Fields()), rows...), nil
}

package delta

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/rules"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/types"
)

// maxClusteringColumns is Spark's limit.
const maxClusteringColumns = 4

// defineTable fills an empty draft. The domain is nil unless the table supports clustering.
func defineTable(d *tabledef.Draft, columns *arrow.Schema, opts *ReplaceOptions) (def *tabledef.Definition, clustering *action.DomainMetadata, err error) {
	if d.Fields, err = types.FromDeclared(columns); err != nil {
		return nil, nil, err
	}
	d.PartitionBy, d.Comment = opts.PartitionBy, opts.Comment
	err = d.SetProperties(opts.Properties)
	for _, name := range slices.Sorted(maps.Keys(opts.Constraints)) {
		err = errors.Join(err, d.AddConstraint(name, opts.Constraints[name]))
	}
	if len(opts.ClusterBy) > 0 {
		err = errors.Join(err, d.EnableFeature(tabledef.Clustering))
	}
	if err != nil {
		return nil, nil, err
	}
	if def, err = d.Define(); err != nil {
		return nil, nil, err
	}
	if def.Supports(tabledef.Clustering) {
		if clustering, err = defineClustering(def, opts.ClusterBy); err != nil {
			return nil, nil, err
		}
	}
	return def, clustering, rules.Validate(def)
}

func defineClustering(def *tabledef.Definition, columns []string) (*action.DomainMetadata, error) {
	if len(columns) > maxClusteringColumns {
		return nil, fmt.Errorf("a table can be clustered by at most %d columns", maxClusteringColumns)
	}
	if len(columns) > 0 && len(def.Partitions) > 0 {
		return nil, errors.New("a partitioned table cannot be clustered")
	}
	paths := [][]string{}
	for _, column := range columns {
		indexes, f, err := def.Find(column)
		if err != nil {
			return nil, fmt.Errorf("clustering: %w", err)
		}
		if len(f.Type.Fields) > 0 || slices.Contains([]string{"boolean", "binary", "void", types.Variant}, f.Type.Name) {
			return nil, fmt.Errorf("clustering column %s is %s, which has no minimum and maximum in statistics", column, f.Type)
		}
		var path []string
		level := def.Physical.Fields()
		for _, i := range indexes {
			path = append(path, level[i].Name)
			if inner, ok := level[i].Type.(*arrow.StructType); ok {
				level = inner.Fields()
			}
		}
		if slices.ContainsFunc(paths, func(p []string) bool { return slices.Equal(p, path) }) {
			return nil, fmt.Errorf("clustering column %s is named twice", column)
		}
		paths = append(paths, path)
	}
	text, err := json.Marshal(map[string]any{"clusteringColumns": paths, "domainName": clusteringDomain})
	return &action.DomainMetadata{Domain: clusteringDomain, Configuration: string(text)}, err
}

func definitionParameters(def *tabledef.Definition) map[string]string {
	return map[string]string{
		"description": def.Metadata.Description,
		"partitionBy": jsonText(def.Metadata.PartitionColumns),
		"properties":  jsonText(def.Metadata.Configuration),
	}
}

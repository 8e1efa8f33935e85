package delta

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/delta/internal/txlog"
	"github.com/levee/levee/internal/types"
)

// A Snapshot is one version of a table. It never changes, and is safe for
// concurrent use.
type Snapshot struct {
	table *Table
	state *txlog.State
	def   *tabledef.Definition
}

// Version is the table's version, or -1 for a prepared table that has none yet.
func (s *Snapshot) Version() int64 { return s.state.Version() }

// ID identifies the table. One that is created again in the same place has another.
func (s *Snapshot) ID() string { return s.def.Metadata.ID }

// Comment is the table's description.
func (s *Snapshot) Comment() string { return s.def.Metadata.Description }

// Schema gives the columns, in the Arrow types that scans return. A column's
// comment is its field's metadata under "comment".
//
// Its rules are there too, as [ParseSchema] gives them, so a table that is
// created from this schema has the same defaults, lengths and generated columns,
// and its identities start again. The schema of a Scan has no rules.
func (s *Snapshot) Schema() *arrow.Schema { return s.def.Declared }

// PartitionColumns names the columns that the table is partitioned by.
func (s *Snapshot) PartitionColumns() []string {
	var names []string
	for _, column := range s.def.Partitions {
		names = append(names, s.def.Fields[column].Name)
	}
	return names
}

// ClusteringColumns gives the dotted paths of the columns that the table is clustered by.
func (s *Snapshot) ClusteringColumns() []string {
	var paths []string
	for _, physical := range s.clusteringColumns() {
		var names []string
		level := s.def.Fields
		for _, name := range physical {
			i := slices.IndexFunc(level, func(f types.Field) bool {
				mapped, _ := f.Metadata.Text(types.PhysicalNameKey)
				return mapped == name || f.Name == name && s.def.Mapping == tabledef.MappingNone
			})
			if i >= 0 {
				name, level = level[i].Name, level[i].Type.Fields
			}
			names = append(names, types.QuoteName(name))
		}
		paths = append(paths, strings.Join(names, "."))
	}
	return paths
}

// A Protocol says what an engine must support to read a table, and to write it.
type Protocol struct {
	MinReaderVersion, MinWriterVersion int32
	// Features are sorted, and include those that the versions imply.
	Features []string
}

// Protocol gives the table's protocol.
func (s *Snapshot) Protocol() Protocol {
	p := s.def.Protocol
	features := slices.Concat(p.ReaderFeatures, p.WriterFeatures)
	for _, f := range tabledef.Features {
		if s.def.Supports(f.Name) {
			features = append(features, f.Name)
		}
	}
	slices.Sort(features)
	return Protocol{p.MinReaderVersion, p.MinWriterVersion, slices.Compact(features)}
}

// CreatedAt is when the table was created, or zero if its log does not say.
func (s *Snapshot) CreatedAt() time.Time {
	if created := s.def.Metadata.CreatedTime; created != nil {
		return time.UnixMilli(*created).UTC()
	}
	return time.Time{}
}

// Properties returns a copy of the table's properties.
func (s *Snapshot) Properties() map[string]string {
	properties := map[string]string{}
	maps.Copy(properties, s.def.Metadata.Configuration)
	return properties
}

// AppVersion returns the version that an application last committed.
func (s *Snapshot) AppVersion(appID string) (version int64, ok bool) {
	if txn := s.state.Txn(appID); txn != nil {
		return txn.Version, true
	}
	return 0, false
}

package delta

import (
	"maps"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta/internal/layout"
	"github.com/levee/levee/delta/internal/txlog"
)

// A Snapshot is one version of a table. It never changes, and is safe for
// concurrent use.
type Snapshot struct {
	table  *Table
	state  *txlog.State
	layout *layout.Layout
}

// Version is the table's version, or -1 for a prepared table that has none yet.
func (s *Snapshot) Version() int64 { return s.state.Version() }

// ID identifies the table. One that is created again in the same place has another.
func (s *Snapshot) ID() string { return s.layout.Metadata.ID }

// Comment is the table's description.
func (s *Snapshot) Comment() string { return s.layout.Metadata.Description }

// Schema gives the columns, in the Arrow types that scans return. A column's
// comment is its field's metadata under "comment".
//
// Its rules are there too, as [ParseSchema] gives them, so a table that is
// created from this schema has the same defaults, lengths and generated columns,
// and its identities start again. The schema of a Scan has no rules.
func (s *Snapshot) Schema() *arrow.Schema { return s.layout.Declared }

// PartitionColumns names the columns that the table is partitioned by.
func (s *Snapshot) PartitionColumns() []string {
	var names []string
	for _, column := range s.layout.Partitions {
		names = append(names, s.layout.Fields[column].Name)
	}
	return names
}

// Properties returns a copy of the table's properties.
func (s *Snapshot) Properties() map[string]string {
	properties := map[string]string{}
	maps.Copy(properties, s.layout.Metadata.Configuration)
	return properties
}

// AppVersion returns the version that an application last committed.
func (s *Snapshot) AppVersion(appID string) (version int64, ok bool) {
	if txn := s.state.Txn(appID); txn != nil {
		return txn.Version, true
	}
	return 0, false
}

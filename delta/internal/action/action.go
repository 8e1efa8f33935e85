// Package action holds the actions of the Delta transaction log as Go values,
// and reads and writes them as lines of JSON.
//
// [Decode] and [Commit.Encode] handle a whole log entry. Actions are shared
// between snapshots, so nothing may change one once it is read or committed.
// Times are milliseconds since 1970.
package action

import (
	"encoding/json"
	"strconv"
)

// Protocol says what a client must understand to read or write the table.
type Protocol struct {
	MinReaderVersion int32 `json:"minReaderVersion"`
	MinWriterVersion int32 `json:"minWriterVersion"`
	// The lists are written only at reader version 3 and writer version 7.
	ReaderFeatures []string `json:"readerFeatures,omitzero"`
	WriterFeatures []string `json:"writerFeatures,omitzero"`
}

// Metadata replaces the table's identity, schema and properties.
type Metadata struct {
	ID               string            `json:"id"`
	Name             string            `json:"name,omitempty"`
	Description      string            `json:"description,omitempty"`
	Format           Format            `json:"format"`
	SchemaString     string            `json:"schemaString"`
	PartitionColumns []string          `json:"partitionColumns"`
	Configuration    map[string]string `json:"configuration"`
	CreatedTime      *int64            `json:"createdTime,omitempty"`
}

// Format names the encoding of the data files. The zero value is written as Parquet.
type Format struct {
	Provider string            `json:"provider"`
	Options  map[string]string `json:"options"`
}

// PartitionValues maps a partition column's physical name to its value as
// text. The empty string is null.
type PartitionValues map[string]string

// MarshalJSON writes empty values as null, and a nil map as an empty one.
func (p PartitionValues) MarshalJSON() ([]byte, error) {
	values := make(map[string]*string, len(p))
	for column, value := range p {
		values[column] = nil
		if value != "" {
			values[column] = &value
		}
	}
	return json.Marshal(values)
}

// Add makes a data file, less the rows in its deletion vector, part of the table.
type Add struct {
	Path                    string            `json:"path"` // a URI; see DecodePath
	PartitionValues         PartitionValues   `json:"partitionValues"`
	Size                    int64             `json:"size"`
	ModificationTime        int64             `json:"modificationTime"`
	DataChange              bool              `json:"dataChange"`
	Stats                   string            `json:"stats,omitempty"` // JSON
	Tags                    map[string]string `json:"tags,omitempty"`
	DeletionVector          *DeletionVector   `json:"deletionVector,omitempty"`
	BaseRowID               *int64            `json:"baseRowId,omitempty"`
	DefaultRowCommitVersion *int64            `json:"defaultRowCommitVersion,omitempty"`
	ClusteringProvider      string            `json:"clusteringProvider,omitempty"`
}

// Remove returns the action that takes the file out of the table at the given time.
func (a *Add) Remove(timestamp int64, dataChange bool) *Remove {
	values := a.PartitionValues
	if values == nil {
		values = PartitionValues{}
	}
	return &Remove{
		Path:                    a.Path,
		DeletionTimestamp:       &timestamp,
		DataChange:              dataChange,
		ExtendedFileMetadata:    true,
		PartitionValues:         values,
		Size:                    new(a.Size),
		Stats:                   a.Stats,
		Tags:                    a.Tags,
		DeletionVector:          a.DeletionVector,
		BaseRowID:               a.BaseRowID,
		DefaultRowCommitVersion: a.DefaultRowCommitVersion,
	}
}

// Remove takes a file out of the table, and stays as its tombstone.
type Remove struct {
	Path              string `json:"path"`
	DeletionTimestamp *int64 `json:"deletionTimestamp,omitempty"`
	DataChange        bool   `json:"dataChange"`
	// ExtendedFileMetadata promises that PartitionValues and Size are present.
	ExtendedFileMetadata    bool              `json:"extendedFileMetadata,omitempty"`
	PartitionValues         PartitionValues   `json:"partitionValues,omitzero"`
	Size                    *int64            `json:"size,omitempty"`
	Stats                   string            `json:"stats,omitempty"`
	Tags                    map[string]string `json:"tags,omitempty"`
	DeletionVector          *DeletionVector   `json:"deletionVector,omitempty"`
	BaseRowID               *int64            `json:"baseRowId,omitempty"`
	DefaultRowCommitVersion *int64            `json:"defaultRowCommitVersion,omitempty"`
}

// CDC names a file of the change data feed.
type CDC struct {
	Path            string            `json:"path"`
	PartitionValues PartitionValues   `json:"partitionValues"`
	Size            int64             `json:"size"`
	DataChange      bool              `json:"dataChange"` // always false
	Tags            map[string]string `json:"tags,omitempty"`
}

// DeletionVector says where to find the deleted rows of a data file.
type DeletionVector struct {
	StorageType    string `json:"storageType"` // "u" relative, "p" absolute, "i" inline
	PathOrInlineDV string `json:"pathOrInlineDv"`
	Offset         *int32 `json:"offset,omitempty"`
	SizeInBytes    int32  `json:"sizeInBytes"`
	Cardinality    int64  `json:"cardinality"`
}

// ID tells the vector from the others of its file. It is empty for a nil vector.
func (v *DeletionVector) ID() string {
	switch {
	case v == nil:
		return ""
	case v.Offset == nil:
		return v.StorageType + v.PathOrInlineDV
	}
	return v.StorageType + v.PathOrInlineDV + "@" + strconv.Itoa(int(*v.Offset))
}

// Txn records the progress of an application that writes to the table.
type Txn struct {
	AppID       string `json:"appId"`
	Version     int64  `json:"version"`
	LastUpdated *int64 `json:"lastUpdated,omitempty"`
}

// DomainMetadata sets or removes the configuration of a named domain.
type DomainMetadata struct {
	Domain        string `json:"domain"`
	Configuration string `json:"configuration"`
	Removed       bool   `json:"removed"`
}

// Sidecar names a file that holds file actions of a V2 checkpoint.
type Sidecar struct {
	Path             string            `json:"path"`
	SizeInBytes      int64             `json:"sizeInBytes"`
	ModificationTime int64             `json:"modificationTime"`
	Tags             map[string]string `json:"tags,omitempty"`
}

// CheckpointMetadata marks a checkpoint as V2.
type CheckpointMetadata struct {
	Version int64             `json:"version"`
	Tags    map[string]string `json:"tags,omitempty"`
}

// Action is one line of a log entry or one row of a checkpoint. One field is
// set, or none if the action is of an unknown kind.
type Action struct {
	Info       *CommitInfo         `json:"commitInfo,omitempty"`
	Protocol   *Protocol           `json:"protocol,omitempty"`
	Metadata   *Metadata           `json:"metaData,omitempty"`
	Txn        *Txn                `json:"txn,omitempty"`
	Domain     *DomainMetadata     `json:"domainMetadata,omitempty"`
	Remove     *Remove             `json:"remove,omitempty"`
	Add        *Add                `json:"add,omitempty"`
	CDC        *CDC                `json:"cdc,omitempty"`
	Sidecar    *Sidecar            `json:"sidecar,omitempty"`
	Checkpoint *CheckpointMetadata `json:"checkpointMetadata,omitempty"`
}

// Commit holds the actions of one version. Their order in the log means nothing.
type Commit struct {
	Info     *CommitInfo
	Protocol *Protocol
	Metadata *Metadata
	Adds     []*Add
	Removes  []*Remove
	CDCs     []*CDC
	Txns     []*Txn
	Domains  []*DomainMetadata
}

// Append puts an action in the commit. A second protocol or metadata replaces
// the first, as in Spark; the actions of V2 checkpoints are left out.
func (c *Commit) Append(a Action) {
	if c.Info == nil {
		c.Info = a.Info
	}
	if a.Protocol != nil {
		c.Protocol = a.Protocol
	}
	if a.Metadata != nil {
		c.Metadata = a.Metadata
	}
	c.Adds = appendSet(c.Adds, a.Add)
	c.Removes = appendSet(c.Removes, a.Remove)
	c.CDCs = appendSet(c.CDCs, a.CDC)
	c.Txns = appendSet(c.Txns, a.Txn)
	c.Domains = appendSet(c.Domains, a.Domain)
}

func appendSet[T any](list []*T, item *T) []*T {
	if item == nil {
		return list
	}
	return append(list, item)
}

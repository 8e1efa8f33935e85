package txlog

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta/internal/action"
)

// kind is one column of a checkpoint: an action as a struct. Its read and
// write take the fields in the order of its type.
type kind struct {
	field    arrow.Field
	required []string // fields that must not be null
	in       func(action.Action) bool
	read     func(*rowReader) action.Action
	write    func(*rowWriter, action.Action)
}

var (
	tableKinds = []*kind{protocolKind, metadataKind, txnKind, domainKind, v2Kind, sidecarKind}
	allKinds   = checkpointKinds(addKind, true)

	checkpointSchema = schemaOf(allKinds)
)

// checkpointKinds returns the columns of a checkpoint, given the form of its adds.
func checkpointKinds(add *kind, v2 bool) []*kind {
	kinds := []*kind{txnKind, add, removeKind, metadataKind, protocolKind, domainKind}
	if v2 {
		kinds = append(kinds, v2Kind, sidecarKind)
	}
	return kinds
}

var (
	textType  = arrow.BinaryTypes.String
	int32Type = arrow.PrimitiveTypes.Int32
	int64Type = arrow.PrimitiveTypes.Int64
	boolType  = arrow.FixedWidthTypes.Boolean
	mapType   = arrow.MapOf(textType, textType)
	listType  = arrow.ListOfField(field("element", textType))

	vectorField = group("deletionVector", field("storageType", textType), field("pathOrInlineDv", textType),
		field("offset", int32Type), field("sizeInBytes", int32Type), field("cardinality", int64Type))
)

func field(name string, t arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: t, Nullable: true}
}

func group(name string, fields ...arrow.Field) arrow.Field {
	return field(name, arrow.StructOf(fields...))
}

func schemaOf(kinds []*kind) *arrow.Schema {
	fields := make([]arrow.Field, len(kinds))
	for i, k := range kinds {
		fields[i] = k.field
	}
	return arrow.NewSchema(fields, nil)
}

var addKind = &kind{
	field: group("add", field("path", textType), field("partitionValues", mapType), field("size", int64Type),
		field("modificationTime", int64Type), field("dataChange", boolType), field("stats", textType),
		field("tags", mapType), vectorField, field("baseRowId", int64Type),
		field("defaultRowCommitVersion", int64Type), field("clusteringProvider", textType)),
	required: []string{"path", "size"},
	in:       func(a action.Action) bool { return a.Add != nil },
	read: func(r *rowReader) action.Action {
		add := r.newAdd()
		*add = action.Add{Path: r.text(), PartitionValues: r.textMap(), Size: r.int64(),
			ModificationTime: r.int64(), DataChange: r.bool(), Stats: r.text(),
			Tags: r.textMap(), DeletionVector: r.vector(), BaseRowID: r.optionalInt64(),
			DefaultRowCommitVersion: r.optionalInt64(), ClusteringProvider: r.text()}
		r.fillFromParsed(add)
		return action.Action{Add: add}
	},
	write: func(w *rowWriter, a action.Action) {
		add := a.Add
		w.text(add.Path).partitionValues(add.PartitionValues, true).int64(add.Size).
			int64(add.ModificationTime).bool(add.DataChange).optionalText(add.Stats).
			optionalMap(add.Tags).vector(add.DeletionVector).optionalInt64(add.BaseRowID).
			optionalInt64(add.DefaultRowCommitVersion).optionalText(add.ClusteringProvider)
	},
}

// A tombstone keeps neither statistics nor tags.
var removeKind = &kind{
	field: group("remove", field("path", textType), field("deletionTimestamp", int64Type), field("dataChange", boolType),
		field("extendedFileMetadata", boolType), field("partitionValues", mapType), field("size", int64Type),
		vectorField, field("baseRowId", int64Type), field("defaultRowCommitVersion", int64Type)),
	required: []string{"path"},
	in:       func(a action.Action) bool { return a.Remove != nil },
	read: func(r *rowReader) action.Action {
		return action.Action{Remove: &action.Remove{Path: r.text(), DeletionTimestamp: r.optionalInt64(), DataChange: r.bool(),
			ExtendedFileMetadata: r.bool(), PartitionValues: r.textMap(), Size: r.optionalInt64(),
			DeletionVector: r.vector(), BaseRowID: r.optionalInt64(), DefaultRowCommitVersion: r.optionalInt64()}}
	},
	write: func(w *rowWriter, a action.Action) {
		remove := a.Remove
		w.text(remove.Path).optionalInt64(remove.DeletionTimestamp).bool(remove.DataChange).
			bool(remove.ExtendedFileMetadata).partitionValues(remove.PartitionValues, false).optionalInt64(remove.Size).
			vector(remove.DeletionVector).optionalInt64(remove.BaseRowID).optionalInt64(remove.DefaultRowCommitVersion)
	},
}

var metadataKind = &kind{
	field: group("metaData", field("id", textType), field("name", textType), field("description", textType),
		group("format", field("provider", textType), field("options", mapType)), field("schemaString", textType),
		field("partitionColumns", listType), field("configuration", mapType), field("createdTime", int64Type)),
	required: []string{"id"},
	in:       func(a action.Action) bool { return a.Metadata != nil },
	read: func(r *rowReader) action.Action {
		return action.Action{Metadata: &action.Metadata{ID: r.text(), Name: r.text(), Description: r.text(),
			Format: r.format(), SchemaString: r.text(),
			PartitionColumns: r.textList(), Configuration: r.textMap(), CreatedTime: r.optionalInt64()}}
	},
	write: func(w *rowWriter, a action.Action) {
		m := a.Metadata.Normal()
		w.text(m.ID).optionalText(m.Name).optionalText(m.Description)
		w.nested().text(m.Format.Provider).optionalMap(m.Format.Options)
		w.text(m.SchemaString).optionalList(m.PartitionColumns).optionalMap(m.Configuration).optionalInt64(m.CreatedTime)
	},
}

var protocolKind = &kind{
	field: group("protocol", field("minReaderVersion", int32Type), field("minWriterVersion", int32Type),
		field("readerFeatures", listType), field("writerFeatures", listType)),
	required: []string{"minReaderVersion", "minWriterVersion"},
	in:       func(a action.Action) bool { return a.Protocol != nil },
	read: func(r *rowReader) action.Action {
		return action.Action{Protocol: &action.Protocol{MinReaderVersion: r.int32(), MinWriterVersion: r.int32(),
			ReaderFeatures: r.textList(), WriterFeatures: r.textList()}}
	},
	write: func(w *rowWriter, a action.Action) {
		p := a.Protocol.Normal()
		w.int32(p.MinReaderVersion).int32(p.MinWriterVersion).optionalList(p.ReaderFeatures).optionalList(p.WriterFeatures)
	},
}

var txnKind = &kind{
	field:    group("txn", field("appId", textType), field("version", int64Type), field("lastUpdated", int64Type)),
	required: []string{"appId", "version"},
	in:       func(a action.Action) bool { return a.Txn != nil },
	read: func(r *rowReader) action.Action {
		return action.Action{Txn: &action.Txn{AppID: r.text(), Version: r.int64(), LastUpdated: r.optionalInt64()}}
	},
	write: func(w *rowWriter, a action.Action) {
		w.text(a.Txn.AppID).int64(a.Txn.Version).optionalInt64(a.Txn.LastUpdated)
	},
}

var domainKind = &kind{
	field:    group("domainMetadata", field("domain", textType), field("configuration", textType), field("removed", boolType)),
	required: []string{"domain"},
	in:       func(a action.Action) bool { return a.Domain != nil },
	read: func(r *rowReader) action.Action {
		return action.Action{Domain: &action.DomainMetadata{Domain: r.text(), Configuration: r.text(), Removed: r.bool()}}
	},
	write: func(w *rowWriter, a action.Action) {
		w.text(a.Domain.Domain).text(a.Domain.Configuration).bool(a.Domain.Removed)
	},
}

var v2Kind = &kind{
	field:    group("checkpointMetadata", field("version", int64Type), field("tags", mapType)),
	required: []string{"version"},
	in:       func(a action.Action) bool { return a.Checkpoint != nil },
	read: func(r *rowReader) action.Action {
		return action.Action{Checkpoint: &action.CheckpointMetadata{Version: r.int64(), Tags: r.textMap()}}
	},
	write: func(w *rowWriter, a action.Action) { w.int64(a.Checkpoint.Version).optionalMap(a.Checkpoint.Tags) },
}

var sidecarKind = &kind{
	field: group("sidecar", field("path", textType), field("sizeInBytes", int64Type),
		field("modificationTime", int64Type), field("tags", mapType)),
	required: []string{"path"},
	in:       func(a action.Action) bool { return a.Sidecar != nil },
	read: func(r *rowReader) action.Action {
		return action.Action{Sidecar: &action.Sidecar{Path: r.text(), SizeInBytes: r.int64(), ModificationTime: r.int64(), Tags: r.textMap()}}
	},
	write: func(w *rowWriter, a action.Action) {
		s := a.Sidecar
		w.text(s.Path).int64(s.SizeInBytes).int64(s.ModificationTime).optionalMap(s.Tags)
	},
}

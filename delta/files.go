package delta

import (
	"context"
	"iter"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/filter"
	"github.com/levee/levee/delta/internal/stats"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/storage"
)

// A File is a data file of a snapshot.
type File struct {
	snapshot *Snapshot
	add      *action.Add
}

// Files yields the snapshot's data files, in memory that does not grow with
// their number. An error ends it.
func (s *Snapshot) Files(ctx context.Context) iter.Seq2[File, error] {
	return func(yield func(File, error) bool) {
		err := s.table.do(ctx, opFiles, func(scope *credentials.Scope) error {
			for add, err := range s.state.Files(ctx, scope) {
				if err != nil || !yield(File{s, add}, nil) {
					return err
				}
			}
			return nil
		})
		if err != nil {
			yield(File{}, err)
		}
	}
}

// Path is the file's URI as the log has it: percent-encoded, and most often
// relative to the table.
func (f File) Path() string { return f.add.Path }

// Size is in bytes.
func (f File) Size() int64 { return f.add.Size }

// Rows counts the file's rows that are not deleted, if the log says.
func (f File) Rows() (rows int64, known bool) {
	if rows = stats.Rows(f.add); rows < 0 {
		return 0, false
	}
	if v := f.add.DeletionVector; v != nil {
		rows -= v.Cardinality
	}
	return rows, true
}

// Partition gives each partition column's value as the log spells it, "" for null.
func (f File) Partition() map[string]string {
	def := f.snapshot.def
	values := make(map[string]string, len(def.Partitions))
	for _, column := range def.Partitions {
		values[def.Fields[column].Name] = f.add.PartitionValues[def.Physical.Field(column).Name]
	}
	return values
}

// Bounds gives what the log says of a column in a file.
func (internalTable) Bounds(f File, column int) expr.Bounds {
	return filter.Bounds(f.snapshot.def, f.add, column)
}

// Locate gives where a file lies.
func (internalTable) Locate(f File) (storage.Location, error) {
	_, location, err := datafile.Locate(f.snapshot.table.scope, f.add.Path)
	return location, err
}

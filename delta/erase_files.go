package delta

import (
	"cmp"
	"context"
	"maps"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/dv"
	"github.com/levee/levee/delta/internal/sweep"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/delta/internal/txlog"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/seam"
)

// This file keeps an inquiry's record of the files that the log names, and tells from it which must go.

// A loggedFile is one that the log names.
type loggedFile struct {
	add     *action.Add          // nil for a file of deletion vectors
	def     *tabledef.Definition // under which it was added; nil if Levee cannot read that
	version int64                // the last that names it
	outside bool
}

// readLog notes every file that the log names, and every definition.
func (s *inquiry) readLog(ctx context.Context, where seam.Expression, from int64) (err error) {
	var last action.Commit
	var def *tabledef.Definition
	s.first, err = s.base.state.Trail(ctx, s.scope, from, func(version int64, c *action.Commit) {
		removedUnder := def
		if c.Protocol != nil || c.Metadata != nil {
			last.Protocol, last.Metadata = cmp.Or(c.Protocol, last.Protocol), cmp.Or(c.Metadata, last.Metadata)
			if def = nil; last.Protocol != nil && last.Metadata != nil {
				def = s.addReading(ctx, where, &last)
			}
		}
		s.noteRemoved(c, cmp.Or(removedUnder, def), version)
		for _, add := range c.Adds {
			s.note(add, def, version)
		}
	})
	return err
}

// addReading gives the definition, or one that reads files in the same way.
func (s *inquiry) addReading(ctx context.Context, where seam.Expression, c *action.Commit) *tabledef.Definition {
	def, err := tabledef.New(c.Protocol, c.Metadata)
	if err != nil {
		return nil
	}
	for _, r := range s.readings {
		if r.def.Logical.Equal(def.Logical) && r.def.Physical.Equal(def.Physical) && r.def.ReadsFilesOf(def) {
			return r.def
		}
	}
	if predicate, err := seam.BindPredicate(ctx, where, expr.Input{Schema: def.Logical}); err == nil {
		s.readings = append(s.readings, reading{def, predicate})
	}
	return def
}

// noteRemoved notes the files of a commit that the version does not have: those that it removes, and its change data.
func (s *inquiry) noteRemoved(c *action.Commit, def *tabledef.Definition, version int64) {
	for _, r := range c.Removes {
		s.note(&action.Add{Path: r.Path, PartitionValues: r.PartitionValues, Stats: r.Stats, DeletionVector: r.DeletionVector}, def, version)
	}
	for _, cdc := range c.CDCs {
		s.note(&action.Add{Path: cdc.Path, PartitionValues: cdc.PartitionValues}, def, version)
	}
}

// note keeps what the log first said of a file, which says the most.
func (s *inquiry) note(add *action.Add, def *tabledef.Definition, version int64) {
	for i, uri := range urisOf(add) {
		name, outside := s.nameOf(uri)
		file, known := s.logged[name]
		if !known && i == 0 {
			file.add, file.def = add, def
		}
		file.version, file.outside = max(file.version, version), outside
		s.logged[name] = file
	}
}

// urisOf gives a file's own path, and then that of its deletion vector if that has one.
func urisOf(add *action.Add) []string {
	if add.DeletionVector != nil {
		if uri, _ := dv.Path(add.DeletionVector); uri != "" {
			return []string{add.Path, uri}
		}
	}
	return []string{add.Path}
}

func (s *inquiry) nameOf(uri string) (name string, outside bool) {
	_, location, err := datafile.Locate(s.scope, uri)
	if err != nil {
		return uri, true
	}
	if name, inside := s.scope.Location().Rel(location); inside {
		return name, false
	}
	return location.URL(), true
}

// outside counts the data files that may hold a match, and are not the table's to delete.
func (s *inquiry) outside() (files int64) {
	tainted := map[string]bool{}
	for _, m := range s.tainted {
		name, _ := s.nameOf(m.add.Path)
		tainted[name] = true
	}
	for name, file := range s.logged {
		if tainted[name] && !s.folder.Owns(name) || file.outside && file.add != nil && !s.live[name] {
			files++
		}
	}
	return files
}

// isGone reports whether the log names a file that the erasure does away with.
func (s *inquiry) isGone(uri string) bool {
	name, _ := s.nameOf(uri)
	_, known := s.logged[name]
	return known && !s.live[name]
}

// catchUp notes the files that commits since the search have left behind the cut. It fails
// if one of them has brought an earlier file back, as a RESTORE does.
func (s *inquiry) catchUp(ctx context.Context, cut int64, latest *Snapshot) error {
	for version := s.base.Version() + 1; version <= latest.Version(); version++ {
		c, err := txlog.Read(ctx, s.scope, version)
		if err != nil {
			return err
		}
		for _, add := range c.Adds {
			if s.isGone(add.Path) {
				return &ConflictError{Kind: ConflictAppend, Version: version}
			}
			name, _ := s.nameOf(add.Path)
			s.live[name] = true
		}
		if version < cut {
			s.noteRemoved(c, nil, version)
		}
	}
	return nil
}

// doomed gives those files of a listing that are to be deleted.
func (s *inquiry) doomed(folder *sweep.Inventory) map[string]sweep.File {
	files := folder.Unneeded()
	maps.DeleteFunc(files, func(name string, _ sweep.File) bool {
		_, known := s.logged[name]
		return !known && !s.condemned[name]
	})
	return files
}

func (s *inquiry) plusDeleted(a erasureAccount, files map[string]sweep.File) erasureAccount {
	for name, file := range files {
		if !s.counted(name) {
			a.Files, a.Bytes = a.Files+1, a.Bytes+file.Size
		}
	}
	return a
}

package delta

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/dv"
	"github.com/levee/levee/delta/internal/filter"
	"github.com/levee/levee/delta/internal/sweep"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/seam"
)

// An inquiry looks for the rows of an erasure wherever the table may hold them.
//
// Nothing ties a row to its earlier images, which the predicate need not match. So once
// anything is found, all must go that is not a live row: every earlier file, and every
// row under a deletion vector.
type inquiry struct {
	scope  *credentials.Scope
	base   *Snapshot
	folder *sweep.Inventory
	found  bool

	// readings has the predicate as bound to each definition in the log that it fits.
	readings []reading
	// Files go by their names in the folder, or by their locations if they are outside it.
	logged map[string]loggedFile
	live   map[string]bool // those that stay
	first  int64           // the first version that the log has

	// tainted are the live files to write again. The rows of each match may be none.
	tainted []match
	// condemned are the files to delete that the log does not know, and spared counts the others.
	condemned map[string]bool
	spared    int64
	// counted tells the files that the account has from an earlier round.
	counted func(name string) bool
}

type reading struct {
	def       *tabledef.Definition
	predicate *expr.Expr
}

// search takes open for an erasure that must be finished, whatever is found.
func (e *erasure) search(ctx context.Context, tx *Tx, from int64, open bool) (s *inquiry, err error) {
	predicate, err := seam.BindPredicate(ctx, e.where, expr.Input{Schema: tx.def.Logical})
	if err != nil {
		return nil, shown(err)
	}
	s = &inquiry{
		scope: e.scope, base: tx.base, found: open, readings: []reading{{tx.def, predicate}},
		logged: map[string]loggedFile{}, live: map[string]bool{}, condemned: map[string]bool{},
	}
	if err := s.readLog(ctx, e.where, from); err != nil {
		return nil, err
	}
	// After the log, so that every file that it names is listed, or is gone.
	if s.folder, err = e.list(ctx); err != nil {
		return nil, err
	}
	if e.pureUnder != tx.def.Metadata.SchemaString {
		e.pure, e.pureUnder = map[string]bool{}, tx.def.Metadata.SchemaString
	}
	vectored, err := s.searchLive(ctx, e.pure)
	if err == nil {
		err = s.searchUnknown(ctx)
	}
	if err == nil && !s.found {
		s.found, err = s.searchPast(ctx)
	}
	if err == nil && s.found {
		s.tainted = append(s.tainted, vectored...)
	}
	return s, err
}

// searchLive finds the live files with a match. It gives the others whose deleted rows must go, and adds the rest to pure.
func (s *inquiry) searchLive(ctx context.Context, pure map[string]bool) (vectored []match, err error) {
	var files []*action.Add
	for add, err := range s.base.state.Files(ctx, s.scope) {
		if err != nil {
			return nil, err
		}
		files = append(files, add)
		s.note(add, s.base.def, s.base.Version())
	}
	matches, tainted, now := make([]match, len(files)), make([]bool, len(files)), s.readings[0]
	f := filter.New(now.def, now.predicate)
	err = exec.Each(ctx, exec.Items(files), readWorkers(s.scope), func(ctx context.Context, _, i int, add *action.Add) error {
		matches[i] = match{add: add, rows: new(dv.Rows)}
		if pure[add.Key().Path] {
			return nil
		}
		verdict, err := f.Judge(add)
		if err == nil && verdict == filter.MayMatch {
			matches[i], err = s.matchIn(ctx, now, add)
		}
		if tainted[i] = matches[i].count > 0; err == nil && !tainted[i] {
			matches[i].rows = new(dv.Rows)
			tainted[i], err = s.matchesInDropped(ctx, add)
		}
		return err
	})
	for i, m := range matches {
		switch {
		case err != nil:
			return nil, err
		case tainted[i]:
			s.tainted, s.found = append(s.tainted, m), true
		case m.add.DeletionVector != nil && !pure[m.add.Key().Path]:
			vectored = append(vectored, m)
		default:
			pure[m.add.Key().Path] = true
			for _, uri := range urisOf(m.add) {
				name, _ := s.nameOf(uri)
				s.live[name] = true
			}
		}
	}
	return vectored, err
}

// matchesInDropped looks in the columns of a live file whose names others have taken.
func (s *inquiry) matchesInDropped(ctx context.Context, add *action.Add) (bool, error) {
	name, _ := s.nameOf(add.Path)
	for _, r := range s.readingsOf(s.logged[name].def) {
		if slices.ContainsFunc(r.predicate.Columns(), func(i int) bool { return !s.base.def.Physical.HasField(r.def.Physical.Field(i).Name) }) {
			if found, err := s.look(ctx, r, add); found != absent || err != nil {
				return true, err
			}
		}
	}
	return false, nil
}

// readingsOf gives those that fit a file which was added under a definition.
func (s *inquiry) readingsOf(def *tabledef.Definition) []reading {
	return slices.DeleteFunc(slices.Clone(s.readings), func(r reading) bool { return def == nil || r.def != def && !r.def.ReadsFilesOf(def) })
}

// searchPast looks in earlier files, in change data and under deletion vectors. What
// cannot be read counts as found, unless the log rules a match out.
func (s *inquiry) searchPast(ctx context.Context) (bool, error) {
	unneeded := s.folder.Unneeded() // nothing has been marked
	var found atomic.Bool
	err := exec.Each(ctx, exec.Items(slices.Sorted(maps.Keys(s.logged))), readWorkers(s.scope), func(ctx context.Context, _, _ int, name string) error {
		file := s.logged[name]
		if file.add == nil || s.live[name] || found.Load() {
			return nil
		}
		readings := s.readingsOf(file.def)
		if len(readings) == 0 {
			found.Store(true)
		}
		whole := action.Add{Path: file.add.Path, PartitionValues: file.add.PartitionValues, Size: cmp.Or(unneeded[name].Size, file.add.Size)}
		if whole.PartitionValues == nil {
			whole.PartitionValues = action.PartitionsOf(name)
		}
		if file.add.DeletionVector == nil { // or they may be those of the rows that are left
			whole.Stats = file.add.Stats
		}
		for _, r := range readings {
			if verdict, err := s.look(ctx, r, &whole); err != nil {
				return err
			} else if verdict != absent && (verdict != gone || !isChangeData(name)) { // its rows were in data files too
				found.Store(true)
			}
		}
		return nil
	})
	return found.Load(), err
}

// searchUnknown judges the files that the log does not name. One that is not recent has no
// writer, and goes with the earlier files. So does change data, whose writer has read the table and
// cannot follow a cut. Any other goes only if it may hold a match.
func (s *inquiry) searchUnknown(ctx context.Context) error {
	var mu sync.Mutex
	files, settled := s.folder.Unneeded(), s.found
	maps.DeleteFunc(files, func(name string, _ sweep.File) bool { _, known := s.logged[name]; return known })
	return exec.Each(ctx, exec.Items(slices.Collect(maps.Keys(files))), readWorkers(s.scope), func(ctx context.Context, _, _ int, name string) (err error) {
		isData := strings.Contains(path.Base(name), ".parquet") // some writers add to a name until the file is whole
		isVector, _ := path.Match("deletion_vector_*.bin", path.Base(name))
		verdict := absent
		if isData && (files[name].Recent || !settled) {
			verdict, err = s.lookAtUnknown(ctx, name, files[name].Size)
		}
		mu.Lock()
		defer mu.Unlock()
		switch s.found = s.found || verdict == present; {
		case verdict == gone:
		case verdict != absent, !files[name].Recent && (isData || isVector), isData && isChangeData(name):
			s.condemned[name] = true
		default:
			s.spared++
		}
		return err
	})
}

func isChangeData(name string) bool { return strings.HasPrefix(name, "_change_data/") }

// lookAtUnknown tries each reading whose partition columns the file's folders give.
func (s *inquiry) lookAtUnknown(ctx context.Context, name string, size int64) (finding, error) {
	add := &action.Add{Path: action.EncodePath(name), PartitionValues: action.PartitionsOf(name), Size: size}
	verdict := unreadable
	for _, r := range s.readings {
		if slices.ContainsFunc(r.predicate.Columns(), func(i int) bool {
			_, given := add.PartitionValues[r.def.Physical.Field(i).Name]
			return given != slices.Contains(r.def.Partitions, i)
		}) {
			continue
		}
		switch found, err := s.look(ctx, r, add); {
		case err != nil, found == present, found == gone:
			return found, err
		case found == absent:
			verdict = absent
		}
	}
	return verdict, nil
}

// A finding says whether a file has a matching row.
type finding int

const (
	absent finding = iota
	present
	unreadable
	gone
)

// look fails only if storage does.
func (s *inquiry) look(ctx context.Context, r reading, add *action.Add) (finding, error) {
	if verdict, _ := filter.New(r.def, r.predicate).Judge(add); verdict != filter.MayMatch {
		return absent, nil
	}
	name, outside := s.nameOf(add.Path)
	if outside {
		return unreadable, nil
	}
	m, err := s.matchIn(ctx, r, add)
	if err != nil && !errors.As(err, new(predicateError)) {
		// The file is at fault only if it fails again, though all its bytes can be had.
		if err := s.readThrough(ctx, name); errors.Is(err, fs.ErrNotExist) {
			return gone, nil
		} else if err != nil {
			return absent, err
		}
		m, err = s.matchIn(ctx, r, add)
	}
	switch {
	case err != nil:
		return unreadable, ctx.Err()
	case m.count > 0:
		return present, nil
	}
	return absent, nil
}

func (s *inquiry) matchIn(ctx context.Context, r reading, add *action.Add) (match, error) {
	return (&Tx{scope: s.scope, def: r.def}).findInFile(ctx, add, search{stored: filter.New(r.def, r.predicate)})
}

func (s *inquiry) readThrough(ctx context.Context, name string) error {
	body, err := s.scope.Get(ctx, name)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, body)
	return errors.Join(err, body.Close())
}

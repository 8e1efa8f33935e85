package metastore

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/metastore/db"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/storage"
)

// A shallow clone reads files in the folder of another table, the lender. The clone's writers control
// its log, so the metastore has the list of those files, and gives the clone's readers no other.

// A loan is what a clone knows of one lender. Its files are in levee_loans.
type loan struct {
	LenderID string `json:"lenderId"`
	// Path is the URL of the lender's folder as the clone's log spells it, also after a move or a restore.
	Path string `json:"path"`
	// Known are the lender's protections when it was cloned, by a caller who could have lifted them.
	Known []string `json:"known,omitempty"`
}

// A fileSet has digests of names below a lender's folder.
type fileSet map[string]bool

func shortDigest(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:16])
}

type loanOfFiles struct {
	loan
	files fileSet
}

// listFiles sorts the version's files by the table that holds them: the original, or one of its own lenders.
func (o *Original) listFiles(ctx context.Context) error {
	folder, err := o.caller.m.locationOf(o.table)
	if err != nil {
		return err
	}
	o.lent = map[string]*loanOfFiles{}
	for _, l := range append([]loan{{LenderID: o.table.id, Path: folder.URL()}}, o.table.Table.Loans...) {
		o.lent[l.Path] = &loanOfFiles{l, fileSet{}}
	}
	for file, err := range o.version.Files(ctx) {
		if err != nil {
			return err
		}
		at, err := delta.Internal(nil).Locate(file)
		if err != nil {
			return err
		}
		holder := at
		for o.lent[holder.URL()] == nil {
			if holder.Parent() == holder {
				return Invalidf("the log of %s names files outside its folder, which it cannot lend", o.table.securable())
			}
			holder = holder.Parent()
		}
		name, _ := holder.Rel(at)
		o.lent[holder.URL()].files[shortDigest(name)] = true
	}
	return nil
}

// lend adds to a clone's loans. Its earlier versions still need those that it has.
func (tx *txn) lend(o *Original, clone *node) error {
	for _, path := range slices.Sorted(maps.Keys(o.lent)) {
		l := o.lent[path]
		if l.LenderID == clone.id {
			return Invalidf("%s reads files of %s, so it cannot lend them back; make a deep clone", o.table.securable(), clone.securable())
		}
		files, err := tx.lentFiles(clone.id, path)
		if err != nil {
			return err
		}
		if l.LenderID != o.table.id { // it passes on no more than it has
			has, err := tx.lentFiles(o.table.id, path)
			if err != nil {
				return err
			}
			maps.DeleteFunc(l.files, func(digest string, _ bool) bool { return !has[digest] })
		}
		maps.Copy(files, l.files)
		err = tx.Exec(`INSERT INTO levee_loans (borrower_id, path, lender_id, files) VALUES ($1, $2, $3, $4)
			ON CONFLICT (borrower_id, path) DO UPDATE SET lender_id = $3, files = $4`, clone.id, path, l.LenderID, strings.Join(slices.Sorted(maps.Keys(files)), " "))
		if err != nil {
			return err
		}
		clone.Table.Loans = append(slices.DeleteFunc(clone.Table.Loans, func(have loan) bool { return have.Path == path }), l.loan)
	}
	source, err := tx.byID(o.table.id)
	for i, l := range clone.Table.Loans {
		if err == nil && l.LenderID == source.id {
			clone.Table.Loans[i].Known = source.protections(source.tagPolicies())
		}
	}
	return err
}

func (tx *txn) lentFiles(borrowerID, path string) (fileSet, error) {
	return remember(tx, "lent "+borrowerID+path, func() (fileSet, error) {
		var list string
		_, err := tx.One(`SELECT files FROM levee_loans WHERE borrower_id = $1 AND path = $2`, []any{borrowerID, path}, &list)
		files := fileSet{}
		for digest := range strings.FieldsSeq(list) {
			files[digest] = true
		}
		return files, err
	})
}

// checkLenders closes a shallow clone to a reader from whom a lender has come to hide more. That holds for its log
// too, which has the statistics of the files. The same policy on the clone is no surety: its manager could add one that undoes it.
func (tx *txn) checkLenders(clone *node) error {
	for _, l := range clone.Table.Loans {
		lender, err := tx.byID(l.LenderID)
		if err != nil {
			return err
		} else if lender == nil || !lender.hidesMoreThan(l.Known, lender.tagPoliciesFor(tx.reader)) {
			continue
		}
		if exempt, err := tx.isExempt(lender); err != nil && !IsOutOfSight(err) { // a refusal would name the lender
			return err
		} else if !exempt {
			return tx.refuse("%s is a shallow clone, and its source has since been given a row filter or a column mask that binds this principal; "+
				"clone the source again, with CREATE OR REPLACE", clone.securable())
		}
	}
	return nil
}

// lenderHidesMore reports whether a table is a shallow clone that checkLenders closes to anyone.
func (tx *txn) lenderHidesMore(clone *node) (bool, error) {
	for _, l := range clone.Table.Loans {
		if lender, err := tx.byID(l.LenderID); err != nil || lender != nil && lender.hidesMoreThan(l.Known, lender.tagPolicies()) {
			return err == nil, err
		}
	}
	return false, nil
}

func (n *node) hidesMoreThan(known []string, byTags []heldPolicy) bool {
	return slices.ContainsFunc(n.protections(byTags), func(p string) bool { return !slices.Contains(known, p) })
}

// protections gives a digest of each of a table's own policies, and of some by tags. A column's rename changes none.
func (n *node) protections(byTags []heldPolicy) (digests []string) {
	t := n.Table
	add := func(what ...any) {
		text, _ := json.Marshal(what) // it was stored as such
		digests = append(digests, shortDigest(string(text)))
	}
	stored := func(names ...string) (all []string) {
		for _, name := range names {
			if name = strings.ToLower(name); t.Bound != nil {
				if i := slices.IndexFunc(t.Bound.Columns, func(c boundColumn) bool { return c.Name == name }); i >= 0 {
					name = t.Bound.Columns[i].Stored
				}
			}
			all = append(all, name)
		}
		return all
	}
	if f := t.RowFilter; f != nil {
		add(f.FunctionID, stored(f.Columns...))
	}
	for column, mask := range t.Masks {
		add(mask.FunctionID, stored(mask.Columns...), stored(column))
	}
	for _, p := range byTags {
		calls, _ := p.calls(t, t.possibleColumns()) // one that closes the table is a protection too
		for target, arguments := range calls {
			add(p.tagRule, p.To, p.Except, stored(arguments...), stored(target))
		}
	}
	slices.Sort(digests)
	return digests
}

// permitRows is permitTable for a caller who gets at the rows, which for a shallow clone lie with its lenders too.
func (tx *txn) permitRows(table *node, req credentials.Request) (permit, error) {
	if err := tx.checkLenders(table); err != nil {
		return permit{}, err
	}
	return tx.permitWithLoans(table, req, live)
}

// permitWithLoans takes the states in which a table still lends.
func (tx *txn) permitWithLoans(table *node, req credentials.Request, states ...string) (permit, error) {
	for _, l := range table.Table.Loans {
		spelt, err := storage.ParseLiteral(l.Path)
		if err != nil {
			return permit{}, err
		} else if req.Action != credentials.Read || !spelt.Contains(req.Location) {
			continue
		}
		tx.event.Detail = spelt.String()
		lender, err := tx.byID(l.LenderID)
		if err != nil {
			return permit{}, err
		} else if lender == nil || !slices.Contains(states, lender.state) {
			return permit{}, fmt.Errorf("the source of %s has been dropped, and only an UNDROP in time brings it back: %w", table.securable(), seam.ErrSourceGone)
		}
		lent := &lentStore{spelt: spelt}
		if lent.folder, err = tx.m.locationOf(lender); err != nil {
			return permit{}, err
		}
		credential, err := tx.tableCredential(lender, lent.folder, credentials.Read)
		if err == nil {
			lent.files, err = tx.lentFiles(table.id, l.Path)
		}
		return permit{credential: credential, bounds: lent.folder, lent: lent}, err
	}
	return tx.permitTable(table, req)
}

// checkLendsToNone refuses to drop tables whose files a live clone reads, unless that goes too.
func (tx *txn) checkLendsToNone(going []*node) error {
	for _, n := range going {
		if n.Table == nil {
			continue
		}
		ids, err := db.All(tx.Tx, func(id *string) []any { return []any{id} }, `SELECT borrower_id FROM levee_loans WHERE lender_id = $1 AND files <> ''`, n.id)
		for _, id := range ids {
			clone, err := tx.byID(id)
			if err != nil {
				return err
			} else if clone.state != live || slices.ContainsFunc(going, func(other *node) bool { return other.id == id }) {
				continue
			}
			which := "a shallow clone"
			if tx.sees(clone) {
				which = "the shallow clone " + clone.fullName()
			}
			return inUsef("%s reads the files of %s; drop the clone first, or leave it unreadable with DROP TABLE … FORCE", which, n.securable())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A lentStore reads the lent files of a folder, under the name that the clone's log has for it, and does nothing else.
type lentStore struct {
	store         storage.Store
	spelt, folder storage.Location
	files         fileSet
}

var errNotLent = fmt.Errorf("a shallow clone only reads the files that it was cloned with: %w", fs.ErrPermission)

func (s *lentStore) narrow(grant credentials.Grant) credentials.Grant {
	s.store, grant.Store, grant.Bounds = grant.Store, s, s.spelt
	return grant
}

func (s *lentStore) locate(loc storage.Location) (storage.Location, error) {
	name, inside := s.spelt.Rel(loc)
	if !inside || !s.files[shortDigest(name)] || strings.HasPrefix(name, "_delta_log/") {
		return loc, errNotLent
	}
	return s.folder.Join(name)
}

func (s *lentStore) Stat(ctx context.Context, loc storage.Location) (storage.Object, error) {
	at, err := s.locate(loc)
	if err != nil {
		return storage.Object{}, err
	}
	obj, err := s.store.Stat(ctx, at)
	obj.Location = loc
	return obj, err
}

func (s *lentStore) Get(ctx context.Context, obj storage.Object, offset, length int64) (_ io.ReadCloser, err error) {
	if obj.Location, err = s.locate(obj.Location); err != nil {
		return nil, err
	}
	return s.store.Get(ctx, obj, offset, length)
}

func (*lentStore) List(context.Context, storage.Location, storage.ListOptions) iter.Seq2[storage.Object, error] {
	return func(yield func(storage.Object, error) bool) { yield(storage.Object{}, errNotLent) }
}

func (*lentStore) Put(context.Context, storage.Location, []byte) error         { return errNotLent }
func (*lentStore) PutIfAbsent(context.Context, storage.Location, []byte) error { return errNotLent }
func (*lentStore) Delete(context.Context, ...storage.Location) error           { return errNotLent }
func (*lentStore) Create(context.Context, storage.Location) (storage.Writer, error) {
	return nil, errNotLent
}

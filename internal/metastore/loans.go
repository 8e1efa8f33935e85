package metastore

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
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
	"github.com/levee/levee/internal/metastore/policy"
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
	// Columns are those that the files were lent with.
	Columns []boundColumn `json:"columns"`
}

// A fileSet has digests of names below a lender's folder.
type fileSet map[string]bool

func fileDigest(name string) string {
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
	for _, l := range append([]loan{{o.table.id, folder.URL(), boundColumns(o.version.Schema())}}, o.table.Table.Loans...) {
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
		o.lent[holder.URL()].files[fileDigest(name)] = true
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
		loans, merged := clone.Table.Loans, l.loan
		if i := slices.IndexFunc(loans, func(have loan) bool { return have.Path == path }); i >= 0 {
			gone := slices.DeleteFunc(loans[i].Columns, func(c boundColumn) bool { return hasStored(merged.Columns, c) })
			merged.Columns, loans = slices.Concat(merged.Columns, gone), slices.Delete(loans, i, i+1)
		}
		clone.Table.Loans = append(loans, merged)
	}
	return nil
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

// checkLenders closes a shallow clone to a reader from whom a lender hides what the clone would
// show. That holds for its log too, which has the statistics of the files.
func (tx *txn) checkLenders(clone *node) error {
	for _, l := range clone.Table.Loans {
		lender, err := tx.byID(l.LenderID)
		if err != nil {
			return err
		} else if lender == nil || !lender.isProtected() {
			continue
		}
		covered, err := remember(tx, "covered "+tx.reader.id+clone.id+l.Path, func() (bool, error) { return tx.covers(clone, l, lender) })
		if err != nil && !IsOutOfSight(err) { // a refusal would name the lender
			return err
		} else if err != nil || !covered {
			return tx.refuse("%s is a shallow clone, and its source has a row filter or a column mask for this principal that it lacks; "+
				"whoever manages the clone must give it the same, or clone the source again", clone.securable())
		}
	}
	return nil
}

// covers reports whether a clone has each rule that a lender has for the reader, on the same stored columns.
func (tx *txn) covers(clone *node, l loan, lender *node) (bool, error) {
	if exempt, err := tx.isExempt(lender); exempt || err != nil {
		return exempt, err
	}
	theirs, err := tx.ruleInputsOf(lender)
	if err != nil {
		return false, err
	}
	want, have := theirs.rules(lender.Table, nil), &policy.Rules{}
	if ours, err := tx.ruleInputsOf(clone); err != nil {
		return false, err
	} else if ours != nil {
		have = ours.rules(clone.Table, nil)
	}
	names := l.names(lender.Table, clone.Table)
	same := func(want, have policy.Call) bool {
		return !want.Lost && want.Function.ID == have.Function.ID &&
			slices.EqualFunc(want.Columns, have.Columns, func(w, h string) bool { return names(strings.ToLower(w)) == strings.ToLower(h) })
	}
	if want.Closed != nil || want.Filter != nil && (have.Filter == nil || !same(*want.Filter, *have.Filter)) {
		return false, nil
	}
	columns := slices.Collect(maps.Keys(want.Masks))
	if _, masksUntagged := want.Masks[untaggedColumn]; masksUntagged {
		for _, c := range l.Columns { // a tag that only the clone has must not lift it
			if _, tagged := lender.Table.ColumnTags[c.Name]; !tagged && len(clone.Table.ColumnTags[names(c.Name)].Tags) > 0 {
				want.Masks[c.Name], columns = want.Masks[untaggedColumn], append(columns, c.Name)
			}
		}
	}
	return !slices.ContainsFunc(columns, func(name string) bool {
		mask, masked := have.Masks[names(name)]
		return !l.predates(lender.Table, name) && (!masked || !same(want.Masks[name], mask))
	}), nil
}

// noColumn is no name in lower case.
const noColumn = "NO COLUMN"

// names gives the clone's name for a column of the lender. That is the lent column with its stored name, or else with its name.
func (l loan) names(lender, clone *tableDetail) func(string) string {
	return func(name string) string {
		if name == untaggedColumn {
			return name
		}
		lent, ok := l.find(lender, name)
		if !ok {
			return noColumn
		} else if clone.Bound == nil {
			return lent.Name
		}
		if i := slices.IndexFunc(clone.Bound.Columns, func(c boundColumn) bool { return c.Stored == lent.Stored }); i >= 0 {
			return clone.Bound.Columns[i].Name
		}
		return noColumn
	}
}

func (l loan) find(lender *tableDetail, name string) (boundColumn, bool) {
	byStored := slices.IndexFunc(l.Columns, func(c boundColumn) bool {
		return lender.Bound != nil && slices.Contains(lender.Bound.Columns, boundColumn{name, c.Stored})
	})
	for _, i := range []int{byStored, slices.IndexFunc(l.Columns, func(c boundColumn) bool { return c.Name == name })} {
		if i >= 0 {
			return l.Columns[i], true
		}
	}
	return boundColumn{}, false
}

// predates reports whether a column of the lender was added after the loan, and took the place of none.
func (l loan) predates(lender *tableDetail, name string) bool {
	_, lent := l.find(lender, name)
	return !lent && name != untaggedColumn && lender.Bound != nil && hasAllStored(lender.Bound.Columns, l.Columns)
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
	if !inside || !s.files[fileDigest(name)] || strings.HasPrefix(name, "_delta_log/") {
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

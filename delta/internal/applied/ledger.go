// Package applied is the ledger of applied changes: what a table must remember of a key
// that its rows do not show, such as when it was deleted. It holds keys only as hashes.
//
// A ledger is a few sorted files that never change. The newest lists the others, and a commit
// points to it by a txn action. docs/compatibility.md gives the format.
package applied

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"regexp"
	"slices"

	"github.com/levee/levee/credentials"
)

const (
	// AppID is the application whose transaction version is the id of the ledger's newest file.
	AppID = "levee.apply"
	// Empty is the id of a ledger that has no file.
	Empty int64 = 0
	// Folder holds the files, below the table's folder.
	Folder = "_levee/apply/"
)

// Name is where a file lies below the table's folder.
func Name(id int64) string { return fmt.Sprintf("%s%016x.ledger", Folder, id) }

var ownName = regexp.MustCompile(`^` + Folder + `[0-7][0-9a-f]{15}\.ledger$`)

// IsOwnName reports whether Name could have given a name.
func IsOwnName(name string) bool { return ownName.MatchString(name) }

// NewID names a file that is yet to be written.
func NewID() int64 { return 1 + rand.Int64N(1<<63-1) }

// An Entry is one change of a key.
type Entry struct {
	Key   Key
	Order Order
}

// Compare orders entries by key, and those of a key from first to last.
func (e Entry) Compare(other Entry) int {
	if byKey := e.Key.Compare(other.Key); byKey != 0 {
		return byKey
	}
	return cmp.Compare(e.Order, other.Order)
}

// A Layout says what a ledger's entries mean. All its files have the same.
type Layout struct {
	// Keys has the physical name and the Kind of each key column, and Sequence the Kind of the sequence.
	Keys     string `json:"keys"`
	Sequence string `json:"sequence"`
	// History says that every entry of a key counts, and not only the last.
	History bool `json:"history"`
}

// A Ledger is as one version of a table has it.
type Ledger struct {
	Layout
	scope *credentials.Scope
	parts []part // oldest first
	open  map[int64]*file
}

// Open reads the newest file's list of the others.
func Open(ctx context.Context, scope *credentials.Scope, id int64) (*Ledger, error) {
	l := &Ledger{scope: scope, open: map[int64]*file{}}
	if id == Empty {
		return l, nil
	}
	newest, err := l.file(ctx, id)
	if err != nil {
		return nil, err
	}
	l.Layout, l.parts = newest.Layout, newest.Parts
	return l, nil
}

func (l *Ledger) file(ctx context.Context, id int64) (_ *file, err error) {
	if l.open[id] == nil {
		l.open[id], err = openFile(ctx, l.scope, id)
	}
	return l.open[id], err
}

// Files names all that the ledger is made of.
func (l *Ledger) Files() (names []string) {
	for _, p := range l.parts {
		names = append(names, Name(p.ID))
	}
	return names
}

// Find gives, in order, the entries of some keys, which must ascend. It reads only the blocks that may have them.
func (l *Ledger) Find(ctx context.Context, keys []Key) (found []Entry, _ error) {
	for _, p := range l.parts {
		f, err := l.file(ctx, p.ID)
		if err != nil {
			return nil, err
		}
		rest := keys
		wanted := func(key Key) bool {
			for len(rest) > 0 && rest[0].Compare(key) < 0 {
				rest = rest[1:]
			}
			return len(rest) > 0 && rest[0] == key
		}
		for entry, err := range f.entries(ctx, f.blocksOf(keys), wanted) {
			if err != nil {
				return nil, err
			}
			found = append(found, entry)
		}
	}
	slices.SortFunc(found, Entry.Compare)
	return found, nil
}

// Add stores the file with a new id, which is the ledger with some more entries. Those must be in order.
// It absorbs the newest files until the one before is more than twice its size, so there are O(log n).
func (l *Ledger) Add(ctx context.Context, id int64, layout Layout, entries []Entry) error {
	var all iter.Seq2[Entry, error] = func(yield func(Entry, error) bool) {
		for i := 0; i < len(entries) && yield(entries[i], nil); i++ {
		}
	}
	kept := l.parts
	for count := int64(len(entries)); len(kept) > 0 && kept[len(kept)-1].Entries <= 2*count; kept = kept[:len(kept)-1] {
		last := kept[len(kept)-1]
		f, err := l.file(ctx, last.ID)
		if err != nil {
			return err
		}
		all, count = merged(f.entries(ctx, f.blocks, func(Key) bool { return true }), all), count+last.Entries
	}
	return writeFile(ctx, l.scope, id, layout, kept, all)
}

// merged is quickest if the first is the longer.
func merged(first, second iter.Seq2[Entry, error]) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		next, stop := iter.Pull2(second)
		defer stop()
		other, otherErr, more := next()
		for entry, err := range first {
			for ; more && err == nil && (otherErr != nil || other.Compare(entry) < 0); other, otherErr, more = next() {
				if !yield(other, otherErr) {
					return
				}
			}
			if !yield(entry, err) {
				return
			}
		}
		for more && yield(other, otherErr) {
			other, otherErr, more = next()
		}
	}
}

//go:build cgo

package duck

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

const (
	maxIdle  = 8
	idleTime = 30 * time.Second
)

// idle has the databases that no query is using, since opening one takes longer than most
// queries. They hold no table, function or file of an earlier query.
var idle pool

type pool struct {
	mu     sync.Mutex
	spares []*spare
}

type spare struct {
	get    func() (*database, error) // waits until it is open
	expiry *time.Timer
}

// Warm opens a database in the background for a query that is to come, unless there is one.
func Warm() {
	if open := sync.OnceValues(openDatabase); idle.put(open, 1) {
		go open() //nolint:errcheck // the query opens another, and reports that one's error
	}
}

// take gives a database, and the error if its scratch folder cannot be made.
func (p *pool) take() (db *database, noScratch, err error) {
	for s := p.remove(nil); s != nil; s = p.remove(nil) {
		if db, err := s.get(); err == nil {
			if filepath.Dir(db.scratch.Path) == filepath.Clean(os.TempDir()) && db.scratch.Create() == nil {
				return db, nil, nil
			}
			db.close()
		}
	}
	if db, err = openDatabase(); err != nil {
		return nil, nil, err
	}
	return db, db.scratch.Create(), nil
}

// giveBack keeps or closes a database that has no connection.
func (p *pool) giveBack(db *database) {
	if db.hasSpilled() {
		db.close()
		return
	}
	db.scratch.Remove()
	if !p.put(func() (*database, error) { return db, nil }, maxIdle) {
		db.close()
	}
}

// put adds a spare, unless there are so many already.
func (p *pool) put(get func() (*database, error), most int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.spares) >= most {
		return false
	}
	s := &spare{get: get}
	s.expiry = time.AfterFunc(idleTime, func() {
		if p.remove(s) == nil {
			return
		}
		if db, err := get(); err == nil {
			db.close()
		}
	})
	p.spares = append(p.spares, s)
	return true
}

// remove takes out the given spare, or else the latest. It returns nil if that is not there.
func (p *pool) remove(s *spare) *spare {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := len(p.spares) - 1
	if s != nil {
		i = slices.Index(p.spares, s)
	}
	if i < 0 {
		return nil
	}
	s = p.spares[i]
	s.expiry.Stop()
	p.spares = slices.Delete(p.spares, i, i+1)
	return s
}

// Package arrowv15 lets a program on github.com/apache/arrow/go/v15 use Levee,
// whose API is on github.com/apache/arrow-go/v18.
//
// [ToV18] and [FromV18] wrap a record reader. No buffer is copied, and the usual
// rules hold on both sides: a batch is valid until the next call to Next, and
// whoever retains it, or any array or slice of it, keeps the source's batch
// retained. A source that overwrites a retained batch overwrites both.
//
// An extension type that the other version has not registered arrives as its
// storage type, with its name in the field's metadata.
package arrowv15

import (
	"errors"
	"sync/atomic"
)

var errOtherSchema = errors.New("arrowv15: a batch has other columns than its reader's schema")

type counted interface {
	Retain()
	Release()
}

// A reader is what the two directions share. B is the converted batch.
type reader[B counted] struct {
	source interface {
		counted
		Next() bool
		Err() error
	}
	convert func() (B, error) // the source's current batch
	batch   B
	held    bool
	err     error
	extra   atomic.Int64 // references beyond the first
}

func (r *reader[B]) Next() bool {
	// Letting go first allows the source to use the memory again.
	r.drop()
	if r.err != nil || !r.source.Next() {
		return false
	}
	r.batch, r.err = r.convert()
	r.held = r.err == nil
	return r.held
}

func (r *reader[B]) Record() B { return r.batch }

func (r *reader[B]) Err() error {
	if r.err != nil {
		return r.err
	}
	return r.source.Err()
}

func (r *reader[B]) Retain() { r.extra.Add(1) }

func (r *reader[B]) Release() {
	if r.extra.Add(-1) == -1 {
		r.drop()
		r.source.Release()
	}
}

func (r *reader[B]) drop() {
	if r.held {
		r.batch.Release()
	}
	r.batch, r.held = *new(B), false
}

// A loan is the allocator, in either version, of one borrowed buffer. It holds
// the whole source batch, since memory from C or a mapped file may be owned by
// the batch and not by its buffers.
type loan struct{ owner counted }

func borrowFrom(owner counted) loan {
	owner.Retain()
	return loan{owner}
}

func (l loan) Free([]byte) { l.owner.Release() }

// Arrow calls these two only for a buffer that is being built.
func (loan) Allocate(size int) []byte { return make([]byte, size) }
func (loan) Reallocate(size int, old []byte) []byte {
	grown := make([]byte, size)
	copy(grown, old)
	return grown
}

func releaseAll[C interface {
	counted
	comparable
}](values []C) {
	for _, value := range values {
		if value != *new(C) {
			value.Release()
		}
	}
}

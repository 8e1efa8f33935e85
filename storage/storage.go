// Package storage names places (Location) and moves bytes to and from them
// (Store). It holds the local and the in-memory store.
//
// Programs seldom call a Store themselves: they hand one to an authorizer in
// package credentials, and work through the Scope that it guards.
package storage

import (
	"context"
	"errors"
	"io"
	"iter"
	"time"
)

// ErrChanged means that an object is no longer the one that a read was pinned to.
var ErrChanged = errors.New("changed while it was being read")

// An Object is a stored file, or a folder in a listing.
type Object struct {
	Location Location
	Size     int64
	ModTime  time.Time
	// ETag differs between any two contents that the object has had, but for
	// those of a local file that have the same size and were given the same ModTime.
	ETag string
	// ChangeTime is when a local file's bytes or attributes last changed, which no program can
	// set. It is zero for other objects, and on systems other than Linux and macOS.
	ChangeTime time.Time
	Folder     bool
	// Target is where a symbolic link leads, and zero for anything else.
	// The other fields, but for Location, describe the target.
	Target Location
}

// ListOptions narrow or widen a listing.
type ListOptions struct {
	// After skips this name, relative to the folder, and all that sort before it.
	After string
	// Recursive lists the files of every folder below, and not those folders.
	// A link to a folder is listed and not entered.
	Recursive bool
}

// A Writer streams one new object. Nobody sees the object before Close.
type Writer interface {
	io.Writer
	// Close makes the object durable and visible, whole.
	Close() error
	// Abort discards what was written. After Close it does nothing.
	Abort()
}

// A Store holds objects. Its methods are safe for concurrent use, and every
// write is atomic and is durable once it returns nil. A write that returns an
// error may have happened all the same.
//
// Errors match fs.ErrNotExist, fs.ErrExist and fs.ErrPermission where those
// apply. Package storagetest checks an implementation.
type Store interface {
	// Stat describes a file. A folder does not exist, as far as Stat knows.
	Stat(ctx context.Context, loc Location) (Object, error)

	// Get streams length bytes from offset, or all the rest if length is
	// negative. A range past the end is cut short. If obj has an ETag, Get or
	// the reader fails with ErrChanged rather than give any other content.
	Get(ctx context.Context, obj Object, offset, length int64) (io.ReadCloser, error)

	// Put writes an object, replacing any that is there.
	Put(ctx context.Context, loc Location, data []byte) error

	// PutIfAbsent writes an object, or fails with fs.ErrExist. Of all callers
	// that race for one location, in any process, one wins.
	PutIfAbsent(ctx context.Context, loc Location, data []byte) error

	// Create is Put for content that is produced piece by piece.
	Create(ctx context.Context, loc Location) (Writer, error)

	// List yields what a folder holds in byte order, with a folder sorted as
	// its name and a slash. A missing folder holds nothing.
	List(ctx context.Context, folder Location, opts ListOptions) iter.Seq2[Object, error]

	// Delete removes objects and empty folders, and passes over those that are
	// missing. It tries them all and joins the errors.
	Delete(ctx context.Context, locs ...Location) error
}

// A FolderRemover is a Store that has real folders, and can remove one whole.
type FolderRemover interface {
	// RemoveAll removes a folder and all below it, and follows no link. A missing
	// folder is no error.
	RemoveAll(ctx context.Context, folder Location) error
}

// A Preparer is a Store that has requests to make before its first PutIfAbsent.
type Preparer interface {
	// PreparePutIfAbsent makes them early, for a PutIfAbsent at or beside loc.
	// That makes them itself if this has failed.
	PreparePutIfAbsent(ctx context.Context, loc Location) error
}

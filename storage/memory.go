package storage

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// NewMemory returns an empty store that keeps its objects in memory. It takes
// any location; "memory://name/path" is the custom.
func NewMemory() Store { return &memoryStore{objects: map[Location]memoryObject{}} }

type memoryStore struct {
	mu      sync.RWMutex
	objects map[Location]memoryObject
	writes  int64
}

type memoryObject struct {
	Object
	data []byte // never changed
}

func (s *memoryStore) find(ctx context.Context, loc Location) (memoryObject, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	obj, ok := s.objects[loc]
	if !ok && ctx.Err() == nil {
		return obj, fs.ErrNotExist
	}
	return obj, ctx.Err()
}

func (s *memoryStore) Stat(ctx context.Context, loc Location) (Object, error) {
	obj, err := s.find(ctx, loc)
	return obj.Object, opError("stat", loc, err)
}

func (s *memoryStore) Get(ctx context.Context, want Object, offset, length int64) (io.ReadCloser, error) {
	obj, err := s.find(ctx, want.Location)
	if err == nil && want.ETag != "" && want.ETag != obj.ETag {
		err = ErrChanged
	}
	if err != nil {
		return nil, opError("read", want.Location, err)
	}
	return io.NopCloser(io.NewSectionReader(bytes.NewReader(obj.data), offset, rangeLength(offset, length))), nil
}

func (s *memoryStore) Put(ctx context.Context, loc Location, data []byte) error {
	return s.put(ctx, loc, data, true)
}

func (s *memoryStore) PutIfAbsent(ctx context.Context, loc Location, data []byte) error {
	return s.put(ctx, loc, data, false)
}

func (s *memoryStore) put(ctx context.Context, loc Location, data []byte, replace bool) error {
	if err := ctx.Err(); err != nil {
		return opError("write", loc, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, taken := s.objects[loc]; taken && !replace {
		return opError("write", loc, fs.ErrExist)
	}
	s.writes++
	obj := Object{Location: loc, Size: int64(len(data)), ModTime: time.Now(), ETag: strconv.FormatInt(s.writes, 10)}
	s.objects[loc] = memoryObject{obj, bytes.Clone(data)}
	return nil
}

func (s *memoryStore) Create(ctx context.Context, loc Location) (Writer, error) {
	if err := ctx.Err(); err != nil {
		return nil, opError("write", loc, err)
	}
	return &memoryWriter{ctx: ctx, store: s, loc: loc}, nil
}

type memoryWriter struct {
	ctx   context.Context
	store *memoryStore
	loc   Location
	data  []byte
	done  bool
}

func (w *memoryWriter) Write(p []byte) (int, error) {
	if w.done {
		return 0, opError("write", w.loc, fs.ErrClosed)
	}
	w.data = append(w.data, p...)
	return len(p), nil
}

func (w *memoryWriter) Close() error {
	if w.done {
		return opError("write", w.loc, fs.ErrClosed)
	}
	defer w.Abort()
	return w.store.Put(w.ctx, w.loc, w.data)
}

func (w *memoryWriter) Abort() { w.data, w.done = nil, true }

func (s *memoryStore) List(ctx context.Context, folder Location, opts ListOptions) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		if err := ctx.Err(); err != nil {
			yield(Object{}, opError("list", folder, err))
			return
		}
		entries := s.entries(folder, opts)
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			if !yield(entries[key], nil) {
				return
			}
		}
	}
}

// entries gives a listing by sort key.
func (s *memoryStore) entries(folder Location, opts ListOptions) map[string]Object {
	s.mu.RLock()
	defer s.mu.RUnlock()
	entries := map[string]Object{}
	for loc, stored := range s.objects {
		key, _ := folder.Rel(loc)
		obj := stored.Object
		if first, _, nested := strings.Cut(key, "/"); nested && !opts.Recursive {
			key, obj = first+"/", Object{Location: folder.child(first), Folder: true}
		}
		if key > opts.After {
			entries[key] = obj
		}
	}
	return entries
}

func (s *memoryStore) Delete(ctx context.Context, locs ...Location) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, loc := range locs {
		delete(s.objects, loc)
	}
	return nil
}

// Package storagetest checks that a storage.Store keeps its contract, and
// offers a Probe that records a store's calls and makes them fail.
package storagetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/levee/levee/storage"
)

// Run tests a store. For each subtest, open returns it with an empty folder.
func Run(t *testing.T, open func(t *testing.T) (storage.Store, storage.Location)) {
	for _, test := range []struct {
		name string
		run  func(suite)
	}{
		{"PutAndGet", suite.putAndGet},
		{"Missing", suite.missing},
		{"Ranges", suite.ranges},
		{"PinnedRead", suite.pinnedRead},
		{"PutIfAbsent", suite.putIfAbsent},
		{"Create", suite.create},
		{"OddNames", suite.oddNames},
		{"List", suite.listing},
		{"Delete", suite.deleting},
		{"Cancelled", suite.cancelled},
	} {
		t.Run(test.name, func(t *testing.T) {
			store, root := open(t)
			test.run(suite{t, store, root})
		})
	}
}

type suite struct {
	*testing.T
	store storage.Store
	root  storage.Location
}

func (s suite) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s suite) wantError(what string, err, want error) {
	s.Helper()
	if !errors.Is(err, want) {
		s.Errorf("%s: got error %v, want %v", what, err, want)
	}
}

func (s suite) at(name string) storage.Location {
	s.Helper()
	loc, err := s.root.Join(name)
	s.must(err)
	return loc
}

func (s suite) put(name, content string) storage.Object {
	s.Helper()
	s.must(s.store.Put(s.Context(), s.at(name), []byte(content)))
	obj, err := s.store.Stat(s.Context(), s.at(name))
	s.must(err)
	return obj
}

func (s suite) read(obj storage.Object, offset, length int64) (string, error) {
	r, err := s.store.Get(s.Context(), obj, offset, length)
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(r)
	return string(data), errors.Join(err, r.Close())
}

func (s suite) wantContent(name, want string) {
	s.Helper()
	if got, err := s.read(storage.Object{Location: s.at(name)}, 0, -1); err != nil || got != want {
		s.Errorf("%s holds %.50q (%d bytes), error %v; want %.50q (%d bytes)", name, got, len(got), err, want, len(want))
	}
}

// wantListing takes names below the root, with a slash after each folder.
func (s suite) wantListing(folder string, opts storage.ListOptions, want ...string) {
	s.Helper()
	var got []string
	for obj, err := range s.store.List(s.Context(), s.at(folder), opts) {
		s.must(err)
		name, _ := s.root.Rel(obj.Location)
		if obj.Folder {
			name += "/"
		}
		got = append(got, name)
	}
	if !slices.Equal(got, want) {
		s.Errorf("List(%q, %+v) = %q, want %q", folder, opts, got, want)
	}
}

func (s suite) putAndGet() {
	first := s.put("a/b/c", "one")
	if first.Location != s.at("a/b/c") || first.Size != 3 || first.ETag == "" || first.ModTime.IsZero() || first.Folder {
		s.Errorf("Stat = %+v", first)
	}
	for obj, err := range s.store.List(s.Context(), s.at("a/b"), storage.ListOptions{}) {
		if err != nil || obj.Size != first.Size || obj.ETag != first.ETag {
			s.Errorf("List gives %+v, %v; Stat gives %+v", obj, err, first)
		}
	}
	s.wantContent("a/b/c", "one")
	s.put("a/b/c", "second")
	s.wantContent("a/b/c", "second")
	s.put("empty", "")
	s.wantContent("empty", "")
}

func (s suite) missing() {
	s.put("folder/file", "x")
	for _, name := range []string{"nothing", "no/thing", "folder", "folder/file/below"} {
		_, err := s.store.Stat(s.Context(), s.at(name))
		s.wantError("Stat "+name, err, fs.ErrNotExist)
		_, err = s.read(storage.Object{Location: s.at(name)}, 0, -1)
		s.wantError("Get "+name, err, fs.ErrNotExist)
	}
	s.wantListing("nothing", storage.ListOptions{})
	s.wantListing("folder/file", storage.ListOptions{Recursive: true})
}

func (s suite) ranges() {
	obj := s.put("digits", "0123456789")
	for _, c := range []struct {
		offset, length int64
		want           string
	}{{0, 10, "0123456789"}, {2, 3, "234"}, {7, -1, "789"}, {8, 100, "89"}, {4, 0, ""}, {10, 5, ""}, {50, -1, ""}} {
		for _, obj := range []storage.Object{obj, {Location: obj.Location}} {
			if got, err := s.read(obj, c.offset, c.length); err != nil || got != c.want {
				s.Errorf("Get(%d, %d) = %q, %v; want %q", c.offset, c.length, got, err, c.want)
			}
		}
	}
}

func (s suite) pinnedRead() {
	old := s.put("file", "old")
	s.put("file", "newer")
	_, err := s.read(old, 0, -1)
	s.wantError("Get of a replaced object", err, storage.ErrChanged)
}

func (s suite) putIfAbsent() {
	for round := range 5 {
		name := fmt.Sprint("race/", round)
		loc, errs := s.at(name), make([]error, 8)
		var racers sync.WaitGroup
		for i := range errs {
			racers.Go(func() { errs[i] = s.store.PutIfAbsent(s.Context(), loc, fmt.Append(nil, "racer ", i)) })
		}
		racers.Wait()
		winner := slices.Index(errs, nil)
		if winner < 0 || slices.Contains(errs[winner+1:], nil) {
			s.Fatalf("want one winner, got %v", errs)
		}
		s.wantError("a late PutIfAbsent", s.store.PutIfAbsent(s.Context(), loc, []byte("late")), fs.ErrExist)
		s.wantContent(name, fmt.Sprint("racer ", winner))
	}
	s.wantListing("race", storage.ListOptions{}, "race/0", "race/1", "race/2", "race/3", "race/4")
}

func (s suite) create() {
	large := make([]byte, 20<<20+17) // several parts of an upload
	_, _ = rand.NewChaCha8([32]byte{}).Read(large)
	for name, content := range map[string][]byte{"large": large, "small": []byte("abc"), "void": nil} {
		for _, keep := range []bool{false, true} {
			w, err := s.store.Create(s.Context(), s.at(name))
			s.must(err)
			for piece := range slices.Chunk(content, 3<<20) {
				piece = bytes.Clone(piece)
				_, err := w.Write(piece)
				s.must(err)
				clear(piece) // a writer may not keep its argument
			}
			_, err = s.store.Stat(s.Context(), s.at(name))
			s.wantError("Stat before Close", err, fs.ErrNotExist)
			if keep {
				s.must(w.Close())
			}
			w.Abort()
		}
		s.wantContent(name, string(content))
	}
	s.wantListing("", storage.ListOptions{Recursive: true}, "large", "small", "void")
}

func (s suite) oddNames() {
	names := []string{"a b", "a%20b", "a%b", "a&b#c", "a+b", "p=1/x", "é 世界"}
	for _, name := range names {
		s.put(name, name)
	}
	for _, name := range names {
		s.wantContent(name, name)
	}
	s.wantListing("", storage.ListOptions{Recursive: true}, names...)
}

func (s suite) listing() {
	for _, name := range []string{"t/b", "t/a/2", "t/a/1", "t/a-1", "t/a0", "t/c/d/e", "t2/x"} {
		s.put(name, "x")
	}
	s.wantListing("t", storage.ListOptions{}, "t/a-1", "t/a/", "t/a0", "t/b", "t/c/")
	s.wantListing("t", storage.ListOptions{After: "a0"}, "t/b", "t/c/")
	s.wantListing("t", storage.ListOptions{After: "az"}, "t/b", "t/c/")
	s.wantListing("t", storage.ListOptions{Recursive: true}, "t/a-1", "t/a/1", "t/a/2", "t/a0", "t/b", "t/c/d/e")
	s.wantListing("t", storage.ListOptions{Recursive: true, After: "a/1"}, "t/a/2", "t/a0", "t/b", "t/c/d/e")
	for range s.store.List(s.Context(), s.root, storage.ListOptions{Recursive: true}) {
		break // the runtime panics if the store yields again
	}
}

func (s suite) deleting() {
	for _, name := range []string{"d/1", "d/2", "d/3"} {
		s.put(name, "x")
	}
	s.must(s.store.Delete(s.Context(), s.at("d/1"), s.at("d/missing"), s.at("no/where"), s.at("d/3"), s.at("d")))
	s.must(s.store.Delete(s.Context()))
	s.wantListing("", storage.ListOptions{Recursive: true}, "d/2")
}

func (s suite) cancelled() {
	ctx, cancel := context.WithCancel(s.Context())
	w, err := s.store.Create(ctx, s.at("streamed"))
	s.must(err)
	cancel()
	s.wantError("Close", w.Close(), context.Canceled)
	s.wantError("Put", s.store.Put(ctx, s.at("put"), nil), context.Canceled)
	s.wantError("PutIfAbsent", s.store.PutIfAbsent(ctx, s.at("put"), nil), context.Canceled)
	s.wantListing("", storage.ListOptions{Recursive: true})
}

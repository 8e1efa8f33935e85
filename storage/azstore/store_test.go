package azstore_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/storagetest"
)

type remover interface {
	RemoveAll(ctx context.Context, folder storage.Location) error
}

func eachNamespace(t *testing.T, test func(t *testing.T, flat bool)) {
	t.Run("hierarchical", func(t *testing.T) { test(t, false) })
	t.Run("flat", func(t *testing.T) { test(t, true) })
}

func read(ctx context.Context, store storage.Store, loc storage.Location) (string, error) {
	r, err := store.Get(ctx, storage.Object{Location: loc}, 0, -1)
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(r)
	return string(data), errors.Join(err, r.Close())
}

func list(ctx context.Context, store storage.Store, folder storage.Location, opts storage.ListOptions) (names []string, _ error) {
	for obj, err := range store.List(ctx, folder, opts) {
		if err != nil {
			return names, err
		}
		names = append(names, fmt.Sprint(obj.Location.Path(), " ", obj.Folder))
	}
	return names, nil
}

func TestConformanceUnderADelegatedSAS(t *testing.T) {
	eachNamespace(t, func(t *testing.T, flat bool) {
		storagetest.Run(t, func(t *testing.T) (storage.Store, storage.Location) {
			f := newFakeAzure(t)
			f.flat = flat
			return f.open(f.principal(), "lake/t 1", true), at(t, "lake/t 1")
		})
	})
}

func TestListingsMatchTheMemoryStore(t *testing.T) {
	eachNamespace(t, func(t *testing.T, flat bool) {
		f, memory, random := newFakeAzure(t), storage.NewMemory(), rand.New(rand.NewPCG(1, 2))
		f.flat = flat
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		name := func() string {
			return pick("", "a/", "a-/", "a.b/", "a0/", "b/") + pick("", "a/", "a /") + pick("a!", "a.c", "a1", "c")
		}
		for range 30 {
			file := "t/" + name()
			f.seed(file)
			check(t, memory.Put(t.Context(), at(t, file), nil))
		}
		store := f.open(f.principal(), "t", false)
		for i := range 40 {
			opts := storage.ListOptions{Recursive: i%2 == 0, After: pick("", "a", "a-", name(), name())}
			want, _ := list(t.Context(), memory, at(t, "t"), opts)
			if got, err := list(t.Context(), store, at(t, "t"), opts); err != nil || !slices.Equal(got, want) {
				t.Fatalf("%+v gives %q, %v; want %q", opts, got, err, want)
			}
		}
	})
}

func TestListingStartsAtTheKeyAndStopsWithTheCaller(t *testing.T) {
	f := newFakeAzure(t)
	for i := range 100 {
		f.seed(fmt.Sprintf("log/%020d.json", i))
	}
	store := f.open(f.principal(), "log", false)
	got, err := list(t.Context(), store, at(t, "log"), storage.ListOptions{After: fmt.Sprintf("%020d.json", 98)})
	for range store.List(t.Context(), at(t, "log"), storage.ListOptions{}) {
		break
	}
	if err != nil || len(got) != 1 || f.count("comp=list") != 2 {
		t.Errorf("got %q, %v; the two listings took %d requests", got, err, f.count("comp=list"))
	}
}

func TestListingRefusesANameThatNoLocationHas(t *testing.T) {
	for _, name := range []string{"t/a//b", "t/../u/x"} {
		f := newFakeAzure(t)
		f.flat = true
		f.seed(name)
		_, err := list(t.Context(), f.open(f.principal(), "t", false), at(t, "t"), storage.ListOptions{Recursive: true})
		if err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestListingRefusesBrokenReplies(t *testing.T) {
	for body, want := range map[string]string{
		"":                     "not a listing",
		"<html>Sign in</html>": "not a listing",
		"<EnumerationResults><Blobs/><NextMarker>m</NextMarker></EnumerationResults>": "no way to go on",
	} {
		f := newFakeAzure(t)
		f.intercept = func(w http.ResponseWriter, r *http.Request) bool {
			listing := r.URL.Query().Get("comp") == "list"
			if listing {
				reply(w, "%s", body)
			}
			return listing
		}
		store := f.open(f.principal(), "t", false)
		for _, recursive := range []bool{false, true} {
			if _, err := list(t.Context(), store, at(t, "t"), storage.ListOptions{Recursive: recursive}); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%q: got %v, want %s", body, err, want)
			}
		}
	}
}

func TestDeleteRemovesOnlyEmptyDirectories(t *testing.T) {
	f := newFakeAzure(t)
	f.seed("t/p=1/q=1/x", "t/p=2/x")
	store := f.open(f.principal(), "t", true)
	check(t, store.Delete(t.Context(), at(t, "t/p=1"), at(t, "t/p=2"), at(t, "t/p=1/q=1"), at(t, "t/p=1/q=1/x")))
	if got := f.names(); !slices.Equal(got, []string{"t", "t/p=2", "t/p=2/x"}) {
		t.Errorf("%q remain", got)
	}
}

func TestDeleteReportsEachFailure(t *testing.T) {
	f := newFakeAzure(t)
	f.seed("t/leased", "t/free", "u/x")
	f.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		leased := strings.HasSuffix(r.URL.Path, "leased")
		if leased {
			refuse(w, r, http.StatusPreconditionFailed, "LeaseIdMissing")
		}
		return leased
	}
	err := f.open(f.principal(), "t", true).Delete(t.Context(), at(t, "t/leased"), at(t, "u/x"), at(t, "t/free"))
	if !errors.Is(err, fs.ErrPermission) || !strings.Contains(err.Error(), "t/leased: Azure answered 412 Precondition Failed LeaseIdMissing") {
		t.Errorf("got %v", err)
	}
	if got := f.names(); !slices.Equal(got, []string{"t", "t/leased", "u", "u/x"}) {
		t.Errorf("%q remain", got)
	}
}

func TestRemoveAll(t *testing.T) {
	eachNamespace(t, func(t *testing.T, flat bool) {
		f := newFakeAzure(t)
		f.flat = flat
		f.seed("a.blob.1/x", "a.blob.1/p/y", "a.blob.12/x", "a.dfs.1/x")
		for range 2 {
			check(t, f.open(f.principal(), "a.blob.1", true).(remover).RemoveAll(t.Context(), at(t, "a.blob.1")))
		}
		want, dfsCalls := []string{"a.blob.12", "a.blob.12/x", "a.dfs.1", "a.dfs.1/x"}, 2
		if flat {
			want, dfsCalls = []string{"a.blob.12/x", "a.dfs.1/x"}, 0
		}
		if got := f.names(); !slices.Equal(got, want) || f.count("DELETE acct.dfs.") != dfsCalls {
			t.Errorf("%q remain after %d dfs calls", got, f.count("DELETE acct.dfs."))
		}
		check(t, f.open(f.principal(), "", true).(remover).RemoveAll(t.Context(), at(t, "")))
		if got := f.names(); len(got) > 0 {
			t.Errorf("%q remain in the container", got)
		}
	})
}

func TestACommitWhoseReplyIsLostIsAWin(t *testing.T) {
	f := newFakeAzure(t)
	f.intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPut {
			f.intercept = nil
			f.route(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		return false
	}
	store := f.open(f.principal(), "t", true)
	check(t, store.PutIfAbsent(t.Context(), at(t, "t/1.json"), []byte("same")))
	if err := store.PutIfAbsent(t.Context(), at(t, "t/1.json"), []byte("same")); !errors.Is(err, fs.ErrExist) || f.count("PUT") != 3 {
		t.Errorf("another writer of the same bytes got %v, after %d puts in all", err, f.count("PUT"))
	}
}

func TestAMissingContainerIsNotAnEmptyFolder(t *testing.T) {
	f := newFakeAzure(t)
	loc, err := storage.Parse("abfss://typo@acct.dfs.core.windows.net/t")
	check(t, err)
	store, err := f.principal().Open(t.Context(), storage.Access{Location: loc})
	check(t, err)
	_, statErr := store.Stat(t.Context(), loc)
	_, listErr := list(t.Context(), store, loc, storage.ListOptions{})
	for _, err := range []error{statErr, listErr} {
		if errors.Is(err, fs.ErrNotExist) || !strings.Contains(fmt.Sprint(err), "ContainerNotFound") {
			t.Errorf("got %v", err)
		}
	}
}

func TestARefusalAfterALostReplyIsNotTakenForNotWritten(t *testing.T) {
	f := newFakeAzure(t)
	f.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if _, landed := f.blobs["t/1.json"]; landed {
			refuse(w, r, http.StatusForbidden, "AuthorizationFailure")
			return true
		}
		if f.route(w, r); r.Method == http.MethodPut {
			panic(http.ErrAbortHandler)
		}
		return true
	}
	err := f.open(f.principal(), "t", true).PutIfAbsent(t.Context(), at(t, "t/1.json"), []byte("x"))
	if err == nil || errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v", err)
	}
}

func TestAWriteWhoseSASRunsOutOnTheWayIsRepeated(t *testing.T) {
	f := newFakeAzure(t)
	f.intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPut {
			f.intercept = nil
			f.elapsed.Add(int64(3 * time.Hour))
		}
		return false
	}
	store := f.open(f.principal(), "t", true)
	check(t, store.PutIfAbsent(t.Context(), at(t, "t/1.json"), []byte("whole")))
	if got, err := read(t.Context(), store, at(t, "t/1.json")); got != "whole" || f.count("PUT") != 2 {
		t.Errorf("got %q, %v, after %q", got, err, f.requests)
	}
}

package s3store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/storagetest"
)

func TestContract(t *testing.T) {
	storagetest.Run(t, func(t *testing.T) (storage.Store, storage.Location) {
		return New(s3.New(s3.Options{BaseEndpoint: &newFake(t).url, UsePathStyle: true, Region: "us-east-1", Credentials: staticKeys})), at("t")
	})
}

func TestConditionalPutsAreCheckedOnce(t *testing.T) {
	f := newFake(t)
	p := f.provider()
	for i, want := range []string{"PUT PUT DELETE PUT", "PUT"} {
		table := at(fmt.Sprint("t", i))
		s, err := p.Open(t.Context(), storage.Access{Location: table, Write: true})
		must(t, err)
		must(t, s.PutIfAbsent(t.Context(), below(table, "log/0"), []byte("x")))
		f.wantSeen(t, want)
		wantNames(t, s, table, storage.ListOptions{Recursive: true}, "log/0")
		f.seen()
	}
}

func TestEndpointWithoutConditionalPutsIsRefused(t *testing.T) {
	for name, hook := range map[string]func(http.ResponseWriter, *http.Request) bool{
		"ignored": func(_ http.ResponseWriter, r *http.Request) bool {
			r.Header.Del("If-None-Match")
			return false
		},
		"not implemented": func(w http.ResponseWriter, r *http.Request) bool {
			if r.Header.Get("If-None-Match") == "" {
				return false
			}
			refuse(w, r, http.StatusNotImplemented, "NotImplemented")
			return true
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFake(t)
			f.intercept(hook)
			s := f.open(t, nil)
			columns, err := delta.ParseSchema("id bigint")
			must(t, err)
			for range 2 {
				_, err = delta.Create(t.Context(), credentials.Allow(s, at("t")), columns, nil)
				wantError(t, "Create", err, errors.ErrUnsupported)
				wantText(t, err, "If-None-Match")
			}
			wantNames(t, s, at("t"), storage.ListOptions{Recursive: true})
		})
	}
}

func TestPutIfAbsentUnderFaults(t *testing.T) {
	f := newFake(t)
	s := f.open(t, nil)
	put := func(name, content string) error { return s.PutIfAbsent(t.Context(), at(name), []byte(content)) }
	must(t, put("t/taken", "theirs"))

	f.onNth(1, "PUT", f.loseReply)
	must(t, put("t/lost", "ours"))
	f.onNth(1, "PUT", f.loseReply)
	wantError(t, "a lost refusal", put("t/taken", "theirs"), fs.ErrExist)

	f.onNth(1, "PUT", func(w http.ResponseWriter, r *http.Request) { refuse(w, r, 409, "ConditionalRequestConflict") })
	must(t, put("t/conflict", "ours"))
	f.refuseAll("PUT", 409, "ConditionalRequestConflict")
	if err := put("t/conflicts", "ours"); err == nil || errors.Is(err, fs.ErrExist) {
		t.Errorf("lasting conflicts gave %v", err)
	}

	// The first attempt may still land, so the refusal of the second settles nothing.
	f.onNth(1, "PUT", func(http.ResponseWriter, *http.Request) {
		f.refuseAll("PUT", 403, "AccessDenied")
		panic(http.ErrAbortHandler)
	})
	if err := put("t/unclear", "ours"); err == nil || errors.Is(err, fs.ErrPermission) {
		t.Errorf("a refusal after a lost reply gave %v", err)
	}
}

func TestListPages(t *testing.T) {
	f := newFake(t)
	f.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		r.URL.RawQuery += "&max-keys=2"
		return false
	})
	for _, key := range []string{"t/", "t/a/", "t/a/1", "t/a/2", "t/a/3", "t/a_$folder$", "t/b", "t/c", "t/d", "t/e/", "tt"} {
		f.plant(t, key, "")
	}
	s := f.open(t, nil)
	wantNames(t, s, at("t"), storage.ListOptions{Recursive: true}, "a/1", "a/2", "a/3", "b", "c", "d")
	wantNames(t, s, at("t"), storage.ListOptions{Recursive: true, After: "a/2"}, "a/3", "b", "c", "d")
	f.intercept(nil)
	wantNames(t, s, at(""), storage.ListOptions{}, "t/", "tt")
	wantNames(t, s, at("t"), storage.ListOptions{After: "a/1"}, "b", "c", "d", "e/")
}

func TestListRefusesKeysThatAreNoPaths(t *testing.T) {
	for _, key := range []string{"t//x", "t/a//x", "t/../x", "t/./x", "t/a/", "t/"} {
		f := newFake(t)
		f.plant(t, key, "rows")
		_, err := names(t.Context(), f.open(t, nil), at("t"), storage.ListOptions{Recursive: true})
		wantText(t, err, fmt.Sprintf("%q is not a path", key))
	}
}

func TestListRefusesBrokenReplies(t *testing.T) {
	const more = `<IsTruncated>true</IsTruncated><NextContinuationToken>n</NextContinuationToken>`
	page := func(inner string) string { return "<ListBucketResult>" + inner + "</ListBucketResult>" }
	for want, pages := range map[string][]string{
		"not a listing":     {""},
		"no way to go on":   {page(`<IsTruncated>true</IsTruncated>`)},
		"out of byte order": {page(more + `<Contents><Key>t/b</Key></Contents>`), page(`<IsTruncated>false</IsTruncated><Contents><Key>t/a</Key></Contents>`)},
	} {
		f := newFake(t)
		f.intercept(func(w http.ResponseWriter, r *http.Request) bool {
			_, _ = io.WriteString(w, pages[len(r.URL.Query().Get("continuation-token"))])
			return true
		})
		_, err := names(t.Context(), f.open(t, nil), at("t"), storage.ListOptions{})
		wantText(t, err, want)
	}
}

func TestMissingBucketIsNotAnEmptyFolder(t *testing.T) {
	elsewhere, _ := storage.Parse("s3://laek/t")
	_, err := names(t.Context(), newFake(t).open(t, nil), elsewhere, storage.ListOptions{})
	if wantText(t, err, "NoSuchBucket"); errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%v passes for a missing file", err)
	}
}

func TestDeleteInBatches(t *testing.T) {
	f := newFake(t)
	s := f.open(t, nil)
	locs := []storage.Location{at("t/bell\a")}
	for i := range maxDeleteBatch + 2 {
		locs = append(locs, at(fmt.Sprint("t/", i)))
	}
	for _, loc := range locs {
		f.plant(t, keyOf(loc), "x")
	}
	f.plant(t, "t/bell\uFFFD", "what XML would make of the first")
	must(t, s.Delete(t.Context(), locs...))
	f.wantSeen(t, "DELETE BATCH BATCH")
	wantNames(t, s, at("t"), storage.ListOptions{}, "bell\uFFFD")
}

func TestDeleteReportsEachKey(t *testing.T) {
	f := newFake(t)
	f.onNth(1, "BATCH", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<DeleteResult><Error><Key>t/locked</Key><Code>AccessDenied</Code></Error>
			<Error><Key>t/busy</Key><Code>SlowDown</Code></Error><Error><Key>t/gone</Key><Code>NoSuchKey</Code></Error></DeleteResult>`)
	})
	err := f.open(t, nil).Delete(t.Context(), at("t/fine"), at("t/locked"), at("t/busy"), at("t/gone"))
	if want := "delete s3://lake/t/locked: AccessDenied"; !errors.Is(err, fs.ErrPermission) || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
	f.wantSeen(t, "BATCH DELETE")
}

// Amazon answers so to those who may list only below t/.
func TestMissingIsToldFromForbidden(t *testing.T) {
	f := newFake(t)
	f.plant(t, "t/locked", "x")
	f.plant(t, "u/x", "x")
	f.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if strings.HasPrefix(r.URL.Query().Get("prefix"), "t/") {
			return false
		}
		refuse(w, r, 403, "AccessDenied")
		return true
	})
	s := f.open(t, nil)
	for key, want := range map[string]error{"t": fs.ErrNotExist, "t/lock": fs.ErrNotExist, "t/locked": fs.ErrPermission, "u": fs.ErrPermission, "u/y": fs.ErrPermission} {
		_, err := s.Stat(t.Context(), at(key))
		wantError(t, "Stat "+key, err, want)
		_, err = read(t.Context(), s, at(key))
		wantError(t, "Get "+key, err, want)
	}
}

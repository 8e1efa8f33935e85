package s3store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage"
)

func TestPolicyOnAmazon(t *testing.T) {
	f := newFakeInMemory(t)
	identity := map[string]string{"role_arn": "arn:aws-cn:iam::123456789012:role/lake", "external_id": "x1", "duration": "20m"}
	_, err := f.provider().Vend(t.Context(), storage.Access{Location: at(`*?${aws:username}"\世😀`), Identity: identity})
	must(t, err)
	form := f.assumed[0]
	if form.Get("ExternalId") != "x1" || form.Get("DurationSeconds") != "1200" || strings.ContainsAny(form.Get("Policy"), "世😀") {
		t.Errorf("asked %v", form)
	}
	var got policy
	must(t, json.Unmarshal([]byte(form.Get("Policy")), &got))
	const bucket, key = "arn:aws-cn:s3:::lake", `${*}${?}${$}{aws:username}"\世😀`
	want := policy{"2012-10-17", []statement{
		{"Allow", []string{"s3:GetObject"}, []string{bucket + "/" + key, bucket + "/" + key + "/*"}, nil},
		{"Allow", []string{"s3:ListBucket"}, []string{bucket}, stringLike("s3:prefix", key+"/*")},
		{"Allow", []string{"kms:Decrypt"}, []string{"*"}, stringLike("kms:ViaService", "s3.*")},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestPathsThatNoPolicyCanHold(t *testing.T) {
	p := newFake(t).provider()
	for key, want := range map[string]string{"a*": "only Amazon", "a?": "only Amazon", "${aws:username}": "only Amazon", "\xff": "UTF-8", strings.Repeat("a", 700): "too long"} {
		_, err := p.Open(t.Context(), storage.Access{Location: at(key), Identity: withRole})
		wantText(t, err, want)
	}
}

func TestOneSessionForEachAccess(t *testing.T) {
	f := newFake(t)
	p := f.provider()
	var users sync.WaitGroup
	for range 4 {
		for _, access := range []storage.Access{{Location: at("a")}, {Location: at("a"), Write: true}, {Location: at("b")}} {
			users.Go(func() {
				access.Identity = withRole
				if _, err := p.Vend(t.Context(), access); err != nil {
					t.Error(err)
				}
			})
		}
	}
	users.Wait()
	f.wantSeen(t, "STS STS STS")
}

func TestRenewalByTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFakeInMemory(t)
		s := f.open(t, withRole)
		listAfter := func(wait time.Duration, wantRequests string) {
			t.Helper()
			time.Sleep(wait)
			wantNames(t, s, at("t"), storage.ListOptions{})
			f.wantSeen(t, wantRequests)
		}
		listAfter(0, "STS LIST")
		listAfter(40*time.Minute, "LIST")
		listAfter(10*time.Minute, "STS LIST")

		f.refuseAll("STS", 403, "AccessDenied")
		listAfter(50*time.Minute, "STS LIST") // on the old keys, while they last
		listAfter(time.Second, "LIST")
		time.Sleep(10 * time.Minute)
		_, err := s.Stat(t.Context(), at("t/f"))
		wantError(t, "after the keys ran out", err, fs.ErrPermission)
		wantText(t, err, withRole["role_arn"])
		f.wantSeen(t, "STS")
	})
}

func TestVendedKeysHaveHalfTheirLifeLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newFakeInMemory(t).provider()
		for range 10 {
			vended, err := p.Vend(t.Context(), storage.Access{Location: at("t"), Identity: withRole})
			if must(t, err); time.Until(vended.Expiry) < 30*time.Minute {
				t.Errorf("%v is left", time.Until(vended.Expiry))
			}
			time.Sleep(11 * time.Minute)
		}
	})
}

func TestExpiryMidScan(t *testing.T) {
	type row struct {
		ID   int64 `delta:"id"`
		Part int64 `delta:"part"`
	}
	f := newFake(t)
	s := f.open(t, withRole)
	columns, err := delta.SchemaOf[row]()
	must(t, err)
	table, err := delta.Create(t.Context(), credentials.Allow(s, at("t")), columns, &delta.CreateOptions{PartitionBy: []string{"part"}})
	must(t, err)
	var want, got []row
	for id := range int64(400) {
		want = append(want, row{id, id % 40})
	}
	_, err = delta.AppendRows(t.Context(), table, delta.RowsOf(want), nil)
	must(t, err)
	snapshot, err := table.Snapshot(t.Context())
	must(t, err)

	f.onNth(20, "GET", func(w http.ResponseWriter, r *http.Request) {
		f.expire()
		f.ServeHTTP(w, r)
	})
	for r, err := range delta.ScanRows[row](t.Context(), snapshot, nil) {
		must(t, err)
		got = append(got, r)
	}
	slices.SortFunc(got, func(a, b row) int { return int(a.ID - b.ID) })
	if !slices.Equal(got, want) || f.rejections() == 0 {
		t.Errorf("read %d rows of %d, with %d requests rejected", len(got), len(want), f.rejections())
	}
}

func TestExpiryAtEachKindOfRequest(t *testing.T) {
	f := newFake(t)
	s, data := f.open(t, withRole), noise(wholeSize+1)
	for _, step := range []string{"START", "PART", "COMPLETE", "GET", "HEAD", "PUT", "LIST", "BATCH"} {
		before := f.rejections()
		f.onNth(1, step, func(w http.ResponseWriter, r *http.Request) {
			f.expire()
			f.ServeHTTP(w, r)
		})
		must(t, stream(t.Context(), s, at("t/data"), data))
		wantContent(t, s, at("t/data"), data)
		_, err := s.Stat(t.Context(), at("t/data"))
		must(t, errors.Join(err, s.PutIfAbsent(t.Context(), at("t/commit"), nil)))
		wantNames(t, s, at("t"), storage.ListOptions{}, "commit", "data")
		must(t, s.Delete(t.Context(), at("t/commit"), at("t/data")))
		if f.rejections() == before {
			t.Errorf("no %s was rejected", step)
		}
	}
}

func TestWithoutRoleOrSTS(t *testing.T) {
	f := newFake(t)
	f.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		f.s3.ServeHTTP(w, r) // gofakes3 alone has no STS
		return true
	})
	for _, identity := range []map[string]string{nil, withRole} {
		must(t, f.open(t, identity).Put(t.Context(), at("t/f"), nil))
		_, err := f.provider().Vend(t.Context(), storage.Access{Location: at("t"), Identity: identity})
		wantError(t, "Vend", err, errors.ErrUnsupported)
	}
}

func TestFailingSTSDoesNotWidenAccess(t *testing.T) {
	f := newFake(t)
	for _, status := range []int{400, 403, 503} {
		f.refuseAll("STS", status, "Refused")
		wantText(t, f.open(t, withRole).Put(t.Context(), at("t/f"), nil), "Refused")
		if seen := f.seen(); strings.Contains(seen, "PUT") || strings.Count(seen, "STS") > 4 {
			t.Errorf("after %d: %s", status, seen)
		}
	}
	f.intercept(nil)
	s := f.open(t, withRole)
	must(t, s.Put(t.Context(), at("t/f"), nil))
	f.expire()
	f.refuseAll("STS", 404, "NotFound")
	_, err := s.Stat(t.Context(), at("t/f"))
	if wantText(t, err, "assume"); errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%v passes for a missing file", err)
	}
}

func TestErrorsAndStoresShowNoSecret(t *testing.T) {
	f := newFake(t)
	f.refuseAll("PUT", 403, "AccessDenied") // its message quotes the token
	s := f.open(t, withRole)
	err := s.Put(t.Context(), at("t/f"), nil)
	wantText(t, err, "refused ***")
	if shown := fmt.Sprintf("%+v %#v %+v %#v", err, err, s, s); strings.Contains(shown, "secret") {
		t.Error(shown)
	}
}

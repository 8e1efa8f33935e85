package s3store

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/levee/levee/storage"
)

// These are package transfer's.
const (
	partSize      = 5 << 20
	partsInFlight = 4
	wholeSize     = partsInFlight * partSize
	chunkSize     = 4 << 20
)

func TestUploadRequests(t *testing.T) {
	f := newFake(t)
	s := f.open(t, nil)
	const inParts = "START PART PART PART PART PART COMPLETE"
	for size, want := range map[int]string{0: "PUT", wholeSize: "PUT", wholeSize + 1: inParts, wholeSize + partSize: inParts} {
		f.seen()
		must(t, stream(t.Context(), s, at("t/f"), noise(size)))
		f.wantSeen(t, want)
		wantContent(t, s, at("t/f"), noise(size))
	}
}

func TestUploadOverlapsWithWriting(t *testing.T) {
	f := newFake(t)
	arrived, proceed := make(chan struct{}), make(chan struct{})
	f.onNth(1, "PART", func(w http.ResponseWriter, r *http.Request) {
		close(arrived)
		<-proceed
		f.s3.ServeHTTP(w, r)
	})
	w, err := f.open(t, nil).Create(t.Context(), at("t/f"))
	must(t, err)
	_, err = w.Write(noise(wholeSize + 1))
	must(t, err)
	<-arrived
	_, err = w.Write(noise(partSize)) // while the first part has no reply
	close(proceed)
	must(t, errors.Join(err, w.Close()))
}

func TestFailedUploadIsAborted(t *testing.T) {
	for _, step := range []string{"START", "PART", "COMPLETE"} {
		for _, want := range []error{fs.ErrPermission, context.Canceled} {
			f := newFake(t)
			s := f.open(t, nil)
			ctx, cancel := context.WithCancel(t.Context())
			f.onNth(1, step, func(w http.ResponseWriter, r *http.Request) {
				if errors.Is(want, context.Canceled) {
					if cancel(); step == "START" {
						f.s3.ServeHTTP(w, r)
						return
					}
				}
				refuse(w, r, 403, "AccessDenied")
			})
			wantError(t, step, stream(ctx, s, at("t/f"), noise(wholeSize+1)), want)
			cancel()
			started := step != "START" || errors.Is(want, context.Canceled)
			if seen := f.seen(); strings.Contains(seen, "ABORT") != started {
				t.Errorf("after %v at %s, the requests were %s", want, step, seen)
			}
			wantNames(t, s, at("t"), storage.ListOptions{})
		}
	}
}

func TestUploadSurvivesLostReplies(t *testing.T) {
	f := newFake(t)
	s, data := f.open(t, nil), noise(wholeSize+1)
	for _, step := range []string{"PART", "COMPLETE"} {
		f.onNth(1, step, f.loseReply)
		must(t, stream(t.Context(), s, at("t/"+step), data))
		wantContent(t, s, at("t/"+step), data)
	}
}

func TestReadIsPinnedWithoutAnETag(t *testing.T) {
	for name, change := range map[string]func(*fake){
		"replaced":  func(f *fake) { f.plant(t, "t/f", strings.Repeat("n", chunkSize+9)) },
		"shortened": func(f *fake) { f.plant(t, "t/f", "n") },
		"deleted":   func(f *fake) { _, _ = f.backend.DeleteObject("lake", "t/f") },
	} {
		f := newFake(t)
		f.plant(t, "t/f", strings.Repeat("o", chunkSize+9))
		r, err := f.open(t, nil).Get(t.Context(), storage.Object{Location: at("t/f")}, 0, -1)
		must(t, err)
		change(f)
		got, err := io.ReadAll(r)
		if wantError(t, name, err, storage.ErrChanged); bytes.ContainsRune(got, 'n') {
			t.Errorf("%s: the new content was read", name)
		}
		must(t, r.Close())
	}
}

// cutBodies drops the connection after so many bytes of each reply.
func (f *fake) cutBodies(after int) {
	f.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		whole := httptest.NewRecorder()
		f.s3.ServeHTTP(whole, r)
		maps.Copy(w.Header(), whole.Header())
		w.WriteHeader(whole.Code)
		_, _ = w.Write(whole.Body.Next(after))
		if _ = http.NewResponseController(w).Flush(); whole.Body.Len() > 0 {
			panic(http.ErrAbortHandler)
		}
		return true
	})
}

func TestReadResumesCutBodies(t *testing.T) {
	f := newFake(t)
	data := noise(2*chunkSize + 7)
	f.plant(t, "t/f", string(data))
	f.cutBodies(400_001)
	wantContent(t, f.open(t, nil), at("t/f"), data)
}

func TestReadResumesAStalledBody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFakeInMemory(t)
		f.plant(t, "t/f", "content")
		stalling := smithyhttp.ClientDoFunc(func(r *http.Request) (*http.Response, error) {
			reply, err := f.Do(r)
			silence, end := io.Pipe()
			context.AfterFunc(r.Context(), func() { end.CloseWithError(r.Context().Err()) })
			reply.Body = io.NopCloser(io.MultiReader(io.LimitReader(reply.Body, 4), silence))
			return reply, err
		})
		wantContent(t, New(s3.New(s3.Options{Region: "us-east-1", Credentials: staticKeys, HTTPClient: stalling})), at("t/f"), []byte("content"))
		f.wantSeen(t, "GET GET")
	})
}

func TestLostConnectionIsNotTheEndOfTheFile(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	f.plant(t, "t/f", "content")
	for _, fault := range []func(){
		func() { f.cutBodies(0) },
		func() { f.intercept(func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) }) },
	} {
		fault()
		if _, err := read(t.Context(), f.open(t, nil), at("t/f")); err == nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("got error %v", err)
		}
	}
}

func TestServerThatIgnoresRangesIsRefused(t *testing.T) {
	f := newFake(t)
	f.plant(t, "t/f", "0123456789")
	f.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		r.Header.Del("Range")
		return false
	})
	_, err := f.open(t, nil).Get(t.Context(), storage.Object{Location: at("t/f")}, 2, 3)
	wantText(t, err, "the bytes from 2 on")
}

package testproxy

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

func TestFaults(t *testing.T) {
	type outcome struct {
		Acted  bool
		Status int
		Body   string
		Failed bool
	}
	for fault, want := range map[Fault]outcome{
		Pass:       {true, 200, "01234567", false},
		Busy:       {false, 503, "", false},
		Forbidden:  {false, 403, "", false},
		BusyAfter:  {true, 503, "", false},
		DropReply:  {true, 0, "", true},
		CutRequest: {false, 0, "", true},
		CutReply:   {true, 200, "0123", true},
	} {
		t.Run(string(fault), func(t *testing.T) {
			var acted atomic.Bool
			echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body, err := io.ReadAll(r.Body)
				acted.Store(err == nil && r.RequestURI == "/account/a%2Bb?x=1")
				_, _ = w.Write(body)
			}))
			p, err := New(echo.URL+"/account", func(*http.Request) Fault { return fault })
			if err != nil {
				t.Fatal(err)
			}
			var got outcome
			reply, err := http.Post(p.URL+"/a%2Bb?x=1", "text/plain", strings.NewReader("01234567"))
			if err == nil {
				var body []byte
				body, err = io.ReadAll(reply.Body)
				got.Status, got.Body = reply.StatusCode, string(body)
				_ = reply.Body.Close()
			}
			p.Close()
			echo.Close()
			if got.Acted, got.Failed = acted.Load(), err != nil; got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
			if seen := p.Take(); !slices.Equal(seen, []Request{{"POST", "/account/a%2Bb?x=1", fault}}) || p.Take() != nil {
				t.Errorf("recorded %v", seen)
			}
		})
	}
}

func TestRandomSparesARetriedRequest(t *testing.T) {
	decide := Random(1, 1)
	r := httptest.NewRequest("GET", "/a", nil)
	if got := []Fault{decide(r), decide(r), decide(r)}; got[0] == Pass || got[1] != Pass || got[2] == Pass {
		t.Errorf("got %v, want only the second to pass", got)
	}
}

package azstore_test

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"html"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

const fakePageSize = 2

type fakeBlob struct {
	data       []byte
	etag, mark string
	directory  bool
}

func (f *fakeAzure) store(name string, b fakeBlob) {
	f.writes++
	b.etag = fmt.Sprintf("0x%X", f.writes)
	f.blobs[name] = b
	if parent := path.Dir(name); !f.flat && parent != "." {
		f.store(parent, fakeBlob{directory: true})
	}
}

func (f *fakeAzure) seed(names ...string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, name := range names {
		f.store(name, fakeBlob{data: []byte(name)})
	}
}

// names gives all files and directories.
func (f *fakeAzure) names() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Sorted(maps.Keys(f.blobs))
}

func (f *fakeAzure) serveStorage(w http.ResponseWriter, r *http.Request) {
	q := r.URL.Query()
	container, name, _ := strings.Cut(r.URL.Path[1:], "/")
	permission := map[string]string{"GET": "r", "HEAD": "r", "PUT": "w", "DELETE": "d"}[r.Method]
	if q.Get("comp") == "list" {
		name, permission = q.Get("prefix"), "l"
	}
	switch {
	case container != "data":
		refuse(w, r, http.StatusNotFound, "ContainerNotFound")
	case !f.allows(q, name, permission) || r.Header.Get("Authorization") != "":
		refuse(w, r, http.StatusForbidden, "AuthenticationFailed")
	case q.Get("restype") == "account":
		w.Header().Set("x-ms-is-hns-enabled", strconv.FormatBool(!f.flat))
	case permission == "l":
		f.list(w, q)
	case permission == "r":
		f.get(w, r, name)
	case permission == "w":
		f.put(w, r, name)
	case permission == "d":
		f.delete(w, r, name)
	default:
		refuse(w, r, http.StatusBadRequest, "FeatureNotSupported")
	}
}

func (f *fakeAzure) get(w http.ResponseWriter, r *http.Request, name string) {
	b, ok := f.blobs[name]
	if !ok {
		refuse(w, r, http.StatusNotFound, "BlobNotFound")
		return
	}
	if r.Header.Set("Range", r.Header.Get("x-ms-range")); len(b.data) == 0 && r.Header.Get("Range") != "" {
		refuse(w, r, http.StatusRequestedRangeNotSatisfiable, "InvalidRange")
		return
	}
	w.Header().Set("ETag", `"`+b.etag+`"`)
	w.Header().Set("x-ms-meta-leveewrite", b.mark)
	w.Header().Set("x-ms-meta-hdi_isfolder", strconv.FormatBool(b.directory))
	http.ServeContent(w, r, "", time.Unix(1e9, 0), bytes.NewReader(b.data))
}

func (f *fakeAzure) put(w http.ResponseWriter, r *http.Request, name string) {
	data, _ := io.ReadAll(r.Body)
	if _, taken := f.blobs[name]; taken && r.Header.Get("If-None-Match") == "*" {
		refuse(w, r, http.StatusConflict, "BlobAlreadyExists")
		return
	}
	defer w.WriteHeader(http.StatusCreated)
	switch q := r.URL.Query(); q.Get("comp") {
	case "block":
		f.blocks[q.Get("blockid")] = data
		return
	case "blocklist":
		var list struct{ Latest []string }
		_ = xml.Unmarshal(data, &list)
		data = nil
		for _, id := range list.Latest {
			data = append(data, f.blocks[id]...)
		}
	}
	f.store(name, fakeBlob{data: data, mark: r.Header.Get("x-ms-meta-leveewrite")})
}

// delete leaves directories to the dfs endpoint.
func (f *fakeAzure) delete(w http.ResponseWriter, r *http.Request, name string) {
	b, ok := f.blobs[name]
	below := func(other string) bool { return strings.HasPrefix(other, name+"/") }
	dfs := strings.Contains(r.Host, ".dfs.")
	switch {
	case !ok:
		refuse(w, r, http.StatusNotFound, map[bool]string{true: "PathNotFound", false: "BlobNotFound"}[dfs])
	case !dfs && b.directory:
		refuse(w, r, http.StatusConflict, "DirectoryIsNotEmpty")
	case !dfs:
		delete(f.blobs, name)
		w.WriteHeader(http.StatusAccepted)
	case r.URL.Query().Get("recursive") != "true" && slices.ContainsFunc(slices.Collect(maps.Keys(f.blobs)), below):
		refuse(w, r, http.StatusConflict, "DirectoryNotEmpty")
	default:
		maps.DeleteFunc(f.blobs, func(other string, _ fakeBlob) bool { return other == name || below(other) })
	}
}

// order has a hierarchical namespace sort the slash lowest.
func (f *fakeAzure) order(a, b string) int {
	if !f.flat {
		a, b = strings.ReplaceAll(a, "/", "\x00"), strings.ReplaceAll(b, "/", "\x00")
	}
	return strings.Compare(a, b)
}

func (f *fakeAzure) list(w http.ResponseWriter, q url.Values) {
	var names []string
	for name, b := range f.blobs {
		rest, ok := strings.CutPrefix(name, q.Get("prefix"))
		if first, _, nested := strings.Cut(rest, "/"); q.Has("delimiter") && (nested || b.directory) {
			name = q.Get("prefix") + first + "/"
		}
		if ok && f.order(name, q.Get("startFrom")) >= 0 && f.order(name, q.Get("marker")) >= 0 {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, f.order)
	names = append(slices.Compact(names), "")
	size := min(fakePageSize, len(names)-1)
	reply(w, "<EnumerationResults><Blobs>")
	for _, name := range names[:size] {
		b, ok := f.blobs[name]
		if !ok {
			reply(w, "<BlobPrefix><Name>%s</Name></BlobPrefix>", html.EscapeString(name))
			continue
		}
		reply(w, "<Blob><Name>%s</Name><Properties><Etag>%s</Etag><Content-Length>%d</Content-Length><ResourceType>%s</ResourceType></Properties></Blob>",
			html.EscapeString(name), b.etag, len(b.data), map[bool]string{true: "directory", false: "file"}[b.directory])
	}
	reply(w, "</Blobs><NextMarker>%s</NextMarker></EnumerationResults>", html.EscapeString(names[size]))
}

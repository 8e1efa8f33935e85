package server

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/levee/levee/server/internal/api"
)

func encode(reply any) ([]byte, error) {
	if reply == nil {
		reply = struct{}{}
	}
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false) // the headers keep it from being read as a page
	err := encoder.Encode(reply)
	return body.Bytes(), err
}

func send(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // fails only if the caller has left
}

func sendError(w http.ResponseWriter, failure *api.Error) {
	switch failure.Status {
	case http.StatusUnauthorized:
		// Never Basic: a browser would keep the token, and send it for other sites.
		w.Header().Set("WWW-Authenticate", `Bearer realm="levee"`)
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	}
	body, _ := encode(failure) // texts and numbers cannot fail
	send(w, failure.Status, body)
}

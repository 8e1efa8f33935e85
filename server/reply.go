package server

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/levee/levee/server/internal/api"
)

const jsonType = "application/json"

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

func sendHeader(w http.ResponseWriter, status int, contentType string, length int) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(length))
	w.WriteHeader(status)
}

func send(w http.ResponseWriter, status int, body []byte) {
	sendHeader(w, status, jsonType, len(body))
	_, _ = w.Write(body) // fails only if the caller has left
}

// errorReply sets the headers that go with a failure, and gives its body.
func errorReply(w http.ResponseWriter, failure *api.Error) []byte {
	switch failure.Status {
	case http.StatusUnauthorized:
		// Never Basic: a browser would keep the token, and send it for other sites.
		w.Header().Set("WWW-Authenticate", `Bearer realm="levee"`)
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	}
	body, _ := encode(failure) // texts and numbers cannot fail
	return body
}

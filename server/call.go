package server

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/levee/levee/server/internal/api"
)

// minPiece is as much of a body or a reply as its connection costs anyway.
const minPiece = 32 << 10

// An exchange is a call on its way through the server.
type exchange struct {
	*Server
	api.Call
	route       api.Route
	w           http.ResponseWriter
	contentType string // of the reply
	// turn, bodyRoom and replyRoom are what the call has of the server's pools.
	turn, bodyRoom, replyRoom *claim
}

// answer is the only way to a route's handler. The call is in the audit log and
// the log before the caller hears of its outcome.
func (s *Server) answer(w http.ResponseWriter, r *http.Request, route api.Route) {
	started := time.Now()
	x := &exchange{Server: s, route: route, w: w, contentType: jsonType, Call: api.Call{
		ID:      uuid.NewString(),
		Request: r,
		Limits:  api.Limits{Rows: s.opts.MaxRows, Bytes: s.opts.MaxResultBytes, Memory: s.opts.StatementMemory, Scratch: s.opts.StatementScratch},
	}}
	defer func() {
		x.turn.release()
		x.bodyRoom.release()
		x.replyRoom.release()
	}()
	w.Header().Set("X-Request-Id", x.ID)
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Time{}) // the steps have their own limits

	body, err := x.run()
	var failure *api.Error
	status := http.StatusOK
	if err != nil {
		failure = api.ErrorOf(err)
		status = failure.Status
	}
	x.audit(failure)
	took := time.Since(started)
	x.log(status, took, failure, err)
	s.calls.add(route, status, took)

	if r.ContentLength != 0 && len(x.Body) == 0 {
		w.Header().Set("Connection", "close") // or net/http would wait for the body first
	}
	x.Body = nil
	x.bodyRoom.release()
	if failure != nil {
		body = errorReply(w, failure)
	}
	x.reply(status, body)
}

// patience is how long a client may fall behind while its reply keeps a turn.
const patience = time.Second

// reply trades the call's turn for room among the replies, so that a slow client
// keeps nobody from working. While there is no room the turn bounds the memory,
// and the client is dropped unless it reads fast enough to end within Timeout.
func (x *exchange) reply(status int, body []byte) {
	control, end := http.NewResponseController(x.w), time.Now().Add(x.opts.Timeout)
	size, piece := int64(cap(body)), len(body)/int(max(1, x.opts.Timeout/patience))+minPiece
	sendHeader(x.w, status, x.contentType, len(body))
	for len(body) > 0 {
		if x.turn != nil {
			x.replyRoom = x.replies.try(x.Session.Principal(), size)
		}
		n, limit := min(piece, len(body)), min(patience, time.Until(end))
		if x.turn == nil || x.replyRoom != nil {
			x.turn.release()
			n, limit = len(body), time.Until(end)
		}
		_ = control.SetWriteDeadline(time.Now().Add(limit))
		if _, err := x.w.Write(body[:n]); err != nil {
			return
		}
		body = body[n:]
	}
}

var errPanic = errors.New("panic")

func (x *exchange) run() (body []byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			if _, ok := cause.(runtime.Error); !ok {
				cause = fmt.Sprintf("a %T", cause) // its value may be anyone's data
			}
			err = fmt.Errorf("%w: %v\n%s", errPanic, cause, debug.Stack())
		}
	}()
	if err := x.admit(); err != nil {
		return nil, err
	}
	turns, timeout := &x.others, x.opts.Timeout
	if x.route.ReadsRows {
		turns, timeout = &x.statements, x.opts.StatementTimeout
	}
	if x.turn, err = x.take(turns, 1, timeout); err != nil {
		return nil, err
	}
	var reply any
	if err := x.within(timeout, func(ctx context.Context) (err error) {
		call := x.Call
		call.Request = x.Request.WithContext(ctx)
		reply, err = x.route.Handle(&call)
		return err
	}); err != nil {
		return nil, err
	}
	if text, ok := reply.(exposition); ok {
		x.contentType = expositionType
		return text, nil
	}
	return encode(reply)
}

// within runs a step of the call under a time limit.
func (x *exchange) within(timeout time.Duration, step func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(x.Context(), timeout)
	defer cancel()
	err := step(ctx)
	if err != nil && ctx.Err() != nil {
		// Databases and stores each have their own words for an interruption.
		return errors.Join(err, context.Cause(ctx))
	}
	return err
}

// admit reads no body until it knows the caller.
func (x *exchange) admit() error {
	if err := x.within(x.opts.Timeout, func(ctx context.Context) (err error) {
		x.Session, err = x.lake.Authenticate(ctx, tokenOf(x.Request))
		return err
	}); err != nil {
		return err
	}
	if x.origins.Check(x.Request) != nil {
		return api.Errorf(http.StatusForbidden, "PERMISSION_DENIED", "a page of another site cannot make this call")
	}
	return x.readBody()
}

// tokenOf gives the bearer token, or the Basic password of the user "token", or "".
func tokenOf(r *http.Request) string {
	if user, password, ok := r.BasicAuth(); ok && user == "token" {
		return password
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

func (x *exchange) readBody() (err error) {
	limit, declared := x.opts.MaxBodyBytes, x.Request.ContentLength
	if declared == 0 {
		return nil
	}
	control := http.NewResponseController(x.w)
	if declared <= limit {
		body := http.MaxBytesReader(x.w, x.Request.Body, limit)
		x.Body, err = io.ReadAll(io.LimitReader(body, minPiece))
		if err == nil && len(x.Body) == minPiece && declared != minPiece {
			if x.bodyRoom, err = x.take(&x.bodies, cmp.Or(max(declared, 0), limit), 0); err != nil {
				x.Body = nil
				return err
			}
			_ = control.SetReadDeadline(time.Now().Add(x.opts.Timeout)) // the wait was not the client's doing
			x.Body, err = io.ReadAll(io.MultiReader(bytes.NewReader(x.Body), body))
		}
	}
	_, tooLong := errors.AsType[*http.MaxBytesError](err)
	switch {
	case tooLong || declared > limit:
		return api.Errorf(http.StatusRequestEntityTooLarge, "REQUEST_TOO_LARGE", "the body has more than %d bytes", limit)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return api.Errorf(http.StatusRequestTimeout, "DEADLINE_EXCEEDED", "the body did not arrive within %v", x.opts.Timeout)
	case err != nil:
		return api.Invalidf("the body is incomplete")
	}
	_ = control.SetReadDeadline(time.Time{}) // or it would cancel the work
	return nil
}

// take waits for some of a pool. If Timeout passes only because another principal
// has more than its part, it waits on for as long as that one's work can last.
func (x *exchange) take(p *pool, amount int64, longestWork time.Duration) (*claim, error) {
	c, err := p.ask(x.Session.Principal(), amount)
	if err == nil {
		if err = x.within(x.opts.Timeout, c.wait); err != nil && c.isOwed() {
			err = x.within(longestWork, c.wait)
		}
	}
	if err == nil {
		return c, nil
	}
	if c.release(); x.Context().Err() != nil {
		return nil, err
	}
	return nil, api.Errorf(http.StatusTooManyRequests, "RESOURCE_EXHAUSTED", "the server has as many calls under way as it may, in all or for this principal; try again")
}

// audit records a known caller's call; Authenticate has recorded any other. A
// failure to do so does not undo the call, whose decisions have their own events.
func (x *exchange) audit(failure *api.Error) {
	if x.Session == nil {
		return
	}
	path := x.Request.URL.EscapedPath()
	if x.route.Pattern == apiPrefix {
		path = apiPrefix + "…" // not known to be free of secrets
	}
	var outcome error
	if failure != nil {
		// The message may quote a statement or a row.
		outcome = api.Errorf(failure.Status, failure.Code, "%d %s", failure.Status, failure.Code)
	}
	call := fmt.Sprintf("request %s from %s: %s %s", x.ID, x.Request.RemoteAddr, x.Request.Method, path)
	if err := x.Session.RecordCall(x.Context(), call, outcome); err != nil {
		x.opts.Logger.ErrorContext(x.Context(), "a call is missing from the audit log", "request_id", x.ID, "error", err)
	}
}

// log leaves out all that the caller chose, but for the method.
func (x *exchange) log(status int, took time.Duration, failure *api.Error, cause error) {
	level := slog.LevelInfo
	attrs := append(make([]slog.Attr, 0, 9),
		slog.String("request_id", x.ID), slog.String("remote", x.Request.RemoteAddr),
		slog.String("method", x.Request.Method), slog.String("route", x.route.Pattern),
		slog.Int("status", status), slog.Duration("duration", took))
	if x.Session != nil {
		attrs = append(attrs, slog.String("principal", string(x.Session.Principal())))
	}
	if failure != nil {
		attrs = append(attrs, slog.String("code", failure.Code))
	}
	if status == http.StatusInternalServerError {
		if x.route.ReadsRows && !errors.Is(cause, errPanic) { // it may quote a row, or name a partition's folder
			cause = cmp.Or(api.Fault(cause), fmt.Errorf("%s; the cause is withheld, as it may quote a row", failure.Code))
		}
		level, attrs = slog.LevelError, append(attrs, slog.String("error", cause.Error()))
	}
	x.opts.Logger.LogAttrs(x.Context(), level, "call", attrs...)
}

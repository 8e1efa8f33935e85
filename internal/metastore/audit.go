package metastore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/metastore/db"
)

// An AuditEvent is one decision or change.
type AuditEvent struct {
	Time time.Time
	// Principal is empty for the purge of a table, which is the metastore's own work,
	// and for a failed authentication.
	Principal credentials.Principal
	// Action is such as "GRANT", "DROP" or "READ". A write to a table has its operation's
	// name, such as "APPEND", "DELETE" or "MERGE", and one to files is "WRITE".
	Action string
	// Object is as it was named. For access by path it is what decided, if anything.
	Object   Securable
	ObjectID string
	// View is the view that the principal read, if Object was reached through one.
	View string
	// Function is the one that read Object, with its owner's rights. Such an event is
	// not among the principal's own.
	Function string
	Allowed  bool
	// Detail is what else was asked for, such as the privileges or the path.
	Detail string
	// Error says why it was denied or, if it was allowed, why it failed.
	Error string
}

const (
	insertEvent = `INSERT INTO levee_audit (at, principal, action, kind, object, object_id, allowed, detail, error, via)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`
	maxEventText = 4096
	auditTimeout = time.Minute
	// viaFunction marks a function in the column that otherwise has a view. No name has a space.
	viaFunction = "function "
)

// storable lets no request keep itself out of a log by holding what the database refuses.
func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text[:min(len(text), maxEventText)], "\x00", "\uFFFD"), "\uFFFD")
}

func (e AuditEvent) columns() []any {
	allowed := 0
	if e.Allowed {
		allowed = 1
	}
	via := e.View
	if e.Function != "" {
		via = viaFunction + e.Function
	}
	return []any{
		e.Time.UnixMicro(), storable(string(e.Principal)), storable(e.Action), storable(string(e.Object.Kind)), storable(e.Object.Name),
		e.ObjectID, allowed, storable(e.Detail), storable(e.Error), via,
	}
}

// record logs an event that no transaction has, and gives the caller's error.
// What cannot be logged is not allowed.
func (m *Metastore) record(ctx context.Context, event AuditEvent, err error) error {
	if errors.Is(err, db.ErrNewer) {
		return fmt.Errorf("catalog: %w", err)
	}
	if err = cmp.Or(err, m.log(ctx, event.endedBy(err))); err != nil {
		return fmt.Errorf("catalog: %w", err)
	}
	return nil
}

// log stores an event even if ctx has ended.
func (m *Metastore) log(ctx context.Context, event AuditEvent) error {
	logging, cancel := context.WithTimeout(context.WithoutCancel(ctx), auditTimeout)
	defer cancel()
	if err := m.db.Append(logging, insertEvent, event.columns()...); err != nil {
		return fmt.Errorf("write the audit log: %w", err)
	}
	m.announce(ctx, event)
	m.trimIfDue(ctx)
	return nil
}

// RecordCall puts one call to a server in the audit log, as the action "CALL". call is
// such as "GET /api/tables", and holds no secret. failure is how the call ended, or
// nil. The result is only whether it was logged.
func RecordCall(ctx context.Context, caller *Client, call string, failure error) error {
	event := caller.newTxn("CALL", Securable{}).event
	if event.Detail = call; caller.tokenID != "" {
		event.Detail = "token " + caller.tokenID + ": " + call
	}
	return caller.m.log(ctx, event.endedBy(failure))
}

func (e AuditEvent) endedBy(err error) AuditEvent {
	if err != nil {
		e.Allowed, e.Error = !errors.Is(err, fs.ErrPermission), err.Error()
	}
	if quoting, ok := errors.AsType[unloggable](err); ok && e.Allowed {
		e.Error = quoting.summary
	}
	return e
}

// An unloggable error may quote a row or a function's body. Its caller gets it whole,
// and the audit log, which outlasts both and has other readers, the summary.
type unloggable struct {
	error
	summary string
}

func (e unloggable) Unwrap() error { return e.error }

func (m *Metastore) announce(ctx context.Context, event AuditEvent) {
	if m.opts.Audit != nil {
		m.opts.Audit(ctx, event)
	}
}

// AuditOptions ask for one page of the audit log.
type AuditOptions struct {
	PageOptions
	// Since and Until, unless zero, are the earliest and the latest time of an event.
	Since, Until time.Time
}

func (o *AuditOptions) micros() (since, until int64) {
	since, until = math.MinInt64, math.MaxInt64
	if !o.Since.IsZero() {
		since = o.Since.UnixMicro()
	}
	if !o.Until.IsZero() {
		until = o.Until.UnixMicro()
	}
	return since, until
}

// AuditLog lists events, newest first. The metastore's owner gets all, and
// others their own, in which a view stands for all that was reached through it.
func (c *Client) AuditLog(ctx context.Context, opts *AuditOptions) (page *Page[AuditEvent], err error) {
	opts = cmp.Or(opts, &AuditOptions{})
	type stored struct {
		AuditEvent
		id, micros, allowed int64
	}
	err = c.read(ctx, "READ AUDIT LOG", TheMetastore(), func(tx *txn) error {
		size, after, err := opts.bounds()
		before := int64(math.MaxInt64)
		if err == nil && after != "" {
			before, err = strconv.ParseInt(after, 10, 64)
		}
		if err != nil {
			return errPageToken
		}
		query := `SELECT id, at, principal, action, kind, object, object_id, allowed, detail, error, via FROM levee_audit WHERE id < $1 AND at BETWEEN $3 AND $4`
		horizon, err := tx.auditHorizon()
		if err != nil {
			return err
		}
		since, until := opts.micros()
		args, own := []any{before, size + 1, max(since, horizon), until}, !tx.isAdmin()
		if own { // not those of an earlier principal of the same name
			query, args = query+` AND principal = $5 AND at >= $6 AND via NOT LIKE '`+viaFunction+`%'`, append(args, string(tx.me.name), tx.me.created*1000)
		}
		rows, err := db.All(tx.Tx, func(e *stored) []any {
			return []any{&e.id, &e.micros, &e.Principal, &e.Action, &e.Object.Kind, &e.Object.Name, &e.ObjectID, &e.allowed, &e.Detail, &e.Error, &e.View}
		}, query+` ORDER BY id DESC LIMIT $2`, args...)
		page = pageOf(rows, size, func(e stored) string { return strconv.FormatInt(e.id, 10) }, func(e stored) AuditEvent {
			if function, ok := strings.CutPrefix(e.View, viaFunction); ok {
				e.View, e.Function = "", function
			}
			if e.Time, e.Allowed = time.UnixMicro(e.micros).UTC(), e.allowed != 0; own {
				e.ObjectID = "" // it would show that a hidden object exists
				if e.View != "" {
					e.Object, e.Detail = View(e.View), ""
				}
			}
			return e.AuditEvent
		})
		return err
	})
	return orNil(page, err)
}

// AdmitMetrics refuses the metrics of a server to all but the metastore's owner.
func AdmitMetrics(ctx context.Context, caller *Client) error {
	return caller.read(ctx, "READ METRICS", TheMetastore(), func(tx *txn) error { return tx.requireAdmin("read the server's metrics") })
}

package infoschema

import (
	"time"
)

var accessTables = map[string]*definition{
	"audit": define("Decisions and changes, newest first", `event_time timestamp, event_date date, principal string, action_name string,
		object_type string, object_name string, object_id string, allowed boolean, detail string, error_message string`, auditRows),
}

func auditRows(w *walk) error {
	for e, err := range Pages(w.ctx, w.session.AuditLog) {
		if err == nil {
			err = w.emit(e.Time, dayOf(e.Time), e.Principal, e.Action, string(e.Object.Kind), e.Object.Name, e.ObjectID, e.Allowed, e.Detail, e.Error)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func dayOf(t time.Time) int64 { return t.Unix() / (24 * 60 * 60) }

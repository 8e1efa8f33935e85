package infoschema

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/sql/expr"
)

var accessTables = map[string]*definition{
	"audit": define("Decisions and changes, newest first", `event_time timestamp, event_date date, principal string, action_name string,
		object_type string, object_name string, object_id string, allowed boolean, detail string, error_message string, through_view string,
		through_function string`, auditRows),
	"table_lineage":  lineage("Where the rows of tables came from, and who read them", false),
	"column_lineage": lineage("Where the values of columns came from, and who read them", true),
}

func auditRows(w *walk) error {
	since, until := w.period()
	list := func(ctx context.Context, page *catalog.PageOptions) (*catalog.Page[catalog.AuditEvent], error) {
		return w.session.AuditLog(ctx, &catalog.AuditOptions{PageOptions: *page, Since: since, Until: until})
	}
	for e, err := range metastore.All(w.ctx, list) {
		if err == nil {
			err = w.emit(e.Time, dayOf(e.Time), e.Principal, e.Action, string(e.Object.Kind), e.Object.Name, e.ObjectID, e.Allowed, e.Detail, e.Error, e.View, e.Function)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// period encloses the times of the events that the walk's conditions may accept.
func (w *walk) period() (since, until time.Time) {
	rulesOut := func(from, to int64) bool {
		bounds := func(c expr.Column) expr.Bounds {
			switch w.table.Schema.Field(c.Index).Name {
			case "event_time":
				return expr.Bounds{Min: from, Max: to, NoNulls: true}
			case "event_date":
				return expr.Bounds{Min: dayOf(time.UnixMicro(from)), Max: dayOf(time.UnixMicro(to)), NoNulls: true}
			}
			return expr.Bounds{}
		}
		return slices.ContainsFunc(w.conditions, func(condition *expr.Expr) bool { return !condition.MayMatch(bounds) })
	}
	end := time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()
	early := longest(end, func(length int64) bool { return rulesOut(0, length-1) })
	late := longest(end, func(length int64) bool { return rulesOut(end-length+1, end) })
	return time.UnixMicro(early), time.UnixMicro(end - late)
}

// longest bisects for the greatest length up to most that holds, or gives 0.
func longest(most int64, holds func(length int64) bool) (length int64) {
	for length < most {
		if middle := most - (most-length)/2; holds(middle) {
			length = middle
		} else {
			most = middle - 1
		}
	}
	return length
}

func dayOf(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.Unix() / (24 * 60 * 60)
}

// lineage defines a table with a row for each run of each link.
func lineage(comment string, ofColumns bool) *definition {
	end := `@_table_full_name string, @_table_catalog string, @_table_schema string, @_table_name string, @_path string, @_type string, `
	if ofColumns {
		end += `@_column_name string, `
	}
	values := func(n catalog.LineageNode) []any {
		parts := append(strings.Split(n.Name, "."), "", "")
		row := []any{n.Name, parts[0], parts[1], parts[2], n.Location.String(), string(n.Kind)}
		if ofColumns {
			row = append(row, n.Column)
		}
		return row
	}
	columns := `entity_type string, entity_id string, entity_run_id string, ` + strings.ReplaceAll(end, "@", "source") + strings.ReplaceAll(end, "@", "target") +
		`created_by string, event_time timestamp, event_date date, statement_text string`
	return define(comment, columns, func(w *walk) error {
		list := w.session.TableLineage
		if ofColumns {
			list = w.session.ColumnLineage
		}
		for link, err := range metastore.All(w.ctx, list) {
			if err != nil {
				return err
			}
			if len(link.Runs) == 0 {
				link.Runs = []catalog.LineageRun{{}}
			}
			for _, run := range link.Runs {
				row := slices.Concat([]any{entityType(run), run.Job, run.ID}, values(link.Source), values(link.Target))
				if err := w.emit(append(row, run.Principal, run.Time, dayOf(run.Time), run.Statement)...); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func entityType(run catalog.LineageRun) string {
	switch {
	case run.Job != "":
		return "JOB"
	case run.ID != "":
		return "QUERY"
	}
	return ""
}

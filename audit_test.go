package levee_test

import (
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
)

func TestTheAuditLogNamesEachWrite(t *testing.T) {
	var mu sync.Mutex
	var events []catalog.AuditEvent
	f := newFixture(t, &levee.Options{Audit: func(_ context.Context, e catalog.AuditEvent) {
		mu.Lock()
		defer mu.Unlock()
		if e.Object.Name == people && !slices.Contains([]string{"RESOLVE", "READ", "DESCRIBE", "CHECK"}, e.Action) {
			events = append(events, e)
		}
	}})
	ctx, source := t.Context(), levee.Source{Path: f.write("a.csv", peopleCSV), Options: header}
	check(t, f.admin.CreatePrincipal(ctx, catalog.User, "bob"), f.admin.Grant(ctx, catalog.Catalog("main"), "bob", catalog.UseCatalog, catalog.UseSchema, catalog.Select))
	upsert := []delta.MergeClause{delta.WhenNotMatched().InsertAll()}
	for _, write := range []struct {
		operation string
		do        func(*levee.Session) error
	}{
		{"APPEND", func(s *levee.Session) error { return failure(s.Append(ctx, people, batchOf(everyone...), nil)) }},
		{"COPY INTO", func(s *levee.Session) error { return failure(s.CopyInto(ctx, people, source, nil)) }},
		{"DELETE", func(s *levee.Session) error { return failure(s.Delete(ctx, people, "id = 1")) }},
		{"UPDATE", func(s *levee.Session) error {
			return failure(s.Update(ctx, people, []delta.Assignment{delta.Set("id", "5")}, "id = 2"))
		}},
		{"MERGE", func(s *levee.Session) error {
			return failure(s.Merge(ctx, people, batchOf(everyone...), "target.id = source.id", upsert, nil))
		}},
		{"OVERWRITE", func(s *levee.Session) error { return failure(s.Overwrite(ctx, people, batchOf(everyone...), nil)) }},
		{"VACUUM", func(s *levee.Session) error { return failure(s.Vacuum(ctx, people, nil)) }},
		{"ALTER", func(s *levee.Session) error {
			return failure(s.SetProperties(ctx, people, map[string]string{"a": "b"}))
		}},
		{"TRUNCATE", func(s *levee.Session) error { return failure(must(s.Table(ctx, people)).Truncate(ctx)) }},
	} {
		for s, allowed := range map[*levee.Session]bool{f.ann: true, f.lake.As("bob"): false} {
			events = nil
			err := write.do(s)
			isOther := func(e catalog.AuditEvent) bool { return e.Action != write.operation || e.Allowed != allowed }
			if (err == nil) != allowed || events == nil || slices.ContainsFunc(events, isOther) {
				t.Errorf("%s by %s gave %v, and logged %+v", write.operation, s.Principal(), err, events)
			}
		}
	}
}

package copyinto_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/delta"
)

const ruledColumns = "id bigint not null generated always as identity, n int, twice int generated always as (n * 2), state string not null default 'new'"

func TestTheTableFillsWhatAFileLacks(t *testing.T) {
	l, _, _ := newLake(t)
	l.write("in/a.csv", "n\n1\n")
	l.write("in/b.csv", "state,twice,n\nold,4,2\n")
	l.load("in", &copyinto.LoadOptions{Schema: columns(t, ruledColumns)})
	l.write("bare/c.csv", "3,bare\n")
	l.load("bare", nil, "header=false")
	l.holds(1, 2, 3)
	must(l.table().AddConstraint(t.Context(), "expected", "n = id and twice = 2 * id and state = case n when 1 then 'new' when 2 then 'old' else 'bare' end"))(t)

	l.write("in/d.csv", "n\n9\n")
	if _, err := l.try(t.Context(), "in", nil); !errors.Is(err, delta.ErrConstraint) {
		t.Fatalf("got %v", err)
	}
	l.holds(1, 2, 3)
}

func TestALoadStartsOverWhenItsIdentitiesWereTaken(t *testing.T) {
	l, _, _ := newLake(t)
	must(delta.Create(t.Context(), l.scope("t"), columns(t, ruledColumns), nil))(t)
	l.write("a/a.csv", "n\n1\n2\n")
	l.write("b/b.csv", "n\n3\n")
	race := sync.OnceFunc(func() { l.load("b", nil) })
	l.load("a", &copyinto.LoadOptions{Table: delta.Options{BeforeCommit: func(context.Context, delta.CommitEvent) error {
		race()
		return nil
	}}})
	l.holds(1, 2, 3)
}

func TestReplacingATableStartsANewLedger(t *testing.T) {
	l, _, _ := newLake(t)
	l.put("in/a.csv", 1, 2)
	l.load("in", nil)
	must(l.table().Replace(t.Context(), l.snapshot().Schema(), nil, nil))(t)
	same(t, "after the replacement", statuses(l.load("in", nil)), "a.csv loaded")
	same(t, "a further load committed", l.load("in", nil).Committed, false)
	l.holds(1, 2)
}

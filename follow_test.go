package levee_test

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
)

var untilCaughtUp = &delta.FollowOptions{StopWhenCaughtUp: true}

// copyPeople follows people into duplicate through structs, which carry no trace of their source.
func (f *fixture) copyPeople(s *levee.Session) {
	ctx := f.Context()
	for step, err := range must(s.Table(ctx, people)).Follow(ctx, "copier", must(s.Table(ctx, duplicate)), untilCaughtUp) {
		must(delta.AppendRows(ctx, must(step, err).Output, delta.DecodeRows[person](step.Rows), nil))
	}
}

func TestLineageAndTagsFollowAFollower(t *testing.T) {
	f := newFixture(t, nil)
	f.create(duplicate, catalog.TableDefinition{})
	check(t, f.admin.SetColumnTags(t.Context(), people, "ssn", pii))
	f.copyPeople(f.ann)
	f.wantLinks(duplicate, "", "people>duplicate")
	f.wantLinks(duplicate, "ssn", "people.ssn>duplicate.ssn")
	f.wantTagged(duplicate, "ssn")
	if run := must(f.admin.Lineage(t.Context(), duplicate, "")).Upstreams[0].Runs[0]; run.Job != "copier" {
		t.Errorf("the run is %+v", run)
	}
}

func TestAJobsFlowDescribesItsFollower(t *testing.T) {
	f := newFixture(t, nil)
	f.create(duplicate, catalog.TableDefinition{})
	f.copyPeople(must(f.ann.Job(t.Context(), "nightly", levee.Flow{Target: duplicate, Columns: map[string][]levee.SourceColumn{"owner": {{Table: people, Column: "ssn"}}}})))
	f.wantLinks(duplicate, "owner", "people.ssn>duplicate.owner")
}

func TestAFollowerSeesWhatThePoliciesShow(t *testing.T) {
	for _, added := range []bool{false, true} {
		f, ctx := newFixture(t, nil), t.Context()
		f.create(duplicate, catalog.TableDefinition{})
		raw := must(f.admin.Table(ctx, people))
		must(raw.Append(ctx, batchOf(person{4, "HIDDEN", "SECRET-4"}, person{5, "ann", "SECRET-5"}), nil))
		must(raw.Update(ctx, []delta.Assignment{delta.Set("ssn", "'SECRET-0'")}, "id = 1"))
		f.mask(people)
		f.filter(people)
		f.mask(duplicate)
		var got []string
		for i, from := range []*int64{nil, new(int64(2))} {
			opts := &delta.FollowOptions{StopWhenCaughtUp: true, From: from, AddedRows: added, SkipChanges: true}
			for step, err := range must(f.ann.Table(ctx, people)).Follow(ctx, fmt.Sprint(i), must(f.ann.Table(ctx, duplicate)), opts) {
				for p, err := range delta.DecodeRows[person](must(step, err).Rows) {
					got = append(got, fmt.Sprint(i, must(p, err)))
				}
				check(t, step.Skip(ctx))
			}
		}
		if slices.Sort(got); !slices.Equal(got, []string{"0 {1 ann ***}", "0 {3 ann ***}", "0 {5 ann ***}", "1 {5 ann ***}"}) {
			t.Errorf("with AddedRows %v: %q", added, got)
		}
	}
}

func TestARevokeOrANewPolicyStopsAFollower(t *testing.T) {
	for _, bind := range []func(*fixture){
		func(f *fixture) {
			check(f.T, f.admin.Revoke(f.Context(), catalog.Catalog("main"), "ann", catalog.Select))
		},
		func(f *fixture) { f.mask(people) },
	} {
		f, ctx := newFixture(t, nil), t.Context()
		var end error
		for step, err := range must(f.ann.Table(ctx, people)).Follow(ctx, "reader", nil, nil) {
			if end = err; err == nil && !step.Initial {
				t.Fatalf("got version %d", step.To)
			} else if err == nil {
				bind(f)
				must(f.admin.Append(ctx, people, batchOf(person{4, "ann", "SECRET-4"}), nil))
			}
		}
		wantError(t, end, fs.ErrPermission, "")
	}
}

func TestAFollowerIsAuditedByItsStepsAndNotItsWaits(t *testing.T) {
	var follows atomic.Int64
	f := newFixture(t, &levee.Options{Audit: func(_ context.Context, e catalog.AuditEvent) {
		if e.Action == "FOLLOW" {
			follows.Add(1)
		}
	}})
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var end error
	for _, end = range must(f.ann.Table(ctx, people)).Follow(ctx, "reader", nil, &delta.FollowOptions{Poll: time.Millisecond}) {
		time.AfterFunc(100*time.Millisecond, stop)
	}
	if wantError(t, end, context.Canceled, ""); follows.Load() != 2 {
		t.Errorf("%d events, want one for the start and one for the step", follows.Load())
	}
}

package delta_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage/storagetest"
)

// A following is a source, and an output that gets the column n of its steps.
type following struct {
	*testing.T
	source, output *delta.Table
	probe          *storagetest.Probe
}

var feedOn = map[string]string{"delta.enableChangeDataFeed": "true"}

func newFollowing(t *testing.T, properties map[string]string) *following {
	from, probe := memoryScope(t)
	to, _ := memoryScope(t)
	return &following{t, create(t, from, "n bigint", &delta.CreateOptions{Properties: properties}), create(t, to, "n bigint", nil), probe}
}

func (f *following) add(numbers ...int) {
	for _, n := range numbers {
		appendRows(f, f.source, fmt.Sprintf(`{"n":%d}`, n))
	}
}

func (f *following) steps(opts delta.FollowOptions) iter.Seq2[*delta.Step, error] {
	opts.StopWhenCaughtUp = true
	return f.source.Follow(f.Context(), "copy", f.output, &opts)
}

// catchUp spells each step as its versions and its rows, and skips it.
func (f *following) catchUp(opts delta.FollowOptions) (spelt []string, _ error) {
	for step, err := range f.steps(opts) {
		if err != nil {
			return spelt, err
		}
		var rows []string
		for step.Rows.Next() {
			batch := step.Rows.RecordBatch()
			for row := range int(batch.NumRows()) {
				var values []string
				for i, column := range batch.Columns() {
					if batch.ColumnName(i) != "_commit_timestamp" {
						values = append(values, column.ValueStr(row))
					}
				}
				rows = append(rows, strings.Join(values, "/"))
			}
		}
		if err := step.Rows.Err(); err != nil {
			return spelt, err
		}
		slices.Sort(rows)
		spelt = append(spelt, fmt.Sprint(step.From, "-", step.To, rows))
		must(f, step.Skip(f.Context()))
	}
	return spelt, nil
}

func (f *following) want(opts delta.FollowOptions, kind error, want ...string) {
	f.Helper()
	_ = f.ending(opts, kind, want...) // it has been checked
}

// ending is want, and gives the error.
func (f *following) ending(opts delta.FollowOptions, kind error, want ...string) error {
	f.Helper()
	got, err := f.catchUp(opts)
	if !slices.Equal(got, want) || !errors.Is(err, kind) {
		f.Errorf("got %q and %v, want %q and %v", got, err, want, kind)
	}
	return err
}

var plainly delta.FollowOptions

func TestAFollowerStartsWithThePresentRowsAndResumes(t *testing.T) {
	f, ctx := newFollowing(t, nil), t.Context()
	f.add(1, 2, 3)
	ok(f.source.Delete(ctx, "n = 2"))(t)
	f.want(plainly, nil, "4-4 [1 3]")
	f.want(plainly, nil)
	f.add(5, 6)
	ok(f.source.Optimize(ctx, nil))(t)
	f.add(8, 9, 10)
	f.want(delta.FollowOptions{MaxVersions: 4}, nil, "5-8 [5 6 8]", "9-10 [10 9]")
	f.add(11, 12)
	f.want(delta.FollowOptions{MaxBytes: 1, Where: "n > ?", Args: []any{11}}, nil, "11-11 []", "12-12 [12]")

	before := latest(t, f.output).Version()
	ok(f.source.Optimize(ctx, nil))(t)
	f.want(plainly, nil)
	f.want(plainly, nil)
	if made := latest(t, f.output).Version() - before; made != 1 {
		t.Errorf("passing a compaction made %d commits, want one for the position", made)
	}
}

func TestAFollowerOfAddedRowsStopsAtAChange(t *testing.T) {
	f, ctx := newFollowing(t, nil), t.Context()
	f.add(1, 2)
	ok(f.source.Update(ctx, []delta.Assignment{delta.Set("n", "7")}, "n = 1"))(t)
	f.add(4)
	wantMessage(t, f.ending(delta.FollowOptions{From: new(int64(0))}, delta.ErrRowsChanged, "1-2 [1 2]"), "version 3")
	f.want(plainly, delta.ErrRowsChanged)
	f.want(delta.FollowOptions{SkipChanges: true}, nil, "4-4 [4]")

	ok(f.source.SetProperties(ctx, feedOn))(t) // the program was not written for a feed
	f.add(6)
	ok(f.source.Delete(ctx, "n = 4"))(t)
	wantMessage(t, f.ending(plainly, delta.ErrRowsChanged, "6-6 [6]"), "takes added rows")
}

func TestAFollowerGetsTheFeed(t *testing.T) {
	f, ctx := newFollowing(t, feedOn), t.Context()
	f.add(1, 2)
	f.want(plainly, nil, "2-2 [1/insert/2 2/insert/2]")
	ok(f.source.Optimize(ctx, nil))(t)
	ok(f.source.Update(ctx, []delta.Assignment{delta.Set("n", "7")}, "n = 1"))(t)
	ok(f.source.Delete(ctx, "n = 2"))(t)
	f.want(plainly, nil, "4-5 [1/update_preimage/4 2/delete/5 7/update_postimage/4]")
	wantMessage(t, errorOf(f.catchUp(delta.FollowOptions{AddedRows: true})), "stays with it")

	ok(f.source.UnsetProperties(ctx, []string{"delta.enableChangeDataFeed"}))(t)
	f.add(8)
	ok(f.source.Delete(ctx, "n = 7"))(t)
	f.want(plainly, delta.ErrRowsChanged, "7-7 [8/insert/7]")
}

func TestAFollowersTimesAreThoseOfTheHistory(t *testing.T) {
	f, ctx := newFollowing(t, feedOn), t.Context()
	f.add(1, 2, 3)
	times := map[int64]time.Time{}
	for commit, err := range f.source.History(ctx) {
		times[commit.Version] = ok(commit, err)(t).Timestamp
	}
	type change struct {
		Version int64     `delta:"_commit_version"`
		Time    time.Time `delta:"_commit_timestamp"`
	}
	seen := 0
	for _, from := range []*int64{nil, new(int64(1))} {
		for step, err := range f.source.Follow(ctx, "times", nil, &delta.FollowOptions{From: from, StopWhenCaughtUp: true}) {
			for c, err := range delta.DecodeRows[change](ok(step, err)(t).Rows) {
				if seen++; err != nil || !c.Time.Equal(times[c.Version]) {
					t.Errorf("%v, %v; want the time %v", c, err, times[c.Version])
				}
			}
		}
	}
	if seen != 6 {
		t.Errorf("%d rows, want 6", seen)
	}
}

func TestAStepEndsWhereTheColumnsChange(t *testing.T) {
	f, ctx := newFollowing(t, map[string]string{"delta.columnMapping.mode": "name"}), t.Context()
	f.add(1)
	ok(f.source.AddColumns(ctx, ok(delta.ParseSchema("s string"))(t), nil))(t)
	appendRows(t, f.source, `{"n":3,"s":"c"}`)
	ok(f.source.SetComment(ctx, "no column changes"))(t)
	appendRows(t, f.source, `{"n":5,"s":"e"}`)
	ok(f.source.DropColumns(ctx, []string{"n"}))(t)
	appendRows(t, f.source, `{"s":"g"}`)
	f.want(delta.FollowOptions{From: new(int64(1))}, nil, "1-1 [1]", "3-5 [3/c 5/e]", "7-7 [g]")
}

func TestAStepIsCommittedOnceOrEndsTheLoop(t *testing.T) {
	f, ctx := newFollowing(t, nil), t.Context()
	f.add(1)
	var failures []error
	for _, err := range f.steps(plainly) {
		failures = append(failures, err)
	}
	wantMessage(t, errors.Join(failures...), "has rows, and was not committed")

	for step, err := range f.steps(plainly) {
		wantMessage(t, errorOf(ok(step, err)(t).Output.Optimize(ctx, nil)), "only writes its rows")
		ok(step.Output.Append(ctx, step.Rows, nil))(t)
		wantMessage(t, errorOf(step.Output.Delete(ctx, "true")), "committed already")
	}
	wantRows(t, latest(t, f.output), nil, `{"n":1}`)

	f.add(2)
	for _, err := range f.steps(delta.FollowOptions{Where: "n > 2"}) { // a step of no rows needs no write
		must(t, err)
	}
	f.want(plainly, nil)
}

func TestTwoProcessesOfOneFollowerRepeatNoRow(t *testing.T) {
	f, ctx := newFollowing(t, nil), t.Context()
	f.want(plainly, nil, "0-0 []")
	f.add(1, 2, 3)
	copyStep := func(step *delta.Step, err error) (*delta.WriteResult, error) {
		return ok(step, err)(t).Output.Append(ctx, step.Rows, nil)
	}
	for long, err := range f.steps(plainly) {
		for short, err := range f.steps(delta.FollowOptions{MaxVersions: 1}) {
			ok(copyStep(short, err))(t)
			break
		}
		if _, err := copyStep(long, err); !errors.Is(err, delta.ErrConflict) {
			t.Errorf("a step that overlaps a committed one gives %v", err)
		}
		break
	}
	turns := 0
	for short, err := range f.steps(delta.FollowOptions{MaxVersions: 1}) {
		for long, err := range f.steps(plainly) {
			ok(copyStep(long, err))(t)
		}
		if turns++; !ok(copyStep(short, err))(t).Replayed || turns > 1 {
			t.Errorf("step %d of the overtaken process is no replay, or one too many", turns)
		}
	}
	wantRows(t, latest(t, f.output), nil, `{"n":1},{"n":2},{"n":3}`)
}

func TestAPositionBelongsToOneTable(t *testing.T) {
	f, other := newFollowing(t, nil), newFollowing(t, nil)
	f.add(1)
	other.add(1, 2, 3)
	f.want(plainly, nil, "1-1 [1]")
	other.output = f.output
	other.want(plainly, delta.ErrSourceReplaced)

	var position string
	for step, err := range f.source.Follow(t.Context(), "copy", nil, &delta.FollowOptions{StopWhenCaughtUp: true}) {
		position = ok(step, err)(t).Position
	}
	f.add(2)
	f.output, other.output = nil, nil
	f.want(delta.FollowOptions{After: position}, nil, "2-2 [2]")
	other.want(delta.FollowOptions{After: position}, delta.ErrSourceReplaced)
	f.want(delta.FollowOptions{After: position + "0"}, delta.ErrSourceReplaced)
}

func TestAFollowerRefusesBadOptions(t *testing.T) {
	f := newFollowing(t, nil)
	for message, opts := range map[string]delta.FollowOptions{
		"negative": {MaxVersions: -1}, "latest version is 0": {From: new(int64(2))}, "After must be empty": {After: "x"}, "nope": {Columns: []string{"nope"}},
	} {
		wantMessage(t, errorOf(f.catchUp(opts)), message)
	}
	for message, output := range map[string]*delta.Table{"its own output": f.source, "plain handle": f.output.Once("a", 1)} {
		f.output = output
		wantMessage(t, errorOf(f.catchUp(plainly)), message)
	}
	f.output = nil
	wantMessage(t, errorOf(f.catchUp(delta.FollowOptions{After: "7"})), "not the Position")
}

func TestAFollowerNamesWhatIsGone(t *testing.T) {
	behind := func(t *testing.T, properties map[string]string) *following {
		f := newFollowing(t, properties)
		f.want(plainly, nil, "0-0 []")
		f.add(1, 2)
		return f
	}
	synctest.Test(t, func(t *testing.T) {
		f, ctx := behind(t, nil), t.Context()
		ok(f.source.Optimize(ctx, nil))(t)
		time.Sleep(8 * 24 * time.Hour)
		ok(f.source.Vacuum(ctx, nil))(t)
		wantMessage(t, f.ending(plainly, fs.ErrNotExist), "VACUUM may have deleted it")

		f = behind(t, map[string]string{"delta.checkpointInterval": "3"})
		f.add(3, 4)
		time.Sleep(40 * 24 * time.Hour)
		f.add(5, 6)
		wantMessage(t, errorOf(f.catchUp(plainly)), "version 1 was cleaned up")
	})
	f := behind(t, feedOn)
	f.want(plainly, nil, "1-2 [1/insert/1 2/insert/2]")
	wantErased := func() {
		steps, err := f.catchUp(delta.FollowOptions{SkipChanges: true})
		if changes, err := f.source.Changes(t.Context(), 3, -1, nil); err == nil {
			if changes.Next() || changes.Err() == nil {
				t.Error("the feed has the changes of an erasure")
			}
			changes.Release()
		}
		if gone, _ := errors.AsType[*delta.VersionError](err); gone == nil || !gone.Erased || steps != nil {
			t.Errorf("an erasure gives %q and %v", steps, err)
		}
	}
	eraser := ok(delta.Open(t.Context(), f.source.Scope(), &delta.Options{AfterCommit: func(context.Context, delta.CommitEvent) { wantErased() }}))(t)
	ok(eraser.Erase(t.Context(), "n = 1"))(t)
}

func TestAFollowerWaitsCheaply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFollowing(t, nil)
		ctx, stop := context.WithCancel(t.Context())
		var versions []int64
		var end error
		follow := func() {
			for step, err := range f.source.Follow(ctx, "copy", f.output, nil) {
				if end = err; err == nil {
					versions, end = append(versions, step.To), step.Skip(ctx)
				}
			}
		}
		go follow()
		time.Sleep(time.Minute)
		f.probe.Reset()
		time.Sleep(time.Minute)
		if calls := len(f.probe.Calls()); calls > 30 {
			t.Errorf("a minute's wait made %d requests", calls)
		}
		f.add(1)
		time.Sleep(3 * time.Second)
		stop()
		synctest.Wait()
		if !slices.Equal(versions, []int64{0, 1}) || !errors.Is(end, context.Canceled) {
			t.Errorf("steps to %v, and then %v", versions, end)
		}

		ctx = t.Context()
		go follow()
		synctest.Wait()
		f.makeAgain(f.source.Scope())
		time.Sleep(3 * time.Second)
		synctest.Wait()
		if !errors.Is(end, delta.ErrSourceReplaced) {
			t.Errorf("a source that was made again gives %v", end)
		}
	})
}

func (f *following) makeAgain(scope *credentials.Scope) {
	must(f, scope.Delete(f.Context(), filesIn(f, scope, "")...))
	f.source = create(f, scope, "n bigint", nil)
	f.add(1, 2, 3)
}

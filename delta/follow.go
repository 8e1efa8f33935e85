package delta

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/google/uuid"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/delta/internal/txlog"
	"github.com/levee/levee/internal/table/seam"
)

// FollowOptions adjust [Table.Follow].
type FollowOptions struct {
	// Columns, Where and Args narrow the rows of each step, as in ScanOptions.
	Columns []string
	Where   string
	Args    []any

	// From is the first version to give, if there is no position yet. With nil, the
	// first step has the rows that the table has then.
	From *int64
	// After is the Position of the last step that was done, for a follower with no output table.
	After string
	// StopWhenCaughtUp ends the loop at the version that was the latest when it began.
	StopWhenCaughtUp bool

	// AddedRows gives the added rows even of a table that has a change feed.
	AddedRows bool
	// SkipChanges passes over a version that would fail with ErrRowsChanged, and over the rows that it adds.
	SkipChanges bool

	// A step ends after MaxVersions, by default 1000, or once its files have MaxBytes, by default
	// 256 MiB. It never splits a version. Under a row filter or a mask, bytes are not counted.
	MaxVersions, MaxBytes int64
	// Poll is the longest pause between two looks for a new version. The default is a
	// quarter of a second on local disk, and two seconds on an object store.
	Poll time.Duration
}

var (
	// ErrRowsChanged means that a version removed or changed rows, and that a follower cannot say which.
	ErrRowsChanged = errors.New("it removed or changed rows, which only the change feed can give")
	// ErrSourceReplaced means that a follower's position is not one of the table that it follows.
	ErrSourceReplaced = errors.New("the table is not the one that was followed so far")
)

// A Step is what some versions of a table brought. It is valid for one turn of the loop.
type Step struct {
	// From and To are its first and last version.
	From, To int64
	// Initial says that it has all the rows of version To, and that no step came before.
	Initial bool
	// Feed says that Rows are changes, with the three more columns of [Table.Changes].
	// Otherwise they are added rows. A follower stays with the kind that it began with.
	Feed bool
	// Rows have the columns of version To. The loop releases them.
	Rows *Scan
	// Output is the handle for the step's one write, which commits the position too, even with no rows.
	// It is nil for a follower with no output table.
	Output *Table
	// Position is what a follower with no output table stores, for FollowOptions.After.
	Position string
}

// Skip commits the step's position alone, so its rows are never given again.
func (s *Step) Skip(ctx context.Context) error {
	if s.Output == nil {
		return nil
	}
	return s.Output.commitPosition(ctx)
}

// Follow yields the table's new versions in steps, and waits when there are none.
// Versions that change no row, such as those of OPTIMIZE, are passed over.
//
// The follower's position is kept in the output table, under its name. Write each step's result
// through [Step.Output], or call [Step.Skip]: each row then counts once, whenever the program
// is stopped and run again. A step that has rows and gets neither ends the loop with an error.
// With a nil output, the caller stores [Step.Position].
//
// The loop ends with its first error, which is that of ctx once that is done.
func (t *Table) Follow(ctx context.Context, name string, output *Table, opts *FollowOptions) iter.Seq2[*Step, error] {
	given := *cmp.Or(opts, &FollowOptions{})
	return func(yield func(*Step, error) bool) {
		f := &follower{source: t, output: output, name: name, opts: given, run: uuid.NewString()}
		err := f.start(ctx)
		for more := true; more && err == nil; {
			more, err = f.turn(ctx, yield)
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

const (
	defaultStepVersions = 1000
	defaultStepBytes    = 256 << 20
	localPoll           = 250 * time.Millisecond
	remotePoll          = 2 * time.Second
	// idleSave is how often a position that has only passed over versions is committed, so
	// that it does not fall behind the cleanup of the log.
	idleSave = time.Hour
)

// A follower is one loop of Follow.
type follower struct {
	source, output *Table
	name, run      string
	opts           FollowOptions

	// watch keeps its grant, so that waiting is audited only when that is renewed. It reads no rows.
	watch  *credentials.Scope
	latest *Snapshot
	feed   bool

	next    int64                // the first version that is not done
	initial bool                 // the present rows are still to be given
	def     *tabledef.Definition // of version next or the one before; nil if it is not loaded

	stored  int64 // the position that the output has, or noPosition
	savedAt time.Time
}

func (f *follower) start(ctx context.Context) error {
	if err := f.checkOptions(); err != nil {
		return f.fail(err)
	}
	err := f.source.do(ctx, opFollow, func(scope *credentials.Scope) (err error) {
		f.watch = scope
		if f.latest, err = f.source.refresh(ctx, scope); err == nil && f.latest.Version() < 0 {
			return ErrNoTable
		}
		return err
	})
	if err != nil {
		return err
	}
	f.feed = !f.opts.AddedRows && f.latest.def.Enabled(tabledef.ChangeFeedProperty)
	if f.stored, err = f.readPosition(ctx); err != nil {
		return err
	}
	switch from := f.opts.From; {
	case f.stored != noPosition:
		f.next = f.stored + 1
	case from == nil:
		f.initial = true
	case *from > f.latest.Version()+1:
		return f.fail(fmt.Errorf("the option From is %d, and the latest version is %d", *from, f.latest.Version()))
	default:
		f.next = *from
	}
	return nil
}

func (f *follower) checkOptions() error {
	o := &f.opts
	switch {
	case !seam.IsJobName(f.name):
		return fmt.Errorf("the name of a follower is 1 to %d bytes of text, with no control character", seam.MaxJobName)
	case o.MaxVersions < 0 || o.MaxBytes < 0 || o.Poll < 0 || o.From != nil && *o.From < 0:
		return errors.New("none of From, MaxVersions, MaxBytes and Poll can be negative")
	case o.After != "" && f.output != nil:
		return errors.New("the output table keeps the position, so After must be empty")
	case f.output != nil && (f.output.step != nil || len(f.output.apps) > 0):
		return errors.New("the output must be a plain handle, and not one from Once or from a step")
	}
	o.MaxVersions, o.MaxBytes = cmp.Or(o.MaxVersions, defaultStepVersions), cmp.Or(o.MaxBytes, defaultStepBytes)
	if f.source.scope.Location().Scheme() == "file" {
		o.Poll = cmp.Or(o.Poll, localPoll)
	}
	o.Poll = cmp.Or(o.Poll, remotePoll)
	return nil
}

// fail is for an error that tells of no row and no file.
func (f *follower) fail(err error) error { return f.source.fail(opFollow.Verb, err) }

// turn gives at most one step, and reports whether to go on.
func (f *follower) turn(ctx context.Context, yield func(*Step, error) bool) (more bool, err error) {
	if err := ctx.Err(); err != nil {
		return false, f.fail(err)
	}
	if f.initial && f.latest.Schema().NumFields() == 0 { // it waits for its first load
		if f.next = f.latest.Version() + 1; f.opts.StopWhenCaughtUp {
			return false, nil
		}
		return true, f.source.conceal(ctx, opFollow, f.wait(ctx))
	}
	if !f.initial && f.next > f.latest.Version() {
		if err := f.savePassed(ctx); err != nil || f.opts.StopWhenCaughtUp {
			return false, err
		}
		return true, f.source.conceal(ctx, opFollow, f.wait(ctx))
	}
	// Admitted after the latest version was seen, so no step gets past a policy that came with its rows.
	step, rescan, err := f.nextStep(ctx)
	if step == nil || err != nil {
		return true, err
	}
	defer step.Rows.Release()
	handed := *step // the caller may change its own
	if !yield(&handed, nil) {
		return false, nil
	}
	return true, f.settle(ctx, step, rescan)
}

// wait returns once there is a later version. Its pauses start short, as commits come in bursts.
func (f *follower) wait(ctx context.Context) error {
	for pause := f.opts.Poll / 16; ; pause = min(2*pause+1, f.opts.Poll) {
		latest, err := f.source.refresh(ctx, f.watch)
		if err != nil {
			return err
		} else if latest.ID() != f.latest.ID() || latest.Version() < f.latest.Version() {
			return seam.Harmless{Err: sourceReplaced("it was made again, or put back from a copy")}
		} else if f.latest = latest; latest.Version() >= f.next {
			return nil
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func sourceReplaced(why string) error {
	return fmt.Errorf("%w: %s; to start afresh from its present rows, give the follower a new name", ErrSourceReplaced, why)
}

// settle sees to it that the output has a step's position, before the next step is made.
func (f *follower) settle(ctx context.Context, step *Step, rescan stepScan) error {
	if f.output == nil {
		return nil
	}
	stored := f.positionIn(f.output.lastSeen())
	if stored < step.To { // a commit whose outcome was unknown may have landed
		now, err := f.output.Snapshot(ctx)
		if err != nil {
			return err
		}
		stored = f.positionIn(now)
	}
	if stored < step.To {
		if err := f.checkEmpty(ctx, step, rescan); err != nil {
			return err
		} else if err := step.Skip(ctx); err != nil {
			return err
		}
		stored = f.positionIn(f.output.lastSeen())
	}
	f.stored, f.savedAt = stored, time.Now()
	if stored > step.To { // another process runs under the same name
		f.next, f.def = stored+1, nil
	}
	return nil
}

func (f *follower) checkEmpty(ctx context.Context, step *Step, rescan stepScan) error {
	rows, err := produce(ctx, f.source, opFollow, func(scope *credentials.Scope) (*Scan, error) { return rescan(scope, 1) })
	if err != nil {
		return err
	}
	defer rows.Release()
	if rows.Next() {
		return f.fail(fmt.Errorf("the step of versions %d to %d has rows, and was not committed; write through its Output, or call its Skip", step.From, step.To))
	}
	return rows.Err()
}

// savePassed commits a position that has moved with no step, if that is due.
func (f *follower) savePassed(ctx context.Context) error {
	passed := f.next - 1
	if f.output == nil || passed <= f.stored || !f.opts.StopWhenCaughtUp && time.Since(f.savedAt) < idleSave {
		return nil
	}
	if err := f.outputAt(passed, nil).commitPosition(ctx); err != nil {
		return err
	}
	f.stored, f.savedAt = f.positionIn(f.output.lastSeen()), time.Now()
	if f.stored > passed {
		f.next, f.def = f.stored+1, nil
	}
	return nil
}

// at loads a version of the source, which must still be the same table.
func (f *follower) at(ctx context.Context, scope *credentials.Scope, version int64) (*Snapshot, error) {
	if version == f.latest.Version() {
		return f.latest, nil
	}
	s, err := f.source.load(ctx, scope, version)
	if errors.Is(err, txlog.ErrNoTable) || err == nil && s.ID() != f.latest.ID() {
		return nil, seam.Harmless{Err: sourceReplaced(fmt.Sprintf("version %d is another table's", version))}
	}
	return s, err
}

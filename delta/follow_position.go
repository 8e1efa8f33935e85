package delta

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/internal/types"
)

// A follower's position is the last version that it has done. The output keeps it as the version
// of the application levee.follow/<name>/<feed or rows>/<the source's id>, which never expires.
//
// A follower stays with the kind of rows that it began with. A program that was written for added
// rows would otherwise count deleted ones as new, once somebody turned the feed on.

const noPosition = -1

func (f *follower) appPrefix() string { return "levee.follow/" + url.PathEscape(f.name) + "/" }

func (f *follower) appID() string { return f.appPrefix() + f.subject() }

// subject says what the positions are of.
func (f *follower) subject() string {
	if f.feed {
		return "feed/" + f.latest.ID()
	}
	return "rows/" + f.latest.ID()
}

// resume takes the subject of a stored position, and reports whether that is the source's.
func (f *follower) resume(subject string) bool {
	f.feed = strings.HasPrefix(subject, "feed/")
	return subject == f.subject()
}

func (f *follower) positionIn(output *Snapshot) int64 { return positionOf(output, f.appID()) }

func positionOf(output *Snapshot, app string) int64 {
	if version, ok := output.AppVersion(app); ok {
		return version
	}
	return noPosition
}

// readPosition gives the stored position, once it is known to be one of the source.
func (f *follower) readPosition(ctx context.Context) (position int64, err error) {
	if f.output == nil {
		position, err = f.parsePosition(f.opts.After)
	} else {
		position, err = f.loadPosition(ctx)
	}
	if err == nil && f.feed && f.opts.AddedRows {
		err = f.fail(errors.New("the follower began with the change feed, and stays with it; for AddedRows, start afresh under a new name"))
	}
	if err != nil || position <= f.latest.Version() {
		return position, err
	}
	// Another process of the same name may have gone on since the source was looked at.
	latest, err := f.source.refresh(ctx, f.watch)
	if err != nil {
		return 0, f.source.conceal(ctx, opFollow, err)
	} else if latest.ID() != f.latest.ID() || position > latest.Version() {
		return 0, f.fail(sourceReplaced(fmt.Sprintf("it ends at version %d, and the follower has done version %d", latest.Version(), position)))
	}
	f.latest = latest
	return position, nil
}

func (f *follower) parsePosition(text string) (int64, error) {
	if text == "" {
		return noPosition, nil
	}
	at := strings.LastIndexByte(text, '@')
	version, err := strconv.ParseInt(text[at+1:], 10, 64)
	if at < 0 || err != nil || version < 0 {
		return 0, f.fail(fmt.Errorf("the option After is %q, which is not the Position of a step", text))
	} else if !f.resume(text[:at]) {
		return 0, f.fail(fmt.Errorf("%w: After is a position of another; to start afresh from its present rows, leave it empty", ErrSourceReplaced))
	}
	return version, nil
}

func (f *follower) loadPosition(ctx context.Context) (int64, error) {
	output, err := f.output.Snapshot(ctx)
	if err != nil {
		return 0, err
	} else if output.ID() == f.latest.ID() {
		return 0, f.fail(errors.New("a table cannot be its own output, as each step would bring another"))
	}
	for _, txn := range output.state.Txns() {
		if subject, own := strings.CutPrefix(txn.AppID, f.appPrefix()); own && f.resume(subject) {
			return txn.Version, nil
		} else if own {
			return 0, f.fail(sourceReplaced(fmt.Sprintf("%s has a position of the follower %q in a table with another id", f.output.scope, f.name)))
		}
	}
	return noPosition, nil
}

// A stepMark moves a position from one version to another. Once alone would let two processes
// of the same name commit steps that overlap, if the later commit reached further.
type stepMark struct {
	app      string
	from, to int64
	followed *seam.Followed // nil if there are no rows
	landed   atomic.Bool
}

// outputAt gives the handle that commits a position, with rows that may be nil.
func (f *follower) outputAt(position int64, rows *Scan) *Table {
	output := *f.output
	output.apps = []*AppVersion{{ID: f.appID(), Version: position, NeverExpires: true}}
	output.step = &stepMark{app: f.appID(), from: f.stored, to: position}
	if rows != nil {
		output.step.followed = &seam.Followed{Name: f.name, Run: f.run, Source: seam.SourceOf(rows), Columns: types.ColumnNames(rows.Schema())}
	}
	return &output
}

// The methods of a nil stepMark do nothing.

// admit refuses the operations that would commit the position without the step's rows.
func (m *stepMark) admit(op seam.Op) error {
	switch op.Operation() {
	case "ALTER", "OPTIMIZE", "VACUUM", "RESTORE", "ERASE", "STREAM":
		if m != nil {
			return errors.New("a step's Output only writes its rows; use the handle that Follow was given")
		}
	}
	return nil
}

// check says whether the step may follow a version of the output, or else is a replay there.
func (m *stepMark) check(s *Snapshot) error {
	if m == nil {
		return nil
	} else if m.landed.Load() {
		return harmlessf("the step is committed already, and its Output takes one write; make the two into one, or give each a follower of its own")
	} else if now := positionOf(s, m.app); now != m.from && now < m.to {
		return &ConflictError{Kind: ConflictApp, Version: s.Version(), Subject: m.app}
	}
	return nil
}

func (m *stepMark) land() {
	if m != nil {
		m.landed.Store(true)
	}
}

// describe adds the step to the origins of its commit.
func (m *stepMark) describe(origins seam.Origins) seam.Origins {
	if m != nil {
		origins.Followed = m.followed
	}
	return origins
}

// commitPosition makes a version that has only the handle's position.
func (t *Table) commitPosition(ctx context.Context) error {
	_, err := operate(ctx, t, opSkip, &WriteResult{}, func(*Tx) (summary, error) { return summary{operation: "FOLLOW"}, nil })
	return err
}

package session

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/metastore/policy"
)

// refuse denies a feature of a protected table.
func (t *target) refuse(ctx context.Context, action credentials.Action, feature string) error {
	// The metastore never grants such a table's files. Asking puts that in the audit log.
	request := credentials.Request{Principal: t.scope.Principal(), Action: action, Location: t.scope.Location(), Table: t.name}
	if !t.inView { // the reader's own log must not name what lies behind a view
		_, _ = t.lake.metastore.Authorize(ctx, request)
	}
	return &metastore.DeniedError{
		Principal: request.Principal,
		Object:    metastore.Table(t.name),
		Reason:    fmt.Sprintf("table %s has a row filter or a column mask, which rules out %s", t.name, feature),
	}
}

// checkSorting closes a table that has been sorted by what its masks hide from the reader.
// Only its files tell of that, so the rules' Shape does not.
func (p *scanPlan) checkSorting(ctx context.Context) error {
	if p.snapshot == nil || p.enforcer == nil || !p.enforcer.HidesValues() {
		return nil
	}
	var sorted policy.Shape
	for file, err := range p.snapshot.Files(ctx) {
		if err != nil {
			return p.conceal(ctx, err)
		}
		for _, path := range file.SortedBy() {
			sorted.Arrange("sorted", policy.TopColumn(path))
		}
	}
	if err := p.enforcer.CheckLayout(p.columns, sorted); err != nil {
		return p.scanFailed(err)
	}
	return nil
}

// revealable are the kinds of failure that say nothing of a table's rows.
var revealable = []error{
	context.Canceled, context.DeadlineExceeded, fs.ErrPermission, fs.ErrNotExist, errors.ErrUnsupported,
	delta.ErrOutcomeUnknown, delta.ErrNoTable, delta.ErrCorrupt, copyinto.ErrCorruptLedger,
}

// conceal replaces an error from the files of a protected table, since it may
// quote a row, a statistic, or the partition values in a file's name. Nothing of
// it stays in the chain but its kind, which is also all that the host's logger gets.
func (t *target) conceal(ctx context.Context, err error) error {
	if err == nil || t.rules == nil {
		return err
	}
	if denied, ok := errors.AsType[*metastore.DeniedError](err); ok && denied.Privilege != "" {
		return denied
	}
	t.lake.discreet.WarnContext(ctx, "the files of a protected table failed", "table", t.name, "principal", t.scope.Principal(), "error", err)
	return fmt.Errorf("levee: %s: %w (the table has a row filter or a column mask, so the details are withheld)", t.name, kindOf(err, "its files cannot be read"))
}

// kindOf gives what may be told of an error.
func kindOf(err error, otherwise string) error {
	if i := slices.IndexFunc(revealable, func(kind error) bool { return errors.Is(err, kind) }); i >= 0 {
		return revealable[i]
	}
	return errors.New(otherwise)
}

// concealDamage is conceal for adding rows to a Delta table. That reads no stored
// row, so its errors are about the caller's own unless the log is damaged.
func (t *target) concealDamage(ctx context.Context, err error) error {
	if errors.Is(err, delta.ErrCorrupt) || errors.Is(err, copyinto.ErrCorruptLedger) {
		return t.conceal(ctx, err)
	}
	return err
}

// appendOptions are those of a Delta table that is added to. A protected one
// keeps its columns, as its policies were checked against their types.
func (t *target) appendOptions(ctx context.Context) (*delta.Options, error) {
	opts := t.lake.tables
	if t.rules == nil {
		return &opts, nil
	}
	snapshot, err := t.latest(ctx)
	if err != nil {
		return nil, err
	}
	opts.Logger = t.lake.discreet
	opts.BeforeCommit = func(ctx context.Context, commit delta.CommitEvent) error {
		sameColumns := arrow.TypeEqual(arrow.StructOf(commit.Schema.Fields()...), arrow.StructOf(snapshot.Schema().Fields()...))
		if !sameColumns || commit.Operation == "SET TBLPROPERTIES" { // a load turns on column mapping before it adds a column
			return t.refuse(ctx, credentials.Write, "a change of its columns")
		}
		if hook := t.lake.tables.BeforeCommit; hook != nil {
			return hook(ctx, commit)
		}
		return nil
	}
	return &opts, nil
}

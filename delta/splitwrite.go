package delta

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/google/uuid"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/rules"
	"github.com/levee/levee/delta/internal/stats"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/delta/internal/txlog"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/storage"
)

// splitFormat is the version of the JSON of plans and receipts.
const splitFormat = 1

// ErrStalePlan means that the table's definition has changed since the plan
// was made, or that its log no longer reaches back to then.
var ErrStalePlan = errors.New("the write plan is stale")

// A WritePlan spreads one append over processes or machines. It travels as JSON,
// and holds no secret and no right: each worker needs a Scope of its own.
type WritePlan struct {
	wire planJSON
	def  *tabledef.Definition
}

type planJSON struct {
	Format     int              `json:"format"`
	ID         string           `json:"id"`
	Table      storage.Location `json:"table"`
	Version    int64            `json:"version"`
	Tasks      int              `json:"tasks"`
	Protocol   *action.Protocol `json:"protocol"`
	Metadata   *action.Metadata `json:"metadata"`
	Clustering [][]string       `json:"clustering,omitempty"`
}

// A WriteReceipt lists the files that one task wrote. It travels as JSON.
type WriteReceipt struct{ wire receiptJSON }

type receiptJSON struct {
	Format int           `json:"format"`
	Plan   string        `json:"plan"`
	Task   int           `json:"task"`
	Files  []*action.Add `json:"files"`
}

// PlanWrite plans an append of so many tasks. Workers call [WritePlan.Write],
// and one caller gives their receipts to [Table.CommitWrite].
func (t *Table) PlanWrite(ctx context.Context, tasks int) (*WritePlan, error) {
	tx, err := t.Begin(ctx)
	if err != nil {
		return nil, err
	}
	def := tx.def
	switch {
	case tasks < 1:
		err = errors.New("a plan needs at least one task")
	case tx.base.Version() < 0:
		err = ErrNoTable
	case tx.hasIdentity():
		err = fmt.Errorf("separate workers cannot number an identity column: %w", errors.ErrUnsupported)
	}
	if err != nil {
		return nil, t.fail("plan a write to", err)
	}
	metadata := *def.Metadata // less the user's own properties, which may hold anything
	metadata.Configuration = maps.Clone(metadata.Configuration)
	maps.DeleteFunc(metadata.Configuration, func(key, _ string) bool { return !strings.HasPrefix(key, "delta.") })
	wire := planJSON{splitFormat, uuid.NewString(), t.scope.Location(), tx.base.Version(), tasks, def.Protocol, &metadata, tx.base.clusteringColumns()}
	return &WritePlan{wire, def}, nil
}

// Table is the location that a worker's Scope must have.
func (p *WritePlan) Table() storage.Location { return p.wire.Table }

// Schema gives the table's columns.
func (p *WritePlan) Schema() *arrow.Schema { return p.def.Logical }

// Tasks is the number of tasks, which count from 0.
func (p *WritePlan) Tasks() int { return p.wire.Tasks }

// Write stores one task's rows, as [Writer.Write] takes them. Nobody sees them
// yet. A task may be run again: only one of its receipts is committed, and
// VACUUM collects the files of the others.
func (p *WritePlan) Write(ctx context.Context, scope *credentials.Scope, task int, rows array.RecordReader) (*WriteReceipt, error) {
	t := newTable(scope, nil)
	if scope.Location() != p.wire.Table || task < 0 || task >= p.wire.Tasks {
		return nil, t.fail("write", fmt.Errorf("the plan has no task %d there; it has %d for %s", task, p.wire.Tasks, p.wire.Table))
	}
	scope, err := scope.Begin(ctx, credentials.Write)
	if err != nil {
		return nil, t.fail("write", err)
	}
	tx := &Tx{table: t, scope: scope, base: &Snapshot{t, txlog.Empty(), p.def}, def: p.def, rules: rules.New(ctx, p.def)}
	w, err := tx.insert(ctx, rows, insertion{statsAlso: p.wire.Clustering})
	if err != nil {
		tx.Rollback(ctx)
		return nil, t.fail("write", err)
	}
	receipt := receiptJSON{Format: splitFormat, Plan: p.wire.ID, Task: task}
	for _, f := range w.files {
		receipt.Files = append(receipt.Files, f.Add)
	}
	return &WriteReceipt{receipt}, nil
}

// CommitWrite adds the files of a plan's tasks as one version. It needs a
// receipt for every task, and takes the first for each. A plan commits once:
// called again, from any process, the outcome is Replayed.
func (t *Table) CommitWrite(ctx context.Context, plan *WritePlan, receipts []*WriteReceipt) (*WriteResult, error) {
	return produce(ctx, t, onFiles("commit to", "a write plan"), func(scope *credentials.Scope) (*WriteResult, error) {
		result, err := t.commitPlan(ctx, scope, plan, receipts)
		if _, gone := errors.AsType[*txlog.VersionError](err); gone || errors.Is(err, ErrConflict) {
			err = fmt.Errorf("%w: %v", ErrStalePlan, err)
		}
		return result, err
	})
}

func (t *Table) commitPlan(ctx context.Context, scope *credentials.Scope, plan *WritePlan, receipts []*WriteReceipt) (*WriteResult, error) {
	files, err := plan.filesOf(receipts)
	if err != nil {
		return nil, err
	}
	base, err := t.load(ctx, scope, plan.wire.Version)
	if err != nil {
		return nil, err
	}
	if base.ID() != plan.def.Metadata.ID {
		return nil, fmt.Errorf("%w: it is for another table", ErrStalePlan)
	}
	if err := errors.Join(base.def.CheckWritable(), checkStaged(ctx, scope, files)); err != nil {
		return nil, err
	}
	var result WriteResult
	for _, f := range files {
		result.Rows, result.Files, result.Bytes = result.Rows+stats.Rows(f), result.Files+1, result.Bytes+f.Size
	}
	tx := &Tx{table: t, scope: scope, base: base, def: base.def, rules: rules.New(ctx, base.def), added: files, plan: plan.wire.ID}
	s := tx.writeSummary("Append")
	if len(files) == 0 && len(t.apps) == 0 {
		latest, err := t.refresh(ctx, scope)
		if err != nil {
			return nil, err
		}
		return &WriteResult{Outcome: Outcome{Version: latest.Version()}}, nil
	}
	s.parameters[planParameter] = tx.plan
	outcome, err := tx.commit(ctx, &CommitOptions{Parameters: s.parameters, Metrics: metricsText(result.metrics())})
	return settle(&result, outcome, err)
}

func (p *WritePlan) filesOf(receipts []*WriteReceipt) ([]*action.Add, error) {
	byTask := map[int]*WriteReceipt{}
	for _, r := range slices.Backward(receipts) {
		if r == nil || r.wire.Plan != p.wire.ID {
			return nil, errors.New("a receipt is missing, or is of another plan")
		}
		byTask[r.wire.Task] = r
	}
	var files []*action.Add
	for task := range p.wire.Tasks {
		if byTask[task] == nil {
			return nil, fmt.Errorf("there is no receipt for task %d of %d", task, p.wire.Tasks)
		}
		files = append(files, byTask[task].wire.Files...)
	}
	return files, nil
}

// checkStaged makes sure that the files are a Writer's, and are still there.
func checkStaged(ctx context.Context, scope *credentials.Scope, files []*action.Add) error {
	return exec.Each(ctx, exec.Items(files), remoteWorkers, func(ctx context.Context, _, _ int, f *action.Add) error {
		name, err := action.DecodePath(f.Path)
		if err != nil || !datafile.IsOwnName(name) || !f.DataChange || f.DeletionVector != nil || stats.Rows(f) < 0 {
			return fmt.Errorf("a receipt names %q, which no worker wrote", f.Path)
		}
		obj, err := scope.Stat(ctx, name)
		if err == nil && obj.Size != f.Size {
			err = fmt.Errorf("%s has %d bytes, and its receipt says %d", obj.Location, obj.Size, f.Size)
		}
		return err
	})
}

// planParameter names a commit's plan in the history. The txnId cannot: racing
// commits of one plan may list different files, and each must know if it won.
const planParameter = "writePlan"

// planLanded reports whether a commit after a version is that of the transaction's plan.
func (tx *Tx) planLanded(ctx context.Context, scope *credentials.Scope, after int64, latest *Snapshot) (bool, error) {
	for version := after + 1; tx.plan != "" && version <= latest.Version(); version++ {
		if info, err := txlog.ReadInfo(ctx, scope, version); err != nil || info != nil && info.OperationParameters[planParameter] == tx.plan {
			return err == nil, err
		}
	}
	return false, nil
}

// MarshalJSON implements json.Marshaler.
func (p *WritePlan) MarshalJSON() ([]byte, error) { return json.Marshal(p.wire) }

// UnmarshalJSON implements json.Unmarshaler.
func (p *WritePlan) UnmarshalJSON(data []byte) (err error) {
	if err := decodeSplit("write plan", data, &p.wire); err != nil {
		return err
	}
	if p.wire.ID == "" || p.wire.Protocol == nil || p.wire.Metadata == nil {
		return errors.New("delta: the write plan is incomplete")
	}
	if p.def, err = tabledef.New(p.wire.Protocol, p.wire.Metadata); err != nil {
		return err
	}
	return p.def.CheckWritable()
}

// MarshalJSON implements json.Marshaler.
func (r *WriteReceipt) MarshalJSON() ([]byte, error) { return json.Marshal(r.wire) }

// UnmarshalJSON implements json.Unmarshaler.
func (r *WriteReceipt) UnmarshalJSON(data []byte) error {
	if err := decodeSplit("write receipt", data, &r.wire); err != nil || !slices.Contains(r.wire.Files, nil) {
		return err
	}
	return errors.New("delta: the write receipt is incomplete")
}

func decodeSplit(what string, data []byte, into any) error {
	var header struct{ Format int }
	err := json.Unmarshal(data, &header)
	if err == nil && header.Format != splitFormat {
		err = fmt.Errorf("its format is %d, and this Levee reads format %d", header.Format, splitFormat)
	}
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		return fmt.Errorf("delta: %s: %w", what, err)
	}
	return nil
}

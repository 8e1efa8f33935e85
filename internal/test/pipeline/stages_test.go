package pipeline

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/levee/levee"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

const (
	bronze = "main.default.bronze"
	silver = "main.default.silver"
	gold   = "main.default.gold"
)

// An order is what a process is started for.
type order struct {
	site
	Stage string
	// Crashes seeds the commits at which the process kills itself.
	Crashes uint64
	// Finish has it do what is left and exit, with no crash.
	Finish bool
	// Unneeded is a time before which no stage needs a file that is not in its table.
	Unneeded time.Time
}

const orderVariable = "LEVEE_PIPELINE_ORDER"

// stages are in the order in which they finish.
var stages = []struct {
	name      string
	principal credentials.Principal
	run       func(order, context.Context, *levee.Session) error
}{
	{"source", "", order.produce}, {"writer", "etl", order.write}, {"applier", "etl", order.apply}, {"summer", "analyst", order.sum},
	{"optimizer", "janitor", order.optimize}, {"vacuum", "janitor", order.vacuum},
}

func TestMain(m *testing.M) {
	text := os.Getenv(orderVariable)
	if text == "" {
		os.Exit(m.Run())
	}
	var o order
	err := json.Unmarshal([]byte(text), &o)
	if err == nil {
		err = o.run(context.Background())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func (o order) run(ctx context.Context) error {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(o.Seed, o.Crashes))
	crash := func() {
		mu.Lock()
		defer mu.Unlock()
		if self, err := os.FindProcess(os.Getpid()); err == nil && !o.Finish && random.IntN(25) == 0 {
			_ = self.Kill()
			time.Sleep(time.Minute)
		}
	}
	opts := o.options()
	opts.BeforeCommit = func(context.Context, delta.CommitEvent) error { crash(); return nil }
	opts.AfterCommit = func(context.Context, delta.CommitEvent) { crash() }
	lake, err := levee.Open(ctx, o.metastore(), opts)
	if err != nil {
		return err
	}
	for _, stage := range stages {
		if stage.name == o.Stage {
			err = stage.run(o, ctx, lake.As(stage.principal))
		}
	}
	return errors.Join(err, lake.Close())
}

func (s site) log(partition int) string {
	return filepath.Join(s.Folder, fmt.Sprint(partition, ".log"))
}

// readLog gives the whole lines of a partition's log.
func (s site) readLog(partition int) ([][]byte, error) {
	text, err := os.ReadFile(s.log(partition))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	lines := bytes.SplitAfter(text, []byte("\n"))
	return lines[:len(lines)-1], err
}

// produce appends the events to their logs, at a pace that lasts for the storm.
func (o order) produce(context.Context, *levee.Session) error {
	const burst = 10
	for logs := eventsOf(o.Seed); ; time.Sleep(storm * burst / eventsPerPartition) {
		for partition, events := range logs {
			lines, err := o.readLog(partition)
			if events = events[len(lines):]; !o.Finish {
				events = events[:min(burst, len(events))]
			}
			var text bytes.Buffer
			for _, e := range events {
				err = errors.Join(err, json.NewEncoder(&text).Encode(e))
			}
			file, openErr := os.OpenFile(o.log(partition), os.O_CREATE|os.O_WRONLY, 0o600)
			if err = errors.Join(err, openErr); err != nil {
				return err
			}
			_, err = file.WriteAt(text.Bytes(), int64(len(bytes.Join(lines, nil)))) // over a line that a kill has cut
			if err = errors.Join(err, file.Close()); err != nil {
				return err
			}
		}
		if o.Finish {
			return nil
		}
	}
}

// write streams the logs into bronze. A partition's position is the number of its lines that were read.
func (o order) write(ctx context.Context, s *levee.Session) error {
	table, err := s.Table(ctx, bronze)
	if err != nil {
		return err
	}
	stream, err := table.OpenStream(ctx, "events", &delta.StreamOptions{Interval: 100 * time.Millisecond, OnBadRow: func(bad delta.BadRow) error {
		if e, _ := bad.Struct.(event); e.Amount >= 0 {
			return bad.Err
		}
		return nil
	}})
	if err != nil {
		return err
	}
	for read := stream.Positions(); ; time.Sleep(40 * time.Millisecond) {
		for partition := range partitions {
			name := strconv.Itoa(partition)
			lines, err := o.readLog(partition)
			events := make([]event, len(lines[read[name]:]))
			for i, line := range lines[read[name]:] {
				err = errors.Join(err, json.Unmarshal(line, &events[i]))
			}
			if err == nil && len(events) > 0 {
				read[name] = int64(len(lines))
				err = delta.StreamRows(ctx, stream, events, delta.SourcePosition{Partition: name, Offset: read[name]})
			}
			if err != nil {
				return err
			}
		}
		if o.Finish {
			return stream.Close(ctx)
		}
	}
}

func (o order) follow(ctx context.Context, s *levee.Session, from, to string, write func(*delta.Step) error) error {
	source, errFrom := s.Table(ctx, from)
	output, errTo := s.Table(ctx, to)
	if err := errors.Join(errFrom, errTo); err != nil {
		return err
	}
	for step, err := range source.Follow(ctx, o.Stage, output, &delta.FollowOptions{StopWhenCaughtUp: o.Finish, MaxVersions: 20, Poll: 100 * time.Millisecond}) {
		if err == nil {
			err = write(step)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (o order) apply(ctx context.Context, s *levee.Session) error {
	return o.follow(ctx, s, bronze, silver, func(step *delta.Step) error {
		_, err := step.Output.ApplyChanges(ctx, step.Rows, delta.ApplyOptions{
			Keys: []string{"ID"}, SequenceBy: []string{"Seq"}, DeleteWhen: "Op = 'delete'", Except: []string{"Op", "Part", "Line"},
		})
		return err
	})
}

// sum adds silver's changes to gold's totals, so a step that is lost or repeated shows there for good.
func (o order) sum(ctx context.Context, s *levee.Session) error {
	type change struct {
		Region, Email string
		Amount        int64
		Kind          string `delta:"_change_type"`
	}
	signs := map[string]int64{"insert": 1, "update_postimage": 1, "delete": -1, "update_preimage": -1}
	return o.follow(ctx, s, silver, gold, func(step *delta.Step) error {
		moves := totals{}
		for c, err := range delta.DecodeRows[change](step.Rows) {
			if err != nil {
				return err
			} else if !strings.HasPrefix(c.Email, "****") {
				return fmt.Errorf("the mask let %q through", c.Email)
			}
			moves.add(group{c.Region, c.Email}, signs[c.Kind], c.Amount)
		}
		rows, err := delta.EncodeRows(delta.RowsOf(moves.rows()), nil)
		if err != nil {
			return err
		}
		defer rows.Release()
		_, err = step.Output.Merge(ctx, rows, "target.region = source.region AND target.email = source.email", []delta.MergeClause{
			delta.WhenMatched().And("target.customers + source.customers = 0").Delete(),
			delta.WhenMatched().Update(delta.Set("customers", "target.customers + source.customers"), delta.Set("amount", "target.amount + source.amount")),
			delta.WhenNotMatched().And("source.customers <> 0").InsertAll(),
		}, nil)
		return err
	})
}

func (o order) optimize(ctx context.Context, s *levee.Session) error {
	return o.maintain(ctx, s, func(table *delta.Table) error {
		if _, err := table.Optimize(ctx, nil); !errors.Is(err, delta.ErrConflict) { // it gives way to changes
			return err
		}
		return nil
	})
}

func (o order) vacuum(ctx context.Context, s *levee.Session) error {
	return o.maintain(ctx, s, func(table *delta.Table) error {
		_, err := table.Vacuum(ctx, &delta.VacuumOptions{Retention: new(max(time.Since(o.Unneeded), 0)), AllowShortRetention: true})
		return err
	})
}

func (o order) maintain(ctx context.Context, s *levee.Session, do func(*delta.Table) error) error {
	for ; ; time.Sleep(300 * time.Millisecond) {
		for _, i := range rand.New(rand.NewPCG(o.Seed, o.Crashes)).Perm(3) { // a kill may come before the last
			table, err := s.Table(ctx, []string{bronze, silver, gold}[i])
			if err == nil {
				err = do(table)
			}
			if err != nil {
				return err
			}
		}
		if o.Finish {
			return nil
		}
	}
}

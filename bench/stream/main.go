// Stream writes events to a new table, one call for each, and prints a line of JSON for each fifth of them.
//
//	stream [-rate N] [-rows N] [-by-hand] TABLE EVENTS
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"log"
	"os"
	"runtime/metrics"
	"strconv"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

var (
	rate       = flag.Int64("rate", 0, "events a second that the source gives; 0 for no limit")
	commitRows = flag.Int64("rows", 0, "rows of a commit; 0 for a commit each second")
	byHand     = flag.Bool("by-hand", false, "gather a slice and append it, in place of a Stream")
)

type event struct {
	ID, User int64
	At       time.Time
	Kind     string
	Amount   float64
	Mobile   bool
}

var (
	kinds      = []string{"view", "click", "search", "add_to_cart", "purchase"}
	partitions = []string{"events-0", "events-1", "events-2", "events-3"}
)

func eventOf(id int64) event {
	hash := int64(uint64(id) * 0x9e3779b97f4a7c15 >> 24)
	return event{id, hash % 1_000_000, time.UnixMicro(1.7e15 + id), kinds[hash%5], float64(hash%100_000) / 100, hash%3 == 0}
}

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	events, err := strconv.ParseInt(flag.Arg(1), 10, 64)
	if err != nil || events < 5 {
		return errors.New("usage: stream [flags] TABLE EVENTS")
	}
	columns, err := delta.SchemaOf[event]()
	if err != nil {
		return err
	}
	table, err := delta.Create(ctx, credentials.Local(flag.Arg(0)), columns, nil)
	if err != nil {
		return err
	}
	write, finish := appendByHand(ctx, table)
	if !*byHand {
		stream, err := table.OpenStream(ctx, "bench", &delta.StreamOptions{Rows: *commitRows})
		if err != nil {
			return err
		}
		one := make([]event, 1)
		write = func(e event) error {
			one[0] = e
			return delta.StreamRows(ctx, stream, one, delta.SourcePosition{Partition: partitions[e.ID%4], Offset: e.ID})
		}
		finish = func() error { return stream.Close(ctx) }
	}
	start := time.Now()
	for fifth := range int64(5) {
		var s stretch
		for id := events * fifth / 5; id < events*(fifth+1)/5; id++ {
			if err := write(eventOf(id)); err != nil {
				return err
			}
			if id%4096 == 0 {
				if s.sampleHeap(); *rate > 0 {
					time.Sleep(time.Until(start.Add(time.Duration(id * 1e9 / *rate))))
				}
			}
		}
		if fifth == 4 {
			if err := finish(); err != nil {
				return err
			}
		}
		s.Events, s.Seconds = events*(fifth+1)/5, time.Since(start).Seconds()
		if err := s.print(ctx, table); err != nil {
			return err
		}
	}
	return nil
}

// appendByHand is what a job does without a Stream. It compacts nothing.
func appendByHand(ctx context.Context, table *delta.Table) (write func(event) error, flush func() error) {
	var held []event
	last := time.Now()
	flush = func() error {
		if len(held) == 0 {
			return nil
		}
		_, err := delta.AppendRows(ctx, table.Once("bench", held[len(held)-1].ID), delta.RowsOf(held), nil)
		held, last = held[:0], time.Now()
		return err
	}
	return func(e event) error {
		if held = append(held, e); int64(len(held)) == *commitRows || len(held)%4096 == 0 && time.Since(last) >= time.Second {
			return flush()
		}
		return nil
	}, flush
}

// A stretch has the totals at the end of a part of the run, and the most live heap within it.
type stretch struct {
	Events, Version, Files int64
	Seconds                float64
	Heap                   uint64
}

func (s *stretch) sampleHeap() {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	s.Heap = max(s.Heap, sample[0].Value.Uint64())
}

func (s *stretch) print(ctx context.Context, table *delta.Table) error {
	snapshot, err := table.Snapshot(ctx)
	if err != nil {
		return err
	}
	for _, err := range snapshot.Files(ctx) {
		if err != nil {
			return err
		}
		s.Files++
	}
	s.Version = snapshot.Version()
	return json.NewEncoder(os.Stdout).Encode(s)
}

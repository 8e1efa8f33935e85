// Command functions is Levee's side of the benchmark of scalar functions.
//
//	functions [-profile FILE] [-runs N] ROWS.arrow EXPRESSION...
//
// It evaluates each expression on the batches of an Arrow file, and prints a JSON list
// of the seconds that its fastest run took. It fails if cases.tsv leaves out a built-in.
package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
)

//go:embed cases.tsv
var cases string

func main() {
	profile, runs := flag.String("profile", "", "file for a CPU profile"), flag.Int("runs", 3, "runs of each expression")
	if flag.Parse(); flag.NArg() < 2 {
		log.Fatal("usage: functions [-profile FILE] [-runs N] ROWS.arrow EXPRESSION...")
	}
	runtime.GOMAXPROCS(1) // so the collector's work counts too
	if err := run(flag.Arg(0), flag.Args()[1:], *runs, *profile); err != nil {
		log.Fatal(err)
	}
}

func run(path string, texts []string, runs int, profile string) error {
	if err := checkCases(); err != nil {
		return err
	}
	batches, err := readBatches(path)
	if err != nil {
		return err
	}
	growHeap()
	if profile != "" {
		file, err := os.Create(profile)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	seconds := make([]float64, len(texts))
	for i, text := range texts {
		if seconds[i], err = measure(text, batches, runs); err != nil {
			return fmt.Errorf("%s: %w", text, err)
		}
	}
	return json.NewEncoder(os.Stdout).Encode(seconds)
}

// checkCases fails unless every built-in function is called in some case.
func checkCases() error {
	called := map[string]bool{}
	for line := range strings.Lines(cases) {
		text, _, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if text == "" || text[0] == '#' {
			continue
		}
		tree, err := syntax.Parse(text)
		if err != nil {
			return fmt.Errorf("%s: %w", text, err)
		}
		tree.Walk(func(n *syntax.Node) {
			called[n.Text] = called[n.Text] || n.Kind == syntax.Call || n.Kind == syntax.Operator
		})
	}
	if missing := slices.DeleteFunc(expr.FunctionNames(), func(name string) bool { return called[expr.OwnName(name)] }); len(missing) > 0 {
		return fmt.Errorf("cases.tsv has no case for %s", strings.Join(missing, ", "))
	}
	return nil
}

func readBatches(path string) ([]arrow.RecordBatch, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	reader, err := ipc.NewFileReader(file)
	if err != nil {
		return nil, err
	}
	batches := make([]arrow.RecordBatch, reader.NumRecords())
	for i := range batches {
		if batches[i], err = reader.RecordBatchAt(i); err != nil {
			return nil, err
		}
	}
	return batches, nil
}

// growHeap touches the memory that the collector will cycle through, so that the first cases do not pay for its pages.
func growHeap() {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	runtime.KeepAlive(bytes.Repeat([]byte{1}, int(stats.NextGC-stats.HeapAlloc)))
	runtime.GC()
}

func measure(text string, batches []arrow.RecordBatch, runs int) (float64, error) {
	e, err := expr.Compile(text, []expr.Input{{Schema: batches[0].Schema()}}, nil)
	if err != nil {
		return 0, err
	}
	best := math.Inf(1)
	for range runs {
		start := time.Now()
		for _, batch := range batches {
			if _, err := e.Eval(batch.Columns(), int(batch.NumRows())); err != nil {
				return 0, err
			}
		}
		best = min(best, time.Since(start).Seconds())
	}
	return best, nil
}

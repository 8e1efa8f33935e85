// Workers appends CSV files to an existing table with one process for each
// file, and commits them all as one version. Plans and receipts are JSON, so
// the processes could as well run on other machines.
//
//	go run ./examples/workers TABLE FILE...
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"

	"golang.org/x/sync/errgroup"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/external"
)

// workerVariable is set in the processes that this program starts.
const workerVariable = "LEVEE_EXAMPLE_WORKER"

type task struct {
	Plan   *delta.WritePlan
	Number int
	File   string
}

func main() {
	var err error
	switch {
	case os.Getenv(workerVariable) != "":
		err = work(context.Background())
	case len(os.Args) < 3:
		err = errors.New("usage: workers TABLE FILE [FILE...]")
	default:
		var result *delta.WriteResult
		if result, err = coordinate(context.Background(), os.Args[1], os.Args[2:]); err == nil {
			fmt.Printf("committed %d rows as version %d\n", result.Rows, result.Version)
		}
	}
	if err != nil {
		log.Fatal(err)
	}
}

func coordinate(ctx context.Context, path string, files []string) (*delta.WriteResult, error) {
	table, err := delta.Open(ctx, credentials.Local(path), nil)
	if err != nil {
		return nil, err
	}
	plan, err := table.PlanWrite(ctx, len(files))
	if err != nil {
		return nil, err
	}
	receipts := make([]*delta.WriteReceipt, len(files))
	var workers errgroup.Group
	for i, file := range files {
		workers.Go(func() (err error) {
			// A retry is safe even if the first try wrote its files.
			if receipts[i], err = send(ctx, task{plan, i, file}); err != nil {
				receipts[i], err = send(ctx, task{plan, i, file})
			}
			return err
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	return table.CommitWrite(ctx, plan, receipts)
}

// send runs a task in a new process.
func send(ctx context.Context, t task) (*delta.WriteReceipt, error) {
	request, err := json.Marshal(t)
	if err != nil {
		return nil, err
	}
	worker := exec.CommandContext(ctx, os.Args[0])
	worker.Env, worker.Stdin, worker.Stderr = append(os.Environ(), workerVariable+"=1"), bytes.NewReader(request), os.Stderr
	reply, err := worker.Output()
	if err != nil {
		return nil, fmt.Errorf("the worker for %s: %w", t.File, err)
	}
	var receipt delta.WriteReceipt
	return &receipt, json.Unmarshal(reply, &receipt)
}

// work reads a task from standard input, and writes its receipt to standard output.
func work(ctx context.Context) error {
	var t task
	if err := json.NewDecoder(os.Stdin).Decode(&t); err != nil {
		return err
	}
	source, err := external.Open(credentials.Local(t.File), "csv", map[string]string{"header": "true"})
	if err != nil {
		return err
	}
	rows, err := source.Scan(ctx, t.Plan.Schema())
	if err != nil {
		return err
	}
	defer rows.Release()
	receipt, err := t.Plan.Write(ctx, credentials.Local(t.Plan.Table().String()), t.Number, rows)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(receipt)
}

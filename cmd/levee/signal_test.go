//go:build unix

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestInterruptCommitsNothing(t *testing.T) {
	const rows = 600_000
	source := t.TempDir()
	writeSource(t, source, 0, rows)

	// The load may outrun the signal, and then it must be whole.
	interrupts := func(t *testing.T, sig os.Signal) bool {
		table := filepath.Join(t.TempDir(), "t")
		p := start(t, "copy", source, table)
		p.awaitFiles(table, 1)
		_ = p.Process.Signal(sig) // it may have finished
		if p.status() != exitFailure {
			if n := countRows(t, table); n != rows {
				t.Fatalf("exit status %d with %d of %d rows", p.status(), n, rows)
			}
			return false
		}
		if got, want := p.stderr.String(), "levee: interrupted; no rows were loaded\n"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if n := countRows(t, table); n != 0 {
			t.Errorf("%d rows were committed", n)
		}
		// The signal may fall between the creation of the table and the load's own commit.
		for _, f := range filesUnder(table) {
			if filepath.Base(f) != "00000000000000000000.json" {
				t.Errorf("%s was left behind", f)
			}
		}
		return true
	}
	for _, sig := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		t.Run(sig.String(), func(t *testing.T) {
			for range 20 {
				if interrupts(t, sig) {
					return
				}
			}
			t.Error("the signal never stopped a load")
		})
	}
}

func TestClosedPipeEndsQuietly(t *testing.T) {
	source, table := t.TempDir(), t.TempDir()
	writeSource(t, source, 0, 20_000)
	runLevee(t, "copy", source, table)

	r, w, err := os.Pipe()
	check(t, err)
	check(t, r.Close())
	for _, command := range []string{"scan", "history"} {
		for _, format := range []string{"table", "csv", "jsonl", "arrow"} {
			var stderr bytes.Buffer
			cmd := exec.CommandContext(t.Context(), "levee", command, table, "--format", format)
			cmd.Stdout, cmd.Stderr = w, &stderr
			if err := cmd.Run(); err != nil || stderr.Len() > 0 {
				t.Errorf("%s as %s: %v: %s", command, format, err, &stderr)
			}
		}
	}
	check(t, w.Close())
}

func TestWorkThatAClosedPipeCutsShortFails(t *testing.T) {
	r, w, err := os.Pipe()
	check(t, err)
	check(t, r.Close())
	metastore, source := t.TempDir(), filepath.Join(t.TempDir(), "a.csv")
	writeFile(t, source, "n\n1\nx\n")
	for _, c := range []struct {
		args         []string
		stdin, fault string
	}{
		{args: []string{"sql", "SHOW SCHEMAS; ; -- nothing follows"}},
		{args: []string{"sql", "SHOW SCHEMAS; CREATE SCHEMA later"}, fault: "last 1 statement did not run"},
		{args: []string{"sql", "--format", "arrow"}, stdin: "USE default; SHOW SCHEMAS; USE default; USE default", fault: "during statement 2"},
		{args: []string{"token", "admin"}, fault: "could not be printed"},
		{args: []string{"copy", source, "main.default.t", "--schema", "n int", "--validate"}, fault: "validation found"},
	} {
		var stderr bytes.Buffer
		cmd := exec.CommandContext(t.Context(), "levee", append(c.args, "--metastore", metastore)...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(c.stdin), w, &stderr
		if err := cmd.Run(); (err == nil) != (c.fault == "") || !strings.Contains(stderr.String(), c.fault) {
			t.Errorf("%q: %v: %s", c.args, err, &stderr)
		}
	}
	check(t, w.Close())
}

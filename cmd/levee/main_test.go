package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain puts this binary on PATH as levee, so tests run real processes.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"levee": main})
}

func TestScripts(t *testing.T) { runScripts(t, "testdata/script") }

func runScripts(t *testing.T, dir string) {
	testscript.Run(t, testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "govern": govern},
	})
}

// exits is the script command "exits STATUS PROGRAM ARG...".
func exits(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: exits STATUS PROGRAM ARG...")
	}
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

func TestCount(t *testing.T) {
	for n, want := range map[int64]string{0: "0 rows", 1: "1 row", 999: "999 rows", 1000: "1,000 rows", 123456789: "123,456,789 rows"} {
		if got := count(n, "row"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// A process is a running levee.
type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
	exited         chan struct{}
}

func start(t *testing.T, args ...string) *process {
	t.Helper()
	return startWith(t, nil, args...)
}

// startWith gives the process another environment, unless env is nil.
func startWith(t *testing.T, env []string, args ...string) *process {
	t.Helper()
	p := &process{Cmd: exec.CommandContext(t.Context(), "levee", args...), exited: make(chan struct{})}
	p.Env, p.Stdout, p.Stderr = env, &p.stdout, &p.stderr
	check(t, p.Start())
	go func() {
		_ = p.Wait() // status reports the outcome
		close(p.exited)
	}()
	return p
}

// status waits for the exit status, which is -1 after a fatal signal.
func (p *process) status() int {
	<-p.exited
	return p.ProcessState.ExitCode()
}

// output waits for the process to succeed and returns its standard output.
func (p *process) output(t *testing.T) string {
	t.Helper()
	if status := p.status(); status != 0 {
		t.Fatalf("%s: exit status %d: %s", p.Args, status, &p.stderr)
	}
	return p.stdout.String()
}

func runLevee(t *testing.T, args ...string) string {
	t.Helper()
	return start(t, args...).output(t)
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.WriteFile(path, []byte(text), 0o666))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

//go:build unix

package main

import (
	"bufio"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestWatchEndsCleanly(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		dir := t.TempDir()
		var stderr bytes.Buffer
		cmd := exec.CommandContext(t.Context(), "levee", "copy", "in", "lake/t", "--watch", "--interval", "5ms", "--settle", "0", "--on-changed", "replace", "--format", "jsonl")
		cmd.Dir, cmd.Stderr = dir, &stderr
		stdout, err := cmd.StdoutPipe()
		check(t, err)
		check(t, cmd.Start())
		results := bufio.NewScanner(stdout)
		arrive := func(name, text, want string) {
			writeFile(t, filepath.Join(dir, "part"), text)
			check(t, os.MkdirAll(filepath.Join(dir, "in"), 0o777))
			check(t, os.Rename(filepath.Join(dir, "part"), filepath.Join(dir, "in", name)))
			if want != "" && (!results.Scan() || !strings.Contains(results.Text(), want)) {
				t.Fatalf("%s gave %q, want %s", name, results.Text(), want)
			}
		}
		arrive("a.json", `{"id": 1}`, `"created":true,"rows":1`)
		arrive("b.json", `{"id": "x"}`, "")
		arrive("a.json", `{"id": 22}`, `"files_replaced":1,"rows_removed":1`)
		arrive("c.json", `{"id": 3}`, `"version":3`)
		check(t, cmd.Process.Signal(signal))
		if err := cmd.Wait(); err != nil || !strings.Contains(stderr.String(), "b.json is set aside") {
			t.Errorf("after %v: %v, %s", signal, err, &stderr)
		}
	}
}

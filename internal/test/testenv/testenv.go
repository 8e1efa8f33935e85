// Package testenv gives tests the things that only some machines have. Without
// one a test skips, except under CI, where it fails.
package testenv

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Require returns the value of an environment variable that the test needs.
func Require(t testing.TB, variable string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" && os.Getenv("CI") != "" {
		t.Fatalf("%s must be set under CI", variable)
	} else if value == "" {
		t.Skipf("%s is not set", variable)
	}
	return value
}

// exitAtOnce skips the interpreter's shutdown, in which the threads of deltalake
// and pyarrow sometimes abort the process.
const exitAtOnce = "\nimport os, sys; sys.stdout.flush(); os._exit(0)"

// Python runs a script with the interpreter in LEVEE_PYTHON, which has
// deltalake, pyarrow, polars and duckdb, and returns its standard output.
// The script must close the files that it writes.
func Python(t testing.TB, script string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), Require(t, "LEVEE_PYTHON"), append([]string{"-c", script + exitAtOnce}, args...)...)
	cmd.Env = append(os.Environ(), "AWS_EC2_METADATA_DISABLED=true", "PYTHONUTF8=1", "TZ=UTC")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("python: %v\n%s%s", err, out, &stderr)
	}
	return string(out)
}

// Data returns a folder of public test files under LEVEE_TESTDATA.
func Data(t testing.TB, name string) string {
	t.Helper()
	dir := filepath.Join(Require(t, "LEVEE_TESTDATA"), name)
	if _, err := os.Stat(dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

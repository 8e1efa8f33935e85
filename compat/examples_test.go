package compat_test

import (
	"os/exec"
	"testing"
)

// The examples lie in testdata, where no tool that rewrites or builds ./... reaches them.
func TestReleasedExamples(t *testing.T) {
	const folder = "./testdata/released/examples/"
	cmd := exec.CommandContext(t.Context(), "go", "test", "-vet=off", folder+"authorizer", folder+"governed", folder+"load", folder+"workers")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

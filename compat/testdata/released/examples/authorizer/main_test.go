package main

import (
	"strings"
	"testing"
)

func TestOnlyTheTenantWrites(t *testing.T) {
	const want = `acme: wrote true, read true, total 1550
globex: wrote false, read false, total 0
auditor: wrote false, read true, total 1550
`
	var out strings.Builder
	if err := run(t.Context(), &out, t.TempDir()); err != nil || out.String() != want {
		t.Fatalf("got %v and\n%s\nwant\n%s", err, &out, want)
	}
}

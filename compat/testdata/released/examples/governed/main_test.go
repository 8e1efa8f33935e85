package main

import (
	"strings"
	"testing"
)

func TestTheAnalystSeesMaskedSilverOnly(t *testing.T) {
	const want = `1 ***@Example.com GB
2 ***@example.com US
4 ***@example.org NL
catalog: permission denied: "analyst" lacks USE SCHEMA on schema main.bronze`
	var out strings.Builder
	if err := run(t.Context(), &out, t.TempDir(), "signups.csv"); err != nil || !strings.HasPrefix(out.String(), want) {
		t.Fatalf("got %v and\n%s\nwant\n%s", err, &out, want)
	}
}

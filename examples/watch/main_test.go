package main

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestLoadsAFileAndItsCorrection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		folder := filepath.Join(t.TempDir(), "landing")
		ctx, stop := context.WithCancel(t.Context())
		go func() {
			defer stop()
			time.Sleep(time.Minute)
			for _, text := range []string{"id\n1\n2\n", "id\n3\n"} {
				_ = os.Mkdir(folder, 0o750)
				if err := os.WriteFile(filepath.Join(folder, "a.csv"), []byte(text), 0o600); err != nil {
					t.Error(err)
				}
				time.Sleep(time.Minute)
			}
		}()
		var got strings.Builder
		const want = "version 1: 2 rows in, 0 out\nversion 2: 1 rows in, 2 out\n"
		if err := watch(ctx, folder, t.TempDir(), log.New(&got, "", 0)); got.String() != want || err != nil {
			t.Errorf("got %q, %v; want %q", &got, err, want)
		}
	})
}

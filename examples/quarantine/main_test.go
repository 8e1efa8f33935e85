package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestALaterFileWidensAColumnAndLosesABadRow(t *testing.T) {
	landing, lake := t.TempDir(), t.TempDir()
	for i, day := range [][2]string{{"id,total\n1,10\n", "1 0 []"}, {"id,total\n2,7.5\n3\n", "1 1 [total]"}} {
		if err := os.WriteFile(filepath.Join(landing, fmt.Sprint(i, ".csv")), []byte(day[0]), 0o600); err != nil {
			t.Fatal(err)
		}
		res, err := run(t.Context(), landing, filepath.Join(lake, "orders"), filepath.Join(lake, "rejected"))
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(res.Rows, res.RowsQuarantined, res.Widened); got != day[1] {
			t.Errorf("day %d gave %s, want %s", i, got, day[1])
		}
	}
}

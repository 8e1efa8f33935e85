package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

const sourceSchema = "id bigint, part int, note string"

// writeSource writes a CSV file whose rows have the ids from first to end-1.
func writeSource(t *testing.T, dir string, first, end int) {
	t.Helper()
	writeFile(t, filepath.Join(dir, fmt.Sprintf("from-%d.csv", first)), sourceText(first, end))
}

func sourceText(first, end int) string {
	var b strings.Builder
	b.WriteString("id,part,note\n")
	for id := first; id < end; id++ {
		fmt.Fprintf(&b, "%d,%d,\"note, number %d\"\n", id, id%3, id)
	}
	return b.String()
}

// countRows returns how many rows the table has, none if it does not exist,
// and fails unless their ids are 0, 1, 2 and so on, each once.
func countRows(t *testing.T, table string) int {
	t.Helper()
	if logs, _ := filepath.Glob(filepath.Join(table, "_delta_log", "0*.json")); len(logs) == 0 {
		return 0
	}
	return countIDs(t, runLevee(t, "scan", table, "--columns", "id", "--format", "csv"))
}

// countIDs is countRows for a column of ids under a header.
func countIDs(t *testing.T, column string) int {
	t.Helper()
	lines := strings.Fields(column)[1:]
	seen := make([]bool, len(lines))
	for _, line := range lines {
		id, err := strconv.Atoi(line)
		if err != nil || id >= len(seen) || seen[id] {
			t.Fatalf("id %s is repeated, or others are missing from the %d rows", line, len(lines))
		}
		seen[id] = true
	}
	return len(lines)
}

// filesUnder lists the files that a folder has now, while it may be changing.
func filesUnder(dir string) []string {
	var files []string
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			files = append(files, path)
		}
		return nil
	})
	return files
}

// awaitFiles returns once dir has n files or the process has exited.
func (p *process) awaitFiles(dir string, n int) {
	for len(filesUnder(dir)) < n {
		select {
		case <-p.exited:
			return
		case <-time.After(50 * time.Microsecond):
		}
	}
}

func TestKilledLoadIsRedoneExactlyOnce(t *testing.T) {
	const earlierRows, allRows = 100, 20_000
	earlier := t.TempDir()
	writeSource(t, earlier, 0, earlierRows)

	for name, before := range map[string]int{"new table": 0, "existing table": earlierRows} {
		t.Run(name, func(t *testing.T) {
			source, table := t.TempDir(), filepath.Join(t.TempDir(), "t")
			writeSource(t, source, before, 15_000)
			writeSource(t, source, 15_000, allRows)
			copyFrom := func(dir string) *process { return start(t, "copy", dir, table, "--partition-by", "part") }
			reset := func() {
				check(t, os.RemoveAll(table))
				if before > 0 {
					copyFrom(earlier).output(t)
				}
			}

			killed := 0
			killAt := func(moment string, wait func(*process)) {
				reset()
				p := copyFrom(source)
				wait(p)
				_ = p.Process.Kill() // it may have finished
				if p.status() != 0 {
					killed++
				}
				if n := countRows(t, table); n != before && n != allRows {
					t.Fatalf("killed %s: part of a load is visible: %d rows", moment, n)
				}
				copyFrom(source).output(t)
				if n := countRows(t, table); n != allRows {
					t.Fatalf("killed %s: %d rows after the rerun, want %d", moment, n, allRows)
				}
			}

			reset()
			filesBefore, began := len(filesUnder(table)), time.Now()
			copyFrom(source).output(t)
			filesAfter, whole := len(filesUnder(table)), time.Since(began)

			// Chance seldom hits the short steps of a commit, so also aim at each file as it appears.
			for n := filesBefore; n <= filesAfter; n++ {
				killAt(fmt.Sprintf("at file %d", n), func(p *process) { p.awaitFiles(table, n) })
			}
			rng := rand.New(rand.NewPCG(9, uint64(before)))
			for range 12 {
				delay := time.Duration(rng.Float64() * float64(whole))
				killAt("after "+delay.String(), func(*process) { time.Sleep(delay) })
			}
			if t.Logf("%d loads were killed before they finished", killed); killed == 0 {
				t.Error("the test proved nothing")
			}
		})
	}
}

func TestRacingLoadersLoadOnce(t *testing.T) {
	const loaders, files, rowsPerFile = 6, 4, 2000
	source := t.TempDir()
	for f := range files {
		writeSource(t, source, f*rowsPerFile, (f+1)*rowsPerFile)
	}
	for round := range 6 {
		table := filepath.Join(t.TempDir(), "lake", "t")
		args := []string{"copy", source, table, "--format", "jsonl"}
		if round%2 == 1 {
			args = append(args, "--schema", sourceSchema, "--partition-by", "part")
		}
		var racers []*process
		for range loaders {
			racers = append(racers, start(t, args...))
		}
		reported, written := 0, 0
		for _, p := range racers {
			var result struct {
				Rows         int
				FilesWritten int `json:"files_written"`
			}
			check(t, json.Unmarshal([]byte(p.output(t)), &result))
			reported += result.Rows
			written += result.FilesWritten
		}
		if n := countRows(t, table); n != files*rowsPerFile || reported != n {
			t.Fatalf("the table has %d rows and the loaders reported %d, want %d", n, reported, files*rowsPerFile)
		}
		if versions := strings.Count(runLevee(t, "history", table, "--format", "jsonl"), "\n"); versions != 2 {
			t.Errorf("%d versions, want the creation and one load", versions)
		}
		data := slices.DeleteFunc(filesUnder(table), func(f string) bool { return !strings.HasSuffix(f, ".parquet") })
		if len(data) != written {
			t.Errorf("the winner wrote %d data files, but the losers left theirs: %v", written, data)
		}
	}
}

func TestBadValueLeavesNothingBehind(t *testing.T) {
	source, table := t.TempDir(), filepath.Join(t.TempDir(), "t")
	writeSource(t, source, 0, 100_000)
	bad := filepath.Join(source, "last.csv")

	failedLoad := func(flags ...string) {
		t.Helper()
		before := filesUnder(table)
		writeFile(t, bad, "id,part,note\n100000,0,fine\n100001,many,bad\n")
		p := start(t, append([]string{"copy", source, table, "--schema", sourceSchema}, flags...)...)
		if p.status() != exitFailure || !strings.Contains(p.stderr.String(), "many") {
			t.Fatalf("exit status %d: %s", p.status(), &p.stderr)
		}
		if after := filesUnder(table); !slices.Equal(after, before) {
			t.Fatalf("the table's files were %v and are %v", before, after)
		}
	}
	failedLoad("--partition-by", "part")
	if _, err := os.Stat(table); err == nil {
		t.Error("a failed first load left the table's folder")
	}

	check(t, os.Remove(bad))
	runLevee(t, "copy", source, table, "--schema", sourceSchema)
	failedLoad("--force")
}

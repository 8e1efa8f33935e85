//go:build cgo && unix

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/levee/levee/internal/test/testenv"
)

// prelude stops what a sample has started, and lets curl wait for it.
const prelude = `set -e
trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
go() { [[ $1 == test ]] || levee "${@:3}"; }
curl() { command curl --fail --silent --noproxy '*' --retry 30 --retry-delay 1 --retry-connrefused "$@"; }
`

func TestDocsSamples(t *testing.T) { runSamples(t, "../..", "testdata/docs", strings.NewReplacer()) }

func TestReleasedSamples(t *testing.T) {
	const released = "../../compat/testdata/released"
	runSamples(t, released, released+"/setup", strings.NewReplacer(
		// CHANGELOG.md: a file that changed fails the load. To go on as before, pass --on-changed skip.
		"main.default.bronze --pattern '*/*.csv'\n", "main.default.bronze --pattern '*/*.csv' --on-changed skip\n",
		// The wording of a message is not promised.
		"; force loads it again and keeps the earlier rows", "…",
	))
}

// runSamples runs the shell and SQL samples of each page under root in order, as one
// script in a new folder, after PAGE.sh of setUps if there is one. A console sample
// must print what it shows, where … stands for any text in a line.
func runSamples(t *testing.T, root, setUps string, upgrade *strings.Replacer) {
	for _, page := range testenv.Pages(t, root) {
		name := strings.TrimSuffix(filepath.Base(page), ".md")
		script, transcript := scriptOf(testenv.Samples(t, page), upgrade)
		if script == "" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath("curl"); err != nil && strings.Contains(script, "curl ") && os.Getenv("CI") == "" {
				t.Skip(err)
			}
			setUp, err := os.ReadFile(filepath.Join(setUps, name+".sh"))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				t.Fatal(err)
			}
			cmd := exec.CommandContext(t.Context(), "bash", "-c", prelude+string(setUp)+strings.ReplaceAll(script, "127.0.0.1:8080", freeAddress(t)))
			cmd.Dir = t.TempDir()
			cmd.Env = []string{
				"PATH=" + os.Getenv("PATH"), "HOME=" + cmd.Dir, "GOCOVERDIR=" + os.Getenv("GOCOVERDIR"), "AWS_EC2_METADATA_DISABLED=true",
				"AWS_ENDPOINT_URL=http://127.0.0.1:1", "AWS_ACCESS_KEY_ID=nobody", "AWS_SECRET_ACCESS_KEY=nothing",
			}
			if err := os.CopyFS(filepath.Join(cmd.Dir, "examples"), os.DirFS(filepath.Join(root, "examples"))); err != nil {
				t.Fatal(err)
			}
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			got, _ := os.ReadFile(filepath.Join(cmd.Dir, "transcript"))
			if !regexp.MustCompile(`\A` + strings.ReplaceAll(regexp.QuoteMeta(transcript), "…", ".*") + `\z`).Match(got) {
				t.Errorf("the page shows\n%s\nbut the commands print\n%s", transcript, got)
			}
		})
	}
}

func scriptOf(samples []testenv.Sample, upgrade *strings.Replacer) (script, transcript string) {
	for _, sample := range samples {
		switch sample.Text = upgrade.Replace(sample.Text); sample.Language {
		case "sh":
			script += sample.Text
		case "sql":
			script += "levee sql <<'SAMPLE'\n" + sample.Text + "SAMPLE\n"
		case "console":
			for line := range strings.Lines(sample.Text) {
				if command, ok := strings.CutPrefix(line, "$ "); ok {
					script += fmt.Sprintf("{ %s} >>transcript 2>&1 || true\n", command)
				} else {
					transcript += line
				}
			}
		}
	}
	return script, transcript
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	return listener.Addr().String()
}

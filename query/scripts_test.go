package query_test

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/format/render"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query"
	"github.com/levee/levee/query/internal/duck"
)

var rewrite = flag.Bool("rewrite", false, "rewrite the expected output in testdata/scripts from the local run")

// TestScripts runs the scenarios that testdata/scripts/README.md describes.
func TestScripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/scripts/*.sql")
	succeed(t, err)
	for place, newSite := range map[string]func(*testing.T) *site{"local": localSite, "duckdb": localSite, "s3": s3Site} {
		t.Run(place, func(t *testing.T) {
			for _, path := range paths {
				t.Run(strings.TrimSuffix(filepath.Base(path), ".sql"), func(t *testing.T) {
					t.Parallel()
					checkScript(t, path, newSite, place)
				})
			}
		})
	}
}

func checkScript(t *testing.T, path string, newSite func(*testing.T) *site, place string) {
	archive, err := txtar.ParseFile(path)
	succeed(t, err)
	want := strings.Split(string(archive.Comment), "\n")
	if place == "s3" && slices.Contains(want, "--@ local") {
		t.Skip("it is about local files")
	}
	if !duck.Available && (place == "duckdb" || !slices.Contains(want, "--@ nocgo")) {
		t.Skip("it needs DuckDB")
	}
	s := &scenario{T: t, site: newSite(t), archive: archive, principal: catalog.Admin, conns: map[credentials.Principal]*query.Conn{}}
	s.onlyDuckDB = place == "duckdb"
	got := s.play(want)
	if *rewrite && place == "local" {
		archive.Comment = []byte(strings.Join(got, "\n"))
		succeed(t, os.WriteFile(path, txtar.Format(archive), 0o666))
	} else if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", path, diff)
	}
}

// A scenario is one run of a script.
type scenario struct {
	*testing.T
	*site
	archive   *txtar.Archive
	principal credentials.Principal
	conns     map[credentials.Principal]*query.Conn
	// onlyDuckDB leaves to DuckDB even the queries that need none.
	onlyDuckDB bool
	// For the next statement:
	sorted bool
	hidden []string
}

// play gives the lines of a script with the output that they have now.
func (s *scenario) play(lines []string) (played []string) {
	for _, file := range s.archive.Files {
		if !strings.HasPrefix(file.Name, "later/") {
			succeed(s.T, s.files.Put(s.Context(), file.Name, file.Data))
		}
	}
	statement, passedOver := "", false
	for _, line := range lines {
		if strings.HasPrefix(line, "-->") && !passedOver {
			continue
		}
		played = append(played, line)
		if words, ok := strings.CutPrefix(line, "--@ "); ok {
			s.direct(strings.Fields(words))
		}
		if statement == "" && syntax.Scan(line, 0).Kind == syntax.EndToken {
			continue
		}
		if statement += line + "\n"; !query.Complete(statement) {
			continue
		}
		if passedOver = !duck.Available && syntax.NewParser(statement).AtQuery(); !passedOver {
			for line := range strings.Lines(s.abridge(s.exec(statement))) {
				played = append(played, strings.TrimRight("--> "+line, " \n"))
			}
		}
		statement, s.sorted, s.hidden = "", false, nil
	}
	if statement != "" {
		s.Errorf("this statement has no end: %s", statement)
	}
	return played
}

func (s *scenario) direct(words []string) {
	switch verb, args := words[0], words[1:]; {
	case verb == "as" && len(args) > 0:
		s.principal = credentials.Principal(strings.Join(args, " "))
	case verb == "put" && len(args) == 2:
		i := slices.IndexFunc(s.archive.Files, func(f txtar.File) bool { return f.Name == args[0] })
		if i < 0 {
			s.Fatalf("the archive has no %s", args[0])
		}
		succeed(s.T, s.files.Put(s.Context(), args[1], s.archive.Files[i].Data))
	case verb == "remove":
		succeed(s.T, s.files.Delete(s.Context(), args...))
	case verb == "sort":
		s.sorted = true
	case verb == "hide":
		s.hidden = args
	case verb != "local" && verb != "nocgo":
		s.Fatalf("unknown directive %q", words)
	}
}

func (s *scenario) exec(statement string) string {
	if s.conns[s.principal] == nil {
		s.conns[s.principal] = query.New(s.lake.As(s.principal), nil)
		s.conns[s.principal].UseOnlyDuckDB(s.onlyDuckDB)
	}
	statement = strings.NewReplacer("$FILES", s.url, "$CREDENTIAL", s.credential).Replace(statement)
	result, err := s.conns[s.principal].Exec(s.Context(), statement)
	if err != nil {
		return s.describe(statement, err)
	}
	defer result.Close()
	var out string
	if result.Rows != nil {
		if out, err = csvOf(result.Rows, s.hidden...); err != nil {
			return s.describe(statement, err)
		}
	}
	if lines := strings.SplitAfter(s.abridge(out), "\n"); s.sorted {
		slices.Sort(lines[1:])
		out = strings.Join(lines, "")
	}
	for _, notice := range result.Notices {
		out += "notice: " + notice + "\n"
	}
	return out
}

// csvOf reads all rows, but for some columns.
func csvOf(rows array.RecordReader, hidden ...string) (string, error) {
	isHidden := func(f arrow.Field) bool { return slices.Contains(hidden, f.Name) }
	shown := arrow.NewSchema(slices.DeleteFunc(rows.Schema().Fields(), isHidden), nil)
	var out strings.Builder
	w, err := render.NewWriter(&out, render.CSV, shown, render.Options{Exact: true})
	for err == nil && rows.Next() {
		var columns []arrow.Array
		for i, column := range rows.RecordBatch().Columns() {
			if !isHidden(rows.Schema().Field(i)) {
				columns = append(columns, column)
			}
		}
		batch := array.NewRecordBatch(shown, columns, rows.RecordBatch().NumRows())
		err = w.Write(batch)
		batch.Release()
	}
	if err != nil {
		return "", err
	} else if err := rows.Err(); err != nil {
		return "", err
	}
	err = w.Close()
	return strings.ReplaceAll(out.String(), "\r\n", "\n"), err
}

var errorKinds = []struct {
	name string
	err  error
}{
	{"denied", fs.ErrPermission}, {"not found", catalog.ErrNotFound}, {"exists", catalog.ErrExists},
	{"in use", catalog.ErrInUse}, {"unsupported", errors.ErrUnsupported}, {"invalid", catalog.ErrInvalid},
}

// describe gives an error's place as it is in the script, before $FILES is spelt out.
func (s *scenario) describe(statement string, err error) string {
	placed, ok := errors.AsType[*query.Error](err)
	if !ok {
		s.Fatalf("%s: the error has no place: %v", statement, err)
	}
	kind := "error"
	for _, known := range slices.Backward(errorKinds) {
		if errors.Is(err, known.err) {
			kind = known.name
		}
	}
	before := []rune(strings.Split(statement, "\n")[placed.Line-1])[:placed.Column-1]
	return fmt.Sprintf("%s at %d:%d: %v", kind, placed.Line, len([]rune(s.abridge(string(before))))+1, placed.Err)
}

var (
	idPattern   = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	timePattern = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?Z?`)
)

// abridge replaces what differs from run to run.
func (s *scenario) abridge(text string) string {
	text = strings.NewReplacer("file://"+s.url, "$FILES", s.url, "$FILES", "file://"+s.root, "$ROOT", s.root, "$ROOT", s.credential, "$CREDENTIAL").Replace(text)
	return timePattern.ReplaceAllStringFunc(idPattern.ReplaceAllString(text, "<id>"), func(stamp string) string {
		if t, err := time.Parse(time.DateTime, stamp[:10]+" "+stamp[11:19]); err == nil && time.Since(t).Abs() < time.Hour {
			return "<now>"
		}
		return stamp
	})
}

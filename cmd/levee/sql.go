package main

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/levee/levee"
	"github.com/levee/levee/internal/format/render"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query"
)

// maxScriptBytes keeps a data file that was given by mistake from filling memory.
const maxScriptBytes = 64 << 20

type sqlFlags struct {
	file, job       string
	params          []string
	memory, scratch byteSize
}

func newSQLCommand(out *output, gov *governance) *cobra.Command {
	var flags sqlFlags
	cmd := &cobra.Command{
		Use:   "sql [STATEMENTS | -f FILE]",
		Short: "Run SQL statements",
		Long:  "Run SQL statements: those given, a file's, or those on standard input. On a terminal that is a prompt.",
		Example: `  levee sql "SELECT status, count(*) FROM main.default.orders GROUP BY status"
  levee sql -f nightly.sql --param day=2024-03-01
  levee sql "SELECT * FROM main.gold.sales" --as analyst --format csv > sales.csv`,
		SuggestFor: []string{"query", "exec", "shell"},
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.check(args, cmd.Flags().Changed); err != nil {
				return err
			}
			return runSQL(cmd.Context(), out, gov, args, flags)
		},
	}
	f := cmd.Flags()
	f.StringVarP(&flags.file, "file", "f", "", "run the statements in `FILE`")
	f.StringArrayVar(&flags.params, "param", nil, "bind the string VALUE to :NAME, given as `NAME=VALUE`; repeat it for several")
	f.StringVar(&flags.job, "job", "", "the `NAME` of this work in lineage (default the file's name)")
	f.Var(&flags.memory, "memory", "the memory for a statement, beyond which it spills to disk (default 80% of the machine's)")
	f.Var(&flags.scratch, "scratch", "the most that a query may spill to the temporary folder (default 90% of the free space)")
	return cmd
}

func (f sqlFlags) check(args []string, given func(flag string) bool) error {
	switch {
	case len(args) > 1:
		return usagef("sql takes its statements as one argument, but got %d; put them in quotes", len(args))
	case len(args) == 1 && given("file"):
		return usagef("give STATEMENTS or --file, not both")
	case len(args) == 1 && strings.TrimSpace(args[0]) == "":
		return usagef("STATEMENTS is empty")
	case len(args) == 1 && strings.HasSuffix(args[0], ".sql") && !strings.ContainsAny(args[0], " \t\n"):
		return usagef("to run a file, write -f %s", args[0])
	case given("file") && f.file == "":
		return usagef("--file is empty")
	}
	return nil
}

func (f sqlFlags) arguments() (args []any, _ error) {
	for _, param := range f.params {
		name, value, ok := strings.Cut(param, "=")
		if !ok || name == "" {
			return nil, usagef("--param takes NAME=VALUE")
		}
		args = append(args, sql.Named(name, value))
	}
	return args, nil
}

func runSQL(ctx context.Context, out *output, gov *governance, args []string, flags sqlFlags) error {
	params, err := flags.arguments()
	if err != nil {
		return err
	}
	var s script
	interactive := false
	switch {
	case len(args) == 1:
		s.text = args[0]
	case flags.file != "":
		s, err = readScriptFile(flags.file)
		flags.job = cmp.Or(flags.job, filepath.Base(flags.file))
	case isTerminal(os.Stdin):
		interactive = true
	default:
		s.text, err = readScript(os.Stdin, "standard input")
	}
	if err != nil {
		return err
	}
	session, err := gov.open(ctx, levee.Options{})
	if err != nil {
		return err
	}
	opts := &query.Options{Job: flags.job, MemoryLimit: int64(flags.memory), ScratchLimit: int64(flags.scratch)}
	r := &runner{conn: query.New(session, opts), out: out, params: params}
	if interactive {
		return runPrompt(ctx, r)
	}
	return r.run(ctx, s)
}

func readScriptFile(path string) (script, error) {
	f, err := os.Open(path)
	if err != nil {
		return script{}, err
	}
	defer f.Close() //nolint:errcheck // it is only read
	text, err := readScript(f, path)
	return script{file: path, text: text}, err
}

func readScript(r io.Reader, name string) (string, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(encoding.Nop.NewDecoder())), maxScriptBytes+1))
	if err != nil {
		return "", fmt.Errorf("read %s: %w", name, err)
	}
	if len(text) > maxScriptBytes {
		return "", fmt.Errorf("%s is longer than the %d MiB that a script may be", name, maxScriptBytes>>20)
	}
	return string(text), nil
}

// A runner runs scripts on one connection and prints their results.
type runner struct {
	conn    *query.Conn
	out     *output
	params  []any
	printed bool
	// passedOver is set once a result has been left out.
	passedOver bool
}

// run stops at the first error, or when the process is interrupted.
func (r *runner) run(ctx context.Context, s script) error {
	ctx, stop := interruptible(ctx)
	defer stop()
	begun, total := int64(0), countStatements(s.text)
	for res, err := range r.conn.Script(ctx, s.text, r.params...) {
		if begun++; err == nil {
			err = r.print(res, total > begun)
		}
		if errors.Is(err, errReaderGone) {
			if left := total - begun; left > 0 {
				return fmt.Errorf("standard output was closed during statement %d, so the script's last %s did not run", begun, count(left, "statement"))
			}
		}
		if err != nil {
			return s.place(err)
		}
	}
	return nil
}

// countStatements leaves out empty ones, as a script does.
func countStatements(text string) (n int64) {
	between := true
	for token := syntax.Scan(text, 0); token.Kind != syntax.EndToken; token = syntax.Scan(text, token.End) {
		if between && !token.Is(";") {
			n++
		}
		between = token.Is(";")
	}
	return n
}

// print writes as Parquet only the last statement's rows, so that a file is whole only if the script has succeeded.
func (r *runner) print(res *query.Result, hasMore bool) error {
	for _, notice := range res.Notices {
		tell("notice", notice)
	}
	isParquet := r.out.format == render.Parquet
	switch {
	case isParquet && hasMore && res.Rows != nil:
		for r.passedOver = true; res.Rows.Next(); {
		}
		tell("notice", fmt.Sprintf("the result of the statement in line %d is not written, since a Parquet file holds only the last one's", res.Line))
		return res.Rows.Err()
	case isParquet && !hasMore && res.Rows == nil && r.passedOver:
		return errors.New("all statements have run, but the last gives no rows for the Parquet file")
	case res.Rows == nil:
		return nil
	}
	if r.printed && r.out.format == render.Table {
		if _, err := fmt.Fprintln(r.out); err != nil {
			return err
		}
	}
	r.printed = true
	return r.out.writeAll(res.Rows)
}

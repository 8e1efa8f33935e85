//go:build cgo

package duck

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/levee/levee/internal/exec"
)

var errNotOneSelect = errors.New("the query engine runs exactly one SELECT")

// failures carries Go's errors through DuckDB, which passes on only text.
//
// Not every failure ends the query: TRY swallows them, and so does the folding
// of a constant in a branch that no row may take. So each gets a ticket, and
// the one whose ticket comes back is the query's error.
type failures struct {
	mu     sync.Mutex
	prefix string // random, so that no value in a message passes for a ticket
	count  int
	recent [1024]error
}

func (f *failures) ticket(err error) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.prefix == "" {
		f.prefix = rand.Text()
	}
	slot := f.count % len(f.recent)
	f.count++
	f.recent[slot] = err
	return f.prefix + strconv.Itoa(slot) + "."
}

// redeem returns the error whose ticket is in a message, or nil.
func (f *failures) redeem(message string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	_, rest, found := strings.Cut(message, f.prefix)
	digits, _, _ := strings.Cut(rest, ".")
	slot, err := strconv.Atoi(digits)
	if f.prefix == "" || !found || err != nil {
		return nil
	}
	return f.recent[slot]
}

// explain turns DuckDB's report of a failure into the error that users see.
func (e *execution) explain(report string) error {
	if e.ctx.Err() != nil {
		return context.Cause(e.ctx)
	}
	if err := e.failures.redeem(report); errors.Is(err, errEngineFull) {
		return e.outOfMemory("")
	} else if err != nil {
		return err
	}
	kind, message := parseReport(report)
	switch kind {
	case "Out of Memory":
		return e.outOfMemory(message)
	case "IO", "Permission": // the message names a scratch file
		return e.cannotSpill(message[strings.LastIndex(message, ":")+1:])
	case "Conversion", "Out of Range", "Divide by Zero", "Decimal", "Invalid Input":
		return errors.New(reword(message))
	}
	if strings.HasPrefix(message, "Max expression depth") {
		return errors.New("the query is nested too deeply for the query engine")
	}
	// The rest is about the generated SQL, which the message goes on to quote.
	message, _, _ = strings.Cut(message, "\n")
	message = quotedSQL.ReplaceAllString(message, "…")
	return fmt.Errorf("the query engine cannot run this query (%s error: %s)", strings.ToLower(kind), message)
}

func (e *execution) outOfMemory(message string) error {
	switch {
	case !strings.Contains(message, "max_temp_directory_size"):
		return fmt.Errorf("%w: the query needs more than it can move to disk, and its limit is %s", exec.ErrOutOfMemory, e.memoryLimit())
	case e.noScratch == nil && e.query.ScratchLimit > 0:
		return e.cannotSpill("it needs more scratch space than its limit of " + mebibytes(e.query.ScratchLimit))
	}
	return e.cannotSpill("the disk is nearly full")
}

// cannotSpill shows no path, whatever the reason holds.
func (e *execution) cannotSpill(reason string) error {
	if e.noScratch != nil {
		reason = cmp.Or(errors.Unwrap(e.noScratch), e.noScratch).Error()
	}
	if strings.ContainsAny(reason, `/\"`) {
		reason = "a scratch file failed"
	}
	return fmt.Errorf("%w: the query's limit is %s, and it cannot spill to the temporary folder: %s",
		exec.ErrOutOfMemory, e.memoryLimit(), strings.TrimSpace(reason))
}

func (e *execution) memoryLimit() string {
	if budget := exec.BudgetOf(e.ctx); budget != nil {
		return mebibytes(budget.Limit())
	}
	return mebibytes(e.limits.memory)
}

func mebibytes(bytes int64) string {
	return strconv.FormatFloat(math.Round(float64(bytes)/(1<<20)*100)/100, 'f', -1, 64) + " MiB"
}

// quotedSQL matches generated names and expressions.
var quotedSQL = regexp.MustCompile(`"[^"]*"`)

// rewordings replace the messages about values that quote generated SQL, or
// advise on DuckDB's own syntax and settings. They are compiled on a failure,
// so as not to slow the start of every program.
var rewordings = [][2]string{
	{`^(?:Division|Modulo) by zero in expression .*`, "division by zero"},
	{`^More than one row returned by a subquery .*`, "a subquery that is used as a value gives more than one row"},
	{`^Type \w+ with value (\S+) can't be cast because the value is out of range for the destination type (\w+).*`, "$1 is out of range for $2"},
	{`^Overflow in (\w+) of ([\w(),]+) (\(.*?\))[!.;].*`, "overflow in $1 of $2 $3"},
}

// sqlNames has SQL's names for the types that DuckDB calls by their bits.
var sqlNames = strings.NewReplacer("INT8", "tinyint", "INT16", "smallint", "INT32", "int", "INT64", "bigint")

func reword(message string) string {
	for _, r := range rewordings {
		if pattern := regexp.MustCompile("(?s)" + r[0]); pattern.MatchString(message) {
			return sqlNames.Replace(pattern.ReplaceAllString(message, r[1]))
		}
	}
	message, _, _ = strings.Cut(message, " when casting from source column ")
	return message
}

// parseReport reads both forms of report: JSON, and "Kind Error: message".
func parseReport(report string) (kind, message string) {
	var parsed struct {
		Kind    string `json:"exception_type"`
		Message string `json:"exception_message"`
	}
	if json.Unmarshal([]byte(report), &parsed) == nil {
		return parsed.Kind, parsed.Message
	}
	kind, message, found := strings.Cut(report, " Error: ")
	if !found {
		return "Unknown", report
	}
	if json.Unmarshal([]byte(message), &parsed) == nil && parsed.Kind != "" {
		return parsed.Kind, parsed.Message
	}
	return kind, message
}

package interop

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/levee/levee/internal/test/testenv"
)

type engine string

const (
	spark   engine = "Spark"
	deltaRS engine = "delta-rs"
)

// A request names one of the actions of engines.py.
type request struct {
	Engine                 engine
	Action, Path, Argument string
}

// A process is a running engines.py.
type process struct {
	cmd      *exec.Cmd
	scratch  string
	requests io.WriteCloser
	replies  *json.Decoder
}

// Spark is slow to start and to warm up, so all tests share one process.
var (
	enginesMu sync.Mutex
	engines   *process
)

func TestMain(m *testing.M) {
	m.Run()
	if engines != nil {
		if err := errors.Join(engines.requests.Close(), engines.cmd.Wait(), os.RemoveAll(engines.scratch)); err != nil {
			log.Fatalf("stop engines.py: %v", err)
		}
	}
}

func needEngines(t *testing.T) {
	t.Helper()
	python, jars := testenv.Require(t, "LEVEE_PYTHON"), testenv.Require(t, "LEVEE_SPARK_JARS")
	enginesMu.Lock()
	defer enginesMu.Unlock()
	if engines != nil {
		return
	}
	scratch := ok(os.MkdirTemp("", "levee-spark"))(t)
	cmd := exec.Command(python, "engines.py", jars, scratch)
	cmd.Env = append(os.Environ(), "PYSPARK_PYTHON="+python, "AWS_EC2_METADATA_DISABLED=true", "PYTHONUTF8=1", "TZ=UTC", "LC_ALL=C.UTF-8")
	cmd.Stderr = os.Stderr
	requests, replies := ok(cmd.StdinPipe())(t), ok(cmd.StdoutPipe())(t)
	must(t, cmd.Start())
	engines = &process{cmd, scratch, requests, json.NewDecoder(replies)}
}

// try has an engine act on the table, and returns the engine's error if it refuses.
func (f *fixture) try(e engine, action, argument string) (result, error) {
	f.Helper()
	enginesMu.Lock()
	defer enginesMu.Unlock()
	var reply struct {
		Rows  []byte
		Error string
	}
	must(f.T, json.NewEncoder(engines.requests).Encode(request{e, action, f.dir, argument}))
	if err := engines.replies.Decode(&reply); err != nil {
		f.Fatalf("engines.py gave no reply: %v", err)
	}
	if reply.Error != "" {
		return result{}, fmt.Errorf("%s %s %.200q: %.1000s", e, action, argument, reply.Error)
	}
	if reply.Rows == nil {
		return result{}, nil
	}
	return f.collect(ok(ipc.NewReader(bytes.NewReader(reply.Rows)))(f.T)), nil
}

func (f *fixture) ask(e engine, action, argument string) result {
	f.Helper()
	return ok(f.try(e, action, argument))(f.T)
}

// sparkRuns has Spark run a statement, in which $table is the table.
func (f *fixture) sparkRuns(statement string) {
	f.Helper()
	f.ask(spark, "run", statement)
}

// sql gives Spark's answer to a query.
func (f *fixture) sql(query string) result {
	f.Helper()
	return f.ask(spark, "sql", query)
}

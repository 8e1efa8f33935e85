package levee_test

import (
	"os"
	"os/exec"
	"slices"
	"testing"
)

func TestImportingChangesNothingInTheHost(t *testing.T) {
	t.Parallel()
	host := exec.CommandContext(t.Context(), "go", "run", "./testdata/host", t.TempDir())
	host.Env = append(os.Environ(), "GOGC=100", "GOMEMLIMIT=off")
	if changes, err := host.Output(); err != nil || len(changes) > 0 {
		t.Errorf("error %v, and changes:\n%s", err, changes)
	}
}

// What these packages do cannot be seen from the host, or not told from its own doing.
func TestTheLibraryReachesNoSignalOrDebugHandlers(t *testing.T) {
	reached := goList(t, "-deps", ".", "./arrowv15", "./query", "./server", "./storage/azstore", "./storage/s3store")
	for _, path := range []string{"os/signal", "expvar", "net/http/pprof", "golang.org/x/net/trace"} {
		if slices.Contains(reached, path) {
			t.Errorf("the library reaches %s", path)
		}
	}
}

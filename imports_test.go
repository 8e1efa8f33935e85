package levee_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/levee/levee"

// layers run from the top down. A package may import those below it. The root
// package is "".
var layers = []string{
	"docs", "compat", "interop", "examples", "bench", "arrowv15", "cmd", "server", "query", "", "internal/session", "catalog", "internal/metastore",
	"copyinto", "managed", "external", "delta", "credentials", "storage", "internal",
}

func goList(t *testing.T, args ...string) []string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...).Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

func layerOf(t *testing.T, path string) int {
	t.Helper()
	top, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(path, module), "/"), "/")
	if inner, _, _ := strings.Cut(strings.TrimPrefix(path, module+"/internal/"), "/"); slices.Contains(layers, "internal/"+inner) {
		top = "internal/" + inner
	}
	layer := slices.Index(layers, top)
	if layer < 0 {
		t.Errorf("%s is in no layer", path)
	}
	return layer
}

func TestImportsPointDown(t *testing.T) {
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		paths := strings.Fields(line)
		for _, imported := range paths[1:] {
			if strings.HasPrefix(imported, module) && layerOf(t, imported) < layerOf(t, paths[0]) {
				t.Errorf("%s imports %s, which is above it", paths[0], imported)
			}
		}
	}
}

func TestCorePackagesArePureGo(t *testing.T) {
	heavy := []string{"github.com/aws/", "github.com/Azure/", "duckdb", "sqlite", "pgx", "arrow/go/v15"}
	format := `{{if not .Standard}}{{.ImportPath}} {{len .CgoFiles}}{{end}}`
	for _, line := range goList(t, "-deps", "-f", format, "./copyinto", "./managed", "./external", "./delta", "./credentials") {
		path, cgoFiles, _ := strings.Cut(line, " ")
		if cgoFiles != "0" || slices.ContainsFunc(heavy, func(name string) bool { return strings.Contains(path, name) }) {
			t.Errorf("the core packages reach %s (%s cgo files)", path, cgoFiles)
		}
	}
}

func TestDataPackagesGoThroughAScope(t *testing.T) {
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./copyinto/...", "./managed/...", "./external/...", "./internal/filesource/...", "./delta/...") {
		paths := strings.Fields(line)
		for _, direct := range []string{"os", "net", "net/http", "syscall"} {
			if slices.Contains(paths[1:], direct) {
				t.Errorf("%s imports %s", paths[0], direct)
			}
		}
	}
}

func TestTheCatalogNeedsNoCgo(t *testing.T) {
	t.Setenv("CGO_ENABLED", "1") // or else go list leaves the files out
	format := `{{if and .CgoFiles (not .Standard)}}{{.ImportPath}}{{end}}`
	if found := strings.Join(goList(t, "-deps", "-f", format, ".", "./catalog"), " "); found != "" {
		t.Errorf("the root package and the catalog reach cgo in %s", found)
	}
}

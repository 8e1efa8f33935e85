package levee_test

import (
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/levee/levee"

// layers run from the top down, as in docs/architecture.md. A package may import those
// after it. Each entry stands for its folder, less the folders that have their own.
var layers = slices.Concat(
	[]string{"docs", "compat", "interop", "examples", "bench", "arrowv15"},
	// doors
	[]string{"cmd", "server", "query", "telemetry", "."},
	// session
	[]string{"internal/session"},
	// metastore
	[]string{"catalog", "internal/metastore"},
	// tables
	[]string{"copyinto", "managed", "external", "internal/filesource", "delta", "internal/table"},
	// access
	[]string{"credentials"},
	// expressions
	[]string{"internal/sql/expr"},
	// formats
	[]string{"internal/format"},
	// ground
	[]string{
		"internal/arrow/structs", "internal/sql/syntax", "internal/types/textconv", "internal/errkind", "internal/exec", "internal/arrow/arrays",
		"internal/badrow", "internal/types", "internal/editdistance", "storage", "internal/test",
	},
)

func goList(t *testing.T, args ...string) []string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...).Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

func layerOf(t *testing.T, pkg string) int {
	t.Helper()
	folder := path.Join(".", strings.TrimPrefix(pkg, module))
	for !slices.Contains(layers, folder) {
		if folder = path.Dir(folder); folder == "." {
			t.Errorf("%s is in no layer", pkg)
		}
	}
	return slices.Index(layers, folder)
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
		pkg, cgoFiles, _ := strings.Cut(line, " ")
		if cgoFiles != "0" || slices.ContainsFunc(heavy, func(name string) bool { return strings.Contains(pkg, name) }) {
			t.Errorf("the core packages reach %s (%s cgo files)", pkg, cgoFiles)
		}
	}
}

func TestOnlyTelemetryLinksOpenTelemetry(t *testing.T) {
	for _, pkg := range goList(t, "-deps", ".", "./copyinto", "./managed", "./external", "./delta", "./credentials", "./query", "./server") {
		if strings.Contains(pkg, "opentelemetry") {
			t.Errorf("the library reaches %s", pkg)
		}
	}
}

func TestDataPackagesGoThroughAScope(t *testing.T) {
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./copyinto/...", "./managed/...", "./external/...", "./internal/filesource/...", "./delta/...", "./internal/table/...", "./internal/format/...") {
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

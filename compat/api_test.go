package compat_test

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/levee/levee/internal/test/testenv"
)

const module = "github.com/levee/levee"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestExportedAPI(t *testing.T) {
	a := &api{t: t}
	for _, pkg := range publicPackages(t) {
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				a.addObject(pkg.Scope().Lookup(name))
			}
		}
	}
	testenv.Frozen(t, "api.txt", a.lines)
}

func isInternal(path string) bool {
	return strings.HasPrefix(path, module) && slices.Contains(strings.Split(path, "/"), "internal")
}

// publicPackages loads those that another module can import, as the compiler sees them.
func publicPackages(t *testing.T) (packages []*types.Package) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-export", "-f", "{{.Name}} {{.ImportPath}} {{.Export}}", module+"/...").Output()
	must(t, err)
	var paths []string
	files := map[string]string{}
	for line := range strings.Lines(string(out)) {
		if parts := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3); parts[0] != "main" && parts[2] != "" && !isInternal(parts[1]) {
			paths, files[parts[1]] = append(paths, parts[1]), parts[2]
		}
	}
	loader := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(files[path]) })
	for _, path := range paths {
		pkg, err := loader.Import(path)
		must(t, err)
		packages = append(packages, pkg)
	}
	return packages
}

// An api has a line for each thing whose change could break a caller.
type api struct {
	t     *testing.T
	lines []string
}

func (a *api) add(format string, args ...any) {
	a.lines = append(a.lines, fmt.Sprintf(format, args...))
}

// spell names Levee's packages by their folders, and others by their whole paths.
func (a *api) spell(t types.Type) string {
	return types.TypeString(t, func(pkg *types.Package) string {
		if isInternal(pkg.Path()) {
			a.t.Errorf("the API has %s, which is from an internal package", t)
		}
		return folderOf(pkg)
	})
}

func folderOf(pkg *types.Package) string {
	if pkg.Path() == module {
		return pkg.Name()
	}
	return strings.TrimPrefix(pkg.Path(), module+"/")
}

// signature leaves out the names of parameters, which may change.
func (a *api) signature(f *types.Func) string {
	s := f.Signature()
	list := func(tuple *types.Tuple) (all []string) {
		for v := range tuple.Variables() {
			all = append(all, a.spell(v.Type()))
		}
		return all
	}
	params := list(s.Params())
	if s.Variadic() {
		params[len(params)-1] = "..." + strings.TrimPrefix(params[len(params)-1], "[]")
	}
	return fmt.Sprintf("%s%s(%s) (%s)", f.Name(), a.typeParams(s.TypeParams()), strings.Join(params, ", "), strings.Join(list(s.Results()), ", "))
}

func (a *api) typeParams(params *types.TypeParamList) (text string) {
	for p := range params.TypeParams() {
		text += fmt.Sprintf("[%s %s]", p, a.spell(p.Constraint()))
	}
	return text
}

func (a *api) addObject(o types.Object) {
	pkg := folderOf(o.Pkg())
	switch o := o.(type) {
	case *types.Const:
		a.add("%s.%s const %s = %s", pkg, o.Name(), a.spell(o.Type()), o.Val().ExactString())
	case *types.Var:
		a.add("%s.%s var %s", pkg, o.Name(), a.spell(o.Type()))
	case *types.Func:
		a.add("%s.%s", pkg, a.signature(o))
	case *types.TypeName:
		named, ok := o.Type().(*types.Named)
		if !ok {
			a.add("%s.%s = %s", pkg, o.Name(), a.spell(types.Unalias(o.Type())))
			return
		}
		a.addType(pkg+"."+o.Name(), named)
	}
}

func (a *api) addType(name string, t *types.Named) {
	head := name + a.typeParams(t.TypeParams())
	switch under := t.Underlying().(type) {
	case *types.Interface: // in one line, as a new method breaks those who implement it
		var methods []string
		for m := range under.Methods() {
			methods = append(methods, a.signature(m))
		}
		a.add("%s interface { %s }", head, strings.Join(methods, "; "))
	case *types.Struct:
		a.add("%s struct", head)
		for f := range under.Fields() {
			if f.Exported() {
				a.add("%s.%s %s %s", name, f.Name(), map[bool]string{false: "field", true: "embeds"}[f.Embedded()], a.spell(f.Type()))
			}
		}
	default:
		a.add("%s type %s", head, a.spell(under))
	}
	for m := range t.Methods() {
		if _, pointer := m.Signature().Recv().Type().(*types.Pointer); m.Exported() && pointer {
			a.add("%s.%s on a pointer", name, a.signature(m))
		} else if m.Exported() {
			a.add("%s.%s", name, a.signature(m))
		}
	}
}

package compat_test

import (
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/levee/levee"

// seams are exported for Levee's own layers, and are meant to be of no use to others.
var seams = []string{"delta.Internal", "copyinto.Internal"}

// A user can name an internal type only through a public alias of it.
func TestUsersCanNameEveryTypeOfTheAPI(t *testing.T) {
	var exported []types.Object
	w := &apiWalker{t: t, aliased: map[*types.TypeName]bool{}, visited: map[*types.Named]bool{}}
	for _, pkg := range publicPackages(t) {
		for _, name := range pkg.Scope().Names() {
			o := pkg.Scope().Lookup(name)
			if !o.Exported() {
				continue
			}
			exported = append(exported, o)
			if named, ok := types.Unalias(o.Type()).(*types.Named); ok && isAlias(o) {
				w.aliased[named.Obj()] = true
			}
		}
	}
	for _, o := range exported {
		if name := o.Pkg().Name() + "." + o.Name(); !slices.Contains(seams, name) {
			w.walk(name, o.Type())
		}
	}
}

func isAlias(o types.Object) bool {
	name, ok := o.(*types.TypeName)
	return ok && name.IsAlias()
}

func isInternal(path string) bool {
	return strings.HasPrefix(path, module) && slices.Contains(strings.Split(path, "/"), "internal")
}

// publicPackages loads those that another module can import, as the compiler sees them.
func publicPackages(t *testing.T) (packages []*types.Package) {
	const format = `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`
	paths := slices.DeleteFunc(goList(t, "-f", format, module+"/..."), isInternal)
	files := goList(t, append([]string{"-export", "-f", "{{.Export}}"}, paths...)...)
	loader := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(files[slices.Index(paths, path)])
	})
	for _, path := range paths {
		pkg, err := loader.Import(path)
		must(t, err)
		packages = append(packages, pkg)
	}
	return packages
}

func goList(t *testing.T, args ...string) []string {
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...).Output()
	must(t, err)
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

// An apiWalker follows a type through all that a user can reach from it.
type apiWalker struct {
	t       *testing.T
	aliased map[*types.TypeName]bool
	visited map[*types.Named]bool
}

func (w *apiWalker) walk(place string, t types.Type) {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		w.walkNamed(place, t)
	case *types.Map:
		w.walk(place, t.Key())
		w.walk(place, t.Elem())
	case interface{ Elem() types.Type }:
		w.walk(place, t.Elem())
	case *types.Signature:
		for _, tuple := range []*types.Tuple{t.Params(), t.Results()} {
			for v := range tuple.Variables() {
				w.walk(place, v.Type())
			}
		}
	case *types.Struct:
		for f := range t.Fields() {
			if f.Exported() {
				w.walk(place+"."+f.Name(), f.Type())
			}
		}
	case *types.Interface:
		for m := range t.Methods() {
			w.walk(place+"."+m.Name(), m.Type())
		}
	}
}

func (w *apiWalker) walkNamed(place string, t *types.Named) {
	for argument := range t.TypeArgs().Types() {
		w.walk(place, argument)
	}
	name := t.Obj()
	if name.Pkg() == nil || !strings.HasPrefix(name.Pkg().Path(), module) {
		return
	}
	if !w.aliased[name] && (!name.Exported() || isInternal(name.Pkg().Path())) {
		w.t.Errorf("%s needs %s, which users cannot name", place, t)
		return
	}
	if t = t.Origin(); w.visited[t] {
		return
	}
	w.visited[t] = true
	place = name.Pkg().Name() + "." + name.Name()
	w.walk(place, t.Underlying())
	for m := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if m.Obj().Exported() {
			w.walk(place+"."+m.Obj().Name(), m.Type())
		}
	}
}

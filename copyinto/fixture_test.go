package copyinto_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/google/go-cmp/cmp"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/external"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/storagetest"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmp.Comparer(func(a, b storage.Location) bool { return a == b })); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func mentions(t testing.TB, text any, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(fmt.Sprint(text), word) {
			t.Fatalf("%q is not in: %v", word, text)
		}
	}
}

// A lake is a store with source files under in/ and a table at t/.
type lake struct {
	testing.TB
	root *credentials.Scope
}

func memoryRoot(t testing.TB) storage.Location { return must(storage.Parse("memory://lake/root"))(t) }

// newLake returns two views of one store in memory, the second through a probe.
func newLake(t testing.TB) (direct, probed lake, probe *storagetest.Probe) {
	store := storage.NewMemory()
	probe = storagetest.NewProbe(store)
	return lake{t, credentials.Allow(store, memoryRoot(t))}, lake{t, credentials.Allow(probe, memoryRoot(t))}, probe
}

func (l lake) scope(name string) *credentials.Scope { return must(l.root.Sub(name))(l) }
func (l lake) table() *delta.Table                  { return must(delta.Open(l.Context(), l.scope("t"), nil))(l) }
func (l lake) snapshot() *delta.Snapshot            { return must(l.table().Snapshot(l.Context()))(l) }

func (l lake) write(name, text string) { check(l, l.root.Put(l.Context(), name, []byte(text))) }

// put writes a file with the columns id and name, and a row for each id.
func (l lake) put(name string, ids ...int) {
	text := "id,name\n"
	for _, id := range ids {
		text += fmt.Sprintf("%d,n%d\n", id, id%2)
	}
	l.write(name, text)
}

// csv opens a source with a header and inferred types, and options as key=value.
func csv(t testing.TB, scope *credentials.Scope, options ...string) *external.Source {
	all := map[string]string{"header": "true", "inferSchema": "true"}
	for _, option := range options {
		key, value, _ := strings.Cut(option, "=")
		all[key] = value
	}
	return must(external.Open(scope, "csv", all))(t)
}

func (l lake) try(ctx context.Context, source string, opts *copyinto.LoadOptions, options ...string) (*copyinto.Result, error) {
	return copyinto.Load(ctx, l.scope("t"), csv(l, l.scope(source), options...), opts)
}

func (l lake) load(source string, opts *copyinto.LoadOptions, options ...string) *copyinto.Result {
	l.Helper()
	return must(l.try(l.Context(), source, opts, options...))(l)
}

// ids returns the table's column id as sorted text, or nil if there is no table.
func (l lake) ids() (ids []string) {
	l.Helper()
	if _, err := delta.Open(l.Context(), l.scope("t"), nil); errors.Is(err, delta.ErrNoTable) {
		return nil
	}
	scan := must(l.snapshot().Scan(l.Context(), &delta.ScanOptions{Columns: []string{"id"}}))(l)
	defer scan.Release()
	for scan.Next() {
		column := scan.RecordBatch().Column(0)
		for i := range column.Len() {
			ids = append(ids, strings.Clone(column.ValueStr(i)))
		}
	}
	check(l, scan.Err())
	slices.Sort(ids)
	return ids
}

func idText(ids ...int) (text []string) {
	for _, id := range ids {
		text = append(text, fmt.Sprint(id))
	}
	slices.Sort(text)
	return text
}

func (l lake) holds(ids ...int) {
	l.Helper()
	same(l, "the table's ids", l.ids(), idText(ids...))
}

// stored returns the names of the table's files that end in suffix.
func (l lake) stored(suffix string) (names []string) {
	for obj, err := range l.root.List(l.Context(), "t", &storage.ListOptions{Recursive: true}) {
		check(l, err)
		if name, _ := l.root.Location().Rel(obj.Location); strings.HasSuffix(name, suffix) {
			names = append(names, name)
		}
	}
	return names
}

func statuses(res *copyinto.Result) string {
	var each []string
	for _, f := range res.Files {
		each = append(each, f.Location.Base()+" "+f.Status.String())
	}
	return strings.Join(each, ", ")
}

func columns(t testing.TB, ddl string) *arrow.Schema { return must(delta.ParseSchema(ddl))(t) }

func forced() *copyinto.LoadOptions {
	return &copyinto.LoadOptions{Options: copyinto.Options{Force: true}}
}

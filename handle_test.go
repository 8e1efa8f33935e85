package levee_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/external"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/storage"
)

// protectedHandle gives ann's handle on a table that has hidden values in its rows, its
// files' names, its statistics and its history.
func protectedHandle(t *testing.T) (*fixture, *delta.Table) {
	f, ctx := newFixture(t, nil), t.Context()
	f.create(shared, catalog.TableDefinition{PartitionBy: []string{"owner"}})
	raw := must(f.admin.Table(ctx, shared))
	must(raw.Once("feed", 77).Annotated("SECRET").Append(ctx, batchOf(everyone...), nil))
	must(raw.Append(ctx, batchOf(person{4, "HIDDEN", "SECRET-4"}, person{5, "HIDDEN", "SECRET-5"}), nil))
	must(raw.Delete(ctx, "ssn = 'SECRET-5'"))
	f.mask(shared)
	f.filter(shared)
	check(t, f.admin.Grant(ctx, catalog.Catalog("main"), "ann", catalog.Manage, catalog.CreateTable))
	return f, must(f.ann.Table(ctx, shared))
}

// show prints all that a result holds or yields, and gathers its errors.
func show(v reflect.Value) (text string, err error) {
	switch result := v.Interface().(type) {
	case error:
		return result.Error(), result
	case *delta.Stream:
		return fmt.Sprint(result.Positions()), result.Close(context.Background())
	case *delta.Scan:
		if result == nil {
			return "", nil
		}
		defer result.Release()
		for result.Next() {
			text += fmt.Sprint(result.RecordBatch().Columns())
		}
		return text + fmt.Sprintf("%+v", result.Report()), result.Err()
	}
	if v.Type().CanSeq2() && v.Kind() == reflect.Func {
		for item, failed := range v.Seq2() {
			cause, _ := failed.Interface().(error)
			text, err = text+fmt.Sprintf("%+v %v", item, cause), errors.Join(err, cause)
		}
		return text, err
	}
	return fmt.Sprintf("%+v", v), nil
}

// call gives a method the context, the arguments, and zeros for the rest.
func call(t *testing.T, method reflect.Value, args []any) (text string, err error) {
	kind := method.Type()
	if kind.NumIn() > 0 && kind.In(0).String() == "context.Context" {
		args = append([]any{t.Context()}, args...)
	}
	var in []reflect.Value
	for i := range kind.NumIn() {
		if i < len(args) {
			in = append(in, reflect.ValueOf(args[i]))
		} else if !kind.IsVariadic() || i < kind.NumIn()-1 {
			in = append(in, reflect.Zero(kind.In(i)))
		}
	}
	text = " "
	for _, result := range method.Call(in) {
		shown, failed := show(result)
		text, err = text+shown+" ", errors.Join(err, failed)
	}
	return text, err
}

// Whoever adds a method to a handle or a snapshot must say here what a protected table makes of it.
func TestEveryMethodOfAProtectedHandle(t *testing.T) {
	f, handle := protectedHandle(t)
	type use struct {
		args  []any
		shows string // a part of its results, if it is allowed
	}
	with := func(shows string, args ...any) *use { return &use{args, shows} }
	refused := func(args ...any) *use { return &use{args: args} }
	const noCounts = "FileCounts:{FilesAdded:0 FilesRemoved:0 BytesAdded:0 BytesRemoved:0 VectorsAdded:0 ChangeFilesAdded:0} Partitions:0"
	const noChange = "Committed:false"
	everything, column := seam.Where("true", nil), must(delta.ParseSchema("extra int"))
	elsewhere := must(delta.Prepare(t.Context(), credentials.Allow(storage.NewMemory(), handle.Scope().Location()), column, nil))
	unprotected := must(delta.Create(t.Context(), credentials.Allow(storage.NewMemory(), handle.Scope().Location()), batchOf().Schema(), nil))
	must(unprotected.Append(t.Context(), batchOf(person{7, "ann", "x"}), nil))
	var openFile delta.File // a protected table gives none
	for file, err := range must(unprotected.Snapshot(t.Context())).Files(t.Context()) {
		openFile = must(file, err)
	}
	byOwner := delta.ApplyOptions{Keys: []string{"owner"}, SequenceBy: []string{"id"}, Columns: []string{"owner", "id"}}
	uses := map[string]*use{
		"Append": with("Rows:1", batchOf(person{6, "ann", "x"})), "History": with("Operation:DELETE User:admin Engine:Levee Parameters:map[] Metrics:map[] Metadata: "),
		"AddColumns": with("Committed:true", column), "SetColumnComment": with("Committed:true", "id", "key"),
		"SetProperties": with("Committed:true", map[string]string{"a": "b"}), "UnsetProperties": with("Outcome", []string{"a"}),
		"Optimize": with(noCounts), "Vacuum": with("Files:[] Bytes:0"),
		"Erase": with("Rows:0", "id = 99"), "Internal.Erase": with("Rows:0", seam.Where("id = 99", nil)),
		"Snapshot": with("table:"), "Once": with("scope:"), "Annotated": with("scope:"), "Scope": with(shared),

		"Scan":       with(`["***" "***"]]{FilesRead:0 FilesSkippedByPartition:0 FilesSkippedByStats:0 RowGroupsRead:0 RowGroupsSkipped:0 RowsRead:0 RowsReturned:2}`),
		"AppVersion": with("77 true", "feed"), "Version": with("3"), "ID": with("-"), "Comment": with(" "), "CreatedAt": with("UTC"),
		"Schema": with("ssn"), "PartitionColumns": with("[owner]"), "ClusteringColumns": with("[]"), "Properties": with("map["), "Protocol": with("MinReader"),

		"Delete": with(noChange, "owner <> 'ann'"), "Update": with(noChange, []delta.Assignment{delta.Set("id", "1")}, "ssn = 'SECRET-1'"),
		"Merge":        with(noChange, batchOf(everyone[1]), "target.id = source.id", []delta.MergeClause{delta.WhenMatched().Delete()}),
		"ApplyChanges": with(noChange, batchOf(), byOwner), "Internal.ApplyChanges": with(noChange, batchOf(), seam.Where("false", nil), "source", byOwner),
		"Internal.Annotate": with("nil", must(unprotected.Begin(t.Context())), "id", "key", "text"), "Internal.Supersede": with("tx:", must(unprotected.Begin(t.Context()))),
		"Internal.ApplyColumns": with("Owner", batchOf().Schema(), byOwner),
		"Overwrite":             with(noChange, batchOf(), &delta.OverwriteOptions{Where: "id = 2"}), "SetComment": with("Committed:true", "people"),
		"Truncate":        with("BytesRemoved:0 VectorsAdded:0 ChangeFilesAdded:0} RowsDeleted:3 RowsCopied:0"),
		"Internal.Delete": with(noChange, everything), "Internal.Update": with(noChange, []seam.Assignment{{Column: "id"}}, everything),
		"Internal.Merge":     with(noChange, batchOf(everyone...), everything, []seam.MergeClause{{Action: seam.Delete}}),
		"Internal.Overwrite": with(noChange, batchOf()),
		"Internal.Optimize":  refused(seam.Where("true", nil), &delta.OptimizeOptions{}),
		"Internal.At":        with("table:", &delta.ScanOptions{Version: new(int64(1))}), "SnapshotAt": with("table:"), "SnapshotAsOf": with("table:", time.Now().Add(time.Hour)),
		"Changes": with("RowsReturned:0"), "Internal.Newest": with("table:"), "Internal.Sides": with("<nil> <nil>"),
		"Internal.Bounds": with("Min:7", openFile), "Internal.Guarded": with("scope:"), "Internal.Crew": with("tx:", must(elsewhere.Begin(t.Context()))),
		"Internal.Origins": with("Rows:<nil>"), "Internal.OriginsOf": with("Rows:<nil>", must(elsewhere.Begin(t.Context()))),
		"Replace": refused(column), "OpenStream": with("map[]", "job"),
		"Follow": with("Initial:true", "copy", (*delta.Table)(nil), &delta.FollowOptions{StopWhenCaughtUp: true}),
	}
	for name := range strings.FieldsSeq(`Files Restore RestoreAsOf
		Begin PlanWrite CommitWrite Checkpoint CleanLog EnableFeature SetClustering MoveColumn RenameColumn DropColumns
		WidenColumn AddConstraint DropConstraint SetNotNull DropNotNull SetDefault DropDefault`) {
		uses[name] = refused()
	}
	snapshot := must(handle.Snapshot(t.Context()))
	uses["Internal.CompactThrough"] = with(" ", new(delta.Options))
	uses["Internal.BackUp"], uses["Internal.Locate"], uses["Internal.CheckClone"] = refused(elsewhere.Scope()), with("part-", openFile), with("<nil>", snapshot, map[string]string{"a": "b"})
	uses["Internal.Loading"] = with("Tx:", must(elsewhere.Begin(t.Context())))
	uses["Internal.HandleOf"] = with("guard:{", snapshot)
	uses["Internal.Observer"] = with("<nil>")
	for i, receiver := range []any{snapshot, handle.Annotated("note"), delta.Internal(handle)} {
		for method, bound := range reflect.ValueOf(receiver).Methods() {
			use := uses[[]string{2: "Internal."}[i]+method.Name]
			if use == nil {
				t.Errorf("%T has a method %s, which this test does not know", receiver, method.Name)
				continue
			}
			text, err := call(t, bound, use.args)
			switch {
			case strings.Contains(text, "SECRET") || strings.Contains(text, "HIDDEN"):
				t.Errorf("%s leaks: %s", method.Name, text)
			case use.shows == "":
				wantDenied(t, err, "which rules out")
			case err != nil || !strings.Contains(text, use.shows):
				t.Errorf("%s gives %s; want %s", method.Name, text, use.shows)
			}
		}
	}
	check(t, f.admin.DropRowFilter(t.Context(), shared))
	f.want(f.admin, shared, nil, everyone[1], person{4, "HIDDEN", "SECRET-4"})
}

func TestNoOptionOrAccessorGetsAroundTheGuard(t *testing.T) {
	f, handle := protectedHandle(t)
	ctx, snapshot := t.Context(), must(handle.Snapshot(t.Context()))
	source := must(external.Open(must(f.ann.Path(f.write("a.csv", peopleCSV), nil)), "csv", header))
	for feature, err := range map[string]error{
		"OPTIMIZE with WHERE":        failure(handle.Optimize(ctx, &delta.OptimizeOptions{Where: "owner = 'x'"})),
		"a list of its files":        failure(handle.Vacuum(ctx, &delta.VacuumOptions{DryRun: true})),
		"turning row tracking":       failure(handle.SetProperties(ctx, map[string]string{"delta.enableRowTracking": "true"})),
		"adding a field to a struct": failure(handle.AddColumns(ctx, snapshot.Schema(), &delta.AddColumnsOptions{Places: []delta.ColumnPlace{{Parent: "id"}}})),
	} {
		wantDenied(t, err, "rules out "+feature)
	}
	unguarded := delta.Internal(handle).Guarded(credentials.Allow(storage.NewMemory(), handle.Scope().Location()), nil)
	for _, err := range []error{
		failure(handle.Scope().ReadFile(ctx, "_delta_log/00000000000000000001.json")),
		failure(delta.Open(ctx, handle.Scope().ForTable(""), nil)),
		failure(copyinto.Run(ctx, handle, source, nil)),
		failure(unguarded.Begin(ctx)),
	} {
		wantDenied(t, err, "which rules out")
	}
	guess := must(snapshot.Scan(ctx, &delta.ScanOptions{Where: "ssn = 'SECRET-1' OR 1 / (id - 2) > 9 OR owner <> current_user()"}))
	defer guess.Release()
	if guess.Next() || guess.Err() != nil {
		t.Errorf("a predicate saw what is hidden: %s, %v", must(json.Marshal(guess.RecordBatch())), guess.Err())
	}

	check(t, f.admin.DropRowFilter(ctx, shared))
	wantError(t, failure(snapshot.Scan(ctx, nil)), fs.ErrPermission, "")
	wantDenied(t, failure(handle.Snapshot(ctx)), "changed")
}

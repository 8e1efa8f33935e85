package levee_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage"
)

func replacing() *copyinto.LoadOptions {
	return &copyinto.LoadOptions{Options: copyinto.Options{OnChanged: copyinto.ReplaceChanged}}
}

func TestWatchByName(t *testing.T) {
	var events atomic.Int64
	f := newFixture(t, &levee.Options{Audit: func(context.Context, catalog.AuditEvent) { events.Add(1) }})
	ctx, source := t.Context(), levee.Source{Path: filepath.Join(f.files, "in"), Options: header}
	wantDenied(t, f.ann.Watch(ctx, loaded, source, nil), "CREATE TABLE")
	check(t, f.admin.Grant(ctx, catalog.Catalog("main"), "ann", catalog.CreateTable))

	loads, ended := make(chan *copyinto.Result), make(chan error, 1)
	opts := &copyinto.WatchOptions{LoadOptions: *typed(), Interval: time.Millisecond, Settle: 50 * time.Millisecond}
	opts.OnChanged = copyinto.ReplaceChanged
	opts.OnError = func(_ storage.Location, err error) error { return errors.New("outlived " + err.Error()) }
	opts.OnLoad = func(res *copyinto.Result) error {
		loads <- res
		return nil
	}
	go func() { ended <- f.ann.Watch(ctx, loaded, source, opts) }()
	arrive := func(text string) {
		check(t, os.MkdirAll(source.Path, 0o777), os.Rename(f.write("part", text), filepath.Join(source.Path, "a.csv")))
	}
	for _, text := range []string{"id,owner,ssn\n9,a,b\n", peopleCSV} {
		arrive(text)
		select {
		case <-loads:
		case err := <-ended:
			t.Fatal(err)
		}
	}
	before := events.Load()
	time.Sleep(50 * time.Millisecond)
	if idle := events.Load() - before; idle > 0 {
		t.Errorf("idle rounds logged %d events", idle)
	}
	f.want(f.ann, loaded, nil, everyone...)

	check(t, f.admin.Revoke(ctx, catalog.Location("files"), "ann", catalog.ReadFiles))
	arrive("id,owner,ssn\n")
	wantDenied(t, <-ended, "READ FILES")
}

func TestReplaceUnderPolicies(t *testing.T) {
	var last delta.CommitEvent
	f := newFixture(t, &levee.Options{AfterCommit: func(_ context.Context, commit delta.CommitEvent) { last = commit }})
	ctx, source := t.Context(), levee.Source{Path: filepath.Join(f.files, "in"), Options: header}
	f.mask(people)
	f.write("in/ssn=SECRET-4/a.csv", "id,owner\n4,HIDDEN\n")
	must(f.ann.CopyInto(ctx, people, source, replacing()))
	must(f.admin.Optimize(ctx, people, nil))

	type traced struct {
		File *string `delta:"_levee_file"`
	}
	for reader, shown := range map[*levee.Session]bool{f.ann: false, f.admin: true} {
		for row, err := range levee.ScanRows[traced](ctx, reader, people, &levee.ScanOptions{Where: "id = 4"}) {
			if check(t, err); (row.File != nil && strings.Contains(*row.File, "SECRET-4")) != shown {
				t.Errorf("%s sees %v", reader.Principal(), row.File)
			}
		}
	}

	f.write("in/ssn=SECRET-4/a.csv", "id,owner\n55,HIDDEN\n")
	if res := must(f.ann.CopyInto(ctx, people, source, replacing())); res.FilesWritten != 1 || last.Metrics["numOutputRows"] != "1" {
		t.Errorf("the copied rows are counted: %+v, %v", res, last.Metrics)
	}
	f.want(f.admin, people, nil, append(everyone, person{55, "HIDDEN", "SECRET-4"})...)

	moved := replacing()
	moved.MovedFrom = t.TempDir()
	wantDenied(t, failure(f.ann.CopyInto(ctx, people, source, moved)), "")

	f.filter(people)
	f.write("in/ssn=SECRET-5/b.csv", "id,owner\n6,ann\n")
	must(f.ann.CopyInto(ctx, people, source, replacing()))
	f.write("in/ssn=SECRET-4/a.csv", "id,owner\n777,ann\n")
	wantDenied(t, failure(f.ann.CopyInto(ctx, people, source, replacing())), "replacing a file")
}

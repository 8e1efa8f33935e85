package metastore

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/levee/levee/internal/metastore/db"
	"github.com/levee/levee/internal/metastore/lineage"
)

func datasetOf(o *Object, columns ...string) *lineage.Dataset {
	d := &lineage.Dataset{ID: o.ID, Name: o.Name, Log: &lineage.Log{}}
	for _, name := range append(columns, "id") {
		d.Columns = append(d.Columns, lineage.Named(name))
	}
	return d
}

// flow records that each column of a source went into a target's id, or for nil was read.
func (l *lake) flow(run lineage.Run, source, target *lineage.Dataset) error {
	run.ID = uuid.NewString()
	e := &lineage.Event{Run: run, Time: time.Now(), Target: target, Sources: []*lineage.Dataset{source}}
	for _, c := range source.Columns {
		if e.Columns = append(e.Columns, lineage.Derivation{Source: source, From: c.Name}); target != nil {
			e.Columns[len(e.Columns)-1].To = "id"
		}
	}
	return RecordLineage(l.ctx, l.Metastore, e)
}

func (l *lake) wantUpstreams(c *Client, table, column string, want ...string) {
	l.Helper()
	var got []string
	for _, link := range must1(c.Lineage(l.ctx, table, column)).Upstreams {
		n := link.Source
		if n.Kind == LineageHidden && (n != LineageNode{Kind: LineageHidden} || link.Runs != nil) {
			l.Errorf("a hidden end shows %+v", link)
		}
		if n.Dropped {
			n.Kind = "DROPPED"
		}
		got = append(got, strings.Join(strings.Fields(fmt.Sprint(n.Kind, " ", n.Name, " ", n.Column)), " "))
	}
	if !slices.Equal(got, want) {
		l.Errorf("%s sees upstream of %s %s: %q, want %q", c.principal, table, column, got, want)
	}
}

var byAdmin = lineage.Run{Principal: "admin"}

func TestLineageOutlivesRenamesAndDrops(t *testing.T) {
	eachLake(t, func(l *lake) {
		must(l, l.flow(byAdmin, datasetOf(l.table("c.s.a", "")), datasetOf(l.table("c.s.b", ""))),
			l.admin.Rename(l.ctx, Table("c.s.a"), "c.s.z"), l.admin.Rename(l.ctx, Schema("c.s"), "c.t"))
		l.wantUpstreams(l.admin, "c.t.b", "id", "TABLE c.t.z id")
		must(l, l.admin.Drop(l.ctx, Table("c.t.z"), nil))
		l.wantUpstreams(l.admin, "c.t.b", "", "DROPPED c.t.z")
		must1(l.admin.Undrop(l.ctx, "c.t.z", nil))
		l.wantUpstreams(l.admin, "c.t.b", "", "TABLE c.t.z")
		must(l, l.admin.SetRecoveryPeriod(l.ctx, TheMetastore(), 0), l.admin.Drop(l.ctx, Table("c.t.z"), nil))
		l.wantUpstreams(l.admin, "c.t.b", "")
	})
}

func TestLineageHidesWhatTheViewerMayNotSee(t *testing.T) {
	eachLake(t, func(l *lake) {
		a, b := datasetOf(l.table("c.s.a", ""), "pin"), datasetOf(l.table("c.s.b", ""))
		path := &lineage.Dataset{Name: must1(l.admin.locate(l.path("data/in"))).URL(), Columns: b.Columns}
		must(l, l.flow(lineage.Run{Principal: "bob", Statement: "WHERE pin = 1234"}, a, b), l.flow(byAdmin, path, b), l.flow(byAdmin, a, nil))
		l.grant(Catalog("c"), AccountUsers, UseCatalog, UseSchema)
		l.grant(Table("c.s.b"), "ann", Select)
		l.grant(Table("c.s.a"), "ann", Modify)
		for _, hidden := range []string{"c.s.a", "c.s.nothing", l.path("data/in")} {
			if _, err := l.ann.Lineage(l.ctx, hidden, "pin"); !errors.Is(err, fs.ErrPermission) {
				l.Errorf("%s: got %v", hidden, err)
			}
		}
		l.wantUpstreams(l.ann, "c.s.b", "", "HIDDEN", "HIDDEN")
		l.wantUpstreams(l.ann, "c.s.b", "id", "HIDDEN", "HIDDEN")
		if seen, none := must1(l.ann.ColumnLineage(l.ctx, nil)).Items, must1(l.bob.TableLineage(l.ctx, nil)).Items; len(seen) != 2 || none != nil {
			l.Errorf("ann lists %+v, and bob %+v", seen, none)
		}

		l.grant(Catalog("c"), AccountUsers, Browse)
		l.grant(Location("data"), "ann", ReadFiles)
		l.wantUpstreams(l.ann, "c.s.b", "id", "TABLE c.s.a pin", "TABLE c.s.a id", "PATH id")
		for c, want := range map[*Client]string{l.ann: "", l.bob: "WHERE pin = 1234", l.admin: "WHERE pin = 1234"} {
			if run := must1(c.Lineage(l.ctx, "c.s.b", "")).Upstreams[0].Runs[0]; run.Statement != want || run.Principal != "bob" {
				l.Errorf("%s sees %+v", c.principal, run)
			}
		}
	})
}

func TestRepeatedRunsTakeNoMoreRoom(t *testing.T) {
	eachLake(t, func(l *lake) {
		a := datasetOf(l.table("c.s.a", ""))
		state := func() (generation int64, runs int) {
			must(l, l.db.Read(l.ctx, func(tx *db.Tx) error {
				generation = tx.Generation
				return errOf(tx.One(`SELECT count(*) FROM levee_lineage_runs`, nil, &runs))
			}))
			return generation, runs
		}
		before, _ := state()
		must(l, l.flow(lineage.Run{Principal: "ann", Job: "monthly"}, a, nil), l.flow(lineage.Run{Principal: "bob", Statement: "once\x00\xff"}, a, nil))
		for i := range keptRuns + 5 {
			must(l, l.flow(lineage.Run{Principal: "ann", Statement: fmt.Sprint(i)}, a, nil), l.flow(lineage.Run{Principal: "ann", Job: "hourly", Statement: fmt.Sprint(i)}, a, nil))
		}
		if after, runs := state(); after != before || runs != keptRuns+3 {
			l.Errorf("there are %d runs, and %d new generations", runs, after-before)
		}
		runs := must1(l.admin.Lineage(l.ctx, "c.s.a", "id")).Downstreams[0].Runs
		if runs[0].Job != "hourly" || runs[1].Statement != fmt.Sprint(keptRuns+4) || runs[len(runs)-1].Job != "monthly" {
			l.Errorf("got %+v", runs)
		}
	})
}

func TestLineagePagesAddUpToTheWhole(t *testing.T) {
	eachLake(t, func(l *lake) {
		a, b, c := datasetOf(l.table("c.s.a", ""), "x", "y", "z"), datasetOf(l.table("c.s.b", ""), "x"), datasetOf(l.table("c.s.c", ""))
		must(l, l.flow(byAdmin, a, b), l.flow(byAdmin, b, c), l.flow(byAdmin, c, nil))
		for columns, links := range map[bool]int{false: 3, true: 7} {
			whole := must1(l.admin.listLineage(l.ctx, nil, columns)).Items
			for size := 1; size <= 4; size++ {
				var got []LineageLink
				for opts := (&PageOptions{Size: size}); got == nil || opts.Token != ""; {
					page := must1(l.admin.listLineage(l.ctx, opts, columns))
					got, opts.Token = append(got, page.Items...), page.Next
				}
				if len(got) != links || !reflect.DeepEqual(got, whole) {
					l.Errorf("pages of %d give %+v, want %d links: %+v", size, got, links, whole)
				}
			}
		}
		if _, err := l.admin.TableLineage(l.ctx, &PageOptions{Token: pageToken("x")}); !errors.Is(err, ErrInvalid) {
			l.Errorf("got %v", err)
		}
	})
}

func TestRecordsRaceWithoutLoss(t *testing.T) {
	eachLake(t, func(l *lake) {
		columns := []string{"p", "q", "r", "s", "t", "u"}
		a, b := datasetOf(l.table("c.s.a", ""), columns...), datasetOf(l.table("c.s.b", ""))
		view := datasetOf(must1(l.admin.CreateView(l.ctx, "c.s.v", ViewDefinition{SQL: "SELECT 1", Reads: []string{"c.s.a", "c.s.b"}}, nil)))
		other := &lake{TB: l.TB, ctx: l.ctx, Metastore: open(l.TB, l.address, nil)}
		var group sync.WaitGroup
		failures := make([]error, len(columns))
		for i, column := range columns {
			group.Go(func() {
				e := &lineage.Event{Run: byAdmin, Target: b, Sources: []*lineage.Dataset{a, view}, Columns: []lineage.Derivation{{Source: a, From: column, To: "id"}}}
				failures[i] = errors.Join(RecordLineage(l.ctx, l.Metastore, e), other.flow(byAdmin, b, a), other.As(Admin).Drop(l.ctx, View("c.s.v"), &DropOptions{IfExists: true}))
			})
		}
		group.Wait()
		must(l, failures...)
		if got := must1(l.admin.Lineage(l.ctx, "c.s.b", "id")).Upstreams; len(got) != len(columns) {
			l.Errorf("got %+v", got)
		}
	})
}

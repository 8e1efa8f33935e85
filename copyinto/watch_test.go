package copyinto_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/storagetest"
)

// watch starts a watch of in/ in a bubble. after lets some time pass, and gives what it has reported since the last call.
func (l lake) watch(opts copyinto.WatchOptions) (after func(time.Duration) []string) {
	var told []string
	turn := make(chan struct{}, 1)
	tell := func(text string) error {
		turn <- struct{}{}
		told = append(told, text)
		<-turn
		return nil
	}
	opts.OnLoad = func(res *copyinto.Result) error { return tell(statuses(res)) }
	opts.OnError = func(file storage.Location, _ error) error { return tell("failed " + file.Base()) }
	src, ended := csv(l, l.scope("in")), make(chan error)
	go func() { ended <- copyinto.Watch(l.Context(), l.scope("t"), src, &opts) }()
	l.Cleanup(func() { check(l, <-ended) })
	return func(d time.Duration) (news []string) {
		time.Sleep(d)
		synctest.Wait()
		turn <- struct{}{}
		news, told = told, nil
		<-turn
		return news
	}
}

func TestWatchWaitsForAFileToSettle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, probed, probe := newLake(t)
		after := probed.watch(copyinto.WatchOptions{LoadOptions: *replacing()})
		same(t, "with no folder", after(time.Minute), nil)
		l.put("in/a.csv", 1)
		var told []string
		for i := range 10 {
			l.put("in/b.csv", 10+i)
			told = append(told, after(3*time.Second)...)
		}
		same(t, "beside a growing file", told, []string{"a.csv loaded"})
		same(t, "once it rests", after(10*time.Second), []string{"b.csv loaded"})
		l.put("in/a.csv", 2)
		same(t, "a correction", after(10*time.Second), []string{"a.csv loaded"})
		l.holds(2, 19)

		busy := len(probe.Calls())
		same(t, "idle", after(time.Minute), nil)
		for _, c := range probe.Calls()[busy:] {
			same(t, "what an idle round asks for", c.Location.Base(), "in")
		}
	})
}

func TestWatchSetsBadFilesAside(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, _, _ := newLake(t)
		l.put("in/a.csv", 1)
		l.load("in", nil)
		l.put("in/a.csv", 9)
		l.write("in/b.csv", "id,name\nx,y\n")
		l.put("in/c.csv", 3)
		for i := range 5 {
			l.write(fmt.Sprintf("in/d%d.csv", i), "id,other\n4,y\n")
		}
		l.put("in/e.csv", 5)
		after := l.watch(copyinto.WatchOptions{})
		told := after(time.Minute)
		slices.Sort(told)
		same(t, "reports", told, []string{"c.csv loaded", "e.csv loaded", "failed a.csv", "failed b.csv",
			"failed d0.csv", "failed d1.csv", "failed d2.csv", "failed d3.csv", "failed d4.csv"})
		l.put("in/b.csv", 2)
		l.put("in/f.csv", 6)
		same(t, "once it is mended", after(2*time.Minute), []string{"b.csv loaded, f.csv loaded"})
		l.holds(1, 2, 3, 5, 6)
		told = after(time.Hour)
		same(t, "reminders of the first and the last", []bool{slices.Contains(told, "failed a.csv"), slices.Contains(told, "failed d4.csv")}, []bool{true, true})
	})
}

func TestWatchOutlivesAFailingStore(t *testing.T) {
	for name, fails := range map[string]func(storagetest.Call) bool{
		"all":     func(storagetest.Call) bool { return true },
		"the log": inLog,
		"reading": func(c storagetest.Call) bool { return c.Location.Parent().Base() == "in" },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				l, probed, probe := newLake(t)
				var down atomic.Bool
				down.Store(true)
				probe.Inject(func(c storagetest.Call) storagetest.Fault {
					if down.Load() && fails(c) {
						return storagetest.FailBefore
					}
					return storagetest.Pass
				})
				var ids []int
				for i := range 12 {
					ids = append(ids, i)
					l.put(fmt.Sprintf("in/%d.csv", i), i)
				}
				after := probed.watch(copyinto.WatchOptions{})
				mentions(t, after(time.Minute), "failed")
				down.Store(false)
				after(5 * time.Minute)
				l.holds(ids...)
			})
		})
	}
}

func TestWatchEndsOnWhatWillNotPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, _, _ := newLake(t)
		l.put("in/a.csv", 1)
		l.load("in", nil)
		l.put("in/b.csv", 2)
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		src := csv(t, l.scope("in"))
		for want, opts := range map[string]copyinto.WatchOptions{
			"force":       {LoadOptions: *forced()},
			"negative":    {Interval: -1},
			"SELECT":      {LoadOptions: *with(copyinto.Options{Select: "1 +"})},
			"movedFrom":   {LoadOptions: *movedFrom("s3://in")},
			"contradicts": {LoadOptions: copyinto.LoadOptions{Schema: columns(t, "other int")}},
			"enough":      {OnLoad: func(*copyinto.Result) error { return errors.New("enough") }},
		} {
			mentions(t, copyinto.Watch(ctx, l.scope("t"), src, &opts), want)
		}
		refused := credentials.NewScope(nil, "", l.scope("t").Location())
		same(t, "refused", errors.Is(copyinto.Watch(ctx, refused, src, nil), fs.ErrPermission), true)
		check(t, l.root.Delete(ctx, l.stored(".manifest")...))
		same(t, "damaged", errors.Is(copyinto.Watch(ctx, l.scope("t"), src, nil), copyinto.ErrCorruptLedger), true)
	})
}

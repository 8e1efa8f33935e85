// Host imports all of Levee, uses a metastore in the folder that it is given,
// and prints what that has changed in the process.
package main

import (
	"context"
	"database/sql"
	"expvar"
	"flag"
	"fmt"
	"log"
	"math"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/levee/levee"
	_ "github.com/levee/levee/arrowv15"
	_ "github.com/levee/levee/query"
	_ "github.com/levee/levee/server"
	_ "github.com/levee/levee/storage/azstore"
	_ "github.com/levee/levee/storage/s3store"
)

func main() {
	lake, err := levee.Open(context.Background(), os.Args[1], nil)
	if err == nil {
		err = lake.Close()
	}
	if err != nil {
		log.Fatal(err)
	}
	for _, name := range sql.Drivers() {
		fmt.Println("SQL driver", name)
	}
	flag.VisitAll(func(f *flag.Flag) { fmt.Println("flag", f.Name) })
	expvar.Do(func(v expvar.KeyValue) {
		if v.Key != "cmdline" && v.Key != "memstats" { // expvar's own
			fmt.Println("variable", v.Key)
		}
	})
	for _, path := range []string{"/", "/metrics", "/debug/pprof/", "/debug/requests"} {
		if _, pattern := http.DefaultServeMux.Handler(&http.Request{Method: http.MethodGet, URL: &url.URL{Path: path}}); pattern != "" {
			fmt.Println("handler", pattern)
		}
	}
	if signal.Ignored(syscall.SIGPIPE) {
		fmt.Println("SIGPIPE is ignored")
	}
	if percent, limit := debug.SetGCPercent(100), debug.SetMemoryLimit(-1); percent != 100 || limit != math.MaxInt64 {
		fmt.Println("collector", percent, limit)
	}
}

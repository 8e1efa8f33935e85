package main

import (
	"os"
	"runtime"
	"runtime/debug"
	_ "time/tzdata" // for the option timeZone, on hosts with no zone files
)

// firstCollection is about what the buffers of a load take on two cores.
const firstCollection = 112 << 20

// paceCollector suits the collector to a load, whose heap is mostly reused buffers.
// While those are being made, collecting would only stop the workers. Afterwards they
// cost nothing to scan, and by default garbage would grow to their size.
func paceCollector() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	debug.SetGCPercent(-1)
	noLimit := debug.SetMemoryLimit(firstCollection)
	runtime.AddCleanup(new(*byte), func(struct{}) { // runs after the first collection
		debug.SetGCPercent(30)
		debug.SetMemoryLimit(noLimit)
	}, struct{}{})
}

package main

import (
	"os"
	"runtime/debug"
	_ "time/tzdata" // for the option timeZone, on hosts with no zone files
)

// collectEarly keeps a long load's memory near a short one's. Its heap is mostly
// reused buffers, which cost the collector nothing to scan, and by default it
// would let garbage grow to their size.
func collectEarly() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(30)
	}
}

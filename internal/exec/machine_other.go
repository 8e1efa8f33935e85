//go:build !darwin

package exec

import "strconv"

func machineMemory() int64 {
	kibibytes, _ := strconv.ParseInt(wordAfter("/proc/meminfo", "MemTotal:"), 10, 64)
	return kibibytes << 10
}

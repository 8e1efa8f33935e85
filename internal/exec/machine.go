package exec

import (
	"cmp"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"
)

// assumedMemory stands in where the system does not tell.
const assumedMemory = 8 << 30

// DefaultLimit is 80% of the machine's memory, or of the container's if that is less.
var DefaultLimit = sync.OnceValue(func() int64 {
	memory := cmp.Or(machineMemory(), assumedMemory)
	limits := []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}
	for group := wordAfter("/proc/self/cgroup", "0::"); len(group) > 1; group = path.Dir(group) {
		limits = append(limits, path.Join("/sys/fs/cgroup", group, "memory.max"))
	}
	for _, file := range limits {
		if limit, err := strconv.ParseInt(wordAfter(file, ""), 10, 64); err == nil {
			memory = min(memory, limit)
		}
	}
	return memory / 5 * 4
})

// wordAfter reads the word that follows a label at the start of a line of a file, or gives "".
func wordAfter(file, label string) string {
	text, _ := os.ReadFile(file)
	_, rest, _ := strings.Cut("\n"+string(text), "\n"+label)
	for word := range strings.FieldsSeq(rest) {
		return word
	}
	return ""
}

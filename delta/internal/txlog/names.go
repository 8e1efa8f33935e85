package txlog

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/google/uuid"
)

const (
	logDir        = "_delta_log"
	sidecarDir    = logDir + "/_sidecars"
	hintName      = logDir + "/_last_checkpoint"
	versionDigits = 20
	partDigits    = 10
)

func versionPrefix(version int64) string { return fmt.Sprintf("%0*d", versionDigits, version) }

func commitName(version int64) string { return logDir + "/" + versionPrefix(version) + ".json" }

func classicName(version int64) string {
	return logDir + "/" + versionPrefix(version) + ".checkpoint.parquet"
}

type fileKind int

const (
	strayFile fileKind = iota
	commitFile
	compactionFile
	checkpointFile
	checksumFile
)

// logName is what the name of a file in the log folder says about it.
type logName struct {
	kind        fileKind
	version     int64 // for a compaction, the first
	last        int64 // the last version of a compaction
	part, parts int64 // 1 of 1 for a checkpoint in one file
}

func parseName(base string) logName {
	prefix, rest, _ := strings.Cut(base, ".")
	version, ok := parsePadded(prefix, versionDigits)
	if !ok {
		return logName{}
	}
	if rest == "json" {
		return logName{kind: commitFile, version: version}
	}
	if "."+rest == checksumSuffix {
		return logName{kind: checksumFile, version: version}
	}
	if end, ok := strings.CutSuffix(rest, ".compacted.json"); ok {
		if last, ok := parsePadded(end, versionDigits); ok && last > version {
			return logName{kind: compactionFile, version: version, last: last}
		}
	}
	if rest, ok := strings.CutPrefix(rest, "checkpoint."); ok {
		if part, parts, ok := parseCheckpointSuffix(strings.Split(rest, ".")); ok {
			return logName{kind: checkpointFile, version: version, part: part, parts: parts}
		}
	}
	return logName{}
}

func parseCheckpointSuffix(words []string) (part, parts int64, ok bool) {
	extension := words[len(words)-1]
	switch len(words) {
	case 1:
		return 1, 1, extension == "parquet"
	case 2:
		return 1, 1, (extension == "parquet" || extension == "json") && uuid.Validate(words[0]) == nil
	case 3:
		part, partOK := parsePadded(words[0], partDigits)
		parts, partsOK := parsePadded(words[1], partDigits)
		return part, parts, extension == "parquet" && partOK && partsOK && 1 <= part && part <= parts
	}
	return 0, 0, false
}

// parsePadded leaves a bit to spare, so that the next version cannot overflow.
func parsePadded(text string, digits int) (int64, bool) {
	if len(text) != digits {
		return 0, false
	}
	n, err := strconv.ParseUint(text, 10, 62)
	return int64(n), err == nil
}

// IsPartOf reports whether a name below a table's folder may belong to its log up to a version.
func IsPartOf(name string, version int64) bool {
	if rest, ok := strings.CutPrefix(name, sidecarDir+"/"); ok {
		return !strings.HasPrefix(rest, ".")
	}
	base, ok := strings.CutPrefix(name, logDir+"/")
	parsed := parseName(base)
	return ok && parsed.kind != strayFile && max(parsed.version, parsed.last) <= version
}

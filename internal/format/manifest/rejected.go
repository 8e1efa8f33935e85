package manifest

import (
	"fmt"
	"regexp"
)

// QuarantineApp starts the id of a txn that is about bad rows. In a loaded table the quarantine
// table's id follows, and the version names the last rows for that. In a quarantine table the
// loaded table's id follows, and the version names the last rows that it took from that.
const QuarantineApp = "levee.quarantine."

// RejectedName is where, below the loaded table's folder, some rows wait until the quarantine table has them.
func RejectedName(id int64) string { return fmt.Sprintf("%s%016x.rejected", Folder, id) }

var rejectedName = regexp.MustCompile(`^` + Folder + `[0-7][0-9a-f]{15}\.rejected$`)

// IsRejectedName reports whether RejectedName could have given a name.
func IsRejectedName(name string) bool { return rejectedName.MatchString(name) }

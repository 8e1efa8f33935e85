package seam

import "errors"

// Clone is the operation of a commit that makes or replaces a table as the clone of another.
const Clone = "CLONE"

// CreationApp starts the id of the application that marks a new external table's first rows.
const CreationApp = "levee.create."

// ErrSourceGone explains a missing file outside a table's folder, and names none.
var ErrSourceGone = errors.New("this shallow clone needs a file that a VACUUM, ERASE or DROP of its source has deleted; clone the source again")

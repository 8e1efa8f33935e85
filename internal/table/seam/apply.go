package seam

// ApplyChanges is the operation of a commit that applies changes.
const ApplyChanges = "APPLY CHANGES"

// The columns of a type 2 history, as Databricks names them.
const (
	StartAt = "__START_AT"
	EndAt   = "__END_AT"
)

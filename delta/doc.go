// Package delta reads and writes Delta Lake tables.
//
// [Open] or [Create] gives a [Table]. Its methods each commit one version, and
// [Table.Snapshot] gives a version to [Snapshot.Scan]. Rows travel as Arrow
// batches. A [Tx] lets many goroutines write the files of one commit.
//
// Every operation asks the table's [credentials.Scope] afresh, and fails with
// an error that matches fs.ErrPermission if it is refused.
package delta

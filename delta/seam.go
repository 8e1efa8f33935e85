package delta

// Internal is for Levee's own packages, and is no part of the supported API. It
// gives a table's operations in the forms that take parsed expressions. They have
// the handle's rights, and no more.
func Internal(t *Table) internalTable { return internalTable{t} }

// The methods of an internalTable lie beside the public ones that call them.
type internalTable struct{ table *Table }

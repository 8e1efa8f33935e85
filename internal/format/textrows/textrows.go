// Package textrows is what the readers of CSV and JSON share: what becomes of a bad row, and how rows are counted.
package textrows

// A Mode says what becomes of a bad row: one of the wrong shape, with a value that
// is not of its type, or with a null in a column that allows none. A fault that hides
// where the next row starts, or passes a limit, ends the read in every mode.
type Mode int

const (
	// FailFast ends the read at the first bad row.
	FailFast Mode = iota
	// Permissive makes bad and missing values null and ignores extra ones. It
	// drops a row that then has a null in a column that allows none.
	Permissive
	// DropMalformed leaves bad rows out.
	DropMalformed
)

// Progress counts what a reader has read of one source.
type Progress struct {
	// Bytes and Lines measure the source. After io.EOF, Bytes is exactly where
	// the next record starts.
	Bytes, Lines int64
	// Rows were returned, Nulled of them bad. Dropped rows were not.
	Rows, Dropped, Nulled int64

	// The rest are counted only in CSV. Rescued of the Rows have something in the rescued-data column.
	Rescued int64
	// BareSeparatorRows were skipped at the end of the source, BlankLines anywhere.
	BareSeparatorRows, BlankLines int64
	// Omitted rows were left out as totals, units or names.
	Omitted int64
}

// Tolerate counts a bad row that does not end the read.
func (p *Progress) Tolerate(dropped bool) {
	if dropped {
		p.Dropped++
	} else {
		p.Nulled++
	}
}

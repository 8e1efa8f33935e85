package csvread

import (
	"cmp"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/format/textrows"
	"github.com/levee/levee/internal/types/textconv"
)

// fault is something wrong with a row of the batch.
type fault struct {
	row    int
	field  int // -1 for the whole record
	reason string
	// inValue marks a fault found in conversion. Those in the record's shape
	// are reported first, as they tend to cause the others.
	inValue bool
	// misfit marks a value that is not of its column's type.
	misfit bool
	// needsValue marks a row that nulls cannot mend.
	needsValue bool
	// verdict, unless Keep, marks a row that is in doubt rather than bad.
	verdict Verdict
}

// noteFaults records the bad values of a column, and its nulls if it allows none.
func (r *Reader) noteFaults(c *column, values arrow.Array, bad []textconv.Bad) {
	for _, b := range bad {
		r.faults = append(r.faults, fault{row: b.Row, field: c.field, reason: b.Reason, inValue: true, misfit: true})
	}
	if c.nullable || values.NullN() == 0 {
		return
	}
	for i := range values.Len() {
		if values.IsNull(i) {
			r.faults = append(r.faults, fault{row: i, field: c.field, reason: reasonNull, inValue: true, needsValue: true})
		}
	}
}

// settleFaults applies the mode to each row that has faults, in file order, and
// takes the dropped ones out of r.rows.
func (r *Reader) settleFaults() error {
	// Stable, so that a row's faults stay in the order found: shape, then values.
	slices.SortStableFunc(r.faults, func(a, b fault) int { return cmp.Compare(a.row, b.row) })
	kept, from := r.rows[:0], 0
	for rest := r.faults; len(rest) > 0; {
		row, n := rest[0].row, 1
		for n < len(rest) && rest[n].row == row {
			n++
		}
		drop, err := r.settleRow(rest[:n])
		if err != nil {
			return err
		}
		if rest = rest[n:]; drop {
			kept, from = append(kept, r.rows[from:row]...), row+1
		}
	}
	if from > 0 {
		r.rows = append(kept, r.rows[from:]...)
	}
	return nil
}

// settleRow weighs the faults of one row, and reports whether to leave it out.
func (r *Reader) settleRow(faults []fault) (drop bool, _ error) {
	var first, doubt fault
	bad := false
	for _, f := range faults {
		switch {
		case f.verdict == Omit:
			r.progress.Omitted++
			return true, nil
		case f.verdict > doubt.verdict:
			doubt = f
		case f.verdict == Keep:
			if !bad || first.inValue && f.field < first.field {
				first = f
			}
			bad, drop = true, drop || f.needsValue || r.cfg.Mode == textrows.DropMalformed
		}
	}
	if doubt.verdict == Refuse || doubt.verdict == Doubt && (!drop || r.cfg.Mode == textrows.FailFast) {
		e := r.describe(doubt)
		e.Doubtful = true
		return false, e
	}
	return drop, r.settle(first, drop)
}

// settle counts and reports one bad row.
func (r *Reader) settle(f fault, drop bool) error {
	if r.cfg.Mode == textrows.FailFast {
		return r.describe(f)
	}
	if r.progress.Tolerate(drop); r.cfg.OnBad == nil {
		return nil
	}
	bad := r.describe(f)
	bad.Dropped = drop
	return r.cfg.OnBad(bad)
}

func (r *Reader) describe(f fault) *RecordError {
	e := r.nameColumn(r.block.rowError(r.rows[f.row], f.field, f.reason))
	e.Misfit = f.misfit
	return e
}

// Record gives the line and the text of a row of the last batch, which is counted from the last Reset.
func (r *Reader) Record(row int64) (line int64, text string) {
	e := r.block.rowError(r.rows[row-r.progress.Rows+int64(len(r.rows))], -1, "")
	return e.Line, e.Record
}

// nameColumn adds to e the column of its field, if there is one.
func (r *Reader) nameColumn(e *RecordError) *RecordError {
	if targets := r.cfg.Targets; e.Field >= 0 && e.Field < len(targets) && targets[e.Field] >= 0 {
		f := r.cfg.Schema.Field(targets[e.Field])
		e.Column, e.Type = f.Name, f.Type
	}
	return e
}

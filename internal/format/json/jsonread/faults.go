package jsonread

import (
	"cmp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/badrow"
	"github.com/levee/levee/internal/format/textrows"
	"github.com/levee/levee/internal/types/textconv"
)

// A fault is something wrong with a value of the batch.
type fault struct {
	token      int32
	absent     string         // the key that the object at token lacks, if that is the fault
	misfit     arrow.DataType // the type that does not take the value, if that is the fault
	reason     string
	needsValue bool // a null cannot mend it
}

// build makes the array of n, and adds to r.faults.
func (r *Reader) build(n *node) arrow.Array {
	var values arrow.Array
	if n.converter != nil {
		var bad []textconv.Bad
		values, bad = n.converter.Convert(r.values, n.spans)
		for _, b := range bad {
			r.faults = append(r.faults, fault{token: n.origins[b.Row], misfit: n.Type, reason: b.Reason})
		}
		if text, ok := values.(array.BinaryLike); ok && len(text.ValueBytes()) > 2*blockBytes {
			r.oversized = true
		}
	} else {
		parts := make([]arrow.ArrayData, len(n.parts))
		for i, part := range n.parts {
			known := len(r.faults)
			built := r.build(part)
			if parts[i] = built.Data(); n.id == arrow.MAP && i == 0 {
				r.faults = r.faults[:known]
				r.checkMapKeys(n, built)
			}
		}
		values = n.assemble(parts)
	}
	if !n.Nullable && values.NullN() > 0 {
		r.noteNulls(n, values)
	}
	return values
}

func (r *Reader) noteNulls(n *node, values arrow.Array) {
	for row, origin := range n.origins {
		switch {
		case values.IsValid(row) || origin == underNull || origin < 0 && n.filled:
		case origin < 0:
			r.faults = append(r.faults, fault{token: ^origin, absent: n.Name, reason: reasonNull, needsValue: true})
		default:
			r.faults = append(r.faults, fault{token: origin, reason: reasonNull, needsValue: true})
		}
	}
}

// checkMapKeys blames a whole map for a key that is bad or repeated.
func (r *Reader) checkMapKeys(n *node, keys arrow.Array) {
	var sorted []string
	for row, origin := range n.origins {
		from, to := int(n.offsets[row]), int(n.offsets[row+1])
		sorted = sorted[:0]
		for i := from; i < to && keys.IsValid(i); i++ {
			sorted = append(sorted, keys.ValueStr(i))
		}
		if slices.Sort(sorted); len(slices.Compact(sorted)) < to-from {
			r.faults = append(r.faults, fault{token: origin, misfit: n.Type, reason: "a key appears twice, or is not of the type", needsValue: !n.Nullable})
		}
	}
}

// settle applies the mode to each record with faults, in order. It spoils the
// values to be read as null, and takes dropped records out of r.records.
func (r *Reader) settle() error {
	// Stable, so that a value's first fault is the cause of its others.
	slices.SortStableFunc(r.faults, func(a, b fault) int { return cmp.Compare(a.token, b.token) })
	kept, rest := r.records[:0], r.faults
	for _, rec := range r.records {
		n, needsValue := 0, false
		for ; n < len(rest) && rest[n].token < r.tokens[rec.root].next; n++ {
			needsValue = needsValue || rest[n].needsValue
			r.tokens[rest[n].token].spoiled = true
		}
		own := rest[:n]
		rest = rest[n:]
		rescued := r.rescued != nil && !needsValue
		if rec.bad = rec.malformed.reason != "" || n > 0 && !rescued; rec.bad {
			drop := needsValue || r.cfg.Mode == textrows.DropMalformed
			if err := r.reject(rec.record, own, drop); err != nil {
				return err
			}
			if drop {
				continue
			}
		}
		rec.rescue = rescued && n > 0
		kept = append(kept, rec)
	}
	r.records = kept
	return nil
}

// reject counts and reports one bad record.
func (r *Reader) reject(rec record, faults []fault, drop bool) error {
	if r.cfg.Mode == textrows.FailFast {
		return r.describe(rec, faults)
	}
	if r.progress.Tolerate(drop); r.onBad == nil {
		return nil
	}
	bad := r.describe(rec, faults)
	bad.Line, bad.Record, bad.Dropped = r.lineAt(rec.start), string(r.text[rec.start:rec.end]), drop
	return r.onBad(bad)
}

func (r *Reader) describe(rec record, faults []fault) *badrow.RowError {
	if rec.malformed.reason != "" {
		return &badrow.RowError{Line: r.lineAt(rec.malformed.at), Reason: rec.malformed.reason}
	}
	f := faults[0]
	if r.rescued != nil { // the others would have been rescued
		needed := faults[slices.IndexFunc(faults, func(f fault) bool { return f.needsValue })]
		f = faults[slices.IndexFunc(faults, func(f fault) bool { return f.token == needed.token })]
	}
	e := &badrow.RowError{Line: r.lineAt(int(r.tokens[f.token].start)), Column: r.pathTo(rec.root, f.token), Type: f.misfit, Reason: f.reason}
	if f.absent != "" {
		e.Column = strings.TrimPrefix(e.Column+"."+f.absent, ".")
	}
	if f.misfit != nil {
		e.Value, e.Misfit = string(r.scalar(f.token)), true
	}
	return e
}

// keepAside fills the columns for rescued values and bad records, in the row last bound.
func (r *Reader) keepAside(rec row) {
	last := len(r.root.origins) - 1
	if start := len(r.values); rec.bad && r.corrupt != nil {
		r.values = append(r.values, strings.ToValidUTF8(string(r.text[rec.start:rec.end]), "\uFFFD")...)
		r.corrupt.spans[last], r.corrupt.origins[last] = r.spanFrom(start), rec.root
	}
	if !rec.rescue {
		return
	}
	start := len(r.values)
	r.values = append(r.values, '{')
	r.walk(rec.root, nil, func(i int32, path []byte) bool {
		if r.tokens[i].spoiled && len(r.values) <= maxValueBytes {
			r.values = append(textconv.AppendJSONString(r.values, path, textconv.SparkJSON), ':')
			r.values = append(r.appendJSON(r.values, i, false), ',')
		}
		return !r.tokens[i].spoiled && r.tokens[i].kind >= KindObject
	})
	r.values = append(textconv.AppendJSONString(append(r.values, `"_file_path":`...), r.file, textconv.SparkJSON), '}')
	r.rescued.spans[last], r.rescued.origins[last] = r.spanFrom(start), rec.root
}

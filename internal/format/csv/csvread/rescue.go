package csvread

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/types/textconv"
)

// Rescue keeps what would otherwise be lost, as a JSON object of text by field
// name: values that do not fit their column, and fields that have none. A value
// that is rescued does not make its row bad, unless the column allows no null.
type Rescue struct {
	Column int      // in the schema; a nullable string that no field targets
	Names  []string // of the fields, as many as Config.Targets
	File   string   // added to each object as _file_path
}

// A misfit is a field to rescue. Its row is known by its start, which dropping others does not change.
type misfit struct {
	start uint32
	field int
}

// setMisfitsAside moves to r.misfits the faults that a null mends.
func (r *Reader) setMisfitsAside() {
	r.misfits = r.misfits[:0]
	needed := map[[2]int]bool{}
	for _, f := range r.faults {
		if f.needsValue {
			needed[[2]int{f.row, f.field}] = true
		}
	}
	r.faults = slices.DeleteFunc(r.faults, func(f fault) bool {
		if f.field >= 0 {
			r.misfits = append(r.misfits, misfit{r.rows[f.row].start, f.field})
		}
		return f.inValue && !needed[[2]int{f.row, f.field}]
	})
}

// rescueColumn returns the objects of r.rows, with a null for a row that lost nothing.
func (r *Reader) rescueColumn() arrow.Array {
	r.addUntargeted()
	slices.SortFunc(r.misfits, func(a, b misfit) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.field, b.field)) })
	rest := slices.Compact(r.misfits)
	out := array.NewStringBuilder(memory.DefaultAllocator)
	defer out.Release()
	var object []byte
	for _, row := range r.rows {
		for ; len(rest) > 0 && rest[0].start <= row.start; rest = rest[1:] {
			if m := rest[0]; m.start == row.start {
				value, _ := r.block.value(row, m.field)
				object = appendMember(object, r.fieldName(m.field), value)
			}
		}
		if len(object) == 0 {
			out.AppendNull()
			continue
		}
		out.BinaryBuilder.Append(append(appendMember(object, "_file_path", r.cfg.Rescue.File), '}'))
		object = object[:0]
		r.progress.Rescued++
	}
	return out.NewArray()
}

// addUntargeted adds to r.misfits the values of fields that have no column.
func (r *Reader) addUntargeted() {
	for field, target := range r.cfg.Targets {
		if target >= 0 {
			continue
		}
		for i, s := range r.fieldSpans(field, true) {
			if s.Start <= s.End {
				r.misfits = append(r.misfits, misfit{r.rows[i].start, field})
			}
		}
	}
	b := &r.block
	for _, row := range r.rows {
		// Only a row that is too long has a field end before the end of its record.
		i, _ := slices.BinarySearch(b.index.RecordEnds, row.start)
		ends := b.index.FieldEnds[row.field:]
		for field := len(r.cfg.Targets); ends[field-1] < b.index.RecordEnds[i]; field++ {
			if !b.isEmpty(row, field) {
				r.misfits = append(r.misfits, misfit{row.start, field})
			}
		}
	}
}

func (r *Reader) fieldName(field int) string {
	if names := r.cfg.Rescue.Names; field < len(names) {
		return names[field]
	}
	return "_c" + strconv.Itoa(field)
}

// appendMember adds to a JSON object of strings, which lacks its closing brace.
func appendMember(object []byte, name, value string) []byte {
	before := byte(',')
	if len(object) == 0 {
		before = '{'
	}
	object = textconv.AppendJSONString(append(object, before), name, textconv.SparkJSON)
	return textconv.AppendJSONString(append(object, ':'), strings.ToValidUTF8(value, "\uFFFD"), textconv.SparkJSON)
}

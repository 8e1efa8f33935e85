package stats

import (
	"encoding/json"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/internal/sql/expr"
)

// Rows is the number of rows in a data file, deleted ones included, or -1.
func Rows(add *action.Add) int64 {
	counted := struct{ NumRecords *int64 }{}
	if json.Unmarshal([]byte(add.Stats), &counted) != nil || counted.NumRecords == nil || *counted.NumRecords < 0 {
		return -1
	}
	return *counted.NumRecords
}

// A File is the statistics of one data file. What is absent or cannot be read
// is unknown.
type File struct {
	NumRecords                      *int64
	MinValues, MaxValues, NullCount map[string]json.RawMessage
	nanAware                        bool
}

// Parse reads the statistics of a file.
func Parse(add *action.Add) *File {
	f := &File{}
	if json.Unmarshal([]byte(add.Stats), f) != nil {
		return &File{}
	}
	f.nanAware = add.Tags[NaNTag] == "true"
	return f
}

// A Column is a leaf that is not a list or a map.
type Column struct {
	Path []string // physical
	Type arrow.DataType
	// Widened is set if older files may hold it in a narrower type.
	Widened bool
}

// Bounds says what the statistics prove of a column. They stay true when a
// deletion vector takes rows away.
func (f *File) Bounds(c Column) (b expr.Bounds) {
	if nulls, err := strconv.ParseInt(lookUp(f.NullCount, c.Path), 10, 64); err == nil {
		b.NoNulls = nulls == 0
		b.AllNull = nulls > 0 && f.NumRecords != nil && nulls == *f.NumRecords
	}
	b.Min = f.bound(lookUp(f.MinValues, c.Path), c, down)
	b.Max = f.bound(lookUp(f.MaxValues, c.Path), c, up)
	if b.AllNull && (b.Min != nil || b.Max != nil) {
		return expr.Bounds{} // one of the two is wrong
	}
	return b
}

// Covers reports whether the statistics say anything of a column.
func (f *File) Covers(path []string) bool { return lookUp(f.NullCount, path) != "" }

// lookUp gives the JSON at a path, or "".
func lookUp(values map[string]json.RawMessage, path []string) string {
	for _, name := range path[:len(path)-1] {
		raw := values[name]
		if values = nil; json.Unmarshal(raw, &values) != nil {
			return ""
		}
	}
	return string(values[path[len(path)-1]])
}

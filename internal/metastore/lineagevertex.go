package metastore

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/levee/levee/internal/metastore/lineage"
	"github.com/levee/levee/internal/types"
)

// Lineage is stored as vertices, links between them, and the runs of each link.
//
// A vertex is a table or view by its id, or a path by its hash; the one with the
// id "" is the other end of a mere read, or of rows from nowhere. It numbers its
// columns, and never uses a number twice. Links and runs hold pairs of such
// numbers, so no rename touches them, and a pair counts only while both its
// columns exist.

// A vertex is a node of the lineage graph, as it is stored.
type vertex struct {
	id, path string
	object   *node // nil for a path
	vertexDetail
	stored string // the detail's JSON, as it was read
}

type vertexDetail struct {
	Columns []vertexColumn `json:"columns,omitempty"`
	LastID  int            `json:"lastId,omitempty"`
	// LogID and Version say where in a Delta log the columns were last seen.
	LogID   string `json:"logId,omitempty"`
	Version int64  `json:"version,omitempty"`

	// Definition is the run that defined a view, and Reads are its sources by name.
	Definition *storedRun          `json:"definition,omitempty"`
	Reads      map[string]viewRead `json:"reads,omitempty"`
}

type vertexColumn struct {
	ID   int    `json:"id"`
	Key  string `json:"key"`
	Name string `json:"name"`
}

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:16])
}

// loadVertex returns nil if there is none. suffix ends the query.
func (tx *txn) loadVertex(id, suffix string) (*vertex, error) {
	x := &vertex{id: id}
	if found, err := tx.One(`SELECT path, detail FROM levee_lineage_nodes WHERE id = $1`+suffix, []any{id}, &x.path, &x.stored); !found {
		return nil, err
	}
	if err := json.Unmarshal([]byte(x.stored), &x.vertexDetail); err != nil {
		return nil, fmt.Errorf("the lineage of %s: %w", id, err)
	}
	return x, nil
}

// lockVertex makes a missing vertex, of a path unless that is empty. Whoever
// changes a link holds the locks of its ends.
func (tx *txn) lockVertex(id, path string) (*vertex, error) {
	if x, err := tx.loadVertex(id, tx.ForUpdate()); x != nil || err != nil {
		return x, err
	}
	var objectID any
	if path == "" {
		objectID = id
	}
	if err := tx.Exec(`INSERT INTO levee_lineage_nodes (id, object_id, path, detail) VALUES ($1, $2, $3, '{}') ON CONFLICT DO NOTHING`, id, objectID, path); err != nil {
		return nil, err
	}
	return tx.loadVertex(id, tx.ForUpdate())
}

func (tx *txn) saveVertex(x *vertex) error {
	text, err := json.Marshal(x.vertexDetail)
	if err != nil || string(text) == x.stored {
		return err
	}
	return tx.Often(`UPDATE levee_lineage_nodes SET detail = $2 WHERE id = $1`, x.id, string(text))
}

// learn takes in the columns that a run saw.
func (x *vertex) learn(d *lineage.Dataset) error {
	if x.object != nil {
		if columns, known, err := x.object.storedColumns(); known {
			x.setColumns(columns)
			return err
		}
	}
	if d.Log == nil { // files differ, so none of their columns ever goes
		known := x.numbersByKey()
		for _, c := range d.Columns {
			if known[c.Key] == 0 {
				x.LastID++
				x.Columns, known[c.Key] = append(x.Columns, vertexColumn{x.LastID, c.Key, c.Name}), x.LastID
			}
		}
		return nil
	}
	anotherLog := d.Log.ID != "" && x.LogID != "" && d.Log.ID != x.LogID
	if d.Log.Version >= x.Version || anotherLog {
		x.setColumns(d.Columns)
		x.LogID, x.Version = cmp.Or(d.Log.ID, x.LogID), d.Log.Version
	}
	return nil
}

// isDefinedAs reports whether the vertex is a view that still has a dataset's SQL.
func (x *vertex) isDefinedAs(d *lineage.Dataset) bool {
	return x != nil && x.object != nil && x.object.View != nil && x.object.View.SQL == d.SQL
}

// storedColumns gives the columns of a view, or of a table that has no log.
func (n *node) storedColumns() (columns []lineage.Column, known bool, err error) {
	if n.View != nil {
		for _, c := range n.View.Columns {
			columns = append(columns, lineage.Named(c.Name))
		}
		return columns, true, nil
	}
	if n.Table.Schema == "" {
		return nil, false, nil
	}
	fields, err := types.ParseJSON(n.Table.Schema)
	return lineage.ColumnsOf(fields.Arrow()), true, err
}

// setColumns keeps the number of each column whose key stays. If none does, the
// table was replaced, and names alone connect its columns with the earlier ones.
func (x *vertex) setColumns(columns []lineage.Column) {
	numbers := x.numbersByKey()
	replaced := !slices.ContainsFunc(columns, func(c lineage.Column) bool { return numbers[c.Key] != 0 })
	if replaced {
		clear(numbers)
		for _, c := range x.Columns {
			numbers[strings.ToLower(c.Name)] = c.ID
		}
	}
	x.Columns = make([]vertexColumn, len(columns))
	for i, c := range columns {
		number := numbers[c.Key]
		if replaced {
			number = numbers[strings.ToLower(c.Name)]
		}
		if number == 0 {
			x.LastID++
			number = x.LastID
		}
		x.Columns[i] = vertexColumn{number, c.Key, c.Name}
	}
}

func (x *vertex) numbersByKey() map[string]int {
	numbers := make(map[string]int, len(x.Columns))
	for _, c := range x.Columns {
		numbers[c.Key] = c.ID
	}
	return numbers
}

// numbers gives the columns that still exist, by the names that they had in d, in lower case.
func (x *vertex) numbers(d *lineage.Dataset) map[string]int {
	byKey, byName := x.numbersByKey(), make(map[string]int, len(d.Columns))
	for _, c := range d.Columns {
		byName[strings.ToLower(c.Name)] = byKey[c.Key]
	}
	return byName
}

// names gives the columns by number. The vertex that is no end has one, 0.
func (x *vertex) names() map[int]string {
	if x.id == "" {
		return map[int]string{0: ""}
	}
	names := make(map[int]string, len(x.Columns))
	for _, c := range x.Columns {
		names[c.ID] = c.Name
	}
	return names
}

// pairs are the numbers of a source's and a target's columns. They are stored sorted.
type pairs [][2]int

func comparePairs(a, b [2]int) int { return slices.Compare(a[:], b[:]) }

// Scan reads the JSON that text gives.
func (p *pairs) Scan(text any) error { return json.Unmarshal(fmt.Appendf(nil, "%s", text), p) }

func (p pairs) text() string {
	text, _ := json.Marshal(p) // numbers cannot fail
	return string(text)
}

// between sorts the pairs, and leaves out repeats and those of columns that are gone.
func (p pairs) between(source, target *vertex) pairs {
	from, to := source.names(), target.names()
	return slices.DeleteFunc(slices.Compact(slices.SortedFunc(slices.Values(p), comparePairs)), func(pair [2]int) bool {
		_, hasSource := from[pair[0]]
		_, hasTarget := to[pair[1]]
		return !hasSource || !hasTarget
	})
}

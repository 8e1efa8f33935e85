package db

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A dump is lines of JSON, the same for both databases. Each has some rows of one table.
type chunk struct {
	Version int      `json:"version"`
	Table   string   `json:"table"`
	Columns []string `json:"columns"`
	Rows    [][]any  `json:"rows"`
}

const chunkRows = 50

// A tableSpec is a table as a migration makes it.
type tableSpec struct {
	name    string
	columns []string
	serial  bool // its first column counts up
}

var (
	tablePattern  = regexp.MustCompile(`(?s)CREATE TABLE (\w+) \((.*?)\n\)`)
	columnPattern = regexp.MustCompile(`\n\t([a-z_]+) `)
)

// tableSpecs lists each table after those that it refers to.
func tableSpecs() (specs []tableSpec) {
	for _, table := range tablePattern.FindAllStringSubmatch(strings.Join(migrations, ";"), -1) {
		spec := tableSpec{name: table[1], serial: strings.Contains(table[2], "{serial}")}
		for _, column := range columnPattern.FindAllStringSubmatch(table[2], -1) {
			spec.columns = append(spec.columns, column[1])
		}
		specs = append(specs, spec)
	}
	return specs
}

// Dump writes all that the transaction sees.
func (tx *Tx) Dump(w io.Writer) error {
	out := json.NewEncoder(w)
	for _, spec := range tableSpecs() {
		for after, more := int64(-1), true; more; {
			rows, err := tx.page(spec, after)
			if err != nil {
				return fmt.Errorf("read %s: %w", spec.name, err)
			}
			for some := range slices.Chunk(rows, chunkRows) {
				if err := out.Encode(chunk{len(migrations), spec.name, spec.columns, some}); err != nil {
					return err
				}
			}
			if more = spec.serial && len(rows) > 0; more {
				after, _ = rows[len(rows)-1][0].(int64)
			}
		}
	}
	return nil
}

// page reads a table whole, unless it is a log, which may be long.
func (tx *Tx) page(spec tableSpec, after int64) ([][]any, error) {
	query, args := `SELECT `+strings.Join(spec.columns, ", ")+` FROM `+spec.name, []any(nil)
	if spec.serial {
		query, args = query+` WHERE id > $1 ORDER BY id LIMIT 5000`, []any{after}
	}
	return All(tx, func(row *[]any) []any {
		*row = make([]any, len(spec.columns))
		places := make([]any, len(*row))
		for i := range places {
			places[i] = &(*row)[i]
		}
		return places
	}, query, args...)
}

// Load fills an empty database from a dump. Each value that equals oldID becomes newID.
func (tx *Tx) Load(r io.Reader, oldID, newID string) error {
	if err := tx.Exec(`DELETE FROM levee_lineage_nodes`); err != nil { // a migration makes one
		return err
	}
	in, specs := json.NewDecoder(r), tableSpecs()
	in.UseNumber()
	for {
		var c chunk
		if err := in.Decode(&c); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		} else if err := checkVersion(c.Version); err != nil {
			return err
		}
		i := slices.IndexFunc(specs, func(spec tableSpec) bool { return spec.name == c.Table && slices.Equal(spec.columns, c.Columns) })
		if i < 0 {
			return fmt.Errorf("the metastore has no table %.60q with those columns", c.Table)
		} else if err := tx.insertRows(specs[i], c.Rows, oldID, newID); err != nil {
			return fmt.Errorf("fill %s: %w", c.Table, err)
		}
	}
	for _, spec := range specs {
		if !spec.serial || tx.db.isSQLite() {
			continue
		}
		if err := tx.Exec(fmt.Sprintf(`SELECT setval(pg_get_serial_sequence('%s', 'id'), max(id)) FROM %[1]s`, spec.name)); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) insertRows(spec tableSpec, rows [][]any, oldID, newID string) (err error) {
	var args []any
	tuples := make([]string, len(rows))
	for i, row := range rows {
		marks := make([]string, len(row))
		for j, value := range row {
			if number, ok := value.(json.Number); ok {
				if value, err = number.Int64(); err != nil {
					return err
				}
			} else if value == any(oldID) {
				value = newID
			}
			args = append(args, value)
			marks[j] = fmt.Sprintf("$%d", len(args))
		}
		tuples[i] = "(" + strings.Join(marks, ", ") + ")"
	}
	into := spec.name + " (" + strings.Join(spec.columns, ", ") + ")"
	if !tx.db.isSQLite() {
		into += " OVERRIDING SYSTEM VALUE"
	}
	return tx.Exec(`INSERT INTO `+into+` VALUES `+strings.Join(tuples, ", "), args...)
}

// Exists reports whether there is a metastore at an address. It neither makes nor migrates one.
func Exists(ctx context.Context, address string) (exists bool, err error) {
	var d *DB
	hasTable := `SELECT count(*) FROM sqlite_master WHERE name = 'levee_objects'`
	if IsPostgres(address) {
		d, err = openPostgres(address)
		hasTable = `SELECT count(to_regclass('levee_objects'))`
	} else if _, err = os.Stat(filepath.Join(address, fileName)); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err == nil {
		d, err = openSQLite(ctx, address)
	}
	if err != nil {
		return false, err
	}
	var count int64
	if err = d.main.QueryRowContext(ctx, hasTable).Scan(&count); err == nil && count > 0 {
		err = d.main.QueryRowContext(ctx, `SELECT count(*) FROM levee_objects`).Scan(&count)
	}
	return count > 0, errors.Join(err, d.Close())
}

package interop

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/levee/levee/delta"
)

// primitives has two awkward values of each type, as Spark casts them from
// text and as Arrow spells them.
var primitives = []struct {
	kind          string
	inSQL, asText [2]string
}{
	{"boolean", [2]string{"false", "true"}, [2]string{"false", "true"}},
	{"tinyint", [2]string{"-128", "127"}, [2]string{"-128", "127"}},
	{"smallint", [2]string{"-32768", "32767"}, [2]string{"-32768", "32767"}},
	{"int", [2]string{"-2147483648", "2147483647"}, [2]string{"-2147483648", "2147483647"}},
	{"bigint", [2]string{"-9223372036854775808", "9007199254740993"}, [2]string{"-9223372036854775808", "9007199254740993"}},
	{"float", [2]string{"-0.1", "3e38"}, [2]string{"-0.1", "3e+38"}},
	{"double", [2]string{"1e-30", "0.1"}, [2]string{"1e-30", "0.1"}},
	{"decimal(9,2)", [2]string{"-0.05", "9999999.99"}, [2]string{"-0.05", "9999999.99"}},
	{"decimal(38,9)", [2]string{"-1.5", "12345678901234567890.123456789"}, [2]string{"-1.5", "12345678901234567890.123456789"}},
	{"string", [2]string{"a/b=c%20+:#?", "é世"}, [2]string{"a/b=c%20+:#?", "é世"}},
	{"binary", [2]string{"ab", "xyz"}, [2]string{"YWI=", "eHl6"}},
	{"date", [2]string{"1969-12-31", "9999-12-31"}, [2]string{"1969-12-31", "9999-12-31"}},
	{"timestamp", [2]string{"1969-12-31 23:59:59.999999", "2024-02-29 12:00:00.000001"}, [2]string{"1969-12-31T23:59:59.999999Z", "2024-02-29T12:00:00.000001Z"}},
	{"timestamp_ntz", [2]string{"1969-12-31 23:59:59.999999", "2024-02-29 12:00:00.000001"}, [2]string{"1969-12-31T23:59:59.999999", "2024-02-29T12:00:00.000001"}},
}

// everyType has a column for each primitive. Its rows are the two values, and nulls.
type everyType struct {
	names   []string
	columns string
	// literals and texts are by row, and then by column.
	literals, texts [3][]string
}

func newEveryType() everyType {
	e := everyType{columns: "id bigint"}
	for i, p := range primitives {
		e.names = append(e.names, fmt.Sprint("c", i))
		e.columns += fmt.Sprintf(", c%d %s", i, p.kind)
		for row := range 2 {
			e.literals[row] = append(e.literals[row], fmt.Sprintf("CAST('%s' AS %s)", p.inSQL[row], p.kind))
			e.texts[row] = append(e.texts[row], p.asText[row])
		}
		e.literals[2], e.texts[2] = append(e.literals[2], "NULL"), append(e.texts[2], "null")
	}
	return e
}

// rows spells count rows, with ids from first on.
func (e everyType) rows(first, count int) string {
	var rows []string
	for id := first; id < first+count; id++ {
		rows = append(rows, fmt.Sprint(id, " ", strings.Join(e.texts[id%3], " ")))
	}
	return strings.Join(rows, ", ")
}

// matches is a predicate that holds a row to all of its values.
func (e everyType) matches(row int) string {
	var terms []string
	for i, name := range e.names {
		terms = append(terms, name+" = "+e.literals[row][i])
	}
	return strings.Join(terms, " AND ")
}

func asBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestEveryTypeBothWays(t *testing.T) {
	e := newEveryType()
	for name, partitions := range map[string][]string{"in files": nil, "in partitions": e.names} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.create(e.columns, &delta.CreateOptions{PartitionBy: partitions})
			f.append(e.columns, e.rows(0, 3))
			f.allRead(e.rows(0, 3))

			var values []string
			for row, literals := range e.literals {
				values = append(values, fmt.Sprintf("(%d, %s)", row+3, strings.Join(literals, ", ")))
			}
			f.sparkRuns("INSERT INTO $table VALUES " + strings.Join(values, ", "))
			f.leveeReads(e.rows(0, 6))

			// Each engine skips by the other's statistics and partition values.
			for row, want := range []string{"0, 3", "1, 4"} {
				f.equal("Spark's matches", f.sql("SELECT id FROM $table WHERE "+e.matches(row)).text(), want)
				scan := ok(f.snapshot().Scan(t.Context(), &delta.ScanOptions{Where: e.matches(row)}))(t)
				f.equal("Levee's matches", f.collect(scan).text("id"), want)
			}

			must(t, f.rustAppend(f.rows(e.columns, e.rows(6, 3))))
			added := e.rows(6, 3)
			if partitions != nil {
				// delta-rs escapes a binary partition value, and no engine reads it back as it was.
				added = strings.NewReplacer("YWI=", asBase64(`\u0061\u0062`), "eHl6", asBase64(`\u0078\u0079\u007A`)).Replace(added)
			}
			f.allRead(e.rows(0, 6) + ", " + added)

			// This rewrites the files of all three.
			f.update("id", "id", "id >= 0")
			f.allRead(e.rows(0, 6) + ", " + added)
		})
	}
}

func TestNestedTypesBothWays(t *testing.T) {
	const (
		columns = "id bigint, a array<struct<x:int>>, m map<string,array<int>>"
		rows    = `1 [{"x":1},null,{"x":null}] [{"key":"k","value":[1,null]},{"key":"l","value":null}], 2 [] [], 3 null null`
	)
	f := newFixture(t)
	f.create(columns, nil)
	f.append(columns, rows)
	f.allRead(rows)
	f.othersWrite(1)
}

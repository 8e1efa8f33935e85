package query_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query"
	"github.com/levee/levee/query/internal/duck"
)

// A sparkCase is a query in testdata/spark, whose README gives the format.
type sparkCase struct {
	place, query string
	answer       []string
	refused      bool
}

func sparkCases(t *testing.T, path string) (cases []sparkCase) {
	data, err := os.ReadFile(path)
	succeed(t, err)
	refused := false
	for i, line := range strings.Split(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n") {
		switch answer, isAnswer := strings.CutPrefix(line, "--> "); {
		case isAnswer:
			cases[len(cases)-1].answer = append(cases[len(cases)-1].answer, answer)
		case line == "--@ refused":
			refused = true
		case line != "" && !strings.HasPrefix(line, "--"):
			cases = append(cases, sparkCase{place: fmt.Sprint(filepath.Base(path), ":", i+1), query: line, refused: refused})
			refused = false
		}
	}
	return cases
}

func TestAnswersAsSparkDoes(t *testing.T) {
	if !duck.Available {
		t.Skip("it needs DuckDB")
	}
	t.Parallel()
	session := localSite(t).lake.As(catalog.Admin)
	tables, err := os.ReadFile("testdata/spark/tables.ddl")
	succeed(t, err)
	for _, err := range query.New(session, nil).Script(t.Context(), string(tables)) {
		succeed(t, err)
	}
	paths, err := filepath.Glob("testdata/spark/*.sql")
	succeed(t, err)
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".sql"), func(t *testing.T) {
			t.Parallel()
			conn := query.New(session, nil)
			for _, c := range sparkCases(t, path) {
				for _, onlyDuckDB := range []bool{false, true} {
					conn.UseOnlyDuckDB(onlyDuckDB)
					if problem := c.judge(leveeAnswer(t, conn, c.query)); problem != "" {
						t.Errorf("%s: %s (only DuckDB: %t)\n%s", c.place, c.query, onlyDuckDB, problem)
					}
				}
			}
		})
	}
}

// judge says what is wrong with Levee's answer, if anything.
func (c sparkCase) judge(got []string, err error) string {
	if len(c.answer) == 0 {
		return "no answer is recorded"
	}
	sparkFails := strings.HasPrefix(c.answer[0], "error ")
	_, placed := errors.AsType[*query.Error](err)
	switch {
	case err != nil && !placed:
		return fmt.Sprint("the error has no place: ", err)
	case err != nil && (sparkFails || c.refused):
		return ""
	case err != nil:
		return fmt.Sprint("FAILS: ", err)
	case !sparkFails:
		got[0] = c.maskNames(got[0])
		if q, err := syntax.ParseQuery(c.query); err == nil && q.OrderBy == nil {
			slices.Sort(got[1:])
			slices.Sort(c.answer[1:])
		}
	}
	if !slices.Equal(got, c.answer) {
		return fmt.Sprintf("DIFFERS:\nLevee %s\nSpark %s", strings.Join(got, "; "), strings.Join(c.answer, "; "))
	}
	if c.refused {
		return "it is marked as refused, but Levee answers it"
	}
	return ""
}

// maskNames joins Levee's header as the recorded one is, with _ where that has no name.
func (c sparkCase) maskNames(header string) string {
	columns, recorded := strings.Split(header, "\n"), strings.Split(c.answer[0], " | ")
	for i, column := range columns {
		if i < len(recorded) && strings.HasPrefix(recorded[i], "_ ") {
			column = "_" + column[strings.LastIndexByte(column, '\t'):]
		}
		columns[i] = strings.ReplaceAll(column, "\t", " ")
	}
	return strings.Join(columns, " | ")
}

// leveeAnswer gives a header, with a line of name, tab and type for each column, and then the rows.
func leveeAnswer(t *testing.T, conn *query.Conn, text string) ([]string, error) {
	result, err := conn.Exec(t.Context(), text)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	fields := result.Rows.Schema().Fields()
	lines := []string{joinEach(0, len(fields), "\n", func(i int) string { return fields[i].Name + "\t" + sparkType(fields[i].Type) })}
	for result.Rows.Next() {
		batch := result.Rows.RecordBatch()
		for row := range int(batch.NumRows()) {
			lines = append(lines, joinEach(0, len(fields), " | ", func(i int) string { return sparkValue(batch.Column(i), row) }))
		}
	}
	return lines, result.Rows.Err()
}

func joinEach(from, to int, separator string, spell func(int) string) string {
	var parts []string
	for i := from; i < to; i++ {
		parts = append(parts, spell(i))
	}
	return strings.Join(parts, separator)
}

var sparkTypes = map[string]string{
	"null": "void", "bool": "boolean", "int8": "tinyint", "int16": "smallint", "int32": "int", "int64": "bigint", "float32": "float", "float64": "double",
	"utf8": "string", "date32": "date", "timestamp[us, tz=UTC]": "timestamp", "timestamp[us]": "timestamp_ntz",
}

func sparkType(t arrow.DataType) string {
	switch t := t.(type) {
	case *arrow.MapType:
		return "map<" + sparkType(t.KeyType()) + "," + sparkType(t.ItemType()) + ">"
	case *arrow.ListType:
		return "array<" + sparkType(t.Elem()) + ">"
	case *arrow.StructType:
		return "struct<" + joinEach(0, t.NumFields(), ",", func(i int) string { return t.Field(i).Name + ":" + sparkType(t.Field(i).Type) }) + ">"
	}
	if name, ok := sparkTypes[t.String()]; ok {
		return name
	}
	return strings.ReplaceAll(t.String(), " ", "")
}

// sparkValue spells a value as interop/answers.py does.
func sparkValue(column arrow.Array, row int) string {
	if column.IsNull(row) || column.DataType().ID() == arrow.NULL {
		return "NULL"
	}
	switch column := column.(type) {
	case *array.Map:
		from, to := column.ValueOffsets(row)
		var entries []string
		for i := int(from); i < int(to); i++ {
			entries = append(entries, sparkValue(column.Keys(), i)+": "+sparkValue(column.Items(), i))
		}
		slices.Sort(entries)
		return "{" + strings.Join(entries, ", ") + "}"
	case *array.List:
		from, to := column.ValueOffsets(row)
		return "[" + joinEach(int(from), int(to), ", ", func(i int) string { return sparkValue(column.ListValues(), i) }) + "]"
	case *array.Struct:
		return "(" + joinEach(0, column.NumField(), ", ", func(i int) string { return sparkValue(column.Field(i), row) }) + ")"
	case *array.Float32:
		return fmt.Sprintf("%.12g", float64(column.Value(row)))
	case *array.Float64:
		return fmt.Sprintf("%.12g", column.Value(row))
	case *array.Decimal128:
		scale := column.DataType().(*arrow.Decimal128Type).Scale
		return new(big.Rat).SetFrac(column.Value(row).BigInt(), decimal128.GetScaleMultiplier(int(scale)).BigInt()).FloatString(int(scale))
	case *array.Timestamp:
		return column.Value(row).ToTime(arrow.Microsecond).Format("2006-01-02 15:04:05.999999")
	case *array.Binary:
		return fmt.Sprintf("x'%x'", column.Value(row))
	case *array.String:
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(column.Value(row)) // a string always encodes
		return strings.TrimSuffix(text.String(), "\n")
	}
	return column.ValueStr(row)
}

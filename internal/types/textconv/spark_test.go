package textconv

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/test/testenv"
)

// A sparkCase is a CSV file and what Apache Spark reads from it.
type sparkCase struct {
	Name, Schema, Text string
	Options            map[string]string
	Rows               [][]any
	Refused            bool
}

// TestSparkCases runs the cases that are about values rather than the layout of a file.
func TestSparkCases(t *testing.T) {
	file, err := os.ReadFile(filepath.Join(testenv.Data(t, "csv"), "cases.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	decoder := json.NewDecoder(bytes.NewReader(file))
	decoder.UseNumber()
	ran := 0
	for decoder.More() {
		var c sparkCase
		if err := decoder.Decode(&c); err != nil {
			t.Fatal(err)
		}
		records, err := csv.NewReader(strings.NewReader(c.Text)).ReadAll()
		if err != nil || strings.Contains(c.Schema, "string") || c.Options["mode"] != "" || c.Options["header"] != "true" {
			continue
		}
		ran++
		t.Run(c.Name, func(t *testing.T) { c.check(t, records[1:]) })
	}
	if ran == 0 {
		t.Fatal("no case is about values")
	}
}

func (c sparkCase) check(t *testing.T, records [][]string) {
	f := Format{DateFormat: c.Options["dateFormat"], TimestampFormat: c.Options["timestampFormat"], Zone: location(t, c.Options["timeZone"])}
	refused := false
	for i, column := range strings.Split(c.Schema, ", ") {
		typ := typeNamed(t, strings.Fields(column)[1])
		for row, record := range records {
			got := convert(t, typ, f, filler, record[i])[1]
			refused = refused || got[0] == '!'
			if !c.Refused && got != sparkValue(typ, fmt.Sprint(c.Rows[row][i])) {
				t.Errorf("%q as %s: got %s, want %v", record[i], typ, got, c.Rows[row][i])
			}
		}
	}
	if refused != c.Refused {
		t.Errorf("refused: got %v, want %v", refused, c.Refused)
	}
}

func typeNamed(t *testing.T, name string) arrow.DataType {
	var precision, scale int32
	if _, err := fmt.Sscanf(name, "decimal(%d,%d)", &precision, &scale); err == nil {
		return decimal(precision, scale)
	}
	typ, ok := map[string]arrow.DataType{
		"boolean": boolean, "tinyint": tinyint, "smallint": smallint, "int": integer, "bigint": bigint,
		"float": float, "double": double, "date": date, "timestamp": timestamp, "timestamp_ntz": ntz,
	}[name]
	if !ok {
		t.Fatalf("unknown type %s", name)
	}
	return typ
}

// sparkValue spells an answer as show does.
func sparkValue(typ arrow.DataType, text string) string {
	switch typ := typ.(type) {
	case *arrow.Float32Type:
		return referenceFloat(32)(text)
	case *arrow.Float64Type:
		return referenceFloat(64)(text)
	case *arrow.Decimal128Type:
		return referenceDecimal(typ)(text)
	case *arrow.TimestampType:
		if parsed, err := time.Parse("2006-01-02T15:04:05", text); err == nil {
			return parsed.Format(microsLayout)
		}
	}
	return text
}

package types

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
)

func TestJSONKeepsWhatItDoesNotKnow(t *testing.T) {
	const text = `{"type":"struct","fields":[{"name":"a","type":{"type":"array","elementType":"long","containsNull":false},` +
		`"nullable":true,"metadata":{"big":9007199254740993,"other":{"x":[1,"2"]}}}]}`
	if fields, err := ParseJSON(text); err != nil || fields.JSON() != text {
		t.Errorf("got %s, %v", fields.JSON(), err)
	}
}

func TestFromArrowWidens(t *testing.T) {
	for want, from := range map[string]arrow.DataType{
		"decimal(20,0)": arrow.PrimitiveTypes.Uint64,
		"string":        &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.LargeString},
		"timestamp":     &arrow.TimestampType{Unit: arrow.Nanosecond, TimeZone: "Europe/Paris"},
		"array<int>":    arrow.LargeListOf(arrow.PrimitiveTypes.Uint16),
	} {
		if got := TypeName(from); got != want {
			t.Errorf("%s is %s, want %s", from, got, want)
		}
	}
	_, err := FromArrow(arrow.NewSchema([]arrow.Field{{Name: "t", Type: arrow.FixedWidthTypes.Time32s}}, nil))
	if err == nil || !strings.Contains(err.Error(), `column "t": no Delta type`) {
		t.Errorf("got %v", err)
	}
}

func TestLoggedNames(t *testing.T) {
	for name, want := range map[string]string{
		"decimal(5, 2)": "decimal(5,2)", "decimal": "decimal(10,0)", "varchar(10)": "string", "INT": "int", "long": "bigint",
		"decimal(39,0)": "", "decimal(99999999999,0)": "", "long(1)": "", "array<long>": "", "text": "", "": "",
	} {
		if got, err := typeFromJSON(name, 0); got.String() != want || (err != nil) != (want == "") {
			t.Errorf("%q is %s, %v, want %q", name, got, err, want)
		}
	}
}

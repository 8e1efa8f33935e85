package textconv

import (
	"bytes"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func TestInferredTypesAlterNothing(t *testing.T) {
	const altered = "!was inferred"
	f := Format{Inferred: true}
	expect(t, bigint, f, "2116", "2116", "-7", "-7", "12.0", "12", "0", "0", "02116", altered, " 007", altered, "-01", altered,
		"+33", altered, "310E12", altered, "31E0", altered, "1e5", altered)
	expect(t, double, f, "1.10", "1.1", "1e3", "1000", "2.5E1", "25", "25e-1", "2.5", "0.30000000000000004", "0.30000000000000004",
		"310E12", altered, "01.5", altered, "+1.5", altered, "9007199254740993", altered, "0.12345678901234567", altered, "1e-400", altered)
	expect(t, double, Format{Inferred: true, OnlyNumbers: true}, "31E1", "310")
	expect(t, boolean, f, "TRUE", "true", "1", altered, "no", altered)
	expect(t, decimal(5, 2), f, "1.234", altered, "01.5", altered)
	expect(t, date, f, "2024-01-31", "2024-01-31", "20240131", altered, "2024.1.5", altered)
	expect(t, timestamp, f, "2024-01-31 10:00:00.123456+02:00", "2024-01-31 08:00:00.123456", "2024-01-31 10:00:00.1234560", "2024-01-31 10:00:00.123456",
		"2024-01-31 10:00:00.1234567", altered, "2024-01-31T10:00:00.123456789Z", altered, "2024-01-31 9:00:00.1234567", altered, "20240131", altered)
	f.TimestampFormat = "yyyyMMddHHmmss.SSSSSSS"
	expect(t, timestamp, f, "20240131100000.1234567", altered)
}

// A double keeps a long number exactly if printing it gives the same digits.
func TestInferredDoublesAgreeWithPrinting(t *testing.T) {
	texts := generate(20000, func(r *rand.Rand) string {
		text := strconv.AppendFloat(nil, r.Float64()*pick(r, 1, 1e3, 1e9, 1e25, 1e-9, 1e-60, 1e-250), 'e', 15+r.IntN(4), 64)
		if last := bytes.IndexByte(text, 'e') - 1; r.IntN(2) == 0 || text[last] == '0' {
			text[last] = byte('1' + r.IntN(9))
		}
		return string(text)
	})
	_, bad := newColumn(t, double, Format{Inferred: true}).Convert(pack(texts))
	for row, text := range texts {
		refused := len(bad) > 0 && bad[0].Row == row
		if refused {
			bad = bad[1:]
		}
		value, _ := strconv.ParseFloat(text, 64)
		decimals := strings.IndexByte(text, 'e') - len("1.")
		kept := text == strconv.FormatFloat(value, 'e', decimals, 64) || text == strconv.FormatFloat(value, 'e', -1, 64)
		if guessed := guess(Format{}, text).Type() == double; refused == kept || guessed != kept {
			t.Fatalf("%s: kept %t, but refused %t and guessed %t", text, kept, refused, guessed)
		}
	}
}

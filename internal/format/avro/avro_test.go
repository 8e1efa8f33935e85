package avro

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/klauspost/compress/zstd"

	"github.com/levee/levee/internal/types"
)

const marker = "0123456789abcdef"

func long(n int64) string { return string(binary.AppendVarint(nil, n)) }

func sized(text string) string { return long(int64(len(text))) + text }

// header takes further metadata as keys and values in turn.
func header(schemaText string, meta ...string) string {
	h := magic + long(int64(1+len(meta)/2)) + sized("avro.schema") + sized(schemaText)
	for _, text := range meta {
		h += sized(text)
	}
	return h + long(0) + marker
}

func block(rows int64, data string) string { return long(rows) + sized(data) + marker }

func oneRow(schemaText, data string) string { return header(schemaText) + block(1, data) }

func record(fields string) string { return `{"type":"record","name":"r","fields":[` + fields + `]}` }

// readAll reads a file as the schema wanted, or as its own if that is empty.
func readAll(file io.Reader, wanted string, visit func(arrow.RecordBatch)) error {
	in := bufio.NewReader(file)
	h, err := ReadHeader(in)
	if err != nil {
		return err
	}
	var as *Schema
	if wanted != "" {
		if as, err = ParseSchema(wanted); err != nil {
			return err
		}
	}
	r, err := NewReader(in, -1, h, cmp.Or(as, h.Schema))
	for err == nil {
		var batch arrow.RecordBatch
		if batch, err = r.Next(); err == nil {
			visit(batch)
		} else if err == io.EOF { //nolint:errorlint // and not a wrapped one
			return nil
		}
	}
	return err
}

func describe(file, wanted string) (text string, err error) {
	err = readAll(strings.NewReader(file), wanted, func(batch arrow.RecordBatch) {
		for _, column := range batch.Columns() {
			values, _ := column.MarshalJSON()
			text += types.TypeName(column.DataType()) + " " + strings.Join(strings.Fields(string(values)), "") + " "
		}
	})
	return strings.TrimSpace(text), err
}

const (
	suits = `{"type":"enum","name":"e","symbols":["A","B"]}`
	cents = `{"type":"bytes","logicalType":"decimal","precision":3,"scale":2}`
	longs = `{"type":"array","items":"long"}`
	day   = `{"type":"int","logicalType":"date"}`
)

func timestamp(unit string) string { return `{"type":"long","logicalType":"timestamp-` + unit + `"}` }

var goodFiles = []struct{ file, wanted, want string }{
	{oneRow(longs, long(-2)+long(2)+long(1)+long(2)+long(1)+long(3)+long(0)), "", "array<bigint> [[1,2,3]]"},
	{header(`["int","null","long"]`) + block(2, long(0)+long(5)+long(1)) + block(0, "") + block(1, long(2)+long(6)), "", "bigint [5,null,6]"},
	{header(`["null","string","int"]`) + block(2, long(2)+long(5)+long(0)), "", `struct<member0:string,member1:int> [{"member0":null,"member1":5},null]`},
	{oneRow(cents, sized("\xff\x85")), "", `decimal(3,2) ["-1.23"]`},
	{oneRow(`{"type":"string","logicalType":"date"}`, sized("x")), "", `string ["x"]`},
	{oneRow(timestamp("nanos"), long(-1000)), "", `timestamp ["1969-12-31T23:59:59.999999Z"]`},
	{oneRow(`"int"`, long(7)), `["null","string","double"]`, `struct<member0:string,member1:double> [{"member0":null,"member1":7}]`},
	{oneRow(`["null","int"]`, long(1)+long(7)), `"long"`, "bigint [7]"},
	{oneRow(suits, long(1)), `{"type":"enum","name":"e","symbols":["C","A"],"default":"C"}`, `string ["C"]`},
	{
		oneRow(record(`{"name":"a","type":{"type":"map","values":["null",`+longs+`]}},{"name":"b","type":"int"}`),
			long(1)+sized("k")+long(1)+long(1)+long(9)+long(0)+long(0)+long(4)),
		record(`{"name":"c","aliases":["b"],"type":"long"},{"name":"d","type":["null","int"],"default":null},{"name":"m","type":` + cents + `,"default":"\u00ff"},
			{"name":"s","default":{"x":{"k":[1,2]}},"type":{"type":"record","name":"s","fields":[
				{"name":"x","type":{"type":"map","values":` + longs + `}},{"name":"y","type":` + suits + `,"default":"B"}]}}`),
		`bigint [4] int [null] decimal(3,2) ["-0.01"] struct<x:map<string,array<bigint>>,y:string> [{"x":[{"key":"k","value":[1,2]}],"y":"B"}]`,
	},
}

func TestValues(t *testing.T) {
	for _, c := range goodFiles {
		if got, err := describe(c.file, c.wanted); err != nil || got != c.want {
			t.Errorf("error %v\n got %s\nwant %s", err, got, c.want)
		}
	}
}

// doubling is a short schema that names 2^n types.
func doubling(n int) string {
	s := `{"type":"fixed","name":"t0","size":1}`
	for i := range n {
		s = fmt.Sprintf(`{"type":"record","name":"t%d","fields":[{"name":"a","type":%s},{"name":"b","type":"t%d"}]}`, i+1, s, i)
	}
	return s
}

func TestRefusals(t *testing.T) {
	nulls := `{"type":"array","items":["null",` + doubling(12) + `]}`
	for _, c := range []struct {
		file, wanted string
		kind         error
		text         string
	}{
		{"PAR1", "", ErrCorrupt, "does not start"},
		{magic + long(1) + long(1<<40), "", ErrLimit, "header"},
		{magic + long(1) + long(-1), "", ErrCorrupt, "length"},
		{header(`"int"`, "avro.codec", "xz"), "", ErrUnsupported, `"xz"`},
		{header(`"date"`), "", ErrSchema, `"date" is not defined`},
		{header(record(`{"name":"next","type":["null","r"]}`)), "", ErrUnsupported, "contains itself"},
		{header(record("")), "", ErrUnsupported, "no fields"},
		{header(doubling(40)), "", ErrLimit, "types"},
		{header(strings.Repeat(`{"type":"array","items":`, 101) + `"int"` + strings.Repeat("}", 101)), "", ErrLimit, "deep"},
		{header(`"int"`) + long(1) + long(1<<40), "", ErrLimit, "block"},
		{header(`"int"`) + long(1) + sized("\x00") + strings.ToUpper(marker), "", ErrCorrupt, "marker"},
		{header(`"null"`) + block(1<<60, ""), "", ErrCorrupt, "rows"},
		{header(`"int"`) + block(2, "\x00"), "", ErrCorrupt, "past the end"},
		{header(`"int"`, "avro.codec", "snappy") + block(1, "\x01\x00\x02crc?"), "", ErrCorrupt, "checksum"},
		{header(`"int"`, "avro.codec", "deflate") + block(1, "\xff"), "", ErrCorrupt, "deflate"},
		{oneRow(`"int"`, "\x00\x00"), "", ErrCorrupt, "after its last row"},
		{oneRow(`"int"`, long(1<<31)), "", ErrCorrupt, "32 bits"},
		{oneRow(`"boolean"`, "\x02"), "", ErrCorrupt, "boolean"},
		{oneRow(`"string"`, sized("\xff")), "", ErrCorrupt, "UTF-8"},
		{oneRow(suits, long(2)), "", ErrCorrupt, "index"},
		{oneRow(`{"type":"array","items":"null"}`, long(1<<50)), "", ErrCorrupt, "past the end"},
		{oneRow(nulls, long(1<<13)+strings.Repeat("\x00", 1<<13+1)), "", ErrLimit, "a row"},
		{oneRow(cents, sized("\x03\xe8")), "", ErrMismatch, "decimal(3,2)"},
		{oneRow(timestamp("millis"), long(1<<60)), "", ErrMismatch, "out of range"},
		{header(day, "org.apache.spark.version", "2.4.8") + block(1, long(-200_000)), "", ErrUnsupported, "legacy calendar"},
		{header(timestamp("millis")), timestamp("micros"), ErrMismatch, "timestamp-millis"},
		{header(`"long"`), `"int"`, ErrMismatch, `"value" is long`},
		{oneRow(`["null","int"]`, long(0)), `"int"`, ErrMismatch, "null"},
		{header(`"int"`), record(`{"name":"a","type":"int"}`), ErrMismatch, "no default"},
		{header(`"int"`), record(`{"name":"a","type":"int","default":"1"}`), ErrSchema, "default"},
	} {
		if _, err := describe(c.file, c.wanted); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.text) {
			t.Errorf("error = %v, want %v with %q", err, c.kind, c.text)
		}
	}
}

func TestNoEndButABlocksIsTakenForTheEnd(t *testing.T) {
	top, lost := header(`"string"`), fmt.Errorf("connection lost: %w", io.EOF)
	file := top + block(2, sized("ab")+sized("c"))
	for n := range len(file) {
		if _, err := describe(file[:n], ""); errors.Is(err, ErrCorrupt) == (n == len(top)) {
			t.Errorf("cut after %d bytes: error = %v", n, err)
		}
		if err := readAll(io.MultiReader(strings.NewReader(file[:n]), iotest.ErrReader(lost)), "", nil); !errors.Is(err, lost) {
			t.Errorf("failing after %d bytes: error = %v", n, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range goodFiles {
		f.Add([]byte(c.file), c.wanted)
	}
	packer, _ := zstd.NewWriter(nil)
	f.Add([]byte(header(`"int"`, "avro.codec", "zstandard")+block(1, string(packer.EncodeAll([]byte{2}, nil)))), "")
	f.Fuzz(func(t *testing.T, file []byte, wanted string) {
		_ = readAll(bytes.NewReader(file), wanted, func(batch arrow.RecordBatch) {
			if err := array.ValidateRecordFull(batch); err != nil {
				t.Fatal(err)
			}
		})
	})
}

func BenchmarkRead(b *testing.B) {
	row := long(123456) + long(1) + sized("a customer's name") + "\x00\x00\x00\x00\x00\x00\x24\x40" + long(1_700_000_000_000)
	file := header(record(`{"name":"id","type":"long"},{"name":"name","type":["null","string"]},{"name":"x","type":"double"},{"name":"at","type":`+
		timestamp("millis")+`}`)) + strings.Repeat(block(1000, strings.Repeat(row, 1000)), 100)
	b.SetBytes(int64(len(file)))
	for b.Loop() {
		if err := readAll(strings.NewReader(file), "", func(arrow.RecordBatch) {}); err != nil {
			b.Fatal(err)
		}
	}
}
